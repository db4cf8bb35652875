#include "git_sandbox/secrets/history_scan.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/json.hpp"

namespace git_sandbox {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HistoryScan::Found, rule, commit, path, blob, content_key)

struct HistoryScan::Progress {
    /// The commits that `from` reaches and `until` does not.
    struct Stretch {
        Strings from;
        Strings until;
        NLOHMANN_DEFINE_TYPE_INTRUSIVE(Stretch, from, until)
    };

    std::string key;
    /// All that these reach is read, or is in `unread`.
    Strings tips;
    /// The last is the newest.
    std::vector<Stretch> unread;
    std::vector<Found> found;
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Progress, key, tips, unread, found)
};

namespace {

Strings tips_of(const GitState& state)
{
    Strings tips{state.head.hex()};
    for (const auto& ref : state.refs)
        tips.push_back(ref.second.hex());
    for (const auto& stash : state.stashes)
        tips.push_back(stash.hex());
    std::erase(tips, ObjectId().hex());
    sort_unique(tips);
    return tips;
}

/// A guess in code is noise, but not one in a `.env` that was once committed.
bool is_worth_naming(const Secret& finding)
{
    return !finding.may_be_for_tests && (!finding.is_guess || finding.is_in_credential_file);
}

} // namespace

HistoryScan::HistoryScan(Git git, const Scanner& scanner, const View& listing, fs::path file)
    : git_(std::move(git)), objects_(git_.common_dir / "objects"), scanner_(scanner), file_(std::move(file))
{
    // What a partial clone lacks, the agent cannot read either.
    git_.environment["GIT_NO_LAZY_FETCH"] = "1";
    // A shallow clone can gain history beneath the commits that were read.
    const auto key = fmt::format("1 {} {} {}", scanner.key(), scanner.max_file_size(),
                                 short_hash(read_file(git_.common_dir / "shallow").value_or("")));
    const auto kept = decode_json(read_file(file_).value_or(""));
    progress_ = std::make_shared<Progress>(text_of(kept, "key") == key ? kept.get<Progress>() : Progress{key});

    const auto& top = listing.repositories.front();
    auto tips = tips_of(top);
    if (progress_->unread.empty() && std::ranges::includes(progress_->tips, tips))
        return;
    // They spare the work on a first commit that brings the whole tree.
    if (progress_->tips.empty() || !progress_->unread.empty()) {
        PathCursor index(top.index);
        for (const auto& entry : listing.entries)
            if (const auto* staged = index.find(entry.path);
                entry.has(Entry::scanned_clean) && staged != nullptr && staged->describes(entry.identity))
                clean_.emplace_back(staged->id, std::hash<std::string>{}(entry.path));
    }
    reading_ = std::async(std::launch::async, [this, tips = std::move(tips)] { read_all(tips); });
}

void HistoryScan::read_all(const Strings& tips)
{
    std::ranges::sort(clean_);
    auto progress = *progress_;
    if (!std::ranges::includes(progress.tips, tips)) {
        // A tag is no commit, and would never be struck off.
        const auto commits =
            git_.run({"rev-list", "--ignore-missing", "--no-walk", "--stdin"}, join(tips, "\n") + "\n");
        auto& stretch = progress.unread.emplace_back(Progress::Stretch{{}, std::exchange(progress.tips, tips)});
        for (const auto id : split(commits, "\n"))
            stretch.from.emplace_back(id);
    }
    while (!progress.unread.empty() && read_some(progress)) {
        save_json(file_, progress);
        const std::scoped_lock lock(mutex_);
        progress_ = std::make_shared<Progress>(progress);
    }
}

bool HistoryScan::read_some(Progress& progress) const
{
    constexpr std::size_t batch_size = 200;
    auto& [from, until] = progress.unread.back();
    std::string range;
    for (const auto& id : from)
        range += id + "\n";
    for (const auto& id : until)
        range += "^" + id + "\n";
    const auto listed =
        git_.run({"rev-list", "--ignore-missing", "--parents", "-n", std::to_string(batch_size), "--stdin"}, range);
    std::set<std::string, std::less<>> next(from.begin(), from.end());
    Strings commits;
    for (const auto line : split(listed, "\n")) {
        commits.emplace_back(cut(line, " ").first);
        for (const auto parent : split(cut(line, " ").second, " "))
            next.emplace(parent);
    }
    for (const auto& id : commits)
        next.erase(id);

    const auto note = [&](Found found) {
        const auto known = std::ranges::find_if(progress.found, [&](const Found& other) {
            return other.content_key == found.content_key && other.path == found.path;
        });
        if (known == progress.found.end())
            progress.found.push_back(std::move(found));
    };
    const auto is_readable = [&](const ObjectId& id) {
        return id && objects_.size_of(id).value_or(UINT64_MAX) <= scanner_.max_file_size();
    };
    for (const auto& blob : commits.empty() ? std::vector<Blob>{} : blobs_new_in(git_, join(commits, "\n") + "\n")) {
        if (is_stopped_)
            return false;
        if (!blob.id || blob.mode == gitlink_mode || !objects_.has_seen(blob.id) ||
            std::ranges::binary_search(clean_, std::pair(blob.id, std::hash<std::string>{}(blob.path))))
            continue;
        if (!is_readable(blob.id)) {
            note({"", blob.commit.hex(), blob.path, blob.id.hex()});
            continue;
        }
        const auto previous = [&] { return is_readable(blob.previous) ? objects_.read(blob.previous) : ""; };
        for (const auto& secret :
             scanner_.scan_addition(blob, objects_.read(blob.id), previous, Scanner::Purpose::history))
            if (is_worth_naming(secret) && progress.found.size() < Matcher::most_findings)
                note({secret.rule, secret.commit, secret.path, blob.id.hex(), secret.content_key()});
    }
    from.assign(next.begin(), next.end());
    if (commits.size() < batch_size)
        progress.unread.pop_back();
    return true;
}

HistoryScan::Result HistoryScan::wait_for(std::chrono::milliseconds time)
{
    try {
        if (reading_.valid() && reading_.wait_for(time) == std::future_status::ready)
            reading_.get();
    } catch (const std::exception& failure) {
        failure_ = failure.what();
    }
    const std::scoped_lock lock(mutex_);
    Result result{progress_->found, !reading_.valid() && failure_.empty(), failure_};
    std::erase_if(result.found, [&](const Found& found) {
        return scanner_.is_accepted(found.content_key) || !objects_.contains(ObjectId::from_hex(found.blob));
    });
    return result;
}

} // namespace git_sandbox
