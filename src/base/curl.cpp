#include "git_sandbox/base/curl.hpp"

#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"

namespace git_sandbox {

Curl::Curl()
{
    static const auto started = curl_global_init(CURL_GLOBAL_DEFAULT);
    handle_.reset(curl_easy_init());
    if (started != CURLE_OK || !handle_)
        throw Error("cannot start libcurl");
    set(CURLOPT_NOSIGNAL, 1L).set(CURLOPT_PROTOCOLS_STR, "http,https").set(CURLOPT_CONNECTTIMEOUT, 20L);
    if (const auto bundle = environment("SSL_CERT_FILE"); !bundle.empty())
        set(CURLOPT_CAINFO, bundle.c_str());
}

void Curl::set_headers(const Strings& headers)
{
    curl_slist* list = nullptr;
    for (const auto& header : headers)
        list = curl_slist_append(list, header.c_str());
    set(CURLOPT_HTTPHEADER, list);
    headers_.reset(list);
}

HttpReply http_request(const std::string& url, const std::string& json_body, std::chrono::seconds timeout)
{
    HttpReply reply;
    const curl_write_callback collect = [](char* bytes, std::size_t, std::size_t count, void* target) -> std::size_t {
        auto& body = *static_cast<std::string*>(target);
        return body.append(bytes, count).size() > (std::size_t{64} << 20U) ? 0 : count;
    };
    Curl curl;
    curl.set(CURLOPT_URL, url.c_str())
        .set(CURLOPT_TIMEOUT, static_cast<long>(timeout.count()))
        .set(CURLOPT_USERAGENT, "git-sandbox");
    curl.set(CURLOPT_FOLLOWLOCATION, 1L).set(CURLOPT_MAXREDIRS, 5L).set(CURLOPT_ACCEPT_ENCODING, "");
    curl.set(CURLOPT_WRITEFUNCTION, collect).set(CURLOPT_WRITEDATA, &reply.body);
    if (!json_body.empty()) {
        curl.set(CURLOPT_POSTFIELDS, json_body.c_str());
        curl.set_headers({"Content-Type: application/json", "Expect:"});
    }
    if (const auto result = curl_easy_perform(curl.get()); result != CURLE_OK)
        return {0, curl_easy_strerror(result)};
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &reply.status);
    return reply;
}

} // namespace git_sandbox
