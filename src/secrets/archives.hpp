#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace git_sandbox {

/// The next bytes of a stream, which last until the next call. Empty at its end.
using NextBlock = std::function<std::string_view()>;

/// By its name and its first bytes: zip, tar, gzip, bzip2, xz, zstd or Brotli.
bool is_archive(std::string_view path, std::string_view start);

/// Gives the bytes of an archive of that size, all that it holds, and all that the archives in it hold, in pieces that
/// overlap by more than a secret's length. Memory does not grow with it. False where it cannot be read to its end: it
/// is cut short, damaged or encrypted, holds too much, or nests too deep.
bool read_archive(std::string_view path, std::uint64_t size, const NextBlock& packed,
                  const std::function<void(std::string_view)>& take);

} // namespace git_sandbox
