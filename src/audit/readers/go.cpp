#include "git_sandbox/base/collections.hpp"
#include "readers.hpp"

#include <map>

namespace git_sandbox {

namespace {

using Words = std::vector<std::string_view>;

/// "old [version] => new [version]".
bool apply_replacement(const Words& words, Manifest& manifest)
{
    const auto arrow = std::ranges::find(words, "=>");
    if (arrow == words.begin() || words.end() - arrow < 2)
        return false;
    // With a version, it replaces that version alone.
    auto found = std::ranges::find_if(manifest.packages, [&](const Package& required) {
        return required.name == words[0] && (arrow - words.begin() == 1 || required.version == words[1]);
    });
    auto& package = found != manifest.packages.end()
                        ? *found
                        : manifest.packages.emplace_back(Package{.name = std::string(words[0])});
    if (words.end() - arrow == 2)
        package.source = arrow[1];
    else
        package.version = arrow[2];
    if (package.source.empty() && arrow[1] != package.name)
        package.replaced_by = arrow[1];
    return true;
}

} // namespace

Manifest read_go_mod(const ManifestFile& file)
{
    static const Strings other_directives{"module",  "go",      "toolchain", "exclude",
                                          "retract", "godebug", "tool",      "ignore"};
    Manifest manifest;
    std::map<std::size_t, Words> replacements;
    std::string_view block;
    const auto all = lines(file.text);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto [code, comment] = cut(all[i], "//");
        auto words = split(code, " \t\"`()");
        auto directive = block;
        if (block.empty() && !words.empty()) {
            directive = words.front();
            words.erase(words.begin());
        }
        if (contains(code, "(") || contains(code, ")"))
            block = contains(code, ")") ? "" : directive;
        if (directive.empty() || has(other_directives, directive) ||
            (words.empty() && (directive == "require" || directive == "replace")))
            continue;
        if (directive == "replace")
            replacements[i] = words;
        else if (directive != "require" || words.size() != 2)
            reject_line(i, "a go.mod directive");
        else
            manifest.packages.push_back({.name = std::string(words[0]),
                                         .version = std::string(words[1]),
                                         .is_direct = !trim(comment).starts_with("indirect")});
    }
    for (const auto& [index, words] : replacements)
        if (!apply_replacement(words, manifest))
            reject_line(index, "a replacement");
    return manifest;
}

Manifest read_go_sum(const ManifestFile& file)
{
    Manifest manifest;
    const auto all = lines(file.text);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto words = split(all[i], " \t");
        if (!words.empty() && words.size() != 3)
            reject_line(i, "a module, a version and a hash");
        // A module with only its go.mod listed is never downloaded.
        if (!words.empty() && !words[1].ends_with("/go.mod"))
            manifest.packages.push_back({.name = std::string(words[0]),
                                         .version = std::string(words[1]),
                                         .checksums = {std::string(words[2])}});
    }
    return manifest;
}

} // namespace git_sandbox
