"""Images as Python objects, and their exchange with NumPy."""

import copy
import gc
import operator
import pickle
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lumat as lm

PICTURE = np.random.default_rng(2).integers(0, 256, (18, 32, 3), dtype=np.uint8)
TYPES = ["uint8", "int8", "uint16", "int16", "int32", "float16", "float32", "float64"]


@pytest.mark.parametrize("dtype", TYPES)
def test_arrays_go_in_and_out_without_a_copy(dtype):
    for shape in [(5, 7), (5, 7, 2), (5, 7, 3), (5, 7, 4)]:
        array = np.arange(np.prod(shape)).reshape(shape).astype(dtype)[1:, 2:6]
        image = lm.asimage(array)
        assert (image.ptr, image.pitch, image.is_continuous) == (
            array.ctypes.data,
            array.strides[0],
            False,
        )
        assert (image.size, image.shape, image.dtype) == (
            (4, 4),
            array.shape,
            array.dtype,
        )
        for back in [image.numpy(), np.asarray(image), np.from_dlpack(image)]:
            assert np.shares_memory(back, array)
            assert_array_equal(back, array)


def unaligned():
    return np.frombuffer(bytes(range(97)), np.uint16, offset=1).reshape(4, 4, 3)


@pytest.mark.parametrize(
    "array",
    [
        PICTURE[..., ::-1],
        PICTURE[::-1],
        PICTURE[:, ::2],
        PICTURE[..., 1],
        PICTURE.transpose(1, 0, 2),
        np.asfortranarray(PICTURE),
        np.broadcast_to(PICTURE[:1], PICTURE.shape),
        PICTURE.astype(">u2"),
        unaligned(),
    ],
)
def test_other_layouts_are_copied_for_reading_and_refused_for_writing(array):
    assert_array_equal(lm.invert(array).numpy(), ~array)
    with pytest.raises(ValueError, match="cannot be used where it lies"):
        lm.asimage(array, copy=False)
    with pytest.raises(ValueError, match="cannot be used where it lies"):
        lm.invert(np.zeros(array.shape, array.dtype.name), out=array)


@pytest.mark.parametrize(
    ("array", "error", "cause"),
    [
        (np.zeros((0, 4), np.uint8), ValueError, "at least one pixel"),
        (np.zeros((3, 8, 8), np.uint8), ValueError, "1 to 4 channels"),
        (np.zeros((), np.uint8), ValueError, "shape"),
        (np.zeros((4, 4), np.int64), TypeError, "int64"),
        (np.zeros((4, 4), object), TypeError, "object"),
        ([[1, 2], [3, 4]], TypeError, "not list"),
        ("picture.png", TypeError, "imread"),
        (np.ma.masked_less(PICTURE, 9), ValueError, "masked"),
    ],
)
def test_what_is_no_image_is_refused(array, error, cause):
    with pytest.raises(error, match=cause):
        lm.asimage(array)


def test_read_only_arrays_stay_read_only():
    array = PICTURE.copy()
    array.flags.writeable = False
    image = lm.asimage(array)
    assert not image[1:].numpy().flags.writeable
    for write in [
        lambda: image.fill(0),
        lambda: lm.invert(PICTURE, out=array),
        lambda: operator.iadd(image, 1),
    ]:
        with pytest.raises(ValueError, match="read-only"):
            write()
    with pytest.raises(BufferError, match="read-only"):
        image.__dlpack__()
    assert_array_equal(array, PICTURE)


class Producer:
    """An array of a library that has DLPack alone, from before version 1 or not."""

    def __init__(self, array, is_old):
        self.array, self.is_old = array, is_old

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **keywords):
        if self.is_old and "max_version" in keywords:
            raise TypeError("unexpected keyword argument")
        return self.array.__dlpack__(**keywords)


@pytest.mark.parametrize("is_old", [False, True])
def test_memory_lives_as_long_as_its_last_user_and_no_longer(is_old):
    array = PICTURE.copy()
    alive = weakref.ref(array)
    view = lm.from_dlpack(Producer(array, is_old))[2:]
    back, unused = np.from_dlpack(Producer(view, is_old)), view.__dlpack__()
    del array, view
    gc.collect()
    assert_array_equal(back, PICTURE[2:])
    del back
    assert alive() is not None
    del unused
    assert alive() is None


