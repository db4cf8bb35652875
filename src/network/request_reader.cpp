#include "request_reader.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/network/sockets.hpp"

#include <fmt/format.h>
#include <http_parser.h>

namespace git_sandbox {

struct RequestReader::Parse {
    RequestReader& reader;
    Request request;
    bool in_value = true;
    bool is_complete = false;
    bool is_too_large = false;

    static Parse& of(http_parser* parser) { return *static_cast<Parse*>(parser->data); }

    static int on_target(http_parser* parser, const char* at, std::size_t size)
    {
        of(parser).request.target.append(at, size);
        return 0;
    }

    static int on_name(http_parser* parser, const char* at, std::size_t size)
    {
        auto& headers = of(parser).request.headers;
        if (std::exchange(of(parser).in_value, false))
            headers.emplace_back();
        headers.back().first.append(at, size);
        return headers.size() > 200 ? 1 : 0;
    }

    static int on_value(http_parser* parser, const char* at, std::size_t size)
    {
        of(parser).in_value = true;
        of(parser).request.headers.back().second.append(at, size);
        return 0;
    }

    static int on_head_end(http_parser* parser)
    {
        for (const auto& [name, value] : of(parser).request.headers)
            if (lowercase(name) == "expect")
                send_all(of(parser).reader.socket_, "HTTP/1.1 100 Continue\r\n\r\n");
        return 0;
    }

    static int on_body(http_parser* parser, const char* at, std::size_t size)
    {
        auto& parse = of(parser);
        parse.request.body.append(at, size);
        parse.reader.own_ += size;
        parse.is_too_large = (parse.reader.held_ += size) > all_bodies || parse.reader.own_ > largest_body;
        return parse.is_too_large ? 1 : 0;
    }

    static int on_end(http_parser* parser)
    {
        of(parser).is_complete = true;
        of(parser).request.method = http_method_str(static_cast<http_method>(parser->method));
        of(parser).request.keep_alive = http_should_keep_alive(parser) != 0;
        http_parser_pause(parser, 1);
        return 0;
    }
};

std::optional<Request> RequestReader::next()
{
    static constexpr http_parser_settings callbacks{.on_url = Parse::on_target,
                                                    .on_header_field = Parse::on_name,
                                                    .on_header_value = Parse::on_value,
                                                    .on_headers_complete = Parse::on_head_end,
                                                    .on_body = Parse::on_body,
                                                    .on_message_complete = Parse::on_end};
    held_ -= std::exchange(own_, 0);
    Parse parse{*this};
    http_parser parser{};
    http_parser_init(&parser, HTTP_REQUEST);
    parser.data = &parse;
    while (!parse.is_complete) {
        if (unread_.empty())
            unread_ = receive_some(socket_);
        if (unread_.empty())
            return std::nullopt;
        unread_.erase(0, http_parser_execute(&parser, &callbacks, unread_.data(), unread_.size()));
        if (!parse.is_complete && parser.http_errno != HPE_OK) {
            send_refusal(socket_, parse.is_too_large ? 413 : 400,
                         parse.is_too_large ? "git-sandbox relays requests of up to " + format_size(largest_body)
                                            : "git-sandbox cannot read this request");
            return std::nullopt;
        }
    }
    return std::move(parse.request);
}

void send_refusal(int socket, int status, std::string_view text)
{
    const auto line = printable(text.substr(0, 600));
    send_all(
        socket,
        fmt::format(
            "HTTP/1.1 {0} {1}\r\nContent-Type: text/plain\r\nContent-Length: {2}\r\nConnection: close\r\n\r\n{1}\n",
            status, line, line.size() + 1));
}

} // namespace git_sandbox
