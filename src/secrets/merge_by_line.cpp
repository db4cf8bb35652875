#include "git_sandbox/secrets/merge_by_line.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/git/text_diff.hpp"
#include "git_sandbox/secrets/mask.hpp"

#include <map>
#include <set>

namespace git_sandbox {
namespace {

/// Each with its ending.
std::vector<std::string_view> whole_lines(std::string_view text)
{
    std::vector<std::string_view> all;
    for (; !text.empty(); text.remove_prefix(all.back().size()))
        all.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    return all;
}

/// So that the endings make no difference.
std::string with_line_feeds(std::string_view text)
{
    return replace_all(text, "\r\n", "\n") + (text.empty() || text.ends_with('\n') ? "" : "\n");
}

std::string_view key_of(std::string_view line)
{
    static const Pattern assigned(R"(^\W*(?:export\s+)?([^=:]*?)\W*[=:])");
    const auto found = assigned.find(line);
    return found.empty() ? "" : found[1];
}

/// Where each line of the mask is in the target.
struct Alignment {
    Alignment(const std::string& mask, const std::string& target)
    {
        std::size_t next = 0;
        const auto add_shared_until = [&](std::size_t end) {
            for (; places.size() < end; is_shared.push_back(true))
                places.push_back(next++);
        };
        for (const auto& hunk : hunks_between(mask, target, 0)) {
            add_shared_until(hunk.old_start);
            for (std::size_t i = 0; i < hunk.old_count; ++i, is_shared.push_back(false))
                places.push_back(next + std::min(i, hunk.added));
            next += hunk.added;
            for (const auto line : whole_lines(hunk.replacement))
                own_keys.emplace(key_of(line));
        }
        add_shared_until(whole_lines(mask).size() + 1);
        own_keys.erase("");
    }

    /// With one more for the end.
    std::vector<std::size_t> places;
    std::vector<bool> is_shared;
    /// Of the lines that only the target has.
    std::set<std::string, std::less<>> own_keys;
};

} // namespace

MergedLines merge_by_line(std::string_view mask, std::string_view edited, std::string_view target)
{
    if (mask == mask_text || is_binary(mask) || is_binary(edited) || is_binary(target))
        return {std::string(target), mask != edited};
    const auto base = with_line_feeds(mask);
    const Alignment aligned(base, with_line_feeds(target));
    const auto old_lines = whole_lines(target);
    const auto* ending = contains(target, "\r\n") ? "\r\n" : "\n";

    MergedLines merged;
    std::set<std::size_t> removed;
    std::map<std::size_t, std::string> added;
    for (const auto& hunk : hunks_between(base, with_line_feeds(edited), 0)) {
        const auto first = aligned.is_shared.begin() + static_cast<std::ptrdiff_t>(hunk.old_start);
        if (std::count(first, first + static_cast<std::ptrdiff_t>(hunk.old_count), false) > 0 ||
            std::ranges::any_of(whole_lines(hunk.replacement),
                                [&](auto line) { return aligned.own_keys.contains(key_of(line)); })) {
            merged.is_partial = true;
            continue;
        }
        for (std::size_t i = 0; i < hunk.old_count; ++i)
            removed.insert(aligned.places.at(hunk.old_start + i));
        added[aligned.places.at(hunk.old_start)] += replace_all(hunk.replacement, "\n", ending);
    }
    for (std::size_t i = 0; i <= old_lines.size(); ++i) {
        if (!added[i].empty())
            merged.text += (merged.text.empty() || merged.text.ends_with('\n') ? "" : ending) + added[i];
        if (i < old_lines.size() && !removed.contains(i))
            merged.text += old_lines[i];
    }
    return merged;
}

} // namespace git_sandbox
