#include "clue.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/project/toolchain.hpp"
#include "git_sandbox/project/version_range.hpp"

#include <set>

namespace git_sandbox {

namespace {

constexpr std::uint64_t largest_file = std::uint64_t{16} << 20U;
/// A monorepo has hundreds of one kind, and the nearest speak for all.
constexpr std::size_t most_of_a_kind = 12;
constexpr std::size_t most_tools = 24;

struct File {
    const Entry* entry = nullptr;
    /// It is in the run's folder or above it; and by how many folders, or else its depth.
    bool is_above = false;
    std::ptrdiff_t distance = 0;
};

class Finder {
public:
    Finder(const View& listing, const std::string& folder, const EntryReader& read) : folder_(folder), read_(read)
    {
        for (const auto& name : catalogue_["lists"])
            files_[std::string(file_name(name.get<std::string>()))];
        for (const auto& table : catalogue_["tools"])
            for (const auto& clue : member(table, "clues"))
                files_[clue["file"].get<std::string>()];
        for (const auto& entry : listing.entries)
            if (entry.kind == Entry::Kind::file && !entry.is_ignored())
                take(entry);
        for (auto& [name, files] : files_) {
            std::ranges::stable_sort(files, {},
                                     [](const File& file) { return std::pair(!file.is_above, file.distance); });
            files.resize(std::min(files.size(), most_of_a_kind));
        }
    }

    std::map<std::string, ToolRequest> find(Strings& problems)
    {
        const auto attempt = [&](const File& file, const std::function<void(const std::string&)>& job) {
            try {
                job(file.entry->path);
            } catch (const Error& failure) {
                problems.push_back(fmt::format("{} cannot be read: {}", file.entry->path, failure.what()));
            }
        };
        std::size_t order = 0;
        for (const auto& list : strings_of(catalogue_["lists"]))
            for (++order; const auto& file : files_[std::string(file_name(list))])
                attempt(file, [&](const std::string& path) {
                    if (matches_path(list, path))
                        read_list(file, order, problems);
                });
        for (const auto& table : catalogue_["tools"].items())
            for (const auto& clue : member(table.value(), "clues"))
                for (++order; const auto& file : files_[clue["file"].get<std::string>()])
                    attempt(file, [&](const std::string& path) {
                        const bool only_shows = clue.size() == 1;
                        for (const auto& version :
                             only_shows ? Strings{""} : versions_by_clue(clue, path, text_of(file)))
                            offer({table.key(), version, path}, file, order);
                    });
        std::map<std::string, ToolRequest> requests;
        for (const auto& [name, best] : best_)
            requests[name] = best.second;
        return requests;
    }

private:
    using Rank = std::tuple<bool, bool, std::size_t, std::ptrdiff_t>;

    void take(const Entry& entry)
    {
        const auto name = file_name(entry.path);
        auto kind = files_.find(name);
        const auto extension = name.substr(std::min(name.rfind('.'), name.size()));
        // Most of a large tree is passed over here, so this makes no string for what cannot be one of ours.
        const auto by_extension = extension.size() > 3 ? files_.find("*" + std::string(extension)) : files_.end();
        if (kind == files_.end() && by_extension == files_.end())
            return;
        const auto parent = parent_folder(entry.path);
        const auto parts = split(parent, "/");
        // A tool's own folder, such as .mvn/wrapper, belongs to the project around it.
        const auto own = std::ranges::find_if(
            parts, [](auto part) { return has(Strings{".config", ".mvn", ".mise", "mise", "gradle"}, part); });
        const auto project = own == parts.end()
                                 ? parent
                                 : trim(parent.substr(0, static_cast<std::size_t>(own->data() - parent.data())), "/");
        const auto depth = own - parts.begin();
        const bool is_above = is_within(folder_, project);
        const bool is_another =
            depth > catalogue_["depth"] || entry.has(Entry::nested) ||
            std::ranges::any_of(parts, [&](auto part) { return has(other_projects_, lowercase(part)); });
        for (const auto& found : {kind, by_extension})
            if (found != files_.end() && (is_above || !is_another))
                found->second.push_back({&entry, is_above, is_above ? std::ssize(split(folder_, "/")) - depth : depth});
    }

    const std::string& text_of(const File& file)
    {
        if (file.entry->identity.size > largest_file)
            throw Error("it is larger than " + format_size(largest_file));
        if (!texts_.contains(file.entry))
            texts_[file.entry] = decode_text(read_(*file.entry));
        return texts_[file.entry];
    }

    void read_list(const File& file, std::size_t order, Strings& problems)
    {
        for (const auto& [listed, version] : listed_tools(file.entry->path, text_of(file))) {
            // mise's other back ends run scripts, which would have the store that all repositories share.
            if (const auto name = lowercase(listed.starts_with("core:") ? cut(listed, ":").second : listed);
                is_plain_name(name))
                offer({Toolchain::named(name).name, version, file.entry->path}, file, order);
            else
                problems.push_back(
                    fmt::format("{} in {} is left out, since only plain names are taken", listed, file.entry->path));
        }
    }

    /// A version comes before none, then the run's own project before others, then the clue's weight; and of equals,
    /// the highest.
    void offer(ToolRequest request, const File& file, std::size_t order)
    {
        request.version = printable(request.version.substr(0, 100));
        const Rank rank{request.version.empty(), !file.is_above, order, file.is_above ? file.distance : 0};
        const auto [known, is_new] = best_.try_emplace(request.name, rank, request);
        auto& [best_rank, best] = known->second;
        if (rank < best_rank ||
            (rank == best_rank && VersionRange(request.version).anchor() > VersionRange(best.version).anchor()))
            known->second = {rank, request};
    }

    const Json& catalogue_ = tool_catalogue();
    Strings other_projects_ = strings_of(catalogue_["other_projects"]);
    const std::string& folder_;
    const EntryReader& read_;
    std::map<std::string, std::vector<File>, std::less<>> files_;
    std::map<const Entry*, std::string> texts_;
    std::map<std::string, std::pair<Rank, ToolRequest>> best_;
};

void add_with_needs(const ToolRequest& request, const std::map<std::string, ToolRequest>& all,
                    std::vector<ToolRequest>& ordered)
{
    if (request.version == "none" || std::ranges::find(ordered, request.name, &ToolRequest::name) != ordered.end())
        return;
    for (const auto& name : Toolchain::named(request.name).needs)
        add_with_needs(all.contains(name) ? all.at(name) : ToolRequest{name, "", request.from}, all, ordered);
    ordered.push_back(request);
}

} // namespace

FoundTools find_tools(const Settings& settings, const View& listing, const std::string& folder, const EntryReader& read)
{
    FoundTools found;
    auto all = settings.run.find_tools ? Finder(listing, folder, read).find(found.problems)
                                       : std::map<std::string, ToolRequest>{};
    // A flag wins over a file that gives the same tool another of its names.
    for (const bool by_flag : {false, true})
        for (auto request : settings.tools)
            if (request.name = Toolchain::named(request.name).name; request.from.starts_with("--") == by_flag)
                all[request.name] = request;
    for (const auto& entry : all)
        add_with_needs(entry.second, all, found.requests);
    if (found.requests.size() > most_tools) {
        found.problems.push_back(
            fmt::format("only the first {} of {} tools are taken", most_tools, found.requests.size()));
        found.requests.resize(most_tools);
    }
    sort_unique(found.problems);
    return found;
}

} // namespace git_sandbox
