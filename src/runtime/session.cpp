#include "git_sandbox/runtime/session.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/file_lock.hpp"
#include "git_sandbox/base/handle.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/signal_watch.hpp"
#include "git_sandbox/network/sockets.hpp"
#include "git_sandbox/runtime/copy_link.hpp"
#include "git_sandbox/runtime/inner_engine.hpp"
#include "git_sandbox/runtime/terminal_relay.hpp"
#include "init_link.hpp"
#include "limit_checks.hpp"
#include "live_policy.hpp"
#include "refused_hosts.hpp"
#include "services.hpp"
#include "terminal/linked_streams.hpp"

#include <fmt/ranges.h>

#include <future>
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

/// What we hand in lies in folders that only the user can enter, so this shows it to nobody else on the host.
void let_anyone_read(const std::vector<Mount>& mounts)
{
    Command command{{"chmod", "-R", "a+rX", "--"}};
    for (const auto& mount : mounts)
        if (mount.kind == Mount::Kind::read_only && is_within(mount.target, parent_folder(inbox_path)))
            command.arguments.push_back(mount.source);
    output_of(command);
}

ContainerSpec with_init(ContainerSpec spec, const InitLink& link)
{
    spec.command.insert(spec.command.begin(), {init_path, link.carrier(), "sh", std::string(inbox_path) + "/enter.sh"});
    return spec;
}

} // namespace

class Session::Supervisor {
public:
    Supervisor(const Backend& backend, const Launch& launch)
        : backend_(backend), launch_(launch), policy_(make_policy(), launch.hosts.live_file),
          refused_(launch.inbox / refused_hosts_name, launch.hosts.expected_refusals), proxy_(proxy_options()),
          ports_(std::in_place, launch.ports_folder), container_(Container::named(backend.engine, launch.spec.name))
    {
    }

    Supervisor(const Supervisor&) = delete;
    Supervisor& operator=(const Supervisor&) = delete;

    ~Supervisor()
    {
        try {
            // Until init calls there may be no container to remove yet, only one on its way.
            if (stage_ == Stage::starting && engine_)
                wait_for_hello();
        } catch (const std::exception& failure) {
            log_line("container", failure.what());
        }
        if (stage_ != Stage::ended)
            remove_container();
        else
            wait_until_removed();
    }

    void start()
    {
        if (!launch_.turn_file.empty())
            turn_ = FileLock::wait_for(launch_.turn_file);
        if (!launch_.is_in_background)
            signals_.emplace();
        start_engine();
    }

    void wait_until_ready()
    {
        wait_for_hello();
        if (hello_.empty() && !engine_) {
            const auto why = container_->why_it_ended();
            throw Error("there is no link to the pod" + (why && !why->facts.empty() ? ": " + why->facts[0] : ""),
                        "try `git sandbox doctor`");
        }
        if (hello_.empty()) {
            Engine::forget(backend_.settings.container.engine);
            Engine::find(backend_.settings.container.engine);
            throw Error(
                fmt::format("{} could not start the container", backend_.engine.program),
                "its own message is above; run the command again if the image was removed, or try `git sandbox doctor`");
        }
        log_line("container", hello_);
        require_observed_limits(backend_, fields_of(hello_));
        if (!launch_.spec.engine_profile.empty())
            require_inner_engine(backend_, fields_of(hello_)["engine"]);
        result_.limits = numbers_in(hello_);
        result_.limits.erase("pid");
        if (launch_.check_tool_store)
            launch_.check_tool_store(fields_of(hello_)["tools"]);
        if (fields_of(hello_).contains("volumes") && !backend_.engine.is_cluster())
            backend_.engine.give_to_agent(launch_.spec.image, launch_.spec.mounts);
        turn_.reset();
        throw_if_interrupted();
        if (!launch_.services.empty())
            for (services_.emplace(backend_, launch_).start(); !services_->are_ready();)
                throw_if_interrupted();
    }

    Fd open_copy()
    {
        auto [ours, links] = socket_pair();
        link_.value().open(std::move(links), 0);
        return std::move(ours);
    }

    void serve_during(const std::function<void()>& job)
    {
        auto done = std::async(std::launch::async, [&] {
            const Handle<int, wake> waking(&wake_end_);
            job();
        });
        bool is_interrupted = false;
        for (is_woken_ = false; link_ && !is_woken_;) {
            // Once the command has run, not even a Ctrl-C may cost its result.
            is_interrupted = stage_ != Stage::running && signals_ && SignalWatch::take() != 0;
            if (is_interrupted || !link_->serve_once(tick_ms))
                link_.reset();
        }
        done.wait();
        if (is_interrupted)
            throw Error("interrupted before the agent started");
        done.get();
    }

    std::vector<Published> published() const { return ports_.value().all(); }

    void release()
    {
        const auto& network = backend_.settings.network;
        std::string go = "go";
        if (network.mode == NetworkMode::filtered)
            go += fmt::format(" {}", proxy_port);
        if (launch_.credentials.key_relay || launch_.credentials.mcp_servers)
            go += fmt::format(" {}", api_port);
        for (const auto port : std::set(network.host_ports.begin(), network.host_ports.end()))
            go += fmt::format(" {}", port);
        if (network.mode == NetworkMode::filtered)
            go += " names";
        ports_.value().serve(link_.value());
        stage_ = Stage::running;
        released_at_ = Clock::now();
        if (streams_)
            streams_->announce(link_.value());
        if (terminal_)
            terminal_->start_input();
        link_.value().send_message(go);
    }

    Outcome wait(const std::function<void()>& at_end)
    {
        while (link_ && !has_command_ended_ && !has_client_ended() && link_->serve_once(tick_ms))
            look_around();
        if (terminal_)
            terminal_->stop_input();
        if (has_command_ended_ && at_end)
            serve_during(at_end);
        if (link_)
            link_->send_message("leave");
        // The last message may still be on its way.
        for (int tries = 0; link_ && !status_ && tries < (has_command_ended_ ? 2000 : 40) && link_->serve_once(tick_ms);
             ++tries) {
        }
        let_init_end();
        result_.network = proxy_.stop();
        result_.fetched = proxy_.fetched();
        services_.reset();
        ports_.reset();
        // The engine takes a tenth of a second to remove a container, in which the caller can get on.
        result_.exit_code = status_ || !engine_ ? status_.value_or(128 + SIGKILL) : engine_->wait();
        stage_ = Stage::ended;
        streams_.reset();
        if (!status_ && engine_)
            wait_until_removed();
        note_why_it_ended();
        signals_.reset();
        append(result_.notes, limits_hit(backend_.settings.container.limits, result_.usage));
        return result_;
    }

    /// Only an init that said goodbye, followed by an engine that reports its status, is known to be gone.
    void wait_until_removed()
    {
        const bool is_gone = engine_ && engine_->wait() == status_.value_or(-1);
        terminal_.reset();
        if (!is_gone || !backend_.engine.sees_our_files)
            remove_container();
    }

private:
    enum class Stage : unsigned char { starting, started, running, ended };

    static void wake(const int* pipe) { send_all(*pipe, "x"); }

    Policy make_policy() const
    {
        auto policy = backend_.policy();
        for (const auto& host : launch_.hosts.allowed)
            policy.allow(host, Policy::Author::other);
        for (const auto& host : launch_.hosts.own)
            policy.allow(host, Policy::Author::user);
        for (const auto& host : launch_.hosts.denied)
            policy.deny(host);
        return policy;
    }

    ProxyOptions proxy_options()
    {
        const auto& network = backend_.settings.network;
        ProxyOptions options{
            .credentials = launch_.credentials,
            .registries = with_public_registries(backend_.registries(), backend_.settings.audit),
            .vetting = {backend_.settings.audit, network.min_package_age, network.refuses_unchecked, launch_.pinned},
            .trusted = trusted_,
            .on_decision = [this](const HostTraffic& event) {
                refused_.note(event);
                log_line(event.refused > 0  ? "refused"
                         : event.failed > 0 ? "failed"
                                            : "allowed",
                         event.host + " " + event.reason + event.failure);
            }};
        if (network.mode == NetworkMode::filtered)
            options.policy = [this] { return policy_.current(); };
        return options;
    }

    void hand_in_certificates() const
    {
        const auto own = proxy_.certificate();
        write_file(launch_.inbox / "authority.pem", own, 0644);
        write_file(launch_.inbox / certificates_name, own + trusted_, 0644);
        write_file(launch_.inbox / "cacerts", java_trust_store(own + trusted_), 0644);
    }

