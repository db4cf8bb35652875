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
          committed_(state.unfinished.files.empty() ? list_tree(git, state.head) : state.index)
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
        if (entry.kind != Entry::Kind::file || !entry.is_stored() || entry.identity.size > large_file_size)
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

/// A commit or a tag with other ids in the lines that start it, and all else as it was.
std::string write_with_links(const Git& git, const char* type, const std::string& id, const std::string& links)
{
    const auto text = git.run({"cat-file", type, id});
    std::string_view rest = text;
    while (rest.starts_with("tree ") || rest.starts_with("parent ") || rest.starts_with("object "))
        rest = cut(rest, "\n").second;
    return std::string(trim(git.run({"hash-object", "-w", "-t", type, "--stdin"}, links + std::string(rest))));
}

} // namespace

Strings commit_ids(const AgentHistory& history)
{
    Strings ids;
    for (auto commit = history.commits.rbegin(); commit != history.commits.rend(); ++commit)
        ids.push_back(commit->id);
    return ids;
}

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
    std::map<std::string, std::string> renamed;
    const auto now_called = [&](const std::string& id) { return renamed.contains(id) ? renamed[id] : id; };
    history.commits.clear();
    for (auto commit = history_.commits.rbegin(); commit != history_.commits.rend(); ++commit) {
        const auto files = list_tree(git_, ObjectId::from_hex(commit->id));
        std::vector<IndexEntry> entries;
        for (const auto& path : paths) {
            const auto* file = find_by_path(files, path);
            if (const auto other = replacements_.find({path, file != nullptr ? file->id : ObjectId{}});
                other != replacements_.end())
                entries.push_back(other->second);
        }
        const auto tree = write_tree_with(git_, ObjectId::from_hex(commit->id), entries);
        auto links = fmt::format("tree {}\n", tree.hex());
        const auto parents = git_.run({"rev-parse", commit->id + "^@"});
        for (const auto parent : lines(parents))
            if (const auto id = now_called(std::string(parent)); !id.empty())
                links += fmt::format("parent {}\n", id);
        const auto first_parent = now_called(std::string(cut(parents, "\n").first));
        if (!entries.empty() && lines(parents).size() < 2 &&
            git_.paths_between(ObjectId::from_hex(first_parent), tree).empty()) {
            renamed[commit->id] = first_parent;
            continue;
        }
        renamed[commit->id] = write_with_links(git_, "commit", commit->id, links);
        history.commits.insert(history.commits.begin(), {renamed[commit->id], commit->subject});
    }
    history.head = now_called(history.head);
    for (auto& [name, id] : history.refs) {
        const auto commit = git_.resolve(id + "^{commit}").hex();
        const bool is_annotated = commit != id && renamed.contains(commit);
        id = !is_annotated             ? now_called(id)
             : renamed[commit].empty() ? ""
                                       : write_with_links(git_, "tag", id, fmt::format("object {}\n", renamed[commit]));
    }
    std::erase_if(history.refs, [](const auto& ref) { return ref.second.empty(); });
    return history;
}

} // namespace git_sandbox
