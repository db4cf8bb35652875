#include "git_sandbox/base/curl.hpp"

#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"

#include <dlfcn.h>

namespace git_sandbox {

namespace {

#ifdef __APPLE__
constexpr const char* library_name = "libcurl.4.dylib";
#else
constexpr const char* library_name = "libcurl.so.4";
#endif

Libcurl load_libcurl()
{
    void* library = ::dlopen(library_name, RTLD_LAZY);
    const auto find = [&]<typename Function>(Function*& function, const char* name) {
        function = library != nullptr ? reinterpret_cast<Function*>(::dlsym(library, name)) : nullptr;
        if (function == nullptr)
            throw Error(fmt::format("cannot load libcurl: {}", ::dlerror()),
                        "install it: `sudo apt-get install libcurl4`");
    };
    Libcurl curl{};
    decltype(&curl_global_init) global_init = nullptr;
    find(global_init, "curl_global_init");
    find(curl.easy_init, "curl_easy_init");
    find(curl.easy_cleanup, "curl_easy_cleanup");
    find(curl.easy_setopt, "curl_easy_setopt");
    find(curl.easy_getinfo, "curl_easy_getinfo");
    find(curl.easy_perform, "curl_easy_perform");
    find(curl.easy_send, "curl_easy_send");
    find(curl.easy_recv, "curl_easy_recv");
    find(curl.easy_strerror, "curl_easy_strerror");
    find(curl.slist_append, "curl_slist_append");
    find(curl.slist_free_all, "curl_slist_free_all");
    if (global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        throw Error("cannot start libcurl");
    return curl;
}

} // namespace

const Libcurl& libcurl()
{
    static const auto loaded = load_libcurl();
    return loaded;
}

Curl::Curl() : handle_(libcurl().easy_init())
{
    if (!handle_)
        throw Error("cannot start libcurl");
    set(CURLOPT_NOSIGNAL, 1L).set(CURLOPT_PROTOCOLS_STR, "http,https").set(CURLOPT_CONNECTTIMEOUT, 20L);
    if (const auto bundle = environment("SSL_CERT_FILE"); !bundle.empty())
        set(CURLOPT_CAINFO, bundle.c_str());
}

void Curl::set_headers(const Strings& headers)
{
    curl_slist* list = nullptr;
    for (const auto& header : headers)
        list = libcurl().slist_append(list, header.c_str());
    set(CURLOPT_HTTPHEADER, list);
    headers_.reset(list);
}

std::string Curl::perform()
{
    const auto result = libcurl().easy_perform(handle_.get());
    return result == CURLE_OK ? "" : libcurl().easy_strerror(result);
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
    if (auto failure = curl.perform(); !failure.empty())
        return {0, std::move(failure)};
    reply.status = curl.info<long>(CURLINFO_RESPONSE_CODE);
    return reply;
}

} // namespace git_sandbox
