#include "git_sandbox/config/batch_file.hpp"
#include "git_sandbox/review/changed_tests.hpp"
#include "test.hpp"
#include "test_repo.hpp"

using namespace git_sandbox;

namespace {

std::vector<Task> tasks_in(const std::string& text)
{
    const TempFolder folder;
    write_file(folder.path() / "tasks.toml", text);
    return read_batch_file(folder.path() / "tasks.toml", Settings::from(Layers()).agents, 1);
}

} // namespace

TEST_CASE("a batch file's tasks take what they lack from its top, however it was saved")
{
    const std::string clean =
        "agent = 'Claude'\ncopies = 2\n[[task]]\nprompt = \"\"\"\n-a {arguments}\nb\"\"\"\narguments = ['--model', 'x']\n[[task]]\ncommand = 'make'\ntest = ''\ncopies = 3\n";
    const bool is_from_windows = GENERATE(false, true);
    const auto tasks = tasks_in(is_from_windows ? "\xef\xbb\xbf" + replace_all(clean, "\n", "\r\n") : clean);
    REQUIRE(tasks.size() == 2);
    CHECK(std::tuple(tasks[0].name, tasks[0].copies, tasks[0].test.has_value()) == std::tuple("claude", 2U, false));
    CHECK(tasks[0].arguments == Strings{"--model", "x", "-p", "--", "-a {arguments}\nb"});
    CHECK(std::tuple(tasks[1].name, tasks[1].copies, tasks[1].test.has_value()) == std::tuple("run", 3U, true));
}

TEST_CASE("a fault in a batch file is named with its place")
{
    for (const auto& [text, words] : std::map<std::string, std::string>{
             {"", "it has no task"},
             {"[task]\nprompt = 'a'", "written [[task]]"},
             {"[[task]]\ncommand = 'a'\n[[task]]\nPrompt = 'a'", "task 2: unknown key `Prompt`"},
             {"[[task]]\nprompt = 'a'", "task 1: it names no agent"},
             {"[[task]]\nprompt = 'a'\ncommand = 'b'", "either a prompt or a command"},
             {"[[task]]\ncommand = 'a'\ncopies = 0", "`copies` must be a number"},
             {"[[task]]\nprompt = \n", "line 2"},
             {std::string(2 << 20, ' '), "larger than 1 MiB"}}) {
        CAPTURE(words);
        CHECK(contains(refusal_of([&, saved = text] { tasks_in(saved); }), words));
    }
}

TEST_CASE("a run has changed the tests where it touches one, or what the test command goes by")
{
    TestRepo repo;
    repo.sh(
        R"(mkdir -p tests src; touch tests/a.js src/a.js src/latest.js check.sh Makefile; echo '{"scripts": {"test": "tap"}}' > package.json; git add -A; git commit -qm files)");
    const auto changed_by = [&](const std::string& script, const std::string& command) {
        const auto id = repo.run(script, TestRepo::Isolated::yes);
        auto review = repo.review(id);
        review.test_command = command;
        return changed_tests(repo.repository, repo.journal.find(id).value(), review);
    };
    CHECK(
        changed_by(
            R"(echo x | tee src/* check.sh Makefile; echo '{"scripts": {"test": "tap"}, "version": "2"}' > package.json)",
            "npm test")
            .empty());
    CHECK(changed_by("rm tests/a.js; touch src/a.spec.js conftest.py", "") ==
          Strings{"conftest.py", "src/a.spec.js", "tests/a.js"});
    CHECK(changed_by(R"(echo x | tee check.sh Makefile; echo '{"scripts": {"test": "true"}}' > package.json)",
                     "make&&./check.sh; npm test") == Strings{"Makefile", "check.sh", "package.json"});
}
