"""What the tests of exchange with other GPU libraries share."""

import contextlib

import pytest

import lumat as lm

SHAPE = (480, 640)
# About 30 ms, so that a missing wait shows.
CYCLES = 50_000_000
SPIN = """
extern "C" __global__ void spin(unsigned char* unused, long long cycles) {
    const long long start = clock64();
    while (clock64() - start < cycles) {}
}
"""
_SPIN = lm.Kernel(SPIN, "spin")


def stall_lumat(image=None):
    """Holds back the stream that a call on `image` would use."""
    _SPIN(
        lm.empty((1, 1), device="cuda") if image is None else image,
        CYCLES,
        grid=1,
        block=1,
    )


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.from_dlpack = self.module.from_dlpack

    def stream(self, is_side):
        return (
            self.module.cuda.stream(self.module.cuda.Stream())
            if is_side
            else contextlib.nullcontext()
        )

    def current_stream(self):
        return self.module.cuda.current_stream()

    def stall(self):
        self.module.cuda._sleep(CYCLES)

    def full(self, value, shape=SHAPE, dtype="uint8"):
        return self.module.full(shape, value, dtype=getattr(self.module, dtype), device="cuda")

    def from_interface(self, array):
        return self.module.as_tensor(array, device="cuda")

    def pointer(self, array):
        return array.data_ptr()

    def numpy(self, array):
        return array.cpu().numpy()


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.from_dlpack, self.from_interface = (
            self.module.from_dlpack,
            self.module.asarray,
        )
        self.spin = self.module.RawKernel(SPIN, "spin")

    def stream(self, is_side):
        return self.module.cuda.Stream(non_blocking=True) if is_side else contextlib.nullcontext()

    def current_stream(self):
        return self.module.cuda.get_current_stream()

    def stall(self):
        self.spin((1,), (1,), (0, self.module.int64(CYCLES)))

    def full(self, value, shape=SHAPE, dtype="uint8"):
        return self.module.full(shape, value, dtype)

    def pointer(self, array):
        return array.data.ptr

    def numpy(self, array):
        return array.get()


class OnlyInterface:
    """An array of a library that has `__cuda_array_interface__` alone."""

    def __init__(self, array, **changes):
        self.array, self.changes = array, changes

    @property
    def __cuda_array_interface__(self):
        return {**self.array.__cuda_array_interface__, **self.changes}


class OnlyDLPack:
    """An array of a library that Lumat does not know."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = (
            array.__dlpack__,
            array.__dlpack_device__,
        )
