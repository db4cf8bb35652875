#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/base/url.hpp"
#include "readers.hpp"

namespace git_sandbox {

namespace {

/// PEP 503.
std::string normalised(std::string_view name)
{
    Strings parts;
    for (const auto part : split(name, "-_."))
        parts.push_back(lowercase(part));
    return join(parts, "-");
}

Package with_range(std::string_view name, std::string_view range)
{
    static const Pattern pinned(R"(^={2,3}([^*,={]+)$)");
    const auto compact = replace_all(replace_all(range, " ", ""), "\t", "");
    const auto exact = pinned.find(compact);
    return {.name = normalised(name),
            .version = exact.empty() ? compact : std::string(exact[1]),
            .is_exact = !exact.empty(),
            .is_direct = true};
}

/// PEP 508.
std::optional<Package> from_requirement(std::string_view text)
{
    static const Pattern shape(
        R"(^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@\s*(\S+)|\(?((?:\s*,?\s*(?:[<>]=?|[=!~]==?)\s*[\w.*+!${}-]+)*)\s*,?\s*\)?)\s*(?:;.*)?$)");
    const auto parts = shape.find(trim(text));
    if (parts.empty())
        return std::nullopt;
    auto package = with_range(parts[1], parts[3]);
    package.source = parts[2];
    return package;
}

class RequirementsReader {
public:
    explicit RequirementsReader(const TreeReader& tree) : tree_(tree) {}

    void read(const std::string& path, std::string_view text)
    {
        seen_.push_back(path);
        static const Pattern other_line_break(R"(\r[^\n]|[\v\f\x1c-\x1e]|\xc2\x85|\xe2\x80[\xa8\xa9])");
        if (other_line_break.found_in(text))
            throw Error(path + " has a character that pip, and no editor, takes for the end of a line");
        const auto all = lines(text);
        std::string joined;
        for (std::size_t i = 0; i < all.size(); ++i) {
            static const Pattern comment(R"((?:^|\s)#)");
            const auto found = comment.find(all[i]);
            const auto line = trim(
                found.empty() ? all[i] : all[i].substr(0, static_cast<std::size_t>(found[0].data() - all[i].data())));
            joined += line.ends_with('\\') ? std::string(line.substr(0, line.size() - 1)) + " " : std::string(line);
            if (line.ends_with('\\') && i + 1 < all.size())
                continue;
            if (const auto whole = std::exchange(joined, {}); !trim(whole).empty() && !read_line(path, trim(whole)))
                reject_line(i, "a requirement");
        }
    }

    Manifest manifest;

private:
    bool read_line(const std::string& path, std::string_view line)
    {
        static const Pattern option(R"(^(--[\w-]+|-\w)[\s=]*(.*)$)");
        static const Pattern hash(R"(--hash[\s=]+(\S+))");
        static const Pattern location(R"(^(?:\.|/|[\w+]+:)|^\S+\.(?:whl|tar\.gz|zip)$|^[\w.-]+/)");
        if (const auto parts = option.find(line); !parts.empty()) {
            const std::string value(trim(parts[2], "\"' "));
            if (has(Strings{"-r", "--requirement", "-c", "--constraint"}, parts[1]))
                include(path, value);
            else if (has(Strings{"-i", "--index-url", "--extra-index-url", "-f", "--find-links"}, parts[1]))
                manifest.registries.push_back(value);
            else if (parts[1] == "-e" || parts[1] == "--editable")
                add_location(path, value);
            return true;
        }
        const auto requirement = trim(cut(line, " --").first);
        if (location.found_in(requirement)) {
            add_location(path, requirement);
            return true;
        }
        auto package = from_requirement(requirement);
        if (!package)
            return false;
        for (const auto& match : hash.find_all(line))
            package->checksums.emplace_back(match[1]);
        package->listed_in = path;
        manifest.packages.push_back(*package);
        return true;
    }

