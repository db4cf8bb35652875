#include "mounted_folders.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/file_lock.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/runtime/host_paths.hpp"
#include "git_sandbox/secrets/mask.hpp"
#include "git_sandbox/tree/survey.hpp"
#include "git_sandbox/tree/walk.hpp"

#include <sys/stat.h>

namespace git_sandbox {
namespace {

/// A `.git` is not entered, since no scan sees into its objects.
View listing_of(const fs::path& folder, const std::string& name)
{
    View listing;
    struct stat status{};
    if (name.empty())
        listing.entries = walk(folder, "", {});
    else if (::stat((folder / name).c_str(), &status) == 0)
        listing.entries = {Entry::of(name, status)};
    for (auto& entry : listing.entries)
        entry.status = Entry::Status::ignored;
    return listing;
}

std::uint64_t size_of(const View& listing)
{
    std::uint64_t size = 0;
    for (const auto& entry : listing.entries)
        size += entry.has_content() ? entry.identity.size : 0;
    return size;
}

/// False where it is no longer the file that was scanned.
bool copy_checked(int root, const Entry& entry, const std::vector<Secret>& findings, const fs::path& place)
{
    remove_tree(place);
    if (const auto target = entry.kind == Entry::Kind::symlink ? read_link_beneath(root, entry.path) : std::nullopt) {
        fs::create_symlink(*target, place);
        return true;
    }
    const auto file = open_regular_beneath(root, entry.path);
    if (!file)
        return false;
    // It has no name in the copy until it is known to be that file.
    const auto draft = place.parent_path() / ".git-sandbox-draft";
    const mode_t mode = (entry.permissions & 0100U) != 0 ? 0755 : 0644;
    const bool is_large = entry.identity.size > large_file_size;
    const auto content = is_large ? "" : read_all(file.get());
    if (is_large && findings.empty())
        copy_contents(file.get(), open_file(draft, O_WRONLY | O_CREAT | O_TRUNC, 0).get());
    const bool is_same = FileIdentity::of(status_of(file.get())) == entry.identity;
    if (is_same && (!is_large || !findings.empty()))
        write_file(draft, findings.empty() ? content
                          : is_large       ? std::string(mask_text)
                                           : make_mask(content, findings));
    if (is_same && ::chmod(draft.c_str(), mode) == 0)
        fs::rename(draft, place);
    fs::remove(draft);
    return is_same;
}

} // namespace

MountedFolders::MountedFolders(const Repository& repository, const RunInputs& inputs, const Engine& engine, User& user)
    : mounts(extra_mounts(engine, inputs.settings, repository.root())), inputs_(inputs)
{
    if (inputs.settings.secrets.mode == SecretsMode::warn)
        return;
    for (auto& mount : mounts) {
        const fs::path source = mount.source;
        user.working_on("scanning " + source.string());
        const bool is_folder = fs::is_directory(source);
        const Copied copy{is_folder ? source : source.parent_path(), is_folder ? "" : source.filename().string(),
                          repository.sandbox_folder() / "mounts" / short_hash(source.string())};
        const auto masked = mask(copy);
        if (!masked.empty() && inputs.settings.secrets.mode == SecretsMode::block)
            throw Error(fmt::format("run.mounts: {} has secrets in {}", source.string(), join_some(masked)),
                        "use `--secrets mask`");
        if (!masked.empty())
            user.tell("secrets", fmt::format("hidden in {}: {}", source.string(), join_some(masked)));
        mount.source = is_folder ? copy.own / "files" : copy.own / "files" / copy.name;
        copied_.push_back(copy);
    }
}

Strings MountedFolders::mask(const Copied& mount) const
{
    const auto lock = FileLock::wait_for(mount.own / "lock");
    const auto files = mount.own / "files";
    const auto record = mount.own / "copied";
    const auto earlier = View::load_if_whole(record).value_or(View{});
    const auto clock_ns = file_clock_ns(mount.own);
    auto listing = listing_of(mount.source, mount.name);
    listing.clock_ns = clock_ns;
    reuse_unchanged(listing, earlier);
    if (const auto size = size_of(listing), has = size_of(earlier);
        size > has && size - has + inputs_.settings.run.min_free_disk > fs::space(mount.own).available)
        throw Error(fmt::format("run.mounts: the agent gets a masked copy of {}, and {} has no room for its {}",
                                (mount.source / mount.name).string(), mount.own.string(), format_size(size)),
                    "mount a narrower folder, or make room. `--secrets warn` mounts it as it is, and hides no secret");
    std::map<std::string, std::vector<Secret>> findings;
    for (const auto& finding : inputs_.scanner().scan_tree(mount.source, listing, Scanner::Purpose::masking).findings)
        findings[finding.path].push_back(finding);

    const auto root = open_file(mount.source, O_RDONLY | O_DIRECTORY);
    fs::create_directories(files);
    ::chmod(files.c_str(), 0755);
    pair_by_path(earlier.entries, listing.entries, [&](const Entry* old, const Entry* now) {
        if (old != nullptr && (now == nullptr || now->kind != old->kind) &&
            open_beneath(open_file(files, O_RDONLY).get(), std::string(parent_folder(old->path)),
                         O_RDONLY | O_DIRECTORY))
            remove_tree(files / old->path);
    });
    PathCursor known(earlier.entries);
    for (auto& entry : listing.entries) {
        const auto* old = known.find(entry.path);
        const auto place = files / entry.path;
        const bool is_there = old != nullptr && old->identity == entry.identity && old->flags == entry.flags &&
                              old->identity.is_older_than(earlier.clock_ns) &&
                              (!entry.has(Entry::secret) || earlier.scan_key == listing.scan_key);
        if (is_there)
            continue;
        if (entry.kind == Entry::Kind::folder && fs::create_directory(place))
            ::chmod(place.c_str(), 0755);
        const bool is_scanned = entry.kind == Entry::Kind::symlink || !entry.has(Entry::unreadable);
        if (entry.has_content() && (!is_scanned || !copy_checked(root.get(), entry, findings[entry.path], place)))
            entry.identity = {};
    }
    listing.save(record);
    Strings masked;
    for (const auto& entry : listing.entries)
        if (entry.has(Entry::secret))
            masked.push_back(entry.path);
    return masked;
}

void MountedFolders::update()
{
    for (const auto& mount : copied_)
        if (mount.name.empty())
            mask(mount);
}

} // namespace git_sandbox
