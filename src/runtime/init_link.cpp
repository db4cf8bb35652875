#include "init_link.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/network/sockets.hpp"

#include <thread>

namespace git_sandbox {

namespace {

/// A mounted socket costs no second process, but it does not cross into a VM, gVisor or another SELinux domain.
bool may_link_by_socket(const Backend& backend)
{
    const auto& engine = backend.engine;
    const auto& container = backend.settings.container;
    return engine.shares_kernel && engine.sees_our_files && container.runtime.empty() &&
           !(engine.has_selinux && container.selinux_relabel);
}

} // namespace

InitLink::InitLink(const Backend& backend, const Launch& launch) : engine_(backend.engine), launch_(launch)
{
    try {
        if (may_link_by_socket(backend))
            listener_ = listen_on_socket_file(launch.inbox / "link");
    } catch (const Error& failure) {
        // Some file systems hold no socket, as WSL's Windows drives do not.
        log_line("link", failure.what());
    }
}

std::optional<Multiplexer> InitLink::try_connect(int timeout_ms)
{
    if (listener_) {
        auto socket = wait_to_read(listener_.get(), timeout_ms) ? accept_connection(listener_.get()) : Fd();
        if (!socket)
            return std::nullopt;
        listener_.reset();
        fs::remove(launch_.inbox / "link");
        init_process_ = open_peer_process(socket.get());
        Fd output(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
        return Multiplexer(Multiplexer::Side::host, std::move(socket), std::move(output));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    Pipe in;
    Pipe out;
    const auto silence = open_file("/dev/null", O_WRONLY);
    attach_.emplace(
        engine_.command({"exec", "--interactive", "--workdir=/", engine_.is_podman ? "--detach-keys=" : "--tty=false",
                         launch_.spec.name, init_path, "attach"}),
        Process::Streams{in.read_end.get(), out.write_end.get(), silence.get()}, Process::Group::its_own);
    return Multiplexer(Multiplexer::Side::host, std::move(out.read_end), std::move(in.write_end));
}

bool InitLink::wait_for_init_to_end(int timeout_ms) const
{
    return wait_to_read(init_process_.get(), timeout_ms);
}

} // namespace git_sandbox
