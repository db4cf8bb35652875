#include "copy_server.hpp"

#include "copy_files.hpp"
#include "git_sandbox/base/folder_watch.hpp"
#include "run_briefly.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>
#include <fstream>
#include <unordered_map>

namespace git_sandbox::guest {
namespace {

using wire::Facts;
using wire::Item;

bool is_in_git_dir(const std::string& path)
{
    return path.starts_with(".git/") || path.find("/.git/") != std::string::npos;
}

std::string parent_of(const std::string& path)
{
    const auto slash = path.rfind('/');
    return slash == std::string::npos ? "." : path.substr(0, slash);
}

/// It reports what differs from what the host knows, and keeps that up to date.
class CopyServer {
public:
    CopyServer(int input, int output) : channel_(input, output), input_(input) {}

    [[noreturn]] void serve()
    {
        // In the order of wire::Request.
        constexpr std::array answers{&CopyServer::open, &CopyServer::know, &CopyServer::list, &CopyServer::below,
                                     &CopyServer::get,  &CopyServer::put,  &CopyServer::run};
        for (;;) {
            wait_for_request();
            (this->*answers.at(channel_.get<std::uint8_t>()))();
            channel_.flush();
        }
    }

private:
    struct Known {
        Facts facts;
        /// The latest listing that had it.
        unsigned round = 0;
    };

    void wait_for_request()
    {
        while (is_watching_ && !channel_.has_input()) {
            const bool is_stirred = watch_.may_have_changed();
            std::array<pollfd, 2> waiting{{{input_, POLLIN, 0}, {is_stirred ? -1 : watch_.fd(), POLLIN, 0}}};
            ::poll(waiting.data(), waiting.size(), is_stirred ? 20 : -1);
            if (!watch_.is_due())
                continue;
            is_watching_ = false;
            channel_.put(wire::Reply::changed);
            channel_.flush();
        }
    }

    void fail(const std::string& why)
    {
        channel_.put(wire::Reply::failed);
        channel_.put_text(why);
    }

    void answer_with(const std::vector<Item>& items)
    {
        channel_.put(wire::Reply::done);
        for (const auto& item : items)
            channel_.put_item(item.path, item.facts);
        channel_.put_item("", {});
    }

