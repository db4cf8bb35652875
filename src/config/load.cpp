#include "git_sandbox/config/load.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/files.hpp"

namespace git_sandbox {

namespace {

fs::path trust_record(const RepositoryConfig& config)
{
    return state_folder() / "trusted" /
           sha256_hex(sha256_hex(config.repository.string()) + sha256_hex(config.text) + config.dockerfile);
}

Layers::Values saved_hosts()
{
    const auto text = decode_text(read_file(saved_hosts_path()).value_or(""));
    auto hosts = Json::array();
    for (const auto line : lines(text))
        if (const auto host = trim(cut(line, "#").first); !host.empty())
            hosts.push_back(host);
    if (hosts.empty())
        return {};
    return {{"network.allow", {hosts, saved_hosts_path().string()}}};
}

} // namespace

bool RepositoryConfig::is_trusted() const
{
    return fs::exists(trust_record(*this));
}

void RepositoryConfig::trust() const
{
    write_file(trust_record(*this), repository.string() + "\n");
}

fs::path user_config_path()
{
    return config_folder() / "config.toml";
}

fs::path saved_hosts_path()
{
    return config_folder() / "allowed-hosts";
}

Layers load_layers(const std::optional<RepositoryConfig>& repository, const std::vector<Flag>& flags)
{
    Layers layers;
    if (const auto text = read_file(user_config_path()))
        layers.add(layers.parse(*text, user_config_path().string()), Layers::Source::user);
    layers.add(saved_hosts(), Layers::Source::user);
    if (repository)
        layers.add(layers.parse(repository->text, repository_config_name), repository->is_trusted()
                                                                               ? Layers::Source::trusted_repository
                                                                               : Layers::Source::untrusted_repository);

    add_flags(layers, flags, Profile::apply);
    return layers;
}

void add_flags(Layers& layers, const std::vector<Flag>& flags, Profile profile)
{
    const auto add_flag = [&](const Flag& flag) {
        const auto [tool, version] = cut(flag.value, "@");
        const auto key = flag.key == "tools" ? "tools." + lowercase(tool) : flag.key;
        layers.add({{key, layers.parse_flag(key, flag.key == "tools" ? std::string(version) : flag.value, flag.name)}},
                   Layers::Source::user);
    };
    for (const auto& flag : flags)
        if (flag.key == "profile")
            add_flag(flag);
    if (profile == Profile::apply || std::ranges::find(flags, "profile", &Flag::key) != flags.end())
        layers.apply_profile(layers.at("profile"));
    for (const auto& flag : flags)
        add_flag(flag);
}

} // namespace git_sandbox
