#pragma once

#include "git_sandbox/secrets/rules.hpp"

namespace git_sandbox {

/// A finding while its text is still at hand. The views point into the scanned text.
struct Match {
    const Rule* rule;
    /// The secret, or the base64 that wraps it; and all that the rule matched.
    std::string_view place;
    std::string_view around;
    /// Where the command or the document that it is in starts.
    const char* context;
    /// The same two as `place` and `around`, unwrapped.
    std::string secret;
    std::string whole;
    bool is_guess;
    /// The ids of the rules that matched there too.
    Strings other_rules;
};

/// Drops those whose required rules do not match nearby, and then those that were only there to be required.
void drop_unsupported(std::vector<Match>& matches, std::string_view text);

/// Of two that overlap, a known kind wins over a guess. A guess that reaches further stays, to be masked whole.
/// The rest is left in the order of the text.
void drop_overlaps(std::vector<Match>& matches);

} // namespace git_sandbox
