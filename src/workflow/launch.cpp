#include "git_sandbox/workflow/launch.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/container/transfer.hpp"
#include "git_sandbox/network/sockets.hpp"
#include "git_sandbox/workflow/run_log.hpp"
#include "init_link.hpp"
#include "limit_checks.hpp"
#include "live_policy.hpp"
#include "signal_watch.hpp"

#include <fmt/format.h>

#include <set>
#include <thread>

namespace git_sandbox {

namespace {

using Clock = std::chrono::steady_clock;
constexpr int tick_ms = 25;

std::map<std::string, std::uint64_t> numbers_in(std::string_view message)
{
    std::map<std::string, std::uint64_t> numbers;
    for (const auto& [name, text] : fields_of(message.substr(0, 200)))
        if (const auto number = parse_number(text);
            number && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos)
            numbers[name] = *number;
    return numbers;
}

class Supervisor {
public:
    Supervisor(const Sandbox& sandbox, const Launch& launch)
        : sandbox_(sandbox), launch_(launch), policy_(make_policy(), launch.live_allow_file), proxy_(proxy_options())
    {
    }

    LaunchResult run()
    {
        if (!launch_.is_in_background)
            signals_.emplace();
        try {
            start_engine();
            do_work_beside_engine();
            while (!engine_->try_wait()) {
                if (!link_)
                    connect();
                else if (!link_->step(tick_ms) && !lose_link())
                    break;
                check_reasons_to_stop();
            }
            // The last message may still be on its way.
            for (int tries = 0; link_ && !status_ && tries < 40 && link_->step(tick_ms); ++tries) {
            }
        } catch (const std::exception& failure) {
            remove_container();
            if (has_started_)
                throw;
            const auto* ours = dynamic_cast<const Error*>(&failure);
            throw NotStarted(failure.what(), ours != nullptr ? ours->hint() : "");
        }
        link_.reset();
        result_.network = proxy_.stop();
        if (has_started_ && wait_until_container_is_empty())
            conclude_beside_engine();
        else
            conclude_after_engine();
        return std::move(result_);
    }

private:
    Policy make_policy() const
    {
        auto policy = sandbox_.policy();
        for (const auto& host : launch_.allowed_hosts)
            policy.allow(host, Policy::Author::other);
        for (const auto& host : launch_.denied_hosts)
            policy.deny(host);
        return policy;
    }

    ProxyOptions proxy_options()
    {
        ProxyOptions options{.key_relay = launch_.key_relay, .on_decision = [](const HostTraffic& event) {
                                 log_line(event.refused > 0  ? "refused"
                                          : event.failed > 0 ? "failed"
                                                             : "allowed",
                                          event.host + " " + event.reason + event.failure);
                             }};
        if (sandbox_.settings.network.mode == NetworkMode::filtered)
            options.decide = [this](const Destination& destination) { return policy_.decide(destination); };
        return options;
    }

    void start_engine()
    {
        require_supported_limits(sandbox_);
        if (launch_.publishes_ports)
            for (const auto port : sandbox_.settings.network.publish)
                published_.emplace_back(listen_on_loopback(port), port);
        way_in_.emplace(sandbox_, launch_);

        auto command = launch_command(sandbox_, launch_);
        const auto& engine = sandbox_.engine;
        log_line("engine", join(command.arguments, " "));
        if (!engine.sees_our_files) {
            output_of(command);
            send_mounts(engine, launch_.spec.name, launch_.spec.mounts);
            command = engine.command({"start", "--attach", launch_.spec.name});
            if (launch_.spec.input != ContainerSpec::Input::none)
                command.arguments.insert(command.arguments.end() - 1, {"--interactive", engine.detach_keys_option()});
        }
        engine_.emplace(command, launch_.streams,
                        launch_.is_in_background ? Process::Group::its_own : Process::Group::ours);
    }

