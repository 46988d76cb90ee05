"""`lm.Records`, and rows of numbers as arguments."""

from __future__ import annotations

import pickle

import numpy as np
import pytest

import lumat as lm

NAMES = ("label", "x", "y", "width", "height", "area", "center_x", "center_y")
MASK = np.uint8([[9, 9, 0, 0, 0, 9], [0, 0, 0, 9, 0, 9]])
ROWS = [[1, 0, 0, 2, 1, 2, 0.5, 0], [2, 5, 0, 1, 2, 2, 5, 0.5], [3, 3, 1, 1, 1, 1, 3, 1]]
DICTIONARIES = [dict(zip(NAMES, row)) for row in ROWS]


def components(device, mask=MASK, **options):
    return lm.connected_components(lm.asimage(mask).to(device), **options)[1]


def test_columns_and_rows(device):
    found = components(device)
    assert (found.names, len(found), found.omitted) == (NAMES, 3, 0)
    assert found.device == lm.asimage(MASK).to(device).device
    assert found["center_x"].tolist() == [0.5, 5, 3]
    assert [found[0], found[np.int64(1)], found[-1]] == DICTIONARIES
    assert list(found) == found.tolist() == DICTIONARIES
    assert found.numpy().tolist() == np.asarray(found).tolist() == ROWS
    found.numpy()[:] = 0
    assert found.numpy().tolist() == ROWS
    with pytest.raises(KeyError, match="no column `z`; there are: label, x"):
        found["z"]
    for index in (3, -4):
        with pytest.raises(IndexError):
            found[index]


def test_none_found(device):
    found = components(device, np.zeros_like(MASK))
    assert not found
    assert (list(found), found.numpy().shape, found["x"].shape) == ([], (0, 8), (0,))


@pytest.mark.parametrize(("mask", "count", "omitted"), [(MASK, 2, 1), (MASK * 0, 0, 0)])
def test_a_pickle_keeps_names_rows_and_the_omitted(device, mask, count, omitted):
    found = components(device, mask, count=2)
    copy = pickle.loads(pickle.dumps(found))
    for records in (found, copy):
        assert (records.names, records.omitted) == (NAMES, omitted)
        assert records.tolist() == DICTIONARIES[:count]
    assert copy.device == "cpu"


def test_a_row_can_slice_an_image(device):
    row = components(device)[1]
    part = MASK[row["y"] : row["y"] + row["height"], row["x"] : row["x"] + row["width"]]
    assert part.tolist() == [[9], [9]]


def test_chosen_rows_are_records(device):
    found = components(device)
    for index, rows in [
        (slice(1, None), [1, 2]),
        (found["area"] > 1, [0, 1]),
        (found["area"] > 9, []),
        (np.argsort(-found["x"]), [1, 2, 0]),
        (np.array([2]), [2]),
    ]:
        assert found[index].tolist() == [DICTIONARIES[row] for row in rows]
    with pytest.raises(TypeError, match="numpy"):
        found[:, 0]


def test_chosen_rows_are_drawn_by_their_names(device):
    found, canvas = components(device), lm.asimage(MASK * 0).to(device)
    for boxes in (found[1:2], found[1], [row for row in found if row["x"] == 5]):
        assert lm.draw_boxes(canvas, boxes, color=1).numpy().tolist() == [[0, 0, 0, 0, 0, 1]] * 2
    with pytest.raises(ValueError, match="nothing more, but these have 8"):
        lm.draw_boxes(canvas, found.numpy())
    with pytest.raises(ValueError, match="row 1 has no number for `y`"):
        lm.draw_points(canvas, [{"x": 1, "y": 1}, {"x": 1}])


def test_a_pipeline_gives_its_records(device):
    pipeline = lm.Pipeline("connected_components | @input | draw_boxes boxes=@components color=1")
    pipeline = pickle.loads(pickle.dumps(pipeline))
    np.testing.assert_array_equal(pipeline(lm.asimage(MASK).to(device)).numpy(), MASK // 9)
    assert pipeline.results["components"].tolist() == DICTIONARIES


SHIFT = [[1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    "matrix",
    [SHIFT, tuple(map(tuple, SHIFT)), np.float32(SHIFT), np.asfortranarray(SHIFT, dtype=np.int64)],
)
def test_a_matrix_as_a_value_and_as_it_prints(matrix):
    expected = np.pad(MASK[:, :-1], [(0, 0), (1, 0)])
    np.testing.assert_array_equal(lm.warp_affine(MASK, matrix=matrix).numpy(), expected)
    printed = lm.Pipeline(f"warp_affine matrix={matrix} border=constant")
    np.testing.assert_array_equal(printed(MASK).numpy(), expected)


def test_what_is_no_matrix_or_window():
    with pytest.raises(TypeError, match="kernel: expected real numbers"):
        lm.filter(MASK, kernel=[[1j]])
    with pytest.raises(ValueError, match="at least one number"):
        lm.filter(MASK, kernel=[])
    with pytest.raises(ValueError, match="size: a window is one side"):
        lm.gaussian(MASK, size=5.0)
