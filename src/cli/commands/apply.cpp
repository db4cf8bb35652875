#include "../decisions.hpp"
#include "commands.hpp"
#include "git_sandbox/journal/timeline.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

/// A live run has had no review, so what one would stop at is shown first.
void check_steps(Invocation& call, const Run& run)
{
    const Timeline timeline(run);
    timeline.require(0);
    const auto applied = timeline.view_at(run.record.applied_step);
    const auto latest = timeline.view_at(timeline.count());
    const auto review =
        review_step(call.repository(), call.inputs(), applied, latest, changes_between(applied, latest));
    Page page(STDERR_FILENO);
    write_findings(page, review, "");
    call.terminal.print(page);
    if (review.audit.has_serious())
        call.require_consent("Apply it all the same?", "nothing was applied, since the steps have serious findings");
}

} // namespace

CommandSpec apply_command()
{
    const auto apply = [](Invocation& call) {
        auto run = call.chosen_run(Invocation::Wanted::any_here);
        if (run.record.is_in_tree)
            throw Error(fmt::format("run {} {}", run.record.id,
                                    run.record.is_isolated ? "has been applied already"
                                                           : "was not isolated, so there is nothing to bring in"),
                        "`git sandbox list` shows the runs");
        if (run.record.state == RunState::live)
            check_steps(call, run);
        const auto json =
            decide_keep(call, run, Asked::now, call.arguments.has("--3way") ? OnConflict::mark : OnConflict::refuse);
        call.report(json);
        return json["conflicts"].empty() ? 0 : 1;
    };
    return {.name = "apply",
            .usage = "[RUN] [--3way] [--yes]",
            .summary = "merge an isolated run's result, or its latest step, into the work tree",
            .options = {{"--3way", "", "on a conflict, leave git's markers"},
                        {"-y,--yes", "", "do not ask about a live run's serious findings"},
                        hooks_option},
            .most_words = 1,
            .run = apply};
}

} // namespace git_sandbox
