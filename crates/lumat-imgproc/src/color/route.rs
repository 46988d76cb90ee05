//! The stages that lead from one colour to another: a direct way, or else through RGB.

use lumat_core::engine::Chain;
use lumat_core::{Color, PixelFormat, Result, SampleType, YuvMatrix, ensure, invalid};

use super::matrices::Matrix;
use super::mix::mix;
use super::reorder::{pick, reorder, without_alpha};
use super::{cie, hue};
use crate::demosaic::{DemosaicMethod, interpolate};

/// Brings the chain to `target`, which has its sample type. `luma` has the weights of gray.
pub(super) fn convert(chain: &mut Chain<'_>, target: PixelFormat, luma: YuvMatrix) -> Result<()> {
    if chain.format() == target {
        return Ok(());
    }
    if chain.format().color() == Color::None && chain.format().channels() == 1 {
        chain.retag(chain.format().with_color(Color::Gray))?;
    }
    ensure!(
        !target.color().is_bayer(),
        "nothing converts to a mosaic; if the image is one, say so with `tag color={}`",
        target.color()
    );
    if chain.format().color().is_bayer() {
        interpolate(chain, DemosaicMethod::Bilinear, target.color())?;
    }
    check(chain.format(), target)?;
    chain.unpack()?;
    if !target.color().is_subsampled() {
        return convert_unpacked(chain, target, luma);
    }
    convert_unpacked(chain, target.with_color(Color::Yuv444), luma)?;
    chain.pack(target.color())
}

fn check(source: PixelFormat, target: PixelFormat) -> Result<()> {
    use SampleType::{U8, U16};
    ensure!(
        source.color() != Color::None,
        "the image is {source} and has no colour; say what it holds first, as in `tag color=rgb`, \
         or in Python `asimage(array, color=...)`"
    );
    ensure!(
        target.color() != Color::None,
        "`none` is no colour to convert to; use `tag color=none`"
    );
    let sample = source.sample();
    for color in [source.color(), target.color()] {
        let (is_defined, types) = match color {
            _ if is_gray(color) || is_rgb(color) => continue,
            _ if color.is_video() => (sample == U8, "u8"),
            Color::Xyz | Color::YCrCb | Color::Yuv => {
                (sample.is_float() || matches!(sample, U8 | U16), "u8, u16 or float")
            }
            _ => (sample.is_float() || sample == U8, "u8 or float"),
        };
        ensure!(is_defined, "{color} has {types} samples, not {sample}; convert the type first");
    }
    Ok(())
}

fn is_gray(color: Color) -> bool {
    matches!(color, Color::Gray | Color::GrayAlpha)
}

fn is_rgb(color: Color) -> bool {
    matches!(color, Color::Rgb | Color::Bgr | Color::Rgba | Color::Bgra)
}

fn convert_unpacked(chain: &mut Chain<'_>, target: PixelFormat, luma: YuvMatrix) -> Result<()> {
    let source = chain.format();
    let (from, to, sample) = (source.color(), target.color(), source.sample());
    match from {
        _ if source == target => Ok(()),
        _ if is_gray(from) && is_gray(to) => reorder(chain, to),
        _ if (is_gray(from) || is_rgb(from)) && is_rgb(to) => reorder(chain, to),
        Color::Yuv444 if to.is_video() => {
            mix(chain, &Matrix::between_videos(source, target), target)
        }
        Color::Yuv444 if is_gray(to) => {
            mix(chain, &Matrix::gray_of_video(source), source.with_color(Color::Gray))?;
            reorder(chain, to)
        }
        Color::YCrCb | Color::Yuv if is_gray(to) && luma == YuvMatrix::Bt601 => {
            pick(chain, 0)?;
            reorder(chain, to)
        }
        _ => {
            // f16 is widened once, so that nothing is rounded to it on the way. Only the linear
            // conversions have f64.
            let is_linear =
                |color| !matches!(color, Color::Hsv | Color::Hls | Color::Lab | Color::Luv);
            if sample == SampleType::F16 || sample.is_float() && !(is_linear(from) && is_linear(to))
            {
                chain.convert(SampleType::F32)?;
            }
            to_rgb(chain, if is_rgb(to) { to } else { Color::Rgb })?;
            from_rgb(chain, target.with_sample(chain.format().sample()), luma)?;
            chain.convert(sample)
        }
    }
}

/// Converts to some form of RGB, which is `rgb` where that costs nothing more.
fn to_rgb(chain: &mut Chain<'_>, rgb: Color) -> Result<()> {
    let source = chain.format();
    let matrix = match source.color() {
        from if is_rgb(from) => return Ok(()),
        from if is_gray(from) => return reorder(chain, rgb),
        Color::Hsv | Color::Hls => return hue::push(chain, without_alpha(rgb)),
        Color::Lab | Color::Luv => return cie::to_rgb(chain, without_alpha(rgb)),
        Color::Yuv444 => Matrix::rgb_of_video(source),
        Color::YCrCb => Matrix::rgb_of_ycrcb(source.sample()),
        Color::Yuv => Matrix::rgb_of_yuv(source.sample()),
        Color::Xyz => Matrix::RGB_OF_XYZ,
        from => return Err(invalid!("there is no conversion from {from}")),
    };
    mix(chain, &matrix.giving(rgb), source.with_color(rgb))
}

/// Converts from any form of RGB.
fn from_rgb(chain: &mut Chain<'_>, target: PixelFormat, luma: YuvMatrix) -> Result<()> {
    let (source, sample) = (chain.format(), target.sample());
    let matrix = match target.color() {
        to if is_rgb(to) => return reorder(chain, to),
        Color::GrayAlpha if !source.color().has_alpha() => {
            from_rgb(chain, target.with_color(Color::Gray), luma)?;
            return reorder(chain, Color::GrayAlpha);
        }
        to @ (Color::Hsv | Color::Hls) => {
            reorder(chain, without_alpha(source.color()))?;
            return hue::push(chain, to);
        }
        to @ (Color::Lab | Color::Luv) => {
            reorder(chain, without_alpha(source.color()))?;
            return cie::from_rgb(chain, to);
        }
        Color::Gray | Color::GrayAlpha => Matrix::gray_of_rgb(luma, sample),
        Color::Yuv444 => Matrix::video_of_rgb(target),
        Color::YCrCb => Matrix::ycrcb_of_rgb(sample),
        Color::Yuv => Matrix::yuv_of_rgb(sample),
        Color::Xyz => Matrix::XYZ_OF_RGB,
        to => return Err(invalid!("there is no conversion to {to}")),
    };
    mix(chain, &matrix.taking(source.color()), target)
}
