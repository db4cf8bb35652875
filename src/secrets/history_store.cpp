#include "history_store.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/json.hpp"
#include "git_sandbox/base/parallel.hpp"

namespace git_sandbox {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HiddenBlob, id, commit, path, content_keys, is_guess, trees)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HistoryStore::Record, packs, edge, hidden, index)

namespace {

std::string name_of_store(const Git& git, const Scanner& scanner, bool scans)
{
    // A shallow clone can gain history beneath the commits that were read.
    return short_hash(fmt::format("{} {} {}",
                                  scans ? scanner.key() + join(scanner.known_values()->marks(), " ") : "unscanned",
                                  scanner.max_file_size, read_file(git.common_dir / "shallow").value_or("")));
}

/// A file for each work tree names the stores that it uses.
void prune_stores(const fs::path& stores, const fs::path& work_tree, const std::string& wanted)
{
    const auto lock = FileLock::wait_for(stores / "lock");
    const auto own = stores / ("used-by-" + short_hash(work_tree.string()));
    const auto latest = std::string(cut(read_file(own).value_or(""), " ").first);
    if (latest == wanted)
        return fs::last_write_time(own, fs::file_time_type::clock::now());
    write_file(own, wanted + " " + latest);
    std::string used;
    for (const auto& file : fs::directory_iterator(stores))
        if (file.is_regular_file() && fs::file_time_type::clock::now() - file.last_write_time() < std::chrono::days(30))
            used += read_file(file).value_or("") + " ";
    for (const auto& store : fs::directory_iterator(stores))
        if (store.is_directory() && !contains(used, store.path().filename().string()) &&
            FileLock::try_take(store.path() / "lock"))
            remove_tree(store);
}

} // namespace

/// The objects of one new pack.
class HistoryStore::Batch {
public:
    Batch(const HistoryStore& store, Record& record) : store_(store), record_(record), stored_(store.objects())
    {
        for (const auto& blob : record.hidden)
            seen_.insert(ObjectId::from_hex(blob.id));
    }

    bool has(const std::string& id) const
    {
        return seen_.contains(ObjectId::from_hex(id)) || stored_.has_seen(ObjectId::from_hex(id));
    }

    Strings missing(Strings ids) const
    {
        std::erase_if(ids, [&](const auto& id) { return has(id); });
        return ids;
    }

    void add_commits(const Strings& tips, const std::string& how_many)
    {
        if (tips.empty())
            return;
        const auto listed = store_.git.run(
            {"rev-list", "--ignore-missing", how_many, "--no-commit-header", "--format=%H %T %P", "--stdin"},
            join(tips, "\n") + "\n");
        for (const auto line : split(listed, "\n")) {
            const auto ids = split(line, " ");
            const auto commit = ObjectId::from_hex(ids.at(0));
            if (store_.is_stopped || !is_new(commit))
                continue;
            blobs_.push_back(Blob::for_message(commit));
            record_.edge[commit.hex()].assign(ids.begin() + 2, ids.end());
            add({"", ObjectId::from_hex(ids.at(1)), commit, {}, tree_mode});
        }
    }

    /// A tag comes once its commit has. A tip can be a tree or a blob too.
    void add_others(const Strings& tips)
    {
        const auto types =
            tips.empty() ? "" : store_.git.run({"cat-file", "--batch-check"}, join(tips, "^{}\n") + "^{}\n");
        for (std::size_t i = 0; const auto line : split(types, "\n")) {
            const auto words = split(line, " ");
            const auto target = ObjectId::from_hex(words.at(0));
            if (words.at(1) == "tree" || words.at(1) == "blob")
                add({"", target, {}, {}, words[1] == "tree" ? tree_mode : file_mode});
            for (auto tag = ObjectId::from_hex(tips.at(i++)); target && has(target.hex()) && is_new(tag);
                 tag =
                     ObjectId::from_hex(store_.users_objects.read(tag).substr(std::string_view("object ").size(), 40)))
                blobs_.push_back(Blob::for_message(tag));
        }
    }

