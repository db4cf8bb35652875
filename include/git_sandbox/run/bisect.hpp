#pragma once

#include "git_sandbox/base/user.hpp"
#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/journal/timeline.hpp"

namespace git_sandbox {

/// As for `git bisect run`, the status of a test that cannot tell.
inline constexpr int cannot_test_status = 125;

struct Bisection {
    enum class Outcome : unsigned char { found, passes_at_end, fails_at_start } outcome = Outcome::found;
    /// The step that broke it is from the first to the last. They differ where steps could not be tested.
    unsigned first = 0;
    unsigned last = 0;
    /// Each step with the test's status, in the order of the tries.
    std::vector<std::pair<unsigned, int>> tries;
};

/// Searches the steps from 0 to the last.
Bisection bisect(unsigned last, const std::function<int(unsigned step)>& test);

/// The same with a command, each try in a fresh container. Shows what the step that it finds has printed.
Bisection bisect_run(const Repository& repository, const RunInputs& inputs, const Run& run, const std::string& command,
                     User& user);

} // namespace git_sandbox
