#include "git_sandbox/run/installs.hpp"

#include "git_sandbox/base/log.hpp"
#include "git_sandbox/project/toolchain.hpp"
#include "git_sandbox/runtime/volumes.hpp"

namespace git_sandbox {

namespace {

fs::path record_file(const Repository& repository)
{
    return repository.git().git_dir / "sandbox/installs.json";
}

std::string manifest_id(const Repository& repository, const View& view, const std::string& folder)
{
    const auto* manifest = manifest_for(view, folder);
    if (manifest == nullptr || manifest->id)
        return manifest != nullptr ? manifest->id.hex() : "";
    const auto file = open_regular_beneath(open_file(repository.root(), O_RDONLY).get(), manifest->path);
    return file ? ObjectId::of_file(file.get(), FileIdentity::of(status_of(file.get())).size).hex() : "";
}

} // namespace

Strings outdated_installs(const Repository& repository, const View& listing, const Strings& folders)
{
    const auto record = folders.empty() ? Json() : load_json(record_file(repository));
    Strings outdated;
    std::ranges::copy_if(folders, std::back_inserter(outdated), [&](const auto& folder) {
        return record.contains(to_hex(folder)) &&
               text_of(record, to_hex(folder)) != manifest_id(repository, listing, folder);
    });
    return outdated;
}

void note_installs(const Repository& repository, const View& after, const Strings& folders)
{
    auto record = Json::object();
    for (const auto& folder : folders)
        if (const auto* manifest = manifest_for(after, folder); manifest != nullptr && manifest->id)
            record[to_hex(folder)] = manifest->id.hex();
    try {
        if (!record.empty() && record != load_json(record_file(repository)))
            save_json(record_file(repository), record);
    } catch (const Error& failure) {
        log_line("installs", failure.what());
    }
}

Strings installs_changed_by(const Run& run)
{
    Strings changed;
    for (const auto& folder : run.setup().install_folders) {
        const auto* before = manifest_for(run.before(), folder);
        const auto* after = manifest_for(run.result(), folder);
        if (after != nullptr && (before == nullptr || !before->same_content(*after)))
            changed.push_back(fmt::format("{} ({})", folder, file_name(after->path)));
    }
    return changed;
}

void remove_spent_installs(const Repository& repository, Journal& journal, const Settings& settings)
{
    try {
        Volumes(Identity::of(repository), settings.container.shared_volumes)
            .remove_copies(Engine::find(settings.container.engine), [&](const std::string& owner) {
                const auto run = journal.find(static_cast<unsigned>(parse_number(owner).value_or(0)));
                return !run || (run->record.state != RunState::live && run->record.state != RunState::undecided);
            });
    } catch (const Error& failure) {
        log_line("installs", failure.what());
    }
}

} // namespace git_sandbox
