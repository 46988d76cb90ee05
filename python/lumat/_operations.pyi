# Written by `python -m lumat._stubs`.
# fmt: off
# ruff: noqa
from collections.abc import Iterable, Sequence

from ._native import Image, Placement, Scalars, Tensor
from ._types import Box, Boxes, DType, ImageLike, Numbers, Path, Size, Text

__all__ = ['abs', 'absdiff', 'add', 'add_weighted', 'alpha_composite', 'bitwise_and', 'bitwise_not',
    'bitwise_or', 'bitwise_xor', 'blend', 'cart_to_polar', 'color', 'colormap', 'compare',
    'convert', 'divide', 'exp', 'expression', 'gamma', 'gray', 'in_range', 'invert', 'kernel',
    'log', 'lut', 'magnitude', 'magnitude_squared', 'max', 'mean_stddev', 'merge', 'min',
    'multiply', 'phase', 'polar_to_cart', 'pow', 'premultiply', 'preprocess', 'resize',
    'running_average', 'RunningAverage', 'scale_add', 'shift_left', 'shift_right', 'split', 'sqrt',
    'square', 'subtract', 'swap_channels', 'tag', 'threshold']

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

def color(image: ImageLike, *, to: str | None = None, matrix: str | None = None, range: str | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Converts an image to another colour, with the same sample type.

    The image knows its own colour, so only the target is named; `tag` corrects a wrong one. Any
    colour goes to any other, through RGB where there is no direct way. Alpha is dropped, kept,
    or added as opaque. Float RGB runs from 0 to 1.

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
            bgra, hsv, hls, lab, luv, xyz, ycrcb, yuv, yuv444, yuyv, uyvy, nv12, nv21, i420.
        matrix: The matrix of a video result. By default that of a video input, or else BT.601. One
            of: bt601, bt709, bt2020.
        range: The range of a video result. By default that of a video input, or else limited. One
            of: limited, full.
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

def exp(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Raises e to the power of each sample, in the same format.

    Integers round and saturate. Floats are within 2 units in the last place of the true value,
    and in f32 as near to OpenCV's `exp` where that uses IPP.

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
            hls, lab, luv, xyz, ycrcb, yuv, yuv444, yuyv, uyvy, nv12, nv21, i420.
        type: The result's sample type. Unset, it is the input's. One of: u8, i8, u16, i16, i32,
            f16, f32, f64.
        values: Up to 8 named numbers, which can change without a new compilation, as in
            `gain=1.5,level=200`.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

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

def in_range(image: ImageLike, low: ImageLike | Numbers, high: ImageLike | Numbers, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Marks the pixels whose channels all lie from `low` to `high`, both included.

    The result is gray u8: 255 inside, and 0 elsewhere and at NaN. Each bound is an image or a
    constant; constants are rounded to the image's precision. Equal to OpenCV's `inRange`.

    Args:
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
            uyvy, nv12, nv21, i420.
        output: The colour of what the kernel writes. Unset, it is that of what it reads. One of:
            none, gray, gray_alpha, rgb, bgr, rgba, bgra, hsv, hls, lab, luv, xyz, ycrcb, yuv,
            yuv444, yuyv, uyvy, nv12, nv21, i420.
        type: The output's sample type. Unset, it is its parameter's, or else the input's. One of:
            u8, i8, u16, i16, i32, f16, f32, f64.
        size: The output's size. Unset, it is the input's.
        block: The threads of a block, such as `16x16`. Unset, it is 32x8.
        shared: The bytes of `extern __shared__` memory of a block.
        values: Numbers for parameters by name, as in `gain=1.5,level=200`.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

def log(image: ImageLike, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives each sample's natural logarithm, in the same format.

    0 gives minus infinity and a negative sample NaN, which integer types store as their lowest
    value and as 0. Floats are within 3 units in the last place of the true value, and in f32 as
    near to OpenCV's `log` where that uses IPP.

    Args:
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

def max(image: ImageLike, other: ImageLike | Numbers, *, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives the greater of each sample and that of an image or a constant, in the same format.

    Where either is NaN, the first image's sample stays. Otherwise equal to OpenCV's `max`.

    Args:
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

def merge(image: ImageLike, second: ImageLike, third: ImageLike | None = None, fourth: ImageLike | None = None, *, color: str | None = None, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Joins the channels of two to four images of one type, into at most four.

    Unless `color` says otherwise, three channels are RGB, four are RGBA and two have no colour;
    one more channel for a BGR image makes it BGRA. Equal to OpenCV's `merge`.

    Args:
        color: What the result's channels mean. Nothing is converted. One of: none, gray,
            gray_alpha, rgb, bgr, rgba, bgra, hsv, hls, lab, luv, xyz, ycrcb, yuv, yuv444, yuyv,
            uyvy, nv12, nv21, i420.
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
    size, but have one format and device. It also gives the scale and the whole-pixel padding used for
    each: in a pipeline, the numbers scale x, scale y, left and top.

    Args:
        images: An image, a list of them, or an array of shape (N, H, W, C).
        boxes: (x, y, width, height) for each item: of the one image, or one in each.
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
            hls, lab, luv, xyz, ycrcb, yuv, yuv444, yuyv, uyvy, nv12, nv21, i420.
        scale: What samples are multiplied by first. By default white becomes 1.
        mean: What is then subtracted.
        std: What that is divided by.
        type: The type of a new tensor: f32 or f16. One of: u8, i8, u16, i16, i32, f16, f32, f64.
        out: What to write to and give back, in place of a new result.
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

running_average = RunningAverage

def scale_add(image: ImageLike, other: ImageLike | Numbers, *, scale: float = 1, out: ImageLike | None = None, mask: ImageLike | None = None) -> Image:
    r"""Gives `image * scale + other`, in the same format.

    Within 1 of OpenCV's `scaleAdd`, or for floats within the rounding of the product.

    Args:
        scale: What the image is multiplied by.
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

def split(image: ImageLike, *, out: Sequence[ImageLike] | None = None, mask: ImageLike | None = None) -> tuple[Image, ...]:
    r"""Gives each channel as a gray image, in the order in which they are stored.

    The sample type stays. A pipeline goes on with the first channel, and keeps the others as
    `@channel1` to `@channel3`. Equal to OpenCV's `split`.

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
    OpenCV, can be tagged `nv12`, `nv21` or `i420`. Called by itself it copies the image.

    Args:
        color: The colour, which must be stored like the image's. By default it stays. One of: none,
            gray, gray_alpha, rgb, bgr, rgba, bgra, hsv, hls, lab, luv, xyz, ycrcb, yuv, yuv444,
            yuyv, uyvy, nv12, nv21, i420.
        matrix: The matrix of a video. By default it stays, or is BT.601. One of: bt601, bt709,
            bt2020.
        range: The range of a video. By default it stays, or is limited. One of: limited, full.
        out: What to write to and give back, in place of a new result.
        mask: With `out`, only pixels where this 8-bit image is not zero are written.
    """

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
