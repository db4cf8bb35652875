#include "package_checks.hpp"

#include "ecosystems.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/spelling.hpp"
#include "git_sandbox/base/url.hpp"

namespace git_sandbox {

namespace {

std::string host_of(const std::string& url)
{
    const auto parsed = Url::parse(url);
    return parsed ? parsed->host : "";
}

std::string without_separators(std::string_view name)
{
    auto plain = lowercase(name);
    std::erase_if(plain, [](char letter) {
        return letter == '-' || letter == '_' || letter == '.' || letter == '@' || letter == '/';
    });
    return plain;
}

bool is_one_slip_from(const std::string& name, std::string_view other)
{
    // Short names are all near each other, and so are the members of one scope or numbered family.
    static const Pattern family(R"(^(?:@[^/]+/|[^:]+:))");
    const auto scope = family.find(name);
    const auto without_digits = [](std::string text) {
        text.erase(text.find_last_not_of("0123456789") + 1);
        return text;
    };
    if (other.size() < 4 || std::abs(std::ssize(name) - std::ssize(other)) > 2 ||
        (!scope.empty() && other.starts_with(scope[0])) || without_digits(name) == without_digits(std::string(other)))
        return false;
    return without_separators(name) == without_separators(other) ||
           (other.size() > 4 && edit_distance(lowercase(name), lowercase(other)) == 1);
}

std::optional<DependencyFlag> check_name(const std::string& name, const Surroundings& surroundings)
{
    const auto& list = known(surroundings.ecosystem, "popular");
    const auto popular =
        list.is_string() ? split(list.get_ref<const std::string&>(), " \n") : std::vector<std::string_view>{};
    // crates.io treats the two separators as one.
    const auto is_same = [&](std::string_view other) {
        return lowercase(other) == lowercase(name) ||
               (surroundings.ecosystem == "crates.io" && replace_all(other, "_", "-") == replace_all(name, "_", "-"));
    };
    if (std::ranges::any_of(popular, is_same) || std::ranges::binary_search(surroundings.names, name))
        return std::nullopt;
    for (const auto other : popular)
        if (is_one_slip_from(name, other))
            return DependencyFlag{"typosquat", std::string("one letter from ").append(other), true};
    for (const auto& other : surroundings.names)
        if (!is_same(other) && is_one_slip_from(name, other))
            return DependencyFlag{"typosquat", "one letter from " + other + ", which is in use here", true};
    return std::nullopt;
}

bool has_other_checksum(const Package& before, const Package& after)
{
    if (before.version != after.version || before.checksums.empty())
        return false;
    const auto algorithm = [](const std::string& checksum) { return checksum.substr(0, checksum.find_first_of(":-")); };
    // A release can gain files, and a lockfile can move to a stronger hash. Neither replaces a checksum.
    const auto is_replaced = [&](const std::string& old) {
        return !has(after.checksums, old) && std::ranges::any_of(after.checksums, [&](const std::string& fresh) {
            return !has(before.checksums, fresh) && (algorithm(fresh) == algorithm(old) || algorithm(fresh) == "sha1");
        });
    };
    return after.checksums.empty() || std::ranges::any_of(before.checksums, is_replaced);
}

bool url_names_another(const Package& package, const std::string& ecosystem)
{
    const auto& name = package.replaced_by.empty() ? package.name : package.replaced_by;
    const auto url = from_percent_encoding(cut(cut(package.url, "#").first, "?").first);
    if (ecosystem == "PyPI")
        return !without_separators(file_name(url)).starts_with(without_separators(name + package.version));
    if (ecosystem != "npm")
        return false;
    if (!contains(url, "/-/"))
        return !contains(url, "/" + name + "/");
    const auto folder = cut(url, "/-/").first;
    const bool gains_scope = !name.starts_with('@') && file_name(parent_folder(folder)).starts_with('@');
    return gains_scope || contains(url, "/../") || !folder.ends_with("/" + name) ||
           !url.ends_with(std::string(file_name(name)) + "-" + package.version + ".tgz");
}

bool is_unbounded(const Package& package, const std::string& ecosystem)
{
    static const Pattern open(
        R"((?i)^(?:|\*|x|\+|latest(?:\.\w+)?|next|release|main|master|dev-.*|\[?>=?[^<]*|[\[(][^,]*,\s*\))$)");
    // There, ">=" names the least version that will do, and the least is what is taken.
    return !package.is_exact && package.source.empty() && ecosystem != "vcpkg" && open.found_in(package.version);
}

std::optional<DependencyFlag> check_source(const Package& package)
{
    static const Pattern remote(R"(://|^git|^[\w.-]+@|^(?:bitbucket|gist):|^[\w-]+/[\w.-]+(?:#.*)?$)");
    if (package.source.empty() || package.source == "workspace")
        return std::nullopt;
    const auto shown = without_credentials(package.source);
    if (!remote.found_in(shown) || shown.starts_with("file:"))
        return DependencyFlag{"path-source", "comes from the path " + shown, false};
    return DependencyFlag{contains(shown, "git") || !contains(shown, "://") ? "git-source" : "url-source",
                          "comes from " + shown, true};
}

} // namespace

Surroundings Surroundings::of(const std::string& ecosystem, const Manifest& before)
{
    Surroundings surroundings{ecosystem};
    // Lockfiles repeat a few hosts many thousand times.
    std::set<std::string_view> origins;
    const auto add_origin = [&](std::string_view url) {
        origins.insert(url.substr(0, url.find('/', url.find("://") + 3)));
    };
    for (const auto& url : before.registries)
        add_origin(url);
    for (const auto& package : before.packages) {
        add_origin(package.url);
        surroundings.names.push_back(package.name);
    }
    for (const auto origin : origins)
        surroundings.hosts.insert(host_of(std::string(origin)));
    sort_unique(surroundings.names);
    return surroundings;
}

std::string new_host(const std::string& url, const Surroundings& surroundings)
{
    const auto host = host_of(url);
    const auto is_usual = [&](const std::string& domain) { return host == domain || host.ends_with("." + domain); };
    return surroundings.hosts.contains(host) ||
                   std::ranges::any_of(strings_of(known(surroundings.ecosystem, "domains")), is_usual)
               ? ""
               : host;
}

std::vector<DependencyFlag> check_package(const Package* before, const Package& after, const Surroundings& surroundings)
{
    static const Package nothing{.version = "none"};
    const auto& old = before != nullptr ? *before : nothing;
    std::vector<DependencyFlag> flags;
    const auto add = [&](const std::optional<DependencyFlag>& flag) {
        if (flag)
            flags.push_back(*flag);
    };
    if (after.is_direct && after.source.empty() && (before == nullptr || after.replaced_by != old.replaced_by))
        add(check_name(after.replaced_by.empty() ? after.name : after.replaced_by, surroundings));
    if (after.has_install_script && !old.has_install_script)
        add({{"install-script", "has an install script", true}});
    if (after.source != old.source)
        add(check_source(after));
    if (after.replaced_by != old.replaced_by && !after.replaced_by.empty()) {
        // Tools keep an old major version beside the new one under a name such as string-width-cjs.
        add({{"swapped", "installs " + after.replaced_by + " under this name",
              after.is_direct || !after.name.starts_with(after.replaced_by + "-")}});
    }
    if (has_other_checksum(old, after))
        add({{"checksum",
              after.checksums.empty() ? "same version, and its checksum is gone" : "same version, another checksum",
              true}});
    if (after.url != old.url && !after.url.empty()) {
        if (const auto host = new_host(after.url, surroundings); !host.empty())
            add({{"new-registry", "comes from a new registry, " + host, true}});
        if (url_names_another(after, surroundings.ecosystem))
            add({{"url-mismatch", "its URL names another package: " + without_credentials(after.url), true}});
    }
    if (is_unbounded(after, surroundings.ecosystem) && !is_unbounded(old, surroundings.ecosystem))
        add({{"unbounded", "no upper bound on its version", false}});
    return flags;
}

} // namespace git_sandbox
