#include "git_sandbox/exchange/outputs.hpp"

#include "git_sandbox/tree/tree_path.hpp"

namespace git_sandbox {

Strings output_paths(const Settings& settings)
{
    Strings paths;
    for (const auto& written : settings.run.outputs)
        paths.push_back(TreePath(std::string(trim(fs::path(written).lexically_normal().string(), "/"))).text());
    return paths;
}

std::size_t fetch_output(CopyLink& link, const Run& run, const std::string& path, std::int64_t since_ns)
{
    auto items = link.below(path);
    std::erase_if(items, [](const wire::Item& item) { return std::ranges::any_of(split(item.path, "/"), is_dot_git); });
    const auto count = std::ranges::count_if(
        items, [&](const wire::Item& item) { return item.facts.has_content() && item.facts.ctime_ns >= since_ns; });
    if (count == 0)
        return 0;
    if (const Fd top(::open(run.outputs_folder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); top)
        if (const auto above = open_beneath(top.get(), std::string(parent_folder(path)), O_RDONLY | O_DIRECTORY))
            remove_tree_at(above.get(), std::string(file_name(path)));
    if (const auto missed = link.get_into(run.outputs_folder(), items); !missed.empty())
        throw Error("cannot bring out " + join_some(missed), "the disk may be too full");
    auto fetched = strings_of(load_json(run.outputs_file()));
    fetched.push_back(path);
    sort_unique(fetched);
    save_json(run.outputs_file(), fetched);
    return static_cast<std::size_t>(count);
}

} // namespace git_sandbox
