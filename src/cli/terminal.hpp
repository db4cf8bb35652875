#pragma once

#include "git_sandbox/base/text.hpp"
#include "git_sandbox/workflow/user.hpp"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace git_sandbox {

enum class Colour : unsigned char { none = 0, bold = 1, dim = 2, red = 31, green = 32, yellow = 33 };

/// Text for one of our streams. All that is added to it is made safe for a terminal first.
class Page {
public:
    explicit Page(int fd);
    Page& add(std::string_view text, Colour colour = Colour::none);
    Page& line(std::string_view text = {}, Colour colour = Colour::none);
    /// Several lines at once.
    Page& block(std::string_view text);

    int fd() const { return fd_; }

    const std::string& text() const { return text_; }

private:
    int fd_;
    bool has_colour_;
    std::string text_;
};

/// Everything that git-sandbox says or asks goes through here. Stdout is for reports, and for the agent.
class Terminal final : public User {
public:
    Terminal() = default;
    ~Terminal() override;

    void tell(std::string_view topic, std::string_view text) override;
    void warn(std::string_view text, std::string_view hint) override;
    void working_on(std::string_view step) override;
    void show_output(int fd) override;
    void run_starts(unsigned id) override;
    bool accepts(const std::vector<Finding>& findings) override;
    bool confirms(std::string_view question) override;

    void print(const Page& page);
    /// To stdout. JSON escapes control characters by itself.
    void print_raw(std::string_view text);
    /// To stdout, one a line or as a JSON list.
    void print_list(const Strings& items, std::string_view format);
    /// A sentence on stderr, unless -q was given.
    void say(std::string_view text);
    void fail(std::string_view text, std::string_view hint);

    static bool is_interactive();
    /// Waits for one of the keys, with no Enter. Ctrl-C, Ctrl-D and a closed terminal give `on_leave`.
    char choose(std::string_view prompt, std::string_view keys, char on_leave);
    std::string ask_line(std::string_view prompt);

    bool is_quiet = false;
    std::function<void(unsigned)> on_run_start;

private:
    void show_progress();
    void complain(std::string_view label, Colour colour, std::string_view text, std::string_view hint);
    void clear_progress();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::string step_;
    std::chrono::steady_clock::time_point busy_since_;
    bool is_progress_shown_ = false;
    bool is_closing_ = false;
    std::thread progress_;
};

} // namespace git_sandbox
