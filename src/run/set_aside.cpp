#include "set_aside.hpp"

#include "git_sandbox/tree/edit.hpp"
#include "git_sandbox/tree/plants.hpp"

namespace git_sandbox {

bool set_aside_plants(const Repository& repository, const Run& run, const fs::path& tree, const View& listing,
                      RunEvents& events)
{
    const auto plants = find_plants(changes_between(run.before(), listing), listing, run.setup().guarded);
    for (const auto& plant : plants) {
        if (has(events.set_aside, plant.path))
            continue;
        events.set_aside.push_back(plant.path);
        events.risks.push_back({"set-aside/" + plant.kind, plant.path, {std::to_string(run.record.id)}});
    }
    if (!plants.empty())
        run.save(events);

    const Mover mover(repository, tree);
    for (const auto& plant : plants) {
        try {
            // After a crash, what is there now is the old version, which has been put back.
            const auto place = run.aside(
                static_cast<std::size_t>(std::ranges::find(events.set_aside, plant.path) - events.set_aside.begin()));
            if (mover.find(place))
                continue;
            mover.move({.path = plant.path}, place);
            // A bare repository stays without its HEAD, since its config is what changed.
            if (const auto* old = run.before().find(plant.path);
                old != nullptr && old->is_stored() && plant.kind != "bare-repository") {
                Merge put_back{{{std::nullopt, *old}}};
                remove_tree(run.folder() / "new");
                Edit::prepare(repository, put_back, run.record.folder()).carry_out(mover);
            }
        } catch (const std::exception& failure) {
            events.risks.push_back({"set-aside/failed", plant.path, {failure.what()}});
        }
    }
    return !plants.empty();
}

} // namespace git_sandbox
