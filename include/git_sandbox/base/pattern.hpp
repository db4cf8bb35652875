#pragma once

#include "git_sandbox/base/text.hpp"

#include <memory>

namespace git_sandbox {

/// A regular expression in RE2's syntax. Matching takes linear time, compiles on first use, and is thread-safe.
class Pattern {
public:
    /// The whole match, then each group. They point into the text, and a group that took no part is null.
    using Groups = std::vector<std::string_view>;

    explicit Pattern(std::string expression);

    /// Throws an Error where the expression is not valid.
    void check() const;
    bool found_in(std::string_view text) const;
    /// The first match between two offsets, or nothing. `^` and `\b` see the whole text.
    Groups find(std::string_view text, std::size_t from = 0, std::size_t to = std::string_view::npos) const;
    std::vector<Groups> find_all(std::string_view text) const;

private:
    struct Compiled;
    std::shared_ptr<Compiled> compiled_;
};

} // namespace git_sandbox
