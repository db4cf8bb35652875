#pragma once

#include "git_sandbox/base/files.hpp"
#include "git_sandbox/network/policy.hpp"

#include <mutex>

namespace git_sandbox {

/// A policy that takes up the hosts which `git sandbox allow` appends to a file. Thread-safe.
class LivePolicy {
public:
    LivePolicy(Policy policy, fs::path file) : policy_(std::move(policy)), file_(std::move(file)) {}

    Policy::Decision decide(const Destination& destination)
    {
        const std::scoped_lock lock(mutex_);
        if (const auto now = identity_of(file_); std::exchange(seen_, now) != now) {
            const auto text = read_file(file_).value_or("");
            for (const auto entry : lines(text))
                policy_.allow(std::string(entry), Policy::Author::user);
        }
        return policy_.decide(destination);
    }

private:
    std::mutex mutex_;
    Policy policy_;
    fs::path file_;
    FileIdentity seen_;
};

} // namespace git_sandbox
