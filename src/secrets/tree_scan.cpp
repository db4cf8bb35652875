#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/file_lock.hpp"
#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/secrets/scanner.hpp"

#include <fmt/format.h>

namespace git_sandbox {

/// First the rules, which tell what values are secret, and then a search for those. The listing's `scan_key` says what
/// its clean files are clean of: the rules' key, and after a "+" each value's mark.
class Scanner::TreeScan {
public:
    TreeScan(const Scanner& scanner, const fs::path& tree, Purpose purpose, const Strings& uncommitted)
        : scanner_(scanner), tree_(tree), root_(open_file(tree, O_RDONLY | O_DIRECTORY)), purpose_(purpose),
          uncommitted_(uncommitted)
    {
    }

    ScanResult run(View& listing, const Strings& paths)
    {
        const auto& team = scanner_.team_;
        const auto rules =
            team.rules_key() + (scanner_.trust_ == Trust::withheld && team.has_rules() ? " and built-in" : "");
        const auto earlier = listing.scan_key;
        if (cut(earlier, "+").first != rules)
            for (auto& entry : listing.entries)
                entry.flags &= static_cast<unsigned char>(~Entry::scanned_clean);
        choose(listing, paths);
        scan_each([&](const KnownValues::Scan& scan, File& file) { file.findings = scanner_.by_rules(scan); });
        // A scan for storing has not seen the tracked files, so what it learns is for itself alone.
        const auto own = findings_to_learn();
        if (purpose_ != Purpose::storing)
            scanner_.learn(own);
        auto known = scanner_.known_values();
        if (auto more = purpose_ == Purpose::storing ? known->with(own) : nullptr)
            known = std::move(more);
        auto marks = known->marks();
        const auto searched = split(cut(earlier, "+").second, " ");
        const auto is_new = [&](const std::string& mark) { return !std::ranges::binary_search(searched, mark); };
        if (purpose_ == Purpose::storing || paths != Strings{""})
            std::erase_if(marks, is_new);
        else if (std::ranges::any_of(marks, is_new))
            add_clean_files(listing);
        if (!known->empty())
            scan_each([&](const KnownValues::Scan& scan, File& file) { known->search(scan, file.findings); });
        listing.scan_key = rules + "+" + join(marks, " ");
        return finish();
    }

private:
    struct File {
        Entry* entry;
        std::vector<Secret> findings;
        bool is_read = true;
    };

    void choose(View& listing, const Strings& paths)
    {
        const auto staged_files = listing.repositories.empty() ? SharedIndex() : listing.repositories.front().index;
        PathCursor index(*staged_files);
        const auto is_as_staged = [&](const Entry& entry) {
            const auto* staged = index.find(entry.path);
            return staged != nullptr && staged->describes(entry.identity);
        };
        const auto most = scanner_.max_file_size;
        for (auto& entry : listing.entries) {
            if (entry.has(Entry::scanned_clean) || entry.status == Entry::Status::rebuildable ||
                !is_within_any(entry.path, paths))
                continue;
            if ((entry.kind == Entry::Kind::symlink || entry.kind == Entry::Kind::fifo) && purpose_ == Purpose::masking)
                learn_from_elsewhere(entry);
            if (purpose_ == Purpose::storing &&
                (entry.kind != Entry::Kind::file || entry.storage == Entry::Storage::repository || is_as_staged(entry)))
                continue;
            if (entry.has(Entry::unreadable))
                result_.skipped.push_back(entry.path + " (cannot be read)");
            // A large file is where a dump or a database is, so none goes to the agent unread.
            else if (entry.kind == Entry::Kind::file && entry.identity.size > most && purpose_ != Purpose::masking)
                result_.skipped.push_back(fmt::format("{} (larger than {})", entry.path, format_size(most)));
            else if (entry.kind == Entry::Kind::file)
                files_.push_back({&entry});
        }
    }

    void add_clean_files(View& listing)
    {
        for (auto& entry : listing.entries)
            if (entry.has(Entry::scanned_clean))
                files_.push_back({&entry});
    }

    void scan_each(const std::function<void(const KnownValues::Scan&, File&)>& job)
    {
        parallel_for(files_.size(), [&](std::size_t i) {
            auto& file = files_[i];
            const auto opened = open_regular_beneath(root_.get(), file.entry->path);
            file.is_read &= static_cast<bool>(opened);
            if (opened)
                job(
                    [&](const Matcher& matcher) {
                        ::lseek(opened.get(), 0, SEEK_SET);
                        return matcher.scan_file(file.entry->path, opened.get());
                    },
                    file);
        });
    }

