#include "announce_held.hpp"

#include <ranges>

namespace git_sandbox {

std::function<void(const std::vector<HeldFile>&)> announcer_of_held(const Launch& launch, OpenCopy& open, User& user)
{
    return [&, told = std::set<std::string>()](const std::vector<HeldFile>& held) mutable {
        // Each is announced, and the agent chooses them.
        constexpr std::size_t most = 30;
        std::string list;
        for (const auto& file : held | std::views::take(most)) {
            const auto line = fmt::format("{}: {}", shortened(printable(file.path), 300), describe(file.reason));
            list += line + "\n";
            // On a terminal the screen is the agent's, and the title has it.
            if (launch.spec.input != ContainerSpec::Input::terminal && told.size() < most && told.insert(line).second)
                user.tell("held", line);
        }
        write_file(launch.inbox / held_files_name, list, 0644);
        open.link.run({"sh", "-c", R"(printf %s "$0" > "$1")", list, "/var/lib/git-sandbox/held"});
    };
}

} // namespace git_sandbox
