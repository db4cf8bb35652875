#include "git_sandbox/secrets/matcher.hpp"

#include "archives.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/units.hpp"
#include "keyword_index.hpp"
#include "matches.hpp"
#include "plausibility.hpp"
#include "windows.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

constexpr std::size_t block_size = std::size_t{1} << 20U;
/// Blocks overlap by more than the longest secret, an 8192-bit key in base64.
constexpr std::size_t overlap = std::size_t{32} << 10U;
constexpr std::size_t line_reach = 400;

/// By `find`, which is several times faster than std::count.
unsigned count_line_breaks(std::string_view text)
{
    unsigned count = 0;
    for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
        ++count;
    return count;
}

std::string_view line_before(std::string_view text, std::size_t at)
{
    const auto near = text.substr(at - std::min(at, line_reach), std::min(at, line_reach));
    return near.substr(near.rfind('\n') + 1);
}

std::string_view secret_group(const Rule& rule, const Pattern::Groups& groups)
{
    if (rule.secret_group > 0 && rule.secret_group < groups.size())
        return groups[rule.secret_group];
    const auto taken = std::find_if(groups.begin() + 1, groups.end(), [](auto group) { return !group.empty(); });
    return taken != groups.end() ? *taken : groups[0];
}

std::string prefix_of(const Rule& rule, std::string_view secret)
{
    std::string prefix;
    for (const auto& keyword : rule.keywords)
        if (rule.trigger == Rule::Trigger::token && secret.starts_with(keyword))
            prefix = std::max(prefix, keyword);
    return prefix;
}

/// A token that is longer than its rule expects is still one, unless its prefix says too little.
Verdict at_most_for_length(const Rule& rule, const Pattern::Groups& groups, std::string_view before)
{
    const auto is_alphanumeric = [](unsigned char letter) { return std::isalnum(letter) != 0; };
    if (rule.trigger != Rule::Trigger::token || groups[2].empty() || !is_alphanumeric(groups[2].front()))
        return Verdict::secret;
    const auto prefix = prefix_of(rule, groups[0]);
    if (prefix.size() >= 5)
        return Verdict::secret;
    // A few letters start many a line or piece of base64.
    const bool may_be_base64 = std::ranges::all_of(prefix, is_alphanumeric) &&
                               (trim(before).empty() || before.ends_with('+') || before.ends_with('/'));
    const bool may_be_a_name = groups[0].find_first_of("0123456789", prefix.size()) == std::string_view::npos;
    return may_be_base64 || may_be_a_name ? Verdict::no : Verdict::guess;
}

} // namespace

class Matcher::FileScan {
public:
    FileScan(const Matcher& matcher, const std::string& path)
        : matcher_(matcher), path_(path), is_credential_file_(matcher.is_credential_file(path))
    {
        const bool path_matters = matcher.any_path_.found_in(path);
        for (const auto* rule : matcher.without_keywords_) {
            if (rule->is_doubt ? !is_credential_file_ : rule->path && !(path_matters && rule->path->found_in(path)))
                continue;
            if (rule->regex)
                always_.push_back(rule);
            else
                (rule->is_doubt ? if_binary_ : whole_file_) = rule;
        }
    }

