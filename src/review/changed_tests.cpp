#include "git_sandbox/review/changed_tests.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/config/embedded.hpp"

namespace git_sandbox {

namespace {

/// True too where that cannot be told.
bool differs_at(const Repository& repository, const Run& run, const std::string& path, const Strings& pointers)
{
    const auto parts_in = [&](const View& view) {
        const auto* entry = view.find(path);
        const auto text = entry != nullptr ? decode_text(repository.read(*entry)) : "";
        const auto document = entry == nullptr ? Json() : path.ends_with(".toml") ? parse_toml(text) : parse_json(text);
        std::vector<Json> parts;
        for (const auto& name : pointers)
            parts.push_back(document.contains(Json::json_pointer(name)) ? document[Json::json_pointer(name)] : Json());
        return parts;
    };
    try {
        return pointers.empty() || parts_in(run.before()) != parts_in(run.result());
    } catch (const std::exception&) {
        return true;
    }
}

} // namespace

Strings changed_tests(const Repository& repository, const Run& run, const Review& review)
{
    static const auto known = parse_toml(embedded("config/test-paths.toml"));
    const auto patterns = strings_of(known["paths"]);
    Strings words;
    for (const auto word : split(review.test_command, " \t\n;&|()<>='\""))
        words.push_back(fs::path(word).lexically_normal());
    Strings paths;
    for (const auto& file : review.files) {
        const auto steers = [&](const Json& runner) {
            return matches_path(text_of(runner, "file"), file.path) &&
                   std::ranges::any_of(
                       words,
                       [&](const auto& word) { return has(runner["programs"], std::string(file_name(word))); }) &&
                   (!file.worktree.empty() ||
                    differs_at(repository, run, file.path, strings_of(member(runner, "pointers"))));
        };
        if ((!file.is_ignored && matches_any_path(patterns, file.path)) || has(words, file.path) ||
            std::ranges::any_of(known["runner"], steers))
            paths.push_back(file.path);
    }
    return paths;
}

} // namespace git_sandbox
