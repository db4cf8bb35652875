#include "git_sandbox/workflow/scanner.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/repo/object_database.hpp"

namespace git_sandbox {

Scanner::Scanner(TeamConfig team, fs::path accepted_file, std::uint64_t max_file_size)
    : team_(std::move(team)), accepted_file_(std::move(accepted_file)), max_file_size_(max_file_size)
{
    const auto text = read_file(accepted_file_).value_or("");
    for (const auto line : lines(text))
        accepted_.emplace(line);
}

void Scanner::accept(const std::string& content_key)
{
    if (accepted_.insert(content_key).second)
        append_line(accepted_file_, content_key);
}

const Matcher& Scanner::matcher() const
{
    std::call_once(compiled_, [&] { matcher_.emplace(team_.rules()); });
    return matcher_.value();
}

bool Scanner::is_allowed(Finding finding, Purpose purpose, bool is_ignored) const
{
    if (purpose == Purpose::review)
        finding.line_text = replace_all(finding.line_text, "gitleaks:allow", "");
    return is_accepted(finding.content_key()) ||
           (purpose == Purpose::masking && is_ignored ? team_.allows(finding) : team_.allows_or_skips(finding));
}

ScanResult Scanner::scan_tree(const fs::path& tree, Snapshot& listing, Purpose purpose, const Strings& paths) const
{
    const auto key = team_.rules_key();
    const bool rules_changed = std::exchange(listing.scan_key, key) != key;
    ScanResult result;
    std::vector<Entry*> files;
    static const std::vector<IndexEntry> no_index;
    PathCursor index(listing.repositories.empty() ? no_index : listing.repositories.front().index);
    const auto is_as_staged = [&](const Entry& entry) {
        const auto* staged = index.find(entry.path);
        return staged != nullptr && staged->describes(entry.identity);
    };
    for (auto& entry : listing.entries) {
        if (rules_changed)
            entry.flags &= static_cast<unsigned char>(~Entry::scanned_clean);
        if (entry.has(Entry::scanned_clean) || entry.standing == Entry::Standing::generated ||
            !std::ranges::any_of(paths, [&](const auto& path) { return is_within(entry.path, path); }))
            continue;
        if (purpose == Purpose::storing &&
            (entry.kind != Entry::Kind::file || entry.storage == Entry::Storage::repository || is_as_staged(entry)))
            continue;
        if (entry.has(Entry::unreadable))
            result.skipped.push_back(entry.path + " (cannot be read)");
        else if (entry.kind == Entry::Kind::file && entry.identity.size > max_file_size_)
            result.skipped.push_back(fmt::format("{} (larger than {})", entry.path, format_size(max_file_size_)));
        else if (entry.kind == Entry::Kind::file)
            files.push_back(&entry);
    }

    const auto root = open_file(tree, O_RDONLY | O_DIRECTORY);
    std::mutex mutex;
    parallel_for(files.size(), [&](std::size_t i) {
        auto& entry = *files[i];
        const auto file = open_regular_beneath(root.get(), entry.path);
        auto findings = file ? matcher().scan_file(entry.path, file.get()) : std::vector<Finding>{};
        if (file && findings.empty())
            return entry.set(Entry::scanned_clean);
        std::erase_if(findings,
                      [&](const Finding& finding) { return is_allowed(finding, purpose, entry.is_ignored()); });
        if (!findings.empty())
            entry.set(Entry::secret);
        const std::scoped_lock lock(mutex);
        if (!file)
            result.skipped.push_back(entry.path + " (cannot be read)");
        append(result.findings, findings);
    });
    std::ranges::stable_sort(result.findings, {}, &Finding::path);
    std::ranges::sort(result.skipped);
    return result;
}

std::vector<Finding> Scanner::scan_addition(const Blob& blob, std::string_view content,
                                            const std::function<std::string()>& previous, Purpose purpose) const
{
    auto findings = scan_bytes(blob.path, content);
    if (!findings.empty())
        drop_known(findings, scan_bytes(blob.path, previous()));
    for (auto& finding : findings)
        finding.commit = blob.commit ? blob.commit.hex() : "";
    std::erase_if(findings, [&](const Finding& finding) { return is_allowed(finding, purpose, false); });
    return findings;
}

ScanResult Scanner::scan_blobs(const Git& git, const std::vector<Blob>& blobs, Purpose purpose) const
{
    const ObjectDatabase objects(git.common_dir / "objects");
    const auto read = [&](const ObjectId& id) { return objects.contains(id) ? objects.read(id) : read_blob(git, id); };
    std::vector<const Blob*> distinct;
    std::set<std::pair<ObjectId, std::string_view>> seen;
    for (const auto& blob : blobs)
        if (blob.id && blob.mode != gitlink_mode && seen.emplace(blob.id, blob.path).second)
            distinct.push_back(&blob);

    std::vector<ScanResult> parts(distinct.size());
    parallel_for(distinct.size(), [&](std::size_t i) {
        const auto& blob = *distinct[i];
        if (objects.size_of(blob.id) > max_file_size_)
            return parts[i].skipped.push_back(
                fmt::format("{} (larger than {})", blob.path, format_size(max_file_size_)));
        parts[i].findings = scan_addition(
            blob, read(blob.id),
            [&] { return blob.previous && blob.previous_mode != gitlink_mode ? read(blob.previous) : ""; }, purpose);
    });
    ScanResult result;
    for (const auto& part : parts) {
        append(result.findings, part.findings);
        append(result.skipped, part.skipped);
    }
    return result;
}

void drop_known(std::vector<Finding>& findings, const std::vector<Finding>& earlier)
{
    std::set<std::string_view> known;
    for (const auto& finding : earlier)
        known.insert(finding.secret);
    std::erase_if(findings, [&](const Finding& finding) { return known.contains(finding.secret); });
}

} // namespace git_sandbox
