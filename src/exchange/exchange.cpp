#include "git_sandbox/exchange/exchange.hpp"

#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/system.hpp"
#include "git_sandbox/exchange/as_shown.hpp"
#include "git_sandbox/git/private_git_dir.hpp"
#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/journal/transaction.hpp"
#include "git_sandbox/review/gate.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/secrets/merge_by_line.hpp"
#include "git_sandbox/tree/swap.hpp"
#include "incoming_changes.hpp"
#include "leftovers.hpp"
#include "steps.hpp"
#include "tree_watch.hpp"
#include "users_history.hpp"

#include <ranges>

namespace git_sandbox {
namespace {

using Clock = std::chrono::steady_clock;

/// One that the gate did not give, and that can pass by itself.
bool is_passing(Hold hold)
{
    return hold >= Hold::conflict;
}

/// `merge_sides`, by line where all three are masks, and in the objects where both sides may be.
std::optional<Side> merged(const Repository& repository, const Side& base, const Side& ours, const Side& theirs)
{
    const auto is_mask = [](const Side& side) { return side && side->has(Entry::masked); };
    if (is_mask(base) && is_mask(ours) && is_mask(theirs) && !same(base, theirs) && !same(base, ours))
        return repository.with_content(
            *ours, merge_by_line(repository.read(*base), repository.read(*theirs), repository.read(*ours)).text);
    auto result = merge_sides(repository, base, ours, theirs);
    if (!result || !*result || !ours || !theirs || !ours->has_content())
        return result;
    auto& entry = **result;
    entry.flags |= (ours->flags | theirs->flags) & (Entry::secret | Entry::masked);
    if (entry.storage != ours->storage && ours->storage == theirs->storage && !entry.must_be_private()) {
        repository.objects().write("blob", repository.read(entry));
        entry.storage = Entry::Storage::repository;
    }
    return result;
}

bool is_empty_folder(const View& view, const std::string& path)
{
    return is_folder(view.side(path)) && all_below(view.entries, path).empty();
}

} // namespace

Exchange::Exchange(const Repository& repository, const RunInputs& inputs, Run& run, OpenCopy* open)
    : repository_(repository), inputs_(inputs), journal_(repository, nobody_), run_(run), setup_(run_.setup()),
      open_(open), before_(run.take("before")),
      incoming_(open != nullptr ? std::make_unique<IncomingChanges>(repository, inputs, run_, *open) : nullptr),
      steps_(std::make_unique<Steps>(repository, inputs, run_)),
      tree_(run.record.is_isolated ? nullptr : std::make_unique<TreeWatch>(repository, inputs, run_, run.take("start")))
{
    catch_up();
    std::vector<Change> changes;
    for (const auto& [path, touched] : ledger_.paths)
        if (!same(before_.side(path), touched.in_copy))
            changes.push_back({before_.side(path), touched.in_copy});
    change_copy(changes);
}

void Exchange::change_copy(const std::vector<Change>& changes)
{
    if (!changes.empty())
        copy_ = with_changes(copy_ ? std::move(*copy_) : View{before_.entries}, changes);
}

Exchange::~Exchange() = default;

/// `apply` may have brought held files out.
void Exchange::catch_up()
{
    if (const auto now = identity_of(Ledger::file_of(run_)); std::exchange(ledger_seen_, now) != now)
        ledger_ = Ledger::of(run_);
}

void Exchange::save_ledger()
{
    if (!is_ledger_changed_)
        return;
    ledger_.save(run_);
    is_ledger_changed_ = false;
    ledger_seen_ = identity_of(Ledger::file_of(run_));
}

void Exchange::inherit(const std::vector<Change>& changes)
{
    if (!changes.empty())
        record({}, changes);
}

bool Exchange::take_up()
{
    const auto& facts = open_->copy.facts;
    const auto& listing = open_->listing();
    // What has come since the listing was saved is read again, and shows as gone where it is.
    std::vector<Change> later;
    for (const auto& entry : copy().entries)
        if (listing.find(entry.path) == nullptr && (entry.is_stored() || !entry.has_content()))
            later.push_back({std::nullopt, Entry{.path = entry.path, .kind = entry.kind}});
    open_->know(with_changes(listing, later).entries);
    incoming_->look(IncomingChanges::Moment::last);
    // A copy of which nothing is as we knew it has been lost, and that is no deletion.
    if (facts.run == run_.record.id && std::ranges::any_of(listing.entries, [&](const Entry& entry) {
            return entry.has_content() && !incoming_->is_unread(entry.path);
        }))
        return true;
    incoming_.reset();
    open_ = nullptr;
    return false;
}

bool Exchange::is_due()
{
    return !has_looked_ || (!inputs_.settings.run.read_only && open_->link.has_changed()) ||
           (retry_at_ ? Clock::now() > *retry_at_ : tree_ && tree_->is_due());
}

void Exchange::record(Step step, const std::vector<Change>& changes)
{
    for (const auto& [old, now] : changes) {
        const auto& path = (now ? now : old)->path;
        const auto [place, is_new] = ledger_.paths.try_emplace(path, Touched{old, old, old});
        auto& touched = place->second;
        // Where the user has edited the agent's own lines, only what the agent does now is added to its version.
        const auto own =
            same(before_.side(path), old) ? std::make_optional(now) : merged(repository_, old, touched.agents, now);
        touched.is_entangled = !own || (touched.is_entangled && !same(before_.side(path), old));
        touched.agents = own.value_or(now);
        touched.in_copy = now;
        touched.hold = Hold::none;
        is_ledger_changed_ = true;
    }
    change_copy(changes);
    if (incoming_)
        incoming_->settle();
    steps_->add(std::move(step), before_, copy(), changes, setup_.guarded);
    save_ledger();
}

void Exchange::take_agents_work(Step step, bool is_last)
{
    const auto moment = is_last ? IncomingChanges::Moment::last : IncomingChanges::Moment::step;
    // The copy still has to be listed, since it takes an edit only to a file that is as it last saw it.
    if (inputs_.settings.run.read_only && open_ != nullptr)
        return void(open_->link.list(CopyLink::Watch::no));
    if (!incoming_ || !incoming_->look(moment))
        return;
    auto changes = incoming_->take(before_, copy(), moment);
    // After a crash, some of them are the user's.
    std::erase_if(ledger_.arriving, [&](const Arriving& edit) {
        const auto* change = find_by_path(changes, edit.path);
        return change == nullptr || !same(change->after, edit.merged);
    });
    std::erase_if(changes,
                  [&](const Change& change) { return find_by_path(ledger_.arriving, change.path()) != nullptr; });
    accept(std::exchange(ledger_.arriving, {}));
    save_before();
    record(std::move(step), changes);
}

Hold Exchange::reason_to_wait() const
{
    const auto& known = before_.repositories.front();
    if (has_other_history(repository_.git(), known, tree_->view().repositories.front()))
        return Hold::users_history;
    try {
        return has_other_history(private_git_dir(run_.folder(), 0), known) ? Hold::agents_history : Hold::none;
    } catch (const Error&) {
        return Hold::none; // The end of the run tells of a git directory that cannot be read.
    }
}

void Exchange::send_users_edits()
{
    const auto& masking = tree_->masking;
    auto& arriving = ledger_.arriving;
    arriving.clear();
    std::erase_if(tree_->changed, [&](const std::string& path) {
        const auto* real = tree_->view().find(path);
        left_out_.erase(path);
        if (has(masking.left_out, path))
            left_out_[path] = {"left-out", path, {}, false};
        if (real != nullptr && real->has_content() &&
            (!real->is_stored() || real->has(Entry::unsettled) || left_out_.contains(path)))
            return true;
        const auto users = real != nullptr ? as_shown(repository_, inputs_, *real, masking.masks) : Side();
        const auto known = ledger_.paths.find(path);
        auto* touched = known != ledger_.paths.end() ? &known->second : nullptr;
        const auto common = touched != nullptr ? touched->in_tree : before_.side(path);
        if (same(users, common))
            return true;
        if (touched != nullptr && same(users, touched->in_copy)) {
            touched->in_tree = users;
            return is_ledger_changed_ = true;
        }
        // On a conflict the user's file stays out, and the agent's is held.
        if (auto both = merged(repository_, common, users, touched != nullptr ? touched->in_copy : common))
            arriving.push_back({path, users, std::move(*both)});
        else if (is_empty_folder(copy(), path))
            arriving.push_back({path, users, users});
        return false;
    });
    if (arriving.empty())
        return;

    for (const auto& edit : arriving) {
        if (!edit.merged || !edit.merged->has(Entry::masked) || has(setup_.masked, edit.path))
            continue;
        setup_.masked.push_back(edit.path);
        run_.save(setup_);
        const auto& prefix = before_.repository_of(edit.path).prefix;
        open_->link.run({"sh", "-c", R"(printf '%s\n' "$0" >> "$1")",
                         exclude_pattern(trim(edit.path.substr(prefix.size()), "/")),
                         join_path(prefix, ".git/info/exclude")});
    }
    is_ledger_changed_ = true;
    save_ledger();
    const auto written = open_->link.put(CopyLink::Moment::live, [&](wire::Channel& channel) {
        for (const auto& edit : std::views::reverse(arriving))
            if (!edit.merged)
                channel.put_item(edit.path, {});
        for (const auto& edit : arriving)
            if (edit.merged)
                put_stored(channel, repository_, *edit.merged);
    });
    std::set<std::string> refused;
    for (const auto& item : written.items) {
        const auto* edit = find_by_path(arriving, item.path);
        // A folder that still holds something of the agent's stays, and nobody needs to know.
        if (edit != nullptr && item.facts.has(wire::Facts::refused) &&
            (edit->merged || !is_folder(copy().side(item.path))))
            refused.insert(item.path);
        else if (edit != nullptr && !item.facts.has(wire::Facts::refused))
            open_->note(item, edit->merged ? edit->merged->id : ObjectId{});
    }
    std::erase_if(arriving, [&](const Arriving& edit) { return refused.contains(edit.path); });
    accept(std::exchange(arriving, {}));
}

void Exchange::accept(const std::vector<Arriving>& edits)
{
    std::vector<Change> to_before;
    std::vector<Change> to_copy;
    for (const auto& [path, users, both] : edits) {
        const auto old = before_.side(path);
        auto rebased = std::make_optional(users);
        if (const auto known = ledger_.paths.find(path); known != ledger_.paths.end()) {
            // Taking the agent's edit back, or putting it back, as `git stash` and `git stash pop` do, changes neither.
            auto& touched = known->second;
            const bool is_toggle = same(users, old) || same(users, touched.agents);
            rebased = is_toggle ? std::nullopt : merged(repository_, touched.in_tree, users, old);
            const auto own = rebased ? merged(repository_, touched.in_tree, users, touched.agents) : std::nullopt;
            if (own)
                touched.agents = *own;
            else if (rebased && !same(*rebased, both))
                rebased.reset();
            touched = {touched.agents, both, users, Hold::none, touched.is_entangled};
        }
        if (rebased && !same(old, *rebased))
            to_before.push_back({old, *rebased});
        if (!same(copy().side(path), both))
            to_copy.push_back({copy().side(path), both});
        steps_->note_users_edit(path);
        if (tree_)
            tree_->changed.erase(path);
        is_ledger_changed_ = true;
    }
    if (!copy_ && !ledger_.paths.empty() && !edits.empty())
        copy_ = View{before_.entries};
    if (copy_)
        change_copy(to_copy);
    if (!to_before.empty())
        before_ = with_changes(std::move(before_), to_before);
    is_before_changed_ |= !to_before.empty();
}

void Exchange::send_users_commits()
{
    auto& known = before_.repositories.front();
    const auto& now = tree_->view().repositories.front();
    if (now.head_ref != known.head_ref || known.unfinished || !now.head || now.head == known.head)
        return;
    // Before the agent's branch moves, so that no crash can make them the agent's commits.
    if (const auto ref = ref_for_users_commits(known); known.ref(ref) != now.head) {
        if (now.head == unsent_ || has_secret_in_commits(repository_, inputs_, known, now)) {
            unsent_ = now.head;
            left_out_[".git"] = {"left-out/commits", ".git", {}, false};
            return;
        }
        left_out_.erase(".git");
        send_commits(repository_, run_, *open_, known, now.head);
        known.refs[ref] = now.head;
        is_before_changed_ = true;
        save_before();
    }
    if (!advance_agents_branch(run_, *open_, known, now.head))
        return;
    known.set_ref(known.head_ref, now.head);
    known.refs.erase("");
    known.index = now.index;
    known.index_file = {};
    is_before_changed_ = true;
    // So that our own copy of its refs has moved too.
    take_agents_work({.label = run_.progress().label}, false);
}

void Exchange::save_before()
{
    if (!is_before_changed_)
        return;
    if (!has_start_ref_ && !repository_.git().resolve(run_.ref("start")))
        repository_.git().update_refs(
            {{run_.ref("start"), repository_.git().resolve(before_.commit.hex() + "^{tree}")}});
    has_start_ref_ = true;
    keep_snapshot(repository_, inputs_, run_, "before", before_);
    is_before_changed_ = false;
}

void Exchange::check_at_gate()
{
    std::vector<Change> changes;
    for (auto& [path, touched] : ledger_.paths)
        if (touched.is_pending() && (touched.hold == Hold::none || is_passing(touched.hold))) {
            changes.push_back({touched.in_tree, touched.in_copy});
            is_ledger_changed_ |= std::exchange(touched.hold, Hold::none) != Hold::none;
        }
    if (changes.empty())
        return;
    // The user may have set up a hook since.
    const auto known = setup_.guarded.size();
    append(setup_.guarded, guarded_paths(repository_, before_.repositories));
    sort_unique(setup_.guarded);
    if (setup_.guarded.size() != known)
        run_.save(setup_);
    for (const auto& [path, hold] : reasons_to_hold(repository_, inputs_, setup_, copy(), changes))
        ledger_.paths.at(path).hold = hold;
    is_ledger_changed_ = true;
}

void Exchange::bring_out(bool is_last)
{
    auto changes = ledger_.pending();
    std::erase_if(changes, [&](const Change& change) { return ledger_.paths.at(change.path()).hold != Hold::none; });
    // A new folder comes with its first file, or at the end if it has none.
    std::set<std::string_view> needed;
    std::set<std::string_view> waiting;
    for (const auto& [path, touched] : ledger_.paths)
        for (auto folder = parent_folder(path);
             touched.is_pending() && touched.in_copy && !is_folder(touched.in_copy) && !folder.empty();
             folder = parent_folder(folder))
            (touched.hold == Hold::none ? needed : waiting).insert(folder);
    std::erase_if(changes, [&](const Change& change) {
        return !change.before && is_folder(change.after) && !needed.contains(change.path()) &&
               (!is_last || waiting.contains(change.path()));
    });

    is_ledger_changed_ |= !changes.empty();
    const auto hold = [&](const Strings& paths, Hold reason) {
        return std::erase_if(changes, [&](const Change& change) {
            const bool is_held = is_within_any(change.path(), paths);
            if (is_held)
                ledger_.paths.at(change.path()).hold = reason;
            return is_held;
        });
    };
    auto merge = merge_changes(repository_, changes, tree_->view(), {});
    while (hold(merge.conflicts, Hold::conflict) > 0)
        merge = merge_changes(repository_, changes, tree_->view(), {});
    for (const auto* paths : {&merge.left_alone, &merge.damaged, &merge.unrecoverable})
        hold(*paths, Hold::unwritten);

    const auto left = swap_into_tree(repository_, merge.changes,
                                     run_.folder() / "replaced" / std::to_string(file_clock_ns(run_.folder())));
    for (const auto& change : changes) {
        auto& touched = ledger_.paths.at(change.path());
        // A folder stays for what it holds, such as the user's dependencies.
        const bool stays = is_folder(change.before) && !change.after && is_folder(tree_->view().side(change.path())) &&
                           find_by_path(merge.changes, change.path()) == nullptr;
        if (left.contains(change.path()))
            touched.hold = Hold::unwritten;
        else if (!stays)
            touched.in_tree = touched.in_copy;
        // What a merge has added is the user's, and still has to go in.
        tree_->changed.insert(change.path());
    }
    if (!left.empty())
        retry_at_ = Clock::now() + std::chrono::seconds(1);
}

void Exchange::exchange_with_tree()
{
    const auto has_work = [&] {
        return !is_last_ ||
               std::ranges::any_of(ledger_.paths, [](const auto& item) { return item.second.is_pending(); });
    };
    if (!tree_ || !has_work())
        return;
    // Never for long: `apply` takes this lock and the timeline's in the other order, and a commit waits for its
    // message.
    auto lock = try_lock_tree(repository_, journal_);
    for (int tries = 0; !lock && is_last_ && tries < 10; ++tries)
        lock = try_lock_tree(repository_, journal_);
    retry_at_ = Clock::now() + std::chrono::milliseconds(500);
    const auto reason = lock && tree_->look() ? reason_to_wait() : Hold::unwritten;
    if (reason != Hold::unwritten)
        retry_at_.reset();
    if (reason == Hold::none && open_ != nullptr) {
        send_users_edits();
        if (!is_last_)
            send_users_commits();
        save_before();
    }
    check_at_gate();
    // A crash must not leave a file in the work tree that the ledger does not know for the agent's.
    save_ledger();
    if (reason == Hold::none)
        bring_out(is_last_);
    for (auto& [path, touched] : ledger_.paths)
        if (touched.is_pending() && touched.hold == Hold::none)
            touched.hold = reason;
    is_ledger_changed_ |= !ledger_.paths.empty() && reason != Hold::none;
    save_ledger();
}

void Exchange::announce()
{
    auto held = ledger_.held();
    std::erase_if(held, [](const HeldFile& file) {
        return has(std::array{Hold::none, Hold::ignored, Hold::unwritten}, file.reason);
    });
    Strings lines;
    for (const auto& file : held)
        lines.push_back(file.path + describe(file.reason));
    if (std::exchange(announced_, lines) != lines && on_held)
        on_held(held);
}

void Exchange::step(const Label& label)
{
    const auto lock = Timeline(run_).lock();
    has_looked_ = true;
    catch_up();
    take_agents_work({.label = label}, false);
    exchange_with_tree();
    announce();
    // Steps run on many threads, and each thread's heap would keep the room for a listing of the whole tree.
    give_back_free_memory();
}

Strings Exchange::go_back(const Label& label, unsigned from, unsigned to)
{
    const Run as_it_is(repository_.sandbox_folder(), run_.record);
    const Timeline timeline(as_it_is);
    const auto lock = timeline.lock();
    catch_up();
    const auto merge = merge_changes(
        repository_, changes_between(timeline.view_at(repository_, from), timeline.view_at(repository_, to)), copy(),
        {.named = {""}});
    if (!merge.conflicts.empty())
        throw Error(fmt::format("cannot revert run {}: it conflicts with later edits to {}. Nothing was changed",
                                run_.record.id, join_some(merge.conflicts, 20)));
    const auto written = open_->link.put(CopyLink::Moment::live, [&](wire::Channel& channel) {
        for (const auto& change : std::views::reverse(merge.changes))
            if (!change.after)
                channel.put_item(change.path(), {});
        for (const auto& change : merge.changes)
            if (change.after)
                put_stored(channel, repository_, *change.after);
    });
    std::vector<Change> made;
    for (const auto& item : written.items)
        if (const auto* change = find_by_path(merge.changes, item.path);
            change != nullptr && !item.facts.has(wire::Facts::refused)) {
            open_->note(item, change->after ? change->after->id : ObjectId{});
            made.push_back(*change);
        }
    std::ranges::sort(made, {}, &Change::path);
    record({.label = label, .back_to = to}, made);
    exchange_with_tree();
    announce();
    Strings paths;
    for (const auto& change : content_changes(made, true))
        paths.push_back(change.path());
    return paths;
}

void Exchange::write_views(RunEvents& events)
{
    save_before();
    const auto changes = ledger_.changes_from(before_);
    for (const auto& change : changes)
        if (ledger_.paths.at(change.path()).is_entangled && change.of_content())
            events.entangled.push_back(change.path());
    if (tree_)
        save_held(run_.folder(), ledger_.held());
    run_.save(events);
    copy_.reset();
    const auto& git = repository_.git();
    if (changes.empty()) {
        git.update_refs({{run_.ref("after"), before_.commit}});
        link_or_copy(run_.view_file("before"), run_.view_file("after"));
    } else {
        tree_.reset();
        auto after = with_changes(before_, changes);
        keep_snapshot(repository_, inputs_, run_, "after", after);
        run_.hold("after", std::move(after));
    }
    run_.hold("before", std::move(before_));
    if (fs::remove(run_.view_file("tree")))
        git.update_refs({{run_.ref("tree"), {}}, {run_.ref("tree-index"), {}}});
}

void Exchange::finish(const Label& label, RunEvents& events)
{
    const auto lock = Timeline(run_).lock();
    is_last_ = true;
    catch_up();
    take_agents_work({.label = label}, true);
    try {
        exchange_with_tree();
    } catch (const Error& failure) {
        log_line("exchange", failure.what());
        for (auto& item : ledger_.paths)
            item.second.hold = item.second.hold == Hold::none ? Hold::unwritten : item.second.hold;
    }
    for (const auto* findings : {&left_out_, incoming_ ? &incoming_->findings : nullptr})
        for (const auto& item : findings != nullptr ? *findings : std::map<std::string, Finding>{})
            events.risks.push_back(item.second);
    if (incoming_) {
        set_aside_incoming(repository_, run_, incoming_->set_aside, events);
        note_what_stays(inputs_.settings, run_, *open_, copy(), events);
    }
    write_views(events);
}

} // namespace git_sandbox
