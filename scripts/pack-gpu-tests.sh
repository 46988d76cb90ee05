#!/bin/bash
# Builds the tests, the command and the examples into .gpu/, for a GPU machine that has no Rust.
# There, in a copy of the checkout, run scripts/run-gpu-tests.sh.
set -euo pipefail
cd "$(dirname "$0")/.."

rm -rf .gpu
mkdir -p .gpu/tests .gpu/examples
cargo test --no-run --message-format=json |
    sed -n 's/.*"test":true},"features".*"executable":"\([^"]*\)".*/\1/p' |
    while read -r test; do strip -o ".gpu/tests/$(basename "$test")" "$test"; done
cargo build --release --bins --examples
cp target/release/lumat .gpu/
for example in crates/lumat/examples/*.rs; do
    cp "target/release/examples/$(basename "$example" .rs)" .gpu/examples/
done
du -sh .gpu
