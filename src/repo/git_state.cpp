#include "git_sandbox/repo/git_state.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/temp_folder.hpp"

#include <array>

namespace git_sandbox {

namespace {

constexpr std::uint32_t kept_flags =
    IndexEntry::assume_unchanged | IndexEntry::intent_to_add | IndexEntry::skip_worktree;

/// Reads the fields of `git ls-files --stage --debug -z` in their order.
class FieldReader {
public:
    explicit FieldReader(std::string_view text) : rest_(text) {}

    bool at_end() const { return rest_.empty(); }

    std::string_view until(char end)
    {
        const auto at = rest_.find(end);
        if (at == std::string_view::npos)
            throw Error("cannot read the index listing of this version of git");
        const auto field = rest_.substr(0, at);
        rest_.remove_prefix(at + 1);
        return field;
    }

    std::uint64_t labelled(std::string_view label, char end, int base = 10)
    {
        if (!rest_.starts_with(label))
            throw Error("cannot read the index listing of this version of git");
        rest_.remove_prefix(label.size());
        return parse_number(until(end), base).value_or(0);
    }

private:
    std::string_view rest_;
};

void read_refs(const Git& git, GitState& state)
{
    const auto listing =
        git.run({"for-each-ref", "--format=%(HEAD)%(objectname)%(refname)", "refs/heads", "refs/tags", "refs/remotes"});
    for (const auto line : lines(listing)) {
        const std::string name(line.substr(41));
        state.refs[name] = ObjectId::from_hex(line.substr(1, 40));
        if (line.front() == '*')
            state.head_ref = name;
    }
    if (state.head_ref.empty()) {
        state.head_ref = git.ask({"symbolic-ref", "--quiet", "HEAD"}).value_or("");
        state.head = git.resolve("HEAD");
    } else {
        state.head = state.ref(state.head_ref);
    }
}

void read_index(const Git& git, GitState& state)
{
    const auto written = identity_of(git.index_file).ctime_ns;
    const auto listing = git.run({"ls-files", "--stage", "--debug", "-z"});
    state.index.reserve(listing.size() / 180);
    for (FieldReader reader(listing); !reader.at_end();) {
        IndexEntry entry;
        entry.mode = static_cast<std::uint32_t>(reader.labelled("", ' ', 8));
        entry.id = ObjectId::from_hex(reader.until(' '));
        const auto stage = reader.labelled("", '\t');
        entry.path = reader.until('\0');
        const auto seconds = reader.labelled("  ctime: ", ':');
        entry.seen.ctime_ns = static_cast<std::int64_t>((seconds * 1'000'000'000) + reader.labelled("", '\n'));
        reader.until('\n');
        reader.until('\t');
        entry.seen.inode = reader.labelled("ino: ", '\n');
        reader.until('\n');
        entry.seen.size = reader.labelled("  size: ", '\t');
        entry.flags = static_cast<std::uint32_t>(reader.labelled("flags: ", '\n', 16)) & kept_flags;
        if (entry.flags != 0 || !entry.seen.settled_before(written))
            entry.seen = {};
        state.has_conflicts |= stage != 0;
        if (stage == 0)
            state.index.push_back(std::move(entry));
    }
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

GitState GitState::read(const Git& git, const std::string& prefix)
{
    GitState state{.prefix = prefix};
    read_refs(git, state);
    read_index(git, state);
    return state;
}

GitState GitState::read_again(const Git& git, GitState earlier, std::int64_t clock_ns)
{
    // In a sparse checkout, the flags that git reports depend on the work tree too.
    const auto file = identity_of(git.index_file);
    const bool can_be_reused =
        file.inode != 0 && file.settled_before(clock_ns) && !fs::exists(git.git_dir / "info/sparse-checkout");
    GitState state{.prefix = earlier.prefix};
    read_refs(git, state);
    if (can_be_reused && file == earlier.index_file)
        state.index = std::move(earlier.index);
    else
        read_index(git, state);
    if (can_be_reused && !state.has_conflicts)
        state.index_file = file;
    return state;
}

ObjectId GitState::ref(const std::string& name) const
{
    return refs.contains(name) ? refs.at(name) : ObjectId{};
}

const IndexEntry* GitState::staged(std::string_view path) const
{
    return find_by_path(index, path);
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

std::vector<IndexEntry> list_tree(const Git& git, const ObjectId& tree)
{
    std::vector<IndexEntry> entries;
    const auto listing = git.run({"ls-tree", "-r", "-z", "--full-tree", tree_of(tree)});
    for (FieldReader reader(listing); !reader.at_end();) {
        auto& entry = entries.emplace_back();
        entry.mode = static_cast<std::uint32_t>(reader.labelled("", ' ', 8));
        reader.until(' ');
        entry.id = ObjectId::from_hex(reader.until('\t'));
        entry.path = reader.until('\0');
    }
    return entries;
}

void point_head(const Git& git, const std::string& head_ref, const ObjectId& head)
{
    if (head_ref.empty())
        git.run({"update-ref", "--no-deref", "-m", "git sandbox", "HEAD", head.hex()});
    else
        git.run({"symbolic-ref", "-m", "git sandbox", "HEAD", head_ref});
}

} // namespace git_sandbox
