#include "git_sandbox/exchange/as_shown.hpp"

#include "git_sandbox/project/toolchain.hpp"
#include "git_sandbox/review/lent_secrets.hpp"
#include "git_sandbox/secrets/mask.hpp"

namespace git_sandbox {

bool is_installed_file(const Entry& entry)
{
    static const auto patterns = strings_of(tool_catalogue()["installed_files"]);
    return entry.status >= Entry::Status::newly_ignored && matches_any_path(patterns, entry.path);
}

void learn_values(const Repository& repository, const RunInputs& inputs, const View& found)
{
    View sources;
    std::ranges::copy_if(found.entries, std::back_inserter(sources.entries), [](const Entry& entry) {
        return entry.has(Entry::secret) || entry.kind == Entry::Kind::symlink || entry.kind == Entry::Kind::fifo;
    });
    for (const auto& lent_secret : find_lent_secrets(repository, inputs.settings, sources))
        inputs.scanner().learn({{.secret = lent_secret.value}});
    inputs.scanner().scan_tree(repository.root(), sources, Scanner::Purpose::masking);
}

Side as_shown(const Repository& repository, const RunInputs& inputs, const Entry& entry, const Masks& masks)
{
    if ((!entry.has_content() && entry.kind != Entry::Kind::folder) || entry.status == Entry::Status::rebuildable ||
        entry.has(Entry::unreadable) || is_installed_file(entry))
        return std::nullopt;
    std::optional<std::string> mask;
    if (const auto made = masks.find(entry.path); made != masks.end()) {
        mask = made->second;
    } else if (entry.has(Entry::unsettled) && entry.identity.size <= large_file_size && entry.is_stored() &&
               inputs.settings.secrets.mode != SecretsMode::warn) {
        const auto content = repository.read(entry);
        if (const auto findings = inputs.scanner().scan_bytes(entry.path, content); !findings.empty())
            mask = make_mask(content, findings);
    }
    if (!mask)
        return entry;
    auto shown = repository.with_content(entry, *mask);
    shown.flags = (shown.flags & Entry::nested) | Entry::secret | Entry::masked;
    return shown;
}

View as_shown(const Repository& repository, const RunInputs& inputs, const View& snapshot, const Masks& masks)
{
    View shown{.repositories = snapshot.repositories, .commit = snapshot.commit, .clock_ns = snapshot.clock_ns};
    shown.entries.reserve(snapshot.entries.size());
    for (const auto& entry : snapshot.entries)
        if (auto side = as_shown(repository, inputs, entry, masks))
            shown.entries.push_back(std::move(*side));
    return shown;
}

} // namespace git_sandbox
