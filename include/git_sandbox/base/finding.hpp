#pragma once

#include "git_sandbox/base/json.hpp"

namespace git_sandbox {

/// Something that the user should know of a run. src/cli/sentences.cpp has the sentence for each kind.
struct Finding {
    /// "FAMILY" or "FAMILY/CASE". Reports give the family.
    std::string kind;
    std::string path;
    Strings facts;
    bool is_serious = true;
    /// Set where it is in one of the agent's commits, and not in the work tree.
    std::string commit;
    /// Set, as "7.3", where that step had it and the run's end does not.
    std::string step;

    std::string family() const { return std::string(cut(kind, "/").first); }
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Finding, kind, path, facts, is_serious, commit, step)

} // namespace git_sandbox
