#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

namespace git_sandbox {

/// A certificate authority that one container trusts. Its key is only ever in this object. Thread-safe.
class Authority {
public:
    Authority();
    Authority(const Authority&) = delete;
    Authority& operator=(const Authority&) = delete;
    ~Authority();

    /// As PEM.
    std::string certificate() const;
    /// The server's side of a connection to this name or address. The caller frees it.
    SSL* new_session(const std::string& host, bool is_address) const;

private:
    struct Keys;
    std::unique_ptr<Keys> keys_;
};

/// The certificates of a PEM bundle as a JKS file, since Java reads no PEM and no variable.
std::string java_trust_store(std::string_view bundle);

} // namespace git_sandbox
