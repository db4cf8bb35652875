#pragma once

#include "git_sandbox/base/handle.hpp"
#include "git_sandbox/base/text.hpp"

#include <curl/curl.h>

namespace git_sandbox {

/// One libcurl handle, set to trust the host's certificate store and to honour its proxy variables.
class Curl {
public:
    Curl();

    template <typename Value>
    Curl& set(CURLoption option, Value value)
    {
        curl_easy_setopt(handle_.get(), option, value);
        return *this;
    }

    void set_headers(const Strings& headers);

    CURL* get() const { return handle_.get(); }

private:
    Handle<curl_slist, curl_slist_free_all> headers_;
    Handle<CURL, curl_easy_cleanup> handle_;
};

struct HttpReply {
    /// 0 where there was no reply; the body then says why.
    long status = 0;
    std::string body;
};

/// A GET, or a POST where there is a JSON body.
HttpReply http_request(const std::string& url, const std::string& json_body, std::chrono::seconds timeout);

} // namespace git_sandbox
