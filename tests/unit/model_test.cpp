#include "git_sandbox/base/collections.hpp"
#include "kill_switch.hpp"
#include "test.hpp"
#include "test_repo.hpp"

#include <fstream>

using namespace git_sandbox;

namespace {

using Kind = Operation::Kind;

/// One repository's life: a user, agents, decisions, locks and kills at random, with the rules checked after each step.
class Model {
public:
    explicit Model(std::uint64_t seed)
        : dice_(seed), has_limit_(dice_.below(4) == 0),
          repo_({{"", "snapshot.ignored_limit", has_limit_ ? "20" : "1g"}})
    {
    }

    void play()
    {
        act(repo_.repository.git(), "user", 5);
        start_run();
        for (auto steps = 1 + dice_.below(4); steps > 0; --steps) {
            const auto choice = dice_.below(16);
            if (choice == 0)
                start_run();
            if (choice == 1 || choice == 2)
                users_turn();
            if (choice == 3)
                add_users_file();
            decide();
        }
    }

    const std::string& story() const { return story_; }

private:
    void note(const std::string& line) { story_ += line + "\n"; }

    std::string random_path()
    {
        static const Strings names{"a", "src", "README", "x.log", "out", "dist", "sp ace", "\xff\n", ":(c)"};
        auto path = dice_.pick(names);
        for (auto depth = dice_.below(5) / 2; depth > 0; --depth)
            path.append("/").append(dice_.pick(names));
        return path;
    }

    std::string new_content() { return fmt::format("content {}\n", ++contents_); }

    void edit_tree(const fs::path& root, const char* who)
    {
        const auto name = random_path();
        const auto path = root / name;
        std::error_code failed;
        fs::create_directories(path.parent_path(), failed);
        if (failed)
            return;
        const auto status = fs::symlink_status(path);
        const auto choice = dice_.below(14);
        note(fmt::format("{}: edit {} of {}", who, choice, name));
        if (choice == 0 && fs::is_regular_file(status)) {
            // The same size and the same mtime, in the same tick: only ctime or the content can tell.
            const auto time = fs::last_write_time(path);
            write_all(open_file(path, O_WRONLY).get(), std::to_string(dice_.below(10)));
            fs::last_write_time(path, has_limit_ ? fs::file_time_type::clock::now() : time);
        } else if (choice == 1 && fs::exists(status) && !fs::is_symlink(status)) {
            ::chmod(path.c_str(), static_cast<mode_t>(dice_.below(0100) |
                                                      (fs::is_directory(status) || dice_.below(2) == 0 ? 0700 : 0600)));
        } else if (choice == 2) {
            write_file(path.parent_path() / ".gitignore",
                       dice_.pick(Strings{"*.log\n", "a/\n", "*\n", "out\n!x.log\n", ""}), 0644);
        } else if (choice == 3 || choice == 4) {
            // A file, or a folder with all that it holds.
            fs::rename(root / dice_.pick(Strings{"src", "out", "x.log", "a", "README"}), path, failed);
        } else if (choice == 5 || choice == 6) {
            std::ofstream(root / "README", std::ios::app) << (fs::is_symlink(root / "README") ? "" : new_content());
        } else {
            remove_tree(path);
            if (choice == 7)
                fs::create_directory(path);
            else if (choice == 8)
                fs::create_symlink("/nowhere/" + std::to_string(++contents_), path);
            else if (choice > 9)
                write_file(path, new_content(), choice == 10 ? 0755 : 0644);
        }
    }

    void use_git(const Git& git, const char* who)
    {
        const auto path = random_path();
        const std::vector<std::vector<Strings>> habits{
            {{"add", "-A"}},
            {{"add", "-A"}, {"commit", "-qm", "all"}},
            {{"commit", "-qam", "tracked"}},
            {{"add", "-N", "."}},
            {{"rm", "-rqf", "--cached", "--", path}},
            {{"update-index", dice_.below(2) == 0 ? "--assume-unchanged" : "--skip-worktree", "README"}},
            {{"reset", "-q", "--hard"}},
            {{"clean", "-xfdq"}},
            {{"stash", "-q"}},
            {{"checkout", "-qB", dice_.pick(Strings{"main", "side"})}},
            {{"checkout", "-q", "--detach"}},
            {{"checkout", "-qB", "side"}, {"commit", "-qam", "aside"}, {"checkout", "-q", "main"}},
            {{"tag", "-f", "v1"}},
            {{"commit", "-q", "--amend", "-m", std::to_string(++contents_)}},
            // Content that is only staged.
            {{"update-index", "--add", "--cacheinfo",
              fmt::format("100644,{},staged",
                          ObjectDatabase(git.git_dir / "objects").write("blob", new_content()).hex())}}};
        for (const auto& command : dice_.pick(habits)) {
            note(fmt::format("{}: git {}", who, join(command, " ")));
            git.ask(command);
        }
    }

