#include "git_sandbox/workflow/review.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/repo/text_diff.hpp"
#include "git_sandbox/workflow/audit_trees.hpp"
#include "git_sandbox/workflow/capture.hpp"
#include "git_sandbox/workflow/tree_view.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

using Standing = Entry::Standing;

bool can_be_read(const std::optional<Entry>& side)
{
    return !side || (side->is_stored() && side->identity.size <= large_file_size);
}

std::string content_of(const Repository& repository, const std::optional<Entry>& side)
{
    return side ? repository.read(*side) : "";
}

FileSummary summarise(const Repository& repository, const Change& change)
{
    FileSummary file{.path = change.path(),
                     .change = !change.before  ? "added"
                               : !change.after ? "deleted"
                                               : "modified",
                     .is_binary = true,
                     .is_ignored = change.is_ignored()};
    if (file.is_ignored || !can_be_read(change.before) || !can_be_read(change.after))
        return file;
    const auto before = content_of(repository, change.before);
    const auto after = content_of(repository, change.after);
    file.is_binary = is_binary(before) || is_binary(after);
    for (const auto& hunk : file.is_binary ? std::vector<Hunk>{} : hunks_between(before, after)) {
        file.added += hunk.added;
        file.removed += hunk.removed;
    }
    return file;
}

/// What no diff shows: ignored files one by one, and build output by its folder.
void add_unseen_changes(const Workspace& workspace, const Snapshot& after, const std::vector<Change>& changes,
                        std::vector<Risk>& risks)
{
    std::map<std::string, std::size_t> generated;
    for (const auto& change : changes) {
        const auto& entry = change.latest();
        if (entry.standing == Standing::generated) {
            auto top = std::string_view(entry.path);
            for (const Entry* parent = nullptr;
                 (parent = after.find(parent_folder(top))) != nullptr && parent->standing == Standing::generated;)
                top = parent->path;
            generated[std::string(top)] += entry.has_content() ? 1 : 0;
        } else if (change.after && entry.has(Entry::unreadable)) {
            risks.push_back({entry.path, "unreadable", "cannot be read, so it was not reviewed"});
        } else if (change.after && entry.kind == Entry::Kind::special) {
            risks.push_back({entry.path, "special-file", "is a socket or a device", false});
        } else if (change.of_content() && change.is_ignored()) {
            risks.push_back({entry.path, "ignored-file",
                             fmt::format("is ignored by git, and was {}",
                                         summarise(workspace.repository, *change.of_content()).change),
                             false});
        } else if (change.after && entry.has_content() && entry.standing == Standing::newly_ignored) {
            risks.push_back({entry.path, "newly-ignored",
                             "is hidden from `git status` by an ignore rule that this run wrote", false});
        }
    }
    for (const auto& [folder, count] : generated)
        if (count > 0)
            risks.push_back(
                {folder, "ignored-file",
                 fmt::format("is ignored build output or dependencies, in which {} changed", counted(count, "file")),
                 false});
}

/// A kept commit could carry an edit that the agent then undid in the work tree, where the review looks.
void add_unreviewed_commits(const Workspace& workspace, const Run& run, const RunEvents& events,
                            const std::vector<Change>& changes, std::vector<Risk>& risks)
{
    const auto* history = events.top_history();
    if (history == nullptr || history->commits.empty())
        return;
    const auto uncommitted = run.setup().uncommitted;
    for (const auto& blob : blobs_between(workspace.repository.git(), run.before().repositories.front().head,
                                          ObjectId::from_hex(history->head))) {
        const auto* entry = run.snapshot("after").find(blob.path);
        const bool is_reviewed = std::ranges::binary_search(changes, blob.path, {}, &Change::path) ||
                                 has(uncommitted, blob.path) || (entry != nullptr && entry->id == blob.id);
        if (!is_reviewed && blob.mode != gitlink_mode && !run.has_snapshot("result"))
            risks.push_back(
                {blob.path, "only-in-commits",
                 "is changed in the agent's commits but not in the work tree, so the diff does not show it"});
    }
}

