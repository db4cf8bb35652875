#include "history_notice.hpp"

namespace git_sandbox {

HistoryNotice::HistoryNotice(const Repository& repository, const RunInputs& inputs, const View* listing)
{
    if (inputs.settings.secrets.history && listing != nullptr)
        scan_.emplace(repository.git(), inputs.scanner(), *listing, repository.sandbox_folder() / "history-scan");
}

void HistoryNotice::tell(const HistoryScan::Result& result, User& user)
{
    if (std::exchange(told_, result.found.size()) == result.found.size())
        return;
    std::set<std::string> secrets;
    Strings places;
    Strings skipped;
    for (const auto& found : result.found) {
        if (!found.content_key.empty())
            secrets.insert(found.content_key);
        const auto place = found.commit.substr(0, 7) + ":" + found.path;
        if (auto& list = found.content_key.empty() ? skipped : places; list.empty() || list.back() != place)
            list.push_back(place);
    }
    if (!places.empty())
        user.tell_once("secrets", fmt::format("the agent can read {} in history: {} (see `git sandbox scan --history`)",
                                              counted(secrets.size(), "secret"), join_some(places)));
    if (!skipped.empty())
        user.tell_once("secrets", "too large to scan in history: " + join_some(skipped));
}

void HistoryNotice::tell_before_run(User& user)
{
    if (!scan_)
        return;
    const auto result = scan_->wait_for(std::chrono::milliseconds(200));
    tell(result, user);
    if (!result.failure.empty())
        user.tell_once("secrets", "history is not scanned: " + result.failure);
    else if (!result.is_complete)
        user.tell("secrets", "history is not all scanned yet; that goes on beside the agent");
}

void HistoryNotice::tell_after_run(User& user)
{
    if (scan_)
        tell(scan_->wait_for({}), user);
    scan_.reset();
}

} // namespace git_sandbox
