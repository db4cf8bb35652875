#include "git_sandbox/secrets/known_values.hpp"

#include "git_sandbox/base/digest.hpp"
#include "plausibility.hpp"

#include <fmt/format.h>

#include <set>

namespace git_sandbox {
namespace {

constexpr std::size_t shortest = 10;
/// A dump of a database can hold any number, and is masked by the rules wherever it is copied.
constexpr std::size_t most_values = 2000;

/// In a `.env` every value that may be a credential is masked, a project's id or a cookie's name too.
bool is_named_as_secret(const Secret& finding)
{
    static const Pattern name(R"((?i)(?:secret|pass|pwd|token|(?:api|access|private)_?key)[\w.-]*\W*$|://[^/]*:$)");
    const auto before = cut(finding.line_text, finding.secret).first;
    return !finding.is_doubt && name.found_in(before) && !names_something_public(before);
}

/// What is unlikely to stand in a file by chance.
Strings distinctive_parts(const Secret& finding)
{
    // An archive is often someone else's package, whose sample keys are in the installed one too.
    if (!finding.member.empty() && !finding.is_in_credential_file && finding.prefix.empty())
        return {};
    const auto value = replace_all(finding.is_whole_file ? finding.match : finding.secret, "\\n", "\n");
    if (finding.is_whole_file)
        return std::set(value.begin(), value.end()).size() >= shortest ? Strings{finding.match} : Strings{};
    const auto pieces = split(value, finding.is_doubt ? " \t\r\n" : "\r\n");
    Strings parts;
    // The first line of a private key is much the same in all.
    for (auto piece = pieces.begin() + (pieces.size() > 2 && !finding.is_doubt ? 1 : 0); piece != pieces.end(); ++piece)
        if (const auto part = trim(*piece);
            part.size() >= shortest && !part.starts_with("-----") &&
            (looks_random(part) || (pieces.size() == 1 && !finding.is_guess) ||
             (is_named_as_secret(finding) && (mixes_letters_and_digits(part) || part.size() >= 2 * shortest))))
            parts.emplace_back(part);
    return parts;
}

bool covers(const Secret& found, const Secret& known)
{
    if (!found.member.empty() || !known.member.empty())
        return found.secret == known.secret && !found.member.empty() && !found.is_doubt &&
               (!found.is_guess || known.is_guess);
    return found.is_whole_file || (!found.is_doubt && found.offset <= known.offset &&
                                   known.offset + known.length <= found.offset + found.length);
}

Rule rule_for(const std::string& value)
{
    std::string expression;
    for (const unsigned char byte : value)
        expression += fmt::format("\\x{:02x}", byte);
    return {.id = "known-value",
            .description = "a value that is masked in another file",
            .keywords = {value},
            .regex = Pattern(expression)};
}

} // namespace

std::shared_ptr<const KnownValues> KnownValues::with(const std::vector<Secret>& findings) const
{
    const auto next = std::make_shared<KnownValues>();
    next->sources_ = sources_;
    for (const bool from_credential_files : {true, false})
        for (const auto& finding : findings)
            if (finding.is_in_credential_file == from_credential_files && next->sources_.size() < most_values)
                for (const auto& part : distinctive_parts(finding))
                    next->sources_.emplace(part, finding);
    if (next->sources_.size() == sources_.size())
        return nullptr;
    RuleSet rules{.holds_secrets = true};
    for (const auto& source : next->sources_)
        rules.rules.push_back(rule_for(source.first));
    next->matcher_.emplace(std::move(rules));
    return next;
}

Strings KnownValues::marks() const
{
    Strings all;
    for (const auto& source : sources_)
        all.push_back(short_hash(source.first));
    sort_unique(all);
    return all;
}

void KnownValues::search(const Scan& scan, std::vector<Secret>& findings) const
{
    auto more = matcher_ ? scan(*matcher_) : std::vector<Secret>{};
    for (auto& finding : more)
        if (const auto known = sources_.find(finding.secret); known != sources_.end()) {
            const auto& source = known->second;
            finding.prefix = finding.secret.starts_with(source.prefix) ? source.prefix : "";
            finding.is_guess = source.is_guess && !is_named_as_secret(source);
            finding.is_in_credential_file = source.is_in_credential_file;
            finding.is_whole_file |=
                source.is_whole_file && !std::ranges::all_of(finding.secret, [](char letter) { return letter > 0x20; });
        }
    std::erase_if(more, [&](const Secret& one) {
        return std::ranges::any_of(findings, [&](const Secret& other) { return covers(other, one); });
    });
    // A guess in an archive may turn out to be a password.
    for (const auto& one : more)
        std::erase_if(findings,
                      [&](const Secret& other) { return !other.member.empty() && other.secret == one.secret; });
    append(findings, more);
    if (!more.empty())
        std::ranges::stable_sort(findings, {}, &Secret::offset);
}

} // namespace git_sandbox