std::vector<AddedSecret> added_secrets(Workspace& workspace, const RunEvents& events,
                                       const std::vector<Change>& changes, Strings& not_checked)
{
    const auto& repository = workspace.repository;
    const auto* history = events.top_history();
    if (changes.empty() && history == nullptr)
        return {};
    const auto scanner = make_scanner(workspace);
    std::vector<Finding> findings;
    for (const auto& change : changes) {
        if (!change.after || change.after->kind != Entry::Kind::file || change.after->has(Entry::scanned_clean))
            continue;
        if (!can_be_read(change.after)) {
            not_checked.push_back("secrets in " + change.path() + ": it is too large");
            continue;
        }
        append(findings, scanner->scan_addition(
                             {.path = change.path()}, content_of(repository, change.after),
                             [&] { return can_be_read(change.before) ? content_of(repository, change.before) : ""; },
                             Scanner::Purpose::review));
    }
    if (history != nullptr && !history->commits.empty()) {
        Strings commits{"--no-walk"};
        for (const auto& commit : history->commits)
            commits.push_back(commit.id);
        auto in_commits =
            scanner->scan_blobs(repository.git(), blobs_in_history(repository.git(), commits), Scanner::Purpose::review)
                .findings;
        drop_known(in_commits, findings);
        append(findings, in_commits);
    }
    std::vector<AddedSecret> secrets;
    secrets.reserve(findings.size());
    for (const auto& finding : findings)
        secrets.push_back({finding.rule, finding.path, finding.line, finding.commit, finding.content_key()});
    return secrets;
}

std::vector<Change> content_changes(const std::vector<Change>& changes, bool with_ignored)
{
    std::vector<Change> kept;
    for (const auto& whole : changes)
        if (const auto change = whole.of_content();
            change && change->latest().standing != Standing::generated && (with_ignored || !change->is_ignored()))
            kept.push_back(*change);
    return kept;
}

} // namespace

Review review_run(Workspace& workspace, Run& run)
{
    workspace.user.working_on("comparing the snapshots");
    const auto changes = run.changes();
    const auto files = content_changes(changes, true);
    const auto events = run.events();
    Review review;
    review.files.resize(files.size());
    parallel_for(files.size(), [&](std::size_t i) { review.files[i] = summarise(workspace.repository, files[i]); });
    review.audit = audit_changes(workspace, run.before(), run.result(), changes, events.histories);
    append(review.audit.risks, events.risks);
    add_unreviewed_commits(workspace, run, events, changes, review.audit.risks);
    add_unseen_changes(workspace, run.result(), changes, review.audit.risks);
    std::ranges::stable_sort(review.audit.risks, std::greater{}, &Risk::is_serious);
    review.secrets = added_secrets(workspace, events, content_changes(changes, false), review.audit.not_checked);

    if (const auto earlier = run.review();
        Json(earlier.files) == Json(review.files) && run.record.state != RunState::open)
        std::tie(review.test_command, review.test_status) = std::tie(earlier.test_command, earlier.test_status);
    run.record.changed_files = files.size();
    run.save(review);
    run.save();
    return review;
}

void refresh_open_run(Workspace& workspace, Run& run)
{
    if (run.record.state != RunState::open)
        return;
    const auto tree_lock = workspace.lock_tree();
    Capture(workspace, workspace.repository.root(), &run.before()).store(run, "after");
    fs::remove(run.snapshot_file("result"));
}

void update_review(Workspace& workspace, Run& run)
{
    refresh_open_run(workspace, run);
    if (run.record.state == RunState::open || (run.record.state != RunState::live && !run.has_review()))
        review_run(workspace, run);
}

std::vector<Change> visible_changes(const Workspace& workspace, const Run& run, bool with_ignored)
{
    auto changes = content_changes(run.changes(), with_ignored);
    const auto masked = with_ignored ? run.setup().masked : Strings{};
    for (std::size_t i = 0; i < masked.size(); ++i) {
        const auto side = [&](const fs::path& file) {
            return workspace.repository.with_content(
                {.path = masked[i], .permissions = 0600},
                identity_of(file).size > large_file_size ? "(too large to show)\n" : read_file(file).value_or(""));
        };
        const Change edit{side(original_mask_file(run.folder(), i)), side(mask_file(run.folder(), i))};
        // The real file may have changed on the host, and its text is not for showing.
        std::erase_if(changes, [&](const Change& change) { return change.path() == masked[i]; });
        if (!edit.before->same_as(*edit.after))
            changes.push_back(edit);
    }
    return changes;
}

std::vector<AddedSecret> unaccepted_secrets(Workspace& workspace, const Review& review)
{
    auto secrets = review.secrets;
    const auto scanner = secrets.empty() ? nullptr : make_scanner(workspace);
    std::erase_if(secrets, [&](const AddedSecret& secret) { return scanner->is_accepted(secret.content_key); });
    return secrets;
}

} // namespace git_sandbox
