#include "git_sandbox/base/binary.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

namespace {

/// Version 1 lacks the stashes and each entry's mtime, and version 2 what is unfinished.
constexpr std::string_view format = "git-sandbox snapshot ";
constexpr std::uint64_t current_version = 3;

/// Sorted paths are written as the length shared with the one before, and the rest.
class PathCoder {
public:
    void put(BinaryWriter& out, std::string_view path)
    {
        const auto shared = static_cast<std::uint16_t>(std::ranges::mismatch(path, previous_).in1 - path.begin());
        out.put(shared);
        out.put_text(path.substr(shared));
        previous_ = path;
    }

    void get(BinaryReader& in, std::string& path)
    {
        std::uint16_t shared = 0;
        in.get(shared);
        const auto rest = in.get_text();
        path.reserve(shared + rest.size());
        previous_ = path.append(previous_.substr(0, shared)).append(rest);
    }

private:
    std::string_view previous_;
};

/// Most index entries are just what the listing says of the same path, and are stored as its position.
constexpr std::uint32_t no_position = UINT32_MAX;

IndexEntry implied_by(const Entry& entry)
{
    return {
        .path = entry.path, .id = entry.id, .mode = entry.git_mode(), .seen = IndexEntry::as_git_sees(entry.identity)};
}

bool is_implied_by(const IndexEntry& staged, const Entry& entry)
{
    return staged.id == entry.id && staged.mode == entry.git_mode() && staged.flags == 0 &&
           staged.describes(entry.identity);
}

void put_index(BinaryWriter& out, const std::vector<IndexEntry>& index, const std::vector<Entry>& entries)
{
    out.put_count(index.size());
    PathCursor listed(entries);
    PathCoder paths;
    for (const auto& staged : index) {
        if (const auto* entry = listed.find(staged.path); entry != nullptr && is_implied_by(staged, *entry)) {
            out.put(static_cast<std::uint32_t>(entry - entries.data()));
            continue;
        }
        out.put(no_position);
        paths.put(out, staged.path);
        out.put(staged.id);
        out.put(staged.mode);
        out.put(staged.flags);
        out.put(staged.seen);
    }
}

std::vector<IndexEntry> get_index(BinaryReader& in, const std::vector<Entry>& entries)
{
    std::vector<IndexEntry> index(in.get_count());
    PathCoder paths;
    for (auto& staged : index) {
        std::uint32_t position = 0;
        in.get(position);
        if (position != no_position) {
            if (position >= entries.size())
                throw Error("a stored file is damaged");
            staged = implied_by(entries[position]);
            continue;
        }
        paths.get(in, staged.path);
        in.get(staged.id);
        in.get(staged.mode);
        in.get(staged.flags);
        in.get(staged.seen);
    }
    return index;
}

void put_repository(BinaryWriter& out, const GitState& state, const std::vector<Entry>& entries)
{
    out.put_text(state.prefix);
    out.put_text(state.head_ref);
    out.put(state.head);
    out.put_count(state.refs.size());
    for (const auto& [name, id] : state.refs) {
        out.put_text(name);
        out.put(id);
    }
    out.put(state.index_file);
    put_index(out, *state.index, entries);
}

void get_repository(BinaryReader& in, GitState& state, const std::vector<Entry>& entries)
{
    state.prefix = in.get_text();
    state.head_ref = in.get_text();
    in.get(state.head);
    for (auto count = in.get_count(); count > 0; --count)
        in.get(state.refs[std::string(in.get_text())]);
    in.get(state.index_file);
    state.index = SharedIndex(get_index(in, entries));
}

void put_unfinished(BinaryWriter& out, const Unfinished& unfinished)
{
    out.put_count(unfinished.files.size());
    for (const auto& [name, content] : unfinished.files) {
        out.put_text(name);
        out.put_text(content);
    }
    out.put_count(unfinished.conflicts.size());
    for (const auto& conflict : unfinished.conflicts)
        put_index(out, conflict.second, {});
}

void get_unfinished(BinaryReader& in, Unfinished& unfinished)
{
    for (auto count = in.get_count(); count > 0; --count) {
        const std::string name(in.get_text());
        unfinished.files[name] = in.get_text();
    }
    for (auto count = in.get_count(); count > 0; --count) {
        const auto stages = get_index(in, {});
        unfinished.conflicts[stages.at(0).path] = stages;
    }
}

template <typename SomeEntry, typename Visit>
void visit_fields(SomeEntry& entry, Visit visit)
{
    visit(entry.identity);
    visit(entry.id);
    visit(entry.permissions);
    visit(entry.kind);
    visit(entry.status);
    visit(entry.storage);
    visit(entry.flags);
}

} // namespace

std::string View::encode() const
{
    BinaryWriter out;
    out.reserve(entries.size() * 128);
    out.put_text(std::string(format) + std::to_string(current_version));

    out.put(clock_ns);
    out.put_text(scan_key);
    out.put_count(entries.size());
    PathCoder paths;
    for (const auto& entry : entries) {
        paths.put(out, entry.path);
        visit_fields(entry, [&](const auto& field) { out.put(field); });
        out.put(entry.mtime_ns);
    }
    out.put_count(repositories.size());
    for (const auto& state : repositories) {
        put_repository(out, state, entries);
        out.put_count(state.stashes.size());
        for (const auto& stash : state.stashes)
            out.put(stash);
        put_unfinished(out, state.unfinished);
    }
    return std::move(out).take();
}

void View::save(const fs::path& file, std::string encoded) const
{
    write_file(file, encoded.append(commit.raw()));
}

std::optional<View> View::load_if_whole(const fs::path& file)
{
    try {
        return load(file);
    } catch (const Error&) {
        return std::nullopt;
    }
}

View View::load(const fs::path& file)
{
    const auto bytes = read_all(open_file(file, O_RDONLY).get());
    try {
        return decode(bytes);
    } catch (const Error& failure) {
        throw Error(fmt::format("{}: {}", file.string(), failure.what()));
    }
}

View View::decode(std::string_view bytes)
{
    BinaryReader in(bytes);
    const auto version = parse_number(cut(in.get_text(), format).second).value_or(0);
    if (version < 1 || version > current_version)
        throw Error("a stored file is damaged, or comes from a newer git-sandbox");
    View view;

    in.get(view.clock_ns);
    view.scan_key = in.get_text();
    const auto count = in.get_count();
    view.entries.resize(count);
    PathCoder paths;
    for (auto& entry : view.entries) {
        paths.get(in, entry.path);
        visit_fields(entry, [&](auto& field) { in.get(field); });
        if (version >= 2)
            in.get(entry.mtime_ns);
    }
    view.repositories.resize(in.get_count());
    for (auto& state : view.repositories) {
        get_repository(in, state, view.entries);
        state.stashes.resize(version >= 2 ? in.get_count() : 0);
        for (auto& stash : state.stashes)
            in.get(stash);
        if (version >= 3)
            get_unfinished(in, state.unfinished);
    }
    in.get(view.commit);
    return view;
}

} // namespace git_sandbox
