#include "git_sandbox/base/digest.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"

namespace git_sandbox {

Digest::Digest(Kind kind) : context_(EVP_MD_CTX_new())
{
    // With EVP_sha1(), each digest would look its algorithm up again, under a lock.
    static const auto* const sha1 = EVP_MD_fetch(nullptr, "SHA1", nullptr);
    static const auto* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    if (EVP_DigestInit_ex(context_.get(), kind == Kind::sha1 ? sha1 : sha256, nullptr) != 1)
        throw Error("OpenSSL has no SHA-1 or SHA-256");
}

Digest& Digest::add(std::string_view bytes)
{
    EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
    return *this;
}

Digest& Digest::add_file(int fd)
{
    ::lseek(fd, 0, SEEK_SET);
    read_blocks(fd, [&](std::string_view block) { add(block); });
    return *this;
}

std::string Digest::bytes()
{
    std::string value(EVP_MAX_MD_SIZE, '\0');
    unsigned length = 0;
    EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(value.data()), &length);
    value.resize(length);
    return value;
}

std::string sha256_hex(std::string_view bytes)
{
    return to_hex(Digest(Digest::Kind::sha256).add(bytes).bytes());
}

std::string short_hash(std::string_view bytes)
{
    return sha256_hex(bytes).substr(0, 16);
}

} // namespace git_sandbox