    void add_staged(const GitState& state)
    {
        const auto [inode, size, ctime_ns] = identity_of(store_.git.index_file);
        const bool is_as_read = state.index_file == FileIdentity{inode, size, ctime_ns};
        const auto mark = is_as_read ? fmt::format("{} {} {}", inode, size, ctime_ns) : "";
        if (std::exchange(record_.index, mark) == mark && is_as_read)
            return;
        const auto now = is_as_read ? Index{{}, state.unfinished.conflicts} : read_index(store_.git);
        const auto add_all = [&](const std::vector<IndexEntry>& entries) {
            for (const auto& entry : entries)
                add({entry.path, entry.id, {}, {}, entry.mode});
        };
        add_all(is_as_read ? *state.index : now.entries);
        for (const auto& conflict : now.conflicts)
            add_all(conflict.second);
    }

    /// Names the blobs that have no secret, and records the others.
    void scan(const Wanted& wanted, unsigned workers)
    {
        std::vector<std::optional<HiddenBlob>> hidden(blobs_.size());
        if (store_.scans_)
            parallel_for(
                blobs_.size(),
                [&](std::size_t i) {
                    if (!store_.is_stopped && !is_known_clean(blobs_[i], wanted))
                        hidden[i] = judge(blobs_[i]);
                },
                workers);
        for (std::size_t i = 0; i < blobs_.size(); ++i) {
            if (hidden[i])
                record_.hidden.push_back(std::move(*hidden[i]));
            else
                names += blobs_[i].id.hex() + "\n";
        }
        std::map<ObjectId, HiddenBlob*> by_id;
        for (auto& blob : record_.hidden)
            by_id[ObjectId::from_hex(blob.id)] = &blob;
        for (const auto& tree : by_id.empty() || store_.is_stopped ? std::vector<ObjectId>{} : trees_)
            for (const auto& item : store_.users_objects.read_tree(tree))
                if (const auto found = by_id.find(item.id); found != by_id.end())
                    found->second->trees.push_back(tree.hex());
        std::erase_if(record_.edge, [&](const auto& commit) { return missing(commit.second).empty(); });
    }

    /// For `git pack-objects`.
    std::string names;

private:
    bool is_new(const ObjectId& id)
    {
        return !stored_.has_seen(id) && store_.users_objects.contains(id) && seen_.insert(id).second;
    }

    void add(Blob item)
    {
        if (item.mode == gitlink_mode || seen_.contains(item.id) || !is_new(item.id))
            return;
        if (item.mode != tree_mode)
            return blobs_.push_back(std::move(item));
        names += item.id.hex() + "\n";
        trees_.push_back(item.id);
        for (const auto& inner : store_.users_objects.read_tree(item.id))
            add({join_path(item.path, inner.name), inner.id, item.commit, {}, inner.mode});
    }

    static bool is_known_clean(const Blob& blob, const Wanted& wanted)
    {
        const auto* staged = wanted.listing != nullptr ? wanted.state->staged(blob.path) : nullptr;
        const auto* entry =
            staged != nullptr ? wanted.listing->find(join_path(wanted.state->prefix, blob.path)) : nullptr;
        return entry != nullptr && staged->id == blob.id && entry->has(Entry::scanned_clean) &&
               staged->describes(entry->identity);
    }

    std::optional<HiddenBlob> judge(const Blob& blob) const
    {
        HiddenBlob hidden{blob.id.hex(), blob.commit ? blob.commit.hex() : "", blob.path};
        if (store_.users_objects.size_of(blob.id) > store_.scanner.max_file_size)
            return hidden;
        for (const auto& finding : store_.scanner.scan_addition(
                 blob, store_.users_objects.read(blob.id), [] { return ""; }, Scanner::Purpose::history))
            if (is_hidden_in_history(finding)) {
                hidden.content_keys.push_back(finding.content_key());
                hidden.is_guess &= finding.is_guess;
            }
        sort_unique(hidden.content_keys);
        return hidden.content_keys.empty() ? std::nullopt : std::optional(hidden);
    }

