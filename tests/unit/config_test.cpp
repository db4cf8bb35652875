#include "git_sandbox/config/load.hpp"
#include "git_sandbox/config/settings.hpp"
#include "test.hpp"
#include "test_repo.hpp"

using namespace git_sandbox;

namespace {

Layers untrusted(const std::string& text, const std::vector<Flag>& flags = {})
{
    return load_layers(RepositoryConfig{"/nowhere", text}, flags);
}

} // namespace

TEST_CASE("an untrusted repository gets what tightens the sandbox, and nothing else")
{
    for (const auto* text :
         {"network.mode = 'none'", "secrets.mode = 'block'", "container.memory = '1g'", "run.timeout = '1h'",
          "container.sudo = false", "network.deny = ['a.test']", "run.isolate = true"}) {
        const auto layers = untrusted(text);
        CHECK(layers.values().at(std::string(cut(text, " ").first)).origin == ".git-sandbox.toml:1");
        CHECK(layers.withheld().empty());
    }
    for (const auto* text :
         {"network.mode = 'bridge'", "secrets.mode = 'warn'", "container.memory = '64g'", "run.test = 'x'",
          "network.allow = ['a.test']", "image.dockerfile = 'x'", "snapshot.ignored_limit = '1'",
          "snapshot.build_folders = ['src']", "audit.offline = true", "gc.keep_runs = 0"}) {
        const std::string key(cut(text, " ").first);
        CHECK(untrusted(text).at(key) == Layers().at(key));
        CHECK(untrusted(text).withheld().contains(key));
    }
}

TEST_CASE("trust is for one content, with its Dockerfile, in one repository")
{
    const RepositoryConfig config{"/one", "run.test = 'make'", "FROM a"};
    config.trust();
    CHECK(load_layers(config, {}).at("run.test") == "make");
    CHECK_FALSE(RepositoryConfig{"/other", config.text, config.dockerfile}.is_trusted());
    CHECK_FALSE(RepositoryConfig{"/one", config.text + " ", config.dockerfile}.is_trusted());
    CHECK_FALSE(RepositoryConfig{"/one", config.text, "FROM b"}.is_trusted());
}

TEST_CASE("a config file gives the same settings however it is saved")
{
    for (const auto* text :
         {"[network]\nmode = 'none'\n", "\xef\xbb\xbf[network]\r\n  mode=' None '\r\n", "network.mode = \"NONE\""})
        CHECK(Settings::from(untrusted(text)).network.mode == NetworkMode::none);
}

TEST_CASE("a bad key or value is named with its line")
{
    const auto refusal = [](const std::string& text) { return refusal_of([&] { untrusted("\n" + text); }); };
    CHECK(refusal("memory = '1g'") == ".git-sandbox.toml:2: unknown key `memory`");
    CHECK(
        refusal("container.pids = 0").starts_with(".git-sandbox.toml:2: container.pids must be a whole number from 1"));
    CHECK(refusal("[run").starts_with(".git-sandbox.toml:2"));
}

TEST_CASE("a flag beats the profile, and both survive being saved")
{
    const auto layers =
        untrusted("profile = 'strict'", {{"--allow", "network.allow", "a.test"}, {"--cpus", "container.cpus", "1.5"}});
    const auto settings = Settings::from(Layers::load(decode_json(encode_json(layers.save()))));
    CHECK(settings.container.limits.pids == 256);
    CHECK(settings.container.limits.cpus == 1.5);
    CHECK(settings.network.own_hosts == Strings{"a.test"});
}
