#pragma once

#include "git_sandbox/base/text.hpp"

#include <cstdint>

namespace git_sandbox {

struct Secret {
    std::string rule;
    Strings aliases;
    /// Rules that matched there too, under any of which gitleaks may have reported it.
    Strings other_rules;
    std::string description;
    std::string path;
    /// Set for a finding in an archive: the file there that has it.
    std::string member;
    /// Set for a finding in history.
    std::string commit;
    /// In the text as UTF-8. For a secret wrapped in base64, the whole wrapping.
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
    /// The first that a fingerprint may name: gitleaks starts at a `curl`, or at a Kubernetes Secret's `kind`.
    unsigned first_line = 1;
    /// Where the rule's match starts, as gitleaks counts.
    unsigned line = 1;
    unsigned end_line = 1;
    unsigned column = 1;
    /// Never printed, logged or stored.
    std::string secret;
    /// What the rule matched, and its lines: allowlists look at them.
    std::string match;
    std::string line_text;
    /// It only looks random, or has the wrong checksum.
    bool is_guess = false;
    /// No rule knows it, but it stands in a credential file. That is enough to mask it, and too little to report it.
    bool is_doubt = false;
    /// Its `secret` is a digest, and its `match` a piece by which a copy can be known, or nothing.
    bool is_whole_file = false;
    bool is_in_credential_file = false;
    /// The start that all tokens of its kind have.
    std::string prefix;
    /// In a test, a fixture or an example, and in no vendor's live format.
    bool may_be_for_tests = false;

    /// gitleaks' form, as `.gitleaksignore` holds it.
    std::string fingerprint() const;
    /// Names the secret by its content, so that it is known again on any line of any file.
    std::string content_key() const;
};

} // namespace git_sandbox
