"""Exchange with PyTorch and CuPy. Each side is held back in turn, so that a missing wait shows.

Each test runs its body twice, since loading a kernel for the first time may wait for the GPU.
"""

import contextlib
import functools
import gc
import weakref

import numpy as np
import pytest
from gpu_helpers import SHAPE, CuPy, OnlyDLPack, OnlyInterface, Torch, stall_lumat
from numpy.testing import assert_array_equal

import lumat as lm

SIZE = SHAPE[::-1]


@pytest.fixture(params=[Torch, CuPy])
def library(request, gpu):
    return request.param()


@pytest.fixture(params=["default", "side"])
def peer(request, library):
    with library.stream(request.param == "side"):
        yield library
    lm.synchronize()


@pytest.fixture(params=["no_block", "own_stream"])
def scope(request, gpu):
    return lm.Stream(gpu) if request.param == "own_stream" else contextlib.nullcontext()


@pytest.fixture(params=["dlpack", "interface"])
def protocol(request):
    return request.param


def twice(test):
    @functools.wraps(test)
    def run(**fixtures):
        for _ in range(2):
            test(**fixtures)

    return run


def given(array, protocol):
    return array if protocol == "dlpack" else OnlyInterface(array)


def taken(peer, image, protocol):
    return (
        peer.from_dlpack(image)
        if protocol == "dlpack"
        else peer.from_interface(OnlyInterface(image))
    )


def values(array):
    return np.unique(array).tolist()


@twice
def test_we_read_after_their_write_and_before_their_next(peer, scope, protocol):
    array = peer.full(1)
    peer.stall()
    array += 1
    image = lm.asimage(given(array, protocol))
    assert image.ptr == peer.pointer(array)
    with scope:
        first = lm.invert(image)
    # The image is kept, and their work goes on.
    peer.stall()
    array += 1
    with scope:
        stall_lumat(image)
        second = lm.invert(image)
    array += 1
    assert (values(first.numpy()), values(second.numpy())) == ([253], [252])


@twice
def test_they_read_after_our_write_to_their_array(peer, scope, protocol):
    array = peer.full(1)
    with scope:
        source = lm.full(SIZE, 5, device="cuda")
        stall_lumat(source)
        lm.invert(source, out=given(array, protocol))
    assert values(peer.numpy(array + 1)) == [251]


@twice
def test_they_read_our_image_after_each_write(peer, scope, protocol):
    with scope:
        image = lm.full(SIZE, 1, device="cuda")
        stall_lumat(image)
        image += 1
    array = taken(peer, image, protocol)
    assert peer.pointer(array) == image.ptr
    first = array + 0
    peer.stall()
    second = array + 0
    with scope:
        image += 1
        stall_lumat(image)
        image += 1
    third = array + 0
    assert [values(peer.numpy(it)) for it in (first, second, third)] == [[2], [2], [4]]


@twice
def test_exported_memory_is_not_reused_while_they_read_it(library, protocol):
    image = lm.full(SIZE, 1, device="cuda")
    array = taken(library, image, protocol)
    lm.synchronize()
    # On a stream that the hand-over never heard of.
    with library.stream(True):
        library.stall()
        copy = array + 0
        del image, array
        others = [lm.full(SIZE, 9, device="cuda") for _ in range(4)]
        assert values(library.numpy(copy)) == [1]
    assert values(others[0].numpy()) == [9]


@twice
def test_imported_memory_is_released_once_our_work_is_done(peer, protocol):
    array = peer.full(1)
    alive = weakref.ref(array)
    with lm.Stream():
        stall_lumat()
        result = lm.invert(given(array, protocol))
    del array
    with peer.stream(True):
        others = [peer.full(9) for _ in range(4)]
    assert values(result.numpy()) == [254]
    lm.synchronize()
    gc.collect()
    assert alive() is None and len(others) == 4


@twice
def test_an_unknown_library_hands_over_through_the_protocol(peer, scope):
    array = peer.full(1)
    peer.stall()
    array += 1
    with scope:
        assert values(lm.invert(OnlyDLPack(array)).numpy()) == [253]


@twice
def test_preprocess_fills_their_tensor_on_their_stream(peer):
    frame, tensor = peer.full(0, (*SHAPE, 3)), peer.full(-1, (1, 3, 64, 64), "float16")
    # Loading a kernel takes longer than the stall.
    lm.preprocess(frame, out=tensor)
    frame += 1
    peer.stall()
    frame += 254
    result, (placement,) = lm.preprocess(frame, out=tensor, fill=0)
    assert result is tensor and placement.padding == (0, 8)
    # The call only queued its work, behind the stall.
    assert not lm.asstream(peer.current_stream()).is_done()
    expected = np.zeros((1, 3, 64, 64))
    expected[:, :, 8:56] = 2
    assert_array_equal(peer.numpy(tensor * 2), expected)
    assert_array_equal(
        peer.numpy(peer.from_dlpack(lm.preprocess(frame, size=(64, 64), fill=0)[0]) * 2),
        expected,
    )


