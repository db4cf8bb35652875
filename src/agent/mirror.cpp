#include "git_sandbox/agent/mirror.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/file_lock.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/base/paths.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/secrets/mask.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

constexpr std::uint64_t largest_file = std::uint64_t{100} << 20U;
constexpr std::size_t most_conversations = 50;

/// Files and links by their paths below the root, with the time of each file.
using Listing = std::map<std::string, std::int64_t>;

void list_files(const fs::path& root, const std::string& name, Listing& listing)
{
    std::error_code gone;
    for (fs::recursive_directory_iterator entry(root / name, gone), end; entry != end; entry.increment(gone)) {
        struct stat status{};
        if (entry->path().filename() == ".git")
            entry.disable_recursion_pending();
        else if (::lstat(entry->path().c_str(), &status) == 0 && (S_ISLNK(status.st_mode) || S_ISREG(status.st_mode)) &&
                 std::cmp_less_equal(status.st_size, largest_file))
            listing[entry->path().lexically_relative(root)] = modified_ns(status);
    }
}

using Masker = std::function<std::string(const std::string& name, const std::string& content)>;

void update(const fs::path& from, const Listing& wanted, const fs::path& to, const Masker& mask)
{
    const auto one_at_a_time = FileLock::wait_for(to.string() + ".lock");
    Listing present;
    list_files(to, "", present);
    for (const auto& [name, time] : present)
        if (!wanted.contains(name))
            fs::remove(to / name);
    std::vector<std::pair<std::string, std::int64_t>> changed;
    std::ranges::set_difference(wanted, present, std::back_inserter(changed));
    parallel_for(changed.size(), [&](std::size_t i) {
        const auto& [name, time] = changed[i];
        remove_tree(to / name);
        fs::create_directories((to / name).parent_path());
        // A link stays one, so it leads to nothing of the host's.
        if (std::error_code gone; fs::is_symlink(from / name, gone))
            fs::copy_symlink(from / name, to / name);
        else if (const auto content = read_file(from / name))
            write_file(to / name, mask(name, *content), ::access((from / name).c_str(), X_OK) == 0 ? 0700 : 0600);
        const timespec stamp{time / 1'000'000'000, time % 1'000'000'000};
        ::utimensat(AT_FDCWD, (to / name).c_str(), std::array{stamp, stamp}.data(), AT_SYMLINK_NOFOLLOW);
    });
}

void bring(const Mirror& mirror, const std::string& kind, const Listing& wanted, const Masker& mask, Launch& launch)
{
    const auto& agent = mirror.setup.agent;
    const auto copy = mirror.folder / kind;
    if (wanted.empty())
        return remove_tree(copy);
    fs::create_directories(copy / agent.config_folder);
    fs::permissions(mirror.folder, fs::perms::owner_all);
    update(agent.host_config_folder(), wanted, copy / agent.config_folder, mask);
    launch.spec.mounts.push_back(
        {Mount::Kind::read_only, copy / agent.config_folder, "/run/git-sandbox/brought/" + kind});
    launch.spec.environment["GIT_SANDBOX_AGENT_FOLDER"] = agent.config_folder;
}

/// Claude Code's name for a project's folder: a dash for each UTF-16 unit that is no letter or digit.
std::string project_name(std::string_view path)
{
    std::string name;
    for (const unsigned char byte : trim(path, "/"))
        name += std::isalnum(byte) != 0       ? std::string(1, static_cast<char>(byte))
                : byte >= 0xf0                ? "--"
                : byte >= 0x80 && byte < 0xc0 ? ""
                                              : "-";
    return "-" + name;
}

