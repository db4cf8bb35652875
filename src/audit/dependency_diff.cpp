#include "dependency_diff.hpp"

#include "ecosystems.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/url.hpp"
#include "package_checks.hpp"
#include "upgrades.hpp"

#include <future>
#include <span>

namespace git_sandbox {

namespace {

using Role = ManifestKind::Role;
using Packages = std::vector<const Package*>;

void put_in_order(Manifest& manifest)
{
    const auto key = [](const Package& package) {
        return std::tie(package.name, package.version, package.source, package.url, package.checksums,
                        package.replaced_by, package.has_install_script, package.ecosystem);
    };
    std::ranges::sort(manifest.packages, {}, key);
    manifest.packages.erase(std::ranges::unique(manifest.packages, {}, key).begin(), manifest.packages.end());
}

bool names_another_registry(const Manifest& manifest, const std::string& ecosystem)
{
    const Surroundings bare{ecosystem};
    return std::ranges::any_of(manifest.registries, [&](const auto& url) { return !new_host(url, bare).empty(); });
}

class ManifestDiff {
public:
    ManifestDiff(const AuditInput& input, const ManifestKind& kind, const std::string& path, AuditReport& report)
        : input_(input), kind_(kind), path_(path), report_(report)
    {
    }

    void run()
    {
        auto old_side = std::async(std::launch::async, [&] {
            // A broken old version is no fault of this change. All of the new one then counts as added.
            auto manifest = read_or_nothing(kind_, path_, input_.before);
            put_in_order(manifest);
            surroundings_ = Surroundings::of(kind_.ecosystem, manifest);
            return manifest;
        });
        auto after = read_manifest(kind_, path_, input_.after);
        put_in_order(after);
        const auto before = old_side.get();
        if (kind_.role == Role::lockfile)
            learn_direct_names();

        const auto first_change = report_.dependencies.size();
        std::span<const Package> old_rest(before.packages);
        std::span<const Package> new_rest(after.packages);
        while (!old_rest.empty() || !new_rest.empty()) {
            const auto& name = new_rest.empty() || (!old_rest.empty() && old_rest.front().name < new_rest.front().name)
                                   ? old_rest.front().name
                                   : new_rest.front().name;
            compare(take_named(old_rest, name), take_named(new_rest, name));
        }
        if (kind_.role != Role::lockfile)
            check_lockfile(std::span(report_.dependencies).subspan(first_change));
        surroundings_.ecosystem = kind_.ecosystem;
        if (names_another_registry(after, kind_.ecosystem))
            for (auto& change : std::span(report_.dependencies).subspan(first_change))
                change.may_be_elsewhere = true;
        for (const auto& url : after.registries) {
            const auto host = new_host(url, surroundings_);
            if (!host.empty() && surroundings_.hosts.insert(host).second)
                report_.risks.push_back({"new-registry", path_, {host}});
        }
    }

private:
    static Manifest read_or_nothing(const ManifestKind& kind, const std::string& path, const TreeReader& tree)
    {
        try {
            return read_manifest(kind, path, tree);
        } catch (const Error&) {
            return {};
        }
    }

    static Packages take_named(std::span<const Package>& rest, const std::string& name)
    {
        Packages taken;
        for (; !rest.empty() && rest.front().name == name; rest = rest.subspan(1))
            taken.push_back(&rest.front());
        return taken;
    }

    void learn_direct_names()
    {
        for (const auto& partner : kind_.partners)
            for (const auto* tree : {&input_.before, &input_.after})
                for (const auto& package :
                     read_or_nothing(*manifest_kind(partner), join_path(parent_folder(path_), partner), *tree).packages)
                    if (package.is_direct)
                        direct_names_.insert(package.name);
    }

    /// Entries of one name. Those with equal versions pair up first, and the rest in order.
    void compare(const Packages& before, const Packages& after)
    {
        std::map<std::string_view, Packages> old_by_version;
        for (const auto* old : before)
            old_by_version[old->version].push_back(old);
        Packages fresh;
        std::set<std::string_view> remaining;
        for (const auto* package : after) {
            const auto same = old_by_version.find(package->version);
            if (same == old_by_version.end())
                fresh.push_back(package);
            else if (remaining.insert(package->version);
                     std::ranges::none_of(same->second, [&](const Package* old) { return *old == *package; }))
                record(same->second.front(), package);
        }
        Packages gone;
        for (const auto& [version, packages] : old_by_version)
            if (!remaining.contains(version))
                gone.push_back(packages.front());
        for (std::size_t i = 0; i < std::max(gone.size(), fresh.size()); ++i) {
            record(i < gone.size() ? gone[i] : nullptr, i < fresh.size() ? fresh[i] : nullptr);
            if (i >= std::min(gone.size(), fresh.size()) && kind_.role == Role::lockfile)
                for (const auto* other : i < fresh.size() ? before : after)
                    report_.dependencies.back().other_versions.push_back(other->version);
        }
    }

