#include "git_sandbox/run/push.hpp"

#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/search_path.hpp"
#include "git_sandbox/exchange/as_shown.hpp"
#include "git_sandbox/run/commit_hooks.hpp"

namespace git_sandbox {
namespace {

void require_no_secret(const Repository& repository, const RunInputs& inputs, const Run& run, const PushTarget& target,
                       const ObjectId& commit)
{
    const auto& git = repository.git();
    auto wanted = commit.hex() + "\n";
    for (const auto& ref : target.refs)
        wanted += fmt::format("^{}\n", ref.second.hex());
    Strings arguments{"rev-list", "--ignore-missing", "--stdin"};
    // A branch that has moved on there is known by what was last fetched of it, unless that came from elsewhere.
    if (git.ask({"remote", "get-url", "--", target.remote}) == target.url)
        append(arguments, Strings{"--not", "--remotes=" + target.remote});
    const auto commits = git.run(arguments, wanted);
    if (commits.empty())
        return;
    learn_values(repository, inputs, run.as_found());
    const auto result = inputs.scanner().scan_blobs(git, blobs_new_in(git, commits), Scanner::Purpose::history);
    Strings places;
    for (const auto& secret : result.findings)
        places.push_back(fmt::format("{} {} ({})", secret.commit.substr(0, 7), secret.path, secret.rule));
    if (!places.empty())
        throw Error("nothing was pushed, since these commits hold a secret: " + join_some(places, 10),
                    "take it out of them; or accept a harmless one with `git sandbox scan --history --accept`");
    if (!result.skipped.empty())
        throw Error("nothing was pushed, since these were not scanned: " + join_some(result.skipped),
                    "raise secrets.max_file_size, or use `git push`");
}

} // namespace

PushTarget PushTarget::of(const Git& git, const std::string& branch)
{
    PushTarget target;
    for (const auto& key :
         {"branch." + branch + ".pushRemote", std::string("remote.pushDefault"), "branch." + branch + ".remote"})
        if (target.remote.empty() || target.remote == ".")
            target.remote = git.ask({"config", "--get", key}).value_or("");
    if (const auto remotes = git.run({"remote"}); target.remote.empty() || target.remote == ".")
        target.remote = split(remotes, "\n").size() == 1 ? trim(remotes) : "origin";
    target.url = git.ask({"remote", "get-url", "--push", "--", target.remote}).value_or("");
    if (target.url.empty())
        throw Error("there is no remote to push to", "add one with `git remote add origin URL`");
    const auto listing = git.run({"ls-remote", "--symref", "--", target.url, "HEAD", "refs/heads/*"});
    for (const auto line : lines(listing)) {
        const auto [value, name] = cut(line, "\t");
        if (value.starts_with("ref: ") && name == "HEAD")
            target.default_branch = cut(value, "refs/heads/").second;
        else if (!value.starts_with("ref: "))
            target.refs[std::string(name)] = ObjectId::from_hex(value);
    }
    return target;
}

void push_branch(const Repository& repository, const RunInputs& inputs, const Run& run, const PushTarget& target,
                 const std::string& branch, User& user)
{
    const auto& git = repository.git();
    Push push{target.remote, target.url, "refs/heads/" + branch};
    push.commit = git.resolve(push.ref);
    if (target.refs.contains(push.ref))
        push.old = target.refs.at(push.ref);
    if (push.old && !git.is_ancestor(push.old, push.commit))
        throw Error(
            fmt::format("nothing was pushed, since {} on {} has commits that yours lacks", branch, target.remote),
            "pull, and run the command again");
    user.working_on("scanning what is to be pushed");
    require_no_secret(repository, inputs, run, target, push.commit);
    const auto hooks = inputs.settings.commit_hooks;
    if (hooks == HookPlace::sandbox)
        run_push_hook(repository, inputs, run, push, user);
    user.working_on("");

    const auto require = [&](const Command& command) {
        if (run_attached(command, {.output = STDERR_FILENO}) != 0)
            throw Error(fmt::format("{} was not pushed", branch),
                        "git's own message is above; mend that, and run the command again");
    };
    // Its hook would have done this.
    if (hooks != HookPlace::host && fs::exists(git.common_dir / "lfs/objects") && is_installed("git-lfs"))
        require(git.command({"lfs", "push", target.remote, push.commit.hex()}));
    // By its id, since the branch may have moved since the scan.
    const Strings arguments{"push", "--no-follow-tags", "--recurse-submodules=check",
                            "--",   target.remote,      push.commit.hex() + ":" + push.ref};
    auto command = hooks == HookPlace::host ? git.command_with_hooks(arguments) : git.command(arguments);
    if (hooks == HookPlace::host)
        command.environment["PATH"] = users_search_path();
    require(command);
    if (!git.ask({"config", "--get", "branch." + branch + ".merge"}))
        git.ask({"branch", fmt::format("--set-upstream-to={}/{}", target.remote, branch), "--", branch});
}

} // namespace git_sandbox