/// Codex keeps all projects' together, and each begins with its folder.
bool was_started_in(const fs::path& work_tree, const fs::path& file)
{
    static const Pattern folder(R"("cwd":("(?:[^"\\]|\\.)*"))");
    std::string start(8192, '\0');
    const Fd opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
    start.resize(opened ? read_up_to(opened.get(), start.data(), start.size()) : 0);
    const auto found = folder.find(start);
    const auto path = found.empty() ? Strings{} : strings_of(Json::parse(found[1], nullptr, false));
    return !path.empty() && relative_within(path.front(), work_tree);
}

class TranscriptMasker {
public:
    TranscriptMasker(const Mirror& mirror, const Strings& secrets) : mirror_(mirror), secrets_(secrets) {}

    /// A scan of the raw lines would miss what JSON has escaped. A line that cannot be read is left out.
    std::string operator()(const std::string& name, const std::string& content) const
    {
        if (!name.ends_with(".jsonl"))
            return masked(content);
        std::string transcript;
        for (const auto line : split(content, "\r\n")) {
            try {
                auto record = parse_json(line);
                mask("", record);
                transcript += record.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
            } catch (const Error&) {
                continue;
            }
        }
        return transcript;
    }

private:
    std::string masked(std::string text) const
    {
        for (const auto& secret : secrets_)
            if (contains(text, secret))
                text = replace_all(text, secret, mask_text);
        return mirror_.scanner.masked(text);
    }

    void mask(const std::string& key, Json& value) const
    {
        // The agent or the vendor would refuse a change to these, and none holds anything that was read.
        static const Pattern structural(
            R"(^(?:type|role|timestamp|version|model|cwd|signature|encrypted_content|(?:\w*_)?id|\w*(?:Id|[uU]uid))$)");
        if (value.is_structured())
            for (const auto& [name, inner] : value.items())
                mask(name, inner);
        if (!value.is_string())
            return;
        if (!structural.found_in(key) && value.get_ref<const std::string&>().size() >= 8)
            value = masked(value);
        for (const auto& pair : mirror_.setup.agent.conversation_values)
            if (cut(pair, "=").first == key)
                value = cut(pair, "=").second;
    }

    const Mirror& mirror_;
    const Strings& secrets_;
};

} // namespace

void Mirror::bring_plugins(const SetupCopier& copier, Launch& launch) const
{
    const auto root = setup.agent.host_config_folder();
    Listing wanted;
    for (const auto& name : setup.agent.extension_folders)
        list_files(root, name, wanted);
    const auto mask = [&](const std::string& name, const std::string& content) {
        // A plugin is a program, which a wrong guess would break.
        auto findings = contains(name, "/node_modules/") ? std::vector<Secret>{} : scanner.scan_bytes(name, content);
        std::erase_if(findings, [](const Secret& finding) { return finding.is_guess || finding.may_be_for_tests; });
        return make_mask(content, findings);
    };
    bring(*this, "plugins", wanted, mask, launch);

    // Only to name the programs that the plugins which are on would miss.
    static const Pattern with_commands(R"(^plugins/cache/([^/]+)/([^/]+)/[^/]+/(?:hooks/hooks|\.mcp)\.json$)");
    for (const auto& entry : wanted)
        if (const auto found = with_commands.find(entry.first);
            !found.empty() && contains(setup.own.dump(), fmt::format("\"{}@{}\":", found[2], found[1])))
            copier.carry(Json::parse(decode_text(read_file(root / entry.first).value_or("")), nullptr, false),
                         "the plugin " + std::string(found[2]));
}

void Mirror::bring_conversations(const Strings& secrets, Launch& launch) const
{
    const auto root = setup.agent.host_config_folder();
    const auto& started_in = launch.spec.environment.at("GIT_SANDBOX_FOLDER");
    Listing wanted;
    for (const auto& place : setup.agent.conversations) {
        const auto name = replace_all(replace_all(place, "{folder}", project_name(started_in)), "{top}",
                                      project_name(setup.work_tree.native()));
        Listing found;
        list_files(root, name, found);
        std::vector<std::pair<std::string, std::int64_t>> newest_first(found.begin(), found.end());
        std::ranges::sort(newest_first, std::greater{}, [](const auto& file) { return file.second; });
        for (std::size_t count = 0; const auto& file : newest_first) {
            const bool is_transcript =
                file.first.ends_with(".jsonl") && (name == place || parent_folder(file.first) == name);
            const bool is_named = std::ranges::any_of(
                setup.arguments, [&](const auto& word) { return word.size() >= 32 && contains(file.first, word); });
            if (is_transcript ? (count < most_conversations || is_named) &&
                                    (name != place || was_started_in(setup.work_tree, root / file.first))
                              : file.first.ends_with(".md")) {
                wanted.insert(file);
                count += is_transcript ? 1 : 0;
            }
        }
    }
    bring(*this, "conversations", wanted, TranscriptMasker(*this, secrets), launch);
}

} // namespace git_sandbox
