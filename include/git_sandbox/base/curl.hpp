#pragma once

#include "git_sandbox/base/handle.hpp"
#include "git_sandbox/base/text.hpp"

#include <curl/curl.h>

namespace git_sandbox {

/// libcurl brings twenty libraries with it and few commands need it, so it is loaded on first use.
struct Libcurl {
    decltype(&curl_easy_init) easy_init;
    decltype(&curl_easy_cleanup) easy_cleanup;
    decltype(&curl_easy_setopt) easy_setopt;
    decltype(&curl_easy_getinfo) easy_getinfo;
    decltype(&curl_easy_perform) easy_perform;
    decltype(&curl_easy_send) easy_send;
    decltype(&curl_easy_recv) easy_recv;
    decltype(&curl_easy_strerror) easy_strerror;
    decltype(&curl_slist_append) slist_append;
    decltype(&curl_slist_free_all) slist_free_all;
};

/// Throws an Error where it is not installed.
const Libcurl& libcurl();

/// One libcurl handle, set to trust the host's certificate store and to honour its proxy variables.
class Curl {
public:
    Curl();

    template <typename Value>
    Curl& set(CURLoption option, Value value)
    {
        libcurl().easy_setopt(handle_.get(), option, value);
        return *this;
    }

    template <typename Value>
    Value info(CURLINFO item) const
    {
        Value value{};
        libcurl().easy_getinfo(handle_.get(), item, &value);
        return value;
    }

    void set_headers(const Strings& headers);
    /// Does the transfer. Returns why it failed, or "".
    std::string perform();

    CURL* get() const { return handle_.get(); }

private:
    static void free_list(curl_slist* list) { libcurl().slist_free_all(list); }

    static void free_handle(CURL* handle) { libcurl().easy_cleanup(handle); }

    Handle<curl_slist, free_list> headers_;
    Handle<CURL, free_handle> handle_;
};

struct HttpReply {
    /// 0 where there was no reply; the body then says why.
    long status = 0;
    std::string body;
};

/// A GET, or a POST where there is a JSON body.
HttpReply http_request(const std::string& url, const std::string& json_body, std::chrono::seconds timeout);

} // namespace git_sandbox