def test_slices_are_views(device):
    image, expected = lm.asimage(PICTURE.copy()).to(device), PICTURE.copy()
    view = image[2:-3, 5:][1:, :9, :]
    assert (view.size, view.ptr - image.ptr, view.pitch) == ((9, 12), 3 * 96 + 15, 96)
    view.fill((1, 2, 3))
    expected[3:15, 5:14] = (1, 2, 3)
    image[:2, ...] = 300
    expected[:2] = 255
    image[-4:, -4:] = PICTURE[:4, :4]
    expected[-4:, -4:] = PICTURE[:4, :4]
    assert_array_equal(image.numpy(), expected)
    for index in [
        np.s_[::2],
        np.s_[3],
        np.s_[..., 0],
        np.s_[:, :, :2],
        np.s_[:, :, :, :],
    ]:
        with pytest.raises(TypeError, match="sliced as"):
            image[index]
    with pytest.raises(ValueError, match="empty"):
        image[5:5]


def test_operators_saturate(device):
    a, b = PICTURE.astype(float), PICTURE[::-1].astype(float) + 1
    b[b == 256] = 1
    first, second = (lm.asimage(it.astype(np.uint8)).to(device) for it in (a, b))
    for function in [operator.add, operator.sub, operator.mul, operator.truediv]:
        for given, exact in [
            ((first, second), (a, b)),
            ((first, 4), (a, 4)),
            ((200, second), (200, b)),
        ]:
            assert_array_equal(function(*given).numpy(), np.rint(function(*exact)).clip(0, 255))
    assert_array_equal(((first > 99) & ~(first == second)).numpy(), ((a > 99) & (a != b)) * 255)
    assert_array_equal((first >> 2).numpy(), PICTURE >> 2)
    assert operator.iadd(first, (0, 0, 255)) is first
    assert first.numpy()[..., 2].min() == 255
    assert first != None
    with pytest.raises(ValueError, match="neither true nor false"):
        bool(first)


def test_an_array_on_the_left_defers_to_the_image():
    assert_array_equal(
        (PICTURE - lm.asimage(~PICTURE)).numpy(),
        (2 * PICTURE.astype(int) - 255).clip(0),
    )


def test_new_images_are_as_asked(device):
    image = lm.full((5, 3), (1, 2, 3.5), dtype=np.float32, color="bgr", device=device, pitch=64)
    assert repr(image) == f"<lumat.Image 5x3 bgr f32 on {image.device}, pitch 64>"
    assert_array_equal(image.numpy(), np.broadcast_to([1, 2, 3.5], (3, 5, 3)))
    assert image.to(device) is image and image.copy().is_continuous
    assert not lm.zeros((5, 3), channels=4, device=device).numpy().any()
    assert lm.full((5, 3), (1, 2, 3, 4)).color == "rgba"
    assert image.reshape((15, 3), 1).shape == (3, 15)
    with pytest.raises(ValueError, match="3 channel"):
        lm.empty((5, 3), channels=2, color="rgb")


@pytest.mark.parametrize("color", ["nv12", "i420"])
def test_video_comes_stacked_or_as_planes(color):
    video = lm.color(PICTURE, to=color, matrix="bt709")
    stacked, expected = video.numpy(), lm.color(video, to="rgb").numpy()
    planes = tuple(video.plane(index).numpy().copy() for index in range(2 + (color == "i420")))
    assert stacked.shape == video.shape == (27, 32)
    for given in [stacked, planes]:
        image = lm.asimage(given, color, matrix="bt709")
        assert_array_equal(lm.color(image, to="rgb").numpy(), expected)
        assert_array_equal(image[2:].numpy()[:16], stacked[2:18])
    with pytest.raises(ValueError, match="plane 1"):
        lm.asimage((planes[0], *(plane[1:] for plane in planes[1:])), color)


def test_images_pickle_and_copy_with_their_format(device):
    picture = lm.asimage(PICTURE[:17, :31]).to(device)
    made = [
        lm.color(picture, to=color, **({"range": "full"} if color != "hsv" else {}))
        for color in ["hsv", "nv12", "yuyv"]
    ]
    for image in [*made, picture[3:, 4:], lm.swap_channels(picture, order=(0, 1))]:
        for back in [pickle.loads(pickle.dumps(image)), copy.deepcopy(image)]:
            assert (back.size, back.color, back.range, back.device) == (
                image.size,
                image.color,
                image.range,
                image.device,
            )
            assert back.ptr != image.ptr
            for index in range(1 + (image.color == "nv12")):
                assert_array_equal(back.plane(index).numpy(), image.plane(index).numpy())


