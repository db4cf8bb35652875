#pragma once

#include "git_sandbox/base/json.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

/// Why a change of the agent's has not reached the work tree.
enum class Hold : unsigned char {
    /// Or no reason worth telling, as for a folder that waits for its files.
    none,
    ignored,
    masked,
    runs_on_host,
    secret,
    serious,
    name,
    conflict,
    agents_history,
    users_history,
    unwritten,
};
NLOHMANN_JSON_SERIALIZE_ENUM(Hold, {{Hold::none, "none"},
                                    {Hold::ignored, "ignored"},
                                    {Hold::masked, "masked"},
                                    {Hold::runs_on_host, "runs-on-host"},
                                    {Hold::secret, "secret"},
                                    {Hold::serious, "serious"},
                                    {Hold::name, "name"},
                                    {Hold::conflict, "conflict"},
                                    {Hold::agents_history, "agents-history"},
                                    {Hold::users_history, "users-history"},
                                    {Hold::unwritten, "unwritten"}})

/// In words, to follow a path.
const char* describe(Hold reason);

struct HeldFile {
    std::string path;
    Hold reason = Hold::none;
    /// What the work tree got last, or had before the run. For a masked file, the mask of that.
    std::optional<Entry> in_tree;
};

/// Sorted by path. A folder with no list has none.
std::vector<HeldFile> load_held(const fs::path& folder);
void save_held(const fs::path& folder, const std::vector<HeldFile>& held);

} // namespace git_sandbox
