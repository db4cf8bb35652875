#include "git_sandbox/workflow/capture.hpp"

#include "git_sandbox/repo/store_contents.hpp"
#include "git_sandbox/repo/survey.hpp"

namespace git_sandbox {

Capture::Capture(Workspace& workspace, fs::path tree, const Snapshot* base)
    : workspace_(workspace), tree_(std::move(tree)), has_base_(base != nullptr),
      objects_opened_(workspace.repository.objects().open_in_background())
{
    workspace.user.working_on("reading the work tree");

    listing = survey(workspace.repository, {tree_, workspace.settings().snapshot, base, workspace.cache_file()});
}

Scanner& Capture::scanner()
{
    if (!scanner_)
        scanner_ = make_scanner(workspace_);
    return *scanner_;
}

ScanResult Capture::scan(Scanner::Purpose purpose)
{
    workspace_.user.working_on("scanning for secrets");
    is_scanned_ = true;
    return scanner().scan_tree(tree_, listing, purpose);
}

const Snapshot& Capture::store(Run& run, const std::string& name)
{
    if (!is_scanned_)
        scan(Scanner::Purpose::storing);
    workspace_.user.working_on("taking a snapshot");
    using NoRoom = StoreOptions::NoRoom;
    store_contents(workspace_.repository, listing,
                   {tree_, workspace_.settings().snapshot.ignored_limit, has_base_ ? NoRoom::skip : NoRoom::fail,
                    run.ref(name), run.snapshot_file(name)});
    const auto& saved = run.hold_snapshot(name, std::move(listing));
    if (tree_ == workspace_.repository.root())
        workspace_.use_as_cache(run.snapshot_file(name));
    return saved;
}

std::unique_ptr<Scanner> make_scanner(Workspace& workspace)
{
    auto team = TeamConfig::read([&](const std::string& path) { return workspace.read_setting_file(path); });
    return std::make_unique<Scanner>(std::move(team), workspace.repository.sandbox_folder() / "accepted-secrets",
                                     workspace.settings().secrets.max_file_size);
}

Run begin_run(Workspace& workspace, RunRecord::Kind kind, const std::string& agent)
{
    auto files = Json::array();
    const auto keep = [&](const std::string& path) {
        auto text = workspace.read_setting_file(path);
        if (text)
            files.push_back(Json::array({path, *text}));
        return text;
    };
    keep(repository_config_name);
    TeamConfig::read(keep);
    auto run = workspace.runs.begin(kind, agent);
    if (!files.empty())
        save_json(run.folder() / "settings.json", files);
    return run;
}

} // namespace git_sandbox