    /// Anew for each request, since the agent can put another folder in its place.
    bool open_tree()
    {
        if (const auto facts = facts_of(AT_FDCWD, top_); facts.is(S_IFDIR) && (facts.mode & S_IRWXU) != S_IRWXU)
            ::chmod(top_.c_str(), facts.mode | S_IRWXU);
        tree_ = Fd(::open(top_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        return static_cast<bool>(tree_);
    }

    void open()
    {
        const auto volume = channel_.get_text();
        name_ = channel_.get_text();
        const auto earlier_name = channel_.get_text();
        closed_names_ = channel_.get_texts();
        top_ = name_.empty() ? volume : volume + "/" + name_;
        if (channel_.get<bool>() && !name_.empty()) {
            ::chmod(volume.c_str(), 0755);
            if (!earlier_name.empty() && earlier_name != name_ && remove_all(AT_FDCWD, top_))
                static_cast<void>(::rename((volume + "/" + earlier_name).c_str(), top_.c_str()));
            if (!facts_of(AT_FDCWD, top_).is(S_IFDIR) && remove_all(AT_FDCWD, top_))
                ::mkdir(top_.c_str(), 0755);
        }
        answer_with({});
    }

    void know()
    {
        for (auto item = channel_.get_item(); !item.path.empty(); item = channel_.get_item())
            known_[std::move(item.path)].facts = item.facts;
        answer_with({});
    }

    bool ignores_itself(const std::string& folder) const
    {
        if (const auto facts = facts_of(tree_.get(), folder + "/.gitignore"); !facts.is(S_IFREG) || facts.size > 1000)
            return false;
        std::ifstream rules(top_ + "/" + folder + "/.gitignore");
        std::string all;
        for (std::string line; std::getline(rules, line);)
            all += line.starts_with('#') ? "" : line;
        return all == "*";
    }

    /// For a folder of which the host has not said whether to list it.
    std::uint32_t flags_for_new(const std::string& folder) const
    {
        const auto name = folder.substr(folder.rfind('/') + 1);
        if (name == ".git" || is_in_git_dir(folder))
            return 0;
        if (ignores_itself(folder))
            return Facts::closed | Facts::ignores_itself;
        return std::ranges::count(closed_names_, name) > 0 ? Facts::closed : 0;
    }

    bool note(const std::string& path, Facts& facts, std::vector<Item>& changed)
    {
        auto& known = known_[path];
        if (facts.has(Facts::unreadable)) {
            // What it holds is not gone for that.
            for (auto& [inner, other] : known_)
                other.round = inner.starts_with(path + "/") ? round_ : other.round;
            changed.push_back({path, facts});
            return false;
        }
        if (facts.is(S_IFDIR))
            facts.flags |= known.facts.is(S_IFDIR) && !known.facts.has(Facts::closed) ? 0
                           : known.facts.is(S_IFDIR)                                  ? known.facts.flags
                                                                                      : flags_for_new(path);
        if (!is_unchanged(known.facts, facts) || known.facts.has(Facts::closed) != facts.has(Facts::closed))
            changed.push_back({path, facts});
        known = {facts, round_};
        if (facts.is(S_IFDIR) && !facts.has(Facts::closed) && is_watching_ && !is_in_git_dir(path))
            watch_.add(top_ + "/" + path);
        return !facts.has(Facts::closed);
    }

    /// Of what lies beside the work tree, only the agent's worktrees are entered.
    void list_beside(const Visit& visit)
    {
        walk(tree_.get(), "..", [&](const std::string& path, Facts& facts) {
            if (path == "../" + name_)
                return false;
            if (path.find('/', 3) == std::string::npos && facts.is(S_IFDIR)) {
                const bool is_worktree = facts_of(tree_.get(), path + "/.git").is(S_IFREG);
                facts.flags |= is_worktree ? 0 : Facts::closed;
                if (is_worktree && known_[path].facts.has(Facts::closed))
                    known_.erase(path);
            }
            return visit(path, facts);
        });
    }

    void list()
    {
        is_watching_ = channel_.get<bool>();
        if (!open_tree())
            return fail("the work tree's folder is gone from the sandbox");
        watch_.begin_look();
        if (is_watching_)
            watch_.add(top_);
        ++round_;
        std::vector<Item> changed;
        const Visit visit = [&](const std::string& path, Facts& facts) { return note(path, facts, changed); };
        walk(tree_.get(), "", visit);
        if (!name_.empty())
            list_beside(visit);
        std::erase_if(known_, [&](const auto& item) {
            if (item.second.round != round_)
                changed.push_back({item.first, {}});
            return item.second.round != round_;
        });
        watch_.end_look();
        answer_with(changed);
    }

    void below()
    {
        const auto top = channel_.get_text();
        const auto since = channel_.get<std::int64_t>();
        std::vector<Item> found;
        const auto visit = [&](const std::string& path, const Facts& facts) {
            if (facts.mode != 0 && facts.ctime_ns >= since)
                found.push_back({path, facts});
            return true;
        };
        open_tree();
        if (!top.empty())
            visit(top, facts_of(tree_.get(), top));
        walk(tree_.get(), top, visit);
        answer_with(found);
    }

    /// Its facts, its content, and whether it held still meanwhile.
    void send(const std::string& path)
    {
        const Fd file(::openat(tree_.get(), path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
        auto facts = file ? facts_of(file.get()) : facts_of(tree_.get(), path);
        wait_for_clock_to_pass(facts.ctime_ns);
        std::string target(facts.is(S_IFLNK) ? PATH_MAX : 0, '\0');
        if (facts.is(S_IFLNK))
            facts.size = std::max<ssize_t>(::readlinkat(tree_.get(), path.c_str(), target.data(), target.size()), 0);
        else if (!file || !facts.is(S_IFREG))
            facts = {.flags = facts.is(S_IFREG) ? std::uint32_t{Facts::unreadable} : 0};
        channel_.put(facts);
        if (facts.is(S_IFLNK))
            channel_.put_bytes(std::string_view(target).substr(0, facts.size));
        else
            channel_.put_file(file.get(), facts.size);
        const bool is_settled = facts.mode != 0 && is_unchanged(facts, facts_of(tree_.get(), path));
        channel_.put(is_settled);
        if (const auto known = known_.find(path); known != known_.end() && !facts.has(Facts::unreadable))
            known->second.facts = is_settled ? facts : Facts{.mode = S_IFREG};
    }

    void get()
    {
        const auto paths = channel_.get_texts();
        open_tree();
        channel_.put(wire::Reply::done);
        for (const auto& path : paths)
            send(path);
    }

    /// Takes the content in any case. False, with errno set, on a failure.
    bool make(const std::string& path, const Facts& facts, bool is_wanted)
    {
        const auto* name = path.c_str();
        const Fd file(is_wanted && facts.is(S_IFREG)
                          ? ::openat(tree_.get(), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, facts.mode & 0777U)
                          : -1);
        int failure = facts.is(S_IFREG) && !file ? errno : 0;
        std::string target;
        channel_.get_bytes(facts.size, [&](std::string_view piece) {
            if (facts.is(S_IFLNK))
                target += piece;
            else if (failure == 0 && ::write(file.get(), piece.data(), piece.size()) != std::ssize(piece))
                failure = ENOSPC;
        });
        if (is_wanted)
            errno = failure;
        if (!is_wanted || failure != 0)
            return false;
        if (facts.is(S_IFLNK))
            return ::symlinkat(target.c_str(), tree_.get(), name) == 0;
        if (facts.is(S_IFDIR))
            return (::mkdirat(tree_.get(), name, 0700) == 0 || errno == EEXIST) &&
                   ::fchmodat(tree_.get(), name, facts.mode & 0777U, 0) == 0;
        const timespec time{facts.mtime_ns / 1'000'000'000, facts.mtime_ns % 1'000'000'000};
        return ::fchmod(file.get(), facts.mode & 0777U) == 0 &&
               (facts.mtime_ns <= 0 || ::futimens(file.get(), std::array{time, time}.data()) == 0);
    }

    /// Before the agent starts, whatever is in the way goes.
    bool replace(const Item& item)
    {
        const auto there = facts_of(tree_.get(), item.path);
        if (there.mode != 0 && !(there.is(S_IFDIR) && item.facts.is(S_IFDIR)) && !remove_all(tree_.get(), item.path))
            return make(item.path, item.facts, false);
        return item.facts.mode == 0 || make(item.path, item.facts, true);
    }

    /// Beside the agent, nothing goes that the host has not seen, and no file is ever half written.
    bool swap(const Item& item)
    {
        const auto& [path, facts] = item;
        const auto draft = parent_of(path) + "/.git-sandbox-arriving";
        const bool is_ready = !facts.has_content() || make(draft, facts, remove_all(tree_.get(), draft));
        const auto there = facts_of(tree_.get(), path);
        bool is_done = is_ready && is_unchanged(known_.contains(path) ? known_[path].facts : Facts{}, there);
        if (is_done && there.mode != 0 && (facts.mode == 0 || there.is(S_IFDIR) != facts.is(S_IFDIR)))
            is_done = ::unlinkat(tree_.get(), path.c_str(), there.is(S_IFDIR) ? AT_REMOVEDIR : 0) == 0;
        if (is_done && facts.mode != 0)
            is_done = facts.has_content() ? ::renameat(tree_.get(), draft.c_str(), tree_.get(), path.c_str()) == 0
                                          : make(path, facts, true);
        if (!is_done)
            remove_all(tree_.get(), draft);
        return is_done;
    }

    void put()
    {
        const bool is_live = channel_.get<bool>();
        open_tree();
        std::vector<Item> written;
        std::string failure;
        std::int64_t latest = 0;
        for (auto item = channel_.get_item(); !item.path.empty(); item = channel_.get_item()) {
            if (!(is_live ? swap(item) : replace(item))) {
                if (!is_live && failure.empty())
                    failure = item.path + ": " + std::strerror(errno);
                written.push_back({item.path, {.flags = Facts::refused}});
            } else if (!item.facts.has(Facts::unlisted)) {
                auto facts = facts_of(tree_.get(), item.path);
                facts.flags = item.facts.flags & Facts::closed;
                latest = std::max(latest, facts.ctime_ns);
                // A live agent can write to it within the same tick of the clock, so it is read back once.
                if (is_live && facts.has_content() && facts.size < (1U << 20U))
                    facts.ctime_ns = 0;
                if (facts.mode == 0)
                    known_.erase(item.path);
                else
                    known_[item.path].facts = facts;
                written.push_back({std::move(item.path), facts});
            }
        }
        if (!failure.empty())
            return fail(failure);
        answer_with(written);
        timespec now{};
        ::clock_gettime(CLOCK_REALTIME, &now);
        channel_.put(wait_for_clock_to_pass(std::max(latest, (now.tv_sec * 1'000'000'000) + now.tv_nsec)));
    }

    void run()
    {
        const auto command = channel_.get_texts();
        const bool has_succeeded = run_briefly(top_, command, channel_.get<int>());
        channel_.put(wire::Reply::done);
        channel_.put(has_succeeded);
    }

    wire::Channel channel_;
    int input_;
    /// The work tree's folder; and its name, where the folder above is the copy's too.
    std::string top_;
    std::string name_;
    Fd tree_;
    std::vector<std::string> closed_names_;
    std::unordered_map<std::string, Known> known_;
    unsigned round_ = 0;
    FolderWatch watch_;
    bool is_watching_ = false;
};

} // namespace

void serve_copy(int input, int output)
try {
    CopyServer(input, output).serve();
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the host has left, or sees that we have
}

} // namespace git_sandbox::guest
