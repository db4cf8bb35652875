#include "git_sandbox/secrets/scanned_history.hpp"

#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/parallel.hpp"
#include "history_masks.hpp"

namespace git_sandbox {
namespace {

/// A merge or a rebase names commits in files of its own, some by a short id.
Strings commits_named_by(const Git& git, const Unfinished& unfinished)
{
    static const Pattern id(R"(\b[0-9a-f]{7,40}\b)");
    std::string words;
    for (const auto& [name, content] : unfinished.files)
        if (!name.ends_with("patch") && !name.ends_with("MSG") && !name.ends_with("message"))
            for (const auto& found : id.find_all(content))
                words += fmt::format("{}^{{commit}}\n", found[0]);
    Strings commits;
    const auto answer = words.empty() ? "" : git.run({"cat-file", "--batch-check=%(objectname)"}, words);
    for (const auto line : split(answer, "\n"))
        if (ObjectId::from_hex(line))
            commits.emplace_back(line);
    return commits;
}

/// Takes out the ids of those that the agent may have after all: accepted, or in a file that it has anyway.
Strings take_shown(const HistoryStore& store, const GitState& state, std::vector<HiddenBlob>& hidden)
{
    std::map<ObjectId, bool> is_staged;
    for (const auto& blob : hidden)
        is_staged[ObjectId::from_hex(blob.id)] = false;
    for (auto entry = state.index->begin(); !hidden.empty() && entry != state.index->end(); ++entry)
        if (const auto found = is_staged.find(entry->id); found != is_staged.end())
            found->second = true;
    Strings shown;
    std::erase_if(hidden, [&](const HiddenBlob& blob) {
        const auto id = ObjectId::from_hex(blob.id);
        const bool is_accepted =
            !blob.content_keys.empty() &&
            std::ranges::all_of(blob.content_keys, [&](const auto& key) { return store.scanner.is_accepted(key); });
        if ((!is_accepted && (!blob.is_guess || !is_staged[id])) || !store.users_objects.contains(id))
            return false;
        shown.push_back(blob.id);
        return true;
    });
    // With its tree replaced, the index would differ from HEAD, and the agent's next commit would hold the mask.
    for (auto& blob : hidden)
        if (is_staged[ObjectId::from_hex(blob.id)])
            blob.trees.clear();
    return shown;
}

} // namespace

ScannedHistory::ScannedHistory(Git git, const Scanner& scanner, const GitState& state, Options options)
    : store_(std::make_unique<HistoryStore>(std::move(git), scanner, options.folder, options.scans)),
      needed_(std::move(options.needed))
{
    needed_.push_back(state.head.hex());
    append(needed_, commits_named_by(store_->git, state.unfinished));
    std::erase_if(needed_, [](const std::string& id) { return !ObjectId::from_hex(id); });
    HistoryStore::Wanted wanted{needed_, needed_, &state, options.listing};
    for (const auto& ref : state.refs)
        wanted.tips.push_back(ref.second.hex());
    sort_unique(wanted.tips);

    const auto until = std::chrono::steady_clock::now() + options.patience;
    do {
        if (!store_->add_some(wanted, 250, worker_count()))
            return;
    } while (std::chrono::steady_clock::now() < until);
    reading_ = std::async(std::launch::async, [this, tips = std::move(wanted.tips)] {
        try {
            // With a pause, in which another process can take the lock.
            do
                std::this_thread::sleep_for(std::chrono::milliseconds(50));
            while (!store_->is_stopped && store_->add_some({tips}, 1000, 1));
        } catch (const std::exception& failure) {
            log_line("history", failure.what());
        }
    });
}

ScannedHistory::~ScannedHistory()
{
    store_->is_stopped = true;
}

ScannedHistory::Given ScannedHistory::give(const GitState& state, const fs::path& objects,
                                           unsigned recent_commits) const
{
    auto locked = store_->lock();
    auto& record = locked.record;
    const ObjectDatabase stored(store_->objects());
    Given given{.hidden = std::move(record.hidden), .is_complete = record.edge.empty()};
    const auto is_scanned = [&](const ObjectId& id) {
        return stored.has_seen(id) || std::ranges::count(given.hidden, id.hex(), &HiddenBlob::id) > 0;
    };
    if (state.head && !is_scanned(state.head))
        throw Error("the scanned history has just been removed", "run the command again");
    auto& history = given.history;
    history.shallow = read_file(store_->git.common_dir / "shallow").value_or("");
    for (const auto& commit : record.edge)
        history.shallow += commit.first + "\n";
    for (const auto& ref : state.refs)
        if (is_scanned(ref.second))
            history.refs.insert(ref);
    given.is_complete &= history.refs.size() == state.refs.size();

    fs::create_directories(objects / "pack");
    for (const auto& file : fs::directory_iterator(store_->objects() / "pack"))
        link_or_copy(file, objects / "pack" / file.path().filename());
    auto shown = take_shown(*store_, state, given.hidden);
    // After a rewrite of history and a gc.
    std::erase_if(given.hidden, [&](const HiddenBlob& blob) {
        return blob.is_message() && !store_->users_objects.contains(ObjectId::from_hex(blob.id));
    });
    auto masked = given.hidden;
    if (recent_commits > 0) {
        const auto lacking = keep_recent(store_->git, objects, history, needed_, recent_commits);
        std::erase_if(masked, [&](const HiddenBlob& blob) { return !lacking.contains(blob.id); });
        std::erase_if(shown, [&](const std::string& id) { return !lacking.contains(id); });
    }
    for (const auto& [id, replacement] : add_masks(*store_, masked, shown, objects)) {
        history.refs["refs/replace/" + id] = replacement;
        if (contains(history.shallow, id))
            history.shallow += replacement.hex() + "\n";
    }
    std::erase_if(given.hidden,
                  [&](const HiddenBlob& blob) { return !store_->users_objects.contains(ObjectId::from_hex(blob.id)); });
    return given;
}

} // namespace git_sandbox
