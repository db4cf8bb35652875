#include "connection.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/units.hpp"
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
    for (const auto& repository : proxy_.options_.credentials.repositories)
        if (repository.api_reads ? is_api_read(repository.url, *repository.api_reads, url)
                                 : is_fetch_from(repository.url, url))
            return &repository;
    return nullptr;
}

std::optional<Destination> Proxy::Connection::closed_onward_host(const Url& url)
{
    const auto host = RegistryPage::onward_host(url, proxy_.options_.registries).value_or("");
    if (host.empty())
        return std::nullopt;
    const auto place = Destination::make(host, 443).value_or(Destination{"invalid", 443});
    const auto decision = decide(place);
    const bool is_open = decision >= Policy::Decision::readable ||
                         (decision != Policy::Decision::denied && proxy_.vetting_.has_module_from(host));
    return is_open ? std::nullopt : std::optional(place);
}

void Proxy::Connection::take_room_for_list()
{
    while (!room_for_list_ && !proxy_.stopping_)
        if (proxy_.room_for_lists_.try_acquire_for(std::chrono::milliseconds(50)))
            room_for_list_ = {&proxy_.room_for_lists_, [](auto* room) { room->release(); }};
}

Vetting::Means Proxy::Connection::means()
{
    const auto fetch = [this](const std::string& address, const std::string& accept) -> std::optional<Spool> {
        const auto url = Url::parse(address);
        const auto place = destination_of(url);
        if (!url || !place || decide(*place) < Policy::Decision::readable)
            return {};
        take_room_for_list();
        Request request{"GET", url->path, {{"Accept", accept}, {"User-Agent", "git-sandbox"}}};
        auto outcome = forward_with(fixed(RegistryPage::at(*url, proxy_.options_.registries).login), request,
                                    url->text(), {reach_for(decide(*place)), Upstream::Hold::all});
        return outcome.failure.empty() && outcome.status == 200 ? std::optional(std::move(outcome.body)) : std::nullopt;
    };
    return {fetch, [this](const Release& release) { return proxy_.options_.policy()->lets_through(release); }};
}

/// GitLab and Azure have a package's files outside the registry's own path. One that its list leads to is the
/// registry's.
std::string Proxy::Connection::login_for(const Url& url, const RegistryPage& page)
{
    if (!page.login.empty() || page.registry == nullptr)
        return page.login;
    // PyPI has a wheel's metadata beside it.
    auto file = url;
    if (file.path.ends_with(".metadata"))
        file.path.resize(file.path.rfind('.'));
    const auto download = RegistryPage::at(file, proxy_.options_.registries);
    for (const auto& registry : proxy_.options_.registries)
        if (download.kind == RegistryPage::Kind::download && registry.kind == download.registry->kind &&
            !registry.login.empty() && Url::parse(registry.url).value_or(Url{}).origin() == url.origin() &&
            Vetting::lists(registry, download, file, means()))
            return registry.login;
    return {};
}

void Proxy::Connection::take_redirect(const Url& from, Upstream::Forwarding& how)
{
    how.on_redirect = [this, asked = lowercase(from_percent_encoding(from.path))](const Url& target,
                                                                                  Upstream::Reach reach) {
        // Some pages send their caller wherever the request says, and then the address is the agent's own.
        if (const auto place = destination_of(target); place && target.scheme.starts_with("http") &&
                                                       decide(*place) == Policy::Decision::unlisted &&
                                                       !contains(asked, place->host))
            proxy_.given_files_->add({{target.scheme, place->host, place->port, target.path}, {}, reach});
    };
}

