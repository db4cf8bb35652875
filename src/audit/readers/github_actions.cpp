#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "readers.hpp"

namespace git_sandbox {

Manifest read_workflow(const ManifestFile& file)
{
    static const Pattern release(R"(^v?\d+\.\d+\.\d+$)");
    Manifest manifest;
    visit_members(parse_yaml(file.text), [&](const std::string& key, const Json&, const Json& step) {
        const auto used = key == "uses" ? text_of(step, key) : "";
        if (used.empty() || used.starts_with("./"))
            return;
        const auto [name, reference] = cut(used, "@");
        manifest.packages.push_back({.name = std::string(name),
                                     .version = std::string(reference),
                                     .is_exact = release.found_in(reference),
                                     .is_direct = true,
                                     .source = used.starts_with("docker://") ? used : ""});
    });
    return manifest;
}

} // namespace git_sandbox
