#pragma once

#include "git_sandbox/config/settings.hpp"
#include "git_sandbox/git/recent_history.hpp"
#include "git_sandbox/secrets/scanner.hpp"

#include <atomic>
#include <future>

namespace git_sandbox {

class HistoryStore;

/// A version of a file, or a commit or a tag for its message, that is in no store, since it holds a secret or is too
/// large to scan.
struct HiddenBlob {
    std::string id;
    /// Where it was met. A file that is only staged has no commit.
    std::string commit;
    std::string path;
    /// Those of its secrets. None for one that is too large.
    Strings content_keys;
    /// In a file that is tracked now, it would not stop a run.
    bool is_guess = true;
    /// The trees that name it.
    Strings trees;

    bool is_message() const { return id == commit; }
};

/// Holds rule 11 for git's objects. The agent borrows none of the user's: it gets a store of ours, which has only what
/// a ref or the index leads to, once that is scanned. The commits keep their ids, and a mask stands in for each blob
/// with a secret.
class ScannedHistory {
public:
    struct Options {
        /// Where the stores are kept between runs.
        fs::path folder;
        /// Revisions that must be there beside HEAD, however long history is.
        Strings needed;
        /// Its clean files need not be read again, where they are as staged.
        const View* listing = nullptr;
        bool scans = true;
        /// It returns after about so long, and goes on with older commits on a thread until it is destroyed.
        std::chrono::milliseconds patience{1000};
    };

    ScannedHistory(Git git, const Scanner& scanner, const GitState& state, Options options);
    ScannedHistory(const ScannedHistory&) = delete;
    ScannedHistory& operator=(const ScannedHistory&) = delete;
    ~ScannedHistory();

    struct Given {
        GivenHistory history;
        std::vector<HiddenBlob> hidden;
        bool is_complete = true;
    };

    /// Makes a folder of objects with all that is scanned so far, or with so many of the latest commits. The state is
    /// the same as before.
    Given give(const GitState& state, const fs::path& objects, unsigned recent_commits = 0) const;

private:
    std::unique_ptr<HistoryStore> store_;
    Strings needed_;
    std::future<void> reading_;
};

/// Not test material, and no guess in code. One in a `.env` that was once committed is.
inline bool is_hidden_in_history(const Secret& finding)
{
    return !finding.may_be_for_tests && (!finding.is_guess || finding.is_in_credential_file);
}

inline bool hides_history(const Settings& settings)
{
    return settings.secrets.history && settings.secrets.mode != SecretsMode::warn;
}

} // namespace git_sandbox
