#include "cluster_job.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/runtime/cluster_objects.hpp"
#include "git_sandbox/runtime/send_mounts.hpp"
#include "pod_watch.hpp"

#include <thread>

namespace git_sandbox {

namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

fs::path room_file(const Engine& engine)
{
    return cache_folder() / "clusters" / short_hash(engine.cluster);
}

void throw_if_ended(const Json& pod, const std::string& image)
{
    const auto why = why_pod_ended(pod);
    if (why && why->kind == "pod/image")
        throw Error(
            fmt::format("the cluster cannot pull the image: {}", why->facts.at(0)),
            fmt::format(
                "`git sandbox image push [AGENT]` puts {} there; a private registry needs imagePullSecrets on the service account",
                image));
    if (why)
        throw Error(
            fmt::format("the pod ended before the run started{}", why->facts.empty() ? "" : ": " + why->facts[0]),
            "run the command again, or try `git sandbox doctor`");
}

} // namespace

std::string ClusterJob::ask(const Strings& arguments, const Json& input) const
{
    const auto text = input.is_null() ? "" : format_json(input);
    const auto answer = capture(engine_.command(arguments), {.input = text, .timeout = 3 * engine_patience});
    if (answer.status != 0)
        throw Error(fmt::format("kubectl {} failed: {}", arguments.front(),
                                lines(trim(answer.errors)).empty() ? "" : lines(trim(answer.errors)).back()),
                    "`git sandbox doctor` checks the cluster");
    return answer.out;
}

std::string ClusterJob::selector() const
{
    return fmt::format("{}={}", name_label, name_);
}

Json ClusterJob::read_pod() const
{
    const auto pods = member(
        parse_json(ask({"get", "pods", "--selector=" + selector(), "--output=json", "--request-timeout=5s"})), "items");
    return pods.empty() ? Json() : pods.front();
}

Command ClusterJob::exec_in(const char* container, const Strings& command, ContainerSpec::Input input) const
{
    auto result =
        engine_.command({"exec", fmt::format("--stdin={}", input != ContainerSpec::Input::none),
                         fmt::format("--tty={}", input == ContainerSpec::Input::terminal), "--container", container,
                         "--pod-running-timeout=1s", pod_name_.empty() ? "job/" + name_ : pod_name_, "--"});
    append(result.arguments, command);
    return result;
}

Command ClusterJob::exec(const Strings& command, ContainerSpec::Input input) const
{
    return exec_in(agent_container_name, command, input);
}

void ClusterJob::set_deadline(const Json& seconds) const
{
    ask({"patch", "job", name_, "--type=merge", "--patch",
         Json{{"spec", {{"activeDeadlineSeconds", seconds}}}}.dump()});
}

std::pair<std::string, bool> ClusterJob::latest_warning(const Json& pod) const
{
    const auto about = pod.is_null() ? name_ : text_of(member(pod, "metadata"), "name");
    const auto said =
        ask({"get", "events", "--field-selector=type=Warning,reason!=FailedScheduling,involvedObject.name=" + about,
             "--output=jsonpath={.items[-1:].message}", "--ignore-not-found"});
    const bool is_refused = pod.is_null() && contains(said, "Error creating");
    if (is_refused && !contains(said, "exceeded quota"))
        throw Error("the cluster refuses the pod: " + said,
                    contains(said, "PodSecurity") ? "`--no-sudo` makes it fit the restricted level" : "");
    return {said, is_refused};
}

Json ClusterJob::wait_for(PodWatch& watch, const Strings& containers, const Settings& settings, const Waiting& waiting)
{
    const auto begun = Clock::now();
    const bool has_deadline = pod_name_.empty();
    auto counted_from = begun;
    auto renew_at = begun + job_lease / 3;
    auto ask_at = begun + 5s;
    for (std::pair<std::string, bool> warning;;) {
        const auto& pod = watch.latest();
        const auto now = Clock::now();
        if (!pod.is_null())
            throw_if_ended(pod, member(pod, "spec")["containers"][0]["image"]);
        if (std::ranges::all_of(containers, [&](const auto& name) { return state_of(pod, name).contains("running"); }))
            return pod;
        const auto unscheduled = why_unscheduled(pod);
        if (!unscheduled && now > ask_at) {
            warning = latest_warning(pod);
            ask_at = now + 5s;
        }
        const auto reason = unscheduled.value_or(warning.first);
        const bool lacks_room = unscheduled || (pod.is_null() && warning.second);
        if (!room_ && member(pod, "spec").contains("nodeName"))
            room_ = FileLock::share(room_file(engine_));
        if (lacks_room && !FileLock::try_take(room_file(engine_)))
            counted_from = now;
        if (now - counted_from > settings.kubernetes.start_timeout)
            throw Error(
                fmt::format("the pod {} after {}: {}", lacks_room ? "cannot be scheduled" : "has not started",
                            format_duration(settings.kubernetes.start_timeout.count()),
                            reason.empty() ? "the cluster gives no reason" : reason),
                lacks_room
                    ? "ask for less with --memory and --cpus, or raise kubernetes.start_timeout"
                    : "`kubectl get events` may say more; a large image may need a longer kubernetes.start_timeout");
        waiting(trim(fmt::format("waiting for {}: {}", lacks_room ? "room in the cluster" : "the pod", reason), ": "));
        if (has_deadline && now > renew_at) {
            set_deadline(std::chrono::ceil<std::chrono::seconds>(now - begun + job_lease).count());
            renew_at = now + job_lease / 3;
        }
    }
}

