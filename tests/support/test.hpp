#pragma once

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "git_sandbox/base/environment.hpp"

#include <map>
#include <random>

namespace git_sandbox {

/// Seeded, so that a failure can be had again.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : engine_(seed) {}

    std::size_t below(std::size_t limit) { return engine_() % limit; }

    template <typename List>
    auto pick(const List& list)
    {
        return list[below(list.size())];
    }

    /// The text with a few stretches dropped, repeated or overwritten.
    std::string mutate(std::string text)
    {
        for (auto edits = 1 + below(4); edits > 0; --edits) {
            const auto at = below(text.size() + 1);
            const auto choice = below(4);
            if (choice == 0)
                text.erase(at, below(20));
            else if (choice == 1)
                text.insert(at, text.substr(below(text.size() + 1), below(40)));
            else
                text.replace(at, below(2), 1,
                             choice == 2 ? static_cast<char>(below(256))
                                         : pick(std::string_view("\n\\\"'()[]{}:@/=#$ -")));
        }
        return text;
    }

private:
    std::mt19937_64 engine_;
};

/// Sets variables for as long as it lives.
class Variables {
public:
    explicit Variables(const std::map<std::string, std::string>& values)
    {
        for (const auto& [name, value] : values) {
            saved_[name] = environment(name);
            ::setenv(name.c_str(), value.c_str(), 1);
        }
    }

    Variables(const Variables&) = delete;
    Variables& operator=(const Variables&) = delete;

    ~Variables()
    {
        for (const auto& [name, value] : saved_)
            value.empty() ? ::unsetenv(name.c_str()) : ::setenv(name.c_str(), value.c_str(), 1);
    }

private:
    std::map<std::string, std::string> saved_;
};

/// GIT_SANDBOX_CASES asks a property test for more cases than usual.
inline std::uint64_t case_count(std::uint64_t usual)
{
    return parse_number(environment("GIT_SANDBOX_CASES")).value_or(usual);
}

} // namespace git_sandbox
