#pragma once

#include "git_sandbox/git/git.hpp"

namespace git_sandbox {

/// A version of a file that is staged or in history. The message of a commit or a tag is scanned as one too.
struct Blob {
    std::string path;
    ObjectId id;
    /// The commit that brought it, and the version that it replaced. Either may be none.
    ObjectId commit;
    ObjectId previous;
    std::uint32_t mode = 0;
    std::uint32_t previous_mode = 0;

    static Blob for_message(const ObjectId& commit_or_tag) { return {"(message)", commit_or_tag, commit_or_tag}; }

    bool is_message() const { return id && id == commit; }
};

/// The end of a commit or a tag that a person wrote, with that of a tag which it merges.
std::string_view message_in(std::string_view object);

/// What differs between two commits. A deleted file has no id.
std::vector<Blob> blobs_between(const Git& git, const ObjectId& from, const ObjectId& to);
std::vector<Blob> staged_blobs(const Git& git);
/// Each version that the commits of a `git rev-list` range bring, oldest first, and then their messages.
std::vector<Blob> blobs_in_history(const Git& git, const Strings& revisions);
/// The same for just these commits. A merge brings only what none of its parents has.
std::vector<Blob> blobs_new_in(const Git& git, std::string_view commit_lines);
std::vector<Blob> messages_of_tags(const Git& git);
/// What each commit changes, against each of its parents.
std::vector<Blob> blobs_in_commits(const Git& git, const Strings& commits);

/// Through git, which fetches what a partial clone lacks.
std::string read_blob(const Git& git, const ObjectId& id);

} // namespace git_sandbox