    void act(const Git& git, const char* who, std::size_t most)
    {
        for (auto steps = 1 + dice_.below(most); steps > 0; --steps)
            if (dice_.below(4) == 0)
                use_git(git, who);
            else
                edit_tree(git.work_tree, who);
    }

    void users_turn()
    {
        act(repo_.repository.git(), "user", 2);
        now_ = repo_.picture();
        at_start_.reset();
        undo_gives_.clear();
    }

    void add_users_file()
    {
        const auto folder = dice_.pick(Strings{"src", "a", "out", "dist"});
        if (!fs::is_directory(fs::symlink_status(repo_.root() / folder)))
            return;
        const auto path = fmt::format("{}/mine-{}", folder, ++contents_);
        note("user: add " + path);
        write_file(repo_.root() / path, new_content(), 0644);
        now_ = repo_.picture();
        at_start_.reset();
        undo_gives_.clear();
    }

    void start_run()
    {
        const auto before = repo_.picture();
        const auto choice = dice_.below(6);
        note(choice == 0 ? "snapshot" : choice == 1 ? "isolated run" : "run");
        if (choice == 0) {
            run_ = repo_.snapshot();
            act(repo_.repository.git(), "by hand", 6);
        } else {
            run_ = repo_.run([&](const Git& git) { act(git, "agent", 7); },
                             choice == 1 ? TestRepo::Isolated::yes : TestRepo::Isolated::no);
        }
        now_ = repo_.picture();
        at_start_ = before;
        undo_gives_.clear();
        is_snapshot_ = choice == 0;
        if (is_snapshot_)
            return;
        INFO(story_);
        REQUIRE(std::tie(now_.refs, now_.index) == std::tie(before.refs, before.index));
        require_reviewed(before, repo_.review(run_));
    }

    /// Rule 2: each file that differs is in the review, by itself or by its folder. So is each ref, but for the one
    /// that a commit moves.
    void require_reviewed(const Picture& before, const Review& review) const
    {
        Strings shown;
        for (const auto& file : review.files)
            shown.push_back(file.path);
        for (const auto& risk : review.audit.risks)
            shown.push_back(risk.path);
        for (const auto* side : {&before, &now_})
            for (const auto& [path, file] : side->files)
                if (!file.starts_with("2 ") && at(before.files, path) != at(now_.files, path) &&
                    !is_within_any(path, shown))
                    FAIL("not in the review: " << path);

        for (const auto& [name, value] : now_.refs) {
            const auto is_named = [&](const RefChange& ref) {
                return name.starts_with(ref.name) || name.ends_with("/" + short_name(ref.name));
            };
            if (at(before.refs, name) != value && name != "HEAD" && now_.refs.at("HEAD") != "ref: " + name + "\n" &&
                !name.starts_with("refs/heads/chosen") && !name.ends_with("/detached") &&
                std::ranges::none_of(review.refs, is_named))
                FAIL("not in the review: " << name);
        }
    }

    static std::string at(const std::map<std::string, std::string>& items, const std::string& key)
    {
        return items.contains(key) ? items.at(key) : "";
    }

    /// Rule 1: what is no longer in sight is kept by a ref, or in our folder.
    void require_nothing_lost(const Picture& before) const
    {
        auto gone = before.ids;
        std::erase_if(gone, [&](const std::string& id) { return now_.ids.contains(id); });
        const auto reachable = gone.empty() ? "" : repo_.repository.git().run({"rev-list", "--objects", "--all"});
        std::erase_if(gone, [&](const std::string& id) { return contains(reachable, id); });
        for (fs::recursive_directory_iterator file(repo_.repository.sandbox_folder()), end;
             !gone.empty() && file != end; ++file)
            if (file->is_symlink() || file->is_regular_file())
                gone.erase(ObjectId::of("blob", file->is_symlink() ? fs::read_symlink(*file).string()
                                                                   : read_file(*file).value_or(""))
                               .hex());
        REQUIRE(gone.empty());
    }

    std::pair<Kind, std::function<Decided()>> random_decision()
    {
        const auto choice = dice_.below(is_snapshot_ ? 7 : 12);
        if (choice < 3)
            return {Kind::revert, [this] { return repo_.revert(run_); }};
        if (choice < 6 && decided_ > 0)
            return {Kind::undo, [this] { return repo_.undo(); }};
        if (choice == 6)
            return {Kind::pick, [this, path = dice_.pick(Strings{"README", "src", "out", "a"})] {
                        return repo_.revert(run_, {path});
                    }};
        if (is_snapshot_)
            return {Kind::revert, [this] { return repo_.revert(run_); }};
        if (choice < 9)
            return {Kind::keep, [this] { return repo_.keep(run_); }};
        const CommitOptions options{dice_.below(3) == 0, dice_.below(2) == 0,
                                    choice == 9 ? fmt::format("chosen{}", ++contents_) : ""};
        return {choice == 9 ? Kind::branch : Kind::commit, [this, options] { return repo_.commit(run_, options); }};
    }

