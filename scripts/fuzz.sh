#!/bin/bash
# Fuzzes one parser with libFuzzer: scripts/fuzz.sh PARSER SECONDS [FOLDER OF EXAMPLES]...
# The corpus and the findings stay in target/fuzz. Needs a C++ compiler.
set -euo pipefail
cd "$(dirname "$0")/.."

export LUMAT_FUZZ=$1
seconds=$2 host=$(rustc --print host-tuple) work=target/fuzz/$1
shift 2
coverage=(coverage-level=4 coverage-inline-8bit-counters coverage-pc-table coverage-trace-compares)
# Naming the target keeps these flags from build scripts.
RUSTFLAGS="-Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-}" \
    cargo build --package lumat-checks --example fuzz --features fuzz,libfuzzer-sys/link_libfuzzer \
    --target "$host" --target-dir target/fuzz
mkdir -p "$work/corpus"
RAYON_NUM_THREADS=1 "target/fuzz/$host/debug/examples/fuzz" -max_total_time="$seconds" -timeout=10 \
    -rss_limit_mb=2048 -artifact_prefix="$work/" "$work/corpus" "$@"
