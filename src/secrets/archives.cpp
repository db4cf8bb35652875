#include "archives.hpp"

#include "git_sandbox/base/handle.hpp"
#include "git_sandbox/base/pattern.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <brotli/decode.h>

#include <exception>
#include <utility>
#include <vector>

namespace git_sandbox {
namespace {

using VisitMember = std::function<void(std::string_view name, const NextBlock& content)>;

struct Unread : std::exception {};

constexpr std::size_t unpacked_block_size = std::size_t{128} << 10U;

/// libarchive lacks it, and web builds put such a copy beside each bundle.
void unpack_brotli(const NextBlock& packed, const VisitMember& visit)
{
    const Handle<BrotliDecoderState, BrotliDecoderDestroyInstance> state(
        BrotliDecoderCreateInstance(nullptr, nullptr, nullptr));
    std::string block(unpacked_block_size, '\0');
    const std::uint8_t* input = nullptr;
    std::size_t available = 0;
    visit("", [&] {
        auto* output = reinterpret_cast<std::uint8_t*>(block.data());
        auto room = block.size();
        while (BrotliDecoderDecompressStream(state.get(), &available, &input, &room, &output, nullptr) ==
               BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT) {
            const auto more = packed();
            if (more.empty())
                break;
            input = reinterpret_cast<const std::uint8_t*>(more.data());
            available = more.size();
        }
        return std::string_view(block.data(), block.size() - room);
    });
}

struct PackedSource {
    const NextBlock& next;
    /// None may pass through libarchive.
    std::exception_ptr failure;

    static la_ssize_t read(archive* /*reader*/, void* self, const void** start)
    {
        auto& source = *static_cast<PackedSource*>(self);
        try {
            const auto block = source.next();
            *start = block.data();
            return std::ssize(block);
        } catch (...) {
            source.failure = std::current_exception();
            return ARCHIVE_FATAL;
        }
    }
};

bool is_compressed(std::string_view start)
{
    static const Pattern signature(R"(^(?:\x1f\x8b\x08|BZh[1-9]1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd))");
    return signature.found_in(start);
}

/// One layer only: libarchive would take a compressed disk image, which starts with zeros, for an empty tar.
void unpack(bool is_one_stream, const NextBlock& packed, const VisitMember& visit)
{
    const Handle<archive, archive_read_free> handle(archive_read_new());
    auto* reader = handle.get();
    // The agent can write such a file, so libarchive's other parsers stay off.
    for (const auto support :
         is_one_stream ? std::vector{archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                                     archive_read_support_filter_xz, archive_read_support_filter_zstd,
                                     archive_read_support_format_raw, archive_read_support_format_empty}
                       : std::vector{archive_read_support_format_zip_streamable, archive_read_support_format_tar})
        support(reader);
    PackedSource source{packed};
    // It drops what it has unpacked before an error, which another tool would give.
    const auto checked = [&](la_ssize_t result) {
        if (source.failure)
            std::rethrow_exception(source.failure);
        return result >= 0 ? result : throw Unread();
    };
    std::string block(unpacked_block_size, '\0');
    const auto content = [&] {
        const auto size = checked(archive_read_data(reader, block.data(), block.size()));
        return std::string_view(block.data(), static_cast<std::size_t>(size));
    };
    checked(archive_read_open(reader, &source, nullptr, PackedSource::read, nullptr));
    archive_entry* member = nullptr;
    for (int result = 0; (result = archive_read_next_header(reader, &member)) != ARCHIVE_EOF;) {
        // A warning is of a name that the locale lacks.
        checked(result == ARCHIVE_WARN ? ARCHIVE_OK : result);
        visit(archive_entry_pathname(member) != nullptr ? archive_entry_pathname(member) : "", content);
    }
}

struct Unpacker {
    const std::function<void(std::string_view)>& take;
    std::uint64_t bytes_left;

    void read(std::string_view name, const NextBlock& content, int depth)
    {
        constexpr std::size_t overlap = std::size_t{16} << 10U;
        std::string piece;
        const auto next = [&] {
            const auto block = content();
            if (std::exchange(bytes_left, bytes_left - block.size() - 1) <= block.size() || depth > 8)
                throw Unread();
            piece.erase(0, piece.size() - std::min(piece.size(), overlap));
            if (!block.empty())
                take(piece += block);
            return block;
        };
        auto first = next();
        const auto packed = [&] { return first.empty() ? next() : std::exchange(first, {}); };
        const auto visit = [&](std::string_view member, const NextBlock& inner) { read(member, inner, depth + 1); };
        if (name.ends_with(".br"))
            unpack_brotli(packed, visit);
        else if (is_archive(name, first))
            unpack(is_compressed(first), packed, visit);
        while (!next().empty()) {
        }
    }
};

} // namespace

bool is_archive(std::string_view path, std::string_view start)
{
    static const Pattern zip_or_tar(R"((?s)^(?:PK\x03\x04|.{257}ustar))");
    return path.ends_with(".br") || is_compressed(start) || zip_or_tar.found_in(start);
}

bool read_archive(std::string_view path, std::uint64_t size, const NextBlock& packed,
                  const std::function<void(std::string_view)>& take)
{
    try {
        Unpacker{take, (std::uint64_t{4} << 20U) + (200 * size)}.read(path, packed, 0);
        return true;
    } catch (const Unread&) {
        return false;
    }
}

} // namespace git_sandbox
