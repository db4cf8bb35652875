#include "git_sandbox/secrets/secret.hpp"

#include "git_sandbox/base/digest.hpp"

#include <fmt/format.h>

namespace git_sandbox {

std::string Secret::fingerprint() const
{
    return fmt::format("{}{}{}:{}:{}", commit, commit.empty() ? "" : ":", path, rule,
                       is_whole_file || !member.empty() ? 0 : line);
}

std::string Secret::content_key() const
{
    return sha256_hex(secret);
}

} // namespace git_sandbox
