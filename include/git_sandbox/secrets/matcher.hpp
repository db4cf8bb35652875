#pragma once

#include "git_sandbox/base/files.hpp"
#include "git_sandbox/secrets/rules.hpp"
#include "git_sandbox/secrets/secret.hpp"

#include <map>
#include <memory>
#include <mutex>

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
    std::vector<Secret> read_and_scan(const std::string& path, int fd) const;
    void add_unpacked(std::vector<Secret>& findings, const std::string& path, std::uint64_t size,
                      const std::function<std::string_view()>& packed) const;

    RuleSet rules_;
    Pattern any_path_;
    std::vector<const Rule*> without_keywords_;
    std::unique_ptr<KeywordIndex> index_;
    mutable std::mutex mutex_;
    /// By path. No listing calls a backup with a secret clean, so each exchange would read it again.
    mutable std::map<std::string, std::pair<FileIdentity, std::vector<Secret>>> large_files_;
};

} // namespace git_sandbox
