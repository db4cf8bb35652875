#pragma once

#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/journal/timeline.hpp"
#include "git_sandbox/tree/combine.hpp"

namespace git_sandbox {

/// Adds the agent's changes to a run's timeline.
class Steps {
public:
    Steps(const Repository& repository, const RunInputs& inputs, const Run& run);

    /// Adds a step where a file or a ref of the agent's has changed. One that goes back is added in any case.
    /// `copy` has the changes made.
    void add(Step step, const View& before, const View& copy, const std::vector<Change>& changes,
             const Strings& guarded);

    /// No step's ref keeps the version that the user has written.
    void note_users_edit(const std::string& path) { users_.insert(path); }

private:
    void write(Step& step, const View& copy, const Strings& guarded);
    std::vector<AgentHistory> read_refs(const View& before) const;

    const Repository& repository_;
    const RunInputs& inputs_;
    const Run& run_;
    Timeline timeline_;
    std::vector<AgentHistory> histories_;
    /// A folder by itself waits for the next step.
    Combined unrecorded_;
    std::set<std::string> users_;
};

} // namespace git_sandbox
