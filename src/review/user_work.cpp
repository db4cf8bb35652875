#include "git_sandbox/review/user_work.hpp"

#include "git_sandbox/git/blobs.hpp"
#include "git_sandbox/git/text_diff.hpp"

#include <sys/stat.h>

namespace git_sandbox {

namespace {

/// One file as the user had it before the run. None is a file that is not there.
struct Versions {
    IndexEntry committed;
    ObjectId staged;
    ObjectId edited;
    /// Null where the work tree had what was staged, or nothing.
    const Entry* entry = nullptr;
};

class Separator {
public:
    Separator(const Repository& repository, const Git& git, const View& before, const GitState& state)
        : repository_(repository), git_(git), before_(before), state_(state),
          // What a merge or the like has staged is its own work, and belongs in the commit.
          committed_(state.unfinished.files.empty() ? list_tree(git, state.head) : *state.index)
    {
    }

    /// The version without the user's work, or nothing where the two overlap.
    std::optional<IndexEntry> separate(const Blob& blob) const
    {
        IndexEntry theirs{blob.path, blob.id, blob.mode};
        const auto [committed, staged, edited, entry] = versions_of(blob);
        if (blob.id == committed.id || blob.mode == gitlink_mode || state_.unfinished.conflicts.contains(blob.path))
            return theirs;
        if (blob.id == edited || blob.id == staged || (entry != nullptr && !entry->is_stored()))
            return committed;
        if (!blob.id || !edited || edited == committed.id)
            return theirs;
        if (!S_ISREG(committed.mode) || !S_ISREG(blob.mode) ||
            (entry != nullptr && entry->identity.size > large_file_size))
            return std::nullopt;
        const auto mine = entry != nullptr && edited == entry->id ? repository_.read(*entry) : read_blob(git_, edited);
        const auto merged = merge_text(mine, read_blob(git_, committed.id), read_blob(git_, blob.id));
        if (!merged)
            return std::nullopt;
        return IndexEntry{blob.path, ObjectId::from_hex(trim(git_.run({"hash-object", "-w", "--stdin"}, *merged))),
                          blob.mode};
    }

private:
    Versions versions_of(const Blob& blob) const
    {
        const auto* committed = find_by_path(committed_, blob.path);
        const auto* staged = state_.staged(blob.path);
        const auto* entry = before_.find(join_path(state_.prefix, blob.path));
        Versions versions{committed != nullptr ? *committed : IndexEntry{blob.path}};
        if (staged != nullptr && (staged->flags & IndexEntry::intent_to_add) == 0)
            versions.staged = staged->id;
        if (entry == nullptr || !entry->has_content()) {
            if (staged != nullptr && (staged->flags & IndexEntry::skip_worktree) != 0)
                versions.edited = versions.staged;
        } else if (staged != nullptr &&
                   ((entry->id && entry->id == versions.staged) || staged->describes(entry->identity))) {
            versions.edited = versions.staged;
        } else {
            versions.entry = entry;
            versions.edited = entry->id == blob.id ? entry->id : as_git_adds(*entry, blob.path);
        }
        return versions;
    }

    ObjectId as_git_adds(const Entry& entry, const std::string& path) const
    {
        if (entry.kind != Entry::Kind::file || !entry.is_stored_and_small())
            return entry.id;
        const auto content = repository_.read(entry);
        const auto id = ObjectId::from_hex(trim(git_.run({"hash-object", "--stdin", "--path=" + path}, content)));
        if (id != entry.id)
            git_.run({"hash-object", "-w", "--stdin", "--path=" + path}, content);
        return id;
    }

    const Repository& repository_;
    const Git& git_;
    const View& before_;
    const GitState& state_;
    std::vector<IndexEntry> committed_;
};

} // namespace

UserWork::UserWork(const Repository& repository, const Git& git, const View& before, const AgentHistory& history)
    : git_(git), history_(history)
{
    if (history.commits.empty())
        return;
    const Separator separator(repository, git, before, *before.repository(history.prefix));
    for (const auto& blob : blobs_in_commits(git, commit_ids(history))) {
        const auto separated = separator.separate(blob);
        if (separated && separated->id == blob.id)
            continue;
        paths.push_back(blob.path);
        if (separated)
            replacements_[{blob.path, blob.id}] = *separated;
        else
            inseparable.push_back(blob.path);
    }
    sort_unique(paths);
    sort_unique(inseparable);
}

AgentHistory UserWork::taken_out() const
{
    auto history = history_;
    if (paths.empty())
        return history;
    rewrite_history(git_, history, [&](const Rewritable& commit) {
        const auto files = list_tree(git_, commit.id);
        std::vector<IndexEntry> entries;
        for (const auto& path : paths) {
            const auto* file = find_by_path(files, path);
            if (const auto other = replacements_.find({path, file != nullptr ? file->id : ObjectId{}});
                other != replacements_.end())
                entries.push_back(other->second);
        }
        const auto tree = write_tree_with(git_, commit.id, entries);
        const bool held_nothing_else = !entries.empty() && commit.old_parents.size() < 2 &&
                                       git_.paths_between(commit.first_parent(), tree).empty();
        return held_nothing_else ? commit.first_parent() : commit.with_tree(git_, tree);
    });
    return history;
}

} // namespace git_sandbox
