#pragma once

#include "git_sandbox/base/text.hpp"

namespace git_sandbox {

/// The versions that a project asks for, as npm, pip, Composer, RubyGems and version managers write them: "22",
/// "v20.1.0", "temurin-21", ">=3.9,<3.13", "^18 || ^20", "~> 3.1". It is read loosely, since it only picks a tool.
class VersionRange {
public:
    using Numbers = std::vector<std::uint64_t>;

    explicit VersionRange(std::string_view text);

    /// Only a release, which is numbers and dots, can be in a range.
    bool holds(std::string_view version) const;
    /// The version in the range that is nearest to the preferred series, or with none the newest. Where none is in
    /// it, the nearest outside. Empty where there is no release at all.
    std::string choose(const Strings& available, std::string_view preferred) const;

    /// The first version that it names.
    const Numbers& anchor() const { return anchor_; }

private:
    struct Bound {
        std::string sign;
        Numbers numbers;

        bool admits(Numbers version) const;
    };

    std::vector<std::vector<Bound>> alternatives_;
    Numbers anchor_;
};

} // namespace git_sandbox
