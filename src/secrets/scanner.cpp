#include "git_sandbox/secrets/scanner.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/git/object_database.hpp"
#include "git_sandbox/secrets/mask.hpp"

namespace git_sandbox {

Scanner::Scanner(TeamConfig team, Trust trust, fs::path accepted_file, std::uint64_t largest_file)
    : max_file_size(largest_file), team_(std::move(team)), trust_(trust), accepted_file_(std::move(accepted_file))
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

const std::list<Matcher>& Scanner::matchers() const
{
    std::call_once(compiled_, [&] {
        matchers_.emplace_back(team_.rules());
        // On their own, since a team's rule could take the place of one, or win where the two overlap.
        if (trust_ == Trust::withheld && team_.has_rules())
            matchers_.emplace_front(RuleSet::built_in());
    });
    return matchers_;
}

std::vector<Secret> Scanner::by_rules(const KnownValues::Scan& scan) const
{
    std::vector<Secret> found;
    for (const auto& matcher : matchers())
        append(found, scan(matcher));
    if (matchers_.size() > 1) {
        const auto place = [](const Secret& secret) {
            return std::tuple(secret.is_whole_file, secret.offset, secret.length,
                              secret.member.empty() ? "" : secret.secret);
        };
        std::ranges::stable_sort(found, {}, place);
        found.erase(std::ranges::unique(found, {}, place).begin(), found.end());
    }
    return found;
}

void Scanner::learn(const std::vector<Secret>& findings) const
{
    const std::scoped_lock lock(known_->mutex);
    if (auto more = known_->values->with(findings))
        known_->values = std::move(more);
}

std::shared_ptr<const KnownValues> Scanner::known_values() const
{
    const std::scoped_lock lock(known_->mutex);
    return known_->values;
}

std::vector<Secret> Scanner::scan_bytes(const std::string& path, std::string_view bytes) const
{
    const auto scan = [&](const Matcher& matcher) { return matcher.scan_bytes(path, bytes); };
    auto findings = by_rules(scan);
    known_values()->search(scan, findings);
    return findings;
}

std::vector<Secret> Scanner::scan_rebuildable(const KnownValues::Scan& scan, bool with_rules) const
{
    auto findings = with_rules ? by_rules(scan) : std::vector<Secret>{};
    known_values()->search(scan, findings);
    std::erase_if(findings, [&](const Secret& finding) {
        return is_allowed(finding, Purpose::masking, Entry::Status::rebuildable);
    });
    return findings;
}

/// `status` is `tracked` only for content that is committed.
bool Scanner::is_allowed(Secret finding, Purpose purpose, Entry::Status status) const
{
    if (finding.is_doubt && purpose != Purpose::history &&
        (purpose == Purpose::report || purpose == Purpose::review || status == Entry::Status::tracked))
        return true;
    if (purpose == Purpose::review)
        finding.line_text = replace_all(finding.line_text, "gitleaks:allow", "");
    // History is read on another thread than the one that accepts, and is sifted when it is told.
    if (purpose != Purpose::history && is_accepted(finding.content_key()))
        return true;
    if (trust_ == Trust::withheld && status != Entry::Status::tracked)
        return contains(finding.line_text, "gitleaks:allow");
    return purpose == Purpose::masking && status >= Entry::Status::ignored ? team_.allows(finding)
                                                                           : team_.allows_or_skips(finding);
}

void Scanner::mark(Entry& entry, std::string_view content) const
{
    const auto findings = scan_bytes(entry.path, content);
    if (findings.empty())
        entry.set(Entry::scanned_clean);
    for (const auto& finding : findings)
        if (!finding.is_doubt &&
            !is_allowed(finding, Purpose::storing, std::max(entry.status, Entry::Status::untracked)))
            entry.set(Entry::secret);
}

std::string Scanner::masked(std::string_view bytes) const
{
    return make_mask(bytes, scan_bytes("text", bytes));
}

std::string Scanner::masked_start(std::string_view text, std::size_t most) const
{
    // A secret that the cut goes through must be seen whole.
    constexpr std::size_t longest_secret = std::size_t{16} << 10U;
    return shortened(masked(replace_all(text.substr(0, most + longest_secret), {"\0", 1}, " ")), most);
}

std::vector<Secret> Scanner::scan_addition(const Blob& blob, std::string_view content,
                                           const std::function<std::string()>& previous, Purpose purpose) const
{
    auto findings = scan_bytes(blob.path, blob.is_message() ? message_in(content) : content);
    if (!findings.empty())
        drop_known(findings, scan_bytes(blob.path, previous()));
    for (auto& finding : findings)
        finding.commit = blob.commit ? blob.commit.hex() : "";
    std::erase_if(findings, [&](const Secret& finding) {
        return is_allowed(finding, purpose,
                          purpose == Purpose::history ? Entry::Status::tracked : Entry::Status::untracked);
    });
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
        if (objects.size_of(blob.id) > max_file_size)
            return parts[i].skipped.push_back(
                fmt::format("{} (larger than {})", blob.path, format_size(max_file_size)));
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

void drop_known(std::vector<Secret>& findings, const std::vector<Secret>& earlier)
{
    std::set<std::string_view> known;
    for (const auto& finding : earlier)
        known.insert(finding.secret);
    std::erase_if(findings, [&](const Secret& finding) { return known.contains(finding.secret); });
}

} // namespace git_sandbox
