#include "git_sandbox/runtime/volumes.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/error.hpp"

#include <unistd.h>

namespace git_sandbox {

Volumes::Volumes(Identity repository, bool is_shared)
    : repository_(std::move(repository)),
      own_prefix_(fmt::format("git-sandbox-{}-", short_hash(fmt::format("{} {}", ::getuid(), repository_.name)))),
      standard_prefix_(is_shared ? fmt::format("git-sandbox-shared{}-", ::getuid()) : own_prefix_)
{
}

std::vector<Mount> Volumes::standard() const
{
    std::vector<Mount> mounts;
    for (const auto& [name, target] : {std::pair{"home", "~"},
                                       {"claude", "~/.claude"},
                                       {"codex", "~/.codex"},
                                       {"apt-cache", "/var/cache/apt"},
                                       {"apt-lists", "/var/lib/apt/lists"}})
        mounts.push_back({Mount::Kind::volume, standard_prefix_ + name, replace_all(target, "~", agent_home)});
    return mounts;
}

std::vector<Installs> Volumes::in_home()
{
    return {{std::string(agent_home) + "/.npm-global"}, {std::string(agent_home) + "/.local"}};
}

std::vector<Mount> Volumes::for_installs(std::size_t slot, const Installs& place, const InstallOwners& owners) const
{
    constexpr std::size_t most_folders = 256;
    const bool is_in_home = slot < in_home().size();
    if (slot >= most_folders + in_home().size())
        throw Error(fmt::format("the tree has more than {} dependency folders, and each needs a volume", most_folders),
                    "remove some, or set snapshot.share_dependencies = true");
    const auto kind =
        is_in_home ? Strings{"npm", "pip"}[slot] : "deps-" + short_hash(repository_.first_path(place.target));
    const auto name_for = [&](const std::string& owner) {
        return owner.empty() ? (is_in_home ? standard_prefix_ : own_prefix_) + kind
                             : fmt::format("{}{}-for-{}", own_prefix_, kind, owner);
    };
    if (is_in_home && owners.own.empty())
        return {{Mount::Kind::volume, name_for(""), place.target}};
    // A new volume takes its owner from the image, so it is also mounted on a folder that the agent owns there.
    std::vector<Mount> mounts{
        {Mount::Kind::volume, name_for(owners.own), fmt::format("/var/lib/git-sandbox/volumes/{}", slot)},
        {Mount::Kind::bare_volume, name_for(owners.own), place.target}};
    if (!owners.own.empty())
        mounts.push_back({Mount::Kind::read_only_volume, name_for(owners.source),
                          fmt::format("/var/lib/git-sandbox/sources/{}", slot)});
    if (!place.host_folder.empty())
        mounts.push_back({Mount::Kind::read_only, place.host_folder, fmt::format("/run/git-sandbox/seeds/{}", slot)});
    return mounts;
}

void Volumes::remove_copies(const Engine& engine, const std::function<bool(const std::string&)>& is_spent) const
{
    Strings removal{"volume", "rm"};
    for (const auto& name : existing(engine))
        if (const std::string owner(cut(name, "-for-").second); !owner.empty() && is_spent(owner))
            removal.push_back(name);
    if (removal.size() > 2)
        capture(engine.command(removal));
}

Strings Volumes::existing(const Engine& engine) const
{
    Strings names;
    const auto listing = engine.is_cluster() ? "" : output_of(engine.command({"volume", "ls", "--quiet"}));
    for (const auto name : lines(listing))
        if (name.starts_with(own_prefix_) || name.starts_with(standard_prefix_))
            names.emplace_back(name);
    std::ranges::sort(names);
    return names;
}

} // namespace git_sandbox
