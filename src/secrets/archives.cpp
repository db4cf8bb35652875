#include "archives.hpp"

#include "git_sandbox/base/handle.hpp"
#include "git_sandbox/base/paths.hpp"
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

/// The whole of `start` up to the archive's signature, the script before it, and the signature if it is one stream's.
/// Nothing for what is no archive. After tar come 7z, rar, LZ4, lzip, compress, cab, deb, rpm and SquashFS.
Pattern::Groups find_signature(std::string_view start)
{
    static const Pattern signature(
        R"((?s)^(?:(#!.*?\n)??(?:(\x1f\x8b\x08|BZh[1-9]1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd)|PK\x03\x04)|.{257}ustar(?:\x00|  \x00)|)"
        R"(7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18|LZIP\x01|\x1f\x9d\x90|MSCF\x00|!<arch>\ndebian-|\xed\xab\xee\xdb|hsqs.{24}\x04\x00))");
    constexpr std::size_t longest_script = std::size_t{64} << 10U;
    return signature.find(start.substr(0, longest_script));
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
        const auto* name = archive_entry_pathname(member);
        visit(is_one_stream ? "" : name != nullptr ? name : "?", content);
    }
}

struct Unpacker {
    const TakePiece& take;
    std::uint64_t bytes_left;

    void read(const std::string& path, const NextBlock& content, int depth)
    {
        constexpr std::size_t overlap = std::size_t{16} << 10U;
        std::string piece;
        auto first = content();
        const auto signature = find_signature(first);
        const bool is_brotli = signature.empty() && path.ends_with(".br");
        const auto told_path = signature.empty() && !is_brotli ? path : "";
        const auto pass_on = [&](std::string_view block) {
            if (std::exchange(bytes_left, bytes_left - block.size() - 1) <= block.size() || depth > 8)
                throw Unread();
            // Each piece has the file's first two bytes, which tell UTF-16.
            if (piece.size() > overlap + 2)
                piece.erase(2, piece.size() - overlap - 2);
            if (!block.empty() && depth > 0)
                take(told_path, piece += block);
            return block;
        };
        const auto next = [&] { return pass_on(content()); };
        pass_on(first);
        const auto packed = [&] { return first.empty() ? next() : std::exchange(first, {}); };
        // One stream has its file's name, less the ending.
        const auto visit = [&](std::string_view member, const NextBlock& inner) {
            // Each finding has a copy of the path, and a tar can give one of a megabyte.
            member.remove_prefix(member.size() - std::min<std::size_t>(member.size(), 256));
            read(member.empty() ? fs::path(path).replace_extension().string() : join_path(path, member), inner,
                 depth + 1);
        };
        if (is_brotli) {
            unpack_brotli(packed, visit);
        } else if (!signature.empty()) {
            first.remove_prefix(signature[1].size());
            unpack(!signature[2].empty(), packed, visit);
        }
        while (!next().empty()) {
        }
    }
};

} // namespace

bool is_archive(std::string_view path, std::string_view start)
{
    return path.ends_with(".br") || !find_signature(start).empty();
}

bool read_archive(const std::string& path, std::uint64_t size, const NextBlock& packed, const TakePiece& take)
{
    try {
        Unpacker{take, (std::uint64_t{4} << 20U) + (200 * size)}.read(path, packed, 0);
        return true;
    } catch (const Unread&) {
        return false;
    }
}

} // namespace git_sandbox
