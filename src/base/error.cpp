#include "git_sandbox/base/error.hpp"

#include <cerrno>
#include <system_error>

namespace git_sandbox {

void throw_errno(std::string_view action, std::string_view subject)
{
    const int code = errno;
    throw Error(fmt::format("cannot {} {}: {}", action, subject, std::generic_category().message(code)),
                code == ENOSPC || code == EDQUOT ? "free some disk space, then run the command again" : "");
}

} // namespace git_sandbox