    void record(const Package* before, const Package* after)
    {
        auto package = after != nullptr ? *after : *before;
        package.is_direct |= direct_names_.contains(package.name);
        const auto shown = [](const Package* side) {
            return side == nullptr                  ? ""
                   : contains(side->version, "://") ? without_credentials(side->version)
                                                    : side->version;
        };
        surroundings_.ecosystem = package.ecosystem.empty() ? kind_.ecosystem : package.ecosystem;
        DependencyChange change{.ecosystem = surroundings_.ecosystem,
                                .name = package.name,
                                .manifest = package.listed_in.empty() ? path_ : package.listed_in,
                                .change = before == nullptr  ? "added"
                                          : after == nullptr ? "removed"
                                                             : "changed",
                                .from = shown(before),
                                .to = shown(after),
                                .is_direct = package.is_direct,
                                .is_from_lockfile = kind_.role == Role::lockfile};
        if (after != nullptr) {
            change.flags = check_package(before, package, surroundings_);
            if (package.source.empty())
                change.registry_name = package.replaced_by.empty() ? package.name : package.replaced_by;
            // An Action's advisories are its repository's, whichever folder of it is used.
            if (change.ecosystem == "GitHub Actions")
                change.registry_name =
                    change.registry_name.substr(0, package.name.find('/', package.name.find('/') + 1));
            if (package.is_exact)
                change.exact_version = package.version;
        }
        if (before != nullptr && after != nullptr) {
            if (before->version == after->version && before->ecosystem == after->ecosystem && change.flags.empty())
                return;
            change.direction = direction_of(change.ecosystem, before->version, after->version);
        }
        report_.dependencies.push_back(std::move(change));
    }

    void check_lockfile(std::span<DependencyChange> changes) const
    {
        // In a workspace the lockfile is in a folder above.
        for (auto folder = path_; !folder.empty() && !changes.empty();) {
            folder = std::string(parent_folder(folder));
            Strings lockfiles;
            for (const auto& partner : kind_.partners)
                if (input_.exists_after(join_path(folder, partner)))
                    lockfiles.push_back(join_path(folder, partner));
            if (lockfiles.empty())
                continue;
            if (std::ranges::any_of(input_.files, [&](const ChangedFile& file) { return has(lockfiles, file.path); }))
                return;
            for (auto& change : changes)
                change.flags.push_back({"lockfile-unchanged", lockfiles.front() + " was not updated", false});
            return;
        }
    }

    const AuditInput& input_;
    const ManifestKind& kind_;
    const std::string& path_;
    AuditReport& report_;
    Surroundings surroundings_;
    std::set<std::string> direct_names_;
};

bool has_marker(const ManifestKind& kind, const std::string& path, const TreeReader& tree)
{
    try {
        return kind.marker->found_in(decode_text(tree(path).value_or("")));
    } catch (const Error&) {
        return false; // Too large or not kept, as no script with a header is.
    }
}

/// The changed manifests, and the requirements files that may include a changed file of some other name.
std::set<std::string> manifests_to_compare(const AuditInput& input)
{
    std::set<std::string> paths;
    for (const auto& file : input.files) {
        if (const auto* kind = manifest_kind(file.path)) {
            if (!kind->marker || has_marker(*kind, file.path, input.after) ||
                has_marker(*kind, file.path, input.before))
                paths.insert(file.path);
        } else if (file.path.ends_with(".txt") || file.path.ends_with(".in") || file.path.ends_with(".pip")) {
            for (auto folder = file.path; !folder.empty();) {
                folder = std::string(parent_folder(folder));
                for (const auto* name : {"requirements.txt", "requirements-dev.txt", "requirements.in"})
                    if (const auto path = join_path(folder, name);
                        input.exists_after(path) && contains(input.after(path).value_or(""), file_name(file.path)))
                        paths.insert(path);
            }
        }
    }
    return paths;
}

} // namespace

void add_dependency_changes(const AuditInput& input, AuditReport& report)
{
    for (const auto& path : manifests_to_compare(input)) {
        const auto& kind = *manifest_kind(path);
        const auto changed = std::ranges::find(input.files, path, &ChangedFile::path);
        if (kind.role == Role::program && input.exists_after(path))
            report.risks.push_back({"unreadable-manifest/program", path});
        try {
            if (changed != input.files.end() && changed->is_symlink)
                throw Error("it is a symlink");
            ManifestDiff(input, kind, path, report).run();
        } catch (const Error& failure) {
            report.risks.push_back({"unreadable-manifest", path, {failure.what()}});
        }
    }
    for (const auto& file : input.files)
        if (file.commit_before != file.commit_after && !file.commit_before.empty() && !file.commit_after.empty())
            report.dependencies.push_back({.ecosystem = "git submodule",
                                           .name = file.path,
                                           .manifest = ".gitmodules",
                                           .change = "changed",
                                           .from = file.commit_before,
                                           .to = file.commit_after,
                                           .is_direct = true});

    Strings unread;
    for (const auto& file : input.files)
        if (file.exists && is_unread_manifest(file.path))
            unread.push_back(file.path);
    if (!unread.empty())
        report.not_checked.push_back(
            fmt::format("dependencies in {}: there is no reader for such a file", join_some(unread, 8)));
    join_upgrades(report.dependencies);

    // A file that two others include is read twice.
    std::set<std::string> seen;
    std::erase_if(report.dependencies, [&](const DependencyChange& change) {
        return change.ecosystem == "PyPI" &&
               !seen.insert(fmt::format("{}\n{}\n{}\n{}", change.manifest, change.name, change.from, change.to)).second;
    });
}

} // namespace git_sandbox
