#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace git_sandbox {

/// The next bytes of a stream, which last until the next call. Empty at its end.
using NextBlock = std::function<std::string_view()>;

/// By its name and its first bytes: zip, tar, gzip, bzip2, xz, zstd or Brotli, also after a script that unpacks it; or
/// a kind that is not read, such as 7z.
bool is_archive(std::string_view path, std::string_view start);

/// Is given a piece of a file, with its path through the archives. The path is empty where that file is an archive too.
using TakePiece = std::function<void(const std::string& path, std::string_view piece)>;

/// Gives all that an archive of that size holds, and all that the archives in it hold, in pieces that overlap by more
/// than a secret's length. Memory does not grow with it. False where it cannot be read to its end: it is cut short,
/// damaged, encrypted or of another kind, holds too much, or nests too deep.
bool read_archive(const std::string& path, std::uint64_t size, const NextBlock& packed, const TakePiece& take);

} // namespace git_sandbox
