#pragma once

#include "git_sandbox/base/files.hpp"
#include "git_sandbox/network/policy.hpp"

#include <memory>
#include <mutex>

namespace git_sandbox {

/// A policy that takes up the hosts which `git sandbox allow` appends to a file. Thread-safe.
class LivePolicy {
public:
    LivePolicy(Policy policy, fs::path file)
        : policy_(std::make_shared<Policy>(std::move(policy))), file_(std::move(file))
    {
    }

    std::shared_ptr<const Policy> current()
    {
        const std::scoped_lock lock(mutex_);
        if (const auto now = identity_of(file_); std::exchange(seen_, now) != now) {
            const auto text = read_file(file_).value_or("");
            policy_ = std::make_shared<Policy>(*policy_);
            for (const auto entry : lines(text))
                policy_->allow(std::string(entry), Policy::Author::user);
        }
        return policy_;
    }

private:
    std::mutex mutex_;
    std::shared_ptr<Policy> policy_;
    fs::path file_;
    FileIdentity seen_;
};

} // namespace git_sandbox
