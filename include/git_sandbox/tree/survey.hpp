#pragma once

#include "git_sandbox/config/settings.hpp"
#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

struct SurveyOptions {
    fs::path tree;
    Settings::Storage settings;
    /// The state before an agent had the tree. With it, only the repositories that it knew are run git on,
    /// and the agent's edits to ignore rules neither hide a file nor expose one.
    const View* base = nullptr;
    /// Without a base: the file of any earlier listing of this tree, which may be missing.
    fs::path cache_file;
    /// With a base: a dependency folder that has come since is the user's, so it is not entered either.
    bool closes_new_folders = false;
};

/// Lists and classifies the tree, reading no file. What is unchanged keeps its id and scan result from the base or the
/// cache. store_contents makes a snapshot of the result.
View survey(const Repository& repository, const SurveyOptions& options);

/// Only the listing, for a tree that an agent has had. With a base it runs no git on the tree, so that what would
/// mislead or hang git can be dealt with first.
View list_files(const Repository& repository, const SurveyOptions& options);

/// Copies ids and scan results, from any earlier snapshot of the same tree, to the files that are provably unchanged.
void reuse_unchanged(View& surveyed, const View& cache);

} // namespace git_sandbox