bool Proxy::Connection::read(Request& request, const Url& url, Upstream::Forwarding how)
{
    const Destination place{url.host, url.port};
    const auto page = RegistryPage::at(url, proxy_.options_.registries);
    auto excess = beyond_a_read(request, url, page);
    if (excess.empty() && !reader_.hold_body(request, largest_question))
        return false;
    if (excess.empty() && is_lfs_batch(request, url) && !keep_lfs_download(request))
        excess = "a push is no download";
    if (!excess.empty())
        return refuse_host(place, "it is read-only, and " + excess,
                           is_lent_to(place) ? ". A lent secret counts in a header alone"
                                             : how_to_allow(place, Purpose::upload));
    if (const auto onward = closed_onward_host(url))
        return refuse_unlisted(*onward, Purpose::download);
    keep_read_headers(request);
    const Url plain{url.scheme, url.host, url.port, without_query_credentials(url.path)};

    if (const auto goes_on = page.registry == nullptr ? pull_image(request, plain, how) : std::nullopt)
        return *goes_on;
    auto& vetting = proxy_.vetting_;
    const auto kind = request.method == "GET" ? page.kind : RegistryPage::Kind::other;
    if (page.registry != nullptr && !contains(plain.path, "?"))
        take_redirect(plain, how);
    // A list that we have shortened has no date. pnpm would ask with that of its own file, and keep it for good.
    if (kind == RegistryPage::Kind::list)
        request.drop_headers({"if-modified-since"});
    if (kind == RegistryPage::Kind::list && vetting.holds_back()) {
        const bool goes_on = read_list(request, plain, page, std::move(how));
        room_for_list_.reset();
        return goes_on;
    }
    const auto verdict = kind == RegistryPage::Kind::download ? vetting.judge(page, means()) : Fetched{};
    if (!verdict.refusal.empty()) {
        vetting.note(verdict);
        return refuse(403, describe_refusal(verdict));
    }
    const auto* repository = repository_at(url);
    if (repository != nullptr && repository->api_reads)
        return read_forge(request, plain, repository->credential, how.reach);
    const auto credential = repository != nullptr ? repository->credential : fixed(login_for(plain, page));
    room_for_list_.reset();
    if (is_lfs_batch(request, url))
        return read_lfs_batch(request, plain, credential, std::move(how));
    const auto outcome = forward_with(credential, request, plain.text(), std::move(how));
    if (kind == RegistryPage::Kind::download && outcome.reply_began && outcome.status < 400)
        vetting.note(verdict);
    return conclude(place, outcome);
}

/// The answer has an address and a credential for each file, and GitLab's credential is good for writing too.
bool Proxy::Connection::read_lfs_batch(Request& request, const Url& url, const Credential& credential,
                                       Upstream::Forwarding how)
{
    how.hold = Upstream::Hold::all;
    const auto reach_of_server = how.reach;
    const auto outcome = forward_with(credential, request, url.text(), std::move(how));
    if (!conclude({url.host, url.port}, outcome))
        return false;
    auto answer = Json::parse(outcome.body.text(0, largest_question), nullptr, false);
    auto objects = Json::array();
    for (const auto& object : member(answer, "objects")) {
        auto& safe = objects.emplace_back(
            Json{{"oid", member(object, "oid")}, {"size", member(object, "size")}, {"authenticated", true}});
        const auto& download = member(member(object, "actions"), "download");
        const auto address = without_credentials(text_of(download, "href"));
        Strings lines;
        for (const auto& [name, value] : member(download, "header").items())
            lines.push_back(printable(fmt::format("{}: {}", name, join(strings_of(value), ""))));
        if (const auto file = Url::parse(address)) {
            const auto decision = decide({file->host, file->port});
            proxy_.given_files_->add({*file, std::move(lines),
                                      file->origin() == url.origin()           ? reach_of_server
                                      : decision == Policy::Decision::unlisted ? Upstream::Reach::public_only
                                                                               : reach_for(decision)});
            safe["actions"]["download"]["href"] = address;
        } else if (object.contains("error")) {
            safe["error"] = object["error"];
        }
    }
    const auto body = (outcome.status == 200 ? Json{{"transfer", "basic"}, {"objects", objects}}
                                             : Json{{"message", text_of(answer, "message")}})
                          .dump();
    return client_.send(
        fmt::format("HTTP/1.1 {} LFS\r\nContent-Type: application/vnd.git-lfs+json\r\nContent-Length: {}\r\n\r\n{}",
                    outcome.status, body.size(), body));
}

