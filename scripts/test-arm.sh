#!/bin/bash
# Runs the Rust tests for aarch64 with NEON under qemu, built by the oldest supported Rust.
# Needs micromamba. `--quick` leaves out the tests that take longest under emulation. Further
# arguments go to the tests.
set -euo pipefail
cd "$(dirname "$0")/.."

gcc=15.2.0
prefix=${LUMAT_ARM_TOOLS:-$PWD/.tools/arm}
[[ -x $prefix/bin/qemu-execve-aarch64 ]] || micromamba create --quiet --yes --prefix "$prefix" \
    --channel conda-forge rust=1.94.0 rust-std-aarch64-unknown-linux-gnu=1.94.0 \
    gcc_impl_linux-aarch64=$gcc qemu-execve-aarch64=10.2.2

# qemu aborts when a fork of a process with threads starts one.
skipped=(fork children_and_grandchildren)
packages=(--workspace --exclude lumat-py)
if [[ ${1-} == --quick ]]; then
    shift
    skipped+=(upscale every_triple large_masks the_largest_block damaged_and_outsized)
    skipped+=(large_sizes large_small_large every_format wild_options huge_pitches)
    packages+=(--exclude lumat-cli --exclude lumat-checks)
    echo "SKIPPED: the tests of the command and the manual, which have no SIMD of their own"
fi
echo "SKIPPED: tests whose names hold: ${skipped[*]}"

# This qemu also runs the programs that the tests start.
qemu=$prefix/bin/qemu-execve-aarch64
export PATH=$prefix/bin:$PATH QEMU_EXECVE=$qemu QEMU_CPU=cortex-a76
export QEMU_LD_PREFIX=$prefix/aarch64-conda-linux-gnu/sysroot
export QEMU_SET_ENV=LD_LIBRARY_PATH=$prefix/lib/gcc/aarch64-conda-linux-gnu/$gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=$qemu
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-conda-linux-gnu-gcc
export CC_aarch64_unknown_linux_gnu=aarch64-conda-linux-gnu-gcc
cargo test --locked "${packages[@]}" --tests --no-fail-fast --target aarch64-unknown-linux-gnu \
    --target-dir target/arm -- "${skipped[@]/#/--skip=}" "$@"
