#include "git_sandbox/secrets/matcher.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/files.hpp"
#include "plausibility.hpp"
#include "windows.hpp"

namespace git_sandbox {

namespace {

constexpr std::size_t block_size = std::size_t{1} << 20U;
/// Blocks overlap by more than the longest secret, an 8192-bit key in base64.
constexpr std::size_t overlap = std::size_t{32} << 10U;
constexpr std::size_t line_reach = 400;

struct Match {
    const Rule* rule;
    /// In the scanned text.
    std::string_view place;
    std::string secret;
    std::string whole;
    bool is_guess;
};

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

/// Of two that overlap, a known kind wins over a guess. A guess that reaches further stays, to be masked whole.
void drop_overlaps(std::vector<Match>& matches)
{
    std::ranges::stable_sort(matches, {}, [](const Match& match) {
        return std::tuple(match.place.data(), -std::ssize(match.place), match.is_guess, match.rule->trigger);
    });
    std::vector<Match> kept;
    for (auto& match : matches) {
        const bool is_inside = !kept.empty() && match.place.end() <= kept.back().place.end();
        if (!is_inside || (kept.back().is_guess && !match.is_guess))
            kept.push_back(std::move(match));
    }
    matches = std::move(kept);
}

} // namespace

class Matcher::FileScan {
public:
    FileScan(const Matcher& matcher, const std::string& path) : matcher_(matcher), path_(path)
    {
        const bool path_matters = matcher.any_path_.found_in(path);
        for (const auto& rule : matcher.rules_.rules) {
            if (!rule.keywords.empty() || (rule.path && !(path_matters && rule.path->found_in(path))))
                continue;
            if (rule.regex)
                always_.push_back(&rule);
            else
                whole_file_ = &rule;
        }
    }

    /// Takes the findings that start before `next_block`, where the next block begins.
    void add_block(std::string_view text, std::size_t next_block, bool is_last)
    {
        if (whole_file_ != nullptr)
            whole_digest_ = sha256_hex(whole_digest_ + std::string(text));
        std::vector<Match> matches;
        collect(text, matches, 0);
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
                                 .secret = whole_digest_,
                                 .is_whole_file = true});
        const auto& rules = matcher_.rules_;
        for (auto& finding : findings_)
            finding.may_be_for_tests =
                (has(rules.test_rules, finding.rule) || has(rules.test_prefixes, finding.prefix)) &&
                rules.test_paths.found_in(path_);
        return std::move(findings_);
    }

private:
    Secret describe(Match& match, std::string_view text, std::size_t at, unsigned line) const
    {
        const auto before = line_before(text, at);
        const auto after = cut(text.substr(at + match.place.size(), line_reach), "\n").first;
        std::string prefix;
        for (const auto& keyword : match.rule->keywords)
            if (match.rule->trigger == Rule::Trigger::token && match.secret.starts_with(keyword))
                prefix = std::max(prefix, keyword);
        return {.rule = match.rule->id,
                .description = match.rule->description,
                .path = path_,
                .offset = offset_ + at,
                .length = match.place.size(),
                .line = line,
                .end_line = line + count_line_breaks(match.place),
                .column = static_cast<unsigned>(before.size()) + 1,
                .secret = std::move(match.secret),
                .match = std::move(match.whole),
                .line_text = std::string(before).append(match.place.substr(0, line_reach)).append(after),
                .is_guess = match.is_guess,
                .prefix = prefix};
    }

    void collect(std::string_view text, std::vector<Match>& matches, int depth) const
    {
        auto windows = find_windows(*matcher_.index_, text);
        if (depth == 0)
            for (const auto* rule : always_)
                windows.push_back({rule, 0, text.size()});
        for (const auto& window : windows) {
            if (window.rule != nullptr)
                confirm(window, text, matches);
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
            match.place = encoded;
            matches.push_back(std::move(match));
        }
    }

    void confirm(const Window& window, std::string_view text, std::vector<Match>& matches) const
    {
        const auto& rule = *window.rule;
        if (!rule.regex || (rule.path && !rule.keywords.empty() && !rule.path->found_in(path_)))
            return;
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
            const auto verdict = judge(
                rule, {secret, line_before(text, at), groups[0].substr(at + secret.size() - start)}, matcher_.rules_);
            const bool is_noise =
                verdict == Verdict::guess && (matcher_.rules_.no_guess_paths.found_in(path_) || is_binary(text));
            if (verdict != Verdict::no && !is_noise)
                matches.push_back(
                    {&rule, secret, std::string(secret), std::string(groups[0]), verdict == Verdict::guess});
        }
    }

    const Matcher& matcher_;
    const std::string& path_;
    std::vector<const Rule*> always_;
    const Rule* whole_file_ = nullptr;
    std::string whole_digest_;
    std::uint64_t offset_ = 0;
    unsigned line_ = 1;
    std::vector<Secret> findings_;
};

Matcher::Matcher(RuleSet rules)
    : rules_(std::move(rules)), any_path_("(?:" + join(rules_.path_expressions, ")|(?:") + ")"),
      index_(std::make_unique<KeywordIndex>(rules_.rules))
{
}

Matcher::~Matcher() = default;

std::vector<Secret> Matcher::scan_file(const std::string& path, int fd) const
{
    thread_local std::string block(block_size + overlap, '\0');
    auto filled = read_up_to(fd, block.data(), block.size());
    if (utf16_encoding({block.data(), filled}) != nullptr)
        return scan_bytes(path, block.substr(0, filled) + read_all(fd));
    FileScan scan(*this, path);
    while (filled == block.size()) {
        scan.add_block(block, block_size, false);
        std::copy_n(block.data() + block_size, overlap, block.data());
        filled = overlap + read_up_to(fd, block.data() + overlap, block_size);
    }
    scan.add_block({block.data(), filled}, filled, true);
    return scan.finish();
}

std::vector<Secret> Matcher::scan_bytes(const std::string& path, std::string_view bytes) const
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
