#pragma once

#include "git_sandbox/repo/blobs.hpp"
#include "git_sandbox/repo/snapshot.hpp"
#include "git_sandbox/secrets/matcher.hpp"
#include "git_sandbox/secrets/team_config.hpp"

#include <mutex>

namespace git_sandbox {

struct ScanResult {
    /// By path, then by place in the file.
    std::vector<Finding> findings;
    /// "PATH (why)" for each file that was not scanned.
    Strings skipped;
};

/// The secret scan with a team's allowlists and the user's accepted secrets applied.
class Scanner {
public:
    enum class Purpose : unsigned char {
        report,
        /// Teams allowlist the path of a file that is never committed. That is no reason to show it to an agent.
        masking,
        /// An allow comment that the agent wrote counts for nothing.
        review,
        /// Only to learn what may enter the objects, so a file that is as it was staged need not be read.
        storing,
    };

    Scanner(TeamConfig team, fs::path accepted_file, std::uint64_t max_file_size);

    /// Scans the files below the paths that are not known to be clean, and marks each in the listing.
    ScanResult scan_tree(const fs::path& tree, Snapshot& listing, Purpose purpose, const Strings& paths = {""}) const;
    /// The secrets in one version of a file that the version before did not have.
    std::vector<Finding> scan_addition(const Blob& blob, std::string_view content,
                                       const std::function<std::string()>& previous, Purpose purpose) const;
    ScanResult scan_blobs(const Git& git, const std::vector<Blob>& blobs, Purpose purpose) const;

    /// Every finding, allowed or not.
    std::vector<Finding> scan_bytes(const std::string& path, std::string_view bytes) const
    {
        return matcher().scan_bytes(path, bytes);
    }

    bool is_accepted(const std::string& content_key) const { return accepted_.contains(content_key); }

    void accept(const std::string& content_key);

private:
    const Matcher& matcher() const;
    bool is_allowed(Finding finding, Purpose purpose, bool is_ignored) const;

    TeamConfig team_;
    fs::path accepted_file_;
    std::set<std::string> accepted_;
    std::uint64_t max_file_size_;
    mutable std::once_flag compiled_;
    mutable std::optional<Matcher> matcher_;
};

/// Drops the findings whose secret is among the earlier ones.
void drop_known(std::vector<Finding>& findings, const std::vector<Finding>& earlier);

} // namespace git_sandbox
