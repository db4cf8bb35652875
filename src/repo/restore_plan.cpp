#include "git_sandbox/repo/restore_plan.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/repo/text_diff.hpp"

namespace git_sandbox {

namespace {

using Kind = Entry::Kind;
using Side = std::optional<Entry>;

bool same(const Side& one, const Side& other)
{
    return one && other ? one->same_as(*other) : !one && !other;
}

bool is(const Side& side, Kind kind)
{
    return side && side->kind == kind;
}

bool is_never_entered(const Side& side)
{
    return is(side, Kind::dot_git) || is(side, Kind::closed_folder);
}

class Planner {
public:
    Planner(const Repository& repository, const Snapshot& now) : repository_(repository), now_(now) {}

    RestorePlan plan(const std::vector<Change>& wanted)
    {
        for (const auto& change : wanted)
            consider(change);
        keep_folders_in_use();
        add_missing_folders();
        for (auto& step : steps_)
            plan_.steps.push_back(std::move(step.second));
        sort_unique(plan_.conflicts);
        return std::move(plan_);
    }

private:
    Side current(std::string_view path) const
    {
        const auto* entry = now_.find(path);
        return entry != nullptr ? Side(*entry) : std::nullopt;
    }

    void consider(const Change& change)
    {
        const auto& [from, to] = change;
        const auto now = current(change.path());
        if (same(now, to))
            return;
        if (is_never_entered(to))
            return bring_back_folder(*to);
        if (is_never_entered(now)) {
            if (to && to->kind != Kind::folder)
                plan_.conflicts.push_back(change.path());
            return;
        }
        if (to && (to->kind == Kind::special || (to->has_content() && !to->is_stored()))) {
            if (to->kind != Kind::special)
                plan_.unrecoverable.push_back(change.path());
            if (is(from, to->kind) || !same(now, from) || !now)
                return;
            steps_[change.path()] = {now, std::nullopt};
            return;
        }
        // A path that changes kind is removed first, so a crash can leave it missing.
        const bool is_half_swapped = !now && from && to && from->kind != to->kind;
        const bool only_folders =
            is(now, Kind::folder) ? is(from, Kind::folder) || is(to, Kind::folder) : !now && is(to, Kind::folder);
        if (same(now, from) || is_half_swapped || only_folders)
            steps_[change.path()] = {now, to};
        else if (auto merged = merge(from, now, to))
            steps_[change.path()] = {now, std::move(merged)};
        else if (change.latest().standing != Entry::Standing::generated)
            plan_.conflicts.push_back(change.path());
    }

    void bring_back_folder(const Entry& folder)
    {
        const auto moved =
            std::ranges::find_if(now_.entries, [&](const Entry& entry) { return entry.same_as(folder); });
        if (moved != now_.entries.end() && folder.kind == Kind::closed_folder)
            plan_.moves.emplace_back(moved->path, folder.path);
        else if (now_.find(folder.path) == nullptr)
            plan_.unrecoverable.push_back(folder.path);
    }

    Side merge(const Side& base, const Side& ours, const Side& theirs) const
    {
        if (!is(base, Kind::file) || !is(ours, Kind::file) || !is(theirs, Kind::file))
            return std::nullopt;
        Entry merged = *theirs;
        if (ours->permissions != base->permissions)
            merged.permissions = ours->permissions;
        if (ours->same_content(*base) || ours->same_content(*theirs))
            return merged;
        for (const auto* side : {&*base, &*ours, &*theirs})
            if (!side->is_stored() || side->identity.size > large_file_size)
                return std::nullopt;
        const auto text = merge_text(repository_.read(*base), repository_.read(*ours), repository_.read(*theirs));
        return text ? Side(repository_.with_content(merged, *text)) : std::nullopt;
    }

    bool will_go(const Entry& entry) const
    {
        const auto step = steps_.find(entry.path);
        if (step != steps_.end())
            return !step->second.after;
        return std::ranges::any_of(plan_.moves, [&](const auto& move) { return move.first == entry.path; });
    }

    /// A folder that holds someone's later work stays. It is a conflict only where a file needs its place.
    void keep_folders_in_use()
    {
        for (auto step = steps_.end(); step != steps_.begin();) {
            const auto& [path, change] = *--step;
            if (!is(change.before, Kind::folder) || is(change.after, Kind::folder))
                continue;
            auto inner = std::ranges::lower_bound(now_.entries, path + "/", {}, &Entry::path);
            while (inner != now_.entries.end() && is_within(inner->path, path) && will_go(*inner))
                ++inner;
            if (inner == now_.entries.end() || !is_within(inner->path, path))
                continue;
            if (change.after)
                plan_.conflicts.push_back(path);
            step = steps_.erase(step);
        }
    }

    void add_missing_folders()
    {
        Strings written;
        for (const auto& [path, change] : steps_)
            if (change.after)
                written.push_back(path);
        for (const auto& path : written) {
            for (std::string folder(parent_folder(path)); !folder.empty();
                 folder = std::string(parent_folder(folder))) {
                const auto step = steps_.find(folder);
                const auto there = step != steps_.end() ? step->second.after : current(folder);
                if (is(there, Kind::folder))
                    break;
                if (there)
                    plan_.conflicts.push_back(folder);
                else
                    steps_[folder] = {current(folder),
                                      Entry{.path = folder, .permissions = 0755, .kind = Kind::folder}};
            }
        }
    }

    const Repository& repository_;
    const Snapshot& now_;
    std::map<std::string, Change> steps_;
    RestorePlan plan_;
};

} // namespace

RestorePlan plan_restore(const Repository& repository, const std::vector<Change>& wanted, const Snapshot& now)
{
    return Planner(repository, now).plan(wanted);
}

} // namespace git_sandbox
