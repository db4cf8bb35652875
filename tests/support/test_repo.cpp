#include "test_repo.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/decide/keep.hpp"
#include "git_sandbox/decide/rewind.hpp"
#include "git_sandbox/git/hooks.hpp"
#include "git_sandbox/git/private_git_dir.hpp"
#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/run/finish.hpp"
#include "git_sandbox/run/run_agent.hpp"
#include "git_sandbox/tree/copy.hpp"

#include <ostream>

namespace git_sandbox {
namespace {

using Kind = Operation::Kind;

/// A copy of one that is made once, since the model test needs thousands.
Git make_repository(const fs::path& folder)
{
    static const TempFolder original;
    [[maybe_unused]] static const auto made = output_of({.arguments = {"sh", "-ec", R"(git init -q --template= -b main
        printf '[user]\nname = T\nemail = t@example.test\n[maintenance]\nauto = false\n[core]\nfsync = none\n' >> .git/config
        seq 10 > README; printf '*.log\n*.db*\nout/\ndist/\n.env\n' > .gitignore; mkdir src; echo a > src/a
        git add -A; git commit -qm start)"},
                                                         .folder = original.path()});
    fs::copy(original.path(), folder, fs::copy_options::recursive);
    return {folder, folder / ".git", folder / ".git", folder / ".git/index"};
}

Git make_agents_git(const Git& git, const Run& run, const fs::path& tree)
{
    const auto folder = private_git_dir(run.folder(), 0);
    make_private_git_dir(git, run.before().repositories.front(), git.config(), {folder, "/borrowed"});
    write_file(folder / "objects/info/alternates", (git.common_dir / "objects\n").string());
    return {tree, folder, folder, folder / "index"};
}

std::string as_agent(const Git& git, const std::string& script)
{
    return output_of(
        {{"sh", "-ec", script}, {{"GIT_DIR", git.git_dir}, {"GIT_WORK_TREE", git.work_tree}}, git.work_tree});
}

} // namespace

std::ostream& operator<<(std::ostream& out, const Picture& picture)
{
    for (const auto* part : {&picture.files, &picture.refs})
        for (const auto& [name, value] : *part)
            out << name << ": " << trim(value) << '\n';
    return out << picture.index;
}

TestRepo::TestRepo(std::vector<Flag> flags)
    : flags_(std::move(flags)), repository(make_repository(fs::canonical(folder_.path()))), journal(repository, nobody)
{
    flags_.push_back({"--offline", "audit.offline", "true"});
}

std::string TestRepo::sh(const std::string& script) const
{
    return output_of({.arguments = {"sh", "-ec", script}, .folder = root()});
}

Picture TestRepo::picture() const
{
    Picture picture{.index = repository.git().run({"ls-files", "--stage", "-v"})};
    for (fs::recursive_directory_iterator entry(root()), end; entry != end; ++entry) {
        if (entry->path() == root() / ".git") {
            entry.disable_recursion_pending();
            continue;
        }
        const auto status = entry->symlink_status();
        const auto content = fs::is_symlink(status)        ? fs::read_symlink(*entry).string()
                             : fs::is_regular_file(status) ? read_file(*entry).value_or("")
                                                           : "";
        picture.files[entry->path().string().substr(root().string().size() + 1)] = fmt::format(
            "{} {:o} {}", static_cast<int>(status.type()), static_cast<unsigned>(status.permissions()), content);
        picture.ids.insert(ObjectId::of("blob", content).hex());
    }
    for (const auto line : lines(picture.index))
        picture.ids.emplace(line.substr(9, 40));

    // No test packs the refs.
    const auto git_dir = root() / ".git";
    picture.refs["HEAD"] = read(".git/HEAD");
    for (const auto* folder : {"refs/heads", "refs/tags"})
        for (const auto& file : fs::recursive_directory_iterator(git_dir / folder))
            if (file.is_regular_file() && file.path().extension() != ".lock")
                picture.refs[file.path().lexically_relative(git_dir)] = read(file.path());
    const auto stashes = read_file(git_dir / "logs/refs/stash").value_or("");
    for (const auto line : lines(stashes))
        picture.refs[fmt::format("refs/stash {}", line.substr(41, 40))] = line.substr(41, 40);
    for (const auto& ref : picture.refs)
        if (!ref.second.starts_with("ref:"))
            picture.ids.emplace(trim(ref.second));
    picture.ids.erase(ObjectId::of("blob", "").hex());
    return picture;
}

unsigned TestRepo::run(const std::function<void(const Git&)>& agent, Isolated isolated)
{
    const auto& inputs = inputs_.emplace(RunInputs::from_tree(repository, flags_));
    auto listing = survey_work_tree(repository, journal, inputs, nullptr, nobody);
    auto run = journal.begin(Kind::run, "agent", {listing, isolated == Isolated::yes});
    inputs.save(run);
    take_snapshot(repository, journal, inputs, run, "before", std::move(listing), nobody);
    if (run.record.is_isolated)
        run.hold("before", copy_tree(repository, run.before(), run.copy_folder(), Spare::take))
            .save(run.view_file("before"));
    run.save(RunSetup{.guarded = paths_git_runs(root(), repository.git(), repository.git().config())});
    live_ = &run;
    agent(agents_git_.emplace(make_agents_git(repository.git(), run, run.tree(repository))));
    taker_.reset();
    run.record.exit_code = 0;
    finish_run(repository, journal, inputs, run, {}, nobody);
    journal.end(run);
    return run.record.id;
}

unsigned TestRepo::run(const std::string& script, Isolated isolated)
{
    return run([&](const Git& git) { as_agent(git, script); }, isolated);
}

std::string TestRepo::step(const std::string& script, const std::string& prompt)
{
    auto progress = live_->progress();
    progress.label.turn += std::exchange(progress.label.prompt, prompt) == prompt ? 0 : 1;
    live_->save(progress);
    auto output = as_agent(agents_git_.value(), script);
    (taker_ ? *taker_ : taker_.emplace(repository, inputs(), *live_)).take(progress.label);
    return output;
}

unsigned TestRepo::snapshot()
{
    return begin_snapshot_run(repository, journal, inputs_.emplace(RunInputs::from_tree(repository, flags_)), nobody)
        .record.id;
}

Decided TestRepo::keep(unsigned id, OnConflict on_conflict)
{
    Transaction transaction(repository, journal, nobody, id, Kind::keep, "keep");
    return keep_run(transaction, inputs_.value(), hooks, on_conflict);
}

Committed TestRepo::commit(unsigned id, const CommitOptions& options, const std::vector<unsigned>& earlier)
{
    Transaction transaction(repository, journal, nobody, id, options.branch.empty() ? Kind::commit : Kind::branch,
                            "commit", earlier);
    return commit_run(transaction, inputs_.value(), plan_commit(transaction, inputs_.value(), options), hooks);
}

Decided TestRepo::revert(unsigned id, const Strings& paths)
{
    auto run = journal.find(id).value();
    refresh_open_run(repository, journal, inputs_.value(), run, nobody);
    Transaction transaction(repository, journal, nobody, id, paths.empty() ? Kind::revert : Kind::pick, "revert");
    return paths.empty() ? revert_run(transaction, inputs_.value()) : revert_paths(transaction, inputs_.value(), paths);
}

Decided TestRepo::revert_with(unsigned id, const std::vector<unsigned>& earlier, unsigned back_to)
{
    const auto first = journal.find(back_to);
    Transaction transaction(repository, journal, nobody, id, Kind::revert, "revert", earlier);
    return revert_run(transaction, inputs_.value(), first ? &*first : nullptr);
}

Decided TestRepo::rewind(unsigned id, unsigned step)
{
    Transaction transaction(repository, journal, nobody, id, Kind::rewind, "revert");
    return rewind_run(transaction, inputs(), step);
}

Decided TestRepo::undo()
{
    const auto decision = decision_to_undo(journal);
    Transaction transaction(repository, journal, nobody, decision.run, Kind::undo, "undo");
    return undo_decision(transaction, inputs_.value(), decision);
}

Review TestRepo::review(unsigned id)
{
    return review_of(repository, inputs_.value(), journal.find(id).value(), nobody);
}

Strings TestRepo::findings(unsigned id)
{
    Strings found;
    for (const auto& risk : review(id).audit.risks)
        found.push_back(risk.kind + " " + risk.path);
    return found;
}

std::string refusal_of(const std::function<void()>& job)
{
    try {
        job();
        return "";
    } catch (const Error& failure) {
        return failure.what();
    }
}

} // namespace git_sandbox
