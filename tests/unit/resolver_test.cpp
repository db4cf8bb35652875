#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/network/resolver.hpp"
#include "test.hpp"

#include <atomic>

using namespace git_sandbox;

TEST_CASE("many connections to one host share one look-up")
{
    std::atomic<int> look_ups = 0;
    std::atomic<int> answered = 0;
    Resolver resolver([&](const std::string&) {
        ++look_ups;
        return Resolver::Answer{{"192.0.2.1"}};
    });
    parallel_for(1400, [&](std::size_t) { answered += resolver.resolve("a.test").addresses.empty() ? 0 : 1; }, 50);
    CHECK(answered == 1400);
    CHECK(look_ups == 1);
}

TEST_CASE("a look-up that fails for the moment is tried again, and a name that does not exist is not")
{
    std::map<std::string, int> look_ups;
    Resolver resolver([&](const std::string& host) {
        return ++look_ups[host] == 3 && host == "slow.test" ? Resolver::Answer{{"192.0.2.1"}}
                                                            : Resolver::Answer{{}, "no answer", host != "none.test"};
    });
    CHECK(resolver.resolve("slow.test").addresses == Strings{"192.0.2.1"});
    CHECK(resolver.resolve("none.test").failure == "no answer");
    CHECK(resolver.resolve("down.test").addresses.empty());
    CHECK(look_ups == std::map<std::string, int>{{"down.test", 3}, {"none.test", 1}, {"slow.test", 3}});
}
