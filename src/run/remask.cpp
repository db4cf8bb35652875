#include "remask.hpp"

namespace git_sandbox {

namespace {

/// The saved files as a listing. Empty where any mount but a mask's is no longer what it was: the agent has had the
/// tree, so the mounts cannot be planned again.
View saved_files(const Repository& repository, const Run& run, const TreeMounts& mounts)
{
    std::error_code gone;
    for (const auto& mount : mounts.mounts)
        if (mount.is_bind() && relative_within(mount.source, repository.root()) &&
            fs::canonical(mount.source, gone) != mount.source)
            return {};
    const auto masked = run.setup().masked;
    const auto root = open_file(repository.root(), O_RDONLY | O_DIRECTORY);
    View saved{.repositories = run.before().repositories};
    for (const auto& [path, inode] : mounts.watched) {
        if (identity_of(repository.root() / path).inode == inode)
            continue;
        const auto file = has(masked, path) ? open_regular_beneath(root.get(), path) : Fd();
        if (!file)
            return {};
        saved.entries.push_back(Entry::of(path, status_of(file.get())));
        saved.entries.back().status = run.before().find(path)->status;
    }
    return saved;
}

/// The agent's options stay. A word that follows none is its first prompt, which must not be sent again.
Strings resumed_command(Strings command, const Agent& agent, const Strings& arguments)
{
    command.resize(command.size() - arguments.size());
    bool may_be_value = false;
    for (const auto& word : arguments) {
        if (word == "--")
            break;
        const bool is_ours = has(agent.resume, word);
        if (!is_ours && (word.starts_with('-') || may_be_value))
            command.push_back(word);
        may_be_value = !is_ours && word.starts_with('-') && !contains(word, "=");
    }
    append(command, agent.resume);
    return command;
}

bool remask(const Repository& repository, const RunInputs& inputs, const Prepared& prepared, const RunRequest& request,
            const Run& run, TreeMounts& mounts, Launch& launch, User& user)
{
    const auto* agent = prepared.agent;
    if (launch.spec.input != ContainerSpec::Input::terminal ||
        (agent != nullptr ? agent->resume.empty() : request.name != "shell") ||
        saved_files(repository, run, mounts).entries.empty())
        return false;
    user.take_terminal_back();
    if (!user.confirms("A masked file was saved on the host, which stopped the sandbox. Go on with a new mask?"))
        return false;
    auto saved = saved_files(repository, run, mounts);
    if (saved.entries.empty())
        return false;

    auto setup = run.setup();
    const auto screening = screen_secrets(repository, inputs, saved, {}, user);
    const auto& masks = screening.masks;
    launch.loans.insert(launch.loans.begin(), screening.loans.begin(), screening.loans.end());
    for (const auto& entry : saved.entries) {
        const auto index = static_cast<std::size_t>(std::ranges::find(setup.masked, entry.path) - setup.masked.begin());
        const auto content = masks.contains(entry.path)        ? masks.at(entry.path)
                             : entry.has(Entry::scanned_clean) ? read_file(repository.root() / entry.path).value_or("")
                                                               : "";
        if (identity_of(repository.root() / entry.path) != entry.identity)
            throw Error(entry.path + " changed while it was being scanned");
        write_file(mask_file(run.folder(), index), content);
        write_file(original_mask_file(run.folder(), index), content);
        std::ranges::find(mounts.watched, entry.path, [](const auto& watched) { return watched.first; })->second =
            entry.identity.inode;
        launch.stop.watch_mount(repository.root(), entry.path, entry.identity.inode);
    }
    if (agent != nullptr && !std::equal(agent->resume.rbegin(), agent->resume.rend(), launch.spec.command.rbegin()))
        launch.spec.command = resumed_command(launch.spec.command, *agent, request.arguments);
    setup.container = launch.spec.name = new_container_name(std::to_string(run.record.id));
    setup.services = service_containers(launch);
    run.save(setup);
    return true;
}

} // namespace

void go_on_with_new_masks(const Repository& repository, const RunInputs& inputs, const Prepared& prepared,
                          const RunRequest& request, const Run& run, Ended ended, User& user)
{
    auto& outcome = ended.outcome;
    try {
        while (std::ranges::count(outcome.notes, "stopped/mount", &Finding::kind) > 0 &&
               remask(repository, inputs, prepared, request, run, ended.mounts, ended.launch, user)) {
            user.working_on("");
            auto next = run_container(prepared.backend, ended.launch);
            TrafficLog traffic;
            for (const auto* part : {&outcome.network, &next.network})
                for (const auto& host : *part)
                    traffic.add(host);
            next.network = traffic.summary();
            next.fetched.insert(next.fetched.begin(), outcome.fetched.begin(), outcome.fetched.end());
            next.notes.push_back({"remasked"});
            outcome = std::move(next);
        }
    } catch (const Error& failure) {
        user.warn(fmt::format("the run cannot go on: {}", failure.what()), "");
    }
}

} // namespace git_sandbox
