#include "git_steps.hpp"

#include "git_sandbox/repo/undo_git_state.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

std::string step_name(unsigned step, const char* end)
{
    return fmt::format("step-{}-{}", step, end);
}

Snapshot read_git_states(const Workspace& workspace, const Run& run)
{
    Snapshot states;
    for (const auto& known : run.before().repositories)
        if (const auto git = workspace.repository.git_at(known.prefix))
            states.repositories.push_back(GitState::read(*git, known.prefix));
    return states;
}

bool undo_between(const Workspace& workspace, const Snapshot& earlier, const Snapshot& later)
{
    bool is_undone = true;
    for (const auto& state : earlier.repositories) {
        const auto* moved = later.repository(state.prefix);
        if (const auto git = moved != nullptr ? workspace.repository.git_at(state.prefix) : std::nullopt)
            is_undone &= undo_git_state(*git, state, *moved);
    }
    return is_undone;
}

} // namespace

void as_git_step(const Workspace& workspace, Run& run, const std::function<void()>& step)
{
    const auto number = run.record.git_steps++;
    run.save_snapshot(step_name(number, "from"), read_git_states(workspace, run));
    run.save();
    step();
    run.save_snapshot(step_name(number, "to"), read_git_states(workspace, run));
}

bool undo_git_steps(const Workspace& workspace, Run& run)
{
    for (auto step = run.record.git_steps; step-- > 0;)
        if (run.has_snapshot(step_name(step, "to")) &&
            !undo_between(workspace, run.snapshot(step_name(step, "from")), run.snapshot(step_name(step, "to"))))
            return false;
    return run.record.kind == RunRecord::Kind::container ||
           undo_between(workspace, run.before(), run.snapshot("after"));
}

} // namespace git_sandbox
