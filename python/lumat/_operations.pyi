# Written by `python -m lumat._stubs`.
# fmt: off
# ruff: noqa
from collections.abc import Iterable, Sequence
from typing import Any

from ._native import Descriptors, Image, Placement, Records, Scalars, Tensor
from ._types import Box, Boxes, DType, ImageLike, Numbers, Path, Rows, Size, Text

__all__ = ['abs', 'absdiff', 'adaptive_threshold', 'add', 'add_weighted', 'affine_map',
    'align_photo', 'AlignPhoto', 'alpha_composite', 'bilateral', 'bitwise_and', 'bitwise_not',
    'bitwise_or', 'bitwise_xor', 'blend', 'box_filter', 'canny', 'canny_from_gradients',
    'cart_to_polar', 'cascade', 'Cascade', 'clahe', 'clip_depth', 'color', 'color_depth',
    'color_disparity', 'color_flow', 'colormap', 'column_sum', 'compare', 'connected_components',
    'convert', 'convolve', 'count_nonzero', 'crop', 'decimate_depth', 'demosaic', 'depth_to_points',
    'DepthToPoints', 'dft', 'dilate', 'disparity_bilateral', 'disparity_from_x16',
    'disparity_to_depth', 'disparity_to_points', 'disparity_to_x16', 'distance_transform', 'divide',
    'draw_boxes', 'draw_circles', 'draw_lines', 'draw_points', 'equalize', 'erode', 'exp',
    'expression', 'fast', 'Fast', 'fill_depth', 'fill_disparity', 'filter', 'find_homography',
    'flip', 'flow_dense_lk', 'FlowDenseLk', 'flow_farneback', 'FlowFarneback', 'flow_from_kitti',
    'flow_sparse_lk', 'FlowSparseLk', 'flow_to_kitti', 'flow_tvl1', 'FlowTvl1', 'gamma', 'gaussian',
    'gemm', 'good_features', 'gray', 'group_boxes', 'harris', 'histogram', 'hog', 'Hog',
    'hog_descriptor', 'hough_circles', 'hough_lines', 'hough_segments', 'in_range', 'integral',
    'interpolate_frames', 'invert', 'kernel', 'laplacian', 'log', 'luma', 'lut', 'magnitude',
    'magnitude_squared', 'match_descriptors', 'match_template', 'max', 'mean_shift', 'mean_stddev',
    'median', 'merge', 'min', 'min_eigenvalue', 'min_max', 'mog', 'Mog', 'mog2', 'Mog2', 'moments',
    'morphology', 'multiply', 'multiply_spectra', 'nl_means', 'norm', 'norm_diff', 'normalize',
    'normals', 'orb', 'Orb', 'otsu', 'otsu_level', 'pad', 'perspective_map', 'phase',
    'polar_to_cart', 'pow', 'premultiply', 'preprocess', 'project_points', 'pyr_down', 'pyr_up',
    'rect_stddev', 'reduce', 'remap', 'remove_speckles', 'resize', 'rotate', 'row_sum',
    'running_average', 'RunningAverage', 'scale_add', 'scharr', 'separable', 'shift_left',
    'shift_right', 'sobel', 'solarize', 'spatial_filter', 'split', 'split_infrared', 'sqrt',
    'square', 'stereo_bm', 'StereoBm', 'stereo_sgm', 'StereoSgm', 'subtract', 'sum',
    'suppress_boxes', 'swap_channels', 'tag', 'temporal_filter', 'TemporalFilter', 'threshold',
    'track_corners', 'TrackCorners', 'transform_points', 'transpose', 'undistort', 'Undistort',
    'upscale', 'Upscale', 'warp_affine', 'warp_perspective']