void ClusterJob::require_no_way_out(const Json& pod, const Settings& settings, const Waiting& waiting) const
{
    if (const auto others = policies_that_open(parse_json(ask({"get", "networkpolicies", "--output=json"})), pod);
        !others.empty())
        throw Error(fmt::format("policies add up, and the NetworkPolicy {} would let the pod out", join_some(others)),
                    "use a namespace of its own, with kubernetes.namespace");
    Strings probe{
        "sh", "-c",
        R"(exec "$0" probe "$KUBERNETES_SERVICE_HOST" "$KUBERNETES_SERVICE_PORT" "$NODE_ADDRESS" 53 $(sed -n 's/^nameserver \(.*\)/\1 53/p' /etc/resolv.conf) "$NODE_ADDRESS" 10250 "$@")",
        init_path};
    const auto node = text_of(member(pod, "status"), "hostIP") + ":10250\n";
    for (const auto& place : settings.kubernetes.probes)
        append(probe,
               Strings{std::string(trim(place.substr(0, place.rfind(':')), "[]")), place.substr(place.rfind(':') + 1)});
    // A cluster takes a moment to apply a new policy.
    for (const auto latest = Clock::now() + 30s;; std::this_thread::sleep_for(300ms)) {
        waiting("checking that the pod has no way out");
        const auto open =
            output_of(exec_in(receiver_name, probe, ContainerSpec::Input::none), {.timeout = 3 * engine_patience});
        if (open == "closed\n" || (open == node && has(settings.container.waive, "node")))
            return;
        if (open == node && Clock::now() > latest)
            throw Error(
                "the cluster enforces the NetworkPolicy, but lets the pod reach its own node, as the network plugin of EKS always does",
                "`--waive node` accepts that the agent can reach what listens on the node; all else stays closed");
        if (Clock::now() > latest)
            throw Error(
                fmt::format("the cluster does not enforce the NetworkPolicy: the pod can reach {}", trim(open)),
                "it needs a network plugin that does, such as Calico or Cilium; `--network bridge` does without, and leaves the network open");
    }
}

std::optional<Command> ClusterJob::set_up(const ContainerSpec& spec, const Settings& settings, const Waiting& waiting)
{
    log_line("engine", fmt::format("the Job {} in {}", name_, engine_.cluster));
    ask({"create", "--validate=false", "--filename=-"}, job_for(spec, engine_.agent_ids().first));
    PodWatch watch(engine_, selector());
    const auto pod = wait_for(watch, {receiver_name}, settings, waiting);
    pod_name_ = text_of(member(pod, "metadata"), "name");
    if (const auto added = unwanted_additions(pod); !added.empty())
        throw Error("the cluster has added to the pod what the agent must not have: " + added,
                    "use a namespace in which no webhook does that");
    const TempFolder scratch;
    write_file(scratch.path() / launch_script_name, launch_script_for(spec));
    auto mounts = spec.mounts;
    mounts.push_back(
        {Mount::Kind::read_only, scratch.path() / launch_script_name, fs::path(inbox_path) / launch_script_name});
    // The waiting `tar` shows the pod that we are still here, however long a busy cluster takes over the checks.
    const Strings receive{"sh", "-c", R"(tar -C "$0" -xzpf - && kill -USR1 1)", stage_path};
    send_mounts(mounts, exec_in(receiver_name, receive, ContainerSpec::Input::pipe), [&] {
        ask({"create", "--validate=false", "--filename=-"}, network_policy_for(spec, pod));
        set_deadline(nullptr);
        if (!spec.has_bridge)
            require_no_way_out(pod, settings, waiting);
        waiting("sending the files");
    });
    wait_for(watch, {agent_container_name, keeper_name}, settings, waiting);
    return std::nullopt;
}

void ClusterJob::kill() const
{
    capture(exec({"sh", "-c", "kill -KILL -1"}, ContainerSpec::Input::none), {.timeout = 5s});
}

void ClusterJob::remove()
{
    // It would otherwise hold the files for all of the grace period, as it is meant to in an eviction.
    capture(exec_in(keeper_name, {"sh", "-c", "kill -USR1 1"}, ContainerSpec::Input::none), {.timeout = 5s});
    ask({"delete", "job", name_, "--wait=false", "--ignore-not-found", "--request-timeout=10s"});
    room_.reset();
}

std::optional<Finding> ClusterJob::why_it_ended() const
{
    try {
        return why_pod_ended(read_pod());
    } catch (const Error& failure) {
        log_line("pod", failure.what());
        return std::nullopt;
    }
}

// A cluster that does not answer will have removed them before it does again.
std::optional<Command> ClusterJob::serve_copy(const std::string& /*image*/, const std::string& /*volume*/) const
{
    try {
        if (state_of(read_pod(), keeper_name).contains("running"))
            return exec_in(keeper_name, {init_path, "copy"}, ContainerSpec::Input::pipe);
    } catch (const Error& failure) {
        log_line("pod", failure.what());
    }
    return std::nullopt;
}

} // namespace git_sandbox
