#include "git_sandbox/config/batch_file.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/spelling.hpp"
#include "git_sandbox/base/toml.hpp"

namespace git_sandbox {

namespace {

void check_keys(const Json& table)
{
    static const Strings known{"agent", "prompt", "command", "test", "arguments", "copies", "task"};
    for (const auto& [key, value] : table.items()) {
        if (!has(known, key))
            throw Error(fmt::format("unknown key `{}`", key), suggestion(lowercase(key), known));
        const auto [fits, kind] =
            key == "copies"      ? std::pair(value.is_number_integer() && value >= 1 && value <= most_attempts,
                                             fmt::format("a number from 1 to {}", most_attempts))
            : key == "arguments" ? std::pair(value.is_array() && strings_of(value).size() == value.size(),
                                             std::string("a list of texts"))
            : key == "task"      ? std::pair(value.is_array() && std::ranges::all_of(value, &Json::is_object),
                                             std::string("written [[task]]"))
                                 : std::pair(value.is_string() && !contains(value.get<std::string>(), {"\0", 1}),
                                             std::string("text in quotes"));
        if (!fits)
            throw Error(fmt::format("`{}` must be {}", key, kind));
    }
}

Task task_from(const Json& table, const std::map<std::string, Agent>& agents)
{
    check_keys(table);
    Task task{.name = lowercase(trim(text_of(table, "agent"))), .copies = table["copies"]};
    if (table.contains("test"))
        task.test = table["test"];
    const auto prompt = text_of(table, "prompt");
    if (trim(prompt).empty() == trim(text_of(table, "command")).empty())
        throw Error("it needs either a prompt or a command");
    if (trim(prompt).empty())
        return {"run", {"sh", "-c", table["command"]}, task.test, task.copies};

    const auto agent = agents.find(task.name);
    if (agent == agents.end())
        throw Error(task.name.empty() ? "it names no agent" : fmt::format("`{}` is no agent", task.name),
                    "set `agent` to one such as claude or codex");
    if (agent->second.unattended.empty())
        throw Error(fmt::format("it is not known how {} takes a prompt", task.name),
                    fmt::format("set agents.{}.unattended", task.name));
    for (const auto& word : agent->second.unattended)
        append(task.arguments, word == "{arguments}" ? strings_of(member(table, "arguments"))
                                                     : Strings{replace_all(word, "{prompt}", prompt)});
    return task;
}

} // namespace

std::vector<Task> read_batch_file(const fs::path& path, const std::map<std::string, Agent>& agents, unsigned copies)
{
    constexpr std::size_t largest = std::size_t{1} << 20U;
    std::string bytes(largest + 1, '\0');
    bytes.resize(read_up_to(open_file(path, O_RDONLY).get(), bytes.data(), bytes.size()));
    std::vector<Task> tasks;
    std::string place;
    try {
        if (bytes.size() > largest)
            throw Error("it is larger than 1 MiB");
        Json usual{{"copies", copies}};
        usual.update(parse_toml(replace_all(decode_text(bytes), "\r\n", "\n")));
        check_keys(usual);
        const auto tables = member(usual, "task");
        usual.erase("task");
        for (const auto& own : tables) {
            place = fmt::format("task {}: ", tasks.size() + 1);
            auto table = usual;
            table.update(own);
            tasks.push_back(task_from(table, agents));
        }
        if (tasks.empty())
            throw Error("it has no task", "begin each with a line [[task]]");
    } catch (const Error& failure) {
        throw Error(fmt::format("{}: {}{}", path.string(), place, failure.what()), failure.hint());
    }
    return tasks;
}

} // namespace git_sandbox
