#pragma once

#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/decide/commit.hpp"
#include "git_sandbox/decide/revert.hpp"
#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/journal/transaction.hpp"
#include "live_run.hpp"

namespace git_sandbox {

/// All that a decision may change, read with std::filesystem and git alone.
struct Picture {
    /// By path: the type, the mode and the content.
    std::map<std::string, std::string> files;
    std::string index;
    /// With HEAD and each stash.
    std::map<std::string, std::string> refs;
    /// The ids of the files' contents, of what is staged, and of what the refs name.
    std::set<std::string> ids;

    bool operator==(const Picture&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Picture& picture);

/// A repository with one commit on `main`, in which a run takes every step but the container.
class TestRepo {
public:
    explicit TestRepo(std::vector<Flag> flags = {});

    const fs::path& root() const { return repository.root(); }

    /// What the user does. Returns its output.
    std::string sh(const std::string& script) const;

    std::string read(const std::string& path) const { return read_file(root() / path).value_or("(missing)"); }

    Picture picture() const;

    using Isolated = git_sandbox::Isolated;

    /// The agent gets its own git directory, on its copy. Returns the run's number.
    unsigned run(const std::function<void(const Git&)>& agent, Isolated isolated = Isolated::no);
    unsigned run(const std::string& script, Isolated isolated = Isolated::no);
    unsigned snapshot();
    /// A snapshot, and then the script in the work tree itself.
    unsigned by_hand(const std::string& script);
    /// From within a run: the agent does the script for this prompt, and a step is taken. Returns the script's output.
    std::string step(const std::string& script, const std::string& prompt = "");

    /// The run of which `run` is in the middle.
    LiveRun& live() { return *live_; }

    /// Of a live run, all that is held or has not been applied.
    Decided apply(unsigned id, OnConflict on_conflict = OnConflict::refuse);
    Decided keep(unsigned id, OnConflict on_conflict = OnConflict::refuse);
    Committed commit(unsigned id, const CommitOptions& options = {}, const std::vector<unsigned>& earlier = {});
    Decided revert(unsigned id, const Strings& paths = {});
    Decided revert_with(unsigned id, const std::vector<unsigned>& earlier, unsigned back_to = 0);
    Decided rewind(unsigned id, unsigned step);
    Decided undo();

    RunState state(unsigned id) { return journal.find(id).value().record.state; }

    const RunInputs& inputs() const { return inputs_.value(); }

    Review review(unsigned id);
    /// "KIND PATH" for each finding of the review.
    Strings findings(unsigned id);

    /// "PATH REASON" for each file that is held.
    Strings held(unsigned id);

    const std::vector<Flag>& flags() const { return flags_; }

    const fs::path& volumes() const { return volumes_.path(); }

private:
    TempFolder folder_;
    TempFolder volumes_;
    std::vector<Flag> flags_;
    /// As the latest run froze them.
    std::optional<RunInputs> inputs_;
    LiveRun* live_ = nullptr;

public:
    User nobody;
    HookRunner hooks;
    Repository repository;
    Journal journal;
};

/// The message of the Error that the job throws, or "".
std::string refusal_of(const std::function<void()>& job);

} // namespace git_sandbox
