#include "git_sandbox/journal/held.hpp"

namespace git_sandbox {

const char* describe(Hold reason)
{
    switch (reason) {
    case Hold::none: break;
    case Hold::ignored: return "git ignores it";
    case Hold::masked: return "it has a secret, and the agent edited its mask";
    case Hold::runs_on_host: return "it runs on your machine";
    case Hold::secret: return "the agent added a secret";
    case Hold::serious: return "it has a serious finding";
    case Hold::name: return "this file system would take its name for another";
    case Hold::conflict: return "you and the agent changed the same part";
    case Hold::agents_history: return "the agent has other history checked out";
    case Hold::users_history: return "you have other history checked out";
    case Hold::unwritten: return "it could not be written";
    }
    return "it waits for what it holds";
}

std::vector<HeldFile> load_held(const fs::path& folder)
{
    const auto listed = load_json(folder / "held.json");
    const auto tree = listed.empty() ? View{} : View::load(folder / "held.snapshot");
    std::vector<HeldFile> held;
    for (const auto& item : listed)
        held.push_back({item.at(0), item.at(1), tree.side(item.at(0).get<std::string>())});
    return held;
}

void save_held(const fs::path& folder, const std::vector<HeldFile>& held)
{
    if (held.empty()) {
        fs::remove(folder / "held.json");
        return;
    }
    auto listed = Json::array();
    View tree;
    for (const auto& file : held) {
        listed.push_back(Json::array({file.path, file.reason}));
        if (file.in_tree)
            tree.entries.push_back(*file.in_tree);
    }
    tree.save(folder / "held.snapshot");
    save_json(folder / "held.json", listed);
}

} // namespace git_sandbox
