#define CATCH_CONFIG_RUNNER
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "test.hpp"

#include <csignal>

int main(int count, char** arguments)
{
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    git_sandbox::start_logging(git_sandbox::Verbosity::normal);
    // The user's own config has no say in the tests.
    const git_sandbox::TempFolder home;
    for (const auto* name : {"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"})
        ::setenv(name, home.path().c_str(), 1);
    ::setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
    return Catch::Session().run(count, arguments);
}
