#include "result_copy.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/exchange/as_shown.hpp"
#include "git_sandbox/exchange/open_copy.hpp"
#include "git_sandbox/review/audit_trees.hpp"
#include "git_sandbox/review/lent_secrets.hpp"
#include "launch/mounted_folders.hpp"
#include "launch/project_launch.hpp"
#include "launch/tools.hpp"
#include "other_repositories.hpp"
#include "workspace.hpp"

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

View result_as_shown(const Repository& repository, const RunInputs& inputs, const Run& run, View result)
{
    if (run.record.has_copy())
        return as_shown(repository, inputs, result, {});
    // Secrets that no mask was made for, as in a `snapshot` run, stay out altogether.
    if (inputs.settings.secrets.mode != SecretsMode::warn)
        std::erase_if(result.entries, [&](const Entry& entry) {
            const auto* old = run.before().find(entry.path);
            return entry.status != Entry::Status::tracked && old != nullptr && old->has(Entry::secret);
        });
    Masks masks;
    std::vector<Change> masked;
    for (const auto& path : run.setup().masked) {
        masks.emplace(path, read_file(original_mask_file(run.folder(), masks.size())).value_or(""));
        if (parent_folder(path).empty() || result.find(parent_folder(path)) != nullptr)
            masked.push_back(
                {std::nullopt, Entry{.path = path, .permissions = 0600, .status = Entry::Status::ignored}});
    }
    return as_shown(repository, inputs, with_changes(std::move(result), masked), masks);
}

std::vector<Tool> tools_of(const Repository& repository, const Backend& backend, const Run& run, User& user)
{
    const auto read = [&](const Entry& entry) { return entry.is_stored() ? repository.read(entry) : ""; };
    return provide_tools(backend, run.before(), run.setup().start_folder, read, Backend::Build::if_missing, user).tools;
}

ResultCopy::Tree::Tree(const Repository& opened, const RunInputs& frozen, const Run& ended, View result, Use use,
                       User& user)
    : repository(opened), inputs(frozen), run(ended), scratch(ended.folder()),
      view(result_as_shown(opened, frozen, ended, std::move(result))), copy([&] {
          Journal journal(opened, user);
          return use == Use::own_copy ? Copy::for_check(opened, journal, ended)
                                      : Copy::like_that_of(opened, journal, ended);
      }())
{
    learn_values(repository, inputs, run.as_found());
}

ResultCopy::ResultCopy(const Repository& repository, const RunInputs& inputs, const Run& run, View result,
                       const GitDirOptions& git, User& user, Use use)
    : backend_(Backend::prepare(with_image_of(run, inputs.settings), nullptr, user))
{
    // The tool store goes by the settings as the run had them.
    backend_.settings.container.image = inputs.settings.container.image;
    trees_.emplace_back(repository, inputs, run, std::move(result), use, user);
    for (const auto& root : run.setup().with) {
        const auto found = repository_at(root);
        auto part = found ? others_.emplace_back(*found, repository.root(), user).part_of(run) : std::nullopt;
        if (!part || !part->has_view("after"))
            continue;
        auto& other = others_.back();
        const auto& its_run = other_runs_.emplace_back(std::move(*part));
        const auto& its_inputs = other.inputs.emplace(RunInputs::of(other.repository, its_run));
        its_inputs.scanner().share_values_of(inputs.scanner());
        trees_.emplace_back(other.repository, its_inputs, its_run, its_run.result(), use, user).slot = {
            static_cast<unsigned>(other_runs_.size()), other.place};
    }
    User nobody;
    Borrowed borrowed{MountedFolders(repository, inputs, backend_.engine, nobody).mounts};
    std::vector<Tool> tools;
    for (const auto& tree : trees_) {
        Masks masks;
        for (const auto& entry : tree.view.entries)
            if (entry.has(Entry::masked))
                masks[entry.path];
        const auto own = GitDirs(tree.repository, tree.inputs, backend_.engine, tree.view, masks, tree.scratch.path(),
                                 tree.slot.number == 0 ? git : GitDirOptions{.slot = tree.slot.number}, nobody)
                             .borrowed;
        append(borrowed.mounts, own.mounts);
        borrowed.has_hidden_secrets |= own.has_hidden_secrets;
        InRepository marked(tree.slot.place, user);
        add_tools(tools, tools_of(tree.repository, backend_, tree.run, marked));
    }
    prepare_services(backend_, user);
    launch = project_launch(repository, backend_, borrowed,
                            {inputs.scanner(), "check", trees_.front().scratch.path() / "in", "", tools,
                             find_lent_secrets(repository, inputs.settings, run.setup().masked)});
    launch.pinned = [this] {
        std::vector<Release> pinned;
        for (const auto& tree : trees_)
            append(pinned, pinned_in(tree.repository, tree.run.before()));
        return pinned;
    };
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
    add_containers(trees_.front().repository, backend_, &trees_.front().copy, launch, user);
    for (auto& tree : trees_) {
        auto settings = tree.inputs.settings;
        settings.run.read_only = false;
        mount_copy(tree.repository, settings, &tree.copy, !tree.run.record.joint.empty(), tree.slot, launch.spec);
    }
    Session session(backend_, launch);
    std::list<OpenCopy> opened;
    for (auto& tree : trees_)
        opened.push_back(open_filled_copy(session, tree.repository, tree.inputs, backend_, tree.copy, tree.slot,
                                          {tree.view, tree.run.as_found(), tree.scratch.path()}, user));
    auto& open = opened.front();
    user.working_on("");
    session.release();
    const auto outcome = session.wait([&] {
        auto written = open.link.below(".git", open.copy.facts.start_clock_ns);
        std::erase_if(written, [](const wire::Item& item) { return item.path == ".git" || item.path == ".git/index"; });
        open.link.get_into(git_dir(), written, std::string_view(".git/").size());
    });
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
