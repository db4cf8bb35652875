#include "git_sandbox/base/error.hpp"
#include "git_sandbox/network/policy.hpp"
#include "test.hpp"

using namespace git_sandbox;
using Decision = Policy::Decision;

namespace {

Decision decide(const Policy& policy, const char* host, std::uint16_t port = 443)
{
    return policy.decide(Destination::make(host, port).value());
}

} // namespace

TEST_CASE("names, suffixes, ports and groups allow just what they say, and deny wins")
{
    Policy policy({{"team", {"one.test", "*.cdn.test"}}});
    policy.allow("@team", Policy::Author::user);
    policy.allow("DB.test:5432", Policy::Author::user);
    policy.deny("bad.cdn.test");
    policy.allow("bad.cdn.test", Policy::Author::user);

    CHECK(decide(policy, "ONE.test.") == Decision::allowed);
    CHECK(decide(policy, "a.b.cdn.test", 80) == Decision::allowed);
    CHECK(decide(policy, "db.test", 5432) == Decision::allowed_anywhere);
    CHECK(decide(policy, "Bad.cdn.test.") == Decision::denied);
    for (const auto* host : {"cdn.test", "evilcdn.test", "one.test.evil.test", "sub.one.test", "db.test"})
        CHECK(decide(policy, host) == Decision::unlisted);
    CHECK(decide(policy, "one.test", 22) == Decision::unlisted);
}

TEST_CASE("an entry that names no host is an error")
{
    Policy policy({});
    for (const auto* entry : {"", "*", "@nobody", "a..b", "host:0", "host:99999", "two words", "a.*.test"})
        CHECK_THROWS_AS(policy.allow(entry, Policy::Author::user), Error);
}

TEST_CASE("every spelling of an address is the same address")
{
    for (const auto* spelling :
         {"127.0.0.1", "127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1", "[::ffff:127.0.0.1]", "::ffff:7f00:1"})
        CHECK(Destination::make(spelling, 80).value().host == "127.0.0.1");
    CHECK(Destination::make("[0:0:0:0:0:0:0:1]", 80).value().text() == "[::1]:80");
}

TEST_CASE("loopback, private and link-local addresses are internal, however they are wrapped")
{
    for (const auto* address :
         {"127.8.8.8", "0.0.0.0", "10.1.2.3", "172.31.0.1", "192.168.1.1", "169.254.169.254", "100.64.0.1", "224.0.0.1",
          "::1", "::", "fd00::1", "fe80::1", "::ffff:10.0.0.1", "64:ff9b::a9fe:a9fe", "2002:7f00:1::", "nonsense"})
        CHECK(is_internal_address(address));
    for (const auto* address : {"172.32.0.1", "198.51.100.7", "2001:db8::1", "64:ff9b::c633:6407"})
        CHECK_FALSE(is_internal_address(address));
}
