#!/bin/sh
# Fuzzes what reads the container's bytes, with ASan and UBSan. It needs clang and its runtime, such as Debian's
# clang-22 and libclang-rt-22-dev. What a target has learnt, and any input that fails, stay in build/fuzz.
#
#   tests/fuzz/run.sh [SECONDS [TARGET...]]
set -eu
cd "$(dirname "$0")/../.."
seconds=${1:-600}
if [ $# -gt 1 ]; then shift; else set -- link exchange git_dir requests hello archives; fi

CXX=${CXX:-clang++-22} cmake --preset fuzz > /dev/null
for target; do
    cmake --build build/fuzz -j2 --target "fuzz-$target"
    mkdir -p "build/fuzz/corpus/$target"
    /usr/bin/python3 tests/fuzz/seeds.py "$target" "build/fuzz/corpus/$target"
    "build/fuzz/tests/fuzz-$target" -max_total_time="$seconds" -max_len=8192 -timeout=20 -rss_limit_mb=1024 \
        -artifact_prefix="build/fuzz/$target-" -verbosity=0 -print_final_stats=1 "build/fuzz/corpus/$target"
done