    void decide()
    {
        const auto [kind, decision] = random_decision();
        const auto before = now_;
        const auto state = repo_.state(run_);
        if (kind == Kind::revert && state == RunState::reverted)
            return;
        const auto count = repo_.journal.operations().size();
        const auto trouble = dice_.below(48);
        const auto lock =
            repo_.root() / ".git" / dice_.pick(Strings{"index.lock", "HEAD.lock", "refs/heads/main.lock"});
        const auto step = dice_.below(12);
        note(fmt::format("{}, with trouble {} at step {}", Json(kind).dump(), trouble, step));
        std::optional<Decided> decided;
        if (trouble == 0)
            write_file(lock, "");
        if (trouble < 38)
            note(refusal_of([&, &job = decision] { decided = job(); }));
        else if (kill_at_step(step, trouble > 39, decision))
            roll_back_abandoned(repo_.repository, repo_.journal, repo_.nobody);
        fs::remove(lock);

        INFO(story_);
        now_ = repo_.picture();
        require_nothing_lost(before);
        if (repo_.journal.operations().size() == count) {
            // Rule 5: none of it happened.
            REQUIRE(now_ == before);
            REQUIRE(repo_.state(run_) == state);
            // With no lock and no edit in the way, these two always work.
            REQUIRE_FALSE(
                (trouble > 0 && trouble < 38 && !has_limit_ &&
                 (kind == Kind::revert ? at_start_.has_value() : kind == Kind::undo && !undo_gives_.empty())));
            return;
        }
        require_effect(kind, before, state, decided);
    }

    void require_effect(Kind kind, const Picture& before, RunState state, const std::optional<Decided>& decided)
    {
        for (const auto& [path, file] : before.files)
            if (contains(path, "/mine-") && kind != Kind::undo && !at_start_ && !is_snapshot_ &&
                !repo_.journal.find(run_)->before().find(path) && !repo_.journal.find(run_)->result().find(path))
                REQUIRE(at(now_.files, path) == file);
        if (kind == Kind::undo) {
            --decided_;
            if (undo_gives_.empty())
                return at_start_.reset();
            REQUIRE(now_ == undo_gives_.back().first);
            REQUIRE(repo_.state(run_) == undo_gives_.back().second);
            return undo_gives_.pop_back();
        }
        ++decided_;
        undo_gives_.emplace_back(before, state);
        if (kind != Kind::revert && kind != Kind::pick && state != RunState::reverted && undo_gives_.size() == 1)
            require_reviewed(before, repo_.review(run_));
        // Past the limit, a revert has to say what it cannot bring back.
        if (has_limit_ && (!decided || !decided->files.unrecoverable.empty() || !decided->files.unchecked.empty()))
            at_start_.reset();
        if (kind == Kind::revert && at_start_)
            require_as_at_start(*at_start_);
    }

    void require_as_at_start(const Picture& start) const
    {
        CAPTURE(now_, start);
        REQUIRE(now_.files == start.files);
        REQUIRE(now_.index == start.index);
        // A snapshot run leaves the user's other refs alone, and no revert takes away a branch that they asked for.
        auto refs = now_.refs;
        std::erase_if(refs, [&](const auto& ref) {
            return ref.first.starts_with("refs/heads/chosen") && !start.refs.contains(ref.first);
        });
        if (is_snapshot_)
            REQUIRE(refs.at("HEAD") == start.refs.at("HEAD"));
        else
            REQUIRE(refs == start.refs);
    }

    Dice dice_;
    bool has_limit_;
    TestRepo repo_;
    std::string story_;
    unsigned contents_ = 0;
    unsigned run_ = 0;
    unsigned decided_ = 0;
    bool is_snapshot_ = false;
    Picture now_;
    /// What a revert must bring back, and what each undo must, for as long as the user has changed nothing.
    std::optional<Picture> at_start_;
    std::vector<std::pair<Picture, RunState>> undo_gives_;
};

} // namespace

TEST_CASE("no sequence of edits, ref moves, locks, decisions, undos and kills loses content or breaks a rule",
          "[model]")
{
    // To go straight to a seed that failed, or to share a long search between processes.
    const auto first = parse_number(environment("GIT_SANDBOX_FIRST_SEED")).value_or(0);
    for (auto seed = first; seed < first + case_count(200); ++seed) {
        INFO("seed " << seed);
        Model model(seed);
        const auto failure = refusal_of([&] { model.play(); });
        INFO(model.story());
        INFO(failure);
        CHECK(failure.empty());
    }
}
