#!/usr/bin/env bash
# Compiles each source of the program for macOS on Arm, with libc++ and libraries about as new as Homebrew's. Nothing is linked.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$PWD/build/macos
[ -x "$tools/bin/zig" ] ||
    micromamba create -y -q -p "$tools" -c conda-forge zig=0.15 spdlog=1.17 fmt=12 libgit2=1.9 cli11=2 tomlplusplus=3 re2 vectorscan \
        nlohmann_json=3 yaml-cpp pugixml libcurl libboost-headers openssl=3 libutf8proc zlib > /dev/null
export ZIG_GLOBAL_CACHE_DIR=$tools/cache

for module in src/*/; do
    unit=$tools/$(basename "$module").cpp
    # The guest's code runs in the container, on Linux.
    [ "$module" != src/guest/ ] || continue
    git ls-files "$module*.cpp" | sed 's/.*/#include "&"/' > "$unit"
    "$tools/bin/zig" c++ -target aarch64-macos -std=c++20 -O0 -g0 -Wall -Wextra -Werror -Wno-missing-field-initializers \
        -I. -Iinclude -isystem "$tools/include" -isystem "$tools/include/hs" -DSPDLOG_FMT_EXTERNAL -DSPDLOG_COMPILED_LIB \
        -DGIT_SANDBOX_VERSION='"0"' -c "$unit" -o "$unit.o"
done
