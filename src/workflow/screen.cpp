#include "git_sandbox/workflow/screen.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/secrets/mask.hpp"

namespace git_sandbox {

namespace {

Strings paths_of(const std::vector<Finding>& findings)
{
    Strings paths;
    for (const auto& finding : findings)
        paths.push_back(finding.path);
    sort_unique(paths);
    return paths;
}

/// A file that was once added or stashed is still among the objects, which the agent can read.
/// A mere copy of a tracked file, such as .env.example, has been judged as that file.
bool lingers_in_objects(const Repository& repository, const Snapshot& listing, const ObjectId& id)
{
    const auto& index = listing.repositories.front().index;
    return repository.objects().contains(id) && std::ranges::find(index, id, &IndexEntry::id) == index.end();
}

void stop_unless_accepted(Workspace& workspace, Capture& capture, const std::vector<Finding>& findings,
                          const std::string& why)
{
    if (findings.empty())
        return;
    if (!workspace.user.accepts(findings)) {
        Strings quoted;
        for (const auto& path : paths_of(findings))
            quoted.push_back(shell_quote(fs::path(path).lexically_proximate(workspace.prefix()).string()));
        throw Error(
            fmt::format("{} in {}{}", counted(findings.size(), "secret"), join_some(paths_of(findings)), why),
            fmt::format("remove a real one and rotate it; accept a harmless one with `git sandbox scan --accept {}`",
                        quoted.size() <= 5 ? join(quoted, " ") : "PATH…"));
    }
    for (const auto& finding : findings)
        capture.scanner().accept(finding.content_key());
}

} // namespace

Masks screen_secrets(Workspace& workspace, Capture& capture)
{
    const auto mode = workspace.settings().secrets.mode;
    auto& user = workspace.user;
    const auto scan = capture.scan(Scanner::Purpose::masking);
    if (!scan.skipped.empty() && mode == SecretsMode::block)
        throw Error("not scanned for secrets: " + join_some(scan.skipped),
                    "raise secrets.max_file_size, move the file out of the tree, or use `--secrets mask`");
    if (!scan.skipped.empty())
        user.tell("secrets", "not scanned: " + join_some(scan.skipped));
    if (mode == SecretsMode::warn) {
        if (!scan.findings.empty())
            user.tell("secrets", fmt::format("the agent can read {} in {}", counted(scan.findings.size(), "secret"),
                                             join_some(paths_of(scan.findings))));
        return {};
    }

    std::vector<Finding> guesses;
    std::vector<Finding> blocking;
    std::map<std::string, std::vector<Finding>> maskable;
    for (const auto& finding : scan.findings) {
        if (capture.listing.find(finding.path)->standing == Entry::Standing::tracked)
            (finding.is_guess ? guesses : blocking).push_back(finding);
        else
            (mode == SecretsMode::block ? blocking : maskable[finding.path]).push_back(finding);
    }
    stop_unless_accepted(workspace, capture, blocking,
                         mode == SecretsMode::block ? "" : ", which git tracks, so the agent could read it");
    if (!guesses.empty())
        user.tell("secrets", fmt::format("{} in tracked files may be secret: {} (see `git sandbox scan`)",
                                         counted(guesses.size(), "value"), join_some(paths_of(guesses))));

    Masks masks;
    Strings summary;
    std::vector<Finding> exposed;
    const auto root = open_file(workspace.repository.root(), O_RDONLY | O_DIRECTORY);
    for (auto& [path, findings] : maskable) {
        const auto& entry = *capture.listing.find(path);
        const auto file = open_regular_beneath(root.get(), path);
        if (!file || FileIdentity::of(status_of(file.get())) != entry.identity)
            throw Error(path + " changed while it was being scanned", "run the command again");
        masks[path] =
            entry.identity.size > large_file_size ? std::string(mask_text) : make_mask(read_all(file.get()), findings);
        summary.push_back(fmt::format("{} ({})", path, counted(findings.size(), "key")));
        if (lingers_in_objects(workspace.repository, capture.listing,
                               ObjectId::of_file(file.get(), entry.identity.size)))
            append(exposed, findings);
    }
    stop_unless_accepted(
        workspace, capture, exposed,
        ", which was once added or stashed, so git's objects still hold it (`git gc --prune=now` drops what nothing refers to)");
    if (!masks.empty())
        user.tell("secrets", "hidden from the agent: " + join_some(summary));
    return masks;
}

} // namespace git_sandbox