def abs(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives each sample's absolute value, in the same format.

    The lowest value of a signed integer type becomes its highest. Equal to OpenCV's `abs`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def absdiff(image: ImageLike, other: ImageLike | Numbers, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the absolute difference from an image or a constant, in the same format.

    Integers saturate, and constants are taken as in `add`. Equal to OpenCV's `absdiff`, except
    that it first clips a whole constant to the type: for u8 it takes -5 as 0.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def adaptive_threshold(image: ImageLike, *, size: int | Size = 11, offset: float = 0, method: str = 'mean', inverse: bool = False, max: float | None = None, border: str = 'replicate', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives `max` where a sample is above the mean of its window less `offset`, and 0 elsewhere.
    The result has the same format.

    As OpenCV's `adaptiveThreshold`, for any type and channels; integer means are rounded first.
    It is equal to that, except where a mean lies within 1e-4 of a half. Integers give the same
    result on both devices. A side is at most 1023, or 4095 for `gaussian`.

    Args:
        size: The window, with odd sides.
        offset: How far below the mean the level lies. OpenCV calls it `C`. For integers it is
            rounded up, or down with `inverse`.
        method: How the window is weighed. One of: mean, gaussian.
        inverse: Give 0 above the level, and `max` elsewhere.
        max: What is written. Unset, it is full scale: 255 for u8, and 1 for floats.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a `constant` border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def add(image: ImageLike, other: ImageLike | Numbers, *, type: DType | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Adds an image or a constant to every channel, alpha included.

    The result has the image's format, or the given `type`. Integers round half to even and
    saturate, and a constant need not fit the image's type. Equal to OpenCV's `add`, except with
    a fractional constant for f16 or a large i32, where OpenCV loses precision.

    Args:
        type: The result's sample type. Unset, it is the one that both inputs have. One of: u8, i8,
            u16, i16, i32, f16, f32, f64.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def add_weighted(image: ImageLike, other: ImageLike | Numbers, *, alpha: float = 0.5, beta: float = 0.5, gamma: float = 0, type: DType | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives `image * alpha + other * beta + gamma`, rounded once.

    The result has the image's format, or the given `type`. Within 1 of OpenCV's `addWeighted`,
    or for floats within the rounding of the products and of `gamma`.

    Args:
        alpha: The image's weight.
        beta: The weight of `other`.
        gamma: What is added to the sum.
        type: The result's sample type. Unset, it is the one that both inputs have. One of: u8, i8,
            u16, i16, i32, f16, f32, f64.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def affine_map(image: ImageLike, *, matrix: Rows | None = None, size: Size | None = None, inverse: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Builds the map with which `remap` gives exactly the pixels of `warp_affine`.

    The output is two channels of f32, x and y, on the image's device. The image's pixels are
    not read.

    Args:
        matrix: Two rows of three numbers.
        size: The size of the map, if it is not the image's.
        inverse: The matrix goes from the output to the image.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def align_photo(image: ImageLike, reference: ImageLike, *, count: int = 2000, ratio: float = 0.8, threshold: float = 3, min_inliers: int = 10) -> tuple[Image, Records, Scalars]:
    r"""Warps a photo so that it lies over `reference`, at that one's size.

    This is `orb` on both, `match_descriptors`, `find_homography` and `warp_perspective`. It suits a
    flat subject, or photos taken from one spot, and waits for the homography.

    Args:
        count: The most features of each photo.
        ratio: The ratio of `match_descriptors`.
        threshold: The greatest error of an inlier, in pixels of the reference.
        min_inliers: With fewer inliers it fails. Any four matches agree, and a few more by chance.
    """

class AlignPhoto:
    r"""Warps a photo so that it lies over `reference`, at that one's size.

    This is `orb` on both, `match_descriptors`, `find_homography` and `warp_perspective`. It suits a
    flat subject, or photos taken from one spot, and waits for the homography.

    Args:
        count: The most features of each photo.
        ratio: The ratio of `match_descriptors`.
        threshold: The greatest error of an inlier, in pixels of the reference.
        min_inliers: With fewer inliers it fails. Any four matches agree, and a few more by chance.
    """
    def __init__(self, *, count: int = 2000, ratio: float = 0.8, threshold: float = 3, min_inliers: int = 10) -> None: ...
    def __call__(self, image: ImageLike, reference: ImageLike) -> tuple[Image, Records, Scalars]: ...
    def reset(self) -> None: ...

def alpha_composite(image: ImageLike, other: ImageLike | Numbers, *, operator: str = 'over', premultiplied: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Composites an image of four channels, alpha last, with another or with one colour.

    The result has the same format, and its colours are multiplied by its alpha: `over` gives
    `a * A + (1 - a) * b * B`, and the alpha `a + (1 - a) * b`. Over an opaque image, that is
    the finished picture. These are the formulas of NPP, and so of OpenCV's `cuda::alphaComp`,
    which has no CPU form to compare with. Integers are within 1 of the formula's value.

    Args:
        operator: How the two are combined. One of: over, in, out, atop, xor, plus.
        premultiplied: Whether the inputs' colours are multiplied by their alpha already.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def bilateral(image: ImageLike, *, size: int = 9, sigma_color: float = 50, sigma_space: float = 5, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Smooths an image but keeps its edges, in the same format.

    Each pixel becomes a mean over a round window, in which a neighbour counts less the farther
    it is, and the more it differs: by the sum of the absolute differences of all channels.
    A pixel with a NaN or an infinity stays as it is, and no other pixel sees it.

    Takes any type but i32 and f64. The time grows with the square of `size`. Against OpenCV's
    `bilateralFilter`, u8 is within 1, and f32 within 1e-5 of the image's range. All devices give
    the same result.

    Args:
        size: The window's diameter, up to 255. As in OpenCV an even one counts as the next odd one,
            1 as 3, and 0 as three times `sigma_space`.
        sigma_color: The standard deviation of the weight by difference, in the image's own units.
        sigma_space: The standard deviation of the weight by distance, in pixels.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The pixel of a constant border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def bitwise_and(image: ImageLike, other: ImageLike | Numbers, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Keeps the bits that are also set in an image or a constant. The result has the same format.

    A constant is first rounded and saturated to the image's type. Equal to OpenCV's
    `bitwise_and`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def bitwise_not(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Flips every bit, in the same format.

    Unlike `invert`, this changes alpha too. Equal to OpenCV's `bitwise_not`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def bitwise_or(image: ImageLike, other: ImageLike | Numbers, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Sets the bits that are set in an image or a constant. The result has the same format.

    A constant is first rounded and saturated to the image's type. Equal to OpenCV's
    `bitwise_or`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def bitwise_xor(image: ImageLike, other: ImageLike | Numbers, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Flips the bits that are set in an image or a constant. The result has the same format.

    A constant is first rounded and saturated to the image's type. Equal to OpenCV's
    `bitwise_xor`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def blend(image: ImageLike, other: ImageLike | Numbers, weight: ImageLike | Numbers, other_weight: ImageLike | Numbers, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the weighted mean of two images, in the same format.

    That is `(image * weight + other * other_weight) / (weight + other_weight + 1e-5)`, where
    each weight is one channel of any type, or a constant. Within 1 of OpenCV's `blendLinear`,
    or 4 units in a float's last place.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def box_filter(image: ImageLike, *, size: int | Size = 3, normalize: bool = True, type: DType | None = None, anchor: Numbers | None = None, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the mean or the sum of each pixel's window, in a time that hardly grows with its size.

    As OpenCV's `boxFilter` and `blur`, within 1 level. Integers are summed exactly and alike on
    both devices, except that 16 bits are summed across in f32 where the window has 32768 pixels
    or more. Floats are within 1e-5 of the largest sample, of OpenCV and between devices; NaN and
    infinity touch only the windows that hold them. A side is at most 1023.

    Args:
        size: The window.
        normalize: Divide each sum by the window's area.
        type: The result's sample type. Unset, it is the input's. One of: u8, i8, u16, i16, i32,
            f16, f32, f64.
        anchor: The pixel's place in its window, as `x,y`. Unset, it is the middle.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a `constant` border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def canny(image: ImageLike, *, low: float = 50, high: float = 150, aperture: int = 3, l2: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Finds edges with Canny's method. The result is gray u8: 255 on an edge, and 0 elsewhere.

    An edge is a ridge of the Sobel gradient's magnitude that stays above `low` and somewhere
    passes `high`. It is followed to its end, however long. Of several channels, alpha included,
    each pixel takes the one with the steepest gradient. The image is not blurred first, and its
    border is repeated. The thresholds are in the image's own units: for floats from 0 to 1,
    divide the usual ones by 255.

    For u8 it is equal to OpenCV's `Canny`. Other types are computed in f32, with the same result
    on every device; a gradient that is NaN counts as none. The limit is 2³² pixels, with the
    width rounded up to a multiple of 64.

    Args:
        low: The magnitude that every pixel of an edge exceeds.
        high: The magnitude that some pixel of each edge exceeds. If it is the lesser, the two swap.
        aperture: The side of the Sobel filter: 3, 5 or 7. A step of one level gives a magnitude of
            4, 48 or 640.
        l2: Whether the magnitude is √(dx² + dy²), instead of |dx| + |dy|.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def canny_from_gradients(image: ImageLike, dy: ImageLike, *, low: float = 50, high: float = 150, l2: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Like `canny`, from gradients that are given: the image is the one along x, and `dy`, of the
    same size and format, the one along y.

    For i16 it is equal to the second form of OpenCV's `Canny`. Other types are computed in f32.

    Args:
        low: The magnitude that every pixel of an edge exceeds.
        high: The magnitude that some pixel of each edge exceeds. If it is the lesser, the two swap.
        l2: Whether the magnitude is √(dx² + dy²), instead of |dx| + |dy|.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def cart_to_polar(image: ImageLike, y: ImageLike | None = None, *, degrees: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives each vector's `magnitude` and `phase`, as two channels without a colour.

    The image and `y` have one channel each; without `y`, the image holds both. The result is
    f32, or f64 from i32 and f64. As near to OpenCV's `cartToPolar` as those two operations are,
    except that it finds f64 lengths in f32.

    Args:
        degrees: Gives degrees instead of radians.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def cascade(image: ImageLike, *, model: Path | None = None, scale: float = 1.1, neighbors: int = 3, min_size: int | Size | None = None, max_size: int | Size | None = None) -> Records:
    r"""Finds faces, or whatever a cascade was trained on, as the boxes of `group_boxes`.

    A hit's score is the sum of the last stage, and only the best 65,536 are grouped. The image is u8,
    and colour is turned to gray. Every device gives the same boxes. They are those of OpenCV's
    `CascadeClassifier::detectMultiScale` with the same options, but for a rare hit that
    rounding decides. On a GPU it keeps up to 64 MiB of sums, or 4 to 12 bytes a pixel if that is more.

    Args:
        model: OpenCV's XML file of a Haar or LBP cascade, in its new form or its old one.
        scale: What the window grows by from one size to the next, from 1.01 to 10.
        neighbors: That of `group_boxes`, which OpenCV calls `minNeighbors`.
        min_size: The smallest box.
        max_size: The largest box.
    """

class Cascade:
    r"""Finds faces, or whatever a cascade was trained on, as the boxes of `group_boxes`.

    A hit's score is the sum of the last stage, and only the best 65,536 are grouped. The image is u8,
    and colour is turned to gray. Every device gives the same boxes. They are those of OpenCV's
    `CascadeClassifier::detectMultiScale` with the same options, but for a rare hit that
    rounding decides. On a GPU it keeps up to 64 MiB of sums, or 4 to 12 bytes a pixel if that is more.

    Args:
        model: OpenCV's XML file of a Haar or LBP cascade, in its new form or its old one.
        scale: What the window grows by from one size to the next, from 1.01 to 10.
        neighbors: That of `group_boxes`, which OpenCV calls `minNeighbors`.
        min_size: The smallest box.
        max_size: The largest box.
    """
    def __init__(self, *, model: Path | None = None, scale: float = 1.1, neighbors: int = 3, min_size: int | Size | None = None, max_size: int | Size | None = None) -> None: ...
    def __call__(self, image: ImageLike) -> Records: ...
    def reset(self) -> None: ...

def clahe(image: ImageLike, *, clip: float = 40, tiles: int | Size = 8, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Equalises the histogram around each pixel, with a limit on the contrast. The format stays.

    Each channel goes by itself, and alpha is left as it is. Floats are first clamped to 0 to 1,
    NaN to 0, and rounded to 65536 levels; i32 is refused. Tiles times channels is at most 131072
    for 8 bits, and 512 for more. Equal to OpenCV's `CLAHE`.

    Args:
        clip: How many times its fair share of a tile a level may have. 0 is no limit.
        tiles: The tiles across and down.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def clip_depth(image: ImageLike, *, min: float = 0.1, max: float = 4, unit: float = 0.001, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Sets raw depth to 0 where it lies outside a range of distances, whose ends belong to it.

    Equal to librealsense's `threshold_filter`.

    Args:
        min: The nearest distance to keep, in metres.
        max: The farthest.
        unit: The metres in one count of depth.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def color(image: ImageLike, *, to: str | None = None, matrix: str | None = None, range: str | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Converts an image to another colour, with the same sample type.

    The image knows its own colour, so only the target is named; `tag` corrects a wrong one. Any
    colour goes to any other, through RGB where there is no direct way. Alpha is dropped, kept,
    or added as opaque. Float RGB runs from 0 to 1. A Bayer mosaic is interpolated bilinearly, as
    by `demosaic`; nothing converts to one.

    | Colour | Types | Ranges | Against OpenCV 5, for every u8 triple |
    |---|---|---|---|
    | gray, RGB and BGR, with or without alpha | all | | equal |
    | `ycrcb`, `yuv`, `xyz` | u8, u16, floats | chroma centred on 128, 32768 or 0.5 | equal |
    | `hsv` | u8, floats | u8 hue 0 to 179; float hue in degrees, the rest 0 to 1 | equal; back to RGB within 1 |
    | `hls` | u8, floats | the same, but u8 hue may round to 180 | within 1 |
    | `lab` | u8, floats | L 0 to 100; u8 holds L * 2.55, a + 128, b + 128 | within 3 |
    | `luv` | u8, floats | L 0 to 100; u8 spreads L, u from -134 to 220 and v from -140 to 122 over 0 to 255 | within 1; back to RGB within 2, or 5 for triples that no RGB colour has |
    | `yuv444`, `yuyv`, `uyvy`, `nv12`, `nv21`, `i420` | u8 | by `matrix` and `range` | from RGB within 1 |

    Lab and Luv take RGB as sRGB with D65 white, and clip it to its range both ways. They follow
    the definitions where OpenCV interpolates, so f32 Lab differs from it by up to 0.7, and Luv by
    0.02. These two, HSV and HLS are computed in f32 for every float type.

    Limited-range BT.601 video goes to RGB by librealsense's formula, exactly. Every other
    matrix and range is within 0.53 of the real-valued formula, both ways. Chroma is repeated
    when it is read; 4:2:2 is written with the mean of each pair, and 4:2:0 with the top left of
    each square. Between layouts of one matrix and range, no other value changes.

    Args:
        to: The colour to convert to. Required. One of: none, gray, gray_alpha, rgb, bgr, rgba,
            bgra, hsv, hls, lab, luv, xyz, ycrcb, yuv, yuv444, yuyv, uyvy, nv12, nv21, i420,
            bayer_rggb, bayer_grbg, bayer_gbrg, bayer_bggr.
        matrix: The matrix of a video result. By default that of a video input, or else BT.601. One
            of: bt601, bt709, bt2020.
        range: The range of a video result. By default that of a video input, or else limited. One
            of: limited, full.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def color_depth(image: ImageLike, *, scheme: str = 'jet', min: float | None = None, max: float | None = None, unit: float = 0.001, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Shows raw depth in false colours, as RGB u8, and black where there is none.

    Unless `min` or `max` is set, each colour goes to as many pixels, so its meaning changes from
    frame to frame. This is librealsense's `colorizer`, within 1 level. Every device gives the same
    pixels.

    Args:
        scheme: The colours. One of: jet, classic, white_to_black, black_to_white, bio, cold, warm,
            quantized, pattern, hue.
        min: The distance that takes the first colour, in metres. With `max` alone it is 0.
        max: The distance that takes the last colour. With `min` alone it is 6.
        unit: The metres in one count of depth.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def color_disparity(image: ImageLike, *, min: float | None = None, max: float | None = None, palette: str = 'turbo', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Shows disparity or depth in false colours, as RGB u8, and black where it is NaN or infinite.

    Values outside `min` to `max` take the nearer end's colour, and all take the first if the
    range is empty. A bound that is unset is measured on the device, without waiting for it. Set
    both for video, so that colours keep their meaning. Every device gives the same pixels.

    Args:
        min: The value that takes the first colour. Unset, it is the map's smallest.
        max: The value that takes the last colour. Unset, it is the map's largest.
        palette: The colours. One of: viridis, inferno, magma, plasma, turbo, jet, hot, bone, hsv,
            rainbow, ocean, cool, spring, summer, autumn, winter.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def color_flow(image: ImageLike, *, max: float | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Shows flow on Middlebury's colour wheel, as RGB u8: the hue is the direction, red to the right,
    and the saturation is the length.

    No motion is white. Flow past `max` is darkened, and unknown flow, NaN or over 10⁹, is black.

    Args:
        max: The length in pixels that is fully saturated. Unset, it is the longest, so set it for
            video.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def colormap(image: ImageLike, *, palette: str = 'viridis', min: float = 0, max: float | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Shows one channel of any type in 256 false colours, as RGB u8.

    Samples outside `min` to `max` take the nearer end's colour, and NaN that of `min`. The
    palettes are computed from formulas, and lie within 1 level of OpenCV's `applyColorMap`,
    except for inferno (3), turbo (4), and hot, hsv and rainbow (5, at their corners). For
    colours of your own, see `lut`.

    Args:
        palette: The colours. One of: viridis, inferno, magma, plasma, turbo, jet, hot, bone, hsv,
            rainbow, ocean, cool, spring, summer, autumn, winter.
        min: The sample that takes the first colour.
        max: The sample that takes the last colour. Unset, it is the type's full scale.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def column_sum(image: ImageLike, *, size: int = 3, type: DType = 'f32', anchor: int | None = None, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Sums each pixel with its neighbours in the column: [`box_filter()`] on a window of one
    column, without the division.

    Args:
        size: How many pixels each sum has.
        type: The result's sample type. One of: u8, i8, u16, i16, i32, f16, f32, f64.
        anchor: The pixel's place among them, from 0. Unset, it is the middle.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a `constant` border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def compare(image: ImageLike, other: ImageLike | Numbers, *, relation: str = 'equal', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Compares each sample with that of an image or a constant: 255 where the relation holds, and
    0 elsewhere.

    The result is u8 with the image's channels: gray for one, and otherwise without a colour. An
    integer is compared with a constant exactly, and a float with the nearest one of its type.
    NaN is unequal to everything. Equal to OpenCV's `compare`.

    Args:
        relation: How the image's sample must relate to the other one. One of: equal, not_equal,
            greater, greater_equal, less, less_equal.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def connected_components(image: ImageLike, *, connectivity: int = 8, min_area: int = 1, count: int = 65536) -> tuple[Image, Records]:
    r"""Numbers the connected parts of a mask: one channel of any type, whose background is zero.

    `labels` is gray i32. It has 0 for the background, and counts from 1 in the order in which
    the components first appear, row by row. `components` has a row for each: its `label`, the
    `x`, `y`, `width` and `height` of its box, its `area` in pixels, and its centroid as
    `center_x` and `center_y`. Components past `count` are labelled too, and the list
    counts them as omitted. Every device gives the same result. The image has fewer than 2³¹
    pixels, and fewer than 2³² with its width rounded up to a multiple of 64.

    Equal to OpenCV's `connectedComponentsWithStatsWithAlgorithm` with `CCL_SAUF`, less its row
    for the background. OpenCV's default algorithm numbers the same components in another order.

    Args:
        connectivity: 8 joins pixels that share a side or a corner, and 4 only those that share a
            side.
        min_area: Components of fewer pixels become background, and get no label.
        count: The most rows in `components`, from 1 to 2²⁴.
    """

def convert(image: ImageLike, *, type: DType | None = None, scale: float = 1, offset: float = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives `sample * scale + offset` in another sample type, with the same channels and colour.

    Nothing is scaled unless you ask: u8 to floats from 0 to 1 takes a scale of 1/255. Integers
    round half to even and saturate, and NaN becomes 0. Equal to OpenCV's `convertTo`; with both
    a scale and an offset, within 1 or a float's last place, as the product is rounded first.

    Args:
        type: The result's sample type. Unset, it is the input's. One of: u8, i8, u16, i16, i32,
            f16, f32, f64.
        scale: What each sample is multiplied by.
        offset: What is added after that.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def convolve(image: ImageLike, kernel: ImageLike, *, correlate: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Convolves each channel with `kernel`, one channel of any type and of up to the image's size.

    Only places where the whole kernel fits are given, so each side shrinks by the kernel's less
    1. The result is f64 if the image is f64 or i32, and otherwise f32.

    Large kernels go through spectra, for which a GPU needs cuFFT; up to 256 taps never do there.
    A sample that is not finite then spoils results far from it. Devices agree with each other, and
    with OpenCV's `filter2D`, within 1e-5 of the largest sample times the sum of the taps' magnitudes
    (1e-13 for f64).

    Args:
        correlate: Whether to lay the kernel on the image as it is, and not turned by half a turn.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def count_nonzero(image: ImageLike, mask: ImageLike | None = None) -> Scalars:
    r"""Gives the number of samples that are not zero in each channel, which stays on the device
    until it is read.

    With a mask only the pixels under it count. NaN is not zero. Equal to OpenCV's
    `countNonZero`.
    """

def crop(image: ImageLike, *, rect: Box | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Copies a rectangle of an image, in the same format. A Bayer mosaic gets the pattern that
    starts at the rectangle's corner.

    In a pipeline it costs nothing: the next step reads the rectangle where it is, and sees
    nothing around it. Outside of one, a view does the same. The rectangle must lie within the
    image, and must not split the chroma pairs of subsampled video.

    Args:
        rect: The part to keep, as x, y, width and height.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def decimate_depth(image: ImageLike, *, factor: int = 2, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Shrinks raw depth by a whole factor, passing over pixels that have none.

    A factor of 2 or 3 takes the median of each square, and a larger one the mean, rounded down.
    Squares that stick out are dropped, and zeros then pad each side to a multiple of 4. Equal to
    librealsense's `decimation_filter`.

    Args:
        factor: The side of a square, 1 to 8.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def demosaic(image: ImageLike, *, pattern: str | None = None, method: str = 'bilinear', to: str = 'rgb', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Makes a colour image from a sensor's Bayer mosaic, with the same sample type.

    The image has a Bayer colour, or is one channel and `pattern` is given. Takes any type but i32
    and f64. Integers round and saturate, u8 and u16 with halves going up; floats are not clipped.

    `bilinear` equals OpenCV's `demosaicing` to RGB and BGR, in which the outermost pixels are
    copies of those inside them, and to gray is within 1 for u8 and 2 for u16. `malvar` reflects
    the image at its edges, and so does `bilinear` if a side is below 3, where OpenCV gives black.
    All devices give the same result.

    Args:
        pattern: The pattern of an image that has no Bayer colour, such as one from a file. One of:
            rggb, grbg, gbrg, bggr.
        method: How missing colours are estimated. One of: bilinear, malvar.
        to: The result's colour: any that `color` converts RGB to. One of: none, gray, gray_alpha,
            rgb, bgr, rgba, bgra, hsv, hls, lab, luv, xyz, ycrcb, yuv, yuv444, yuyv, uyvy, nv12,
            nv21, i420, bayer_rggb, bayer_grbg, bayer_gbrg, bayer_bggr.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def depth_to_points(image: ImageLike, *, matrix: Rows | None = None, distortion: Rows | None = None, model: str = 'brown_conrady', unit: float | None = None, missing: str = 'nan', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Turns depth, one channel of u16 or f32, into points: three channels of f32, in metres.

    Depth is z, not the length of the ray. Depth that is not positive and finite gives no point.
    This is librealsense's `pointcloud`, within 1e-5 m. Every device gives the same bits. A side
    has at most 16384 pixels.

    The pixels' rays are computed on the host, which is slow for a lens with distortion. A pipeline
    or a `DepthToPoints` keeps them until the size changes, so use one of those for video.

    Args:
        matrix: The camera matrix: `fx,0,cx;0,fy,cy;0,0,1`.
        distortion: The lens's coefficients, in OpenCV's order. Unset, they are 0.
        model: What the coefficients mean. One of: brown_conrady, fisheye, inverse_brown_conrady,
            modified_brown_conrady, ftheta.
        unit: The metres in a depth of 1. Unset, it is 0.001 for u16 and 1 for f32.
        missing: What a pixel without depth gives. One of: nan, zero.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

class DepthToPoints:
    r"""Turns depth, one channel of u16 or f32, into points: three channels of f32, in metres.

    Depth is z, not the length of the ray. Depth that is not positive and finite gives no point.
    This is librealsense's `pointcloud`, within 1e-5 m. Every device gives the same bits. A side
    has at most 16384 pixels.

    The pixels' rays are computed on the host, which is slow for a lens with distortion. A pipeline
    or a `DepthToPoints` keeps them until the size changes, so use one of those for video.

    Args:
        matrix: The camera matrix: `fx,0,cx;0,fy,cy;0,0,1`.
        distortion: The lens's coefficients, in OpenCV's order. Unset, they are 0.
        model: What the coefficients mean. One of: brown_conrady, fisheye, inverse_brown_conrady,
            modified_brown_conrady, ftheta.
        unit: The metres in a depth of 1. Unset, it is 0.001 for u16 and 1 for f32.
        missing: What a pixel without depth gives. One of: nan, zero.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
    def __init__(self, *, matrix: Rows | None = None, distortion: Rows | None = None, model: str = 'brown_conrady', unit: float | None = None, missing: str = 'nan') -> None: ...
    def __call__(self, image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image: ...
    def reset(self) -> None: ...

def dft(image: ImageLike, *, inverse: bool = False, scale: bool = False, rows: bool = False, output: str = 'complex', width: int | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the discrete Fourier transform of real numbers (one channel) or complex ones (two).

    The result is f64 for f64 and i32, and otherwise f32. Any size works, and sides that are
    products of 2, 3, 5 and 7 are fastest. A GPU needs cuFFT.

    This is OpenCV's `dft` with `DFT_COMPLEX_OUTPUT` or `DFT_REAL_OUTPUT`; spectra are never
    packed into one channel. It agrees with that, and between devices, within 1e-5 of the result's
    largest magnitude (1e-13 for f64).

    Args:
        inverse: Whether to transform back.
        scale: Whether to divide by the number of elements, as one direction must for a round trip.
        rows: Whether to transform each row by itself.
        output: What to give. One of: complex, half, real.
        width: The width of a real output, if the input is a half spectrum. Unset, it is the
            input's.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def dilate(image: ImageLike, *, size: int | Size = 3, shape: str = 'rect', element: Rows | None = None, anchor: Numbers | None = None, iterations: int = 1, border: str = 'constant', border_value: Numbers | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Replaces each sample by the greatest under a structuring element, keeping the format.

    With a rectangle this is the box maximum filter, whose time barely grows with its size. Other
    elements cost about one step for each run of pixels in their rows.

    The result is exact: equal on every device, and to OpenCV's `dilate`, so the element is not
    mirrored. Unlike there, NaN does not count, and is the result of floats where nothing does.
    Every type but f64 is taken.

    Args:
        size: The element's size: sides up to 8191 for a rectangle, and 511 otherwise.
        shape: The element's shape. One of: rect, cross, ellipse, diamond.
        element: The element itself, in place of `size` and `shape`: its pixels are those not 0.
        anchor: The pixel of the element that lies on the result, as `x,y`. Unset, the middle.
        iterations: How often each erosion or dilation is done. A rectangle grows instead, at no
            further cost; other elements take at most 4096.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a constant border. Unset, pixels outside do not count.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def disparity_bilateral(image: ImageLike, guide: ImageLike, *, radius: int = 7, iterations: int = 3, edge: float = 1, truncation: float = 4, sigma_color: float | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Moves the edges of a disparity map to those of `guide`, the left view: a joint bilateral
    filter, in place of OpenCV's `cuda::DisparityBilateralFilter`.

    A pixel that differs by `edge` or more from one of its four neighbours takes the value, its own
    or one of theirs, with the least weighted sum of distances to those in its window. So no new
    value appears, and an edge moves at most one pixel in an iteration. NaN and infinities neither
    vote nor change. The guide is u8 or u16, in gray or colour, and its alpha is ignored.

    A weight is (1 - t / 16)¹⁶, which is about exp(-t), where t = c² / (2 `sigma_color`²) +
    r / (`radius` + 1), at most 12; c is the guide's largest difference in a channel, and r the
    distance. Each iteration reads only the one before, so every run and device gives the same
    bits. OpenCV's defaults for 128 disparities are `radius=3 iterations=1 edge=13 truncation=26`.

    Args:
        radius: How far the window reaches each way, from 1 to 32.
        iterations: How often the filter runs, from 1 to 100.
        edge: The step in disparity that makes an edge, in pixels.
        truncation: Distances between disparities count up to this many pixels.
        sigma_color: The difference in the guide at which a weight falls to 0.6. Unset, it is 10 for
            u8, and as much of the full scale for u16.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def disparity_from_x16(image: ImageLike, *, min_disparity: int = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Turns the i16 sixteenths of OpenCV and libSGM into f32 pixels.

    Samples at or below `(min_disparity - 1) * 16` are missing, and become NaN.

    Args:
        min_disparity: The matcher's smallest disparity, from -2047 to 2047.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def disparity_to_depth(image: ImageLike, *, q: Rows | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Turns disparity into depth, which is the z of `disparity_to_points`.

    Both are one channel of f32, with NaN where there is no value. For a rectified rig, depth is
    f * baseline / (disparity + doffs), in the baseline's unit.

    Args:
        q: OpenCV's Q, four rows of four numbers, as a `Rectifier` gives it.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def disparity_to_points(image: ImageLike, *, q: Rows | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Turns disparity into points: three channels of f32, x, y and z.

    Disparity is one channel of f32, in pixels. A point is (X, Y, Z) / W, where (X, Y, Z, W) is
    `q` times (column, row, disparity, 1). It is NaN if the disparity is, and if it would lie at
    infinity or behind the camera (z is not positive). Otherwise this is OpenCV's
    `reprojectImageTo3D`, computed in f32. Every device gives the same bits.

    Args:
        q: OpenCV's Q, four rows of four numbers, as a `Rectifier` gives it.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def disparity_to_x16(image: ImageLike, *, min_disparity: int = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Turns disparity into the i16 sixteenths of a pixel that OpenCV and libSGM give.

    Values round half to even. A missing one becomes `(min_disparity - 1) * 16`, and so does one
    that the form cannot hold: at or below that mark, or above 32767 sixteenths.

    Args:
        min_disparity: The matcher's smallest disparity, from -2047 to 2047.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def distance_transform(image: ImageLike, *, metric: str = 'euclidean', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives each pixel of a mask, one channel of any type, its exact distance to the nearest pixel
    that is zero. The result is gray f32. If no pixel is zero, it is infinite everywhere.

    Every device gives the same bits, and far distances take about as long as near ones. A side
    is at most 2²⁰ pixels. Equal to OpenCV's `distanceTransform` with `DIST_L1` and `DIST_C`, and
    within 10⁻⁶ of its value with `DIST_L2` and `DIST_MASK_PRECISE`.

    Args:
        metric: How distance is measured. One of: euclidean, l1, chessboard.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def divide(image: ImageLike, other: ImageLike | Numbers, *, scale: float = 1, type: DType | None = None, reverse: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives `image * scale / other`, sample by sample.

    The result has the image's format, or the given `type`. Dividing by 0 gives 0 unless an
    input image holds floats; then it gives an infinity or NaN. Equal to OpenCV's `divide`; with
    a fractional constant or scale, within 1 or a float's last place.

    Args:
        scale: What the dividend is multiplied by first.
        type: The result's sample type. Unset, it is the one that both inputs have. One of: u8, i8,
            u16, i16, i32, f16, f32, f64.
        reverse: Divides `other` by the image instead, as depth is found from disparity.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def draw_boxes(image: ImageLike, boxes: Rows, *, color: Numbers | None = None, thickness: int = 1, fill: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Draws a box for each record, from its `x`, `y`, `width` and `height`.

    In all drawing, rows without column names have just those numbers, in that order. Places are
    rounded to pixels, and nothing is smoothed. What lies outside the image, or is not finite,
    is left out, and so is a row whose `found` is 0. Records on the host are uploaded for an image
    on a GPU. With a thickness of 1, or filled, this equals OpenCV's `rectangle`; thicker outlines
    have square corners.

    Args:
        boxes: (x, y, width, height) for each item, rounded and cut to its image: of the one image,
            or for each image a box or a list of them.
        color: In the image's channel order; alpha may be left out. Unset, it is green in RGB or
            BGR, and white in gray.
        thickness: The width of the outline, in pixels.
        fill: Whether to fill the inside.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def draw_circles(image: ImageLike, circles: Rows, *, color: Numbers | None = None, thickness: int = 1, fill: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Draws a circle for each record, from its `x`, `y` and `radius`.

    See [`draw_boxes()`] for the rules of drawing. With a thickness of 1, or filled, this equals
    OpenCV's `circle`.

    Args:
        color: In the image's channel order; alpha may be left out. Unset, it is green in RGB or
            BGR, and white in gray.
        thickness: The width of the outline, in pixels.
        fill: Whether to fill the inside.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def draw_lines(image: ImageLike, lines: Rows, *, color: Numbers | None = None, thickness: int = 1, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Draws a line for each record, from its `x1` and `y1` to its `x2` and `y2`.

    See [`draw_boxes()`] for the rules of drawing. A thickness of 1 equals OpenCV's `line` where
    both ends are in the image. Thicker lines have round ends.

    Args:
        color: In the image's channel order; alpha may be left out. Unset, it is green in RGB or
            BGR, and white in gray.
        thickness: The width of the line, in pixels.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def draw_points(image: ImageLike, points: Rows, *, color: Numbers | None = None, radius: int = 2, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Draws a dot for each record, at its `x` and `y`.

    See [`draw_boxes()`] for the rules of drawing. Equal to a filled `circle` in OpenCV.

    Args:
        color: In the image's channel order; alpha may be left out. Unset, it is green in RGB or
            BGR, and white in gray.
        radius: The radius of a dot. With 0 it is one pixel.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def equalize(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Spreads the levels so that each is about as common as the others. The format stays.

    Each channel goes by itself, and alpha is left as it is. Floats are first clamped to 0 to 1,
    NaN to 0, and rounded to 65536 levels; i32 is refused. Equal to OpenCV's `equalizeHist`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def erode(image: ImageLike, *, size: int | Size = 3, shape: str = 'rect', element: Rows | None = None, anchor: Numbers | None = None, iterations: int = 1, border: str = 'constant', border_value: Numbers | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Replaces each sample by the least under a structuring element, keeping the format.

    With a rectangle this is the box minimum filter. The rest is as for `dilate`, and the result
    equals that of OpenCV's `erode`.

    Args:
        size: The element's size: sides up to 8191 for a rectangle, and 511 otherwise.
        shape: The element's shape. One of: rect, cross, ellipse, diamond.
        element: The element itself, in place of `size` and `shape`: its pixels are those not 0.
        anchor: The pixel of the element that lies on the result, as `x,y`. Unset, the middle.
        iterations: How often each erosion or dilation is done. A rectangle grows instead, at no
            further cost; other elements take at most 4096.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a constant border. Unset, pixels outside do not count.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def exp(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Raises e to the power of each sample, in the same format.

    Integers round and saturate. Floats are within 2 units in the last place of the true value.
    In f32, OpenCV's `exp` with IPP is up to 4 from that value, depending on the processor.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def expression(image: ImageLike, other: ImageLike | None = None, *, code: Text | None = None, output: str | None = None, type: DType | None = None, values: Text | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Computes each pixel with your own line of CUDA C++, which fuses with its neighbours.

    It reads channels as floats: `r`, `g`, `b` and `a` in any storage order, or `p[0]` and so on. One
    expression with `v` runs for each channel `c`, one without gives gray, and a list with commas gives a
    channel each. `other` has `v2`, `r2`, `p2[0]` and so on, and the place is `x`, `y`, `width` and
    `height`. Results are rounded and saturated. It needs a GPU, and has no Rust function.

    Args:
        code: One expression, or one for each channel of the result, on a line of at most 2,048
            bytes. Required.
        output: The result's colour. Unset, it is the input's if that has as many channels, and
            otherwise gray, RGB or RGBA. One of: none, gray, gray_alpha, rgb, bgr, rgba, bgra, hsv,
            hls, lab, luv, xyz, ycrcb, yuv, yuv444, yuyv, uyvy, nv12, nv21, i420, bayer_rggb,
            bayer_grbg, bayer_gbrg, bayer_bggr.
        type: The result's sample type. Unset, it is the input's. One of: u8, i8, u16, i16, i32,
            f16, f32, f64.
        values: Up to 8 named numbers, which can change without a new compilation, as in
            `gain=1.5,level=200`.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def fast(image: ImageLike, mask: ImageLike | None = None, *, threshold: int = 10, suppression: bool = True, count: int | None = None) -> Records:
    r"""Finds corners by the FAST test, 9 of 16, as rows of `x`, `y` and `response` in the order of the
    pixels.

    The response is the greatest threshold at which the pixel is a corner. The image is u8, with
    fewer than 2³¹ pixels, and colour is turned to gray. On every device these are the corners of
    OpenCV's `FastFeatureDetector`.

    Args:
        threshold: How much brighter or darker the arc must be, up to 255.
        suppression: Whether a corner must be stronger than its eight neighbours.
        count: The most corners to give. Unset, there is room for all.
    """

class Fast:
    r"""Finds corners by the FAST test, 9 of 16, as rows of `x`, `y` and `response` in the order of the
    pixels.

    The response is the greatest threshold at which the pixel is a corner. The image is u8, with
    fewer than 2³¹ pixels, and colour is turned to gray. On every device these are the corners of
    OpenCV's `FastFeatureDetector`.

    Args:
        threshold: How much brighter or darker the arc must be, up to 255.
        suppression: Whether a corner must be stronger than its eight neighbours.
        count: The most corners to give. Unset, there is room for all.
    """
    def __init__(self, *, threshold: int = 10, suppression: bool = True, count: int | None = None) -> None: ...
    def __call__(self, image: ImageLike, mask: ImageLike | None = None) -> Records: ...
    def reset(self) -> None: ...

def fill_depth(image: ImageLike, *, source: str = 'farthest', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Fills the holes of raw depth in reading order, so that a filled pixel fills later ones.

    The first column stays as it is, and so do the first and last row unless `source` is `left`.
    Equal to librealsense's `hole_filling_filter`.

    Args:
        source: The neighbour that fills a hole. One of: left, farthest, nearest.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def fill_disparity(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives each missing disparity the smaller of the nearest values to its left and right.

    Most holes are background that the other camera cannot see, and the smaller disparity is the
    farther one. A hole at the end of a row takes its one neighbour, and a row with no value stays
    NaN. Infinities count as missing. Every device gives the same bits.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def filter(image: ImageLike, *, kernel: Rows | None = None, type: DType | None = None, offset: float = 0, anchor: Numbers | None = None, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the sum of each pixel's window times a kernel, which is not mirrored.

    As OpenCV's `filter2D`: integers within 1 level, and floats within 1e-5 of the largest sum
    that the kernel could give. Both devices give the same bits. NaN spreads to every window
    that holds it, even under a weight of 0. A kernel has at most 65536 weights, and 4095 in a
    side. Time grows with their number, so prefer [`separable()`], or `convolve` for hundreds.

    Args:
        kernel: The weights, as `0,-1,0;-1,5,-1;0,-1,0`.
        type: The result's sample type. Unset, it is the input's. One of: u8, i8, u16, i16, i32,
            f16, f32, f64.
        offset: What is added to each sum.
        anchor: The pixel's place in the kernel, as `x,y`. Unset, it is the middle.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a `constant` border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def find_homography(matches: Rows, *, threshold: float = 3, iterations: int = 2000, seed: int = 0) -> tuple[Records, Scalars]:
    r"""Finds by RANSAC the homography that takes `x1` and `y1` of the matches to `x2` and `y2`.

    It gives the inliers, with each one's `index` among the matches, and the nine numbers of the
    matrix, row by row and ending in 1. Where no four matches agree, they are NaN and there are no
    inliers. It runs where the matches lie, and every device gives the same bits. It stands in for
    OpenCV's `findHomography`, whose random choices differ.

    Args:
        threshold: The greatest error of an inlier, in pixels of the second image.
        iterations: How many sets of four matches are tried, up to a million.
        seed: Chooses those sets.
    """

def flip(image: ImageLike, *, direction: str = 'horizontal', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Mirrors an image of any type, keeping its format. It equals OpenCV's `flip`.

    Args:
        direction: Which sides change places. One of: horizontal, vertical, both.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def flow_dense_lk(image: ImageLike, second: ImageLike | None = None, initial: ImageLike | None = None, *, levels: int = 3, window: int = 13, iterations: int = 10, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Finds how far each pixel has moved, by the pyramidal method of Lucas and Kanade. Frames and
    flow are as for `flow_farneback`.

    It stands in for OpenCV's `cuda::DensePyrLKOpticalFlow`. Windows share their sums, with each
    pixel taken at its own flow, so a large window costs little. A window without texture takes
    its neighbours' flow.

    Args:
        levels: The most halvings of the frames, up to 32. None is smaller than the window.
        window: The side of the window that moves as one, from 3 to 63. An even one grows by 1.
        iterations: The iterations at each level, up to 1000.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

class FlowDenseLk:
    r"""Finds how far each pixel has moved, by the pyramidal method of Lucas and Kanade. Frames and
    flow are as for `flow_farneback`.

    It stands in for OpenCV's `cuda::DensePyrLKOpticalFlow`. Windows share their sums, with each
    pixel taken at its own flow, so a large window costs little. A window without texture takes
    its neighbours' flow.

    Args:
        levels: The most halvings of the frames, up to 32. None is smaller than the window.
        window: The side of the window that moves as one, from 3 to 63. An even one grows by 1.
        iterations: The iterations at each level, up to 1000.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
    def __init__(self, *, levels: int = 3, window: int = 13, iterations: int = 10) -> None: ...
    def __call__(self, image: ImageLike, second: ImageLike | None = None, initial: ImageLike | None = None, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image: ...
    def reset(self) -> None: ...

def flow_farneback(image: ImageLike, second: ImageLike | None = None, initial: ImageLike | None = None, *, levels: int = 5, scale: float = 0.5, window: int = 13, iterations: int = 10, poly_n: int = 5, poly_sigma: float = 1.1, gaussian: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Finds how far each pixel has moved in `second`, by Farnebäck's method: two channels of f32,
    pixels to the right and pixels down.

    Without `second`, it gives the flow from the frame before to this one, and 0 for the first.
    `initial` is a flow to start from, where it is known. Colour is turned to gray. Floats run from 0
    to 1 and integers over their type's range, so stretch 10 or 12 bits first. A side has at
    most 2²⁰ pixels. Every device gives the same bits for finite samples.

    The options and defaults are those of OpenCV's `cuda::FarnebackOpticalFlow`. The flow is close
    to that of `calcOpticalFlowFarneback`, except where a pixel leaves the frame: there it follows
    its neighbours.

    Args:
        levels: The most reductions of the frames, up to 32. None has a side under 32.
        scale: What each reduction multiplies the sides by, from 0.1 to 0.95.
        window: The side of the window that moves as one, from 3 to 63. An even one grows by 1.
        iterations: The iterations at each level, up to 1000.
        poly_n: How far the pixels reach that a quadratic is fitted to, from 1 to 15.
        poly_sigma: The standard deviation of their weights.
        gaussian: Whether the window has Gaussian weights, for which it should be larger.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

class FlowFarneback:
    r"""Finds how far each pixel has moved in `second`, by Farnebäck's method: two channels of f32,
    pixels to the right and pixels down.

    Without `second`, it gives the flow from the frame before to this one, and 0 for the first.
    `initial` is a flow to start from, where it is known. Colour is turned to gray. Floats run from 0
    to 1 and integers over their type's range, so stretch 10 or 12 bits first. A side has at
    most 2²⁰ pixels. Every device gives the same bits for finite samples.

    The options and defaults are those of OpenCV's `cuda::FarnebackOpticalFlow`. The flow is close
    to that of `calcOpticalFlowFarneback`, except where a pixel leaves the frame: there it follows
    its neighbours.

    Args:
        levels: The most reductions of the frames, up to 32. None has a side under 32.
        scale: What each reduction multiplies the sides by, from 0.1 to 0.95.
        window: The side of the window that moves as one, from 3 to 63. An even one grows by 1.
        iterations: The iterations at each level, up to 1000.
        poly_n: How far the pixels reach that a quadratic is fitted to, from 1 to 15.
        poly_sigma: The standard deviation of their weights.
        gaussian: Whether the window has Gaussian weights, for which it should be larger.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
    def __init__(self, *, levels: int = 5, scale: float = 0.5, window: int = 13, iterations: int = 10, poly_n: int = 5, poly_sigma: float = 1.1, gaussian: bool = False) -> None: ...
    def __call__(self, image: ImageLike, second: ImageLike | None = None, initial: ImageLike | None = None, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image: ...
    def reset(self) -> None: ...

def flow_from_kitti(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Turns KITTI's form into flow, which is NaN where blue is 0.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def flow_sparse_lk(image: ImageLike, second: ImageLike, points: Rows, initial: Rows | None = None, *, window: int | Size = 21, levels: int = 3, iterations: int = 30, epsilon: float = 0.01, min_eigenvalue: float = 0.0001) -> Records:
    r"""Finds where `points` lie in `second`, by the pyramidal method of Lucas and Kanade: a row of `x`,
    `y`, `found` and `error` for each, in their order.

    `found` is 0 for a point whose window has left the frame, or has too little texture. `error` is the mean
    difference of the two windows. `initial` has a guess for each point. Frames are u8, and colour
    is turned to gray. Every device gives the same bits.

    This is OpenCV's `calcOpticalFlowPyrLK` with less rounding. Most points agree within 0.01
    pixels; those that do not converge may differ by more.

    Args:
        window: The window round a point, with sides from 3 to 63.
        levels: The most halvings of the frames, up to 16. Each is larger than the window.
        iterations: The most steps at each level, up to 100.
        epsilon: A step of at most this many pixels is the last.
        min_eigenvalue: A window with less texture is lost, on the scale of OpenCV's
            `minEigThreshold`.
    """

class FlowSparseLk:
    r"""Finds where `points` lie in `second`, by the pyramidal method of Lucas and Kanade: a row of `x`,
    `y`, `found` and `error` for each, in their order.

    `found` is 0 for a point whose window has left the frame, or has too little texture. `error` is the mean
    difference of the two windows. `initial` has a guess for each point. Frames are u8, and colour
    is turned to gray. Every device gives the same bits.

    This is OpenCV's `calcOpticalFlowPyrLK` with less rounding. Most points agree within 0.01
    pixels; those that do not converge may differ by more.

    Args:
        window: The window round a point, with sides from 3 to 63.
        levels: The most halvings of the frames, up to 16. Each is larger than the window.
        iterations: The most steps at each level, up to 100.
        epsilon: A step of at most this many pixels is the last.
        min_eigenvalue: A window with less texture is lost, on the scale of OpenCV's
            `minEigThreshold`.
    """
    def __init__(self, *, window: int | Size = 21, levels: int = 3, iterations: int = 30, epsilon: float = 0.01, min_eigenvalue: float = 0.0001) -> None: ...
    def __call__(self, image: ImageLike, second: ImageLike, points: Rows, initial: Rows | None = None) -> Records: ...
    def reset(self) -> None: ...

def flow_to_kitti(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Turns flow into KITTI's form, RGB u16: 64ths of a pixel about 32768, and a blue of 1.

    Flow that is unknown, or that reaches past 512 pixels, becomes black, which marks it as missing.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def flow_tvl1(image: ImageLike, second: ImageLike | None = None, initial: ImageLike | None = None, *, data_weight: float = 0.15, theta: float = 0.3, tau: float = 0.25, scales: int = 5, scale: float = 0.8, warps: int = 5, epsilon: float = 0.01, outer_iterations: int = 10, inner_iterations: int = 30, median: int = 5, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Finds how far each pixel has moved, by TV-L1, which keeps the edges of motion sharp. Frames and
    flow are as for `flow_farneback`.

    The options and defaults are those of OpenCV's `optflow::DualTVL1OpticalFlow`, without its term
    for changing light. Convergence is tested after every fifth iteration. The defaults follow
    some ten pixels; for more, raise `scales` or lower `scale`.

    Args:
        data_weight: How much the frames count against smoothness. OpenCV calls it lambda.
        theta: How loosely the two halves of the problem are tied.
        tau: The time step, up to 0.25.
        scales: The most sizes, that of the frames included, up to 64. None has a side under 16.
        scale: What each reduction multiplies the sides by, from 0.1 to 0.95.
        warps: The warps at each size, up to 100.
        epsilon: A warp ends when an iteration changes the flow by less, in root-mean-square pixels.
        outer_iterations: The most rounds of a warp, up to 100. Each starts with the median filter.
        inner_iterations: The iterations of a round, up to 1000.
        median: The side of the median filter: 3 or 5, or 1 for none.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

class FlowTvl1:
    r"""Finds how far each pixel has moved, by TV-L1, which keeps the edges of motion sharp. Frames and
    flow are as for `flow_farneback`.

    The options and defaults are those of OpenCV's `optflow::DualTVL1OpticalFlow`, without its term
    for changing light. Convergence is tested after every fifth iteration. The defaults follow
    some ten pixels; for more, raise `scales` or lower `scale`.

    Args:
        data_weight: How much the frames count against smoothness. OpenCV calls it lambda.
        theta: How loosely the two halves of the problem are tied.
        tau: The time step, up to 0.25.
        scales: The most sizes, that of the frames included, up to 64. None has a side under 16.
        scale: What each reduction multiplies the sides by, from 0.1 to 0.95.
        warps: The warps at each size, up to 100.
        epsilon: A warp ends when an iteration changes the flow by less, in root-mean-square pixels.
        outer_iterations: The most rounds of a warp, up to 100. Each starts with the median filter.
        inner_iterations: The iterations of a round, up to 1000.
        median: The side of the median filter: 3 or 5, or 1 for none.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
    def __init__(self, *, data_weight: float = 0.15, theta: float = 0.3, tau: float = 0.25, scales: int = 5, scale: float = 0.8, warps: int = 5, epsilon: float = 0.01, outer_iterations: int = 10, inner_iterations: int = 30, median: int = 5) -> None: ...
    def __call__(self, image: ImageLike, second: ImageLike | None = None, initial: ImageLike | None = None, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image: ...
    def reset(self) -> None: ...

def gamma(image: ImageLike, *, value: float | None = None, curve: str = 'bt709', inverse: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Encodes linear light with a gamma curve, which brightens it, or decodes it again.

    The curve spans 0 to the type's full scale. The result has the same format, and alpha is
    left as it is. The default is the BT.709 curve, for OpenCV's `cuda::gammaCorrection`, which
    has no CPU form to compare with. Results of up to 16 bits are within 1 of the formula's.

    Args:
        value: Uses the plain power 1/`value` instead of `curve`. Negative samples stay as they are.
        curve: The standard curve. One of: bt709, srgb.
        inverse: Decodes to linear light, which darkens.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def gaussian(image: ImageLike, *, size: int | Size | None = None, sigma: float | None = None, sigma_y: float | None = None, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Blurs an image with a Gaussian window, keeping its format. Give a size, a sigma or both.

    Equal to OpenCV's `GaussianBlur` for u8 up to size 31. Other integer results are within 1
    level of what that gives for floats; its own weights for u8 and u16 are rounded, which with a
    large sigma can cost it over 10 levels. f32 is within 1e-6 of the largest sample up to size
    127, and 1e-5 beyond.

    Both devices give the same bits. A side is at most 4095. Like all linear filters, this
    refuses i32 and f64.

    Args:
        size: The window, with odd sides. Unset, or for a side of 0, it reaches 3 sigma for u8 and 4
            for other types.
        sigma: The standard deviation in pixels. Unset or 0, it is `0.15 * side + 0.35`.
        sigma_y: The standard deviation down, if it differs.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a `constant` border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def gemm(image: ImageLike, other: ImageLike, addend: ImageLike | None = None, *, alpha: float = 1, beta: float = 1, transpose: bool = False, transpose_other: bool = False, transpose_addend: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the matrix product `alpha * image * other`, plus `beta * addend` if that is given.

    All are f32 or all f64, and real (one channel) or complex (two). A transpose does not
    conjugate. A factor of 0 leaves its term out, NaN and all. A GPU needs cuBLAS, which is kept to
    full precision. Devices agree with each other, and with OpenCV's `gemm`, within 1e-5 of the sum
    of the terms' magnitudes (1e-13 for f64).

    Args:
        alpha: What the product is multiplied by.
        beta: What the addend is multiplied by.
        transpose: Whether the image stands for its transpose.
        transpose_other: Whether `other` does.
        transpose_addend: Whether `addend` does.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def good_features(image: ImageLike, mask: ImageLike | None = None, *, count: int = 1000, quality: float = 0.01, distance: float = 0, block: int = 3, aperture: int = 3, harris: bool = False, k: float = 0.04) -> Records:
    r"""Finds the strongest corners that keep a distance from each other, as rows of `x`, `y` and
    `response`, strongest first.

    A corner is a pixel off the image's edge, and under the mask, whose response is finite and
    below none of its eight neighbours'. Of equal ones the last in the image comes first. These
    are the corners of OpenCV's `goodFeaturesToTrack`, except where two responses are equal but
    for rounding, and every device gives the same list. The image has fewer than 2³¹ pixels, and
    a GPU needs 20 bytes for each.

    Args:
        count: The most corners to give, or 0 for all.
        quality: The share of the strongest response that a corner must pass: above 0, and at most
            1.
        distance: The least distance between corners, in pixels.
        block: The side of the block, from 1 to 255.
        aperture: The side of the Sobel filter: 1, 3, 5 or 7, or -1 for Scharr's.
        harris: Whether the response is that of `harris`, in place of `min_eigenvalue`.
        k: Harris's `k`.
    """

def gray(image: ImageLike, *, matrix: str = 'bt601', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Makes a gray image from one of any colour, with the same sample type.

    Alpha is dropped. Video gives its own luma whatever `matrix` says, and a limited range is
    expanded, so that 16 becomes 0 and 235 becomes 255.

    With BT.601, u8 and u16 are equal to OpenCV's `COLOR_RGB2GRAY`, and f32 is within 2e-7.

    Args:
        matrix: The weights of red, green and blue. One of: bt601, bt709, bt2020.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def group_boxes(boxes: Rows, *, neighbors: int = 1, epsilon: float = 0.2) -> Records:
    r"""Replaces each group of like boxes by their mean, as rows of `x`, `y`, `width`, `height`, the best
    `score` and the `count` of boxes.

    Boxes are rounded to pixels, and need no score. A group that lies within a larger one is dropped,
    unless it has at least as many boxes, and 3 or more. Groups come in the order of their first boxes.
    It takes up to 65,536 boxes, and runs where they lie. This is OpenCV's `groupRectangles`, but for
    a mean that falls halfway between pixels.

    Args:
        boxes: (x, y, width, height) for each item, rounded and cut to its image: of the one image,
            or for each image a box or a list of them.
        neighbors: A group needs more boxes than this. With 0, nothing is merged or dropped.
        epsilon: How far the sides of like boxes may differ, as a share of their size, up to 10.
    """

def harris(image: ImageLike, *, block: int = 3, aperture: int = 3, k: float = 0.04, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives Harris's corner response as gray f32: `det(M) - k * trace(M)²`, where `M` sums the
    products of the gradients over a block.

    It is scaled as by OpenCV's `cornerHarris`, and within 10⁻⁵ of that function's largest
    value, or twice that for the largest blocks. For an even block that holds only with
    OpenCV's IPP turned off. Integers count as fractions of their type's maximum. With several
    channels, `M` is the mean over all but alpha. Every device gives the same bits.

    Args:
        block: The side of the block, from 1 to 255.
        aperture: The side of the Sobel filter: 1, 3, 5 or 7, or -1 for Scharr's.
        k: How much edges are held against a pixel.
        border: What lies beyond the edges, of the pixels and again of the products. One of:
            constant, replicate, reflect, reflect101, wrap.
        border_value: The pixel of a constant border. The products there are 0.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def histogram(image: ImageLike, mask: ImageLike | None = None, *, bins: int | None = None, low: float | None = None, high: float | None = None, edges: Rows | None = None) -> Scalars:
    r"""Counts the samples in each bin. The counts stay on the device until they are read.

    They are those of the first channel, then those of the next. A bin holds its start but not
    its end. Samples in no bin, NaN among them, and pixels where the mask is 0 are not counted.
    The image has fewer than 2³² pixels.

    Equal to OpenCV's `calcHist` of each channel, if `low` and `high` are exact as f32. In both,
    rounding may put a sample that lies just on the start of a bin into the one before, and for
    u16 they may differ in which. `edges` are compared exactly, and so are integers in bins whose
    width is a power of two.

    Args:
        bins: The number of bins of equal width, at most 65536. Unset, it is 256.
        low: Where the first bin starts. Unset, it is the type's lowest value, or 0 for floats.
        high: Where the last bin ends, which is not counted. Unset, it is just past the type's
            highest value, or 1 for floats, which then is counted.
        edges: In place of those three, a rising list: where each bin starts, and where the last
            ends.
    """

def hog(image: ImageLike, *, model: Path | None = None, weights: Rows | None = None, window: Size | None = None, threshold: float = 0, stride: int = 8, padding: int = 0, scale: float = 1.05, levels: int = 64, neighbors: int = 2, gamma: bool | None = None) -> Records:
    r"""Finds people, or whatever a linear model of HOG descriptors was trained on, as the boxes of
    `group_boxes`.

    The model is in the order of `hog_descriptor`, and none is built in: save the numbers of
    OpenCV's `getDefaultPeopleDetector`. The image is u8. Only the best 65,536 hits are grouped.
    Every device gives the same boxes. They are those of OpenCV's `HOGDescriptor::detectMultiScale`
    with the same options, but for hits that lie near the threshold.

    Args:
        model: A text file with the weights and then the bias, or what OpenCV's
            `HOGDescriptor::save` wrote.
        weights: Those numbers themselves, in place of a file.
        window: The model's window, in multiples of 8. Unset, it is the file's, or else 64x128 or
            48x96.
        threshold: The least score of a hit.
        stride: The pixels between windows, up to 256. Multiples of 8 are quickest.
        padding: How far windows reach past the edges, into mirrored pixels, up to 256.
        scale: What the sides are divided by from one size to the next, from 1 to 10.
        levels: The most sizes, up to 1000.
        neighbors: That of `group_boxes`, which OpenCV calls `groupThreshold`.
        gamma: Whether gradients are those of the pixels' square roots. Unset, it is as in the file,
            or true.
    """

class Hog:
    r"""Finds people, or whatever a linear model of HOG descriptors was trained on, as the boxes of
    `group_boxes`.

    The model is in the order of `hog_descriptor`, and none is built in: save the numbers of
    OpenCV's `getDefaultPeopleDetector`. The image is u8. Only the best 65,536 hits are grouped.
    Every device gives the same boxes. They are those of OpenCV's `HOGDescriptor::detectMultiScale`
    with the same options, but for hits that lie near the threshold.

    Args:
        model: A text file with the weights and then the bias, or what OpenCV's
            `HOGDescriptor::save` wrote.
        weights: Those numbers themselves, in place of a file.
        window: The model's window, in multiples of 8. Unset, it is the file's, or else 64x128 or
            48x96.
        threshold: The least score of a hit.
        stride: The pixels between windows, up to 256. Multiples of 8 are quickest.
        padding: How far windows reach past the edges, into mirrored pixels, up to 256.
        scale: What the sides are divided by from one size to the next, from 1 to 10.
        levels: The most sizes, up to 1000.
        neighbors: That of `group_boxes`, which OpenCV calls `groupThreshold`.
        gamma: Whether gradients are those of the pixels' square roots. Unset, it is as in the file,
            or true.
    """
    def __init__(self, *, model: Path | None = None, weights: Rows | None = None, window: Size | None = None, threshold: float = 0, stride: int = 8, padding: int = 0, scale: float = 1.05, levels: int = 64, neighbors: int = 2, gamma: bool | None = None) -> None: ...
    def __call__(self, image: ImageLike) -> Records: ...
    def reset(self) -> None: ...

def hog_descriptor(image: ImageLike, *, window: Size = (64, 128), stride: int = 8, padding: int = 0, gamma: bool = True, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the HOG descriptor of each window as a row of f32, with the windows in the order of pixels.

    Blocks are 16 pixels, and 8 apart. Each has 4 cells of 9 bins, and both blocks and cells go
    down before across. The image is u8; in colour, each pixel takes its steepest channel. This is
    OpenCV's `HOGDescriptor::compute` with its default blocks, and every device gives the same bits.

    Args:
        window: Its sides are multiples of 8, from 16 to 1024.
        stride: The pixels between windows: a multiple of 8.
        padding: How far windows reach past the edges, into mirrored pixels: a multiple of 8, up to
            256.
        gamma: Whether gradients are those of the pixels' square roots.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def hough_circles(image: ImageLike, *, threshold: int = 30, canny: float = 100, distance: float = 20, min_radius: int = 0, max_radius: int | None = None, cell: float = 1, count: int = 4096) -> Records:
    r"""Finds circles in an image of one channel, as rows of `x`, `y`, `radius` and `votes`. Those
    with the most votes come first.

    Edge pixels vote for centres along their gradients, so blur a noisy image first. A centre
    takes the radius whose ring, one cell wide, is the fullest, and the edge pixels in that ring
    are its votes. This is the method of OpenCV's `HoughCircles` with `HOUGH_GRADIENT`: clear
    circles agree with it within 3 pixels, and doubtful ones differ. At the default `cell`, a
    clean disc with a radius from 10 to 100 is found within 1 pixel. Every device gives the same
    list.

    Each likely centre looks at every edge pixel within `max_radius`. On a busy image, time so
    grows with the square of the area unless that is set, and steeply as the threshold falls.
    Sides are at most 2²⁰.

    Args:
        threshold: A centre, and then its radius, each need more votes than this. OpenCV's `param2`.
        canny: The high threshold of `canny`, whose low one is half of it. OpenCV's `param1`.
        distance: The least distance between centres, in pixels.
        min_radius: The least radius.
        max_radius: The greatest radius, at most 5000 above the least. Unset, the image's shorter
            side.
        cell: The step between centres, from 1 to 1000 pixels. OpenCV's `dp`.
        count: The most circles to give. The rest are counted as omitted.
    """

def hough_lines(image: ImageLike, *, threshold: int = 100, rho: float = 1, theta: float = 0.017453292519943295, min_theta: float = 0, max_theta: float = 3.141592653589793, count: int = 4096) -> Records:
    r"""Finds the lines `x * cos(theta) + y * sin(theta) = rho` that many edge pixels lie on, as rows
    of `rho`, `theta` and `votes`, then `x1`, `y1`, `x2` and `y2` where the line leaves the image.
    Those with the most votes come first.

    The image is one channel of u8, whose edges are not 0. Lines, votes and order are those of
    OpenCV's `HoughLines` on x86-64, on every device. There are at most 4096 angles, and 2²⁸
    pairs of an angle and a distance; sides are at most 2²⁰.

    Args:
        threshold: A line needs more votes than this.
        rho: The step between distances, in pixels.
        theta: The step between angles, in radians.
        min_theta: The first angle, from -pi to pi.
        max_theta: The last angle, at most 2 pi after the first.
        count: The most lines to give. The rest are counted as omitted.
    """

def hough_segments(image: ImageLike, *, threshold: int = 50, length: float = 0, gap: int = 5, theta: float = 0.017453292519943295, count: int = 4096) -> Records:
    r"""Finds straight stretches of edge pixels, as rows of `x1`, `y1`, `x2` and `y2`. Those with the
    most pixels come first.

    The image is one channel of u8, whose edges are not 0. This does the job of OpenCV's
    `HoughLinesP` without chance, and every device gives the same list. A segment is up to two
    pixels wide, and only its own pixels vote for it. None is in two segments: where they meet,
    or run within two pixels of each other, the stronger takes it. Both ends are edge pixels.

    A line that lies between two angles strays from them, and may come short or in pieces. Of
    lone lines up to `2 / theta` long (114 pixels by default), at the default `gap`, 98 in 100
    come whole with both ends within 2 pixels; the rest lose up to about a quarter of their
    length. For longer lines, or a `gap` near 0, lower `theta`. There are at most 4096 angles,
    and sides are at most 2²⁰.

    Args:
        threshold: A segment needs more edge pixels than this.
        length: The least distance between its ends.
        gap: The most pixels that may be missing in a row, up to 65000.
        theta: The step between angles, in radians.
        count: The most segments to give. The rest are counted as omitted.
    """

def in_range(image: ImageLike, low: ImageLike | Numbers, high: ImageLike | Numbers, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Marks the pixels whose channels all lie from `low` to `high`, both included.

    The result is gray u8: 255 inside, and 0 elsewhere and at NaN. Each bound is an image or a
    constant; constants are rounded to the image's precision. Equal to OpenCV's `inRange`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def integral(image: ImageLike, *, squared: bool = False, type: DType | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives at each (x, y) the sum of the pixels above and to the left of it.

    The result is one pixel wider and higher, starts with a row and a column of zeros, and has
    the image's channels and colour. It never wraps: i32 is for sizes at which the brightest
    image fits, which for u8 is up to 8,421,504 pixels, just above 3840x2160.

    Integers are summed exactly, below 2⁶³, and then rounded, so devices are equal; i32 and f64
    results below 2⁵³ equal OpenCV's `integral`. Floats are summed in f64 in a fixed order, and
    before they are rounded, devices and OpenCV agree within 10⁻¹² of the sum of absolute values.

    Args:
        squared: Whether the squares of the samples are summed.
        type: The result's sample type: i32, f32 or f64. Unset, it is i32 for plain sums of 8-bit
            samples while they are sure to fit, and otherwise f64. One of: u8, i8, u16, i16, i32,
            f16, f32, f64.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def interpolate_frames(image: ImageLike, first: ImageLike, second: ImageLike, backward: ImageLike | None = None, *, position: float = 0.5, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Makes the frame between `first` and `second`, in their format. The image is the flow from the
    first to the second.

    With `backward`, the flow from the second to the first, what only one frame shows is taken from
    that one. Unknown flow counts as none. It stands in for OpenCV's `cuda::interpolateFrames`, and
    every device gives the same pixels.

    Args:
        position: The time of the frame, from 0 for the first to 1 for the second.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def invert(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Makes the negative of an image, in the same format.

    Integers are mirrored in their range, so u8 gives 255 - v, and floats give 1 - v. Alpha is
    left as it is.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def kernel(image: ImageLike, *, file: Path | None = None, name: Text | None = None, input: str | None = None, output: str | None = None, type: DType | None = None, size: Size | None = None, block: Size | None = None, shared: int = 0, values: Text | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Runs your own CUDA kernel, with one thread for each pixel of its output.

    The kernel takes an input and an output image, or one image that it changes, as pointers,
    `lumat::Image`s or OpenCV's `PtrStepSz`s. Pointers get packed rows, and the output starts as
    zeros. Integer parameters named like `width`, `height`, `step` or `channels` are filled in;
    others come from `values`. It needs a GPU, and exists only in pipelines.

    Args:
        file: The CUDA source file. Required.
        name: The kernel, if the file has several or it is a template, as in `invert<float>`.
        input: The colour that the input is converted to. Unset, it stays. One of: none, gray,
            gray_alpha, rgb, bgr, rgba, bgra, hsv, hls, lab, luv, xyz, ycrcb, yuv, yuv444, yuyv,
            uyvy, nv12, nv21, i420, bayer_rggb, bayer_grbg, bayer_gbrg, bayer_bggr.
        output: The colour of what the kernel writes. Unset, it is that of what it reads. One of:
            none, gray, gray_alpha, rgb, bgr, rgba, bgra, hsv, hls, lab, luv, xyz, ycrcb, yuv,
            yuv444, yuyv, uyvy, nv12, nv21, i420, bayer_rggb, bayer_grbg, bayer_gbrg, bayer_bggr.
        type: The output's sample type. Unset, it is its parameter's, or else the input's. One of:
            u8, i8, u16, i16, i32, f16, f32, f64.
        size: The output's size. Unset, it is the input's.
        block: The threads of a block, such as `16x16`. Unset, it is 32x8.
        shared: The bytes of `extern __shared__` memory of a block.
        values: Numbers for parameters by name, as in `gain=1.5,level=200`.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def laplacian(image: ImageLike, *, size: int = 1, scale: float = 1, offset: float = 0, type: DType | None = None, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the sum of the second derivatives across and down.

    As OpenCV's `Laplacian`, with the tolerances of [`sobel()`].

    Args:
        size: The size of each derivative, as in [`sobel()`].
        scale: What each sum is multiplied by.
        offset: What is added after that.
        type: The result's sample type. Unset, it is i16 for 8 bits, and f32 for the rest. One of:
            u8, i8, u16, i16, i32, f16, f32, f64.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a `constant` border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def log(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives each sample's natural logarithm, in the same format.

    0 gives minus infinity and a negative sample NaN, which integer types store as their lowest
    value and as 0. Floats are within 3 units in the last place of the true value. In f32,
    OpenCV's `log` with IPP is up to 4 from that value, depending on the processor.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def luma(image: ImageLike, *, type: DType = 'u8', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the Y of a video format as gray, exactly as it is stored.

    `gray` stretches limited range to 0 to 255, and this does not. From YUYV it is librealsense's
    Y8 and Y16.

    Args:
        type: u8, or u16 for Y times 256. One of: u8, i8, u16, i16, i32, f16, f32, f64.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def lut(image: ImageLike, table: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Replaces each sample by the entry of `table` that it numbers.

    The table is an image on the same device, of 256 pixels for u8 and i8 samples and 65536 for
    u16 and i16; negative samples count back from its end. It has one channel, or one for each
    of the image's, and the result has the image's colour and the table's type. Equal to
    OpenCV's `LUT`.

    For an image of one channel, a table of several is a palette, and gives its own format.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def magnitude(image: ImageLike, y: ImageLike | None = None, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the length of each vector (x, y).

    The image holds x, and the result has its channels. Without `y`, it holds both as two
    channels, and the result is gray. The result is f32, or f64 from i32 and f64. Within a
    float's last place of OpenCV's own `magnitude`, and 2 of the one that it takes from IPP.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def magnitude_squared(image: ImageLike, y: ImageLike | None = None, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives x² + y², as OpenCV's `magnitudeSqr` does.

    The inputs and the result's format are those of `magnitude`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def match_descriptors(query: Descriptors | ImageLike, train: Descriptors | ImageLike, query_points: Rows | None = None, train_points: Rows | None = None, *, norm: str | None = None, k: int | None = None, radius: float | None = None, ratio: float | None = None, cross_check: bool = False, count: int = 1000000) -> Records:
    r"""Finds the rows of `train` that are nearest to each row of `query`, as rows of `query`, `train`
    and `distance`: by query, and then nearest first.

    Descriptors come from `orb`, or are an image or array with one in each row, of up to 512 samples,
    or 2048 bytes for `hamming`. Given both sets of keypoints, a match also has their places, as
    `x1`, `y1`, `x2` and `y2`. Of equally near rows the first counts. Every device gives the same
    matches, which are those of OpenCV's `BFMatcher` but for the rounding of floats.

    Args:
        norm: Unset, it is `hamming` for u8 and `l2` for other types. One of: hamming, l1, l2.
        k: How many of the nearest to give for each query, up to 256. Unset, it is 1, or all within
            a radius.
        radius: The greatest distance of a match.
        ratio: Lowe's test: keep the nearest only if it is under this share of the next one's
            distance.
        cross_check: Keep the nearest only if the query is the nearest to it in turn.
        count: The most matches to give, when they are all those within a radius.
    """

def match_template(image: ImageLike, template: ImageLike, *, method: str = 'ccoeff_normed', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Scores `template`, of the image's format and up to its size, at each place where it fits.

    The result is one channel of f32, whose pixel (x, y) is for the window with that top left
    corner. As in OpenCV, a normed score with nothing to divide by is 0, or 1 for `sqdiff_normed`,
    and a flat template scores 1 everywhere under `ccoeff_normed`. That method also takes a
    window for flat if its squared distances from the mean sum to at most 0.5, and its standard
    deviation is below about 0.1% of its level; subtract the level from such faint floats first.

    For u8 the sums are exact, and scores are the same on every device. Other types are summed in
    f64, and agree within 1e-6. OpenCV's `matchTemplate` sums in f32: it is within 1e-5 of the
    largest sum of squares, which in nearly flat windows moves its normed scores by much more.

    Large templates go through spectra, for which a GPU needs cuFFT; up to 4096 samples of u8, or
    256 of another type, never do there. A sample that is not finite, or is some
    100,000 times the others, spoils scores far from it.

    Args:
        method: The score. One of: sqdiff, sqdiff_normed, ccorr, ccorr_normed, ccoeff,
            ccoeff_normed.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def max(image: ImageLike, other: ImageLike | Numbers, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the greater of each sample and that of an image or a constant, in the same format.

    Where either is NaN, the first image's sample stays. Otherwise equal to OpenCV's `max`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def mean_shift(image: ImageLike, *, spatial_radius: int = 10, color_radius: float = 20, iterations: int = 5, epsilon: float = 1, output: str = 'color', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Flattens texture into regions of one colour, by mean shift.

    Each pixel moves to the mean place and colour of those in a square around it whose colour is
    near its own, again and again. It stops when its place stays, or when its step in x and y plus
    its squared step in colour is at most `epsilon`. Places, and the colours of integers, are
    rounded at each step. Windows end at the image's edges. Alpha is left as it is. A pixel with a
    NaN or an infinity does not move, and no other pixel sees it.

    Takes any type but i32 and f64. The time grows with the square of `spatial_radius`. For RGB u8
    the result equals OpenCV's `pyrMeanShiftFiltering` with `maxLevel=0`; its CUDA version
    truncates where this rounds. All devices give the same result.

    Args:
        spatial_radius: How far the window reaches each way, from 1 to 127 pixels.
        color_radius: The largest Euclidean distance of a near colour, in the image's own units.
        iterations: The most steps that a pixel takes, from 1 to 100.
        epsilon: The step that is small enough to be the last.
        output: Whether to give the colour or the position where each pixel settles. One of: color,
            position.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def mean_stddev(image: ImageLike, mask: ImageLike | None = None) -> tuple[Scalars, Scalars]:
    r"""Gives the mean and the standard deviation of each channel, which stay on the device until
    they are read.

    With a mask only the pixels under it count, and if there are none both are 0. As in OpenCV's
    `meanStdDev`, the variance divides by the number of pixels. Integers are summed exactly, so
    every device gives the same bits; above 8 bits the image has fewer than 2³² pixels. Floats
    are summed in f64 in a fixed order, and devices agree within 10⁻¹² of the largest sample.
    """

def median(image: ImageLike, *, size: int | Size = 3, border: str = 'replicate', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Replaces each sample by the median of the window around it, keeping the format.

    The result is exact: equal on every device, and to OpenCV's `medianBlur`. NaN sorts above
    infinity, so it spreads only to windows that are mostly NaN, and -0 sorts below 0. Every type
    but f64 is taken.

    Sides up to 7 are the fastest. Past that, the time for u8 hardly grows with the size; for
    other types it grows with the window's side on the CPU, and with its area on a GPU.

    Args:
        size: The window, whose sides are odd and at most 255.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a constant border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def merge(image: ImageLike, second: ImageLike, third: ImageLike | None = None, fourth: ImageLike | None = None, *, color: str | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Joins the channels of two to four images of one type, into at most four.

    Unless `color` says otherwise, three channels are RGB, four are RGBA and two have no colour;
    one more channel for a BGR image makes it BGRA. Equal to OpenCV's `merge`.

    Args:
        color: What the result's channels mean. Nothing is converted. One of: none, gray,
            gray_alpha, rgb, bgr, rgba, bgra, hsv, hls, lab, luv, xyz, ycrcb, yuv, yuv444, yuyv,
            uyvy, nv12, nv21, i420, bayer_rggb, bayer_grbg, bayer_gbrg, bayer_bggr.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def min(image: ImageLike, other: ImageLike | Numbers, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the lesser of each sample and that of an image or a constant, in the same format.

    Where either is NaN, the first image's sample stays. Otherwise equal to OpenCV's `min`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def min_eigenvalue(image: ImageLike, *, block: int = 3, aperture: int = 3, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives Shi and Tomasi's corner response as gray f32: the smaller eigenvalue of the matrix `M`
    that `harris` describes.

    It is scaled as by OpenCV's `cornerMinEigenVal`, and within 10⁻⁵ of that function's largest
    value. With a block of 1, both are 0 but for rounding. Every device gives the same bits.

    Args:
        block: The side of the block, from 1 to 255.
        aperture: The side of the Sobel filter: 1, 3, 5 or 7, or -1 for Scharr's.
        border: What lies beyond the edges, of the pixels and again of the products. One of:
            constant, replicate, reflect, reflect101, wrap.
        border_value: The pixel of a constant border. The products there are 0.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def min_max(image: ImageLike, mask: ImageLike | None = None) -> tuple[Scalars, Scalars, Scalars, Scalars]:
    r"""Gives each channel's smallest and largest sample and their locations, which stay on the
    device until they are read.

    A location is x and y for each channel in turn. Of equal samples it is the first in row
    order. NaN is ignored, and so is whatever a mask leaves out; a channel with nothing left has
    0 at (-1, -1). Equal to OpenCV's `minMaxLoc` on every device.
    """

class Mog:
    r"""Subtracts the background by the mixture of KaewTraKulPong and Bowden. The mask is gray u8: 0
    for background and 255 for foreground.

    It takes frames as `mog2` does, which is quicker and sees fainter objects. Every device gives
    the same mask, which is that of OpenCV's `bgsegm::BackgroundSubtractorMOG` but for rounding.

    Args:
        history: The frames that the model spans, unless a learning rate is given.
        learning_rate: The weight of each new frame: 0 learns nothing, and 1 starts anew. Unset, it
            falls from 1 to 1 / `history`.
        threshold: The squared distance, in variances, beyond which a pixel does not fit a Gaussian.
        shadows: Whether to tell shadows from foreground, as `mog2` does.
        shadow_value: What a shadow is in the mask.
        shadow_threshold: The least share of the background's brightness that a shadow has.
        mixtures: The most Gaussians of a pixel, up to 8.
        background_ratio: The first Gaussians are background until their weights pass this.
        noise_sigma: The least standard deviation of a channel.
        variance: The variance of a new Gaussian's channels.
        background: Whether a pipeline's step or a Python call also gives the background's picture.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
    def __init__(self, *, history: int = 200, learning_rate: float | None = None, threshold: float = 6.25, shadows: bool = False, shadow_value: int = 127, shadow_threshold: float = 0.5, mixtures: int = 5, background_ratio: float = 0.7, noise_sigma: float = 15, variance: float = 900, background: bool = False) -> None: ...
    def __call__(self, image: ImageLike, rate: ImageLike | Numbers | None = None, *, out: ImageLike | Sequence[ImageLike] | None = None, mask: ImageLike | None = None) -> Any: ...
    def reset(self) -> None: ...
    def background(self) -> Image: ...

mog = Mog

class Mog2:
    r"""Subtracts the background by Zivkovic's adaptive mixture. The mask is gray u8: 0 for
    background, 127 for shadow and 255 for foreground.

    Frames are gray or in colour, and alpha is ignored. Variances are in the samples' own units.
    Later frames have the first one's size, format and device. `rate` is a learning rate for one
    frame. Every device gives the same mask, which is that of OpenCV's `BackgroundSubtractorMOG2`
    but for rounding. As there, the first frame is shadow, or foreground where it is black.

    Args:
        history: The frames that the model spans, unless a learning rate is given.
        learning_rate: The weight of each new frame: 0 learns nothing, and 1 starts anew. Unset, it
            falls from a half to 1 / `history`.
        threshold: The squared distance, in variances, beyond which a pixel is foreground.
        shadows: Whether to tell shadows from foreground.
        shadow_value: What a shadow is in the mask.
        shadow_threshold: The least share of the background's brightness that a shadow has.
        mixtures: The most Gaussians of a pixel, up to 8.
        background_ratio: The heaviest Gaussians are background until their weights pass this.
        fit_threshold: The squared distance, in variances, beyond which a pixel starts a Gaussian.
        variance: The variance of a new Gaussian.
        min_variance: The least variance.
        max_variance: The greatest variance.
        complexity: How quickly unused Gaussians are dropped, up to 0.4.
        background: Whether a pipeline's step or a Python call also gives the background's picture.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
    def __init__(self, *, history: int = 500, learning_rate: float | None = None, threshold: float = 16, shadows: bool = True, shadow_value: int = 127, shadow_threshold: float = 0.5, mixtures: int = 5, background_ratio: float = 0.9, fit_threshold: float = 9, variance: float = 15, min_variance: float = 4, max_variance: float = 75, complexity: float = 0.05, background: bool = False) -> None: ...
    def __call__(self, image: ImageLike, rate: ImageLike | Numbers | None = None, *, out: ImageLike | Sequence[ImageLike] | None = None, mask: ImageLike | None = None) -> Any: ...
    def reset(self) -> None: ...
    def background(self) -> Image: ...

mog2 = Mog2

def moments(image: ImageLike, mask: ImageLike | None = None, *, binary: bool = False) -> tuple[Scalars, Scalars, Scalars]:
    r"""Gives the moments of each channel up to order 3, which stay on the device until they are
    read.

    For each channel in turn, `spatial` holds m00, m10, m01, m20, m11, m02, m30, m21, m12 and
    m03, and `central` and `normalized` hold the last seven of those orders, as OpenCV's
    `moments` defines them. With a mask only the pixels under it count.

    Binary images and integers of up to 16 bits are summed exactly, and give the same bits on
    every device; the longer side cubed, times the area, is below 2¹⁰⁶. Other types are summed
    in f64 in a fixed order, and a sample that is not finite makes its channel's figures NaN.
    Devices and OpenCV agree within 10⁻¹⁰ of the spatial moment of the same order, taken of the
    absolute values; for `normalized` that bound is scaled as the moment is.

    Args:
        binary: Whether every sample that is not zero counts as 1.
    """

def morphology(image: ImageLike, *, operation: str = 'open', size: int | Size = 3, shape: str = 'rect', element: Rows | None = None, anchor: Numbers | None = None, iterations: int = 1, border: str = 'constant', border_value: Numbers | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Opens, closes, outlines or matches with a structuring element, keeping the format.

    The steps are those of `erode` and `dilate`, and differences saturate, so the result equals
    that of OpenCV's `morphologyEx` on every device. `hitmiss` takes u8 masks of 0 and 255, and an
    `element` of 1, -1 and, where either will do, 0.

    Args:
        operation: What to compute. One of: erode, dilate, open, close, gradient, tophat, blackhat,
            hitmiss.
        size: The element's size: sides up to 8191 for a rectangle, and 511 otherwise.
        shape: The element's shape. One of: rect, cross, ellipse, diamond.
        element: The element itself, in place of `size` and `shape`: its pixels are those not 0.
        anchor: The pixel of the element that lies on the result, as `x,y`. Unset, the middle.
        iterations: How often each erosion or dilation is done. A rectangle grows instead, at no
            further cost; other elements take at most 4096.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a constant border. Unset, pixels outside do not count.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def multiply(image: ImageLike, other: ImageLike | Numbers, *, scale: float = 1, type: DType | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives `image * scale * other`, sample by sample.

    The result has the image's format, or the given `type`. Equal to OpenCV's `multiply`; with a
    fractional constant or scale, within 1 or a float's last place.

    Args:
        scale: A further factor, such as 1/255 for the product of two u8 images.
        type: The result's sample type. Unset, it is the one that both inputs have. One of: u8, i8,
            u16, i16, i32, f16, f32, f64.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def multiply_spectra(image: ImageLike, other: ImageLike | Numbers, *, conjugate: bool = False, scale: float = 1, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Multiplies complex numbers (two channels) element by element, as convolution does to spectra.

    The result is f64 if the image is f64 or i32, and otherwise f32. It is the same on every
    device, and OpenCV's `mulSpectrums` within 2 units in the last place of the number's magnitude.

    Args:
        conjugate: Whether to conjugate `other` first, which gives correlation.
        scale: What the product is multiplied by.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def nl_means(image: ImageLike, *, strength: float = 3, patch: int = 7, search: int = 21, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Removes noise by non-local means, in the same format.

    Each pixel becomes a mean over its search window. A neighbour's weight is
    exp(-d / `strength`²), where d is the mean squared difference between the patches around the
    two, over all channels. Weights below a thousandth count as 0. A pixel whose patch has a NaN
    or an infinity stays as it is, and is in no other pixel's mean.

    Takes any type but i32 and f64. The time grows with the area of the search window, but not
    with that of the patch. For u8 the result equals OpenCV's `fastNlMeansDenoising`; other types
    have their weights to within 0.2%. All devices give the same result.

    Args:
        strength: About the noise's standard deviation, in the image's own units: OpenCV's `h`. More
            removes more noise, and more detail.
        patch: The side of the patches that are compared, up to 21. An even one counts as the next
            odd one.
        search: The side of the window that is searched, up to 101, and made odd likewise.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The pixel of a constant border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def norm(image: ImageLike, mask: ImageLike | None = None, *, kind: str = 'l2') -> Scalars:
    r"""Gives one norm of all channels together, which stays on the device until it is read.

    With a mask only the pixels under it count. A NaN among them makes every norm NaN. Limits
    and rounding are those of `sum`. Within 10⁻¹² of the result of OpenCV's `norm` for 8-bit
    samples, and 10⁻⁶ for others, except where its squares of i16 overflow, at -32768.

    Args:
        kind: Which norm. One of: l1, l2, l2_squared, inf.
    """

def norm_diff(image: ImageLike, other: ImageLike, mask: ImageLike | None = None, *, kind: str = 'l2') -> Scalars:
    r"""Gives the `norm` of the difference between two images of one size and type.

    The difference of integers is exact, and never saturates; that of f32 or f16 is rounded to
    f32. This is OpenCV's `norm` with two images.

    Args:
        kind: Which norm. One of: l1, l2, l2_squared, inf.
    """

def normalize(image: ImageLike, mask: ImageLike | None = None, *, kind: str = 'min_max', low: float = 0, high: float | None = None, type: DType | None = None, out: ImageLike | None = None) -> Image:
    r"""Scales the samples so that they span `low` to `high`, or so that their norm is `high`.

    All channels are measured together, as by `min_max` or `norm`, and nothing is read back from
    the GPU. With a mask only the pixels under it are measured, and the others become 0. If the
    range or the norm is at most 2⁻⁵², every sample becomes `low`; if it is not finite, `low` or
    NaN. The result has the image's channels and colour, and unless `type` is set its sample
    type, so a norm of integers needs `type=f32` or a large `high`.

    Within 1 level of OpenCV's `normalize`, or for floats 10⁻⁶ of the largest result; but a `low`
    above `high` inverts the image, where OpenCV exchanges them. Devices are equal, except after
    summing floats, where those bounds hold.

    Args:
        kind: What is measured. One of: min_max, l1, l2, inf.
        low: What the smallest sample becomes, for `min_max`.
        high: What the largest sample or the norm becomes. Unset, it is 1; for `min_max` to an
            integer type, it is that type's largest value.
        type: The result's sample type. Unset, it is the input's. One of: u8, i8, u16, i16, i32,
            f16, f32, f64.
        out: What to write to and give back, in place of a new result.
    """

def normals(image: ImageLike, *, radius: int = 1, max_jump: float = 0.05, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Finds the unit normal at each of an image of points, facing the camera: three channels of f32.

    It is perpendicular to the lines that join the neighbours left and right, and above and below.
    Where one is missing or lies across an edge, the pixel's own point stands in. Without either
    neighbour of a pair, or without a point, it is NaN. Every device gives the same bits.

    Args:
        radius: The pixels to each neighbour, 1 to 64. More evens out a sensor's noise.
        max_jump: A neighbour lies across an edge if its z differs by more than this share of the
            pixel's.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def orb(image: ImageLike, mask: ImageLike | None = None, *, count: int = 500, scale: float = 1.2, levels: int = 8, edge: int = 31, threshold: int = 20, harris: bool = True) -> tuple[Records, Descriptors]:
    r"""Finds ORB features: rows of `x`, `y`, `size`, `angle`, `response` and `level`, and a descriptor
    of 32 bytes for each.

    They come level by level, strongest first. Angles are degrees, clockwise. The image is u8, and
    colour is turned to gray. Every device gives the same features. Most are those of OpenCV's `ORB`,
    with descriptors that differ in a few bits at most, so the two match each other. The patch is
    always 31 pixels, and a bit always compares two.

    Args:
        count: The most features, up to a million. Each level has its share.
        scale: What the sides are divided by from one level to the next, from 1.01 to 4.
        levels: The most levels, up to 32.
        edge: The pixels at each side of a level that have no features: at least 19.
        threshold: The threshold of `fast`.
        harris: Whether corners are ranked by Harris's response, and not by that of `fast`.
    """

class Orb:
    r"""Finds ORB features: rows of `x`, `y`, `size`, `angle`, `response` and `level`, and a descriptor
    of 32 bytes for each.

    They come level by level, strongest first. Angles are degrees, clockwise. The image is u8, and
    colour is turned to gray. Every device gives the same features. Most are those of OpenCV's `ORB`,
    with descriptors that differ in a few bits at most, so the two match each other. The patch is
    always 31 pixels, and a bit always compares two.

    Args:
        count: The most features, up to a million. Each level has its share.
        scale: What the sides are divided by from one level to the next, from 1.01 to 4.
        levels: The most levels, up to 32.
        edge: The pixels at each side of a level that have no features: at least 19.
        threshold: The threshold of `fast`.
        harris: Whether corners are ranked by Harris's response, and not by that of `fast`.
    """
    def __init__(self, *, count: int = 500, scale: float = 1.2, levels: int = 8, edge: int = 31, threshold: int = 20, harris: bool = True) -> None: ...
    def __call__(self, image: ImageLike, mask: ImageLike | None = None) -> tuple[Records, Descriptors]: ...
    def reset(self) -> None: ...

def otsu(image: ImageLike, *, max: float | None = None, mode: str = 'binary', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Thresholds each channel at the level that Otsu's method finds for it. The format stays.

    Floats are first clamped to 0 to 1, NaN to 0, and rounded to 65536 levels; i32 is refused.
    Equal to OpenCV's `threshold` with `THRESH_OTSU`, unless two levels part the image equally
    well.

    Args:
        max: What the binary modes write. Unset, it is full scale: 255 for u8, and 1 for floats.
        mode: What becomes of the samples above the level, and of the rest. One of: binary,
            binary_inverse, truncate, to_zero, to_zero_inverse.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def otsu_level(image: ImageLike) -> Scalars:
    r"""Gives the level at which [`otsu()`] thresholds each channel.

    It is the highest sample of the darker class, or the type's lowest value for a flat image.
    Otherwise it is what OpenCV's `threshold` returns, unless two levels are equally good.
    """

def pad(image: ImageLike, *, margin: int = 0, top: int | None = None, bottom: int | None = None, left: int | None = None, right: int | None = None, border: str = 'constant', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Adds margins around an image of any type, keeping its format.

    It equals OpenCV's `copyMakeBorder`, but never reads the pixels around a view. Margins may be
    wider than the image.

    Args:
        margin: The pixels to add on each side that is not given.
        top: The rows to add above.
        bottom: The rows to add below.
        left: The columns to add on the left.
        right: The columns to add on the right.
        border: What the margins hold. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The colour of a constant border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def perspective_map(image: ImageLike, *, matrix: Rows | None = None, size: Size | None = None, inverse: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Builds the map with which `remap` gives exactly the pixels of `warp_perspective`.

    The output is as for `affine_map`.

    Args:
        matrix: Three rows of three numbers.
        size: The size of the map, if it is not the image's.
        inverse: The matrix goes from the output to the image.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def phase(image: ImageLike, y: ImageLike | None = None, *, degrees: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the angle of each vector (x, y), from 0 to a full turn. That of (0, 0) is 0.

    The inputs and the result's format are those of `magnitude`. Angles are right to a float's
    last places; those of OpenCV's `phase`, which approximates, lie within 0.01 degrees.

    Args:
        degrees: Gives degrees instead of radians.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def polar_to_cart(image: ImageLike, angle: ImageLike | None = None, *, degrees: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Turns lengths and angles into x and y, as two channels without a colour.

    The image holds the lengths, and it and `angle` have one channel each; without `angle`, it
    holds both. The result is f32, or f64 from i32 and f64. Within a millionth of the length of
    OpenCV's `polarToCart`.

    Args:
        degrees: Takes degrees instead of radians.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def pow(image: ImageLike, *, exponent: float = 2, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Raises each sample to a power, in the same format.

    With a fractional exponent a negative sample gives NaN, which integer types store as 0.
    Integers saturate. Within 1 of OpenCV's `pow` for integers, where that neither overflows nor
    meets NaN, and within 1 part in 100,000 for f32.

    Args:
        exponent: The power, from -1e9 to 1e9.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def premultiply(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Multiplies the colours of an image of four channels by its alpha, in the same format.

    For u8, equal to OpenCV's `COLOR_RGBA2mRGBA`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def preprocess(images: ImageLike | Iterable[ImageLike], boxes: Boxes | None = None, *, size: Size = (640, 640), fit: str = 'letterbox', center: bool = True, crop_fraction: float = 1, fill: Numbers | None = None, method: str = 'linear', antialias: bool = False, color: str = 'rgb', scale: float | None = None, mean: Numbers = 0, std: Numbers = 1, type: DType = 'f32', out: ImageLike | None = None) -> tuple[Tensor, list[Placement]]:
    r"""Makes a network's input from a batch of images or boxes, in one kernel.

    Each is converted to `color`, resized into a frame of `size` as by `resize`, normalised as
    (v * `scale` - `mean`) / `std`, and stored as planes of an (N, C, H, W) tensor. Inputs may differ in
    size and format, and lie on one device. It also gives the scale and the whole-pixel padding used for
    each: in a pipeline, the numbers scale x, scale y, left and top. Each change of format within the
    batch takes another kernel, and so does a Bayer input, which is demosaiced first.

    Args:
        images: An image, a list of them, or an array of shape (N, H, W, C).
        boxes: (x, y, width, height) for each item, rounded and cut to its image: of the one image,
            or for each image a box or a list of them.
        size: The size of the network's frame.
        fit: How an input of another shape gets that one. One of: stretch, letterbox, crop.
        center: Whether padding or cropping is shared by both sides, or all goes right and below.
        crop_fraction: With `fit=crop`, how much of the tighter side is kept: 0.875 resizes to 256
            for 224.
        fill: The colour of the padding, before normalising. By default 114 for u8, and as gray in
            other types.
        method: How new pixels are found. One of: nearest, linear, cubic, area, lanczos.
        antialias: Use Pillow's filters, as torchvision does, and not OpenCV's.
        color: The network's channels. One of: none, gray, gray_alpha, rgb, bgr, rgba, bgra, hsv,
            hls, lab, luv, xyz, ycrcb, yuv, yuv444, yuyv, uyvy, nv12, nv21, i420, bayer_rggb,
            bayer_grbg, bayer_gbrg, bayer_bggr.
        scale: What samples are multiplied by first. By default white becomes 1.
        mean: What is then subtracted.
        std: What that is divided by.
        type: The type of a new tensor: f32 or f16. One of: u8, i8, u16, i16, i32, f16, f32, f64.
        out: What to write to and give back, in place of a new result.
    """

def project_points(image: ImageLike, *, matrix: Rows | None = None, distortion: Rows | None = None, model: str = 'brown_conrady', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Finds the pixel at which a camera sees each point: two channels of f32, x and y.

    Points are three channels of f32 in the camera's frame, where `transform_points` brings
    them. One that is not finite, or whose z is not positive, gives NaN. Otherwise this is OpenCV's
    `projectPoints`, or that of `cv::fisheye`, and it heeds skew. It is computed in f64. Every
    device gives the same bits, but for the last place with a fisheye or F-theta lens.

    Args:
        matrix: The camera matrix: `fx,0,cx;0,fy,cy;0,0,1`.
        distortion: The lens's coefficients, in OpenCV's order. Unset, they are 0.
        model: What the coefficients mean. One of: brown_conrady, fisheye, inverse_brown_conrady,
            modified_brown_conrady, ftheta.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def pyr_down(image: ImageLike, *, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Blurs an image with a 5x5 Gaussian and keeps every other row and column, from the first.
    The format stays, and odd sides are halved upwards.

    Equal to OpenCV's `pyrDown` for u8 and i16; u16 is within 1 level, and f32 within 1e-6 of
    the largest sample. Both devices give the same bits.

    Args:
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a `constant` border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def pyr_up(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Doubles both sides of an image, filling in with the Gaussian of [`pyr_down()`]. The format
    stays.

    Equal to OpenCV's `pyrUp` for integers; f32 is within 1e-6 of the largest sample. Both
    devices give the same bits.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def rect_stddev(image: ImageLike, *, size: int | Size = 3, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the standard deviation of each channel in a window around each pixel, as f32.

    It does the job of OpenCV's `cuda::rectStdDev` straight from the image, with no integrals.
    The variance divides by the window's area. Integers of up to 16 bits are summed exactly, so
    devices are equal and a flat area gives 0. Other types are summed in f64, at a cost that
    grows with the window's sides; a NaN, an infinity or an f64 whose square overflows makes NaN
    of its own windows alone. Results are within 10⁻⁶ of the window's largest sample.

    Args:
        size: The window, with sides from 1 to 255. An even side has its pixel just past the middle.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The pixel of a constant border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def reduce(image: ImageLike, mask: ImageLike | None = None, *, to: str = 'row', method: str = 'sum', type: DType | None = None, out: ImageLike | None = None) -> Image:
    r"""Reduces the image to one row or one column, with the same channels and colour.

    With a mask only the pixels under it count, and a line with none gives 0. `min` and `max`
    ignore NaN, so a line with nothing else gives an infinity. A sum is i32, f32 or f64, and i32
    is refused if the brightest line of that length would not fit. Other results round and
    saturate. Integer sums below 2⁵³ are exact, and equal OpenCV's `reduce`; means are within
    1 level of it. Floats are summed in f64 in a fixed order, and devices agree within 10⁻¹² of
    the sum of absolute values before the result is rounded.

    Args:
        to: The result's shape. One of: row, column.
        method: What is made of each line. One of: sum, mean, min, max.
        type: The result's sample type. Unset, it is the input's; but sums of 8-bit samples are i32
            while they are sure to fit, and others but those of f32 are f64. One of: u8, i8, u16,
            i16, i32, f16, f32, f64.
        out: What to write to and give back, in place of a new result.
    """

def remap(image: ImageLike, map: ImageLike, map_y: ImageLike | None = None, *, method: str = 'linear', relative: bool = False, border: str = 'constant', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Reads each output pixel at the place in the image that a map gives.

    `map` is two channels of f32, x and y; or x alone, with y in `map_y`. The output has the
    map's size and the image's format. This is OpenCV 5's `remap`, with the tolerances and limits
    of `warp_affine`. A place that is NaN gives `border_value` with any border, and one past
    ±4,194,304 counts as that.

    Args:
        method: How pixels between the image's are found. One of: nearest, linear, cubic.
        relative: The map holds offsets from each pixel's own place, as optical flow does.
        border: What lies beyond the image's edges. One of: constant, replicate, reflect,
            reflect101, wrap.
        border_value: The colour of a constant border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def remove_speckles(image: ImageLike, *, size: int = 100, range: float = 1, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Makes the small patches of a disparity map, which are mostly false matches, missing.

    A patch is the pixels that are joined through their four neighbours by differences of at
    most `range`. The map is one channel of f32 with NaN for what is missing, and has fewer than
    2³¹ pixels. Equal to OpenCV's `filterSpeckles` on every device.

    Args:
        size: Patches of up to this many pixels are removed.
        range: The most that neighbours within a patch differ by.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def resize(image: ImageLike, *, size: Size | None = None, factor: float | None = None, factor_y: float | None = None, method: str = 'linear', antialias: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Resizes an image to a size or by a factor, keeping its format.

    Pixel centres, edges and methods are those of OpenCV's `resize` on the CPU: `nearest` equals
    it, and the others are within 1 level (16-bit `lanczos` within 3; f32 within 1e-4 of white).
    With `antialias` they are
    within 1 level of Pillow 11 and its order, across and then down; alpha is a channel like any
    other. i32 and f64 images take `nearest` alone. A new side has at most 2,097,152 pixels.

    Args:
        size: The new size. A side of 0 follows from the other, keeping the shape.
        factor: What to multiply the size by, instead. Sides are rounded, to at least 1.
        factor_y: The factor of the height, if it differs.
        method: How new pixels are found. One of: nearest, linear, cubic, area, lanczos.
        antialias: Use Pillow's filters, which widen when shrinking so that every pixel counts.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def rotate(image: ImageLike, *, angle: float = 0, center: Numbers | None = None, scale: float = 1, expand: bool = False, method: str = 'linear', border: str = 'constant', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Turns an image counter-clockwise, keeping its format.

    This is `warp_affine`, with its tolerances and limits, by the matrix of OpenCV's
    `getRotationMatrix2D`. Quarter turns that keep the whole picture, such as `angle=90
    expand=true`, only move pixels: they equal OpenCV's `rotate` for every type and size.

    Args:
        angle: In degrees.
        center: The x and y that stay in place. Unset, the middle: (width - 1) / 2, (height - 1) /
            2.
        scale: How much the picture is magnified.
        expand: Give the output the size that just holds the whole picture, instead of the image's.
        method: How pixels between the image's are found. One of: nearest, linear, cubic.
        border: What lies beyond the image's edges. One of: constant, replicate, reflect,
            reflect101, wrap.
        border_value: The colour of a constant border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def row_sum(image: ImageLike, *, size: int = 3, type: DType = 'f32', anchor: int | None = None, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Sums each pixel with its neighbours in the row: [`box_filter()`] on a window of one row,
    without the division.

    Args:
        size: How many pixels each sum has.
        type: The result's sample type. One of: u8, i8, u16, i16, i32, f16, f32, f64.
        anchor: The pixel's place among them, from 0. Unset, it is the middle.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a `constant` border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

class RunningAverage:
    r"""Averages frames, as `average = average * (1 - alpha) + frame * alpha`.

    The average is kept in f32, on the frames' own scale, and starts as the first frame. Later
    frames have that one's size, channels and device, and change only the pixels under the mask,
    if there is one. Within a float's last place of OpenCV's `accumulateWeighted`.

    Args:
        alpha: The weight of each new frame, from 0 to 1.
        type: The sample type of the result, which is rounded but not scaled. Unset, it is the
            frame's. One of: u8, i8, u16, i16, i32, f16, f32, f64.
        out: What to write to and give back, in place of a new result.
    """
    def __init__(self, *, alpha: float = 0.05, type: DType | None = None) -> None: ...
    def __call__(self, image: ImageLike, mask: ImageLike | None = None, *, out: ImageLike | None = None) -> Image: ...
    def reset(self) -> None: ...

running_average = RunningAverage

def scale_add(image: ImageLike, other: ImageLike | Numbers, *, scale: float = 1, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives `image * scale + other`, in the same format.

    Within 1 of OpenCV's `scaleAdd`, or for floats within the rounding of the product.

    Args:
        scale: What the image is multiplied by.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def scharr(image: ImageLike, *, dx: int = 1, dy: int = 0, scale: float = 1, offset: float = 0, type: DType | None = None, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives a first derivative with Scharr's 3x3 weights, which favour no direction.

    As OpenCV's `Scharr`, with the tolerances of [`sobel()`].

    Args:
        dx: 1 for the derivative across. For that down, give `dx=0 dy=1`.
        dy: 1 for the derivative down.
        scale: What each sum is multiplied by.
        offset: What is added after that.
        type: The result's sample type. Unset, it is i16 for 8 bits, and f32 for the rest. One of:
            u8, i8, u16, i16, i32, f16, f32, f64.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a `constant` border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def separable(image: ImageLike, *, row: Rows | None = None, column: Rows | None = None, type: DType | None = None, offset: float = 0, anchor: Numbers | None = None, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Filters each row with one list of weights, and then each column with another.

    As OpenCV's `sepFilter2D`, with the tolerances of [`filter()`]. Nothing is rounded between the
    two passes. A list has at most 4095 weights.

    Args:
        row: The weights across, as `1,2,1`. Unset, rows are left alone.
        column: The weights down. Unset, columns are left alone.
        type: The result's sample type. Unset, it is the input's. One of: u8, i8, u16, i16, i32,
            f16, f32, f64.
        offset: What is added to each sum.
        anchor: The pixel's place in the two lists, as `x,y`. Unset, it is the middle.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a `constant` border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def shift_left(image: ImageLike, *, bits: Numbers = 1, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Shifts integer samples to the left, in the same format.

    Bits that leave the sample are lost, as in OpenCV's `cuda::lshift`; `multiply` saturates.

    Args:
        bits: How far to shift: less than the bits of a sample.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def shift_right(image: ImageLike, *, bits: Numbers = 1, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Shifts integer samples to the right, in the same format.

    Signed samples keep their sign, so all round down, as in OpenCV's `cuda::rshift`.

    Args:
        bits: How far to shift: less than the bits of a sample.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def sobel(image: ImageLike, *, dx: int = 1, dy: int = 0, size: int = 3, scale: float = 1, offset: float = 0, type: DType | None = None, border: str = 'reflect101', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives a derivative of each channel, smoothed with binomial weights.

    As OpenCV's `Sobel`. From u8 it is equal up to size 7, and within 1 level with a scale; the
    rest has the tolerances of [`filter()`]. Both devices give the same bits. Integers saturate,
    which i16 can from size 7 on.

    Args:
        dx: The order of the derivative across. For one down alone, give `dx=0 dy=1`.
        dy: The order of the derivative down.
        size: The window's side: odd, and at most 31. With 1, three taps and no smoothing.
        scale: What each sum is multiplied by.
        offset: What is added after that.
        type: The result's sample type. Unset, it is i16 for 8 bits, and f32 for the rest. One of:
            u8, i8, u16, i16, i32, f16, f32, f64.
        border: What lies beyond the edges. One of: constant, replicate, reflect, reflect101, wrap.
        border_value: The value of a `constant` border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def solarize(image: ImageLike, *, level: float = 0.5, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Makes the negative of the samples at or above a level, in the same format.

    Alpha is left as it is. For u8, equal to Pillow's `solarize` with a threshold of `255 * level`.

    Args:
        level: The level, as a share of the type's full scale.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def spatial_filter(image: ImageLike, *, alpha: float = 0.5, delta: int = 20, iterations: int = 2, fill: int = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Smooths raw depth and keeps its edges, with a running average to the right, left, down and up.

    This is librealsense's `spatial_filter` on depth. Every device gives the same pixels.

    Args:
        alpha: The weight of each pixel against the average before it, from 0 to 1. Less is
            smoother.
        delta: The step, in counts of raw depth, that is an edge and stays.
        iterations: How often the four passes run, 1 to 16.
        fill: The pixels of a hole that each pass along a row fills from its edge. librealsense's
            modes 1 to 5 are 1, 3, 7, 15 and 254.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def split(image: ImageLike, *, out: Sequence[ImageLike] | None = None, mask: ImageLike | None = None) -> tuple[Image, ...]:
    r"""Gives each channel as a gray image, in the order in which they are stored.

    The sample type stays. A pipeline goes on with the first channel, and keeps the others as
    `@channel1` to `@channel3`. Equal to OpenCV's `split`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def split_infrared(image: ImageLike, *, out: Sequence[ImageLike] | None = None, mask: ImageLike | None = None) -> tuple[Image, Image]:
    r"""Splits a RealSense camera's interleaved infrared pair into two gray images, left and right.

    Two channels of u8 are Y8I, and give u8. Three of u8 are Y12I and two of u16 are Y16I; their 10
    bits are stretched to all of u16. A pipeline goes on with the left image, and keeps `@right`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def sqrt(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives each sample's square root, in the same format.

    A negative sample gives NaN, which integer types store as 0. Correctly rounded, and within a
    float's last place of OpenCV's `sqrt`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def square(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Squares each sample, in the same format.

    Integers saturate. Equal to OpenCV's `multiply` of an image by itself.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def stereo_bm(image: ImageLike, right: ImageLike, *, disparities: int = 128, min_disparity: int = 0, size: int = 21, cap: int = 31, texture: int = 10, uniqueness_ratio: int = 15, subpixel: bool = True, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Finds the left view's disparity in a rectified pair by matching blocks: f32 pixels, and NaN
    where there is none.

    The cost is the sum of absolute differences between the views' clipped horizontal Sobel
    gradients. Views are u8 or u16, and colour is turned to gray. `cap` is in the samples' own
    units, so most gradients of u16 reach it. A pixel has a value only if its block lies within
    both views at every disparity, which leaves a margin of half a block, and of the largest
    disparity more on the left. `stereo_sgm` is more accurate, and has no such margin.

    Every device gives the same bits. OpenCV's `StereoBM` on the CPU, with the same defaults but
    for the count, keeps the same pixels and is within its step of 1/16. It differs in the last
    row with values if the height is odd, and in the side margins unless `min_disparity` is 0.

    Args:
        disparities: How many disparities are searched: any count from 1 to 1024.
        min_disparity: The smallest of them, which may be negative.
        size: The block's side: odd, from 5 to 255.
        cap: Gradients are clipped to this magnitude, from 1 to 63.
        texture: A block whose clipped gradients sum to less, in magnitude, gets no value.
        uniqueness_ratio: By how many per cent, up to 100, every cost but the best one's two
            neighbours must exceed the best. 0 checks nothing.
        subpixel: Whether the neighbouring costs refine a disparity to a fraction of a pixel.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

class StereoBm:
    r"""Finds the left view's disparity in a rectified pair by matching blocks: f32 pixels, and NaN
    where there is none.

    The cost is the sum of absolute differences between the views' clipped horizontal Sobel
    gradients. Views are u8 or u16, and colour is turned to gray. `cap` is in the samples' own
    units, so most gradients of u16 reach it. A pixel has a value only if its block lies within
    both views at every disparity, which leaves a margin of half a block, and of the largest
    disparity more on the left. `stereo_sgm` is more accurate, and has no such margin.

    Every device gives the same bits. OpenCV's `StereoBM` on the CPU, with the same defaults but
    for the count, keeps the same pixels and is within its step of 1/16. It differs in the last
    row with values if the height is odd, and in the side margins unless `min_disparity` is 0.

    Args:
        disparities: How many disparities are searched: any count from 1 to 1024.
        min_disparity: The smallest of them, which may be negative.
        size: The block's side: odd, from 5 to 255.
        cap: Gradients are clipped to this magnitude, from 1 to 63.
        texture: A block whose clipped gradients sum to less, in magnitude, gets no value.
        uniqueness_ratio: By how many per cent, up to 100, every cost but the best one's two
            neighbours must exceed the best. 0 checks nothing.
        subpixel: Whether the neighbouring costs refine a disparity to a fraction of a pixel.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
    def __init__(self, *, disparities: int = 128, min_disparity: int = 0, size: int = 21, cap: int = 31, texture: int = 10, uniqueness_ratio: int = 15, subpixel: bool = True) -> None: ...
    def __call__(self, image: ImageLike, right: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image: ...
    def reset(self) -> None: ...

def stereo_sgm(image: ImageLike, right: ImageLike, *, disparities: int = 128, min_disparity: int = 0, paths: int = 4, census: str = 'symmetric', p1: int = 10, p2: int = 120, p2_edge: int = 16, uniqueness: float = 0.95, subpixel: bool = True, left_right: int = 1, speckle_size: int = 100, speckle_range: float = 1, fill: bool = False, confidence: bool = False, out: ImageLike | Sequence[ImageLike] | None = None, mask: ImageLike | None = None) -> Any:
    r"""Finds the disparity of each pixel of the left view of a rectified pair, by semi-global
    matching of census codes.

    The views are u8 or u16, in gray or colour, with sides of up to 32768. The result is gray f32
    in pixels, where x on the left is x - disparity on the right, and NaN where nothing was
    found. Confidence is 1 - the winner's cost / its best rival's, from 0 to 1, and 0 for pixels
    that are missing or filled. Every device gives the same bits, and so do views whose samples
    were scaled or raised alike.

    With `p2_edge=0 speckle_size=0` the stages are those of libSGM and of OpenCV's
    `cuda::StereoSGM`. Unlike there, black pixels and the frame's edges are matched as all others.
    The matcher keeps its memory from one pair to the next.

    Args:
        disparities: How many disparities are tried, from 1 to 1024.
        min_disparity: The least of them, which may be negative.
        paths: 4 paths, along rows and columns, or 8 with the diagonals.
        census: The comparisons that describe a pixel. One of: symmetric, plain.
        p1: The penalty where neighbours differ by one disparity, in bits of a census code.
        p2: The penalty where they differ by more, from `p1` to 3600. Above 127 it takes twice the
            memory, and more time.
        p2_edge: The step of brightness across which `p2` falls halfway to `p1`, in 255ths of the
            left view's range. With 0 it is constant.
        uniqueness: A pixel is missing if this share of the cost of a disparity more than one away
            is below the winner's. With 1, none is.
        subpixel: Whether to refine each disparity to sixteenths of a pixel.
        left_right: A pixel is missing if its partner's own disparity differs by more. Negative,
            none is.
        speckle_size: Patches of up to this many pixels are removed, as by `remove_speckles`. With
            0, none is.
        speckle_range: The most that neighbours within a patch differ by, in pixels.
        fill: Whether to fill what is missing from the background, as `fill_disparity` does.
        confidence: Whether a pipeline's step or a Python call also gives the confidence.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

class StereoSgm:
    r"""Finds the disparity of each pixel of the left view of a rectified pair, by semi-global
    matching of census codes.

    The views are u8 or u16, in gray or colour, with sides of up to 32768. The result is gray f32
    in pixels, where x on the left is x - disparity on the right, and NaN where nothing was
    found. Confidence is 1 - the winner's cost / its best rival's, from 0 to 1, and 0 for pixels
    that are missing or filled. Every device gives the same bits, and so do views whose samples
    were scaled or raised alike.

    With `p2_edge=0 speckle_size=0` the stages are those of libSGM and of OpenCV's
    `cuda::StereoSGM`. Unlike there, black pixels and the frame's edges are matched as all others.
    The matcher keeps its memory from one pair to the next.

    Args:
        disparities: How many disparities are tried, from 1 to 1024.
        min_disparity: The least of them, which may be negative.
        paths: 4 paths, along rows and columns, or 8 with the diagonals.
        census: The comparisons that describe a pixel. One of: symmetric, plain.
        p1: The penalty where neighbours differ by one disparity, in bits of a census code.
        p2: The penalty where they differ by more, from `p1` to 3600. Above 127 it takes twice the
            memory, and more time.
        p2_edge: The step of brightness across which `p2` falls halfway to `p1`, in 255ths of the
            left view's range. With 0 it is constant.
        uniqueness: A pixel is missing if this share of the cost of a disparity more than one away
            is below the winner's. With 1, none is.
        subpixel: Whether to refine each disparity to sixteenths of a pixel.
        left_right: A pixel is missing if its partner's own disparity differs by more. Negative,
            none is.
        speckle_size: Patches of up to this many pixels are removed, as by `remove_speckles`. With
            0, none is.
        speckle_range: The most that neighbours within a patch differ by, in pixels.
        fill: Whether to fill what is missing from the background, as `fill_disparity` does.
        confidence: Whether a pipeline's step or a Python call also gives the confidence.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
    def __init__(self, *, disparities: int = 128, min_disparity: int = 0, paths: int = 4, census: str = 'symmetric', p1: int = 10, p2: int = 120, p2_edge: int = 16, uniqueness: float = 0.95, subpixel: bool = True, left_right: int = 1, speckle_size: int = 100, speckle_range: float = 1, fill: bool = False, confidence: bool = False) -> None: ...
    def __call__(self, image: ImageLike, right: ImageLike, *, out: ImageLike | Sequence[ImageLike] | None = None, mask: ImageLike | None = None) -> Any: ...
    def reset(self) -> None: ...

def subtract(image: ImageLike, other: ImageLike | Numbers, *, type: DType | None = None, reverse: bool = False, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Subtracts an image or a constant from every channel.

    The result has the image's format, or the given `type`; an unsigned one stops at 0. Equal to
    OpenCV's `subtract`, with the exception that `add` has.

    Args:
        type: The result's sample type. Unset, it is the one that both inputs have. One of: u8, i8,
            u16, i16, i32, f16, f32, f64.
        reverse: Subtracts the image from `other` instead.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def sum(image: ImageLike, mask: ImageLike | None = None, *, of: str = 'values') -> Scalars:
    r"""Gives the sum of each channel, which stays on the device until it is read.

    With a mask only the pixels under it count. Integers are summed exactly, and equal OpenCV's
    `sum` on every device; above 8 bits the image has fewer than 2³² pixels. Floats are summed
    in f64 in a fixed order, and devices agree within 10⁻¹² of the sum of absolute values.

    Args:
        of: What is added up. One of: values, abs, squares.
    """

def suppress_boxes(boxes: Rows, *, overlap: float = 0.5, min_score: float | None = None) -> Records:
    r"""Non-maximum suppression: from the best `score` down, keeps each box that does not overlap one
    already kept.

    Rows have `x`, `y`, `width`, `height` and `score`, and are kept whole. With a `class`, only boxes
    of one class suppress each other. Of equal scores the first counts, and NaN is dropped. It takes up
    to 65,536 boxes, and runs where they lie. This is OpenCV's `dnn::NMSBoxes`.

    Args:
        boxes: (x, y, width, height) for each item, rounded and cut to its image: of the one image,
            or for each image a box or a list of them.
        overlap: The most that two kept boxes may overlap, as their intersection over their union.
        min_score: A box needs a score above this.
    """

def swap_channels(image: ImageLike, *, order: Numbers | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Reorders, extracts or repeats channels.

    With as many channels as before, the result keeps its format, so the picture's colours
    change; `color` reorders without that. Otherwise one channel is gray, two have no colour,
    three are RGB and four RGBA. Equal to OpenCV's `mixChannels` and `cuda::swapChannels`.

    Args:
        order: For each channel of the result, the input's channel, counted from 0. Unset, the first
            three channels are reversed, which exchanges red and blue.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def tag(image: ImageLike, *, color: str | None = None, matrix: str | None = None, range: str | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Says what an image's samples mean, and converts nothing.

    Files and arrays arrive as gray, RGB or RGBA. In a pipeline, `tag color=bgr` corrects that at
    no cost, and `tag matrix=bt709` corrects a video's encoding. Two channels of u8 at an even
    width can be tagged `yuyv` or `uyvy`. One channel whose last third of rows is chroma, as in
    OpenCV, can be tagged `nv12`, `nv21` or `i420`, and any one channel as a mosaic, such as
    `bayer_rggb`. Called by itself it copies the image.

    Args:
        color: The colour, which must be stored like the image's. By default it stays. One of: none,
            gray, gray_alpha, rgb, bgr, rgba, bgra, hsv, hls, lab, luv, xyz, ycrcb, yuv, yuv444,
            yuyv, uyvy, nv12, nv21, i420, bayer_rggb, bayer_grbg, bayer_gbrg, bayer_bggr.
        matrix: The matrix of a video. By default it stays, or is BT.601. One of: bt601, bt709,
            bt2020.
        range: The range of a video. By default it stays, or is limited. One of: limited, full.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

class TemporalFilter:
    r"""Averages raw depth over frames where it stays still, and bridges brief holes.

    Later frames have the first one's size and device. This is librealsense's `temporal_filter` on
    depth. Every device gives the same pixels.

    Args:
        alpha: The weight of each new frame, from 0 to 1. Less is smoother.
        delta: The change, in counts of raw depth, that is motion and starts the average anew.
        persistence: When a pixel without depth shows its last one. One of: off, 8_of_8, 2_of_3,
            2_of_4, 2_of_8, 1_of_2, 1_of_5, 1_of_8, always.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
    def __init__(self, *, alpha: float = 0.4, delta: int = 20, persistence: str = '2_of_4') -> None: ...
    def __call__(self, image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image: ...
    def reset(self) -> None: ...

temporal_filter = TemporalFilter

def threshold(image: ImageLike, *, value: float | None = None, max: float | None = None, mode: str = 'binary', out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Compares every sample, alpha included, with a value. The result has the same format.

    Equal to OpenCV's `threshold`, except that NaN always counts as not above the value.

    Args:
        value: The level that samples must exceed. Unset, it is half of the type's full scale.
        max: What the binary modes write. Unset, it is full scale: 255 for u8, and 1 for floats.
        mode: What becomes of the samples above the value, and of the rest. One of: binary,
            binary_inverse, truncate, to_zero, to_zero_inverse.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

class TrackCorners:
    r"""Follows corners through frames, as rows of `id`, `x1`, `y1`, `x2`, `y2` and `age`, oldest first.

    A corner was at the first place in the frame before, and is at the second now. Its `id` stays
    with it, and `age` counts the frames that it has been followed for. Corners come from
    `good_features`, under the mask, and are followed by `flow_sparse_lk`. Every device gives the
    same tracks.

    Args:
        count: The most tracks, up to 100,000.
        quality: The share of the strongest corner's response that a new one must pass.
        distance: The least distance from a new corner to any other, in pixels, up to 1000.
        interval: New corners are sought once in so many frames.
        tolerance: A track ends if following it back misses its start by more pixels than this.
        window: The window round a corner, with sides from 3 to 63.
        levels: The most halvings of the frames, up to 16.
    """
    def __init__(self, *, count: int = 500, quality: float = 0.05, distance: float = 10, interval: int = 5, tolerance: float = 1, window: int | Size = 21, levels: int = 3) -> None: ...
    def __call__(self, image: ImageLike, mask: ImageLike | None = None) -> Records: ...
    def reset(self) -> None: ...

track_corners = TrackCorners

def transform_points(image: ImageLike, *, matrix: Rows | None = None, rotation: Rows | None = None, translation: Rows | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Moves each point p to R p + t. Points are three channels of f32: x, y and z.

    Give `rotation` and `translation`, as for OpenCV's `cuda::transformPoints`, or one `matrix`.
    A point that is not finite, before or after, becomes NaN in all three. It is computed in
    f32, and every device gives the same bits.

    Args:
        matrix: Three rows of four numbers, R beside t, and perhaps a last row of 0,0,0,1; or R
            alone. It may also scale or mirror.
        rotation: A rotation's 3 x 3 matrix, or its vector as in OpenCV's `Rodrigues`.
        translation: Three numbers.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def transpose(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Makes the rows of an image of any type its columns, keeping its format. It equals OpenCV's
    `transpose`.

    Args:
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def undistort(image: ImageLike, *, matrix: Rows | None = None, distortion: Rows | None = None, model: str = 'brown_conrady', new_matrix: Rows | None = None, size: Size | None = None, method: str = 'linear', border: str = 'constant', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Shows what a pinhole camera would have seen, keeping the image's format.

    This is OpenCV's `initUndistortRectifyMap`, or that of `cv::fisheye`, and then `remap`, with
    the tolerances and limits of `remap`. Every device gives the same pixels. Unlike OpenCV's
    usual model, it heeds the skew of a camera matrix.

    The map is computed on the host, which takes far longer than using it. A pipeline or an
    `Undistort` keeps it until the size changes, so use one of those for video.

    Args:
        matrix: The camera matrix: `fx,0,cx;0,fy,cy;0,0,1`.
        distortion: The lens's coefficients, in OpenCV's order. Unset, they are 0.
        model: What the coefficients mean. One of: brown_conrady, fisheye, inverse_brown_conrady,
            modified_brown_conrady, ftheta.
        new_matrix: The output's camera matrix, if it is not `matrix`. Shorter focal lengths show
            more.
        size: The size of the output, if it is not the image's.
        method: How pixels between the image's are found. One of: nearest, linear, cubic.
        border: What lies beyond the image's edges. One of: constant, replicate, reflect,
            reflect101, wrap.
        border_value: The colour of a constant border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

class Undistort:
    r"""Shows what a pinhole camera would have seen, keeping the image's format.

    This is OpenCV's `initUndistortRectifyMap`, or that of `cv::fisheye`, and then `remap`, with
    the tolerances and limits of `remap`. Every device gives the same pixels. Unlike OpenCV's
    usual model, it heeds the skew of a camera matrix.

    The map is computed on the host, which takes far longer than using it. A pipeline or an
    `Undistort` keeps it until the size changes, so use one of those for video.

    Args:
        matrix: The camera matrix: `fx,0,cx;0,fy,cy;0,0,1`.
        distortion: The lens's coefficients, in OpenCV's order. Unset, they are 0.
        model: What the coefficients mean. One of: brown_conrady, fisheye, inverse_brown_conrady,
            modified_brown_conrady, ftheta.
        new_matrix: The output's camera matrix, if it is not `matrix`. Shorter focal lengths show
            more.
        size: The size of the output, if it is not the image's.
        method: How pixels between the image's are found. One of: nearest, linear, cubic.
        border: What lies beyond the image's edges. One of: constant, replicate, reflect,
            reflect101, wrap.
        border_value: The colour of a constant border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
    def __init__(self, *, matrix: Rows | None = None, distortion: Rows | None = None, model: str = 'brown_conrady', new_matrix: Rows | None = None, size: Size | None = None, method: str = 'linear', border: str = 'constant', border_value: Numbers = 0) -> None: ...
    def __call__(self, image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image: ...
    def reset(self) -> None: ...

def upscale(image: ImageLike, *, model: Path | None = None, model_dir: Path | None = None, mode: str = 'noise_scale', noise_level: int = 1, scale_ratio: float = 2, tta: bool = False, alpha: str = 'bicubic', precision: str = 'auto', memory: int | None = None, block_size: int | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Enlarges and denoises a picture with the waifu2x networks, vgg_7 and upconv_7.

    The picture is gray, RGB or BGR, with or without alpha, in u8, u16, or f32 from 0 to 1, and
    the result has the same format. Networks double it until it is large enough, and a bilinear
    shrink gives any other ratio. With a luma model, colour is enlarged with a cubic. Hidden colour
    under clear pixels has no effect.

    It works in tiles, whose size never changes the result. Devices differ by one 8-bit level at
    most in fp32, and two in fp16. It keeps its models and its memory from one picture to the next.

    Args:
        model: One network's file: waifu2x's `.json`, ncnn's `.param` or `.bin`, or `.safetensors`.
            It runs once for each doubling, or once to denoise, whatever `noise_level` is.
        model_dir: A folder with files named like `noise1_model`, `scale2.0x_model` and
            `noise1_scale2.0x_model`. With neither this nor `model`: `./models`, `./models_rgb`, and
            then the official upconv_7 for artwork, which is downloaded once.
        mode: Whether to denoise, enlarge, or both. One of: noise, scale, noise_scale.
        noise_level: How strongly to denoise, from 0 to 3.
        scale_ratio: The result's size over the input's, above 0 and up to 1024. Sides are rounded
            down.
        tta: Whether to average the results for all eight turns and mirrorings of the picture.
        alpha: How alpha is enlarged, or `white` to put the picture on white. One of: bicubic,
            lanczos, model, white.
        precision: What a GPU keeps between layers. `auto` is fp16 for 8-bit pictures on tensor
            cores. One of: auto, fp16, fp32.
        memory: The most working memory in MiB, apart from the input and the result. By default it
            is 256 on the CPU, and on a GPU half of what is free, up to 4096.
        block_size: The longest side of what a network takes at once, with its halo of 7 pixels. It
            is 16 or more. Like `memory`, it changes the time and never the result.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

class Upscale:
    r"""Enlarges and denoises a picture with the waifu2x networks, vgg_7 and upconv_7.

    The picture is gray, RGB or BGR, with or without alpha, in u8, u16, or f32 from 0 to 1, and
    the result has the same format. Networks double it until it is large enough, and a bilinear
    shrink gives any other ratio. With a luma model, colour is enlarged with a cubic. Hidden colour
    under clear pixels has no effect.

    It works in tiles, whose size never changes the result. Devices differ by one 8-bit level at
    most in fp32, and two in fp16. It keeps its models and its memory from one picture to the next.

    Args:
        model: One network's file: waifu2x's `.json`, ncnn's `.param` or `.bin`, or `.safetensors`.
            It runs once for each doubling, or once to denoise, whatever `noise_level` is.
        model_dir: A folder with files named like `noise1_model`, `scale2.0x_model` and
            `noise1_scale2.0x_model`. With neither this nor `model`: `./models`, `./models_rgb`, and
            then the official upconv_7 for artwork, which is downloaded once.
        mode: Whether to denoise, enlarge, or both. One of: noise, scale, noise_scale.
        noise_level: How strongly to denoise, from 0 to 3.
        scale_ratio: The result's size over the input's, above 0 and up to 1024. Sides are rounded
            down.
        tta: Whether to average the results for all eight turns and mirrorings of the picture.
        alpha: How alpha is enlarged, or `white` to put the picture on white. One of: bicubic,
            lanczos, model, white.
        precision: What a GPU keeps between layers. `auto` is fp16 for 8-bit pictures on tensor
            cores. One of: auto, fp16, fp32.
        memory: The most working memory in MiB, apart from the input and the result. By default it
            is 256 on the CPU, and on a GPU half of what is free, up to 4096.
        block_size: The longest side of what a network takes at once, with its halo of 7 pixels. It
            is 16 or more. Like `memory`, it changes the time and never the result.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
    def __init__(self, *, model: Path | None = None, model_dir: Path | None = None, mode: str = 'noise_scale', noise_level: int = 1, scale_ratio: float = 2, tta: bool = False, alpha: str = 'bicubic', precision: str = 'auto', memory: int | None = None, block_size: int | None = None) -> None: ...
    def __call__(self, image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image: ...
    def reset(self) -> None: ...

def warp_affine(image: ImageLike, *, matrix: Rows | None = None, size: Size | None = None, method: str = 'linear', inverse: bool = False, border: str = 'constant', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Moves each pixel (x, y) to `matrix` times (x, y, 1), keeping the image's format.

    Pixel centres are whole numbers, and places are found in f32, as in OpenCV 5's `warpAffine`.
    At the same places `linear` and `cubic` are within 1 level of it (f32 within 1e-6 of white).
    `nearest` equals it, but halfway between two pixels takes the even one, as OpenCV's `remap`
    does, where its `warpAffine` may take the later. Its places may differ in their last bits,
    which u8 does not show but for ties of `nearest`; and for i16 or two channels it rounds them
    to 1/32. Every device gives the same pixels.

    A NaN or an infinity spoils each pixel whose window holds it, even with a weight of 0.

    i32 and f64 images take `nearest` alone. A side has at most 2,097,152 pixels. A matrix that
    is not finite, or cannot be inverted, is refused.

    Args:
        matrix: Two rows of three numbers.
        size: The size of the output, if it is not the image's.
        method: How pixels between the image's are found. One of: nearest, linear, cubic.
        inverse: The matrix goes from the output to the image, as with `WARP_INVERSE_MAP`.
        border: What lies beyond the image's edges. One of: constant, replicate, reflect,
            reflect101, wrap.
        border_value: The colour of a constant border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def warp_perspective(image: ImageLike, *, matrix: Rows | None = None, size: Size | None = None, method: str = 'linear', inverse: bool = False, border: str = 'constant', border_value: Numbers = 0, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Moves each pixel (x, y) to (u / w, v / w), where (u, v, w) is `matrix` times (x, y, 1).

    This is OpenCV 5's `warpPerspective`, with the format, tolerances and limits of
    `warp_affine`. Pixels on the horizon are treated as `remap` treats infinity and NaN.

    Args:
        matrix: Three rows of three numbers.
        size: The size of the output, if it is not the image's.
        method: How pixels between the image's are found. One of: nearest, linear, cubic.
        inverse: The matrix goes from the output to the image, as with `WARP_INVERSE_MAP`.
        border: What lies beyond the image's edges. One of: constant, replicate, reflect,
            reflect101, wrap.
        border_value: The colour of a constant border.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """
