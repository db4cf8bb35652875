#pragma once

#include "git_sandbox/run/step_watch.hpp"
#include "launch/mounted_folders.hpp"
#include "masked_input.hpp"
#include "other_repositories.hpp"
#include "start.hpp"
#include "unstarted.hpp"

namespace git_sandbox {

/// One repository's part in a run.
struct Part {
    Part(const Repository& opened, Journal& records, const RunInputs& frozen, Slot where, std::unique_ptr<User> told,
         const Run* parent, Start found)
        : repository(opened), journal(records), inputs(frozen), slot(std::move(where)), user(std::move(told)),
          from(parent), start(std::move(found))
    {
    }

    const Repository& repository;
    Journal& journal;
    const RunInputs& inputs;
    Slot slot;
    std::unique_ptr<User> user;
    /// The ended run that it starts from.
    const Run* from = nullptr;
    Start start;

    std::optional<Run> run;
    std::optional<Unstarted> unstarted;
    std::optional<GitDirs> git_dirs;
    std::optional<Copy> copy;
    std::vector<Change> inherited;
    std::optional<OpenCopy> open;
    RunEvents events;
};

/// A run's container and its copies. Each method is called once, in this order.
class Sandbox {
public:
    struct Context {
        const RunRequest& request;
        const Prepared& prepared;
        User& user;
    };

    /// Has the engine start the container, in which nothing of the agent's runs yet. The first part is the user's own
    /// work tree, and each has its run.
    Sandbox(const Context& context, std::list<Part>& parts);

    /// Takes the snapshots while the engine is at work, and then sends what the copies lack.
    void fill_copies();
    /// Until the last exchange is made. A run has no view `after` where that could not be.
    void let_agent_work();
    /// Ends the runs in the journals, and returns the first one's review.
    Review finish();

private:
    Launch make_launch();
    std::vector<AgentWorktree> prepare(Part& part);
    MaskedInput::Mask whole_text_mask() const;
    std::shared_ptr<void> serve_editor();

    Context context_;
    std::list<Part>& parts_;
    Part& own_ = parts_.front();
    MountedFolders mounted_;
    std::shared_ptr<ConversationLog> log_;
    std::optional<MaskedInput> input_;
    Launch launch_;
    StepWatch steps_;
    Session session_;
};

} // namespace git_sandbox
