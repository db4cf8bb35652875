#include "git_sandbox/base/binary.hpp"
#include "git_sandbox/repo/snapshot.hpp"

namespace git_sandbox {

namespace {

constexpr std::string_view format = "git-sandbox snapshot 1";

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

void put_repository(BinaryWriter& out, const GitState& state)
{
    out.put_text(state.prefix);
    out.put_text(state.head_ref);
    out.put(state.head);
    out.put_count(state.refs.size());
    for (const auto& [name, id] : state.refs) {
        out.put_text(name);
        out.put(id);
    }
    out.put_count(state.index.size());
    PathCoder paths;
    for (const auto& entry : state.index) {
        paths.put(out, entry.path);
        out.put(entry.id);
        out.put(entry.mode);
        out.put(entry.flags);
    }
}

void get_repository(BinaryReader& in, GitState& state)
{
    state.prefix = in.get_text();
    state.head_ref = in.get_text();
    in.get(state.head);
    for (auto count = in.get_count(); count > 0; --count)
        in.get(state.refs[std::string(in.get_text())]);
    state.index.resize(in.get_count());
    PathCoder paths;
    for (auto& entry : state.index) {
        paths.get(in, entry.path);
        in.get(entry.id);
        in.get(entry.mode);
        in.get(entry.flags);
    }
}

template <typename SomeEntry, typename Visit>
void visit_fields(SomeEntry& entry, Visit visit)
{
    visit(entry.identity);
    visit(entry.id);
    visit(entry.permissions);
    visit(entry.kind);
    visit(entry.standing);
    visit(entry.storage);
    visit(entry.flags);
}

} // namespace

void Snapshot::save(const fs::path& file) const
{
    BinaryWriter out(format);
    out.reserve(entries.size() * 128);
    out.put(commit);
    out.put(clock_ns);
    out.put_text(scan_key);
    out.put_count(entries.size());
    PathCoder paths;
    for (const auto& entry : entries) {
        paths.put(out, entry.path);
        visit_fields(entry, [&](const auto& field) { out.put(field); });
    }
    out.put_count(repositories.size());
    for (const auto& state : repositories)
        put_repository(out, state);
    write_file(file, out.bytes());
}

std::optional<Snapshot> Snapshot::load_if_whole(const fs::path& file)
{
    try {
        return load(file);
    } catch (const Error&) {
        return std::nullopt;
    }
}

Snapshot Snapshot::load(const fs::path& file)
{
    const auto bytes = read_all(open_file(file, O_RDONLY).get());
    BinaryReader in(bytes, format);
    Snapshot snapshot;
    in.get(snapshot.commit);
    in.get(snapshot.clock_ns);
    snapshot.scan_key = in.get_text();
    snapshot.entries.resize(in.get_count());
    PathCoder paths;
    for (auto& entry : snapshot.entries) {
        paths.get(in, entry.path);
        visit_fields(entry, [&](auto& field) { in.get(field); });
    }
    snapshot.repositories.resize(in.get_count());
    for (auto& state : snapshot.repositories)
        get_repository(in, state);
    return snapshot;
}

} // namespace git_sandbox
