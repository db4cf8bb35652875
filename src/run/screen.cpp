#include "git_sandbox/run/screen.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/secrets/mask.hpp"

namespace git_sandbox {

namespace {

Strings paths_of(const std::vector<Secret>& findings)
{
    Strings paths;
    for (const auto& finding : findings)
        paths.push_back(finding.path);
    sort_unique(paths);
    return paths;
}

/// A file that was once added or stashed is still among the objects, which the agent can read.
/// A mere copy of a tracked file, such as .env.example, has been judged as that file.
bool lingers_in_objects(const Repository& repository, const View& listing, const ObjectId& id)
{
    const auto& index = listing.repositories.front().index;
    return repository.objects().contains(id) && std::ranges::find(index, id, &IndexEntry::id) == index.end();
}

void stop_unless_accepted(const Repository& repository, Scanner& scanner, User& user,
                          const std::vector<Secret>& findings, const std::string& why)
{
    if (findings.empty())
        return;
    Strings places;
    for (const auto& finding : findings)
        places.push_back(fmt::format("{}:{}  {}", finding.path, finding.line, finding.rule));
    if (!user.accepts(places)) {
        Strings quoted;
        for (const auto& path : paths_of(findings))
            quoted.push_back(shell_quote(fs::path(path).lexically_proximate(repository.prefix()).string()));
        throw Error(
            fmt::format("{} in {}{}", counted(findings.size(), "secret"), join_some(paths_of(findings)), why),
            fmt::format("remove a real one and rotate it; accept a harmless one with `git sandbox scan --accept {}`",
                        quoted.size() <= 5 ? join(quoted, " ") : "PATH…"));
    }
    for (const auto& finding : findings)
        scanner.accept(finding.content_key());
}

} // namespace

Masks screen_secrets(const Repository& repository, const RunInputs& inputs, View& listing, const Strings& uncommitted,
                     User& user)
{
    const auto mode = inputs.settings.secrets.mode;
    user.working_on("scanning for secrets");
    const auto scan =
        inputs.scanner().scan_tree(repository.root(), listing, Scanner::Purpose::masking, {""}, uncommitted);
    if (!scan.findings.empty() && inputs.scanner().has_untrusted_files())
        user.tell("secrets", "gitleaks' files speak only for what is committed, until `git sandbox trust`");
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

    std::vector<Secret> guesses;
    std::vector<Secret> blocking;
    std::map<std::string, std::vector<Secret>> maskable;
    for (const auto& finding : scan.findings) {
        if (listing.find(finding.path)->status == Entry::Status::tracked)
            (finding.is_guess ? guesses : blocking).push_back(finding);
        else
            (mode == SecretsMode::block ? blocking : maskable[finding.path]).push_back(finding);
    }
    stop_unless_accepted(repository, inputs.scanner(), user, blocking,
                         mode == SecretsMode::block ? "" : ", which git tracks, so the agent could read it");
    if (!guesses.empty())
        user.tell("secrets", fmt::format("{} in tracked files may be secret: {} (see `git sandbox scan`)",
                                         counted(guesses.size(), "value"), join_some(paths_of(guesses))));

    Masks masks;
    Strings summary;
    std::vector<Secret> exposed;
    const auto root = open_file(repository.root(), O_RDONLY | O_DIRECTORY);
    for (auto& [path, findings] : maskable) {
        const auto& entry = *listing.find(path);
        const auto file = open_regular_beneath(root.get(), path);
        if (!file || FileIdentity::of(status_of(file.get())) != entry.identity)
            throw Error(path + " changed while it was being scanned", "run the command again");
        masks[path] =
            entry.identity.size > large_file_size ? std::string(mask_text) : make_mask(read_all(file.get()), findings);
        summary.push_back(fmt::format("{} ({})", path, counted(findings.size(), "key")));
        if (lingers_in_objects(repository, listing, ObjectId::of_file(file.get(), entry.identity.size)))
            append(exposed, findings);
    }
    stop_unless_accepted(
        repository, inputs.scanner(), user, exposed,
        ", which was once added or stashed, so git's objects still hold it (`git gc --prune=now` drops what nothing refers to)");
    if (!masks.empty())
        user.tell("secrets", "hidden from the agent: " + join_some(summary));
    return masks;
}

} // namespace git_sandbox
