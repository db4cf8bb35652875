#include "connection.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "read_rules.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

Credential fixed(const std::string& line)
{
    return [line](const Strings&) { return line.empty() ? Strings{} : Strings{line}; };
}

} // namespace

const PrivateRepository* Proxy::Connection::repository_at(const Url& url) const
{
    for (const auto& repository : proxy_.options_.repositories)
        if (is_fetch_from(repository.url, url))
            return &repository;
    return nullptr;
}

Vetting::Means Proxy::Connection::means()
{
    const auto fetch = [this](const std::string& address, const std::string& accept) -> HttpReply {
        const auto url = Url::parse(address);
        const auto place = destination_of(url);
        if (!url || !place || decide(*place) < Policy::Decision::readable)
            return {};
        Request request{"GET", url->path, {{"Accept", accept}, {"User-Agent", "git-sandbox"}}};
        auto outcome = forward_with(fixed(RegistryPage::at(*url, proxy_.options_.registries).login), request,
                                    url->text(), {reach_for(decide(*place)), Upstream::Hold::all});
        return {outcome.failure.empty() ? outcome.status : 0, std::move(outcome.body)};
    };
    return {fetch, [this](const Release& release) { return proxy_.options_.policy()->lets_through(release); }};
}

bool Proxy::Connection::read(Request& request, const Url& url, Upstream::Forwarding how)
{
    const Destination place{url.host, url.port};
    const auto page = RegistryPage::at(url, proxy_.options_.registries);
    auto excess = beyond_a_read(request, url, page);
    if (excess.empty() && !reader_.hold_body(request, largest_question))
        return false;
    if (excess = excess.empty() ? beyond_a_read(request, url) : excess; !excess.empty())
        return refuse_host(place, "it is read-only, and " + excess,
                           is_lent_to(place) ? ". A lent secret counts in a header alone" : how_to_allow(place));
    keep_read_headers(request);
    const Url plain{url.scheme, url.host, url.port, without_query_credentials(url.path)};

    auto& vetting = proxy_.vetting_;
    const auto kind = request.method == "GET" ? page.kind : RegistryPage::Kind::other;
    if (kind == RegistryPage::Kind::list && vetting.holds_back())
        return read_list(request, plain, page, std::move(how));
    const auto verdict = kind == RegistryPage::Kind::download ? vetting.judge(page, means()) : Fetched{};
    if (!verdict.refusal.empty()) {
        vetting.note(verdict);
        return refuse(403, describe_refusal(verdict));
    }
    const auto* repository = repository_at(url);
    const auto outcome = forward_with(repository != nullptr ? repository->credential : fixed(page.login), request,
                                      plain.text(), std::move(how));
    if (kind == RegistryPage::Kind::download && outcome.reply_began && outcome.status < 400)
        vetting.note(verdict);
    return conclude(place, outcome);
}

bool Proxy::Connection::read_list(Request& request, const Url& url, const RegistryPage& page, Upstream::Forwarding how)
{
    request.drop_headers({"range", "if-range"});
    how.hold = Upstream::Hold::success;
    auto outcome = forward_with(fixed(page.login), request, url.text(), std::move(how));
    if (!conclude({url.host, url.port}, outcome) || outcome.reply_began)
        return outcome.failure.empty();
    if (auto shortened = proxy_.vetting_.shorten(page, outcome.body, means())) {
        if (shortened->is_empty)
            return refuse(403, shortened->notice);
        // No checksum fits any more, and no client may keep it: tomorrow's list is longer, whatever the server says.
        std::string type;
        for (const auto line : lines(outcome.head))
            if (lowercase(line).starts_with("content-type:"))
                type = fmt::format("{}\r\n", line);
        outcome.head = fmt::format("HTTP/1.1 200 OK\r\n{}Cache-Control: no-store\r\nnpm-notice: {}\r\n", type,
                                   printable(shortened->notice));
        outcome.body = std::move(shortened->list);
    }
    return client_.send(fmt::format("{}Content-Length: {}\r\n\r\n", outcome.head, outcome.body.size())) &&
           client_.send(outcome.body);
}

} // namespace git_sandbox
