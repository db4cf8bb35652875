#include "git_sandbox/journal/ledger.hpp"

#include "git_sandbox/base/binary.hpp"

namespace git_sandbox {
namespace {

constexpr std::array sides{&Touched::agents, &Touched::in_copy, &Touched::in_tree};

void put_view(BinaryWriter& out, const View& view)
{
    out.put_text(view.encode().append(view.commit.raw()));
}

void add(View& view, const Side& side)
{
    if (side)
        view.entries.push_back(*side);
}

} // namespace

Ledger Ledger::of(const Run& run)
{
    Ledger ledger;
    const auto bytes = read_file(file_of(run));
    if (!bytes)
        return ledger;
    BinaryReader in(*bytes);
    for (auto count = in.get_count(); count > 0; --count) {
        auto& touched = ledger.paths[std::string(in.get_text())];
        in.get(touched.hold);
        in.get(touched.is_entangled);
    }
    for (const auto side : sides)
        for (auto& entry : View::decode(in.get_text()).entries)
            ledger.paths[entry.path].*side = entry;
    const auto users = View::decode(in.get_text());
    const auto merged = View::decode(in.get_text());
    for (auto count = in.get_count(); count > 0; --count) {
        const std::string path(in.get_text());
        ledger.arriving.push_back({path, users.side(path), merged.side(path)});
    }
    return ledger;
}

void Ledger::save(const Run& run) const
{
    BinaryWriter out;
    out.put_count(paths.size());
    for (const auto& [path, touched] : paths) {
        out.put_text(path);
        out.put(touched.hold);
        out.put(touched.is_entangled);
    }
    for (const auto side : sides) {
        View view;
        for (const auto& item : paths)
            add(view, item.second.*side);
        put_view(out, view);
    }
    for (const auto side : {&Arriving::users, &Arriving::merged}) {
        View view;
        for (const auto& edit : arriving)
            add(view, edit.*side);
        put_view(out, view);
    }
    out.put_count(arriving.size());
    for (const auto& edit : arriving)
        out.put_text(edit.path);
    write_file(file_of(run), std::move(out).take());
}

std::vector<Change> Ledger::changes_from(const View& before) const
{
    std::vector<Change> changes;
    for (const auto& [path, touched] : paths)
        if (auto old = before.side(path); !same(old, touched.in_copy) && !same(old, touched.agents))
            changes.push_back({std::move(old), touched.agents});
    return changes;
}

std::vector<Change> Ledger::pending() const
{
    std::vector<Change> changes;
    for (const auto& item : paths)
        if (item.second.is_pending())
            changes.push_back({item.second.in_tree, item.second.in_copy});
    return changes;
}

std::vector<HeldFile> Ledger::held() const
{
    std::vector<HeldFile> files;
    for (const auto& [path, touched] : paths)
        if (touched.is_pending())
            files.push_back({path, Change{touched.in_tree, touched.in_copy}.of_content() ? touched.hold : Hold::none,
                             touched.in_tree});
    return files;
}

} // namespace git_sandbox
