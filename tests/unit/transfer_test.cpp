#include "git_sandbox/git/private_git_dir.hpp"
#include "git_sandbox/runtime/transfer.hpp"
#include "test.hpp"
#include "test_repo.hpp"

using namespace git_sandbox;

namespace {

/// A folder of this machine as a container's, and the host's copy of it.
class FolderPair final : public Container {
public:
    FolderPair()
    {
        sh("mkdir -p here/sub/deep state outside; cd here; echo one > one; echo two > sub/two; echo three > sub/deep/three; ln -s one link;"
           "echo node_modules > .gitignore; git init -q; touch ../outside/precious; echo mask > ../mask");
        transfer = {{{Mount::Kind::read_write, path("here"), path("there")},
                     {Mount::Kind::read_write, path("mask"), path("there/.env")}},
                    {"node_modules", "vendor"},
                    path("state")};
        send_mounts(transfer.mounts, {{"tar", "-C", "/", "-xzpf", "-"}});
        transfer.note_start(*this);
    }

    fs::path path(const std::string& name) const { return top_.path() / name; }

    std::string sh(const std::string& script) const { return output_of({{"sh", "-ec", script}, {}, top_.path()}); }

    std::string listing(const std::string& side) const
    {
        return sh("cd " + side +
                  R"(; find . -mindepth 1 ! -name .env -printf '%p %y %m %l\n' -type f -exec cksum {} \; | sort)");
    }

    std::optional<Command> set_up(const ContainerSpec& /*spec*/, const Settings& /*settings*/,
                                  const Waiting& /*waiting*/) override
    {
        return {};
    }

    Command exec(const Strings& command, ContainerSpec::Input /*input*/) const override { return {command}; }

    void kill() const override {}

    void remove() override {}

    bool open_files() const override { return fs::exists(path("there")); }

    Command exec_on_files(const Strings& command) const override
    {
        Command local{forged.empty() ? command : Strings{"sh", "-ec", forged}, {}, top_.path()};
        local.arguments[2] = replace_all(local.arguments[2], "/var/lib/git-sandbox", path("guest").string());
        return local;
    }

    std::optional<Command> copy_out(const std::string& /*path*/) const override { return {}; }

    Transfer transfer;
    /// A script that answers in the container's place.
    std::string forged;

private:
    TempFolder top_;
};

} // namespace

TEST_CASE("the host's copy follows each kind of change, and only what changed travels")
{
    const FolderPair pair;
    const auto untouched = identity_of(pair.path("here/.gitignore"));
    for (const auto* script : {"true", "echo more >> one; touch -- '-a b' \"$(printf 'new\\nline\\377')\"",
                               "cp -p sub/two old; echo TWO > sub/two; touch -r old sub/two", "mv sub moved",
                               "rm one; mkdir -p one/inner; touch one/inner/file", "rm -r one; ln -s ../outside one",
                               "rm one; mkdir one; touch one/precious", "chmod 555 moved; chmod 400 old",
                               "echo in a locked folder > moved/two", "chmod 755 moved; rm -r moved ../guest",
                               "ln old twin; mkfifo pipe; mkdir vendor; touch vendor/not-ignored"}) {
        CAPTURE(script);
        const bool was_untouched = identity_of(pair.path("here/.gitignore")) == untouched;
        pair.sh(std::string("cd there; ") + script);
        const bool has_listing = fs::exists(pair.path("guest"));
        pair.transfer.fetch_changes(pair);
        CHECK(pair.listing("here") == pair.listing("there"));
        CHECK((identity_of(pair.path("here/.gitignore")) == untouched) == (was_untouched && has_listing));
    }
    CHECK(pair.sh("ls outside") == "precious\n");
}

TEST_CASE("an ignored dependency folder stays behind, and a mask's edit goes to the mask")
{
    const FolderPair pair;
    pair.sh("mkdir -p there/sub/node_modules/x; echo edited > there/.env");
    CHECK(pair.transfer.fetch_result(pair).empty());
    CHECK(pair.sh("ls here/sub; cat mask; test ! -e here/.env") == "deep\ntwo\nedited\n");
}

TEST_CASE("an answer that is forged or cut short writes nothing outside the copy")
{
    FolderPair pair;
    const auto there = pair.path("there").string();
    pair.sh("ln -s ../outside here/out");
    const auto before = pair.listing("here");
    const auto* list = GENERATE(".gone", ".changed");
    const auto* suffix =
        GENERATE("/..", "/../outside/precious", "/out/precious", "/sub/../../outside/precious", "/./", "", "-other");
    CAPTURE(list, suffix);
    pair.forged = fmt::format(
        R"(mkdir -p forge{0}/out forge{0}/sub forge{0}/../outside; cd forge; echo evil | tee .{0}/out/precious > .{0}/../outside/precious
        touch .gone .changed .unread; printf '%s\0' '{0}{1}' > {2}; tar -cz .)",
        there, suffix, list);
    refusal_of([&] { pair.transfer.fetch_changes(pair); });
    CHECK(pair.sh("ls outside; cat outside/precious") == "precious\n");
    CHECK(pair.listing("here") == before);

    pair.forged = fmt::format(R"(cd forge; printf '%s\0' {}/one > .gone; tar -cz .gone)", there);
    CHECK(contains(refusal_of([&] { pair.transfer.fetch_result(pair); }), "cannot bring the result back"));
    CHECK(pair.listing("here") == before);
}

TEST_CASE("where the container's files are gone, the result is the latest step's")
{
    const FolderPair pair;
    pair.sh("rm -r there");
    CHECK(pair.transfer.fetch_result(pair).at(0).kind == "stopped/files-gone");
    CHECK(fs::exists(pair.path("here/one")));
}

TEST_CASE("a remote engine gets a sound repository of the latest commits, and nothing that only lingers")
{
    const TestRepo repo;
    repo.sh(
        "for i in 1 2 3 4 5; do echo $i > file; git add file; git commit -qm c$i; git tag -am t t$i; done; git branch side HEAD~; git checkout -q HEAD~2;"
        "echo staged > new; git add new; echo lingering | git hash-object -w --stdin");
    const TempFolder scratch;
    const auto folder = scratch.path() / "git";
    const auto borrowed = make_private_git_dir(repo.repository.git(), GitState::read(repo.repository.git(), ""), {},
                                               {folder, scratch.path() / "borrowed", {}, 2});
    fs::create_directories(fs::path(borrowed.at(0).target).parent_path());
    fs::rename(borrowed.at(0).source, borrowed.at(0).target);
    CHECK(
        repo.sh(
            "export GIT_DIR=" + folder.string() +
            "; git fsck; git log --format=%s main; git tag; git show :new; git cat-file --batch-all-objects --batch | grep -ac lingering || true") ==
        "c5\nc4\nc3\nc2\nt2\nt3\nt4\nt5\nstaged\n0\n");
}
