#include "git_sandbox/run/step_watch.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/paths.hpp"

#include <future>

namespace git_sandbox {

using namespace std::chrono_literals;

StepWatch::StepWatch(const Repository& repository, const RunInputs& inputs, const Run& run, const Agent* agent,
                     TextMask mask, Launch& launch)
    : repository_(repository), inputs_(inputs), run_(repository.sandbox_folder(), run.record),
      agent_(agent != nullptr ? *agent : Agent{}), words_(agent_), mask_(std::move(mask)),
      is_relayed_(launch.key_relay.has_value())
{
    words_.not_typed.check();
    words_.errand.check();
    if (launch.key_relay)
        launch.key_relay->follow = std::bind_front(&StepWatch::follow, this);
    launch.stop.other_reason = [this] {
        const std::scoped_lock lock(mutex_);
        return reason_to_stop_;
    };
}

void StepWatch::start()
{
    const auto& settings = inputs_.settings.run;
    takes_steps_ = settings.steps && !settings.read_only;
    if (const auto setup = run_.setup(); !setup.transfers.empty()) {
        container_ = Container::named(Engine::find(setup.engine), setup.container);
        transfer_ = {setup.transfers, setup.left_behind, run_.folder()};
    }
    if (takes_steps_ && !is_relayed_)
        thread_ = std::thread([this] { watch_for_quiet(); });
}

void StepWatch::stop()
{
    {
        const std::scoped_lock lock(mutex_);
        is_stopping_ = true;
    }
    woken_.notify_all();
    if (thread_.joinable())
        thread_.join();
    taker_.reset();
}

void StepWatch::change(const std::function<void(Progress&)>& edit)
{
    const std::scoped_lock lock(mutex_);
    edit(progress_);
    try {
        run_.save(progress_);
    } catch (const std::exception& failure) {
        log_line("steps", failure.what());
    }
}

void StepWatch::attempt(const std::function<void(StepTaker&)>& job)
{
    // What fails because the tree moved under it is likely to work at once.
    for (int tries = 2; tries-- > 0;) {
        try {
            const auto lock = Timeline(run_).lock();
            return job(taker_ ? *taker_ : taker_.emplace(repository_, inputs_, run_));
        } catch (const std::exception& failure) {
            log_line("steps", failure.what());
            if (tries == 0)
                change([&](Progress& now) { now.failure = failure.what(); });
        }
    }
}

/// The agent is idle until it has its answer, so the step is taken while the model thinks.
void StepWatch::follow(const ModelRequest& request, const SendToModel& send)
{
    static const Pattern costs_nothing("(?i)count[-_]?tokens|/models(?:/[^/:]+)?$");
    if (costs_nothing.found_in(request.path) || is_within_any(request.path, agent_.search_paths)) {
        send({});
        return;
    }
    const auto limit = inputs_.settings.run.max_tokens;
    auto is_users = std::async(std::launch::async, [&] { return take_question(request); });
    {
        std::unique_lock lock(mutex_);
        if (reason_to_stop_ || (limit > 0 && progress_.label.spent.total() >= limit)) {
            const Finding spent{
                "stopped/tokens", "", {std::to_string(progress_.label.spent.total()), std::to_string(limit)}};
            lock.unlock();
            is_users.wait();
            return change([&](Progress&) { reason_to_stop_ = reason_to_stop_.value_or(spent); });
        }
    }

    ReplyReader reply;
    Tokens counted;
    const auto count = [&](Progress& now) {
        now.label.spent = now.label.spent - counted + reply.tokens();
        counted = reply.tokens();
    };
    const auto latest = Clock::now() + 30s;
    const bool is_whole = send([&](std::string_view piece) {
        is_users.wait_until(latest);
        reply.add(piece);
        // Before the agent has it, since its next request may follow at once.
        if (reply.tokens() != counted)
            change(count);
    });
    reply.end();
    const bool ends_turn = is_users.get() && !(is_whole && reply.calls_tool());
    change([&](Progress& now) {
        count(now);
        now.is_busy &= !ends_turn;
        if (limit > 0 && is_whole && !reply.has_error() && counted.total() == 0)
            reason_to_stop_ = Finding{"stopped/uncounted"};
    });
}

bool StepWatch::take_question(const ModelRequest& request)
{
    constexpr std::size_t most_actions = 20;
    const auto question = Question::read(request.body, words_);
    const bool is_users = question.offers_tools && std::ranges::none_of(request.headers, [&](const auto& header) {
                              return lowercase(header.first) == agent_.subagent_header;
                          });
    bool is_errand = false;
    change([&](Progress& now) {
        // The first request of a conversation that goes on has the calls of earlier runs.
        for (auto call = question.calls.begin(); call != question.calls.end(); ++call)
            if (seen_calls_.insert(call->id).second && uses_tools_ &&
                std::cmp_less_equal(question.calls.end() - call, most_actions))
                now.label.actions.push_back(mask_(call->text, 500));
        if (is_users && !question.prompt.empty())
            new_prompt_ = mask_(question.prompt, 4000);
        now.is_busy |= is_users;
        // One can come in the middle of a command, whose changes the step would take from it.
        is_errand = uses_tools_ && !question.offers_tools;
        uses_tools_ |= question.offers_tools;
    });
    if (!is_errand)
        take_step(Clock::now());
    return is_users;
}

void StepWatch::take_step(Clock::time_point asked)
{
    const std::scoped_lock one_at_a_time(taking_);
    // Parallel subagents share a step.
    if (last_begun_ > asked)
        return;
    last_begun_ = Clock::now();
    Label label;
    change([&](Progress& now) {
        label = now.label;
        now.label.actions.clear();
        if (auto prompt = std::exchange(new_prompt_, std::nullopt)) {
            now.label.prompt = std::move(*prompt);
            ++now.label.turn;
        }
    });
    if (takes_steps_ && is_relayed_)
        fetch_changes();
    if (takes_steps_)
        attempt([&](StepTaker& taker) { taker.take(label); });
}

void StepWatch::fetch_changes() const
{
    if (!container_)
        return;
    try {
        const auto lock = Timeline(run_).lock();
        transfer_.fetch_changes(*container_);
    } catch (const std::exception& failure) {
        // They come with the next step, or at the end.
        log_line("steps", failure.what());
    }
}

void StepWatch::watch_for_quiet()
{
    constexpr Clock::duration moment = 250ms;
    constexpr auto longest_wait = 10s;
    auto pause = moment;
    std::size_t seen = 0;
    std::size_t recorded = 0;
    auto settled_at = Clock::now();
    const auto stops = [&] {
        std::unique_lock lock(mutex_);
        return woken_.wait_for(lock, pause, [&] { return is_stopping_; });
    };
    while (!stops()) {
        const auto earlier = seen;
        auto begun = Clock::now();
        fetch_changes();
        const auto fetching = std::min<Clock::duration>(Clock::now() - begun, 1s);
        attempt([&](StepTaker& taker) {
            begun = Clock::now();
            seen = taker.fingerprint();
        });
        // Looking takes a twentieth of the time at most.
        pause = std::max(moment, 20 * (Clock::now() - begun + fetching));
        // A background job may never let the tree rest.
        if (!container_ && seen != recorded && seen != earlier && begun - settled_at < longest_wait)
            continue;
        if (std::exchange(recorded, seen) != seen)
            take_step(begun);
        settled_at = Clock::now();
    }
}

} // namespace git_sandbox
