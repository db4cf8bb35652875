#include "result_copy.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/review/audit_trees.hpp"
#include "loans.hpp"
#include "project_launch.hpp"
#include "tools.hpp"

#include <future>

namespace git_sandbox {

namespace {

/// The very image that the run had, for as long as the engine has it.
Settings with_image_of(const Run& run, Settings settings)
{
    if (const auto image = run.setup().image;
        settings.container.image.empty() && Engine::find(settings.container.engine).images.contains(image))
        settings.container.image = image;
    return settings;
}

/// Of a long one, the end.
void store_output(int output, const fs::path& file, User& user)
{
    constexpr std::size_t most = std::size_t{16} << 20U;
    std::string text;
    read_blocks(output, [&](std::string_view block) {
        text += block;
        if (text.size() > 2 * most)
            text.replace(0, text.size() - most, "(the start is left out)\n");
        if (const auto recent = split(block, "\r\n"); !recent.empty())
            user.working_on(printable_output(recent.back().substr(0, 400), Colours::drop));
    });
    write_file(file, text);
}

} // namespace

ShownResult ShownResult::of(const Run& run, View result, const Settings& settings)
{
    const auto setup = run.setup();
    const auto has_folder_for = [&](std::string_view path) {
        return parent_folder(path).empty() || result.find(parent_folder(path)) != nullptr;
    };
    Masks masks;
    for (std::size_t i = 0; i < setup.masked.size(); ++i)
        if (has_folder_for(setup.masked[i]))
            masks[setup.masked[i]] = read_file(original_mask_file(run.folder(), i)).value_or("");
    // Secrets that no mask was made for, as in a `snapshot` run, stay out altogether.
    if (settings.secrets.mode != SecretsMode::warn)
        std::erase_if(result.entries, [&](const Entry& entry) {
            const auto* old = run.before().find(entry.path);
            return entry.status != Entry::Status::tracked && old != nullptr && old->has(Entry::secret);
        });
    // An isolated run's snapshots lack the dependency folders, which are copies of its volumes here.
    for (const auto& point : setup.mount_points)
        if (const std::string path(trim(point, "/"));
            point.ends_with('/') && file_name(path) != ".git" && result.find(path) == nullptr && has_folder_for(path))
            result = with_changes(std::move(result), {{std::nullopt, Entry{.path = path,
                                                                           .kind = Entry::Kind::closed_folder,
                                                                           .status = Entry::Status::generated}}});
    const bool has_own_installs = run.record.is_isolated && run.record.state == RunState::undecided;
    return {std::move(result), std::move(masks), has_own_installs ? std::to_string(run.record.id) : ""};
}

std::vector<Tool> tools_of(const Repository& repository, const Backend& backend, const Run& run, User& user)
{
    const auto read = [&](const Entry& entry) { return entry.is_stored() ? repository.read(entry) : ""; };
    return provide_tools(backend, run.before(), run.setup().start_folder, read, Backend::Build::if_missing, user).tools;
}

ResultCopy::ResultCopy(const Repository& repository, const RunInputs& inputs, const Run& run, View result,
                       Objects needed, User& user)
    : backend_(Backend::prepare(with_image_of(run, inputs.settings), nullptr, user)), scratch_(run.folder()),
      volumes_(Identity::of(repository), inputs.settings.container.shared_volumes),
      owner_(fmt::format("{}-{}", run.record.id, short_hash(scratch_.path().string())))
{
    // The tool store goes by the settings as the run had them.
    backend_.settings.container.image = inputs.settings.container.image;
    const auto [view, masks, installs] = ShownResult::of(run, std::move(result), inputs.settings);
    user.working_on("copying the result");
    const auto tree = scratch_.path() / "tree";
    copy_without_masked(repository, view, masks, tree, Spare::leave);
    const auto mounts = TreeMounts::plan(repository, backend_, view, masks,
                                         {.tree = tree,
                                          .folder = scratch_.path(),
                                          .owners = {owner_, installs},
                                          .scanner = &inputs.scanner(),
                                          .needs_all_objects = needed == Objects::all});
    mounts.make_mount_points(tree);
    prepare_services(backend_, user);
    launch = project_launch(repository, backend_, mounts,
                            {"check",
                             scratch_.path() / "in",
                             "",
                             tools_of(repository, backend_, run, user),
                             {},
                             find_loans(repository, inputs.settings, run.setup().masked)});
    launch.pinned = [&] { return pinned_in(repository, run.before()); };
    launch.streams.input = nothing_.get();
    launch.user = &user;
    user.working_on("");
}

int ResultCopy::run(User& user, const std::function<void(int)>& take_output)
{
    Pipe output;
    launch.streams.output = launch.streams.errors = output.write_end.get();
    [[maybe_unused]] const auto taken = std::async(std::launch::async, [&] { take_output(output.read_end.get()); });
    const auto closing = std::move(output.write_end);
    const auto outcome = run_container(backend_, launch);
    volumes_.remove_copies(backend_.engine, [&](const std::string& owner) { return owner == owner_; });
    if (std::ranges::count(outcome.notes, "stopped/signal", &Finding::kind) > 0)
        throw Error("git-sandbox was told to end before the check had");
    for (const auto& note : outcome.notes)
        user.note(note);
    return outcome.exit_code;
}

int ResultCopy::run_into(const fs::path& file, User& user)
{
    const int status = run(user, [&](int output) { store_output(output, file, user); });
    user.working_on("");
    return status;
}

} // namespace git_sandbox
