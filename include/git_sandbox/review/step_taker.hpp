#pragma once

#include "git_sandbox/git/object_batch.hpp"
#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/journal/timeline.hpp"
#include "git_sandbox/tree/survey.hpp"

namespace git_sandbox {

/// Records the steps of a run, from a tree that an agent has and may be writing to. Only one thread may use it, and
/// only under the timeline's lock.
class StepTaker {
public:
    StepTaker(const Repository& repository, const RunInputs& inputs, const Run& run);

    /// Adds a step where anything has changed since the latest. One that goes back is added in any case.
    void take(const Label& label, std::int64_t back_to = -1);
    /// The same from the run's second snapshot.
    void take_last(const Label& label, const Review& of_run);

    /// The tree as `take` has just seen it, with what steps leave out.
    View whole_tree() const { return with_changes(latest_, left_out_); }

    /// Changes whenever a file or a ref of the agent's does. It reads no file, and runs no git on the tree.
    std::size_t fingerprint() const;

private:
    void catch_up();
    std::vector<AgentHistory> read_refs() const;
    Strings hidden_paths(const View& listing) const;
    std::vector<Change> touched_in(const View& listing, const Strings& hidden);
    void store(std::vector<Change>& touched, ObjectBatch& objects);
    void record(Step step, View next, ObjectBatch& objects, const Review* known_review);

    /// Its git gives up where it has to wait.
    Repository repository_;
    const RunInputs& inputs_;
    const Run& run_;
    Timeline timeline_;
    RunSetup setup_;
    SurveyOptions options_;

    /// The latest step, and the tree at that. The entries' identities are as they were last read.
    Step step_;
    View latest_;
    std::vector<Change> left_out_;
    /// What is left for ignored and large files, and how much of the disk is to stay free.
    std::uint64_t allowance_;
    std::uint64_t least_free_;
};

} // namespace git_sandbox