/// A log lies wherever the forge sends its reader. We go there ourselves, so that the agent never has that address.
bool Proxy::Connection::read_forge(Request& request, Url url, Credential credential, Upstream::Reach reach)
{
    constexpr std::uint64_t largest = std::uint64_t{32} << 20U;
    // Another type would be a pull request's patch, and a range could cut a secret in two.
    request.drop_headers({"accept", "range", "if-range"});
    const auto asked = lowercase(from_percent_encoding(url.path));
    for (int redirects = 0; redirects < 5; ++redirects) {
        std::optional<GivenAddress> onward;
        const auto note = [&](const Url& target, Upstream::Reach how_far) { onward = {target, {}, how_far}; };
        const auto outcome = forward_with(credential, request, url.text(),
                                          {.reach = reach, .hold = Upstream::Hold::all, .on_redirect = note});
        if (!conclude({url.host, url.port}, outcome))
            return false;
        if (!onward && outcome.body.size() > largest)
            return refuse(502, "git-sandbox searches a forge's answers for secrets, up to " + format_size(largest));
        if (!onward) {
            const std::scoped_lock lock(proxy_.masking_);
            const auto body = with_texts_edited(outcome.body.text(0, largest), proxy_.options_.credentials.mask);
            return client_.send(request.method == "HEAD"
                                    ? outcome.head + "\r\n"
                                    : fmt::format("{}Content-Length: {}\r\n\r\n{}", outcome.head, body.size(), body));
        }
        const auto place = destination_of(onward->url).value_or(Destination{"invalid", 443});
        const auto decision = decide(place);
        const bool may_be_the_agents = contains(asked, "?") || contains(asked, place.host);
        if (decision == Policy::Decision::denied || !onward->url.scheme.starts_with("http") ||
            (decision == Policy::Decision::unlisted && may_be_the_agents))
            return refuse_unlisted(place, Purpose::download);
        url = {onward->url.scheme, place.host, place.port, onward->url.path};
        reach = decision == Policy::Decision::unlisted ? onward->reach : reach_for(decision);
        credential = fixed("");
        request.headers = {{"User-Agent", "git-sandbox"}};
    }
    return refuse(502, "git-sandbox follows five redirects at most");
}

bool Proxy::Connection::read_given(Request& request, const GivenAddress& given)
{
    const Destination place{given.url.host, given.url.port};
    if (const auto excess = beyond_a_read(request, given.url, {}); !excess.empty())
        return refuse_host(place, "it is read-only, and " + excess);
    // The host is no choice of the user's, so no header goes there that could carry much.
    std::erase_if(request.headers, [](const auto& header) {
        static const Pattern range(R"(^bytes=\d{1,12}-\d{0,12}$)");
        return lowercase(header.first) != "range" || !range.found_in(header.second);
    });
    request.headers.emplace_back("User-Agent", "git-sandbox");
    Upstream::Forwarding how{given.reach};
    take_redirect({}, how);
    return conclude(
        place, forward_with([&](const Strings&) { return given.lines; }, request, given.url.text(), std::move(how)));
}

bool Proxy::Connection::read_list(Request& request, const Url& url, const RegistryPage& page, Upstream::Forwarding how)
{
    request.drop_headers({"range", "if-range"});
    how.hold = Upstream::Hold::success;
    take_room_for_list();
    auto outcome = forward_with(fixed(page.login), request, url.text(), std::move(how));
    if (!conclude({url.host, url.port}, outcome) || outcome.reply_began)
        return outcome.failure.empty();
    if (auto shortened = proxy_.vetting_.shorten(page, outcome.body, means())) {
        if (shortened->is_refused)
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
    bool is_sent = client_.send(fmt::format("{}Content-Length: {}\r\n\r\n", outcome.head, outcome.body.size()));
    outcome.body.read_blocks([&](std::string_view block) { is_sent = is_sent && client_.send(block); });
    return is_sent;
}

} // namespace git_sandbox
