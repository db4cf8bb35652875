#pragma once

#include "git_sandbox/base/handle.hpp"

#include <openssl/evp.h>

#include <string>
#include <string_view>

namespace git_sandbox {

class Digest {
public:
    enum class Kind : unsigned char { sha1, sha256 };
    explicit Digest(Kind kind);
    Digest& add(std::string_view bytes);
    /// Adds the whole file, from its start.
    Digest& add_file(int fd);
    std::string bytes();

private:
    Handle<EVP_MD_CTX, EVP_MD_CTX_free> context_;
};

std::string sha256_hex(std::string_view bytes);
/// 16 hex digits of SHA-256, to name things by their inputs.
std::string short_hash(std::string_view bytes);

} // namespace git_sandbox
