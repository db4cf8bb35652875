#pragma once

#include "git_sandbox/base/json.hpp"

namespace git_sandbox {

/// One version of a package.
struct Release {
    /// As OSV names it.
    std::string ecosystem;
    std::string name;
    std::string version;

    /// "npm:NAME@VERSION". Nothing for other text.
    static std::optional<Release> parse(std::string_view entry);
    std::string entry() const;
    /// The same for all spellings of one release.
    std::string key() const;
};

/// What became of a release that the sandbox asked for, or could have.
struct Fetched : Release {
    /// Why it did not arrive, or "".
    std::string refusal;
    bool is_malware = false;
    /// By the project, before the run.
    bool is_pinned = false;
    /// It was only left out of a list of versions.
    bool is_held_back = false;
    /// Why it is not known whether it is malware, and how old it is.
    std::string not_looked_up;
    std::string not_dated;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Fetched, ecosystem, name, version, refusal, is_malware, is_pinned,
                                                is_held_back, not_looked_up, not_dated)

} // namespace git_sandbox
