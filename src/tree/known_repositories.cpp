#include "git_sandbox/tree/known_repositories.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/log.hpp"

namespace git_sandbox {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownRepository, identity, uses)

namespace {

fs::path file_of(const Identity& identity)
{
    return state_folder() / "repositories" / short_hash(identity.name);
}

} // namespace

KnownRepository KnownRepository::note(const Repository& repository, const Strings& uses)
{
    KnownRepository known;
    try {
        known = {Identity::of(repository), uses};
        const auto stored = load_json(file_of(known.identity));
        append(known.uses, strings_of(member(stored, "uses")));
        sort_unique(known.uses);
        if (stored != Json(known))
            save_json(file_of(known.identity), known);
    } catch (const std::exception& failure) {
        log_line("repositories", failure.what());
    }
    return known;
}

std::vector<KnownRepository> KnownRepository::all()
{
    std::vector<KnownRepository> found;
    std::error_code missing;
    for (const auto& file : fs::directory_iterator(state_folder() / "repositories", missing))
        if (const auto stored = decode_json(read_file(file).value_or("")); stored.is_object())
            found.push_back(stored);
    std::ranges::sort(found, {}, [](const KnownRepository& known) { return known.identity.place; });
    return found;
}

bool KnownRepository::is_gone() const
{
    // One that cannot be looked at may well be there.
    std::error_code unseen;
    if (!fs::exists(identity.place, unseen) && unseen)
        return false;
    const auto there = Identity::at(identity.place);
    return !there || there->name != identity.name;
}

void KnownRepository::forget() const
{
    fs::remove(file_of(identity));
}

} // namespace git_sandbox