    /// A failure is kept until init calls. Before that there may be no container to remove yet, only one on its way.
    void do_work_beside_engine()
    {
        try {
            if (launch_.while_engine_starts)
                launch_.while_engine_starts();
        } catch (const std::exception&) {
            early_failure_ = std::current_exception();
        }
    }

    void connect()
    {
        link_ = way_in_.value().try_connect(tick_ms);
        if (!link_)
            return;
        link_->on_message = [this](std::string_view message) { take(message); };
        link_->on_open = [this](std::uint16_t port) {
            return has(sandbox_.settings.network.host_ports, port) ? connect_to_loopback(port) : proxy_.serve(port);
        };
    }

    /// False where there is nothing more to wait for.
    bool lose_link()
    {
        link_.reset();
        if (!has_started_ && way_in_.value().can_fail_early())
            return true;
        // With its link gone, init exits by itself. This is for one that does not.
        if (!status_ && !kill_at_)
            kill_at_ = Clock::now() + std::chrono::seconds(5);
        while (kill_at_ && Clock::now() < *kill_at_ && !engine_->try_wait())
            std::this_thread::sleep_for(std::chrono::milliseconds(tick_ms));
        if (kill_at_ && !engine_->try_wait())
            kill();
        return false;
    }

    void take(std::string_view message)
    {
        if (message.starts_with("bye")) {
            result_.usage = numbers_in(message);
            status_ = static_cast<int>(result_.usage["status"] % 256);
            result_.usage.erase("status");
        }
        if (has_started_ || !message.starts_with("hello") || !link_)
            return;
        log_line("container", message);
        if (early_failure_)
            std::rethrow_exception(early_failure_);
        require_observed_limits(sandbox_, fields_of(message));
        result_.limits = numbers_in(message);
        is_first_process_ = result_.limits["pid"] == 1;
        result_.limits.erase("pid");
        if (const auto reason = launch_.reason_to_kill ? launch_.reason_to_kill() : ""; !reason.empty())
            throw Error(reason, "run the command again");

        std::string go = "go";
        if (sandbox_.settings.network.mode == NetworkMode::filtered)
            go += fmt::format(" {}", proxy_port);
        if (launch_.key_relay)
            go += fmt::format(" {}", api_port);
        for (const auto port :
             std::set(sandbox_.settings.network.host_ports.begin(), sandbox_.settings.network.host_ports.end()))
            go += fmt::format(" {}", port);
        for (const auto& published : published_)
            link_->watch(published.first.get(),
                         [&] { link_.value().open(accept_connection(published.first.get()), published.second); });
        if (launch_.on_start)
            launch_.on_start();
        has_started_ = true;
        link_->send_message(go);
    }

    void check_reasons_to_stop()
    {
        if (Clock::now() - last_check_ < std::chrono::milliseconds(tick_ms / 2))
            return;
        last_check_ = Clock::now();
        const int signal = signals_ ? SignalWatch::take() : 0;
        if (signal != 0 && !has_started_)
            throw Error("interrupted before the container started");
        if (const auto urgent = has_started_ && launch_.reason_to_kill ? launch_.reason_to_kill() : "";
            !urgent.empty() && !was_killed_) {
            result_.notes.push_back("stopped: " + urgent);
            link_.reset();
            kill();
        }
        // A Ctrl-C reaches the engine's client too, which passes it on to the agent.
        std::string reason = signal == SIGHUP    ? "the terminal was closed"
                             : signal == SIGTERM ? "git-sandbox was told to end"
                                                 : "";
        if (reason.empty() && has_started_ && launch_.reason_to_stop)
            reason = launch_.reason_to_stop();
        if (!reason.empty() && !kill_at_) {
            result_.notes.push_back("stopped: " + reason);
            if (link_)
                link_->send_message("stop");
            kill_at_ = Clock::now() + std::chrono::seconds(5);
        }
        if (kill_at_ && Clock::now() > *kill_at_)
            kill();
    }

