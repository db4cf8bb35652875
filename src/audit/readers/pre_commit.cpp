#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/url.hpp"
#include "readers.hpp"

namespace git_sandbox {

Manifest read_pre_commit(const ManifestFile& file)
{
    const auto yaml = parse_yaml(file.text);
    Manifest manifest;
    for (const auto& repository : member(yaml, "repos")) {
        if (const auto url = text_of(repository, "repo"); !url.empty() && url != "local" && url != "meta")
            manifest.packages.push_back({.name = without_credentials(url),
                                         .version = text_of(repository, "rev"),
                                         .is_direct = true,
                                         .source = url});
        // Only the hook's own repository knows which language these are for.
        for (const auto& hook : member(repository, "hooks"))
            for (const auto& extra : strings_of(member(hook, "additional_dependencies")))
                manifest.packages.push_back({.name = without_credentials(extra), .is_direct = true});
    }
    return manifest;
}

} // namespace git_sandbox
