#pragma once

#include "git_sandbox/base/json.hpp"

namespace git_sandbox {

/// Answers from the network, kept for six hours. Only answers are kept, never failures.
class LookupCache {
public:
    explicit LookupCache(const std::string& server);

    /// Null where there is none.
    Json find(const std::string& question) const;
    void put(const std::string& question, Json answer);
    void save() const;

private:
    fs::path file_;
    Json answers_ = Json::object();
};

} // namespace git_sandbox
