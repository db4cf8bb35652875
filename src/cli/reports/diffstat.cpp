#include "diffstat.hpp"

#include "git_sandbox/review/folded_files.hpp"

#include <span>

namespace git_sandbox {
namespace {

void add_to(FileGroup& group, const FileSummary& file)
{
    group.files.push_back(file);
    group.added += file.added;
    group.removed += file.removed;
}

/// One level down: each folder in it, and its own files together.
std::vector<FileGroup> opened(const FileGroup& group)
{
    std::map<std::string, FileGroup> inner;
    for (const auto& file : group.files) {
        const auto slash = file.path.find('/', group.name.size());
        const auto name = slash == std::string::npos ? group.name + "*" : file.path.substr(0, slash + 1);
        add_to(inner.try_emplace(name, FileGroup{name}).first->second, file);
    }
    std::vector<FileGroup> groups;
    for (auto& [name, one] : inner) {
        if (one.files.size() == 1)
            one.name = one.files.front().path;
        groups.push_back(std::move(one));
    }
    return groups;
}

struct Line {
    std::string name;
    std::size_t added = 0;
    std::size_t removed = 0;
    bool is_binary = false;
    std::string remark;
    bool has_bar = true;
};

Line line_for(const FileSummary& file, std::string name)
{
    return {std::move(name), file.added, file.removed, file.is_binary,
            file.change == "modified" ? ""
            : file.change == "added"  ? "new"
                                      : "deleted"};
}

void write_lines(Page& page, const std::vector<Line>& all)
{
    std::size_t width = 0;
    std::size_t largest = 30;
    std::size_t digits = 4;
    for (const auto& line : all) {
        width = std::max(width, std::min<std::size_t>(line.name.size(), 50));
        largest = std::max(largest, line.has_bar ? line.added + line.removed : 0);
        digits = std::max(digits, std::to_string(line.added + line.removed).size());
    }
    for (const auto& line : all) {
        const auto bar = [&](std::size_t count, char mark) {
            return std::string(line.has_bar ? ((count * 30) + largest - 1) / largest : 0, mark);
        };
        page.add(fmt::format(
            "  {}{} | {:>{}}{}", line.name, std::string(width - std::min(width, line.name.size()), ' '),
            line.is_binary ? "bin" : std::to_string(line.added + line.removed), digits, line.has_bar ? " " : ""));
        page.add(bar(line.added, '+'), Colour::green)
            .add(bar(line.removed, '-'), Colour::red)
            .line(line.remark.empty() ? "" : " (" + line.remark + ")", Colour::dim);
    }
}

} // namespace

std::string FileGroup::describe() const
{
    Strings details;
    for (const auto& file : is_folded ? std::span(files) : std::span<const FileSummary>())
        details.push_back(file.path);
    for (const auto& [change, word] : {std::pair{"added", "new"}, {"deleted", "deleted"}})
        if (const auto count = std::ranges::count(files, change, &FileSummary::change); count > 0 && !is_folded)
            details.push_back(fmt::format("{} {}", count, word));
    return counted(files.size(), "file") + (details.empty() ? "" : ": " + join_some(details, 2));
}

std::vector<FileGroup> group_files(const std::vector<FileSummary>& files, std::size_t most_groups)
{
    std::map<std::string, FileGroup> by_fold;
    for (const auto& file : files)
        if (!file.is_ignored)
            add_to(by_fold[file.fold], file);
    auto groups = opened(by_fold[""]);
    // The fullest folder that there is room to open.
    for (std::set<std::string> tried;;) {
        const auto weight = [&](const FileGroup& group) {
            return group.name.ends_with('/') && !tried.contains(group.name) ? group.files.size() : 0;
        };
        const auto fullest = std::ranges::max_element(groups, {}, weight);
        if (fullest == groups.end() || weight(*fullest) == 0)
            break;
        tried.insert(fullest->name);
        if (auto inner = opened(*fullest); inner.size() == 1 || groups.size() + inner.size() - 1 <= most_groups)
            groups.insert(groups.erase(fullest), std::make_move_iterator(inner.begin()),
                          std::make_move_iterator(inner.end()));
    }
    for (const auto& [fold, name] : {std::pair{"lockfile", "lockfiles"}, {"generated", "generated"}})
        if (auto& group = by_fold[fold]; !group.files.empty())
            groups.push_back({name, std::move(group.files), group.added, group.removed, true});
    return groups;
}

void write_diffstat(Page& page, const std::vector<FileSummary>& files, Detail detail)
{
    FileGroup all;
    for (const auto& file : files)
        if (!file.is_ignored)
            add_to(all, file);
    std::vector<Line> shown;
    if (all.files.size() <= screenful_of_files) {
        for (const auto& file : all.files)
            shown.push_back(line_for(file, file.path));
        return write_lines(page, shown);
    }

    std::size_t left_out = 0;
    for (const auto& group : group_files(files, screenful_of_files)) {
        if (detail == Detail::summary && !group.is_folded && shown.size() >= screenful_of_files) {
            left_out += group.files.size();
        } else if (group.files.size() == 1 && !group.is_folded) {
            shown.push_back(line_for(group.files.front(), group.name));
        } else {
            shown.push_back({group.name, group.added, group.removed, false, group.describe(), !group.is_folded});
            for (const auto& file :
                 detail == Detail::full && !group.is_folded ? group.files : std::vector<FileSummary>{})
                shown.push_back(line_for(file, "  " + file.path));
        }
    }
    write_lines(page, shown);
    page.line(fmt::format("  {}in all {}, +{} -{}", left_out > 0 ? fmt::format("and {} more; ", left_out) : "",
                          counted(all.files.size(), "file"), all.added, all.removed));
}

} // namespace git_sandbox
