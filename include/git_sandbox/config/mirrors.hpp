#pragma once

#include "git_sandbox/base/json.hpp"

namespace git_sandbox {

/// Where the package managers of a machine are set to fetch from, less any credentials. Empty where one is missing.
struct Mirrors {
    /// Debian's own archive, among apt's sources.
    std::string debian;
    Strings apt;
    std::string npm;
    std::string pip;

    static Mirrors of_host();
    /// A shell script that asks the tools, and the reader of its output. The image is asked the same way.
    static std::string_view question();
    static Mirrors from_answer(std::string_view answer);

    Strings all() const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Mirrors, debian, apt, npm, pip)

/// The certificate authorities that the host trusts, as PEM.
std::string host_certificates();

} // namespace git_sandbox
