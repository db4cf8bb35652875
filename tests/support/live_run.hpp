#pragma once

#include "git_sandbox/exchange/exchange.hpp"
#include "git_sandbox/exchange/requests.hpp"

#include <thread>

namespace git_sandbox {

class TestRepo;

enum class Isolated : unsigned char { no, yes };

/// A run with all but the container. Its copy is in a folder, and init's own code serves it from a thread.
class LiveRun {
public:
    LiveRun(TestRepo& repo, Isolated isolated = Isolated::no);
    LiveRun(const LiveRun&) = delete;
    LiveRun& operator=(const LiveRun&) = delete;

    ~LiveRun() { hang_up(); }

    unsigned id() const { return run.record.id; }

    /// What the agent does. Returns its output.
    std::string sh(const std::string& script) const;

    std::string read(const std::string& path) const { return read_file(git.work_tree / path).value_or("(missing)"); }

    /// The same for this prompt, and then an exchange.
    std::string step(const std::string& script = "", const std::string& prompt = "");
    WentBack go_back(const WayBack& way);
    /// "PATH REASON" for each.
    Strings held() const;

    /// Each returns the run's number. The second forgets all that is not on the disk first.
    unsigned finish();
    unsigned crash_and_recover();

    RunInputs inputs;
    Run run;
    /// The agent's, on its copy.
    Git git;
    std::optional<Exchange> exchange;

private:
    void connect();
    void hang_up();
    unsigned end();

    TestRepo& repo_;
    std::optional<Copy> copy_;
    fs::path volume_;
    std::thread server_;
    int socket_ = -1;
    std::optional<OpenCopy> open_;
};

} // namespace git_sandbox