    /// Takes the findings that start before `next_block`, where the next block begins.
    void add_block(std::string_view text, std::size_t next_block, bool is_last)
    {
        if (whole_file_ == nullptr && is_credential_file_ && is_binary(text))
            whole_file_ = if_binary_;
        if (whole_file_ != nullptr) {
            whole_digest_ = sha256_hex(whole_digest_ + std::string(text));
            // A key store ends with a checksum, and a master key is one word.
            whole_mark_ = is_binary(text)     ? text.substr(text.size() - std::min<std::size_t>(text.size(), 20))
                          : text.size() < 200 ? trim(text)
                                              : "";
        }
        std::vector<Match> matches;
        collect(text, matches, 0);
        drop_unsupported(matches, text);
        drop_overlaps(matches);
        std::size_t counted = 0;
        const auto count_lines_until = [&](std::size_t end) {
            line_ += count_line_breaks(text.substr(counted, end - counted));
            counted = end;
        };
        for (auto& match : matches) {
            const auto at = static_cast<std::size_t>(match.place.data() - text.data());
            const bool is_cut_off = offset_ > 0 && at < line_reach;
            if (is_cut_off || (!is_last && at >= next_block + line_reach) || findings_.size() >= most_findings)
                continue;
            count_lines_until(std::min(at, next_block));
            findings_.push_back(
                describe(match, text, at, line_ + count_line_breaks(text.substr(counted, at - counted))));
        }
        if (!is_last)
            count_lines_until(next_block);
        offset_ += next_block;
    }

    std::vector<Secret> finish()
    {
        if (whole_file_ != nullptr && offset_ > 0)
            findings_.push_back({.rule = whole_file_->id,
                                 .description = whole_file_->description,
                                 .path = path_,
                                 .first_line = 0,
                                 .secret = whole_digest_,
                                 .match = whole_file_->is_doubt ? "" : whole_mark_,
                                 .is_guess = whole_file_->is_doubt,
                                 .is_doubt = whole_file_->is_doubt,
                                 .is_whole_file = true,
                                 .is_in_credential_file = is_credential_file_});
        const auto& rules = matcher_.rules_;
        for (auto& finding : findings_)
            finding.may_be_for_tests =
                (finding.is_guess || has(rules.test_rules, finding.rule) || has(rules.test_prefixes, finding.prefix)) &&
                rules.test_paths.found_in(path_);
        return std::move(findings_);
    }

private:
    /// `line` is that of the secret, which starts at `at`.
    Secret describe(Match& match, std::string_view text, std::size_t at, unsigned line) const
    {
        const auto line_of = [&](const char* earlier) { return line - count_line_breaks({earlier, text.data() + at}); };
        const auto start = static_cast<std::size_t>(match.around.data() - text.data());
        const auto after = cut(text.substr(start + match.around.size(), line_reach), "\n").first;
        const auto first = line_of(match.around.data());
        auto prefix = prefix_of(*match.rule, match.secret);
        return {.rule = match.rule->id,
                .aliases = match.rule->aliases,
                .other_rules = std::move(match.other_rules),
                .description = match.rule->description,
                .path = path_,
                .offset = offset_ + at,
                .length = match.place.size(),
                .first_line = line_of(match.context),
                .line = first,
                .end_line = line + count_line_breaks(match.place),
                .column = static_cast<unsigned>(line_before(text, first == line ? at : start).size()) + 1,
                .secret = std::move(match.secret),
                .match = std::move(match.whole),
                .line_text = std::string(line_before(text, start)).append(match.around).append(after),
                .is_guess = match.is_guess,
                .is_doubt = match.rule->is_doubt,
                .is_in_credential_file = is_credential_file_,
                .prefix = std::move(prefix)};
    }

    void collect(std::string_view text, std::vector<Match>& matches, int depth) const
    {
        auto windows = find_windows(*matcher_.index_, text);
        if (depth == 0)
            for (const auto* rule : always_)
                windows.push_back({rule, 0, text.size()});
        for (const auto& window : windows) {
            if (window.rule != nullptr)
                narrow(window, 0, nullptr, text, matches);
            else if (depth < 2)
                unwrap(text.substr(window.from, window.to - window.from), matches, depth);
        }
    }

    void unwrap(std::string_view encoded, std::vector<Match>& matches, int depth) const
    {
        std::vector<Match> inner;
        const auto decoded = from_base64(encoded).value_or("");
        collect(decoded, inner, depth + 1);
        for (auto& match : inner) {
            match.place = match.around = encoded;
            match.context = encoded.data();
            matches.push_back(std::move(match));
        }
    }

