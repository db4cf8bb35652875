#include "git_sandbox/run/step_watch.hpp"

#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/paths.hpp"

#include <future>

namespace git_sandbox {

using namespace std::chrono_literals;

StepWatch::StepWatch(const Repository& repository, const RunInputs& inputs, const Run& run, const Agent* agent,
                     TextMask mask, Launch& launch)
    : inputs_(inputs), run_(repository.sandbox_folder(), run.record), agent_(agent != nullptr ? *agent : Agent{}),
      words_(agent_), mask_(std::move(mask))
{
    words_.not_typed.check();
    words_.side_request.check();
    if (launch.credentials.key_relay)
        launch.credentials.key_relay->follow = std::bind_front(&StepWatch::follow, this);
    launch.stop.other_reason = [this] {
        const std::scoped_lock lock(mutex_);
        return reason_to_stop_;
    };
}

StepWatch::Watching StepWatch::start(Exchange& exchange, std::vector<Other> others)
{
    others_ = std::move(others);
    exchange_ = &exchange;
    thread_ = std::thread([this] { watch_between_turns(); });
    return {this, [](StepWatch* self) { self->stop(); }};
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
    const std::scoped_lock one_at_a_time(taking_);
    exchange_ = nullptr;
}

void StepWatch::change(const std::function<void(Progress&)>& edit)
{
    const std::scoped_lock lock(mutex_);
    edit(progress_);
    try {
        run_.save(progress_);
        for (const auto& other : others_)
            other.run.save(progress_);
    } catch (const std::exception& failure) {
        log_line("steps", failure.what());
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
    bool is_side_request = false;
    change([&](Progress& now) {
        // The agent chooses how many there are. Forgetting them costs only a few actions that are named twice.
        if (seen_calls_.size() > 200'000)
            seen_calls_.clear();
        // The first request of a conversation that goes on has the calls of earlier runs.
        for (auto call = question.calls.begin(); call != question.calls.end(); ++call)
            if (seen_calls_.insert(std::hash<std::string>()(call->id)).second && uses_tools_ &&
                std::cmp_less_equal(question.calls.end() - call, most_actions) &&
                now.label.actions.size() < 10 * most_actions)
                now.label.actions.push_back(mask_(call->text, 500));
        if (is_users && !question.prompt.empty())
            new_prompt_ = mask_(question.prompt, 4000);
        now.is_busy |= is_users;
        // One can come in the middle of a command, whose changes the step would take from it.
        is_side_request = uses_tools_ && !question.offers_tools;
        uses_tools_ |= question.offers_tools;
    });
    if (!is_side_request)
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
    try_to_send_more();
    if (exchange_ == nullptr)
        return;
    step(*exchange_, label);
    for (const auto& other : others_)
        step(*other.exchange, label);
}

void StepWatch::step(Exchange& exchange, const Label& label)
{
    // What fails because a tree moved under it is likely to work at once.
    for (int tries = 2; tries-- > 0;) {
        try {
            return exchange.step(label);
        } catch (const std::exception& failure) {
            log_line("steps", failure.what());
            failed_at_ = Clock::now();
            if (tries == 0)
                change([&](Progress& now) { now.failure = failure.what(); });
        }
    }
}

/// Under `taking_`. A large folder is looked at less often.
void StepWatch::try_to_send_more()
{
    const auto began = Clock::now();
    try {
        if (exchange_ != nullptr && send_more)
            send_more();
    } catch (const std::exception& failure) {
        log_line("steps", failure.what());
    }
    send_more_at_ = Clock::now() + std::max<Clock::duration>(500ms, 100 * (Clock::now() - began));
}

WentBack StepWatch::serve(const std::optional<WayBack>& way)
{
    // So that what the copy has now is a step too, and can be gone back to.
    take_step(Clock::now());
    if (!way)
        return {};
    const std::scoped_lock one_at_a_time(taking_);
    auto label = run_.progress().label;
    label.actions.clear();
    const auto from = way->from.value_or(Timeline(run_).count());
    return {from, exchange_->go_back(label, from, way->to)};
}

/// While the agent has a prompt, only its requests to the model start an exchange, so that its changes come out whole.
void StepWatch::watch_between_turns()
{
    // Both sides are watched only from the first exchange on, which a short command need not wait for.
    const auto first_at = Clock::now() + 300ms;
    for (std::unique_lock lock(mutex_); !woken_.wait_for(lock, 40ms, [&] { return is_stopping_; }); lock.lock()) {
        const bool is_idle = !progress_.is_busy && Clock::now() > first_at;
        lock.unlock();
        try {
            answer_requests(run_, std::bind_front(&StepWatch::serve, this));
            for (const auto& other : others_)
                answer_requests(other.run, [this](const auto&) { return serve(std::nullopt); });
        } catch (const std::exception& failure) {
            log_line("steps", failure.what());
        }
        const auto is_due = [&] {
            return exchange_->is_due() ||
                   std::ranges::any_of(others_, [](const Other& other) { return other.exchange->is_due(); });
        };
        if (std::unique_lock taking(taking_); is_idle && Clock::now() > failed_at_ + 2s && is_due()) {
            taking.unlock();
            take_step(Clock::now());
        } else if (is_idle && Clock::now() > send_more_at_) {
            try_to_send_more();
        }
    }
}

} // namespace git_sandbox
