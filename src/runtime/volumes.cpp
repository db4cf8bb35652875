#include "git_sandbox/runtime/volumes.hpp"

#include "git_sandbox/base/digest.hpp"

#include <unistd.h>

namespace git_sandbox {

Volumes::Volumes(const Identity& repository, bool is_shared)
    : own_prefix_(fmt::format("git-sandbox-{}-", short_hash(fmt::format("{} {}", ::getuid(), repository.name)))),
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

bool Volumes::is_for_project_files(const std::string& volume) const
{
    const auto usual = standard();
    return std::ranges::find(usual, volume, &Mount::source) == usual.end() &&
           std::ranges::none_of(usual, [&](const Mount& mount) {
               return volume == own_prefix_ + mount.source.substr(standard_prefix_.size());
           });
}

Strings Volumes::existing(const Engine& engine) const
{
    auto names = engine.volumes();
    std::erase_if(
        names, [&](const auto& name) { return !name.starts_with(own_prefix_) && !name.starts_with(standard_prefix_); });
    std::ranges::sort(names);
    return names;
}

} // namespace git_sandbox
