#include "git_sandbox/base/spelling.hpp"

#include <fmt/format.h>

#include <numeric>

namespace git_sandbox {

std::size_t edit_distance(std::string_view left, std::string_view right)
{
    std::vector<std::size_t> older(right.size() + 1);
    auto previous = older;
    auto row = older;
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= left.size(); ++i) {
        older.swap(previous);
        previous.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= right.size(); ++j) {
            row[j] =
                std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                row[j] = std::min(row[j], older[j - 2] + 1);
        }
    }
    return row.back();
}

std::string suggestion(std::string_view word, const Strings& candidates)
{
    const auto lower = lowercase(word);
    const auto distance = [&](const std::string& candidate) {
        return candidate.ends_with("." + lower) ? 1 : edit_distance(lower, candidate);
    };
    const auto best = std::ranges::min_element(candidates, {}, distance);
    if (best == candidates.end() || distance(*best) > std::max<std::size_t>(2, word.size() / 4))
        return {};
    return fmt::format("did you mean `{}`?", *best);
}

} // namespace git_sandbox
