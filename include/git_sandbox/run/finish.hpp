#pragma once

#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/journal/journal.hpp"

namespace git_sandbox {

/// All that follows the container: takes the tree back from the agent, snapshots it, and reviews it. What it finds is
/// noted in the run's record, for Journal::end. After a crash at any point it can be run again.
Review finish_run(const Repository& repository, Journal& journal, const RunInputs& inputs, Run& run, RunEvents events,
                  User& user);

/// Room on the disk that the run holds until its end, so that an agent who fills the disk cannot stop that.
inline fs::path reserve_file(const Run& run)
{
    return run.folder() / "reserve";
}

} // namespace git_sandbox
