"""How any operation is called: keywords, `out=`, `mask=`, documentation and errors."""

import ast
import inspect
import json
import operator
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lumat as lm
from lumat import _stubs

PICTURE = np.random.default_rng(1).integers(0, 256, (19, 33, 3), dtype=np.uint8)


def test_every_operation_of_the_command_line_is_there_and_described():
    listed = subprocess.run(
        [sys.executable, "-m", "lumat", "ops", "--json"],
        capture_output=True,
        check=True,
    )
    for entry in json.loads(listed.stdout):
        operation = getattr(lm, entry["name"])
        assert entry["name"] in lm.__all__
        assert pickle.loads(pickle.dumps(operation)) is operation
        for option in entry["options"]:
            assert option["name"] in inspect.signature(operation).parameters
            assert f"{option['name']}: " in operation.__doc__


def test_the_stubs_are_current():
    written = Path(lm.__file__).with_name("_operations.pyi").read_text()
    assert written == _stubs.text(), "python -m lumat._stubs > python/lumat/_operations.pyi"


def test_options_take_the_values_that_python_users_have():
    expected = lm.Pipeline("convert type=f32 scale=0.5 | resize size=8x4")(PICTURE).numpy()
    for dtype in ["f32", "float32", np.float32, np.dtype("float32")]:
        converted = lm.convert(PICTURE, type=dtype, scale=np.float32(0.5), offset=None)
        for size in [(8, 4), [8, 4], np.array([8, 4]), "8x4"]:
            assert_array_equal(lm.resize(image=converted, size=size).numpy(), expected)
    for other in [(1, 2, 3), [1, 2, 3], np.array([1, 2, 3])]:
        assert_array_equal(lm.add(PICTURE // 2, other=other).numpy(), PICTURE // 2 + [1, 2, 3])
    assert_array_equal(lm.swap_channels(PICTURE, order=(2, 0)).numpy(), PICTURE[..., [2, 0]])


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: lm.resize(PICTURE, sise=(4, 4)), TypeError, "no keyword `sise`.*size"),
        (lambda: lm.resize(PICTURE, (4, 4)), TypeError, "options by keyword"),
        (
            lambda: lm.resize(PICTURE, size=(4, -4)),
            ValueError,
            "resize: size: .*width, height",
        ),
        (lambda: lm.resize(PICTURE, size=(4, 4), method="best"), ValueError, "nearest"),
        (
            lambda: lm.resize(PICTURE, size=(4, 4), method=1),
            TypeError,
            "method: .*nearest",
        ),
        (lambda: lm.gray(), TypeError, "needs an image"),
        (lambda: lm.gray(None), TypeError, "needs an image"),
        (lambda: lm.gray("photo.jpg"), TypeError, "not str"),
        (lambda: lm.add(PICTURE), TypeError, "needs `other`"),
        (lambda: lm.add(PICTURE, 1, other=2), TypeError, "two values"),
        (lambda: lm.add(PICTURE, PICTURE[1:]), ValueError, "one size"),
        (lambda: lm.invert(PICTURE, mask=PICTURE[..., 0]), TypeError, "out="),
        (
            lambda: lm.gray(PICTURE, out=np.zeros((3, 3), np.uint8)),
            ValueError,
            "does not fit",
        ),
        (
            lambda: lm.split(PICTURE, out=[np.zeros((19, 33), np.uint8)]),
            ValueError,
            "3 output",
        ),
        (lambda: lm.Pipeline("gray | treshold"), ValueError, "threshold"),
        (lambda: lm.empty((1 << 25, 1 << 25)), MemoryError, str(1 << 50)),
        (lambda: lm.empty((4, 4), device="gpu"), ValueError, "cpu, cuda"),
        (lambda: lm.imread("no such file.png"), FileNotFoundError, "no such file"),
        (lambda: lm.imdecode(b"not a picture"), ValueError, "not a PNG"),
    ],
)
def test_mistakes_raise_ordinary_exceptions(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_out_is_filled_given_back_and_takes_the_colour(device):
    image, out = (
        lm.asimage(PICTURE).to(device),
        lm.empty((33, 19), channels=3, device=device),
    )
    assert lm.color(image, to="bgr", out=out) is out
    assert out.color == "bgr"
    assert_array_equal(out.numpy(), PICTURE[..., ::-1])
    with pytest.raises(ValueError, match="part of a bgr"):
        lm.invert(image[:4], out=out[:4])

    planes = tuple(lm.empty((33, 19), device=device) for _ in range(3))
    assert all(given is plane for given, plane in zip(lm.split(image, out=planes), planes))
    assert_array_equal(np.dstack([plane.numpy() for plane in planes]), PICTURE)


def test_out_may_be_an_array_and_hold_video():
    even = PICTURE[:18, :32]
    for color, shape in [
        ("hsv", (18, 32, 3)),
        ("nv12", (27, 32)),
        ("yuyv", (18, 32, 2)),
    ]:
        out = np.zeros(shape, np.uint8)
        assert lm.color(even, to=color, out=out) is out
        assert_array_equal(out, lm.color(even, to=color).numpy())


def test_a_mask_keeps_the_other_pixels(device):
    chosen = PICTURE[..., 0] > 99
    image, mask = lm.asimage(PICTURE).to(device), lm.asimage(chosen).to(device)
    out = lm.invert(image, out=lm.full(image.size, 7, channels=3, device=device), mask=mask)
    assert_array_equal(out.numpy(), np.where(chosen[..., None], ~PICTURE, 7))


@pytest.mark.parametrize("shift", [(0, 0), (1, 0), (0, 1), (-4, -3)])
def test_out_may_overlap_the_inputs(device, shift):
    source = np.s_[5:15, 5:25]
    target = np.s_[5 + shift[0] : 15 + shift[0], 5 + shift[1] : 25 + shift[1]]
    expected = PICTURE.copy()
    expected[target] = ~PICTURE[source]
    for invert in [
        lm.invert,
        lm.Pipeline("invert"),
        lambda it, out: lm.bitwise_xor(
            lm.full(it.size, 255, channels=3, device=device), it, out=out
        ),
    ]:
        image = lm.asimage(PICTURE.copy()).to(device)
        invert(image[source], out=image[target])
        assert_array_equal(image.numpy(), expected)


def test_every_operation_may_write_over_its_input(device):
    # The upscaler would fetch a model.
    names = {entry.name for entry in lm._native.operations()} - {"upscale"}
    operations = [
        it for it in map(vars(lm).get, names) if "out" in inspect.signature(it).parameters
    ]
    assert sum(write_over_inputs(operation, device) for operation in operations) > 400


def write_over_inputs(operation, device):
    """Gives the number of cases whose result fits where their input is."""
    count = 0
    for picture in [
        PICTURE,
        PICTURE[..., 0],
        PICTURE[..., 0].astype(np.uint16),
        PICTURE[..., 0] / 9,
    ]:
        picture = picture.astype(np.float32) if picture.dtype == float else picture
        for top, left in [(0, 0), (1, 0), (0, 3)]:
            image = lm.asimage(picture.copy()).to(device)
            source, target = image[:16, :28], image[top : top + 16, left : left + 28]
            others = [it for it in inspect.signature(operation).parameters if it == "other"]
            keywords = {it: target for it in others}
            try:
                expected = operation(source, **keywords)
            except (TypeError, ValueError):
                break  # It needs more, or other pixels.
            if (
                isinstance(expected, lm.Image)
                and expected.shape == target.shape
                and expected.dtype == target.dtype
                and expected.color == target.color
            ):
                operation(source, out=target, **keywords)
                assert_array_equal(target.numpy(), expected.numpy(), str(operation))
                count += 1
    return count


def test_scalars_read_like_a_sequence_and_serve_as_operands(device):
    image = lm.asimage(PICTURE).to(device)
    mean, deviation = lm.mean_stddev(image)
    assert len(mean) == 3 and list(mean) == pytest.approx(PICTURE.mean((0, 1)))
    assert np.asarray(deviation) == pytest.approx(PICTURE.std((0, 1)))
    assert float(lm.mean_stddev(lm.split(image)[2])[0]) == mean[-1]
    centred = lm.subtract(image, mean, type="f32").numpy()
    assert np.abs(centred.mean((0, 1))).max() < 1e-4


def test_pipelines_have_inputs_and_results_and_pickle(device):
    image = lm.asimage(PICTURE).to(device)
    made = lm.Pipeline("absdiff other=@Back | mean_stddev | gray", back=lm.invert(image))
    for pipeline in [made, pickle.loads(pickle.dumps(made))]:
        difference = lm.absdiff(image, lm.invert(image))
        assert_array_equal(pipeline(image).numpy(), lm.gray(difference).numpy())
        assert list(pipeline.results["mean"]) == list(lm.mean_stddev(difference)[0])
        assert repr(pipeline) == f"lumat.Pipeline({str(made)!r})"


def test_what_remembers_frames_pickles_by_its_options(device):
    dark, bright = (lm.full((4, 4), value, device=device) for value in (0, 200))
    for options, second in [({"alpha": 0.25}, 50), ({}, 10)]:
        average = lm.RunningAverage(**options)
        average(dark)
        copy = pickle.loads(pickle.dumps(average))
        assert average(bright).numpy()[0, 0] == pytest.approx(second)
        copy(dark)
        assert copy(bright).numpy()[0, 0] == pytest.approx(second)


def test_preprocess_takes_lists_batches_and_boxes(device):
    image = lm.asimage(PICTURE).to(device)
    tensor, (whole, half) = lm.preprocess([image, image[:, :16]], size=(66, 66))
    assert (tensor.shape, tensor.dtype, tensor.device) == (
        (2, 3, 66, 66),
        np.float32,
        image.device,
    )
    assert (whole.scale, whole.padding, half.resized) == ((2, 2), (0, 14), (56, 66))
    assert whole.to_source(66, 14) == (33, 0)

    boxes, placements = lm.preprocess(
        image, np.array([[0, 0, 33, 19], [0, 0, 16, 19]]), size=(66, 66)
    )
    assert_array_equal(boxes.numpy(), tensor.numpy())
    assert placements[1].source == (0, 0, 16, 19)
    assert lm.preprocess(image, [(1, 1, 2, 2)] * 2, out=tensor)[0] is tensor

    out = np.zeros((2, 3, 19, 33), np.float16)
    lm.preprocess(np.stack([PICTURE, ~PICTURE]), out=out, scale=1)
    assert_array_equal(out, np.stack([PICTURE, ~PICTURE]).transpose(0, 3, 1, 2))


def test_preprocess_fills_permuted_and_padded_tensors():
    whole = np.zeros((1, 19, 40, 3), np.float32)
    lm.preprocess(PICTURE, out=whole[:, :, :33].transpose(0, 3, 1, 2), scale=1)
    assert_array_equal(whole[0], np.pad(PICTURE, [(0, 0), (0, 7), (0, 0)]))
    repeated = np.lib.stride_tricks.as_strided(whole, (2, 3, 6, 8), (0, 192, 32, 4))
    with pytest.raises(ValueError, match="read-only or broadcast"):
        lm.preprocess([PICTURE, ~PICTURE], out=repeated)


def test_preprocess_of_no_boxes_is_a_tensor_of_no_items(device):
    image, none = lm.asimage(PICTURE).to(device), np.zeros((0, 4))
    tensor, placements = lm.preprocess(image, none, size=(8, 6), type="f16")
    copy = pickle.loads(pickle.dumps(tensor))
    assert (placements, copy.device, copy.dtype) == ([], image.device, np.float16)
    assert tensor.shape == copy.numpy().shape == (0, 3, 6, 8)
    out = np.zeros((4, 3, 6, 8), np.float32)
    for empty in (out[:0], tensor):
        assert lm.preprocess(image, none, out=empty) == (empty, [])
    with pytest.raises(ValueError, match="has no items"):
        lm.preprocess(image, out=tensor)
    with pytest.raises(TypeError, match="not list"):
        lm.preprocess(image, none, out=[])
    with pytest.raises(ValueError, match="at least one image"):
        lm.preprocess(image, none, out=out)


def test_preprocess_takes_boxes_as_a_detector_gives_them():
    def sources(images, boxes):
        return [it.source for it in lm.preprocess(images, boxes, size=(8, 8))[1]]

    found = np.array([[2.3, 1.6, 10.4, 5.2], [-4, 15, 9, 30], [32.8, 3, 0.1, 0.1]], np.float32)
    expected = [(2, 2, 11, 5), (0, 15, 5, 4), (32, 3, 1, 1)]
    assert sources(PICTURE, found) == expected
    assert sources([PICTURE] * 3, [found[:1], [], found[1:]]) == expected
    for box in [(33, 0, 5, 5), (0, 0, -1, 5), (np.nan, 0, 5, 5)]:
        with pytest.raises(ValueError, match="covers nothing"):
            sources(PICTURE, [box])
    (placement,) = lm.preprocess(PICTURE, size=(66, 66))[1]
    assert_array_equal(
        placement.to_source(np.array([0, 66]), np.array([14, 52])), [[0, 33], [0, 19]]
    )


def test_the_native_stubs_have_every_public_member_and_operator():
    stubs = ast.parse((Path(lm.__file__).parent / "_native.pyi").read_text())
    declared = {
        node.name: {getattr(it, "name", None) or it.target.id for it in node.body}
        for node in stubs.body
        if isinstance(node, ast.ClassDef) and not node.name.endswith("Error")
    }
    shared = declared.pop("_Array")
    for name, members in declared.items():
        real = vars(getattr(lm._native, name))
        needed = {it for it in real if not it.startswith("_") or it in vars(operator)}
        assert needed - set(vars(object)) - {"__delitem__"} <= members | shared, name
        assert members <= set(real), name
