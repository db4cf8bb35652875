#include "secrets/archives.hpp"

#include "fuzz.hpp"

namespace git_sandbox {

void fuzz(std::string_view bytes)
{
    for (const auto* name : {"packed", "packed.br"})
        read_archive(
            name, bytes.size(), [rest = bytes]() mutable { return std::exchange(rest, {}); }, [](const auto&, auto) {});
}

} // namespace git_sandbox
