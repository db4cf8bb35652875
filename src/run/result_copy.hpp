#pragma once

#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/run/mounts.hpp"
#include "git_sandbox/runtime/tool_store.hpp"

namespace git_sandbox {

/// A run's result, as another container may see it.
struct ShownResult {
    /// With no secret of the user's, and with the dependency folders.
    View view;
    Masks masks;
    /// Whose installs it starts from.
    std::string installs;

    static ShownResult of(const Run& run, View result, const Settings& settings);
};

/// The run's tools, found from the files as they were, since the agent has had the others.
std::vector<Tool> tools_of(const Repository& repository, const Backend& backend, const Run& run, User& user);

/// A container on a throwaway copy of a run's result. Nothing that it does is kept, but in the home directory.
class ResultCopy {
public:
    enum class Objects : unsigned char { all, of_branches };

    ResultCopy(const Repository& repository, const RunInputs& inputs, const Run& run, View result, Objects needed,
               User& user);

    /// The output is that of the agent's code, and must not drive the terminal. So `take_output` reads it.
    int run(User& user, const std::function<void(int)>& take_output);
    /// The same, with the output kept in a file.
    int run_into(const fs::path& file, User& user);

    fs::path git_dir() const { return private_git_dir(scratch_.path(), 0); }

    Launch launch;

private:
    Backend backend_;
    TempFolder scratch_;
    Volumes volumes_;
    std::string owner_;
    Fd nothing_ = open_file("/dev/null", O_RDONLY);
};

} // namespace git_sandbox
