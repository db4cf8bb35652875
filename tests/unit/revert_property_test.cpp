#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/repo/store_contents.hpp"
#include "git_sandbox/repo/survey.hpp"
#include "git_sandbox/repo/tree_writer.hpp"
#include "git_sandbox/repo/undo_git_state.hpp"
#include "test.hpp"

using namespace git_sandbox;

namespace {

/// A repository that is changed at random, as a user or an agent might.
class Playground {
public:
    Playground() : repository(make_repository(folder_.path())) {}

    void scramble(Dice& dice, std::size_t steps)
    {
        while (steps-- > 0)
            change_tree(dice, root() / random_path(dice));
        const auto path = random_path(dice);
        const std::vector<Strings> commands{{"add", "-A"},
                                            {"add", "-f", path},
                                            {"add", "-N", "."},
                                            {"rm", "-rqf", "--cached", path},
                                            {"update-index", "--assume-unchanged", path},
                                            {"update-index", "--skip-worktree", path},
                                            {"commit", "-qam", "work"},
                                            {"reset", "-q", "--hard"},
                                            {"clean", "-xfdq"},
                                            {"checkout", "-qB", dice.below(2) == 0 ? "one" : "two"},
                                            {"checkout", "-q", "--detach"},
                                            {"commit", "-q", "--amend", "-m", "again"}};
        for (auto count = dice.below(3); count > 0; --count)
            repository.git().ask(dice.pick(commands));
    }

    Snapshot snapshot(const Snapshot* base) const
    {
        const auto file = repository.sandbox_folder() / "listing";
        auto listing = survey(repository, {.tree = root(), .base = base, .cache_file = file});

        store_contents(repository, listing,
                       {.tree = root(),
                        .ignored_limit = 1U << 20U,
                        .ref = base != nullptr ? "refs/sandbox/1/after" : "refs/sandbox/1/before",
                        .listing_file = file});
        return Snapshot::load(file);
    }

    /// Made with std::filesystem and git alone.
    Strings listing() const
    {
        Strings lines{repository.git().run({"ls-files", "--stage", "-v"}),
                      repository.git().run({"status", "--porcelain=2", "--branch", "-uno"})};
        for (fs::recursive_directory_iterator entry(root()), end; entry != end; ++entry) {
            const auto status = entry->symlink_status();
            if (entry->path().filename() == ".git")
                entry.disable_recursion_pending();
            else
                lines.push_back(fmt::format("{} {} {:o} {}", entry->path().string(), static_cast<int>(status.type()),
                                            static_cast<unsigned>(status.permissions()),
                                            fs::is_symlink(status)        ? fs::read_symlink(*entry).string()
                                            : fs::is_regular_file(status) ? read_file(*entry).value_or("")
                                                                          : ""));
        }
        std::ranges::sort(lines);
        return lines;
    }

private:
    static Git make_repository(const fs::path& folder)
    {
        output_of({{"git", "init", "-q", "--template=", folder}});
        append_line(folder / ".git/config",
                    "[user]\nname = T\nemail = t@example.test\n[maintenance]\nauto = false\n[core]\nfsync = none");
        return Git::discover(folder);
    }

    const fs::path& root() const { return repository.root(); }

    static std::string random_path(Dice& dice)
    {
        static const Strings names{"a", "a.txt", "b", "x.log", "sp ace", "\xff\n", ":(c)", "-"};
        auto path = dice.pick(names);
        for (auto depth = dice.below(3); depth > 0; --depth)
            path.append("/").append(dice.pick(names));
        return path;
    }

    void change_tree(Dice& dice, const fs::path& path) const
    {
        std::error_code ignored;
        for (auto folder = path.parent_path(); folder != root(); folder = folder.parent_path())
            if (!fs::is_directory(fs::symlink_status(folder, ignored)))
                fs::remove(folder, ignored);
        fs::create_directories(path.parent_path(), ignored);
        if (!fs::is_directory(path.parent_path(), ignored))
            return;
        const auto status = fs::symlink_status(path);
        const auto choice = dice.below(10);
        if (choice == 0 && fs::is_regular_file(status)) {
            // The same size and the same mtime, in the same tick: only ctime or the content can tell.
            const auto time = fs::last_write_time(path);
            write_all(open_file(path, O_WRONLY).get(), std::to_string(dice.below(10)));
            fs::last_write_time(path, time);
        } else if (choice == 1 && fs::exists(status) && !fs::is_symlink(status)) {
            ::chmod(path.c_str(), static_cast<mode_t>(dice.below(0100) |
                                                      (fs::is_directory(status) || dice.below(2) == 0 ? 0700 : 0600)));
        } else if (choice == 2) {
            write_file(root() / ".gitignore", dice.pick(Strings{"*.log\n", "a/\n", "*\n", "b\n!a.txt\n", ""}), 0644);
        } else {
            remove_tree(path);
            if (choice == 3)
                fs::create_directory(path);
            else if (choice == 4)
                fs::create_symlink(dice.pick(Strings{"missing", "../missing", "/nowhere/at/all"}), path);
            else if (choice > 5)
                write_file(path, dice.mutate("one\r\ntwo\nthree\n").substr(0, dice.below(30)),
                           choice == 6 ? 0755 : 0644);
        }
    }

    TempFolder folder_;

public:
    Repository repository;
};

} // namespace

TEST_CASE("revert undoes any damage to any tree, index and HEAD")
{
    constexpr std::uint64_t cases_a_repository = 20;
    // To go straight to a seed that failed, or to share a long search between processes.
    const auto first_seed = parse_number(environment("GIT_SANDBOX_FIRST_SEED")).value_or(0);
    for (auto seed = first_seed; (seed - first_seed) * cases_a_repository < case_count(500); ++seed) {
        Dice dice(seed);
        Playground playground;
        const auto& repository = playground.repository;
        for (std::uint64_t round = 0; round < cases_a_repository; ++round) {
            INFO("seed " << seed << ", round " << round);
            playground.scramble(dice, 6);
            const auto expected = playground.listing();
            const auto before = playground.snapshot(nullptr);
            playground.scramble(dice, 1 + dice.below(10));
            const auto after = playground.snapshot(&before);

            const auto plan = plan_restore(repository, changes_between(after, before), after);
            REQUIRE(plan.conflicts.empty());
            TreeWriter(repository, repository.root()).carry_out(plan);
            REQUIRE(undo_git_state(repository.git(), before.repositories[0], after.repositories[0]));
            REQUIRE(playground.listing() == expected);
        }
    }
}
