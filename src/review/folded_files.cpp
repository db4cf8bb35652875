#include "git_sandbox/review/folded_files.hpp"

#include "git_sandbox/audit/package.hpp"
#include "git_sandbox/base/pattern.hpp"

namespace git_sandbox {

void mark_folded(const Git& git, std::vector<FileSummary>& files)
{
    static const Pattern generated(
        R"((?:\.min\.(?:js|css)|\.(?:js|css)\.map|\.snap|\.pb\.(?:go|cc|h)|_pb2(?:_grpc)?\.pyi?)"
        R"(|[._]generated\.\w+|\.(?:g|freezed)\.dart|\.[Dd]esigner\.cs)$|(?:^|/)(?:__generated__/|zz_generated))");
    if (files.size() <= screenful_of_files)
        return;
    Strings paths;
    for (const auto& file : files)
        if (file.worktree.empty())
            paths.push_back(file.path);
    // As the user has staged the attributes: by the tree's, an agent could fold any file away.
    const auto answer =
        git.run({"check-attr", "--cached", "-z", "--stdin", "linguist-generated"}, nul_terminated(paths));
    const auto fields = split_nul(answer);
    std::map<std::string_view, std::string_view> said;
    for (std::size_t i = 0; i + 2 < fields.size(); i += 3)
        if (fields[i + 2] != "unspecified")
            said[fields[i]] = fields[i + 2];
    for (auto& file : files) {
        const auto* kind = manifest_kind(file.path);
        const auto own = said.find(file.path);
        if (own != said.end() ? own->second == "set" || own->second == "true" : generated.found_in(file.path))
            file.fold = "generated";
        if (kind != nullptr && kind->role == ManifestKind::Role::lockfile)
            file.fold = "lockfile";
    }
}

} // namespace git_sandbox
