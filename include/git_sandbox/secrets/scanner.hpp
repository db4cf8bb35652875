#pragma once

#include "git_sandbox/git/blobs.hpp"
#include "git_sandbox/secrets/known_values.hpp"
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

    Scanner(TeamConfig team, Trust trust, fs::path accepted_file, std::uint64_t largest_file);

    /// Scans the files below the paths that are not known to be clean, and marks each in the listing. What it finds in
    /// files that git does not track is known from then on, and is searched for by every scan, this one too.
    ScanResult scan_tree(const fs::path& tree, View& listing, Purpose purpose, const Strings& paths = {""},
                         const Strings& uncommitted = {}) const;
    /// The secrets in one version of a file that the version before did not have.
    std::vector<Secret> scan_addition(const Blob& blob, std::string_view content,
                                      const std::function<std::string()>& previous, Purpose purpose) const;
    ScanResult scan_blobs(const Git& git, const std::vector<Blob>& blobs, Purpose purpose) const;

    /// Marks the entry as `scan_tree` does for storing, by the very bytes that are to be stored.
    void mark(Entry& entry, std::string_view content) const;
    /// With a stand-in for each secret, allowed or not; and the same for the start of a text.
    std::string masked(std::string_view bytes) const;
    std::string masked_start(std::string_view text, std::size_t most) const;

    /// Every finding, allowed or not.
    std::vector<Secret> scan_bytes(const std::string& path, std::string_view bytes) const;

    /// For build output and dependencies, which are full of what only looks like a secret: the known values, and
    /// `with_rules` all else. The scan is given each matcher in turn.
    std::vector<Secret> scan_rebuildable(const KnownValues::Scan& scan, bool with_rules) const;

    bool is_credential_file(const std::string& path) const { return matchers().front().is_credential_file(path); }

    void learn(const std::vector<Secret>& findings) const;
    std::shared_ptr<const KnownValues> known_values() const;

    /// For another repository in the same container, before this one has scanned: each knows what the other learns.
    void share_values_of(const Scanner& other) { known_ = other.known_; }

    bool is_accepted(const std::string& content_key) const { return accepted_.contains(content_key); }

    bool has_untrusted_files() const { return trust_ == Trust::withheld && !team_.text().empty(); }

    const TeamConfig& team() const { return team_; }

    /// Changes whenever a scan of the same content could give another result, but for what is accepted.
    std::string key() const { return team_.rules_key() + (has_untrusted_files() ? " untrusted" : ""); }

    void accept(const std::string& content_key);

    /// Off where nothing is hidden anyway.
    bool reads_pipes = true;
    /// No limit holds for masking.
    std::uint64_t max_file_size;

private:
    class TreeScan;

    const std::list<Matcher>& matchers() const;
    std::vector<Secret> by_rules(const KnownValues::Scan& scan) const;
    bool is_allowed(Secret finding, Purpose purpose, Entry::Status status) const;

    TeamConfig team_;
    Trust trust_;
    fs::path accepted_file_;
    std::set<std::string> accepted_;
    mutable std::once_flag compiled_;
    mutable std::list<Matcher> matchers_;

    struct Known {
        std::mutex mutex;
        std::shared_ptr<const KnownValues> values = std::make_shared<KnownValues>();
        /// When each may be read next, since a password manager may ask the user each time. Never, once it has been.
        std::map<fs::path, std::chrono::steady_clock::time_point> pipes_due;
    };

    std::shared_ptr<Known> known_ = std::make_shared<Known>();
};

/// Drops the findings whose secret is among the earlier ones.
void drop_known(std::vector<Secret>& findings, const std::vector<Secret>& earlier);

} // namespace git_sandbox
