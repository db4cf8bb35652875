#include "git_sandbox/base/collections.hpp"
#include "readers.hpp"

#include <map>

namespace git_sandbox {

namespace {

using Variables = std::map<std::string, std::string, std::less<>>;

/// A command's arguments, with the variables that the same file sets put in.
Strings arguments_in(std::string_view text, const Variables& variables)
{
    static const Pattern argument(R"re(#[^\n]*|"((?:[^"\\]|\\.)*)"|([^\s"#][^\s"]*))re");
    static const Pattern reference(R"(\$\{(\w+)\})");
    Strings arguments;
    for (const auto& match : argument.find_all(text)) {
        if (match[0].starts_with('#'))
            continue;
        const auto written = (match[2].empty() ? match[1] : match[2]).substr(0, 1000);
        auto& word = arguments.emplace_back(written);
        for (const auto& used : reference.find_all(written))
            if (const auto known = variables.find(used[1]); known != variables.end() && word.size() < 1000)
                word = replace_all(word, used[0], known->second.substr(0, 1000));
    }
    return arguments;
}

/// Nothing where it downloads nothing.
std::optional<Package> from_declaration(const Strings& arguments)
{
    const auto value = [&](std::initializer_list<std::string_view> keys) {
        const auto key = std::ranges::find_first_of(arguments, keys);
        return arguments.end() - key >= 2 ? key[1] : "";
    };
    Package package{.name = has(arguments, "NAME") ? value({"NAME"}) : arguments[0],
                    .version = value({"GIT_TAG", "HG_TAG", "SVN_REVISION", "VERSION"}),
                    .is_direct = true,
                    .source = value({"GIT_REPOSITORY", "GITHUB_REPOSITORY", "GITLAB_REPOSITORY", "BITBUCKET_REPOSITORY",
                                     "HG_REPOSITORY", "SVN_REPOSITORY", "URL"})};
    // CPM's short form, as in "gh:fmtlib/fmt#10.2.1".
    static const Pattern shorthand(R"(^(?:gh:|gl:|bb:)?((?:[\w+]+://)?[^#@\s]*/([^/#@]+?)(?:\.git)?)(?:[#@](.*))?$)");
    const auto first = arguments[0] == "URI" ? value({"URI"}) : arguments[0];
    if (const auto parts = shorthand.find(first); !parts.empty())
        package = {.name = std::string(parts[2]),
                   .version = std::string(parts[3]),
                   .is_direct = true,
                   .source = std::string(parts[1])};
    // An archive's version is in its address, so that is what tells a new release from a new checksum.
    if (package.version.empty() && has(arguments, "URL"))
        package.version = file_name(cut(package.source, "?").first);
    if (const auto hash = value({"URL_HASH", "URL_MD5"}); !hash.empty())
        package.checksums = {replace_all(lowercase(hash), "=", ":")};
    return package.source.empty() ? std::nullopt : std::optional(package);
}

} // namespace

Manifest read_cmake(const ManifestFile& file)
{
    static const Pattern command(
        R"re(#\[\[(?s:.*?)\]\]|#[^\n]*|\b(\w+)[ \t]*\(((?:"(?:[^"\\]|\\.)*"|#[^\n]*|\([^()]*\)|[^()"#])*)\))re");
    static const Strings downloading{"fetchcontent_declare", "fetchcontent_populate", "externalproject_add",
                                     "cpmaddpackage",        "cpmfindpackage",        "cpmdeclarepackage"};
    Manifest manifest;
    Variables variables;
    for (const auto& match : command.find_all(file.text)) {
        const auto name = lowercase(match[1]);
        const auto arguments = name == "set" || has(downloading, name) ? arguments_in(match[2], variables) : Strings{};
        if (name == "set" && arguments.size() >= 2)
            variables[arguments[0]] = arguments[1];
        else if (const auto package = name != "set" && !arguments.empty() ? from_declaration(arguments) : std::nullopt)
            manifest.packages.push_back(*package);
    }
    return manifest;
}

} // namespace git_sandbox
