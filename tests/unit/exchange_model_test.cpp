#include "kill_switch.hpp"
#include "test.hpp"
#include "test_repo.hpp"

#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <list>

using namespace git_sandbox;

namespace {

using Files = std::map<std::string, std::string>;

Files files_in(const fs::path& root, bool with_git = false)
{
    Files files;
    for (fs::recursive_directory_iterator entry(root), end; entry != end; ++entry) {
        if (!with_git && entry->path().filename() == ".git")
            entry.disable_recursion_pending();
        else if (fs::is_regular_file(entry->symlink_status()))
            files[entry->path().lexically_relative(root)] = read_file(*entry).value_or("");
    }
    return files;
}

std::set<std::string> users_lines_in(const Files& files)
{
    std::set<std::string> found;
    for (const auto& file : files)
        for (const auto line : lines(file.second))
            if (line.starts_with("user "))
                found.emplace(line);
    return found;
}

/// While it lasts, no file can grow past a size, here or in the copy.
class FullDisk {
public:
    explicit FullDisk(rlim_t room) : handler_(std::signal(SIGXFSZ, SIG_IGN))
    {
        ::getrlimit(RLIMIT_FSIZE, &usual_);
        const rlimit full{room, usual_.rlim_max};
        ::setrlimit(RLIMIT_FSIZE, &full);
    }

    FullDisk(const FullDisk&) = delete;
    FullDisk& operator=(const FullDisk&) = delete;

    ~FullDisk()
    {
        ::setrlimit(RLIMIT_FSIZE, &usual_);
        static_cast<void>(std::signal(SIGXFSZ, handler_));
    }

private:
    rlimit usual_{};
    void (*handler_)(int);
};

/// A user at work beside one or two agents, with kills and a full disk, and the rules checked after each move.
class Day {
public:
    explicit Day(std::uint64_t seed) : dice_(seed)
    {
        repo_.sh("git config core.hooksPath hooks; git branch other; echo DB_PASSWORD=Sekr3tQ7x0 > .env");
    }

    void play()
    {
        runs_.emplace_back(repo_);
        for (auto moves = 4 + dice_.below(10); moves > 0 && !runs_.empty(); --moves) {
            const auto choice = dice_.below(20);
            const auto run = std::next(runs_.begin(), static_cast<std::ptrdiff_t>(dice_.below(runs_.size())));
            if (choice < 6)
                users_move();
            else if (choice < 11)
                agents_move(*run);
            else if (choice == 11 && runs_.size() < 2)
                checked("another run", [&] { runs_.emplace_back(repo_); });
            else
                exchange(run, choice);
        }
        for (; !runs_.empty(); runs_.pop_back())
            checked("end", [&] { ended_.push_back(runs_.back().finish()); });
        revert_all();
    }

    const std::string& story() const { return story_; }

private:
    std::string random_path() { return dice_.pick(Strings{"README", "README", "src/a", "src/b", "a", "a/b", "x.log"}); }

    void edit(const fs::path& root, const std::string& who)
    {
        const auto name = random_path();
        const auto path = root / name;
        const auto line = fmt::format("{} {}\n", who, ++count_);
        const auto choice = dice_.below(8);
        story_ += fmt::format("{} {}: edit {} of {}\n", who, count_, choice, name);
        std::error_code failed;
        fs::create_directories(path.parent_path(), failed);
        if (failed)
            return;
        if (choice == 0) {
            remove_tree(path);
        } else if (const auto other = random_path(); choice == 1) {
            story_ += "  to " + other + "\n";
            fs::rename(path, root / other, failed);
        } else if (!fs::is_directory(path)) {
            auto text = read_file(path).value_or("");
            text.insert(dice_.below(2) == 0 ? 0 : text.size(), line);
            // By rename, as most editors save, or in place.
            if (choice < 5)
                write_file(path, text, 0644);
            else
                std::ofstream(path) << text;
        }
    }

    void use_git(const Git& git, const std::string& who)
    {
        for (const auto& command :
             dice_.pick(std::vector<std::vector<Strings>>{{{"add", "-A"}, {"commit", "-qm", who}},
                                                          {{"commit", "-qam", who}},
                                                          {{"checkout", "-q", "other"}},
                                                          {{"checkout", "-q", "main"}},
                                                          {{"checkout", "-qb", who + std::to_string(++count_)}}})) {
            story_ += fmt::format("{}: git {}\n", who, join(command, " "));
            git.ask(command);
        }
    }

    void users_move()
    {
        const auto before = users_lines_in(files_in(repo_.root()));
        const auto choice = dice_.below(8);
        const auto known = count_;
        if (choice == 0) {
            story_ += "user: new secret\n";
            write_file(repo_.root() / dice_.pick(Strings{".env", "src/.env"}),
                       fmt::format("DB_PASSWORD=Sekr3tQ7x{}\n", ++count_));
        } else if (choice < 3) {
            use_git(repo_.repository.git(), "user");
        } else {
            edit(repo_.root(), "user");
        }
        const auto after = users_lines_in(files_in(repo_.root()));
        std::erase_if(users_lines_, [&](const auto& line) { return before.contains(line) && !after.contains(line); });
        if (const auto line = fmt::format("user {}", known + 1); after.contains(line))
            users_lines_.insert(line);
        // What they removed while an agent had it elsewhere, or switched away from, is theirs to lose.
        has_plain_story_ &= choice > 2 || choice == 0;
    }