    void start_engine()
    {
        require_supported_limits(backend_);
        hand_in_certificates();
        if (!launch_.ports_folder.empty())
            for (const auto& pair : backend_.settings.network.publish)
                ports_.value().add(pair);
        way_in_.emplace(backend_, launch_);

        const auto& engine = backend_.engine;
        if (!engine.is_agent_the_user())
            let_anyone_read(launch_.spec.mounts);
        const auto client =
            container_->set_up(with_init(launch_.spec, *way_in_), backend_.settings, [this](std::string_view what) {
                if (launch_.user != nullptr)
                    launch_.user->working_on(what);
                throw_if_interrupted();
            });
        if (launch_.spec.input == ContainerSpec::Input::terminal && launch_.streams.input == STDIN_FILENO)
            terminal_.emplace(TerminalRelay::Options{engine, launch_.spec.name, launch_.takes_images,
                                                     launch_.inbox / refused_hosts_name,
                                                     launch_.inbox / held_files_name});
        const auto streams = terminal_ ? terminal_->streams() : launch_.streams;
        if (client)
            engine_.emplace(*client, streams,
                            launch_.is_in_background ? Process::Group::its_own : Process::Group::ours);
        else
            streams_.emplace(streams, launch_.spec.input);
    }

    bool has_client_ended() { return engine_ && engine_->try_wait(); }

    void note_why_it_ended()
    {
        if (status_ == 0 || was_stopped(result_.notes))
            return;
        const auto why = container_->why_it_ended();
        if (why && (why->family() == "stopped" || !status_))
            result_.notes.push_back(*why);
        else if (!status_)
            result_.notes.push_back({engine_ ? "container/abrupt" : "stopped/link"});
    }

    void wait_for_hello()
    {
        stage_ = Stage::started;
        while (hello_.empty() && !has_client_ended()) {
            if (!link_) {
                connect();
            } else if (!link_->serve_once(tick_ms)) {
                link_.reset();
                hello_.clear();
                if (!way_in_.value().can_fail_early())
                    return let_init_end();
            }
            throw_if_interrupted();
        }
    }

    void throw_if_interrupted() const
    {
        if (signals_ && SignalWatch::take() != 0)
            throw Error("interrupted before the container started");
    }

    void connect()
    {
        link_ = way_in_.value().try_connect(*container_, tick_ms);
        if (!link_)
            return;
        link_->watch(wake_.read_end.get(), [this] { is_woken_ = !receive_some(wake_.read_end.get(), 0).empty(); });
        link_->on_message = [this](std::string_view message) { take(message); };
        link_->on_open = [this](std::uint16_t port, std::string_view host) {
            if (port == 0 && streams_)
                return streams_->serve(host);
            return host.empty() && has(backend_.settings.network.host_ports, port) ? Served{connect_to_loopback(port)}
                                                                                   : proxy_.serve(port, host);
        };
    }

    /// With its link gone, init exits by itself. This is for one that does not.
    void let_init_end()
    {
        link_.reset();
        if (!engine_)
            return;
        if (!status_ && !kill_at_)
            kill_at_ = Clock::now() + std::chrono::seconds(5);
        while (kill_at_ && Clock::now() < *kill_at_ && !engine_->try_wait())
            std::this_thread::sleep_for(std::chrono::milliseconds(tick_ms));
        if (kill_at_ && !engine_->try_wait())
            kill();
    }

    void take(std::string_view message)
    {
        if (message.starts_with("hello") && hello_.empty())
            hello_ = message;
        if (message.starts_with("name ")) {
            const auto [query, host] = cut(cut(message, " ").second, " ");
            link_.value().send_message(
                fmt::format("name {} {}", query.substr(0, 10), fmt::join(proxy_.allowed_ports(host), " ")));
        }
        has_command_ended_ |= message == "ended";
        // The agent has taken Ctrl-Z. It cannot suspend us by itself.
        if (message == "stopped" && terminal_ && terminal_->take_recent_key())
            is_to_suspend_ = true;
        else if (message == "stopped")
            link_.value().send_message("resume");
        if (message.starts_with("bye")) {
            result_.usage = numbers_in(message);
            status_ = static_cast<int>(result_.usage["status"] % 256);
            result_.usage.erase("status");
        }
    }

    void look_around()
    {
        if (Clock::now() - last_check_ < std::chrono::milliseconds(tick_ms / 2))
            return;
        last_check_ = Clock::now();
        ports_.value().serve(link_.value());
        refused_.update(policy_);
        if (streams_)
            streams_->pass_size_on(link_.value());
        check_reasons_to_stop();
    }

    /// Returns when the user's shell brings us back.
    void suspend()
    {
        link_.value().send_message("pause");
        const auto begun = Clock::now();
        if (terminal_)
            terminal_->stop_input();
        SignalWatch::suspend();
        if (terminal_)
            terminal_->start_input();
        released_at_ += Clock::now() - begun;
        link_.value().send_message("resume");
    }

