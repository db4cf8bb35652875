#define CATCH_CONFIG_RUNNER
#include "test.hpp"

#include <csignal>

int main(int count, char** arguments)
{
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    // The user's own git config has no say in the tests.
    ::setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
    return Catch::Session().run(count, arguments);
}
