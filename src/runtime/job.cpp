#include "git_sandbox/runtime/job.hpp"

#include "follow_lines.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/temp_folder.hpp"

#include <future>

namespace git_sandbox {

JobResult run_job(const Backend& backend, const std::string& purpose, const Strings& command,
                  const std::vector<Mount>& mounts, User& user)
{
    const auto fill_in = [&](Launch& launch) {
        launch.spec.command = command;
        append(launch.spec.mounts, mounts);
    };
    return run_job(backend, purpose, fill_in, user);
}

JobResult run_job(const Backend& backend, const std::string& purpose, const std::function<void(Launch&)>& fill_in,
                  User& user)
{
    const TempFolder scratch(backend.engine.scratch_folder());
    const auto answer = open_file(scratch.path() / "answer", O_WRONLY | O_CREAT);
    const auto nothing = open_file("/dev/null", O_RDONLY);
    Pipe errors;
    Launch launch{.spec = backend.spec(purpose, scratch.path() / "in"),
                  .inbox = scratch.path() / "in",
                  .streams = {nothing.get(), answer.get(), errors.write_end.get()},
                  .user = &user};
    fill_in(launch);

    auto last_lines = std::async(std::launch::async, [&] {
        return follow_lines(errors.read_end.get(), [&](std::string_view line) { user.working_on(line); });
    });
    auto closing = std::move(errors.write_end);
    JobResult result;
    try {
        result.outcome = run_container(backend, launch);
    } catch (const Error& failure) {
        closing.reset();
        throw Error(std::string(trim(last_lines.get() + "\n" + failure.what())), failure.hint());
    }
    closing.reset();
    result.errors = last_lines.get();
    result.out = read_file(scratch.path() / "answer").value_or("");
    return result;
}

Backend with_network_for(Backend backend, const Strings& groups)
{
    auto& network = backend.settings.network;
    network.mode = NetworkMode::filtered;
    network.allow = network.own_hosts;
    append(network.allow, groups);
    return backend;
}

} // namespace git_sandbox
