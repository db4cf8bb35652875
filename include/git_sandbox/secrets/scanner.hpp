#pragma once

#include "git_sandbox/git/blobs.hpp"
#include "git_sandbox/secrets/matcher.hpp"
#include "git_sandbox/secrets/team_config.hpp"
#include "git_sandbox/tree/view.hpp"

#include <list>
#include <mutex>

namespace git_sandbox {

struct ScanResult {
    /// By path, then by place in the file.
    std::vector<Secret> findings;
    /// "PATH (why)" for each file that was not scanned.
    Strings skipped;
    /// What has no effect in the team's files.
    Strings unsupported;
};

/// The secret scan with a team's allowlists and the user's accepted secrets applied. Until the team's files are
/// trusted, their rules only add to the built-in ones, and their allowlists speak only for what is committed
/// (is_allowed).
class Scanner {
public:
    enum class Purpose : unsigned char {
        report,
        /// Teams allowlist the path of a file that is never committed. That is no reason to show it to an agent.
        masking,
        /// An allow comment that the agent wrote counts for nothing.
        review,
        /// All of it is committed, so a team's allowlists speak for it.
        history,
        /// Only to learn what may enter the objects, so a file that is as it was staged need not be read.
        storing,
    };

    enum class Trust : unsigned char { withheld, given };

    Scanner(TeamConfig team, Trust trust, fs::path accepted_file, std::uint64_t max_file_size);

    /// Scans the files below the paths that are not known to be clean, and marks each in the listing.
    ScanResult scan_tree(const fs::path& tree, View& listing, Purpose purpose, const Strings& paths = {""},
                         const Strings& uncommitted = {}) const;
    /// The secrets in one version of a file that the version before did not have.
    std::vector<Secret> scan_addition(const Blob& blob, std::string_view content,
                                      const std::function<std::string()>& previous, Purpose purpose) const;
    ScanResult scan_blobs(const Git& git, const std::vector<Blob>& blobs, Purpose purpose) const;

    /// Marks the entry as `scan_tree` does for storing, by the very bytes that are to be stored.
    void mark(Entry& entry, std::string_view content) const;
    /// The start of a text, with a stand-in for each secret, allowed or not.
    std::string masked_start(std::string_view text, std::size_t most) const;

    /// Every finding, allowed or not.
    std::vector<Secret> scan_bytes(const std::string& path, std::string_view bytes) const
    {
        return with_matchers([&](const Matcher& matcher) { return matcher.scan_bytes(path, bytes); });
    }

    bool is_accepted(const std::string& content_key) const { return accepted_.contains(content_key); }

    bool has_untrusted_files() const { return trust_ == Trust::withheld && !team_.text().empty(); }

    const TeamConfig& team() const { return team_; }

    /// Changes whenever a scan of the same content could give another result, but for what is accepted.
    std::string key() const { return team_.rules_key() + (has_untrusted_files() ? " untrusted" : ""); }

    std::uint64_t max_file_size() const { return max_file_size_; }

    void accept(const std::string& content_key);

private:
    std::vector<Secret> with_matchers(const std::function<std::vector<Secret>(const Matcher&)>& scan) const;
    bool is_allowed(Secret finding, Purpose purpose, Entry::Status status) const;

    TeamConfig team_;
    Trust trust_;
    fs::path accepted_file_;
    std::set<std::string> accepted_;
    std::uint64_t max_file_size_;
    mutable std::once_flag compiled_;
    mutable std::list<Matcher> matchers_;
};

/// Drops the findings whose secret is among the earlier ones.
void drop_known(std::vector<Secret>& findings, const std::vector<Secret>& earlier);

} // namespace git_sandbox
