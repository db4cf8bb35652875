#include "git_sandbox/secrets/finding.hpp"

#include "git_sandbox/base/digest.hpp"

#include <fmt/format.h>

namespace git_sandbox {

std::string Finding::fingerprint() const
{
    return fmt::format("{}{}{}:{}:{}", commit, commit.empty() ? "" : ":", path, rule, line);
}

std::string Finding::content_key() const
{
    return sha256_hex(secret);
}

} // namespace git_sandbox