    void check_reasons_to_stop()
    {
        // A Ctrl-C reaches the engine's client too, which passes it on to the agent.
        const int signal = signals_ ? SignalWatch::take() : 0;
        if (std::exchange(is_to_suspend_, false) || signal == SIGTSTP)
            return suspend();
        if (streams_ && (signal == SIGINT || signal == SIGQUIT))
            link_.value().send_message(fmt::format("signal {}", signal));
        const auto reason = signal == SIGHUP    ? Finding{"stopped/hangup"}
                            : signal == SIGTERM ? Finding{"stopped/signal"}
                                                : launch_.stop.reason_to_stop(last_check_ - released_at_);
        if (reason && !kill_at_) {
            result_.notes.push_back(*reason);
            link_.value().send_message("stop");
            kill_at_ = Clock::now() + std::chrono::seconds(5);
        }
        if (kill_at_ && Clock::now() > *kill_at_)
            kill();
    }

    void kill()
    {
        if (std::exchange(was_killed_, true))
            return;
        container_->kill();
        if (!engine_)
            return link_.reset();
        for (int tries = 0; tries < 200 && !engine_->try_wait(); ++tries)
            std::this_thread::sleep_for(std::chrono::milliseconds(tick_ms));
        engine_->signal(SIGKILL);
    }

    void remove_container()
    {
        link_.reset();
        services_.reset();
        if (std::exchange(was_removed_, true) || (!engine_ && backend_.engine.sees_our_files))
            return;
        try {
            container_->remove();
        } catch (const Error& failure) {
            result_.notes.push_back({"container/not-removed", "", {failure.what()}});
        }
    }

    const Backend& backend_;
    const Launch& launch_;
    std::optional<SignalWatch> signals_;
    std::string trusted_ = host_certificates();
    LivePolicy policy_;
    RefusedHosts refused_;
    Proxy proxy_;
    std::optional<PublishedPorts> ports_;
    std::unique_ptr<Container> container_;
    /// Ends the link's wait when a job is done.
    Pipe wake_;
    int wake_end_ = wake_.write_end.get();
    bool is_woken_ = false;
    std::optional<InitLink> way_in_;
    std::optional<TerminalRelay> terminal_;
    /// The engine's client, or else what does its job.
    std::optional<Process> engine_;
    std::optional<LinkedStreams> streams_;
    std::optional<Services> services_;

    std::optional<Multiplexer> link_;
    Clock::time_point last_check_;
    std::optional<Clock::time_point> kill_at_;
    Clock::time_point released_at_;
    std::optional<FileLock> turn_;
    Stage stage_ = Stage::starting;
    std::string hello_;
    bool has_command_ended_ = false;
    bool is_to_suspend_ = false;
    /// The command's, once init has said goodbye.
    std::optional<int> status_;
    bool was_killed_ = false;
    bool was_removed_ = false;
    Outcome result_;
};

Session::Session(const Backend& backend, const Launch& launch)
    : supervisor_(std::make_unique<Supervisor>(backend, launch))
{
    supervisor_->start();
}

Session::~Session() = default;

void Session::wait_until_ready()
{
    supervisor_->wait_until_ready();
}

std::vector<Published> Session::published() const
{
    return supervisor_->published();
}

void Session::release()
{
    supervisor_->release();
}

Outcome Session::wait(const std::function<void()>& at_end)
{
    return supervisor_->wait(at_end);
}

Fd Session::open_copy()
{
    return supervisor_->open_copy();
}

void Session::serve_during(const std::function<void()>& job)
{
    supervisor_->serve_during(job);
}

void Session::wait_until_removed()
{
    supervisor_->wait_until_removed();
}

ContainerSpec final_spec(const Backend& backend, const Launch& launch)
{
    return with_init(launch.spec, InitLink(backend, launch));
}

Outcome run_container(const Backend& backend, const Launch& launch)
{
    Session session(backend, launch);
    session.wait_until_ready();
    const auto& mounts = launch.spec.mounts;
    const auto written = std::ranges::find(mounts, Mount::Kind::read_write, &Mount::kind);
    if (backend.engine.sees_our_files || written == mounts.end()) {
        session.release();
        return session.wait();
    }
    // The folder was sent there, and has to be brought back.
    CopyLink link(session.open_copy());
    session.release();
    return session.wait([&] {
        link.open({written->target});
        if (const auto missed = link.get_into(written->source, link.below("")); !missed.empty())
            throw Error("cannot bring back " + join_some(missed));
    });
}

} // namespace git_sandbox
