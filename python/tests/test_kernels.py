"""Users' own CUDA."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lumat as lm

PICTURE = np.random.default_rng(4).integers(0, 256, (37, 641, 3), dtype=np.uint8)

# As people first write one: its own typedef, packed rows, no const, and each term truncated.
TUTORIAL = """
typedef unsigned char uint8_t;

extern "C" __global__ void to_gray(uint8_t* bgr, uint8_t* gray, int height, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) {
        int at = y * width + x;
        gray[at] = (uint8_t)(0.0722 * bgr[3 * at]) + (uint8_t)(0.7152 * bgr[3 * at + 1]) +
                   (uint8_t)(0.2126 * bgr[3 * at + 2]);
    }
}
"""
SCALARS = """
__global__ void store(double* out, float a, int b, unsigned long long c, bool d, float2 e) {
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e.x + e.y + EXTRA;
}
"""
SCALE = """
__global__ void scale(const float* in, float* out, int count, float gain) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < count) out[at] = in[at] * gain;
}
"""


@pytest.fixture
def compiler():
    try:
        lm.Kernel(SCALE, "scale").compile()
    except lm.UnavailableError as error:
        pytest.skip(str(error))


def test_the_tutorial_kernel_runs_unchanged_however_it_is_called(gpu):
    expected = (PICTURE * [0.0722, 0.7152, 0.2126]).astype(np.uint8).sum(axis=2)
    frame = lm.asimage(PICTURE, "bgr").to(gpu)
    kernel = pickle.loads(pickle.dumps(lm.Kernel(TUTORIAL, "to_gray")))
    for call in [
        lambda *arguments: kernel(*arguments),
        lambda *arguments: kernel(*arguments, block=(16, 16)),
        lambda *arguments: kernel((41, 3), (16, 16), arguments),
        lambda *arguments: kernel(grid=(41, 3), block=(16, 16), args=arguments, shared_mem=0),
    ]:
        gray = lm.zeros(frame.size, device=gpu)
        call(frame, gray, np.int64(37), 641)
        assert_array_equal(gray.numpy(), expected)


def test_scalars_convert_by_the_signature(gpu):
    out, kernel = (
        lm.zeros((5, 1), dtype="f64", device=gpu),
        lm.Kernel(SCALARS, "store", defines={"EXTRA": 10}),
    )
    pair = np.array([1.5, 2], np.float32).tobytes()
    kernel(out, 2, np.float64(-3.0), 2**63, True, pair, grid=1, block=1)
    assert out.numpy().tolist() == [[2, -3, 2**63, 1, 13.5]]


def test_bad_calls_are_refused_before_the_launch(gpu):
    kernel = lm.Kernel(TUTORIAL, "to_gray")
    frame, gray = lm.asimage(PICTURE).to(gpu), lm.zeros((641, 37), device=gpu)
    for arguments, keywords, cause in [
        ((frame, gray, 37), {}, "takes 4 arguments"),
        ((lm.convert(frame, type="f32"), gray, 37, 641), {}, "argument 1 .*f32"),
        ((frame, gray, 2**31, 641), {}, "argument 3 .*range"),
        ((frame, gray, 37.5, 641), {}, "whole number"),
        ((frame, gray, 37, 641), {"block": (64, 32)}, "block"),
        ((frame[:, 1:], gray[:, 1:], 37, 640), {}, "pitch"),
        ((PICTURE, gray, 37, 641), {}, "cpu"),
        ((frame, 5, 37, 641), {}, "takes an image"),
    ]:
        with pytest.raises(ValueError, match=cause):
            kernel(*arguments, **keywords)
    assert not gray.numpy().any()


def test_arrays_of_any_shape_go_to_pointers(gpu):
    cupy = pytest.importorskip("cupy")
    values = cupy.arange(210, dtype="float32").reshape(2, 3, 5, 7)
    out = cupy.zeros_like(values)
    lm.Kernel(SCALE, "scale")(values, out, values.size, 2)
    assert_array_equal(out.get(), 2 * values.get())
    with pytest.raises(ValueError, match="cannot be used where it lies"):
        lm.Kernel(SCALE, "scale")(values.T, out, values.size, 2)


def test_compile_errors_carry_the_users_line(compiler, tmp_path):
    assert lm.Kernel(TUTORIAL, "to_gray").compile().startswith(b"\x7fELF")
    with pytest.raises(lm.CompileError, match=r"kernel\.cu\(8\).*widht"):
        lm.Kernel(TUTORIAL.replace("y * width", "y * widht"), "to_gray").compile()
    (tmp_path / "mine.cu").write_text(SCALARS)
    with pytest.raises(lm.CompileError, match=r"mine\.cu\(3\).*EXTRA"):
        lm.Kernel(tmp_path / "mine.cu", "store").compile()


def test_an_expression_joins_a_pipeline(gpu):
    image = lm.asimage(PICTURE, "bgr").to(gpu)
    excess = (2 * PICTURE[..., 1].astype(int) - PICTURE[..., 2] - 7).clip(0, 255)
    alone = lm.expression(image, code="gain*g - r - 7", output="gray", values={"gain": 2})
    assert_array_equal(alone.numpy(), excess)
    pipeline = lm.Pipeline("expression code='2*g - r - 7' output=gray | threshold value=100")
    assert_array_equal(pickle.loads(pickle.dumps(pipeline))(image).numpy(), (excess > 100) * 255)


def test_cuda_on_the_cpu_is_a_clear_error():
    for call in [
        lambda: lm.expression(PICTURE, code="v"),
        lambda: lm.Kernel(SCALE, "scale")(PICTURE),
    ]:
        with pytest.raises(ValueError, match="cuda device"):
            call()


@pytest.mark.parametrize("code", "?bBhHiIlLefdgFDG")
def test_every_numpy_scalar_is_taken_as_an_argument(code):
    with pytest.raises(ValueError, match="only on a GPU"):
        lm.Kernel("", "unused")(lm.zeros((2, 2)), np.dtype(code).type(1))
