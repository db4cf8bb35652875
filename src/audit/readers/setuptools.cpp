#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/error.hpp"
#include "readers.hpp"

namespace git_sandbox {

Manifest read_setup_cfg(const ManifestFile& file)
{
    std::string requirements;
    for (const auto& [section, name, values] : parse_ini(file.text)) {
        const auto key = replace_all(lowercase(name), "-", "_");
        for (const auto& value : values) {
            if (section == "options" && key == "dependency_links" && !value.empty())
                requirements.append("-f ").append(value).append("\n");
            if (section != "options.extras_require" &&
                (section != "options" || !has(Strings{"install_requires", "setup_requires", "tests_require"}, key)))
                continue;
            // On its key's own line, a semicolon can part two requirements as well as start a marker.
            const bool is_list = &value == values.data() && value.find_first_of("\"'") == std::string::npos;
            if (value.starts_with("file:"))
                for (const auto path : split(std::string_view(value).substr(5), ", "))
                    requirements.append("-r ").append(path).append("\n");
            else if (!value.starts_with("%("))
                for (const auto part : split(value, is_list ? ";" : ""))
                    requirements.append(trim(part)).append("\n");
        }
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
