#include "git_sandbox/journal/inputs.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/base/units.hpp"

namespace git_sandbox {

namespace {

/// A cloned repository chooses these files, and could link one to /dev/zero.
std::optional<std::string> read_small_file(const fs::path& path)
{
    constexpr std::uintmax_t largest = std::uintmax_t{4} << 20U;
    if (fs::exists(path) && (!fs::is_regular_file(path) || fs::file_size(path) > largest))
        throw Error(fmt::format("{} is not a plain file of at most {}", path.string(), format_size(largest)));
    return read_file(path);
}

std::string dockerfile_named_in(const std::string& config)
{
    try {
        return text_of(member(parse_toml(decode_text(config)), "image"), "dockerfile");
    } catch (const Error&) {
        return {}; // The layers report this, with its line.
    }
}

std::string with_left_out(const ForeignConfig& config)
{
    return config.file + (config.left_out.empty() ? "" : ", without " + join_some(config.left_out, 12));
}

} // namespace

RunInputs::RunInputs(const Repository& repository, const Run* frozen_by)
    : repository_(repository), is_frozen_(frozen_by != nullptr)
{
    for (const auto& frozen_file : is_frozen_ ? load_json(frozen_by->folder() / "settings.json") : Json())
        files_[frozen_file.at(0)] = frozen_file.at(1);
}

RunInputs RunInputs::from_tree(const Repository& repository, const std::vector<Flag>& flags)
{
    RunInputs inputs(repository, nullptr);
    inputs.use_with_devcontainer(load_layers(inputs.repository_config(), flags));
    return inputs;
}

RunInputs RunInputs::of(const Repository& repository, const Run& run, const std::vector<Flag>& flags)
{
    // Format 1 kept the repository's files alone, and a damaged record should not stand in the way of a revert.
    const auto saved = member(decode_json(read_file(run.folder() / "run.json").value_or("")), "layers");
    if (saved.is_null()) {
        RunInputs inputs(repository, &run);
        inputs.use_with_devcontainer(load_layers(inputs.repository_config(), flags));
        inputs.settings.audit.offline |= run.record.state == RunState::live;
        return inputs;
    }
    RunInputs inputs(repository, &run);
    auto layers = Layers::load(saved);
    add_flags(layers, flags, Profile::is_applied);
    inputs.use(std::move(layers));
    return inputs;
}

std::optional<ForeignConfig> RunInputs::of_repository(std::optional<ForeignConfig> config) const
{
    if (config)
        config->content.repository = repository_.git().common_dir / config->file;
    return config;
}

std::optional<ForeignConfig> RunInputs::devcontainer() const
{
    return of_repository(read_devcontainer(layers.at("run.devcontainer"), repository_.root(),
                                           [&](const auto& path) { return file(path); }));
}

std::optional<ForeignConfig> RunInputs::compose(const Strings& services) const
{
    // Never the frozen one: trust is for one content, so the agent cannot have written what counts.
    return of_repository(
        read_compose(services, [&](const auto& path) { return read_small_file(repository_.root() / path); }));
}

void RunInputs::use_with_devcontainer(Layers chosen)
{
    layers = chosen;
    try {
        if (const auto config = devcontainer(); config && config->content.is_trusted()) {
            chosen.add_beneath(config->values);
            devcontainer_notice_ = "using " + with_left_out(*config);
        } else if (config && !config->values.empty()) {
            devcontainer_notice_ = config->file + " is not used until `git sandbox trust`";
        }
    } catch (const Error& failure) {
        chosen = layers;
        devcontainer_notice_ = fmt::format("not used: {}", failure.what());
    }
    use(std::move(chosen));
}

void RunInputs::use_for_new_run(User& user)
{
    if (!devcontainer_notice_.empty())
        user.tell_once("project", devcontainer_notice_);
    auto wanted = strings_of(layers.at("run.services"));
    std::erase_if(wanted, [&](const auto& name) { return layers.values().contains("services." + name + ".image"); });
    if (wanted.empty())
        return;
    const auto config = compose(wanted);
    for (const auto& name : wanted)
        if (!config || !config->values.contains("services." + name + ".image"))
            throw Error(fmt::format("there is no service {} with an image in {}", name,
                                    config ? config->file : "a Compose file here"),
                        fmt::format("describe it as [services.{}] in {}", name, repository_config_name));
    if (!config || !config->content.is_trusted())
        throw Error("the Compose file is not trusted", "see what it asks for with `git sandbox trust`");
    user.tell("project", "using " + with_left_out(*config));
    layers.add_beneath(config->values);
    use(layers);
}

void RunInputs::use(Layers chosen)
{
    layers = std::move(chosen);
    settings = Settings::from(layers);
    if (auto& image = settings.image; !image.dockerfile.empty()) {
        const auto text = file(image.dockerfile);
        image.dockerfile = (repository_.root() / expand_home(image.dockerfile)).string();
        if (!image.context.empty())
            image.context = (repository_.root() / image.context).string();
        if (is_frozen_)
            image.frozen_dockerfile = text.value_or("");
    }
}

void RunInputs::add(const std::vector<Flag>& flags)
{
    add_flags(layers, flags, Profile::is_applied);
    use(layers);
}

Json RunInputs::to_json() const
{
    scanner();
    auto files = Json::array();
    for (const auto& [path, text] : files_)
        files.push_back(Json::array({path, text ? Json(*text) : Json()}));
    return {{"files", files}, {"layers", layers.save()}};
}

RunInputs RunInputs::from_json(const Repository& repository, const Json& stored)
{
    RunInputs inputs(repository, nullptr);
    for (const auto& file : stored["files"])
        inputs.files_[file[0]] = file[1].is_null() ? std::nullopt : std::optional(file[1].get<std::string>());
    inputs.use(Layers::load(stored["layers"]));
    return inputs;
}

void RunInputs::save(const Run& run) const
{
    auto files = to_json()["files"];
    std::erase_if(files.get_ref<Json::array_t&>(), [](const Json& file) { return file[1].is_null(); });
    if (!files.empty())
        save_json(run.folder() / "settings.json", files);
    save_json(run.folder() / "run.json", {{"format", Operation::current_format}, {"layers", layers.save()}});
}

std::optional<std::string> RunInputs::file(const std::string& path) const
{
    if (!files_.contains(path) && !is_frozen_)
        files_[path] = read_small_file(repository_.root() / expand_home(path));
    return files_[path];
}

std::optional<RepositoryConfig> RunInputs::repository_config() const
{
    const auto text = file(repository_config_name);
    if (!text)
        return std::nullopt;
    const auto dockerfile = dockerfile_named_in(*text);
    return RepositoryConfig{repository_.git().common_dir, *text,
                            dockerfile.empty() ? "" : file(dockerfile).value_or("")};
}

TeamConfig RunInputs::team_config() const
{
    return TeamConfig::read([&](const std::string& path) { return file(path); });
}

RepositoryConfig RunInputs::scan_config() const
{
    return {repository_.git().common_dir / "gitleaks", team_config().text()};
}

std::unique_ptr<Scanner> RunInputs::make_scanner(Scanner::Trust trust) const
{
    auto made = std::make_unique<Scanner>(team_config(), trust, repository_.sandbox_folder() / "accepted-secrets",
                                          settings.secrets.max_file_size);
    made->reads_pipes = settings.secrets.mode != SecretsMode::warn;
    return made;
}

Scanner& RunInputs::scanner() const
{
    if (!scanner_)
        scanner_ = make_scanner(scan_config().is_trusted() ? Scanner::Trust::given : Scanner::Trust::withheld);
    return *scanner_;
}

} // namespace git_sandbox