    /// Follows the rule's `within` from one level on. `context` is the start of the outermost.
    void narrow(const Window& window, std::size_t level, const char* context, std::string_view text,
                std::vector<Match>& matches) const
    {
        const auto& rule = *window.rule;
        if (!rule.regex || (rule.path && !rule.keywords.empty() && !rule.path->found_in(path_)))
            return;
        if (level == rule.within.size())
            return confirm(window, context, text, matches);
        for (auto from = window.from; from < window.to;) {
            const auto part = rule.within[level].find(text, from, window.to);
            if (part.empty())
                return;
            const auto start = static_cast<std::size_t>(part[0].data() - text.data());
            from = start + part[0].size();
            narrow({&rule, start, from}, level + 1, level == 0 ? part[0].data() : context, text, matches);
        }
    }

    void confirm(const Window& window, const char* context, std::string_view text, std::vector<Match>& matches) const
    {
        const auto& rule = *window.rule;
        for (auto from = window.from; from < window.to && matches.size() < 2 * most_findings;) {
            const auto groups = rule.regex->find(text, from, window.to);
            if (groups.empty())
                return;
            const auto secret = secret_group(rule, groups);
            const auto start = static_cast<std::size_t>(groups[0].data() - text.data());
            const auto at = secret.empty() ? start : static_cast<std::size_t>(secret.data() - text.data());
            from = std::max(at + secret.size(), start + 1);
            if (secret.empty() || (rule.trigger == Rule::Trigger::token && start > window.from &&
                                   std::isalnum(static_cast<unsigned char>(text[start - 1])) != 0))
                continue;
            const Candidate candidate{secret, text.substr(0, at).substr(start - line_before(text, start).size()),
                                      groups[0].substr(at + secret.size() - start), is_credential_file_};
            const auto verdict =
                std::min(judge(rule, candidate, matcher_.rules_), at_most_for_length(rule, groups, candidate.before));
            const bool is_noise =
                verdict == Verdict::guess && (matcher_.rules_.no_guess_paths.found_in(path_) || is_binary(text));
            if (verdict == Verdict::no || is_noise)
                continue;
            const auto bare = trim(groups[0], "\n");
            const std::string_view around(std::min(bare.begin(), secret.begin()), std::max(bare.end(), secret.end()));
            matches.push_back({&rule, secret, around, context != nullptr ? context : around.data(), std::string(secret),
                               std::string(around), verdict == Verdict::guess});
        }
    }

    const Matcher& matcher_;
    const std::string& path_;
    std::vector<const Rule*> always_;
    const Rule* whole_file_ = nullptr;
    const Rule* if_binary_ = nullptr;
    bool is_credential_file_;
    std::string whole_digest_;
    std::string whole_mark_;
    std::uint64_t offset_ = 0;
    unsigned line_ = 1;
    std::vector<Secret> findings_;
};

Matcher::Matcher(RuleSet rules)
    : rules_(std::move(rules)), any_path_("(?:" + join(rules_.path_expressions, ")|(?:") + ")"),
      index_(std::make_unique<KeywordIndex>(rules_))
{
    for (const auto& rule : rules_.rules)
        if (rule.keywords.empty())
            without_keywords_.push_back(&rule);
}

Matcher::~Matcher() = default;

bool Matcher::is_credential_file(const std::string& path) const
{
    return any_path_.found_in(path) && std::ranges::any_of(without_keywords_, [&](const Rule* rule) {
               return rule->is_credential_file && rule->path && rule->path->found_in(path);
           });
}

