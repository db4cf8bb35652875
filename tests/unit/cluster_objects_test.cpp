#include "git_sandbox/base/process.hpp"
#include "git_sandbox/runtime/cluster_objects.hpp"
#include "test.hpp"

using namespace git_sandbox;

TEST_CASE("a pod's command and variables stay text")
{
    const ContainerSpec spec{
        .command = {"init", "resumable", "sh", "-c", R"(printf '%s|' "$KEY" "$@")", "sh", "it's $(a)\n`b`", "", "A=B"},
        .environment = {{"PLAIN", "$(OTHER) $$"}},
        .secret_environment = {{"KEY", "'$x'"}}};
    CHECK(output_of({{"sh", "-c", launch_script_for(spec)}}) == "'$x'|it's $(a)\n`b`||A=B|");
    CHECK(job_for(spec, 1)["spec"]["template"]["spec"]["containers"][0]["env"].back()["value"] == "$$(OTHER) $$$$");
}

TEST_CASE("a policy opens the pod where it selects it and allows any egress")
{
    const auto pod = parse_json(R"({"metadata": {"labels": {"app": "ours"}}})");
    const auto policies = parse_json(R"({"items": [
        {"metadata": {"name": "closed"}, "spec": {"podSelector": {}, "ingress": [{}]}},
        {"metadata": {"name": "all"}, "spec": {"podSelector": {}, "egress": [{}]}},
        {"metadata": {"name": "others"}, "spec": {"podSelector": {"matchLabels": {"app": "web"}}, "egress": [{}]}},
        {"metadata": {"name": "in"}, "spec": {"podSelector": {"matchExpressions": [{"key": "app", "operator": "In", "values": ["ours"]}]}, "egress": [{}]}},
        {"metadata": {"name": "not-ours"}, "spec": {"podSelector": {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["ours"]}]}, "egress": [{}]}},
        {"metadata": {"name": "tiers"}, "spec": {"podSelector": {"matchExpressions": [{"key": "tier", "operator": "Exists"}]}, "egress": [{}]}},
        {"metadata": {"name": "no-tier"}, "spec": {"podSelector": {"matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}]}, "egress": [{}]}}]})");
    CHECK(policies_that_open(policies, pod) == Strings{"all", "in", "no-tier"});
}

TEST_CASE("a token or a proxy that a webhook adds is found")
{
    auto pod = job_for({.command = {"init", "resumable"}}, 1)["spec"]["template"];
    CHECK(unwanted_additions(pod).empty());
    pod["spec"]["volumes"].push_back({{"name", "aws-iam-token"}, {"projected", Json::object()}});
    pod["spec"]["containers"].push_back({{"name", "proxy"}});
    pod["spec"]["hostNetwork"] = true;
    CHECK(unwanted_additions(pod) == "the volume aws-iam-token, the container proxy, hostNetwork");
}

TEST_CASE("a pod's status says why it ended")
{
    const auto kind = [](const std::string& status) {
        return why_pod_ended({{"status", parse_json(status)}}).value_or(Finding{}).kind;
    };
    CHECK(
        kind(
            R"({"phase": "Running", "initContainerStatuses": [{"name": "receive", "state": {"terminated": {"exitCode": 0}}}]})")
            .empty());
    CHECK(kind(R"({"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: memory."})") ==
          "stopped/evicted");
    CHECK(
        kind(
            R"({"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]})") ==
        "stopped/evicted");
    CHECK(
        kind(
            R"({"containerStatuses": [{"name": "agent", "state": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}}]})") ==
        "stopped/pod-memory");
    CHECK(
        kind(
            R"({"initContainerStatuses": [{"name": "receive", "state": {"terminated": {"exitCode": 255, "message": "exec format error"}}}]})") ==
        "pod/ended");
    CHECK(why_pod_ended(Json()).value().kind == "stopped/pod-deleted");
}
