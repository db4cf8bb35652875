#include "git_sandbox/repo/show_diff.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/repo/text_diff.hpp"

#include <fmt/format.h>

#include <deque>

namespace git_sandbox {

namespace {

ObjectId write_side(const Repository& repository, const ObjectDatabase& scratch,
                    const std::vector<const Entry*>& entries, bool for_terminal)
{
    std::deque<std::string> names;
    std::vector<TreeItem> items;
    for (const auto* entry : entries) {
        const bool is_readable = entry->is_stored() && entry->identity.size <= large_file_size;
        auto content = is_readable
                           ? repository.read(*entry)
                           : fmt::format("({}, not shown; {})\n", format_size(entry->identity.size),
                                         entry->id ? entry->id.hex() : std::to_string(entry->identity.ctime_ns));
        // A binary file is spelled out too: `--text` would print it.
        if (for_terminal)
            content = (is_binary(content) ? std::string(1, '\0') : "") + printable(content, Layout::keep_lines);
        items.push_back({names.emplace_back(for_terminal ? printable(entry->path) : entry->path), entry->git_mode(),
                         scratch.write_blob(content)});
    }
    std::ranges::sort(items, {}, &TreeItem::path);
    return scratch.write_tree(items);
}

} // namespace

int show_diff(const Repository& repository, const std::vector<Change>& changes, const DiffOptions& options)
{
    std::vector<const Entry*> before;
    std::vector<const Entry*> after;
    for (const auto& change : changes) {
        if (change.before && change.before->has_content())
            before.push_back(&*change.before);
        if (change.after && change.after->has_content())
            after.push_back(&*change.after);
    }
    const TempFolder scratch;
    fs::create_directories(scratch.path() / "objects");
    fs::create_directories(scratch.path() / "tree" / options.prefix);
    const ObjectDatabase objects(scratch.path() / "objects");

    Strings arguments{"diff", write_side(repository, objects, before, options.for_terminal).hex(),
                      write_side(repository, objects, after, options.for_terminal).hex()};
    append(arguments, options.arguments);
    auto command = repository.git()
                       .with_work_tree(scratch.path() / "tree")
                       .with_index(scratch.path() / "index")
                       .command(arguments);
    command.environment["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = (scratch.path() / "objects").string();
    command.folder /= options.prefix;
    return run_attached(command, {.output = options.output});
}

} // namespace git_sandbox
