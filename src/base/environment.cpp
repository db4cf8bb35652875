#include "git_sandbox/base/environment.hpp"

#include "git_sandbox/base/error.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace git_sandbox {

namespace {

fs::path xdg_folder(const std::string& variable, const char* usual)
{
    const auto chosen = environment(variable);
    return (chosen.starts_with('/') ? fs::path(chosen) : home_folder() / usual) / "git-sandbox";
}

} // namespace

std::string environment(const std::string& name)
{
    const char* value = std::getenv(name.c_str());
    return value != nullptr ? value : "";
}

namespace {

// It can only be read by setting it, which must be before there is a second thread.
const mode_t first_umask = [] {
    const auto mask = ::umask(0);
    ::umask(mask);
    return mask;
}();

} // namespace

unsigned users_umask()
{
    return first_umask;
}

fs::path home_folder()
{
    auto home = environment("HOME");
    if (home.empty())
        throw Error("HOME is not set", "set it to your home directory");
    return home;
}

fs::path config_folder()
{
    return xdg_folder("XDG_CONFIG_HOME", ".config");
}

fs::path cache_folder()
{
    return xdg_folder("XDG_CACHE_HOME", ".cache");
}

fs::path state_folder()
{
    return xdg_folder("XDG_STATE_HOME", ".local/state");
}

fs::path expand_home(std::string_view path)
{
    return path == "~" || path.starts_with("~/") ? fs::path(home_folder().string().append(path.substr(1)))
                                                 : fs::path(path);
}

bool is_installed(const std::string& program)
{
    const auto path = environment("PATH");
    return std::ranges::any_of(split(path, ":"),
                               [&](auto folder) { return ::access((fs::path(folder) / program).c_str(), X_OK) == 0; });
}

} // namespace git_sandbox
