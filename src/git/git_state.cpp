#include "git_sandbox/git/git_state.hpp"

#include "git_sandbox/base/by_path.hpp"

namespace git_sandbox {

namespace {

void read_refs(const Git& git, GitState& state)
{
    const auto listing = git.run({"for-each-ref", "--format=%(HEAD)%(objectname)%(refname)", "refs/heads", "refs/tags",
                                  "refs/remotes", "refs/stash"});
    for (const auto line : lines(listing)) {
        const std::string name(line.substr(41));
        state.refs[name] = ObjectId::from_hex(line.substr(1, 40));
        if (line.front() == '*')
            state.head_ref = name;
    }
    const auto stashes =
        state.refs.erase("refs/stash") > 0 ? git.run({"rev-list", "--walk-reflogs", "refs/stash", "--"}) : "";
    for (const auto line : lines(stashes))
        state.stashes.insert(state.stashes.begin(), ObjectId::from_hex(line));
    if (state.head_ref.empty()) {
        state.head_ref = git.ask({"symbolic-ref", "--quiet", "HEAD"}).value_or("");
        state.head = git.resolve("HEAD");
    } else {
        state.head = state.ref(state.head_ref);
    }
}

} // namespace

GitState GitState::read(const Git& git, const std::string& prefix)
{
    return read_again(git, {.prefix = prefix}, 0);
}

GitState GitState::read_again(const Git& git, const GitState& earlier, std::int64_t clock_ns)
{
    const auto file = identity_of(git.index_file);
    const bool can_be_reused = file.inode != 0 && file.is_older_than(clock_ns);
    GitState state{.prefix = earlier.prefix};
    read_refs(git, state);
    state.unfinished.files = Unfinished::read_files(git.git_dir);
    if (can_be_reused && file == earlier.index_file) {
        state.index = earlier.index;
    } else {
        auto index = read_index(git);
        state.index = SharedIndex(std::move(index.entries));
        state.unfinished.conflicts = std::move(index.conflicts);
    }
    if (can_be_reused && state.unfinished.conflicts.empty())
        state.index_file = file;
    return state;
}

ObjectId GitState::ref(const std::string& name) const
{
    return refs.contains(name) ? refs.at(name) : ObjectId{};
}

void GitState::set_ref(const std::string& name, const ObjectId& id)
{
    if (id)
        refs[name] = id;
    else
        refs.erase(name);
    if (name == head_ref)
        head = id;
}

const IndexEntry* GitState::staged(std::string_view path) const
{
    return find_by_path(*index, path);
}

std::string short_name(const std::string& ref)
{
    return ref.starts_with("refs/") && ref != "refs/stash" ? std::string(cut(cut(ref, "/").second, "/").second) : ref;
}

Strings branches_in_use(const Git& git, const GitState& now)
{
    Strings branches;
    for (const auto& line : strings_from_nul(git.run({"worktree", "list", "--porcelain", "-z"})))
        if (line.starts_with("branch ") && line != "branch " + now.head_ref)
            branches.emplace_back(cut(line, " ").second);
    return branches;
}

} // namespace git_sandbox
