#include "git_sandbox/tree/commit_tree.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/git/blobs.hpp"
#include "git_sandbox/git/text_diff.hpp"

namespace git_sandbox {

namespace {

bool is_on(const std::string& attribute)
{
    return attribute != "unspecified" && attribute != "unset";
}

/// Gives a file's content the form that `git add` would store.
class Cleaner {
public:
    Cleaner(const Repository& repository, const Strings& paths)
        : repository_(repository), converts_(paths.size()), text_(repository.git().attribute("text", paths))
    {
        for (const auto* name : {"filter", "ident", "working-tree-encoding"}) {
            const auto values = repository.git().attribute(name, paths);
            for (std::size_t i = 0; i < paths.size(); ++i)
                converts_[i] = converts_[i] || is_on(values.at(i));
        }
    }

    enum class Keep : unsigned char { no, yes };

    ObjectId clean(std::size_t index, const Entry& entry, const IndexEntry* committed, Keep keep) const
    {
        if (!entry.is_stored())
            throw Error(fmt::format("no snapshot holds {}", entry.path), "commit it with `git add` and `git commit`");
        if (committed != nullptr && committed->id == entry.id)
            return entry.id;
        if (entry.identity.size <= large_file_size && (entry.kind == Entry::Kind::symlink || !converts_[index])) {
            const auto content = repository_.read(entry);
            if (entry.kind == Entry::Kind::symlink || !contains(content, "\r\n") || keeps_crlf(index, committed))
                return keep == Keep::yes ? repository_.objects().write("blob", content) : entry.id;
        }
        const TempFolder scratch(repository_.sandbox_folder());
        const auto copy = scratch.path() / "content";
        repository_.copy_to(entry, open_file(copy, O_WRONLY | O_CREAT).get());
        Strings arguments{"hash-object", "--path=" + entry.path, copy.string()};
        if (keep == Keep::yes)
            arguments.emplace_back("-w");
        return ObjectId::from_hex(trim(repository_.git().run(arguments)));
    }

private:
    /// Git leaves a file that was committed with CRLF as it is, unless `text` is set outright.
    bool keeps_crlf(std::size_t index, const IndexEntry* committed) const
    {
        return text_.at(index) != "set" && committed != nullptr && S_ISREG(committed->mode) &&
               repository_.objects().contains(committed->id) &&
               contains(repository_.objects().read(committed->id), "\r\n");
    }

    const Repository& repository_;
    std::vector<bool> converts_;
    Strings text_;
};

std::uint32_t mode_after(const Change& change, const IndexEntry* committed)
{
    const auto mode = change.latest().git_mode();
    const bool agent_left_mode = committed != nullptr && change.before && change.before->git_mode() == mode;
    return agent_left_mode && S_ISREG(committed->mode) && S_ISREG(mode) ? committed->mode : mode;
}

} // namespace

CommitTree build_commit_tree(const Repository& repository, const ObjectId& base, const std::vector<Change>& changes,
                             const std::vector<IndexEntry>& overrides)
{
    using Keep = Cleaner::Keep;
    Strings paths;
    for (const auto& change : changes)
        paths.push_back(change.path());
    const Cleaner cleaner(repository, paths);
    const auto base_files = list_tree(repository.git(), base);
    const auto& objects = repository.objects();

    CommitTree result;
    std::vector<IndexEntry> entries;
    for (std::size_t i = 0; i < changes.size(); ++i) {
        const auto& [before, after] = changes[i];
        const auto* committed = find_by_path(base_files, paths[i]);
        const auto ours = committed != nullptr ? committed->id : ObjectId{};
        auto theirs = after ? cleaner.clean(i, *after, committed, Keep::yes) : ObjectId{};
        const auto origin = before ? cleaner.clean(i, *before, committed, Keep::no) : ObjectId{};
        if (origin != ours && theirs != ours) {
            std::optional<std::string> merged;
            if (before && after && committed != nullptr && S_ISREG(committed->mode) &&
                std::max(before->identity.size, after->identity.size) <= large_file_size &&
                !after->has(Entry::filtered))
                merged =
                    merge_text(origin == before->id ? repository.read(*before)
                                                    : objects.read(cleaner.clean(i, *before, committed, Keep::yes)),
                               objects.read(ours), objects.read(theirs));
            if (merged)
                theirs = objects.write("blob", *merged);
            else
                result.inseparable.push_back(paths[i]);
        }
        entries.push_back({.path = paths[i], .id = theirs, .mode = after ? mode_after(changes[i], committed) : 0});
    }
    append(entries, overrides);

    result.tree = write_tree_with(repository.git(), base, entries);
    return result;
}

CommitTree merge_trees(const Repository& repository, const ObjectId& base, const ObjectId& ours, const ObjectId& theirs)
{
    const auto& git = repository.git();
    auto our_blobs = blobs_between(git, base, ours);
    std::ranges::sort(our_blobs, {}, &Blob::path);
    CommitTree result;
    std::vector<IndexEntry> entries;
    for (const auto& blob : blobs_between(git, base, theirs)) {
        auto& entry = entries.emplace_back(IndexEntry{blob.path, blob.id, blob.mode});
        const auto* other = find_by_path(our_blobs, blob.path);
        bool is_clean = !blob.id || std::ranges::none_of(our_blobs, [&](const Blob& mine) {
            return mine.id && mine.path != blob.path &&
                   (is_within(mine.path, blob.path) || is_within(blob.path, mine.path));
        });
        if (other != nullptr && other->id != blob.id) {
            const auto merged =
                S_ISREG(blob.previous_mode) && S_ISREG(blob.mode) && S_ISREG(other->mode)
                    ? merge_text(read_blob(git, blob.previous), read_blob(git, other->id), read_blob(git, blob.id))
                    : std::nullopt;
            is_clean = merged.has_value();
            entry.id = merged ? repository.objects().write("blob", *merged) : entry.id;
        }
        if (other != nullptr && is_clean && blob.mode == blob.previous_mode)
            entry.mode = other->mode;
        if (!is_clean)
            result.inseparable.push_back(blob.path);
    }
    result.tree = write_tree_with(git, ours, entries);
    return result;
}

bool signs_commits(const Git& git)
{
    return git.ask({"config", "--type=bool", "commit.gpgSign"}) == "true";
}

Git with_author_of(Git git, const ObjectId& commit)
{
    if (!commit)
        return git;
    const auto author =
        git.run({"rev-list", "-1", "--no-commit-header", "--date=raw", "--format=%an%n%ae%n%ad", commit.hex()});
    std::size_t line = 0;
    for (const auto* name : {"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"})
        git.environment[name] = std::string(lines(author).at(line++));
    return git;
}

ObjectId write_user_commit(const Git& git, const ObjectId& tree, const std::vector<ObjectId>& parents,
                           const std::string& message)
{
    Strings arguments{"commit-tree", tree.hex()};
    for (const auto& parent : parents)
        if (parent)
            append(arguments, Strings{"-p", parent.hex()});
    // Unlike `git commit`, commit-tree does not read this setting itself.
    if (signs_commits(git))
        arguments.emplace_back("-S");
    const auto output = capture(git.command(arguments), {.input = message});
    if (output.status != 0)
        throw Error(fmt::format("git cannot make the commit: {}", lines(trim(output.errors)).back()),
                    "check user.name, user.email and your signing key, then run `git sandbox commit`");
    return ObjectId::from_hex(trim(output.out));
}

} // namespace git_sandbox
