#!/bin/bash
# Builds the wheel into dist/. Needs `pip install 'maturin[zig]'`: zig links against glibc 2.28,
# whatever this machine has.
set -euo pipefail
cd "$(dirname "$0")/.."

rm -rf dist
maturin build --release --zig --compatibility manylinux_2_28 --out dist
wheel=$(echo dist/lumat-*-cp39-abi3-manylinux_2_28_*.whl)
(($(stat --format %s "$wheel") < 15000000)) || { echo "$wheel is over 15 MB"; exit 1; }
