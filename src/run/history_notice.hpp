#pragma once

#include "git_sandbox/base/user.hpp"
#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/secrets/history_scan.hpp"

namespace git_sandbox {

/// Names the secrets in history around a run, which never waits long for them.
class HistoryNotice {
public:
    /// With no listing it says nothing.
    HistoryNotice(const Repository& repository, const RunInputs& inputs, const View* listing);

    void tell_before_run(User& user);
    /// Only what was found meanwhile.
    void tell_after_run(User& user);

private:
    void tell(const HistoryScan::Result& result, User& user);

    std::optional<HistoryScan> scan_;
    std::size_t told_ = 0;
};

} // namespace git_sandbox
