#!/usr/bin/env bash
# Compiles each source of the program for macOS on Arm, with libc++ and the newest version of each library, as Homebrew has.
# Nothing is linked.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$PWD/build/macos
[ -x "$tools/bin/zig" ] || micromamba create -y -q -p "$tools" -c conda-forge zig=0.15 > /dev/null
# Each by itself, or one would hold another back.
includes=()
for library in spdlog fmt libgit2 cli11 tomlplusplus re2 libabseil vectorscan nlohmann_json yaml-cpp pugixml libcurl \
    libboost-headers openssl libutf8proc zlib libarchive brotli; do
    place=$tools-newest/$library
    [ -d "$place/include" ] || micromamba create -y -q -p "$place" -c conda-forge --no-deps "$library" > /dev/null
    includes+=(-isystem "$place/include")
done
export ZIG_GLOBAL_CACHE_DIR=$tools/cache

for module in src/*/; do
    unit=$tools/$(basename "$module").cpp
    # The guest's code runs in the container, on Linux.
    [ "$module" != src/guest/ ] || continue
    git ls-files "$module*.cpp" | sed 's/.*/#include "&"/' > "$unit"
    "$tools/bin/zig" c++ -target aarch64-macos -std=c++20 -O0 -g0 -Wall -Wextra -Werror -Wno-missing-field-initializers \
        -I. -Iinclude -I"$module" "${includes[@]}" -isystem "$tools-newest/vectorscan/include/hs" -DSPDLOG_FMT_EXTERNAL -DSPDLOG_COMPILED_LIB \
        -DGIT_SANDBOX_VERSION='"0"' -c "$unit" -o "$unit.o"
done
