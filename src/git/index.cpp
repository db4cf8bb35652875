#include "git_sandbox/git/index.hpp"

#include "git_sandbox/base/by_path.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/handle.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "libgit2.hpp"

#include <sys/stat.h>

#include <set>

namespace git_sandbox {

namespace {

Handle<git_index, git_index_free> open_index(const Git& git)
{
    start_libgit2();
    git_index* index = nullptr;
    if (git_index_open(&index, git.index_file.c_str()) == 0)
        return Handle<git_index, git_index_free>(index);
    // libgit2 reads no split or sparse index, nor one without a checksum, so git writes a plain copy.
    const TempFolder scratch;
    const auto copy = scratch.path() / "index";
    fs::copy_file(git.index_file, copy);
    git.with_index(copy)
        .with_work_tree(scratch.path())
        .run({"-c", "index.sparse=false", "-c", "index.skipHash=false", "-c", "core.splitIndex=false", "update-index",
              "--no-split-index", "--index-version=3", "--force-write-index"});
    check_libgit2(git_index_open(&index, copy.c_str()), "read the index");
    return Handle<git_index, git_index_free>(index);
}

void add_intents(const Git& git, const std::vector<IndexEntry>& entries)
{
    // `git add -N` wants the file to exist, and the real one may be gone.
    const TempFolder stand_ins;
    Strings paths;
    for (const auto& entry : entries) {
        const auto path = stand_ins.path() / entry.path;
        write_file(path, "", entry.mode & 0777U);
        if (S_ISLNK(entry.mode) && fs::remove(path))
            fs::create_symlink("nowhere", path);
        paths.push_back(entry.path);
    }
    git.with_work_tree(stand_ins.path())
        .run({"--literal-pathspecs", "add", "-N", "-f", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"},
             nul_terminated(paths));
}

} // namespace

Index read_index(const Git& git)
{
    const auto written = identity_of(git.index_file).ctime_ns;
    const auto opened = open_index(git);
    Index index;
    index.entries.reserve(git_index_entrycount(opened.get()));
    for (std::size_t i = 0; const auto* raw = git_index_get_byindex(opened.get(), i); ++i) {
        IndexEntry entry{.path = raw->path,
                         .mode = raw->mode,
                         .flags =
                             (raw->flags | std::uint32_t{raw->flags_extended} << 16U) &
                             (IndexEntry::assume_unchanged | IndexEntry::intent_to_add | IndexEntry::skip_worktree),
                         .seen = {raw->ino, raw->file_size,
                                  (std::int64_t{raw->ctime.seconds} * 1'000'000'000) + raw->ctime.nanoseconds}};
        std::copy_n(raw->id.id, entry.id.bytes.size(), entry.id.bytes.begin());
        if (entry.flags != 0 || !entry.seen.is_older_than(written))
            entry.seen = {};
        if (git_index_entry_is_conflict(raw) != 0)
            index.conflicts[entry.path].push_back(
                {entry.path, entry.id, entry.mode, static_cast<std::uint32_t>(git_index_entry_stage(raw))});
        else
            index.entries.push_back(std::move(entry));
    }
    return index;
}

void write_index_entries(const Git& git, const std::vector<IndexEntry>& entries)
{
    std::string removals;
    std::string additions;
    std::vector<IndexEntry> intents;
    for (const auto& entry : entries) {
        const bool is_intent = (entry.flags & IndexEntry::intent_to_add) != 0;
        if (is_intent)
            intents.push_back(entry);
        if (is_intent || entry.mode == 0)
            removals += fmt::format("0 {}\t{}{}", ObjectId{}.hex(), entry.path, '\0');
        else
            additions += fmt::format("{:o} {}\t{}{}", entry.mode, entry.id.hex(), entry.path, '\0');
    }
    if (!entries.empty())
        git.run({"update-index", "-z", "--index-info"}, removals + additions);
    if (!intents.empty())
        add_intents(git, intents);
    for (const auto& [flag, option] : {std::pair{IndexEntry::skip_worktree, "--skip-worktree"},
                                       {IndexEntry::assume_unchanged, "--assume-unchanged"}}) {
        Strings paths;
        for (const auto& entry : entries)
            if ((entry.flags & flag) != 0)
                paths.push_back(entry.path);
        if (!paths.empty())
            git.run({"update-index", option, "-z", "--stdin"}, nul_terminated(paths));
    }
}

void SharedIndex::set(std::vector<IndexEntry> entries)
{
    if (entries.empty())
        return;
    auto index = **this;
    std::set<std::string> replaced;
    for (const auto& entry : entries) {
        replaced.insert(entry.path);
        if (entry.mode == 0)
            continue;
        // As in git, a file takes the place of a folder of that name, and a folder that of a file.
        for (auto folder = parent_folder(entry.path); !folder.empty(); folder = parent_folder(folder))
            replaced.emplace(folder);
        for (const auto& inner : all_below(index, entry.path))
            replaced.insert(inner.path);
    }
    std::erase_if(index, [&](const IndexEntry& old) { return replaced.contains(old.path); });
    std::erase_if(entries, [](const IndexEntry& entry) { return entry.mode == 0; });
    std::ranges::sort(entries, {}, &IndexEntry::path);
    append(index, entries);
    std::ranges::inplace_merge(index, index.end() - std::ssize(entries), {}, &IndexEntry::path);
    *this = SharedIndex(std::move(index));
}

void SharedIndex::share_with(const SharedIndex& other)
{
    if (*this == other && std::ranges::equal(**this, *other, {}, &IndexEntry::seen, &IndexEntry::seen))
        entries_ = other.entries_;
}

std::vector<IndexEntry> entries_between(const std::vector<IndexEntry>& from, const std::vector<IndexEntry>& to)
{
    std::vector<IndexEntry> entries;
    pair_by_path(from, to, [&](const IndexEntry* old_entry, const IndexEntry* new_entry) {
        if (old_entry == nullptr || new_entry == nullptr || *old_entry != *new_entry)
            entries.push_back(new_entry != nullptr ? *new_entry : IndexEntry{.path = old_entry->path});
    });
    return entries;
}

std::vector<IndexEntry> list_tree(const Git& git, const ObjectId& tree)
{
    std::vector<IndexEntry> entries;
    const auto listing = git.run({"ls-tree", "-r", "-z", "--full-tree", tree_of(tree)});
    for (const auto line : split_nul(listing)) {
        const auto [facts, path] = cut(line, "\t");
        entries.push_back({std::string(path), ObjectId::from_hex(facts.substr(facts.rfind(' ') + 1)),
                           static_cast<std::uint32_t>(parse_number(cut(facts, " ").first, 8).value_or(0))});
    }
    return entries;
}

Git with_index_of(const Git& git, const ObjectId& tree, const fs::path& file)
{
    auto scratch = git.with_index(file);
    scratch.run({"-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", tree_of(tree)});
    return scratch;
}

ObjectId write_tree_with(const Git& git, const ObjectId& commit, const std::vector<IndexEntry>& entries)
{
    const TempFolder scratch;
    const auto staged = with_index_of(git, commit, scratch.path() / "index");
    write_index_entries(staged, entries);
    return ObjectId::from_hex(trim(staged.run({"write-tree", "--missing-ok"})));
}

} // namespace git_sandbox
