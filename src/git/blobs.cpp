#include "git_sandbox/git/blobs.hpp"

#include "git_sandbox/base/collections.hpp"

namespace git_sandbox {

namespace {

/// Reads git's `--raw -z` format, where a commit's id may stand before its files.
std::vector<Blob> parse_raw_diff(std::string_view output)
{
    std::vector<Blob> blobs;
    ObjectId commit;
    const auto fields = split_nul(output);
    for (std::size_t i = 0; i < fields.size(); ++i) {
        if (!fields[i].starts_with(':')) {
            commit = ObjectId::from_hex(fields[i]);
            continue;
        }
        // A colon for each parent, then the modes and the ids: the parents' first.
        const auto parents = fields[i].find_first_not_of(':');
        const auto parts = split(fields[i].substr(parents), " ");
        const auto mode = [&](std::size_t at) {
            return static_cast<std::uint32_t>(parse_number(parts.at(at), 8).value_or(0));
        };
        blobs.push_back({std::string(fields.at(++i)), ObjectId::from_hex(parts.at((2 * parents) + 1)), commit,
                         ObjectId::from_hex(parts.at(parents + 1)), mode(parents), mode(0)});
    }
    return blobs;
}

} // namespace

std::vector<Blob> blobs_between(const Git& git, const ObjectId& from, const ObjectId& to)
{
    return parse_raw_diff(git.run({"diff-tree", "-r", "-z", "--ignore-submodules=none", tree_of(from), tree_of(to)}));
}

std::vector<Blob> staged_blobs(const Git& git)
{
    return parse_raw_diff(git.run({"diff-index", "--cached", "-z", tree_of(git.resolve("HEAD"))}));
}

std::vector<Blob> blobs_in_history(const Git& git, const Strings& revisions)
{
    Strings arguments{"rev-list", "--reverse", "--topo-order"};
    append(arguments, revisions);
    arguments.emplace_back("--");
    return blobs_new_in(git, git.run(arguments));
}

std::vector<Blob> blobs_new_in(const Git& git, std::string_view commit_lines)
{
    auto blobs = parse_raw_diff(git.run({"diff-tree", "--stdin", "-r", "-c", "--root", "-z"}, commit_lines));
    for (const auto commit : split(commit_lines, "\n"))
        blobs.push_back(Blob::for_message(ObjectId::from_hex(commit)));
    return blobs;
}

std::vector<Blob> messages_of_tags(const Git& git)
{
    std::vector<Blob> messages;
    const auto tags = git.run({"for-each-ref", "--format=%(objecttype) %(objectname)", "refs/tags"});
    for (const auto line : lines(tags))
        if (const auto [type, id] = cut(line, " "); type == "tag")
            messages.push_back(Blob::for_message(ObjectId::from_hex(id)));
    return messages;
}

std::string_view message_in(std::string_view object)
{
    const auto message = cut(object, "\n\n").second;
    return object.substr(std::min(object.find("\nmergetag "), object.size() - message.size()));
}

std::vector<Blob> blobs_in_commits(const Git& git, const Strings& commits)
{
    return parse_raw_diff(git.run({"diff-tree", "--stdin", "-r", "-m", "--root", "-z"}, join(commits, "\n") + "\n"));
}

std::string read_blob(const Git& git, const ObjectId& id)
{
    return git.run({"cat-file", "blob", id.hex()});
}

} // namespace git_sandbox