    bool is_allowed(const Entry& entry, const Secret& finding) const
    {
        const bool is_uncommitted = entry.status == Entry::Status::tracked && !finding.is_doubt &&
                                    (purpose_ == Purpose::storing || has(uncommitted_, entry.path));
        return scanner_.is_allowed(finding, purpose_, is_uncommitted ? Entry::Status::untracked : entry.status);
    }

    /// A `.env` that is a pipe, or a link to a file elsewhere, does not go in. But a build may have copied its values.
    void learn_from_elsewhere(const Entry& entry) const
    {
        if (!scanner_.is_credential_file(entry.path))
            return;
        std::error_code missing;
        const auto target = fs::canonical(tree_ / entry.path, missing);
        const auto learn = [&](std::string_view content) {
            scanner_.learn(scanner_.scan_rebuildable(
                [&](const Matcher& matcher) { return matcher.scan_bytes(entry.path, content); }, true));
        };
        // A link that came with the repository must not make us drain some other program's pipe.
        if (fs::is_fifo(target, missing) && entry.status != Entry::Status::tracked && scanner_.reads_pipes)
            read_pipe_once(target, learn);
        else if (fs::is_regular_file(target, missing) && fs::file_size(target) <= (1U << 20U) &&
                 !relative_within(target, tree_))
            learn(read_file(target).value_or(""));
    }

    /// Until it has given its values every scan fails, so nothing goes in that may hold one.
    void read_pipe_once(const fs::path& pipe, const std::function<void(std::string_view)>& take) const
    {
        using Clock = std::chrono::steady_clock;
        auto& known = *scanner_.known_;
        const auto next_try = [&] {
            const std::scoped_lock lock(known.mutex);
            return known.pipes_due[pipe];
        };
        if (next_try() == Clock::time_point::max())
            return;
        // Two that read at once would each get a part. Another run can hold this for a minute.
        const auto turn = FileLock::wait_for(scanner_.accepted_file_.parent_path() / "pipes.lock");
        if (Clock::now() >= next_try()) {
            const auto content = read_pipe(pipe, std::chrono::minutes(1));
            take(content);
            const std::scoped_lock lock(known.mutex);
            known.pipes_due[pipe] =
                content.empty() ? Clock::now() + std::chrono::seconds(20) : Clock::time_point::max();
        }
        if (next_try() != Clock::time_point::max())
            throw Error(pipe.string() +
                            " is a pipe that gave no values, so their copies in other files cannot be hidden",
                        "unlock the password manager that serves it and allow the read, or remove the pipe");
    }

    /// A value that the rules find in a tracked file too, as one from `.env.example`, is judged as that file's.
    std::vector<Secret> findings_to_learn() const
    {
        std::vector<Secret> own;
        std::vector<Secret> tracked;
        for (const auto& file : files_)
            for (const auto& finding : file.findings)
                if (file.entry->status != Entry::Status::tracked && !is_allowed(*file.entry, finding))
                    own.push_back(finding);
                else if (file.entry->status == Entry::Status::tracked && finding.member.empty())
                    tracked.push_back(finding);
        drop_known(own, tracked);
        return own;
    }

    ScanResult finish()
    {
        for (auto& file : files_) {
            auto& entry = *file.entry;
            entry.flags &= static_cast<unsigned char>(~Entry::scanned_clean);
            if (!file.is_read)
                result_.skipped.push_back(entry.path + " (cannot be read)");
            else if (file.findings.empty())
                entry.set(Entry::scanned_clean);
            std::erase_if(file.findings, [&](const Secret& finding) { return is_allowed(entry, finding); });
            if (!file.findings.empty())
                entry.set(Entry::secret);
            append(result_.findings, file.findings);
        }
        std::ranges::stable_sort(result_.findings, {}, &Secret::path);
        std::ranges::sort(result_.skipped);
        return std::move(result_);
    }

    const Scanner& scanner_;
    const fs::path& tree_;
    Fd root_;
    Purpose purpose_;
    const Strings& uncommitted_;
    std::vector<File> files_;
    ScanResult result_;
};

ScanResult Scanner::scan_tree(const fs::path& tree, View& listing, Purpose purpose, const Strings& paths,
                              const Strings& uncommitted) const
{
    return TreeScan(*this, tree, purpose, uncommitted).run(listing, paths);
}

} // namespace git_sandbox
