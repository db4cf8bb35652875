#include "git_sandbox/review/scan.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/secrets/scanned_history.hpp"
#include "git_sandbox/tree/merge.hpp"
#include "git_sandbox/tree/survey.hpp"
#include "git_sandbox/tree/walk.hpp"

namespace git_sandbox {

namespace {

void accept_all(Scanner& scanner, const ScanResult& result)
{
    for (const auto& finding : result.findings)
        scanner.accept(finding.content_key());
}

/// A run masks a file of any size, so one of any size can be accepted by name.
std::uint64_t largest_file_for(const Settings& settings, const ScanRequest& request)
{
    return request.accept && !request.paths.empty() ? UINT64_MAX : settings.secrets.max_file_size;
}

void require_exists(const std::string& typed)
{
    if (!fs::exists(fs::symlink_status(typed)))
        throw Error(typed + " does not exist");
}

/// The values that are masked in the listing's files are searched for too.
ScanResult scan_blobs(const Repository& repository, const RunInputs& inputs, const std::vector<Blob>& blobs,
                      bool accept, View listing = {})
{
    const auto scanner = inputs.scanner_for_reports();
    if (!listing.entries.empty())
        scanner->scan_tree(repository.root(), listing, Scanner::Purpose::masking);
    auto result = scanner->scan_blobs(repository.git(), blobs, Scanner::Purpose::report);
    std::erase_if(result.findings, [](const Secret& finding) {
        return finding.rule == "known-value" && !is_hidden_in_history(finding);
    });
    result.unsupported = scanner->team().unsupported();
    if (accept)
        accept_all(*scanner, result);
    return result;
}

std::size_t clean_count(const View& listing)
{
    return static_cast<std::size_t>(
        std::ranges::count_if(listing.entries, [](const Entry& entry) { return entry.has(Entry::scanned_clean); }));
}

/// Scans a listing, and saves it in the file, if there is one, where the scan has learnt something.
ScanResult scan_listing(const Scanner& scanner, const fs::path& tree, View& listing, const Strings& paths,
                        const fs::path& cache_file, bool is_cache_stale = false)
{
    const auto known = std::pair(listing.scan_key, clean_count(listing));
    auto result = scanner.scan_tree(tree, listing, Scanner::Purpose::report, paths);
    result.unsupported = scanner.team().unsupported();
    if (!cache_file.empty() && (is_cache_stale || known != std::pair(listing.scan_key, clean_count(listing))))
        listing.save(cache_file);
    return result;
}

ScanResult scan_plain_path(const Settings& settings, const ScanRequest& request, const std::string& typed,
                           std::uint64_t largest_file)
{
    const auto target = fs::canonical(typed);
    const bool is_folder = fs::is_directory(target);
    const auto root = is_folder ? target : target.parent_path();
    Scanner scanner(TeamConfig::read([&](const std::string& path) { return read_file(root / path); }),
                    Scanner::Trust::given, state_folder() / "accepted-secrets", largest_file);

    fs::create_directories(cache_folder() / "scans");
    View listing{.clock_ns = file_clock_ns(cache_folder())};
    listing.entries = is_folder ? walk(root, "", settings.snapshot.dependency_folders)
                                : std::vector<Entry>{{.path = target.filename(), .identity = identity_of(target)}};
    const auto cache_file =
        request.use_cache && is_folder ? cache_folder() / "scans" / short_hash(target.string()) : fs::path();
    if (const auto cache = View::load_if_whole(cache_file))
        reuse_unchanged(listing, *cache);
    auto result = scan_listing(scanner, root, listing, {""}, cache_file);
    if (request.accept)
        accept_all(scanner, result);
    for (auto& finding : result.findings)
        finding.path = is_folder ? (fs::path(typed) / finding.path).lexically_normal().string() : typed;
    return result;
}

} // namespace

ScanResult scan_work_tree(const Repository& repository, Journal& journal, const RunInputs& inputs,
                          const ScanRequest& request)
{
    Strings paths;
    for (const auto& typed : request.paths) {
        require_exists(typed);
        paths.push_back(repository.tree_path(typed));
    }
    const auto cache_file = request.use_cache ? git_sandbox::cache_file(journal) : fs::path();
    auto listing = survey(repository, {repository.root(), inputs.settings.snapshot, nullptr, cache_file});
    // Asking for a dependency or build folder by name is asking for it to be scanned.
    Strings skipped_by_name;
    for (const auto& path : paths) {
        const auto* entry = listing.find(path);
        if (!path.empty() && (entry == nullptr || entry->status == Entry::Status::rebuildable))
            skipped_by_name.push_back(repository.root() / path);
    }

    const auto scanner = inputs.scanner_for_reports();
    scanner->max_file_size = largest_file_for(inputs.settings, request);
    const bool has_newer_index = identity_of(repository.git().index_file).ctime_ns >= identity_of(cache_file).ctime_ns;
    auto result = scan_listing(*scanner, repository.root(), listing, paths.empty() ? Strings{""} : paths, cache_file,
                               has_newer_index);
    for (const auto& path : skipped_by_name)
        append(result.findings,
               scan_plain_path(inputs.settings, {}, fs::proximate(path), scanner->max_file_size).findings);
    if (!request.accept) {
        return result;
    }

    if (paths.empty()) {
        std::erase_if(result.findings, [&](const Secret& finding) {
            return listing.find(finding.path)->status != Entry::Status::tracked;
        });
        accept_all(*scanner, result);
        const auto latest = journal.latest(std::not_fn(&Operation::is_decision));
        User nobody;
        const bool has_result = latest && latest->record.state != RunState::reverted && latest->has_view("after");
        for (const auto& secret :
             has_result ? review_of(repository, RunInputs::of(repository, *latest), *latest, nobody).secrets
                        : std::vector<AddedSecret>{}) {
            if (!scanner->is_accepted(secret.content_key))
                result.findings.push_back({.rule = secret.rule, .path = secret.path, .line = secret.line});
            scanner->accept(secret.content_key);
        }
    } else {
        accept_all(*scanner, result);
    }
    return result;
}

ScanResult scan_staged(const Repository& repository, const RunInputs& inputs, const ScanRequest& request)
{
    auto blobs = staged_blobs(repository.git());
    std::erase_if(blobs, [&](const Blob& blob) {
        return !request.paths.empty() && std::ranges::none_of(request.paths, [&](const auto& typed) {
            return is_within(blob.path, repository.tree_path(typed));
        });
    });
    return scan_blobs(repository, inputs, blobs, request.accept);
}

ScanResult scan_history(const Repository& repository, const RunInputs& inputs, const ScanRequest& request)
{
    const bool is_all = request.paths.empty();
    auto blobs =
        blobs_in_history(repository.git(), is_all ? Strings{"--exclude=refs/sandbox/*", "--all"} : request.paths);
    if (is_all)
        append(blobs, messages_of_tags(repository.git()));
    // As a run does. To accept such a value would take its mask away in the work tree too.
    const bool knows_values = is_all && !request.accept;
    return scan_blobs(repository, inputs, blobs, request.accept,
                      knows_values ? survey(repository, {repository.root(), inputs.settings.snapshot}) : View{});
}

ScanResult scan_plain(const Settings& settings, const ScanRequest& request)
{
    ScanResult all;
    for (const auto& typed : request.paths.empty() ? Strings{"."} : request.paths) {
        require_exists(typed);
        const auto result = scan_plain_path(settings, request, typed, largest_file_for(settings, request));
        append(all.findings, result.findings);
        append(all.skipped, result.skipped);
        append(all.unsupported, result.unsupported);
    }
    return all;
}

} // namespace git_sandbox
