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
/// overlap by more than a secret's length. Memory does not grow with it. What is damaged or encrypted is passed over,
/// since the agent cannot read that either. False where it holds too much, or nests too deep, to be read to its end.
bool read_archive(std::string_view path, std::uint64_t size, const NextBlock& packed,
                  const std::function<void(std::string_view)>& take);

} // namespace git_sandbox
