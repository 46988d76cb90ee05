#!/bin/bash
# Builds the wheel into dist/. Needs `pip install 'maturin[zig]'`: zig links against glibc 2.28,
# whatever this machine has.
set -euo pipefail
cd "$(dirname "$0")/.."

rm -rf dist
maturin build --release --zig --compatibility manylinux_2_28 --out dist