    void add_location(const std::string& path, std::string_view place)
    {
        const auto egg = cut(cut(place, "egg=").second, "&").first;
        manifest.packages.push_back({.name = egg.empty() ? without_credentials(place) : normalised(egg),
                                     .is_exact = false,
                                     .is_direct = true,
                                     .source = std::string(place),
                                     .listed_in = path});
    }

    void include(const std::string& from, const std::string& name)
    {
        const auto path = (fs::path(parent_folder(from)) / name).lexically_normal().string();
        if (has(seen_, path))
            return;
        if (seen_.size() >= 50)
            throw Error("it includes more than 50 files");
        const auto bytes = contains(name, "://") ? std::nullopt : tree_(path);
        if (!bytes)
            throw Error(fmt::format("it includes {}, which is not in the tree", without_credentials(name)));
        read(path, decode_text(*bytes));
    }

    const TreeReader& tree_;
    Strings seen_;
};

std::string source_in(const Json& table)
{
    for (const auto* key : {"git", "url", "path", "file", "directory", "editable"})
        if (const auto place = text_of(table, key); !place.empty())
            return place;
    return member(table, "workspace") == true ? "workspace" : "";
}

void add_requirements(const Json& list, Manifest& manifest)
{
    for (const auto& text : strings_of(list)) {
        auto package = from_requirement(text);
        if (!package)
            throw Error(fmt::format("`{}` is not a requirement", without_credentials(text)));
        manifest.packages.push_back(*package);
    }
}

/// Poetry's and Pipenv's form: a name with a range, a table, or a list of tables.
void add_table(const Json& table, Manifest& manifest)
{
    static const Pattern bare_version(R"(^\d[^*,| ]*$)");
    for (const auto& [name, value] : table.items()) {
        for (const auto& choice : value.is_array() ? value : Json::array({value})) {
            const auto range = choice.is_string() ? choice.get<std::string>() : text_of(choice, "version");
            if (name != "python")
                manifest.packages.emplace_back(with_range(name, (bare_version.found_in(range) ? "==" : "") + range))
                    .source = source_in(choice);
        }
    }
}

/// Of a package's many files, the one to check is any that does not carry its name.
void add_file_url(const Json& file, Package& package, Manifest& manifest)
{
    const auto url = text_of(file, "url");
    if (url.empty() || !package.source.empty())
        return;
    if (package.url.empty() || !normalised(file_name(url)).starts_with(package.name + "-"))
        package.url = url;
    manifest.registries.push_back(url);
}

void add_registries(const Json& tables, Manifest& manifest)
{
    for (const auto& table : tables)
        manifest.registries.push_back(text_of(table, "url"));
}

} // namespace

Manifest read_requirement_lines(const ManifestFile& file, std::string_view text)
{
    RequirementsReader reader(file.tree);
    reader.read(file.path, text);
    return std::move(reader.manifest);
}

Manifest read_requirements(const ManifestFile& file)
{
    return read_requirement_lines(file, file.text);
}

Manifest read_pyproject(const ManifestFile& file)
{
    const auto toml = parse_toml(file.text);
    const auto& project = member(toml, "project");
    const auto& poetry = member(member(toml, "tool"), "poetry");
    const auto& uv = member(member(toml, "tool"), "uv");
    Manifest manifest;
    for (const auto* list : {&member(project, "dependencies"), &member(toml, "dependencies"),
                             &member(member(toml, "build-system"), "requires"), &member(uv, "dev-dependencies"),
                             &member(uv, "override-dependencies")})
        add_requirements(*list, manifest);
    for (const auto* groups : {&member(project, "optional-dependencies"), &member(toml, "dependency-groups")})
        for (const auto& list : *groups)
            add_requirements(list, manifest);
    for (const auto* section : {"dependencies", "dev-dependencies"})
        add_table(member(poetry, section), manifest);
    for (const auto& group : member(poetry, "group"))
        add_table(member(group, "dependencies"), manifest);
    for (const auto& [name, source] : member(uv, "sources").items())
        for (auto& package : manifest.packages)
            if (package.name == normalised(name))
                package.source = source_in(source.is_array() && !source.empty() ? source[0] : source);
    add_registries(member(poetry, "source"), manifest);
    add_registries(member(uv, "index"), manifest);
    for (const auto* key : {"index-url", "extra-index-url"})
        append(manifest.registries, strings_of(member(uv, key)));
    return manifest;
}

/// PEP 723: a comment that holds TOML, with `dependencies` at its top and `[tool]` as in pyproject.toml.
Manifest read_script_metadata(const ManifestFile& file)
{
    static const Pattern block(R"((?m)^# /// script[ \t\r]*\n((?:#(?: .*)?\r?\n)*?)# ///[ \t\r]*$)");
    const auto found = block.find(file.text);
    if (found.empty() && contains(file.text, "# /// script"))
        throw Error("its `# /// script` block does not end in `# ///`");
    std::string toml;
    for (const auto line : lines(found.empty() ? "" : found[1]))
        toml.append(line.substr(std::min<std::size_t>(line.size(), 2))).append("\n");
    return read_pyproject({file.path, toml, file.tree});
}

Manifest read_pipfile(const ManifestFile& file)
{
    const auto toml = parse_toml(file.text);
    Manifest manifest;
    for (const auto* section : {"packages", "dev-packages"})
        add_table(member(toml, section), manifest);
    add_registries(member(toml, "source"), manifest);
    return manifest;
}

Manifest read_python_lock(const ManifestFile& file)
{
    const auto toml = parse_toml(file.text);
    Manifest manifest;
    for (const auto& entry : member(toml, "package")) {
        const auto& source = member(entry, "source");
        if (source.contains("virtual") ||
            (source.contains("editable") && !text_of(source, "editable").starts_with("..")))
            continue;
        Package package{.name = normalised(text_of(entry, "name")), .version = text_of(entry, "version")};
        if (text_of(source, "type") == "legacy")
            manifest.registries.push_back(text_of(source, "url"));
        else if (source.contains("registry"))
            manifest.registries.push_back(text_of(source, "registry"));
        else
            package.source = source_in(source);
        auto files = Json::array({member(entry, "sdist")});
        for (const auto* list : {&member(entry, "files"), &member(entry, "wheels"),
                                 &member(member(member(toml, "metadata"), "files"), text_of(entry, "name"))})
            for (const auto& item : *list)
                files.push_back(item);
        for (const auto& item : files) {
            if (item.contains("hash"))
                package.checksums.push_back(text_of(item, "hash"));
            add_file_url(item, package, manifest);
        }
        manifest.packages.push_back(std::move(package));
    }
    return manifest;
}

/// PEP 751.
Manifest read_pylock(const ManifestFile& file)
{
    const auto toml = parse_toml(file.text);
    Manifest manifest;
    for (const auto& entry : member(toml, "packages")) {
        Package package{.name = normalised(text_of(entry, "name")), .version = text_of(entry, "version")};
        for (const auto* place : {"vcs", "directory", "archive"})
            package.source += source_in(member(entry, place));
        if (package.source == ".")
            continue;
        manifest.registries.push_back(text_of(entry, "index"));
        auto files = entry.value("wheels", Json::array());
        files.push_back(member(entry, "sdist"));
        for (const auto& item : files) {
            for (const auto& [algorithm, hash] : member(item, "hashes").items())
                package.checksums.push_back(algorithm + ":" + hash.get<std::string>());
            add_file_url(item, package, manifest);
        }
        manifest.packages.push_back(std::move(package));
    }
    return manifest;
}

Manifest read_pipfile_lock(const ManifestFile& file)
{
    const auto json = parse_json_object(file.text);
    Manifest manifest;
    add_registries(member(member(json, "_meta"), "sources"), manifest);
    for (const auto& [section, packages] : json.items()) {
        if (section == "_meta")
            continue;
        for (const auto& [name, entry] : packages.items()) {
            auto& package = manifest.packages.emplace_back(with_range(name, text_of(entry, "version")));
            package.is_direct = false;
            package.source = source_in(entry);
            package.checksums = strings_of(member(entry, "hashes"));
        }
    }
    return manifest;
}

} // namespace git_sandbox
