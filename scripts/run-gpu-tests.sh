#!/bin/bash
# Runs what scripts/pack-gpu-tests.sh built. With a compute-sanitizer tool (memcheck, racecheck or
# synccheck) as the first argument, the tests run under it. Further arguments go to the tests.
set -uo pipefail
cd "$(dirname "$0")/.."

export LUMAT_REQUIRE_CUDA=1 LUMAT_TEST_COMMAND=$PWD/.gpu/lumat
runner=()
if [[ ${1-} == *check ]]; then
    # The pool would hide the bounds of images. Failed calls are what some tests are about.
    export LUMAT_POOL=off
    runner=(compute-sanitizer --tool "$1" --error-exitcode 9 --report-api-errors no
        --require-cuda-init no --target-processes application-only)
    # Without this, TV-L1's thousands of launches take racecheck past 100 GB.
    [[ $1 == racecheck ]] && runner+=(--force-synchronization-limit 1)
    shift
    set -- --skip faulting_ --skip huge_ "$@"
fi

failed=()
for test in .gpu/tests/*; do
    "${runner[@]}" "$test" --quiet "$@" || failed+=("$test")
done
for example in .gpu/examples/*; do
    # These two need a video.
    [[ $example == */camera_kernel || $example == */videos_to_tensor ]] && continue
    "${runner[@]}" "$example" || failed+=("$example")
done
echo "failed: ${failed[*]:-none}"
[[ ${#failed[@]} == 0 ]]
