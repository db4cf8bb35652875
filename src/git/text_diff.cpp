#include "git_sandbox/git/text_diff.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/handle.hpp"
#include "libgit2.hpp"

namespace git_sandbox {

namespace {

std::pair<std::string, bool> merge_lines(std::string_view base, std::string_view ours, std::string_view theirs,
                                         const std::string& their_name)
{
    start_libgit2();
    const auto input = [](std::string_view text) {
        return git_merge_file_input{GIT_MERGE_FILE_INPUT_VERSION, text.data(), text.size(), nullptr, 0};
    };
    const auto base_input = input(base);
    const auto our_input = input(ours);
    const auto their_input = input(theirs);
    const git_merge_file_options options{GIT_MERGE_FILE_OPTIONS_VERSION, "base", "yours", their_name.c_str()};
    git_merge_file_result result{};
    check_libgit2(git_merge_file(&result, &base_input, &our_input, &their_input, &options), "merge a file");
    const Handle<git_merge_file_result, git_merge_file_result_free> owner(&result);
    return {result.len == 0 ? std::string() : std::string(result.ptr, result.len), result.automergeable != 0};
}

} // namespace

std::optional<std::string> merge_text(std::string_view base, std::string_view ours, std::string_view theirs)
{
    if (base == ours || ours == theirs)
        return std::string(theirs);
    if (base == theirs)
        return std::string(ours);
    if (is_binary(base) || is_binary(ours) || is_binary(theirs))
        return std::nullopt;
    auto [text, is_clean] = merge_lines(base, ours, theirs, "");
    return is_clean ? std::optional(std::move(text)) : std::nullopt;
}

std::string merge_with_markers(std::string_view base, std::string_view ours, std::string_view theirs,
                               const std::string& their_name)
{
    return merge_lines(base, ours, theirs, their_name).first;
}

std::vector<Hunk> hunks_between(std::string_view before, std::string_view after, unsigned context_lines)
{
    start_libgit2();
    const git_diff_hunk_cb on_hunk = [](const git_diff_delta*, const git_diff_hunk* hunk, void* all) {
        // An empty range is numbered by the line before it.
        const int start = hunk->old_lines == 0 ? hunk->old_start : hunk->old_start - 1;
        static_cast<std::vector<Hunk>*>(all)->push_back({.old_start = static_cast<std::size_t>(start),
                                                         .old_count = static_cast<std::size_t>(hunk->old_lines),
                                                         .patch = {hunk->header, hunk->header_len}});
        return 0;
    };
    const git_diff_line_cb on_line = [](const git_diff_delta*, const git_diff_hunk*, const git_diff_line* line,
                                        void* all) {
        if (line->origin != ' ' && line->origin != '+' && line->origin != '-')
            return 0;
        auto& hunk = static_cast<std::vector<Hunk>*>(all)->back();
        const std::string_view text(line->content, line->content_len);
        hunk.patch.append(1, line->origin).append(text).append(text.ends_with('\n') ? "" : "\n");
        hunk.replacement.append(line->origin == '-' ? "" : text);
        hunk.added += line->origin == '+' ? 1 : 0;
        hunk.removed += line->origin == '-' ? 1 : 0;
        return 0;
    };
    git_diff_options options = GIT_DIFF_OPTIONS_INIT;
    options.context_lines = context_lines;
    std::vector<Hunk> hunks;
    check_libgit2(git_diff_buffers(before.data(), before.size(), nullptr, after.data(), after.size(), nullptr, &options,
                                   nullptr, nullptr, on_hunk, on_line, &hunks),
                  "compare two files");
    return hunks;
}

std::string apply_hunks(std::string_view before, const std::vector<Hunk>& hunks)
{
    std::size_t line = 0;
    const auto take_until = [&](std::size_t end) {
        std::size_t length = 0;
        for (; line < end; ++line)
            length = std::min(before.find('\n', length), before.size() - 1) + 1;
        const auto taken = before.substr(0, length);
        before.remove_prefix(length);
        return taken;
    };
    std::string result;
    for (const auto& hunk : hunks) {
        result.append(take_until(hunk.old_start)).append(hunk.replacement);
        take_until(hunk.old_start + hunk.old_count);
    }
    return result.append(before);
}

} // namespace git_sandbox
