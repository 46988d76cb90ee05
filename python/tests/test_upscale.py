"""Upscaling from Python, with trained models."""

import numpy as np
import pytest

import lumat as lm


def test_the_class_and_the_function_give_the_expected_picture(test_data, device):
    folder = test_data / "waifu2x"
    picture = lm.imread(folder / "pictures/girl_128.png").to(device)
    expected = lm.imread(folder / "pictures/girl_128_by_upconv7_art_scale2.0x.png").numpy()
    options = {"model_dir": folder / "original", "mode": "scale"}
    upscale = lm.Upscale(**options)
    found = upscale(picture)
    assert found.device == picture.device
    assert np.abs(found.numpy().astype(int) - expected).max() <= 2
    assert upscale(np.zeros((3, 5, 4), np.uint16)).shape == (6, 10, 4)
    assert np.array_equal(lm.upscale(picture, block_size=80, **options).numpy(), found.numpy())


def test_a_damaged_model_is_named(tmp_path):
    (tmp_path / "a.json").write_text("[{")
    with pytest.raises(ValueError, match=r"a\.json: the model is damaged"):
        lm.Upscale(model=tmp_path / "a.json")
