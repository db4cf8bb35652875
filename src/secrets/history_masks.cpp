#include "history_masks.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/json.hpp"
#include "git_sandbox/git/object_batch.hpp"
#include "git_sandbox/secrets/mask.hpp"

namespace git_sandbox {
namespace {

fs::path loose_file(const fs::path& objects, const std::string& id)
{
    return objects / id.substr(0, 2) / id.substr(2);
}

std::string mask_of(const Scanner& scanner, const HiddenBlob& blob, std::string_view content)
{
    const auto findings = scanner.scan_bytes(blob.path, content);
    // It may have been hidden for a value that is no longer known.
    const auto is_found = [&](const std::string& key) {
        return std::ranges::count(findings, key, &Secret::content_key) > 0;
    };
    return std::ranges::all_of(blob.content_keys, is_found) && !findings.empty() ? make_mask(content, findings)
                                                                                 : std::string(mask_text);
}

ObjectId write_mask(const HistoryStore& store, const HiddenBlob& blob, const ObjectDatabase& masks)
{
    const auto id = ObjectId::from_hex(blob.id);
    if (store.users_objects.size_of(id).value_or(UINT64_MAX) > large_file_size && !blob.is_message())
        return masks.write("blob", mask_text);
    const auto content = store.users_objects.read(id);
    if (!blob.is_message())
        return masks.write("blob", mask_of(store.scanner, blob, content));
    const auto message = message_in(content);
    const auto mask = mask_of(store.scanner, blob, message);
    const auto head = content.substr(0, content.size() - message.size());
    return masks.write(content.starts_with("tree ") ? "commit" : "tag",
                       mask == mask_text ? fmt::format("{}\n\n{}\n", trim(head), mask) : head + mask);
}

/// Three things make git work as usual. The blob is replaced, for `show` and `log -p`. So is each tree that names it,
/// or a file that is checked out would count as modified. And the mask lies under the blob's own id too, since `gc`
/// and `commit` want each object to be there, and take no replacement.
std::map<std::string, std::string> make_masks(const HistoryStore& store, const std::vector<HiddenBlob>& hidden,
                                              const Strings& shown, const fs::path& folder)
{
    fs::create_directories(folder / "pack");
    const ObjectDatabase masks(folder);
    const ObjectDatabase stored(store.objects());
    std::map<std::string, std::string> replaced;
    std::map<std::string, std::string> trees;
    for (const auto& blob : hidden) {
        const auto mask = write_mask(store, blob, masks);
        link_or_copy(loose_file(folder, mask.hex()), loose_file(folder, blob.id));
        replaced[blob.id] = mask.hex();
        for (const auto& tree : blob.trees) {
            auto& content = trees[tree];
            content = replace_all(content.empty() ? stored.read(ObjectId::from_hex(tree)) : content,
                                  ObjectId::from_hex(blob.id).raw(), mask.raw());
        }
    }
    ObjectBatch objects(store.git, masks, folder);
    for (const auto& [id, content] : trees)
        replaced[id] = objects.add("tree", content).hex();
    objects.write();
    if (!shown.empty())
        store.git.run({"pack-objects", "--quiet", folder / "pack/pack"}, join(shown, "\n") + "\n");
    return replaced;
}

} // namespace

std::map<std::string, ObjectId> add_masks(const HistoryStore& store, const std::vector<HiddenBlob>& hidden,
                                          const Strings& shown, const fs::path& objects)
{
    if (hidden.empty() && shown.empty())
        return {};
    // A blob can be in thousands of trees, so they are kept for the next run.
    auto wanted = join(shown, " ") + ";";
    for (const auto& blob : hidden)
        wanted += blob.id + join(blob.trees, "");
    const auto folder = store.folder / "masks";
    auto record = decode_json(read_file(store.folder / "masks.json").value_or(""));
    if (text_of(record, "for") != sha256_hex(wanted) || !fs::exists(folder)) {
        fs::remove(store.folder / "masks.json");
        remove_tree(folder);
        record = {{"for", sha256_hex(wanted)}, {"replaced", make_masks(store, hidden, shown, folder)}};
        save_json(store.folder / "masks.json", record);
    }
    for (const auto& file : fs::recursive_directory_iterator(folder))
        if (const auto place = objects / file.path().lexically_relative(folder);
            file.is_regular_file() && !fs::exists(place))
            link_or_copy(file, place);
    std::map<std::string, ObjectId> replaced;
    for (const auto& [id, replacement] : record["replaced"].items())
        replaced[id] = ObjectId::from_hex(replacement.get<std::string>());
    return replaced;
}

} // namespace git_sandbox
