#include "git_sandbox/base/encoding.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/handle.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/text.hpp"

#include <curl/curl.h>
#include <iconv.h>
#include <openssl/evp.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace git_sandbox {

std::pair<std::size_t, char32_t> first_code_point(std::string_view text)
{
    utf8proc_int32_t value = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         static_cast<utf8proc_ssize_t>(text.size()), &value);
    return length > 0 ? std::pair<std::size_t, char32_t>(length, value) : std::pair<std::size_t, char32_t>(0, 0);
}

bool is_invisible(char32_t code_point)
{
    const auto& property = *utf8proc_get_property(static_cast<utf8proc_int32_t>(code_point));
    // Emoji and many scripts need the joiners, the first variation selectors, the soft hyphen and the direction marks.
    const bool joins =
        property.boundclass == UTF8PROC_BOUNDCLASS_EXTEND || property.boundclass == UTF8PROC_BOUNDCLASS_ZWJ;
    const bool is_everyday =
        (joins && code_point <= 0xffff) || code_point == 0xad || code_point == 0x200e || code_point == 0x200f;
    return property.ignorable != 0 && !is_everyday;
}

bool is_binary(std::string_view content)
{
    return content.substr(0, 8000).find('\0') != std::string_view::npos;
}

std::string printable(std::string_view text, Layout layout)
{
    if (std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; }))
        return std::string(text);
    std::string safe;
    while (!text.empty()) {
        const auto [length, value] = first_code_point(text);
        const bool is_layout =
            layout == Layout::keep_lines && (value == '\n' || value == '\t' || text.starts_with("\r\n"));
        if (length == 0 || (!is_layout && (value < 0x20 || value == 0x7f)))
            safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
        else if ((value >= 0x80 && value < 0xa0) || is_invisible(value))
            safe += fmt::format("<U+{:04X}>", static_cast<unsigned>(value));
        else
            safe += text.substr(0, length);
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return safe;
}

std::string printable_output(std::string_view text, Colours colours)
{
    static const Pattern control(R"(\x1b(?:(\[[0-9;:]*m)|\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B))");
    std::string safe;
    while (!text.empty()) {
        const bool has_end = contains(text, "\n");
        auto [line, rest] = cut(text, "\n");
        line = line.substr(0, line.find_last_not_of('\r') + 1);
        line.remove_prefix(line.rfind('\r') + 1);
        bool is_coloured = false;
        for (auto found = control.find(line); !found.empty(); found = control.find(line)) {
            const auto start = static_cast<std::size_t>(found[0].data() - line.data());
            safe += printable(line.substr(0, start), Layout::keep_lines);
            if (colours == Colours::keep && !found[1].empty()) {
                safe += found[0];
                is_coloured = true;
            }
            line.remove_prefix(start + found[0].size());
        }
        // No colour outlasts its line, so none can hide what we print next.
        safe += printable(line, Layout::keep_lines) + (is_coloured ? "\x1b[0m" : "") + (has_end ? "\n" : "");
        text = rest;
    }
    return safe;
}

const char* utf16_encoding(std::string_view bytes)
{
    if (bytes.starts_with("\xff\xfe"))
        return "UTF-16LE";
    return bytes.starts_with("\xfe\xff") ? "UTF-16BE" : nullptr;
}

std::string convert_encoding(std::string_view bytes, const char* from, const char* to)
{
    const Handle<std::remove_pointer_t<iconv_t>, iconv_close> converter(
        iconv_open(fmt::format("{}//IGNORE", to).c_str(), from));
    std::string input(bytes);
    std::string output(bytes.size() * 2, '\0');
    char* in = input.data();
    char* out = output.data();
    std::size_t in_left = input.size();
    std::size_t out_left = output.size();
    iconv(converter.get(), &in, &in_left, &out, &out_left);
    output.resize(output.size() - out_left);
    return output;
}

std::string decode_text(std::string_view bytes)
{
    if (const auto* encoding = utf16_encoding(bytes))
        return convert_encoding(bytes.substr(2), encoding, "UTF-8");
    return std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

std::string to_hex(std::string_view bytes)
{
    constexpr std::string_view digits = "0123456789abcdef";
    std::string hex;
    for (const unsigned char byte : bytes)
        hex.append({digits[byte >> 4U], digits[byte & 15U]});
    return hex;
}

std::string to_base64(std::string_view bytes)
{
    std::string text((bytes.size() + 2) / 3 * 4, '\0');
    EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), reinterpret_cast<const unsigned char*>(bytes.data()),
                    static_cast<int>(bytes.size()));
    return text;
}

std::optional<std::string> from_base64(std::string_view text)
{
    auto padded = replace_all(replace_all(trim(text, "="), "-", "+"), "_", "/");
    const auto length = padded.size() * 3 / 4;
    padded.append((4 - padded.size() % 4) % 4, 'A');
    std::string bytes(padded.size() / 4 * 3, '\0');
    if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                        reinterpret_cast<const unsigned char*>(padded.data()), static_cast<int>(padded.size())) < 0)
        return std::nullopt;
    bytes.resize(length);
    return bytes;
}

std::string to_percent_encoding(std::string_view text)
{
    const Handle<char, curl_free> escaped(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())));
    return escaped && !text.empty() ? escaped.get() : "";
}

std::string from_percent_encoding(std::string_view text)
{
    std::string bytes;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto value =
            text[i] == '%' && i + 2 < text.size() ? parse_number(text.substr(i + 1, 2), 16) : std::nullopt;
        bytes += value ? static_cast<char>(*value) : text[i];
        i += value ? 2 : 0;
    }
    return bytes;
}

} // namespace git_sandbox