/// The rules go by a file's path, so they pass over the bytes of an archive within. A known value may be in its
/// comment.
void Matcher::add_unpacked(std::vector<Secret>& findings, const std::string& path, std::uint64_t size,
                           const NextBlock& packed) const
{
    std::map<std::string, Secret> unpacked;
    const bool is_read = read_archive(path, size, packed, [&](const std::string& inner, std::string_view piece) {
        if (!rules_.holds_secrets && (inner.empty() || rules_.packed_dependencies.found_in(inner)))
            return;
        for (const auto& found : unpacked.size() < most_findings ? scan_text(inner, piece) : std::vector<Secret>{})
            if (auto& first = unpacked.try_emplace(found.secret, found).first->second;
                first.path.empty() || first.may_be_for_tests || (first.is_guess && !found.is_guess))
                first = found;
    });
    if (!is_read)
        unpacked[""] = {.rule = "unread-archive",
                        .description = "an archive that cannot be searched to its end",
                        .secret = sha256_hex(fmt::format("{} {}", file_name(path), size)),
                        .is_guess = true,
                        .is_whole_file = true};
    std::erase_if(findings, [&](const Secret& finding) { return unpacked.contains(finding.secret); });
    for (auto& [value, finding] : unpacked) {
        const auto inner = std::exchange(finding.path, path);
        const auto start = inner.find('/', path.size() - file_name(path).size());
        finding.member = inner.empty()                ? file_name(path)
                         : start == std::string::npos ? file_name(inner)
                                                      : inner.c_str() + start + 1;
        finding.first_line = 0;
        finding.line = finding.end_line = 1;
        findings.push_back(std::move(finding));
    }
}

std::vector<Secret> Matcher::read_and_scan(const std::string& path, int fd) const
{
    thread_local std::string block(block_size + overlap, '\0');
    auto filled = read_up_to(fd, block.data(), block.size());
    if (filled < block.size())
        return scan_bytes(path, {block.data(), filled});
    if (utf16_encoding(block) != nullptr)
        return scan_bytes(path, block + read_all(fd));
    const bool is_packed = is_archive(path, block);
    FileScan scan(*this, path);
    while (filled == block.size()) {
        scan.add_block(block, block_size, false);
        std::copy_n(block.data() + block_size, overlap, block.data());
        filled = overlap + read_up_to(fd, block.data() + overlap, block_size);
    }
    scan.add_block({block.data(), filled}, filled, true);
    auto findings = scan.finish();
    if (is_packed && ::lseek(fd, 0, SEEK_SET) == 0)
        add_unpacked(findings, path, static_cast<std::uint64_t>(status_of(fd).st_size),
                     [&] { return std::string_view(block.data(), read_up_to(fd, block.data(), block.size())); });
    return findings;
}

std::vector<Secret> Matcher::scan_file(const std::string& path, int fd) const
{
    const auto identity = FileIdentity::of(status_of(fd));
    if (identity.size < block_size || !identity.is_older_than((unix_time() - 2) * 1'000'000'000))
        return read_and_scan(path, fd);
    std::unique_lock lock(mutex_);
    if (const auto earlier = large_files_.find(path);
        earlier != large_files_.end() && earlier->second.first == identity)
        return earlier->second.second;
    lock.unlock();
    auto findings = read_and_scan(path, fd);
    lock.lock();
    large_files_[path] = {identity, findings};
    return findings;
}

std::vector<Secret> Matcher::scan_bytes(const std::string& path, std::string_view bytes) const
{
    auto findings = scan_text(path, bytes);
    if (is_archive(path, bytes))
        add_unpacked(findings, path, bytes.size(), [rest = bytes]() mutable { return std::exchange(rest, {}); });
    return findings;
}

std::vector<Secret> Matcher::scan_text(const std::string& path, std::string_view bytes) const
{
    const auto decoded = utf16_encoding(bytes) != nullptr ? decode_text(bytes) : "";
    auto text = decoded.empty() ? bytes : decoded;
    FileScan scan(*this, path);
    for (; text.size() >= block_size + overlap; text.remove_prefix(block_size))
        scan.add_block(text.substr(0, block_size + overlap), block_size, false);
    scan.add_block(text, text.size(), true);
    return scan.finish();
}

} // namespace git_sandbox
