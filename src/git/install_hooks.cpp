#include "git_sandbox/git/install_hooks.hpp"

#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/config/embedded.hpp"
#include "git_sandbox/git/hooks.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

constexpr std::string_view shell_line = "#!/bin/sh\n";
constexpr std::string_view chain_line = "exec \"$0.before-git-sandbox\" \"$@\"\n";

/// What goes at the top of the hook. pre-push reads its input, so that is played again for the rest of the hook.
std::string call_for(const std::string& hook)
{
    const auto call = fmt::format("\"$(dirname \"$0\")/git-sandbox-{}\" \"$@\" || exit\n", hook);
    return hook == "pre-push"
               ? fmt::format(
                     "git_sandbox_refs=$(cat)\necho \"$git_sandbox_refs\" | {}[ -z \"$git_sandbox_refs\" ] || exec <<GIT_SANDBOX\n$git_sandbox_refs\nGIT_SANDBOX\n",
                     call)
               : call;
}

fs::path folder_of(const Git& git)
{
    return hooks_folder(git, git.config());
}

} // namespace

bool has_hook_installed(const Git& git, const std::string& hook)
{
    return contains(read_file(folder_of(git) / hook).value_or(""), call_for(hook));
}

fs::path install_hooks(const Git& git)
{
    static const Pattern shell_script(R"(^#![^\n]*\b(?:ba|da|z|k)?sh\b[^\r\n]*\n)");
    auto folder = folder_of(git);
    for (const std::string hook : our_hooks) {
        write_file(folder / ("git-sandbox-" + hook), embedded("hooks/" + hook), 0755);
        if (has_hook_installed(git, hook))
            continue;
        // Hook managers go by a hook's own name and place, so a shell script stays where it is.
        auto text = read_file(folder / hook).value_or(std::string(shell_line));
        const bool is_active = ::access((folder / hook).c_str(), X_OK) == 0;
        if (fs::exists(folder / hook) &&
            (fs::is_symlink(folder / hook) || !is_active || !shell_script.found_in(text))) {
            fs::rename(folder / hook, folder / (hook + ".before-git-sandbox"));
            text = std::string(shell_line).append(is_active ? chain_line : "");
        }
        write_file(folder / hook, text.insert(text.find('\n') + 1, call_for(hook)), 0755);
    }
    return folder;
}

fs::path uninstall_hooks(const Git& git)
{
    auto folder = folder_of(git);
    for (const std::string hook : our_hooks) {
        fs::remove(folder / ("git-sandbox-" + hook));
        if (!has_hook_installed(git, hook))
            continue;
        const auto text = replace_all(read_file(folder / hook).value_or(""), call_for(hook), "");
        if (const auto moved = folder / (hook + ".before-git-sandbox"); fs::exists(fs::symlink_status(moved)))
            fs::rename(moved, folder / hook);
        else if (text == shell_line)
            fs::remove(folder / hook);
        else
            write_file(folder / hook, text, 0755);
    }
    return folder;
}

} // namespace git_sandbox
