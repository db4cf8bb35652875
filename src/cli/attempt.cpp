#include "attempt.hpp"

#include "detach.hpp"
#include "git_sandbox/network/sockets.hpp"
#include "start_run.hpp"

#include <sys/wait.h>

#include <csignal>

namespace git_sandbox {

int Attempt::carry_out(Invocation& call, RunRequest request, const fs::path& input) const
{
    // The terminal's Ctrl-C is for the first process, which passes it on at a moment when no work is lost.
    ::setsid();
    const auto output = open_file(folder_ / "output", O_WRONLY | O_CREAT | O_APPEND);
    ::dup2(open_file(input, O_RDONLY).get(), STDIN_FILENO);
    ::dup2(output.get(), STDOUT_FILENO);
    ::dup2(output.get(), STDERR_FILENO);

    std::vector<Flag> flags{{"--copies", "run.on_exit", "keep"}};
    if (task->test)
        flags.push_back({"the task", "run.test", *task->test});
    call.begin_attempt(flags);
    auto& terminal = call.terminal;
    terminal.is_quiet = false;
    // Nobody has read these, so they are still to be shown.
    terminal.notices_file = folder_ / "notices";
    terminal.step_file = folder_ / "step";
    std::optional<FileLock> at_work;
    terminal.on_run_start = [&](unsigned run_id) {
        const auto file = output_file(call.journal().find(run_id).value());
        fs::rename(folder_ / "output", file);
        at_work = FileLock::wait_for(file);
        write_file(folder_ / "id", std::to_string(run_id));
    };
    request.name = task->name;
    request.arguments = task->arguments;
    auto [run, review] = run_agent(call.repository(), call.journal(), call.inputs(), request, terminal);
    const int result = conclude(call, run, review);
    Detached::leave_status(run, result);
    return result;
}

void Attempt::start(Invocation& call, RunRequest request, const fs::path& input)
{
    fs::create_directories(folder_);
    call.terminal.prepare_to_fork();
    pid_ = ::fork();
    if (pid_ < 0)
        throw_errno("start", "a process for an attempt");
    if (pid_ > 0)
        return;
    // Its signals are only noted, as ours are. Nothing of ours may be destroyed here.
    int result = refused_status;
    try {
        result = carry_out(call, std::move(request), input);
    } catch (const std::exception& failure) {
        const auto* known = dynamic_cast<const Error*>(&failure);
        call.terminal.fail(failure.what(), known != nullptr ? known->hint() : "");
        if (const Fd file{::open((folder_ / "failure").c_str(), O_WRONLY | O_CREAT, 0600)})
            send_all(file.get(),
                     fmt::format("{}{}", failure.what(),
                                 known != nullptr && !known->hint().empty() ? "\nhint: " + known->hint() : ""));
    }
    ::_exit(result);
}

void Attempt::update()
{
    if (int raw = 0; is_active() && ::waitpid(pid_, &raw, WNOHANG) == pid_)
        status = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
    if (id == 0 && has_begun())
        id = static_cast<unsigned>(parse_number(read_file(folder_ / "id").value_or("")).value_or(0));
}

void Attempt::stop() const
{
    if (is_active())
        ::kill(pid_, SIGTERM);
}

} // namespace git_sandbox
