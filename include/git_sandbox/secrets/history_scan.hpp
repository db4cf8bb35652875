#pragma once

#include "git_sandbox/git/object_database.hpp"
#include "git_sandbox/secrets/scanner.hpp"

#include <atomic>
#include <future>

namespace git_sandbox {

/// Looks for secrets in the commits that HEAD, the refs and the stashes reach, on a thread of its own and newest first.
/// A file keeps what was found and what is left to read, so no commit is read twice however often this is cut short.
class HistoryScan {
public:
    struct Found {
        std::string rule;
        std::string commit;
        std::string path;
        std::string blob;
        /// Empty for a file that was too large to scan.
        std::string content_key;
    };

    struct Result {
        /// Less what has been accepted since, or is gone from the objects.
        std::vector<Found> found;
        bool is_complete;
        /// Why it cannot go on, if so.
        std::string failure;
    };

    /// The listing has been scanned. Starts no thread and no process where there is no new commit.
    HistoryScan(Git git, const Scanner& scanner, const View& listing, fs::path file);
    HistoryScan(const HistoryScan&) = delete;
    HistoryScan& operator=(const HistoryScan&) = delete;

    ~HistoryScan() { is_stopped_ = true; }

    /// What is known when all is read, or when the time is up.
    Result wait_for(std::chrono::milliseconds time);

private:
    struct Progress;

    void read_all(const Strings& tips);
    /// False where it was stopped first.
    bool read_some(Progress& progress) const;

    Git git_;
    ObjectDatabase objects_;
    const Scanner& scanner_;
    fs::path file_;
    /// Files of the tree that are as committed, and were found clean: each one's id, and a hash of its path.
    std::vector<std::pair<ObjectId, std::size_t>> clean_;
    std::mutex mutex_;
    std::shared_ptr<const Progress> progress_;
    std::string failure_;
    std::atomic<bool> is_stopped_ = false;
    /// Last, so that it is waited for before the rest goes.
    std::future<void> reading_;
};

} // namespace git_sandbox
