#include "git_sandbox/tree/identity.hpp"

#include "git_sandbox/base/file_lock.hpp"

#include <random>

namespace git_sandbox {

namespace {

constexpr const char* identity_file = "sandbox/identity.json";

} // namespace

std::optional<Identity> Identity::at(const fs::path& place)
{
    std::error_code unseen;
    const auto stored = fs::exists(place / identity_file, unseen) ? load_json(place / identity_file) : Json();
    return stored.is_null() ? std::nullopt : std::optional(stored.get<Identity>());
}

Identity Identity::of(const Repository& repository)
{
    const auto& here = repository.git().common_dir;
    const auto lock = FileLock::wait_for(repository.sandbox_folder() / "lock");
    auto identity = at(here);
    if (identity && identity->place == here)
        return *identity;
    const auto left_behind = identity ? at(identity->place) : std::nullopt;
    // The old place can be a link to the new one.
    const bool is_copy = left_behind && left_behind->name == identity->name && !fs::equivalent(identity->place, here);
    if (std::random_device random; !identity || is_copy)
        identity = {fmt::format("{:08x}{:08x}", random(), random()), here};
    identity->place = here;
    save_json(here / identity_file, *identity);
    return *identity;
}

void Identity::name_by_path(const Repository& repository)
{
    const auto& here = repository.git().common_dir;
    if (!at(here))
        save_json(here / identity_file, Identity{here, here, here});
}

std::string Identity::first_path(const fs::path& path) const
{
    const auto inside = relative_within(path, fs::path(place).parent_path());
    return inside ? fs::path(first_place).parent_path() / *inside : path;
}

} // namespace git_sandbox
