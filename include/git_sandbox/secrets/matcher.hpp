#pragma once

#include "../../../src/secrets/keyword_index.hpp"
#include "git_sandbox/secrets/rules.hpp"
#include "git_sandbox/secrets/secret.hpp"

#include <memory>

namespace git_sandbox {

class KeywordIndex;

/// Applies a rule set to content. Thread-safe.
class Matcher {
public:
    /// A file with more is reported with this many, and hidden whole.
    static constexpr std::size_t most_findings = 10'000;

    explicit Matcher(RuleSet rules);
    Matcher(const Matcher&) = delete;
    Matcher& operator=(const Matcher&) = delete;
    ~Matcher();

    /// Reads in blocks, so memory does not grow with the file.
    std::vector<Secret> scan_file(const std::string& path, int fd) const;
    std::vector<Secret> scan_bytes(const std::string& path, std::string_view bytes) const;

    bool is_credential_file(const std::string& path) const;

private:
    class FileScan;

    std::vector<Secret> scan_text(const std::string& path, std::string_view bytes) const;
    std::vector<Secret> scan_archive(const std::string& path, std::uint64_t size,
                                     const std::function<std::string_view()>& packed) const;
    RuleSet rules_;
    Pattern any_path_;
    std::vector<const Rule*> without_keywords_;
    std::unique_ptr<KeywordIndex> index_;
};

} // namespace git_sandbox
