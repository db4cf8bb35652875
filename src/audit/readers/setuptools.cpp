#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "readers.hpp"

namespace git_sandbox {

Manifest read_setup_cfg(const ManifestFile& file)
{
    // As configparser has it: a value goes on in the lines that are indented further than its key.
    static const Pattern option(R"(^([^=:]+?)\s*[=:]\s*(.*)$)");
    std::string requirements;
    std::string section;
    std::string key;
    std::size_t key_depth = 0;
    for (const auto line : lines(file.text)) {
        auto value = trim(line);
        if (value.empty() || value.starts_with('#') || value.starts_with(';'))
            continue;
        const auto depth = line.find_first_not_of(" \t");
        const bool starts_option = key.empty() || depth <= key_depth;
        if (starts_option && value.starts_with('[')) {
            section = lowercase(trim(cut(value, "]").first, "[ "));
            key.clear();
            continue;
        }
        if (const auto parts = starts_option ? option.find(value) : Pattern::Groups{}; !parts.empty()) {
            key = replace_all(lowercase(parts[1]), "-", "_");
            key_depth = depth;
            value = parts[2];
        }
        if (section == "options" && key == "dependency_links" && !value.empty())
            requirements.append("-f ").append(value).append("\n");
        if (section != "options.extras_require" &&
            (section != "options" || !has(Strings{"install_requires", "setup_requires", "tests_require"}, key)))
            continue;
        if (value.starts_with("file:"))
            for (const auto name : split(value.substr(5), ", "))
                requirements.append("-r ").append(name).append("\n");
        else if (!value.starts_with("%("))
            // On its key's own line, a semicolon can part two requirements as well as start a marker.
            for (const auto part :
                 split(value, starts_option && value.find_first_of("\"'") == std::string_view::npos ? ";" : ""))
                requirements.append(trim(part)).append("\n");
    }
    try {
        return read_requirement_lines(file, requirements);
    } catch (const Error& failure) {
        throw Error(fmt::format("among its requirements, {}", failure.what()));
    }
}

Manifest read_setup_py(const ManifestFile& file)
{
    static const Pattern list(
        R"re((?i)(?:_requires?|requirements)["']?\s*[=:]\s*[\[({]((?:"[^"\n]*"|'[^'\n]*'|#[^\n]*|\([^()]*\)|\[(?:"[^"\n]*"|'[^'\n]*'|[^\]"'])*\]|[^\])}"'#\[(])*))re");
    // Not a comment, and not the key of an extra.
    static const Pattern item(R"re(#[^\n]*|(?:"([^"\n]*)"|'([^'\n]*)')(\s*:)?)re");
    Manifest manifest;
    for (const auto& match : list.find_all(file.text)) {
        for (const auto& text : item.find_all(match[1])) {
            try {
                if (text[3].empty())
                    append(manifest.packages,
                           read_requirement_lines(file, text[1].empty() ? text[2] : text[1]).packages);
            } catch (const Error&) {
                continue; // Any program is a finding, for what is not plain in it.
            }
        }
    }
    return manifest;
}

} // namespace git_sandbox