    const HistoryStore& store_;
    Record& record_;
    const ObjectDatabase stored_;
    std::set<ObjectId> seen_;
    std::vector<ObjectId> trees_;
    std::vector<Blob> blobs_;
};

HistoryStore::HistoryStore(Git user_git, const Scanner& own_scanner, const fs::path& stores, bool scans)
    : git(std::move(user_git)), scanner(own_scanner), folder(stores / name_of_store(git, scanner, scans)),
      users_objects(git.common_dir / "objects"), scans_(scans)
{
    // What a partial clone lacks, the agent can fetch as the user would.
    git.environment["GIT_NO_LAZY_FETCH"] = "1";
    git.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
    prune_stores(stores, git.work_tree, folder.filename());
}

HistoryStore::Locked HistoryStore::lock() const
{
    Locked locked{FileLock::wait_for(folder / "lock")};
    auto& record = locked.record;
    if (const auto cached_value = decode_json(read_file(folder / "record.json").value_or("")); cached_value.is_object())
        record = cached_value.get<Record>();
    const auto packs = objects() / "pack";
    if (!std::ranges::all_of(record.packs, [&](const auto& name) { return fs::exists(packs / (name + ".pack")); }))
        record = {};
    fs::create_directories(packs);
    for (const auto& file : fs::directory_iterator(packs))
        if (!has(record.packs, file.path().stem().string()))
            fs::remove(file);
    return locked;
}

std::string HistoryStore::write_pack(const Git& source, const std::string& names) const
{
    // It takes the deltas that there are, and looks for no others. The pack is on the disk before the record names it.
    return "pack-" + std::string(trim(source.run({"-c", "core.packedGitLimit=64m", "-c", "core.packedGitWindowSize=16m",
                                                  "-c", "pack.packSizeLimit=0", "pack-objects", "--quiet", "--window=0",
                                                  "--delta-base-offset", objects() / "pack/pack"},
                                                 names)));
}

/// Each run after a commit adds a pack, and git looks into all of them.
void HistoryStore::join_small_packs(Record& record) const
{
    constexpr std::size_t most_small = 24;
    const auto file = [&](const std::string& name) { return objects() / "pack" / name; };
    const auto small = std::ranges::stable_partition(
        record.packs, [&](const auto& name) { return fs::file_size(file(name + ".pack")) > (4U << 20U); });
    if (small.size() <= most_small)
        return;
    std::string names;
    for (const auto& name : small) {
        const auto listed = git.run({"show-index"}, read_file(file(name + ".idx")).value_or(""));
        for (const auto line : split(listed, "\n"))
            names += fmt::format("{}\n", split(line, " ").at(1));
    }
    auto own = git;
    own.environment["GIT_OBJECT_DIRECTORY"] = objects();
    record.packs.erase(small.begin(), small.end());
    record.packs.push_back(write_pack(own, names));
}

bool HistoryStore::add_some(const Wanted& wanted, std::size_t count, unsigned workers)
{
    auto locked = lock();
    auto& record = locked.record;
    const auto index = record.index;
    Batch batch(*this, record);
    const auto pending = [&] {
        auto ids = wanted.tips;
        for (const auto& commit : record.edge)
            append(ids, commit.second);
        return batch.missing(std::move(ids));
    };
    const auto needed = batch.missing(wanted.needed);
    const auto how_many = fmt::format("-{}", count);
    batch.add_commits(needed, how_many);
    batch.add_commits(batch.missing(needed), "--no-walk");
    batch.add_commits(pending(), how_many);
    batch.add_others(batch.missing(wanted.tips));
    if (wanted.state != nullptr)
        batch.add_staged(*wanted.state);
    const auto hidden = record.hidden.size();
    batch.scan(wanted, workers);
    if (is_stopped || (batch.names.empty() && record.hidden.size() == hidden && record.index == index))
        return false;
    if (!batch.names.empty()) {
        record.packs.push_back(write_pack(git, batch.names));
        join_small_packs(record);
    }
    save_json(folder / "record.json", record);
    return !batch.names.empty() && !pending().empty();
}

} // namespace git_sandbox
