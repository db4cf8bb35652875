#include "screen_work_tree.hpp"

#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/run/tree_checks.hpp"
#include "tools.hpp"

namespace git_sandbox {

std::pair<View, Screened> screen_work_tree(const Repository& repository, Journal& journal, const RunInputs& inputs,
                                           const Backend& backend, Backend::Build build, User& user)
{
    // Beside a live run the tree is in an agent's hands, and only what was there before it can be trusted.
    const auto neighbour = journal.live_in_tree();
    const auto* base = neighbour && neighbour->has_view("before") ? &neighbour->before() : nullptr;
    auto listing = survey_work_tree(repository, journal, inputs, base, user);
    const auto root = open_file(repository.root(), O_RDONLY | O_DIRECTORY);
    const auto read = [&](const Entry& entry) {
        const auto file = open_regular_beneath(root.get(), entry.path);
        return file ? read_all(file.get()) : "";
    };
    auto provided = provide_tools(backend, listing, repository.prefix(), read, build, user);
    if (provided.has_installed)
        listing = survey_work_tree(repository, journal, inputs, base, user);
    const auto uncommitted = check_uncommitted(repository.git(), listing, inputs.settings.run, user);
    Screened screened{screen_secrets(repository, inputs, listing, uncommitted, user), std::move(provided.tools),
                      listing.repositories.front().unfinished.command()};
    return {std::move(listing), std::move(screened)};
}

} // namespace git_sandbox
