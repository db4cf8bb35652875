#include "git_sandbox/review/check_secrets.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/review/lent_secrets.hpp"
#include "git_sandbox/secrets/mask.hpp"
#include "git_sandbox/secrets/scanned_history.hpp"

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

void stop_unless_accepted(const Repository& repository, Scanner& scanner, User& user,
                          const std::vector<Secret>& findings, const std::string& why)
{
    if (findings.empty())
        return;
    Strings places;
    for (const auto& finding : findings)
        places.push_back(fmt::format("{}:{}  {}{}", finding.path, finding.line, finding.rule,
                                     finding.member.empty() ? "" : " in " + finding.member));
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

/// Takes out, and returns, the test material that the remote's default branch has too: whoever can clone has it.
std::vector<Secret> take_published(const Repository& repository, const Scanner& scanner, const GitState& top,
                                   std::vector<Secret>& findings)
{
    ObjectId tip;
    for (const auto* name : {"origin/HEAD", "origin/main", "origin/master", "*/HEAD", "*/main", "*/master"})
        for (const auto& ref : top.refs)
            if (!tip && ref.first.starts_with("refs/remotes/") &&
                matches_path(fmt::format("refs/remotes/{}", name), ref.first))
                tip = ref.second;
    if (!tip || std::ranges::none_of(findings, &Secret::may_be_for_tests))
        return {};
    Strings listing{"--literal-pathspecs", "ls-tree", "-z", "--full-tree", tip.hex(), "--"};
    std::vector<Secret> published;
    std::ranges::copy_if(findings, std::back_inserter(published), &Secret::may_be_for_tests);
    append(listing, paths_of(published));
    std::vector<Secret> known;
    for (const auto& line : strings_from_nul(repository.git().run(listing)))
        if (const auto [facts, path] = cut(line, "\t"); contains(facts, " blob "))
            if (const auto id = ObjectId::from_hex(cut(facts, " blob ").second); repository.objects().contains(id))
                append(known, scanner.scan_bytes(std::string(path), repository.objects().read(id)));
    const auto is_published = [&](const Secret& finding) {
        return finding.may_be_for_tests && std::ranges::find(known, finding.secret, &Secret::secret) != known.end();
    };
    std::erase_if(published, std::not_fn(is_published));
    std::erase_if(findings, is_published);
    return published;
}

/// A merge or a rebase keeps messages and patches in files of its own. A mask there would end up in a commit.
std::vector<Secret> in_unfinished(const Repository& repository, const Scanner& scanner, const View& listing)
{
    std::vector<Secret> findings;
    for (const auto& state : listing.repositories)
        for (const auto& [name, content] : state.unfinished.files) {
            const auto git = repository.git_at(state.prefix).value_or(repository.git());
            append(findings, scanner.scan_addition(
                                 {(git.git_dir / name).lexically_proximate(repository.root())}, content,
                                 [] { return ""; }, Scanner::Purpose::history));
        }
    std::erase_if(findings, [&](const Secret& finding) {
        return !is_hidden_in_history(finding) || scanner.is_accepted(finding.content_key());
    });
    return findings;
}

/// A program needs the password of the run's own service to connect there.
bool is_for_a_service(const Settings& settings, const Secret& finding)
{
    return finding.prefix.empty() && std::ranges::any_of(settings.services, [&](const Service& service) {
               return std::ranges::any_of(service.env, [&](const auto& pair) {
                   const auto [name, value] = cut(pair, "=");
                   return contains(lowercase(name), "pass") && value == finding.secret;
               });
           });
}

/// Names are taken only where the mask has them too, so that no part of a secret is told.
std::string describe_places(const std::string& path, const std::string& mask, const std::vector<Secret>& findings)
{
    static const Pattern assigned(R"(^\W*(?:export\s+)?([A-Za-z_][\w.-]{0,60})["']?\s*[=:])");
    Strings places;
    for (const auto& finding : findings) {
        const auto name = assigned.find(finding.line_text);
        places.push_back(!name.empty() && contains(mask, name[1]) ? std::string(name[1])
                                                                  : fmt::format("line {}", finding.line));
    }
    return fmt::format("`{}` ({})", printable(path), mask == mask_text ? "all of it" : join_some(places, 40));
}

Masking check_findings(const Repository& repository, const RunInputs& inputs, View& listing, const Strings& uncommitted,
                       User& user, OnSecret on_secret)
{
    Masking masking;
    const bool stops = on_secret == OnSecret::stop;
    const auto mode = inputs.settings.secrets.mode;
    user.working_on("scanning for secrets");
    const auto scan =
        inputs.scanner().scan_tree(repository.root(), listing, Scanner::Purpose::masking, {""}, uncommitted);
    if (!scan.findings.empty() && inputs.scanner().has_untrusted_files())
        user.tell_once("secrets",
                       "gitleaks' allowlists apply only to committed files, until you run `git sandbox trust`");
    if (const auto unsupported = inputs.scanner().team().unsupported(); !unsupported.empty())
        user.tell_once("secrets", "not supported in .gitleaks.toml: " + join_some(unsupported, 8));
    for (const auto& skipped : mode == SecretsMode::block ? scan.skipped : Strings{})
        masking.left_out.push_back(skipped.substr(0, skipped.rfind(" (")));
    if (!masking.left_out.empty() && stops)
        throw Error("not scanned for secrets: " + join_some(scan.skipped),
                    "make it readable, move it out of the tree, or use `--secrets mask`");
    if (!scan.skipped.empty())
        user.tell("secrets", "left out: " + join_some(scan.skipped));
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
        const bool is_tracked = listing.find(finding.path)->status == Entry::Status::tracked;
        if (is_for_a_service(inputs.settings, finding) && (!is_tracked || finding.rule == "known-value"))
            continue;
        if (is_tracked)
            (finding.is_guess ? guesses : blocking).push_back(finding);
        else
            (mode == SecretsMode::block ? blocking : maskable[finding.path]).push_back(finding);
    }
    if (const auto published =
            mode == SecretsMode::mask && !blocking.empty()
                ? take_published(repository, inputs.scanner(), listing.repositories.front(), blocking)
                : std::vector<Secret>{};
        !published.empty())
        user.tell_once("secrets", fmt::format("the agent can read {} that the remote has too: {}",
                                              counted(published.size(), "test key"), join_some(paths_of(published))));
    if (stops && hides_history(inputs.settings))
        stop_unless_accepted(repository, inputs.scanner(), user, in_unfinished(repository, inputs.scanner(), listing),
                             ", which the agent needs to go on with your merge or rebase");
    if (stops)
        stop_unless_accepted(repository, inputs.scanner(), user, blocking,
                             mode == SecretsMode::block ? "" : ", which git tracks, so the agent could read it");
    else
        append(masking.left_out, paths_of(blocking));
    if (!guesses.empty())
        user.tell_once("secrets", fmt::format("{} in tracked files may be secret: {} (see `git sandbox scan`)",
                                              counted(guesses.size(), "value"), join_some(paths_of(guesses))));

    auto& masks = masking.masks;
    Strings summary;
    const auto root = open_file(repository.root(), O_RDONLY | O_DIRECTORY);
    for (auto& [path, findings] : maskable) {
        const auto& entry = *listing.find(path);
        const auto file = open_regular_beneath(root.get(), path);
        const auto content = !file || entry.identity.size > large_file_size ? "" : read_all(file.get());
        if (!file || FileIdentity::of(status_of(file.get())) != entry.identity) {
            if (stops)
                throw Error(path + " changed while it was being scanned", "run the command again");
            masking.left_out.push_back(path);
            continue;
        }
        masks[path] = content.empty() ? std::string(mask_text) : make_mask(content, findings);
        append(masking.values, telling_parts(content, findings));
        masking.places.push_back(describe_places(path, masks[path], findings));
        summary.push_back(fmt::format("{} ({})", path, counted(findings.size(), "key")));
    }
    for (const auto& entry : listing.entries)
        if (entry.kind == Entry::Kind::fifo && inputs.scanner().is_credential_file(entry.path))
            summary.push_back(entry.path + " (a pipe, which is left out)");
    if (!summary.empty())
        user.tell("secrets", "hidden from the agent: " + join_some(summary));
    return masking;
}

} // namespace

Masking check_secrets(const Repository& repository, const RunInputs& inputs, View& listing, const Strings& uncommitted,
                      User& user, OnSecret on_secret)
{
    auto lent_secrets = find_lent_secrets(repository, inputs.settings, listing);
    for (const auto& lent_secret : lent_secrets)
        inputs.scanner().learn({{.secret = lent_secret.value}});
    auto masking = check_findings(repository, inputs, listing, uncommitted, user, on_secret);
    masking.lent_secrets = std::move(lent_secrets);
    mask_lent_secrets(repository, listing, masking);
    return masking;
}

} // namespace git_sandbox
