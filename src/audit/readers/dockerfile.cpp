#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "readers.hpp"

#include <map>

namespace git_sandbox {

namespace {

using Arguments = std::map<std::string, std::string, std::less<>>;

std::string expand(std::string_view text, const Arguments& arguments)
{
    static const Pattern variable(R"(\$(?:\{(\w+)(?::?-([^}]*))?\}|(\w+)))");
    std::string expanded(text);
    for (const auto& match : variable.find_all(text.substr(0, 1000))) {
        const auto known = arguments.find(match[1].empty() ? match[3] : match[1]);
        const std::string_view value = known != arguments.end() && !known->second.empty() ? known->second : match[2];
        if (!value.empty() && expanded.size() < 1000)
            expanded = replace_all(expanded, match[0], value.substr(0, 1000));
    }
    return expanded;
}

/// Docker passes over any Unicode space around an instruction, so an odd one must not hide it from us.
std::string with_plain_spaces(std::string_view text)
{
    static const Pattern odd_space(R"([^\PZ ]|[\v\f\x{85}])");
    std::string plain;
    std::size_t copied = 0;
    for (const auto& match : odd_space.find_all(text)) {
        const auto at = static_cast<std::size_t>(match[0].data() - text.data());
        plain.append(text.substr(copied, at - copied)).append(" ");
        copied = at + match[0].size();
    }
    return plain.append(text.substr(copied));
}

void add_image(const std::string& reference, Manifest& manifest)
{
    const auto [tagged, digest] = cut(reference, "@");
    const auto tag = cut(file_name(tagged), ":").second;
    const std::string name(tagged.substr(0, tagged.size() - (tag.empty() ? 0 : tag.size() + 1)));
    auto& package = manifest.packages.emplace_back(Package{.name = name,
                                                           .version = std::string(!tag.empty()      ? tag
                                                                                  : !digest.empty() ? digest
                                                                                                    : "latest"),
                                                           .is_exact = !digest.empty(),
                                                           .is_direct = true});
    if (!digest.empty())
        package.checksums = {std::string(digest)};
    if (const auto host = cut(name, "/").first;
        contains(name, "/") && host != "docker.io" && host.find_first_of(".:") != std::string_view::npos)
        manifest.registries.push_back(std::string("oci://").append(host));
}

} // namespace

Manifest read_dockerfile(const ManifestFile& file)
{
    const auto text = with_plain_spaces(file.text);
    std::string joined;
    for (const auto raw : lines(text))
        if (const auto line = trim(raw); !line.starts_with('#') && !line.empty())
            joined.append(line.ends_with('\\') ? raw.substr(0, raw.rfind('\\')) : raw)
                .append(line.ends_with('\\') ? "" : "\n");

    Manifest manifest;
    Arguments arguments;
    Strings stages{"scratch"};
    for (const auto line : lines(joined)) {
        auto words = split(line, " \t");
        const auto instruction = words.empty() ? "" : lowercase(words[0]);
        std::string_view image;
        for (const auto word : words) {
            if (instruction == "arg" && contains(word, "="))
                arguments.emplace(cut(word, "=").first, expand(trim(cut(word, "=").second, "\"'"), arguments));
            if (instruction == "copy" && word.starts_with("--from="))
                image = cut(word, "=").second;
        }
        std::erase_if(words, [](std::string_view word) { return word.starts_with("--"); });
        // A script in a here-document can have a line such as "from x import y".
        const bool is_from =
            instruction == "from" && (words.size() == 2 || (words.size() == 4 && lowercase(words[2]) == "as"));
        if (is_from)
            image = words[1];
        if (const auto name = expand(image, arguments);
            !name.empty() && !has(stages, lowercase(name)) && !parse_number(name))
            add_image(name, manifest);
        if (is_from && words.size() == 4)
            stages.push_back(lowercase(words[3]));
    }
    return manifest;
}

} // namespace git_sandbox