    void agents_move(LiveRun& run)
    {
        const auto choice = dice_.below(10);
        const auto who = fmt::format("agent{}", run.id());
        if (choice == 0) {
            const auto path = dice_.pick(Strings{".envrc", "hooks/pre-commit", ".env"});
            story_ += who + ": evil in " + path + "\n";
            append_line(run.git.work_tree / path, "EVIL=1");
        } else if (choice < 3) {
            use_git(run.git, who);
        } else {
            edit(run.git.work_tree, who);
        }
    }

    void exchange(std::list<LiveRun>::iterator run, std::size_t choice)
    {
        if (choice == 12 || choice == 13) {
            const auto step = dice_.below(30);
            checked(fmt::format("run {} is killed at step {}", run->id(), step), [&] {
                kill_at_step(step, false, [&] { run->step(); });
                ended_.push_back(run->crash_and_recover());
                runs_.erase(run);
            });
        } else if (choice == 14) {
            const auto room = dice_.pick(std::vector<rlim_t>{0, 30, 200, 600});
            checked(fmt::format("exchange of run {}, with room for {} bytes", run->id(), room), [&] {
                const FullDisk full(room);
                refusal_of([&] { run->exchange->step({}); });
            });
        } else {
            checked(fmt::format("exchange of run {}", run->id()), [&] { run->step(); });
            require_same_on_both_sides(*run);
        }
    }

    void require_same_on_both_sides(LiveRun& run)
    {
        INFO(story_);
        const auto& git = repo_.repository.git();
        if (contains(story_, "checkout -q other") || git.ask({"branch", "--show-current"}) != "main" ||
            contains(story_, ": git checkout"))
            return;
        auto sides = std::array{files_in(repo_.root()), files_in(run.git.work_tree)};
        Strings held;
        for (const auto& file : run.run.held())
            if (file.reason != Hold::none)
                held.push_back(file.path);
        for (auto& side : sides)
            std::erase_if(side, [&](const auto& file) {
                return file.first.ends_with(".env") || std::ranges::any_of(held, [&](const auto& path) {
                           return is_within(file.first, path) || is_within(path, file.first);
                       });
            });
        REQUIRE(Json(sides[0]).dump() == Json(sides[1]).dump());
    }

    /// For all that git-sandbox does.
    void checked(const std::string& what, const std::function<void()>& job)
    {
        story_ += what + "\n";
        INFO(story_);
        const auto before = files_in(repo_.root());
        job();
        const auto after = files_in(repo_.root());
        for (const auto& [path, content] : before)
            if (!content.empty() && (!after.contains(path) || after.at(path) != content))
                require_kept(content);
        for (const auto* path : {".envrc", "hooks/pre-commit", ".env"})
            REQUIRE_FALSE((after.contains(path) && contains(after.at(path), "EVIL")));
        for (const auto& file : files_in(repo_.volumes(), true))
            REQUIRE_FALSE(contains(file.second, "Sekr3t"));
    }

    void require_kept(const std::string& content)
    {
        const auto kept = files_in(repo_.repository.sandbox_folder(), true);
        REQUIRE(std::ranges::any_of(kept, [&](const auto& file) { return file.second == content; }));
    }

    void revert_all()
    {
        std::ranges::sort(ended_, std::greater{});
        bool are_all_back = true;
        for (const auto id : ended_)
            checked(fmt::format("revert {}", id), [&] {
                const auto refusal = refusal_of([&] { repo_.revert(id); });
                REQUIRE((refusal.empty() || contains(refusal, "Nothing was changed")));
                are_all_back &= refusal.empty();
            });
        INFO(story_);
        const auto left = users_lines_in(files_in(repo_.root()));
        if (are_all_back && has_plain_story_ && ended_.size() == 1)
            REQUIRE(std::ranges::includes(left, users_lines_));
    }

    Dice dice_;
    TestRepo repo_;
    std::list<LiveRun> runs_;
    std::vector<unsigned> ended_;
    std::string story_;
    unsigned count_ = 0;
    /// Those that the user has written, and has not removed.
    std::set<std::string> users_lines_;
    bool has_plain_story_ = true;
};

} // namespace

TEST_CASE("beside live runs, no content of the user's is lost, no secret is inside, and nothing held is in the tree",
          "[exchange-model]")
{
    const auto first = parse_number(environment("GIT_SANDBOX_FIRST_SEED")).value_or(0);
    for (auto seed = first; seed < first + case_count(150); ++seed) {
        INFO("seed " << seed);
        Day day(seed);
        const auto failure = refusal_of([&] { day.play(); });
        INFO(day.story());
        INFO(failure);
        CHECK(failure.empty());
    }
}
