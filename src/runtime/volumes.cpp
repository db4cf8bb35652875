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
                                       {"npm", "~/.npm-global"},
                                       {"pip", "~/.local"},
                                       {"apt-cache", "/var/cache/apt"},
                                       {"apt-lists", "/var/lib/apt/lists"}})
        mounts.push_back({Mount::Kind::volume, standard_prefix_ + name, replace_all(target, "~", agent_home)});
    return mounts;
}

std::vector<Mount> Volumes::for_dependencies(std::size_t slot, const std::string& target, const std::string& seed) const
{
    constexpr std::size_t slots_in_image = 256;
    if (slot >= slots_in_image)
        throw Error(
            fmt::format("the tree has more than {} dependency folders, and each needs a volume", slots_in_image),
            "remove some, or set snapshot.share_dependencies = true");
    const auto name = own_prefix_ + "deps-" + short_hash(repository_.first_path(target));
    // A new volume takes its owner from the image, so it is also mounted on a folder that the agent owns there.
    std::vector<Mount> mounts{{Mount::Kind::volume, name, fmt::format("/var/lib/git-sandbox/volumes/{}", slot)},
                              {Mount::Kind::bare_volume, name, target}};
    if (!seed.empty())
        mounts.push_back({Mount::Kind::read_only, seed, fmt::format("/run/git-sandbox/seeds/{}", slot)});
    return mounts;
}

Strings Volumes::existing(const Engine& engine) const
{
    Strings names;
    const auto listing = output_of(engine.command({"volume", "ls", "--quiet"}));
    for (const auto name : lines(listing))
        if (name.starts_with(own_prefix_) || name.starts_with(standard_prefix_))
            names.emplace_back(name);
    std::ranges::sort(names);
    return names;
}

} // namespace git_sandbox