    void kill()
    {
        if (std::exchange(was_killed_, true))
            return;
        capture(sandbox_.engine.command({"kill", launch_.spec.name}), {.timeout = std::chrono::seconds(10)});
        for (int tries = 0; tries < 200 && !engine_->try_wait(); ++tries)
            std::this_thread::sleep_for(std::chrono::milliseconds(tick_ms));
        engine_->signal(SIGKILL);
    }

    void remove_container()
    {
        link_.reset();
        if (!engine_ && sandbox_.engine.sees_our_files)
            return;
        try {
            sandbox_.engine.remove_container(launch_.spec.name);
        } catch (const Error& failure) {
            result_.notes.push_back(
                fmt::format("{}; the container ends by itself once its link to git-sandbox is gone", failure.what()));
        }
    }

    /// The kernel reports the end of a PID namespace's first process only once all of the others are gone.
    bool wait_until_container_is_empty()
    {
        if (!status_ || !is_first_process_ || !way_in_.value().can_watch_init())
            return false;
        while (!way_in_.value().wait_for_init_to_end(tick_ms))
            if (engine_.value().try_wait())
                return false;
        return true;
    }

    /// Only an init that said goodbye, followed by an engine that reports its status, is known to be gone.
    void wait_until_container_is_removed()
    {
        if (engine_.value().wait() != status_)
            remove_container();
    }

    void report_end()
    {
        signals_.reset();
        append(result_.notes, limits_hit(sandbox_.settings.container.limits, result_.usage));
        if (launch_.on_end)
            launch_.on_end(result_);
    }

    /// The engine takes a tenth of a second to remove a container, in which the caller can get on.
    void conclude_beside_engine()
    {
        result_.exit_code = status_.value();
        try {
            report_end();
        } catch (const std::exception&) {
            wait_until_container_is_removed();
            throw;
        }
        wait_until_container_is_removed();
    }

    void conclude_after_engine()
    {
        result_.exit_code = engine_.value().wait();
        if (sandbox_.engine.sees_our_files) {
            wait_until_container_is_removed();
        } else {
            if (has_started_ && launch_.on_step)
                launch_.on_step("copying the result back");
            if (has_started_)
                fetch_mounts(sandbox_.engine, launch_.spec.name, launch_.spec.mounts);
            remove_container();
        }
        if (!has_started_) {
            Engine::forget(sandbox_.settings.container.engine);
            Engine::find(sandbox_.settings.container.engine);
            throw NotStarted(
                fmt::format("{} could not start the container", sandbox_.engine.program),
                "its own message is above; run the command again if the image was removed, or try `git sandbox doctor`");
        }
        if (!status_ && result_.notes.empty())
            result_.notes.emplace_back(
                "the container ended abruptly: the engine stopped, or it was killed from outside or at the memory limit (--memory)");
        report_end();
    }

    const Sandbox& sandbox_;
    const Launch& launch_;
    std::optional<SignalWatch> signals_;
    LivePolicy policy_;
    Proxy proxy_;
    std::optional<InitLink> way_in_;
    std::vector<std::pair<Fd, std::uint16_t>> published_;
    std::optional<Process> engine_;

    std::optional<Multiplexer> link_;
    Clock::time_point last_check_;
    std::optional<Clock::time_point> kill_at_;
    std::exception_ptr early_failure_;
    bool has_started_ = false;
    bool is_first_process_ = false;
    /// The command's, once init has said goodbye.
    std::optional<int> status_;
    bool was_killed_ = false;
    LaunchResult result_;
};

} // namespace

Command launch_command(const Sandbox& sandbox, const Launch& launch)
{
    auto spec = launch.spec;
    spec.command.insert(spec.command.begin(), {init_path, InitLink::carrier(sandbox), "/usr/local/sbin/sandbox-enter"});
    return sandbox.engine.run_command(spec);
}

LaunchResult run_container(const Sandbox& sandbox, const Launch& launch)
{
    return Supervisor(sandbox, launch).run();
}

} // namespace git_sandbox