def test_their_stream_serves_as_a_block(peer):
    stream = lm.asstream(peer.current_stream())
    with stream:
        image = lm.full(SIZE, 3, device="cuda")
        assert lm.Stream.current() == stream
    assert values(image.numpy()) == [3]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32", "float64"])
def test_views_keep_their_strides_both_ways(library, protocol, dtype):
    picture = np.random.default_rng(3).integers(0, 99, (9, 11, 3)).astype(dtype)
    view = lm.asimage(picture).to("cuda")[2:7, 1:8]
    array = taken(library, view, protocol)
    assert_array_equal(library.numpy(array), picture[2:7, 1:8])
    back = lm.asimage(given(array[1:, 2:], protocol))
    assert back.pitch == view.pitch
    assert_array_equal(back.numpy(), picture[3:7, 3:8])


def test_permuted_arrays_are_read_and_filled_through_copies(library):
    picture = np.random.default_rng(4).integers(0, 255, (9, 11, 3), np.uint8)
    planes = library.from_dlpack(
        lm.asimage(picture.transpose(2, 0, 1).reshape(27, 11).copy()).to("cuda")
    )
    permuted = planes.reshape(3, 9, 11).swapaxes(0, 1).swapaxes(1, 2)
    with library.stream(True):
        whole = library.full(0, (1, 9, 13, 3), "float32")
        library.stall()
        lm.preprocess(permuted, out=whole[:, :, :11].swapaxes(2, 3).swapaxes(1, 2), scale=1)
        assert_array_equal(library.numpy(whole)[0], np.pad(picture, [(0, 0), (0, 2), (0, 0)]))
    nothing, _ = lm.preprocess(permuted, [], size=(4, 4))
    assert tuple(library.from_dlpack(nothing).shape) == (0, 3, 4, 4)


def test_layouts_that_are_no_images_are_not_viewed(library, protocol):
    array = library.full(1, (8, 8, 3))
    refused = [
        array[:, ::2],
        array.swapaxes(0, 1),
        array[..., 1],
        library.module.broadcast_to(array[:1], (8, 8, 3)),
    ]
    for view in refused + ([array[..., ::-1], array[::-1]] if isinstance(library, CuPy) else []):
        with pytest.raises(ValueError, match="cannot be used where it lies"):
            lm.asimage(given(view, protocol), copy=False)
    with pytest.raises(ValueError, match="at least one pixel"):
        lm.asimage(given(array[:0], protocol))
    with pytest.raises(TypeError, match="int64"):
        lm.asimage(given(library.full(1, dtype="int64"), protocol))


def test_an_array_that_names_no_stream_follows_the_legacy_one(gpu):
    cupy = CuPy()
    array = cupy.full(0)
    image = lm.asimage(OnlyInterface(array, stream=None))
    for value in [1, 2]:
        cupy.stall()
        array += 1
        with cupy.stream(is_side=True):
            assert values(lm.invert(image).numpy()) == [255 - value]


def test_a_false_interface_is_refused(gpu):
    image, host = lm.zeros((8, 8), device=gpu), np.zeros((8, 8), np.uint8)
    for changes, cause in [
        ({"data": (host.ctypes.data, False)}, "host pointer"),
        ({"stream": 0}, "stream 0"),
        ({"mask": image}, "masked"),
    ]:
        with pytest.raises(ValueError, match=cause):
            lm.asimage(OnlyInterface(image, **changes))
    with pytest.raises(ValueError, match="read-only"):
        lm.invert(image, out=OnlyInterface(image, data=(image.ptr, True)))
    with pytest.raises(ValueError, match="stream 0"):
        image.__dlpack__(stream=0)
    with pytest.raises(BufferError, match="without a copy"):
        image.__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(ValueError, match="one size and device"):
        lm.add(image, host)
    assert not hasattr(image, "__array_interface__")
    assert not hasattr(lm.asimage(host), "__cuda_array_interface__")


def test_host_tensors_of_torch_are_viewed_or_copied():
    torch = pytest.importorskip("torch")
    tensor = torch.arange(48, dtype=torch.uint8).reshape(3, 4, 4)
    assert lm.asimage(tensor).ptr == tensor.data_ptr()
    assert_array_equal(lm.asimage(tensor.permute(1, 2, 0)).numpy(), tensor.permute(1, 2, 0))
    assert torch.from_dlpack(lm.asimage(tensor)).data_ptr() == tensor.data_ptr()