def test_notebooks_get_the_picture(device):
    image = lm.asimage(PICTURE).to(device)
    for form in [
        image,
        lm.color(image, to="bgr"),
        lm.convert(image, type="f32", scale=1 / 255),
    ]:
        assert_array_equal(lm.imdecode(form._repr_png_()).numpy(), PICTURE)
    assert lm.imdecode(lm.zeros((6400, 40), device=device)._repr_png_()).size == (
        1600,
        10,
    )
    assert lm.zeros((4, 4), channels=2, device=device)._repr_png_() is None


def test_files_round_trip(device, tmp_path):
    lm.imwrite(tmp_path / "a.png", lm.asimage(PICTURE[..., ::-1], "bgr").to(device))
    assert_array_equal(lm.imread(tmp_path / "a.png").numpy(), PICTURE)
    encoded = np.frombuffer(lm.imencode(PICTURE, ".bmp"), np.uint8)
    assert_array_equal(lm.imdecode(encoded).numpy(), PICTURE)
    with pytest.raises(ValueError, match="pixels"):
        lm.imread(tmp_path / "a.png", max_pixels=100)


class Convertible:
    def __init__(self, give):
        self.give = give

    def __array__(self, dtype=None, copy=None):
        return self.give()


def test_what_numpy_converts_is_read_but_no_write_is_lost_in_a_copy():
    given = Convertible(PICTURE.copy)
    assert_array_equal(lm.invert(given).numpy(), ~PICTURE)
    with pytest.raises(ValueError, match="only copies"):
        lm.invert(PICTURE, out=given)
    with pytest.raises(ValueError, match="only copies"):
        lm.asimage(given, copy=False)
    with pytest.raises(ValueError, match="only copies"):
        lm.preprocess(PICTURE, out=Convertible(np.zeros((1, 3, 4, 4), np.float32).copy))
    shared = np.zeros_like(PICTURE)
    lm.invert(PICTURE, out=Convertible(lambda: shared))
    assert_array_equal(shared, ~PICTURE)


def test_pillow_pictures_are_read_unless_their_mode_would_be_misread():
    picture = pytest.importorskip("PIL.Image").fromarray(PICTURE)
    assert_array_equal(lm.invert(picture).numpy(), ~PICTURE)
    for mode in ["P", "CMYK", "HSV"]:
        with pytest.raises(ValueError, match=f"mode {mode}"):
            lm.asimage(picture.convert(mode))


def test_booleans_are_masks_and_never_results():
    mask = PICTURE[..., 0] > 99
    assert_array_equal(lm.zeros((32, 18)).fill(7, mask).numpy(), mask * 7)
    with pytest.raises(TypeError, match="bool"):
        lm.threshold(PICTURE[..., 0], value=99, out=mask)


def test_assignment_cannot_change_what_the_channels_mean():
    image = lm.asimage(PICTURE.copy())
    for index in [np.s_[:], np.s_[1:]]:
        with pytest.raises(ValueError, match="convert the colour"):
            image[index] = lm.color(PICTURE, to="bgr")[index]
    image[:] = PICTURE[::-1]
    assert_array_equal(image.numpy(), PICTURE[::-1])


def test_operators_leave_other_objects_their_turn():
    class Other:
        def __radd__(self, image):
            return "mine"

    image = lm.asimage(PICTURE)
    assert image + Other() == "mine"
    assert (image == Other()) is False


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda a: lm.invert(a, out=a, mask=[1]), TypeError, "invert: mask: expected"),
        (lambda a: lm.split(a, out=[]), TypeError, "one for each output"),
        (lambda a: lm.split(a, out=a), TypeError, "one for each output"),
        (lambda a: lm.add(a, 2**2000), OverflowError, "add: other"),
        (lambda a: lm.resize(a, size={640, 360}), ValueError, "width, height"),
    ],
)
def test_errors_name_the_argument_at_fault(call, error, cause):
    with pytest.raises(error, match=cause):
        call(lm.asimage(PICTURE.copy()))


def test_a_generator_is_a_batch():
    tensor, _ = lm.preprocess((PICTURE[top:] for top in range(3)), size=(4, 4))
    assert tensor.shape == (3, 3, 4, 4)


def test_every_result_can_leave_a_worker_process(device):
    image = lm.asimage(PICTURE).to(device)
    mean, _ = lm.mean_stddev(image)
    tensor, placements = lm.preprocess(image, [(2, 4, 20, 10)], size=(10, 10), fit="letterbox")
    back = pickle.loads(pickle.dumps((mean, tensor, placements)))
    assert back[0] == mean == mean.tolist() and mean != [0, 0, 0]
    assert back[1].device == tensor.device
    assert_array_equal(back[1].numpy(), tensor.numpy())
    assert back[2] == placements
    assert back[2][0].to_source(10, 7) == (22, 14)
