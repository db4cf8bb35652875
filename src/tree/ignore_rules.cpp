#include "ignore_rules.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/temp_folder.hpp"

#include <set>

namespace git_sandbox {

std::vector<bool> IgnoreRules::ask(const fs::path& tree, const Strings& paths) const
{
    std::vector<bool> answers(paths.size());
    std::map<std::string, std::map<std::string, std::vector<std::size_t>>> questions;
    for (std::size_t i = 0; i < paths.size(); ++i) {
        std::string_view asked = paths[i];
        for (auto owner = gits_.rbegin(); owner != gits_.rend(); ++owner) {
            const auto& prefix = owner->first;
            if (!is_within(asked, prefix) || asked.size() <= prefix.size() + (prefix.empty() ? 0 : 1))
                continue;
            // "./" keeps a name that starts with a colon from being read as pathspec magic.
            questions[prefix][fmt::format("./{}", trim(asked.substr(prefix.size()), "/"))].push_back(i);
            asked = std::string_view(paths[i]).substr(0, prefix.size() + 1);
        }
    }
    for (const auto& [prefix, asked] : questions) {
        std::string input;
        for (const auto& question : asked)
            input.append(question.first).push_back('\0');
        const auto output = capture(
            gits_.at(prefix).with_work_tree(tree / prefix).command({"check-ignore", "--no-index", "-z", "--stdin"}),
            {.input = input});
        if (output.status > 1)
            throw Error(fmt::format("cannot read the ignore rules: {}", trim(output.errors)));
        for (const auto path : split_nul(output.out))
            for (const auto index : asked.at(std::string(path)))
                answers[index] = true;
    }
    return answers;
}

std::vector<bool> IgnoreRules::ignored(const Strings& paths) const
{
    return ask(tree_, paths);
}

std::vector<bool> IgnoreRules::ignored_in(const View& earlier, const Strings& paths) const
{
    const TempFolder rules;
    for (const auto& entry : earlier.entries)
        if (entry.kind == Entry::Kind::file && file_name(entry.path) == ".gitignore" && repository_.is_whole(entry))
            write_file(rules.path() / entry.path, repository_.read(entry));
    for (const auto& owner : gits_)
        fs::create_directories(rules.path() / owner.first);
    return ask(rules.path(), paths);
}

} // namespace git_sandbox
