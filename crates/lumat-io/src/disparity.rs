//! Disparity files, as the stereo data sets write them.

use std::path::Path;

use lumat_core::{
    Color, Image, ImageView, PixelFormat, Result, Sample, SampleType, ensure, invalid,
    with_sample_type,
};

use crate::{FileFormat, ReadOptions, imread_with, imwrite};

const MAP: PixelFormat = PixelFormat::new(Color::Gray, SampleType::F32);
/// What KITTI multiplies disparity by, to store it as u16.
const KITTI_SCALE: f32 = 256.0;

/// Reads disparity into a host image of f32 pixels, with NaN where it is missing.
///
/// The file's values are divided by `scale`. Without one, that is 256 for u16, as in KITTI's PNG
/// files, and otherwise 1. An integer 0 is missing, and so is a float that is not finite.
pub fn read_disparity(path: impl AsRef<Path>, scale: Option<f64>) -> Result<Image> {
    read_disparity_with(path, scale, &ReadOptions::default())
}

/// Like [`read_disparity`], with options.
pub fn read_disparity_with(
    path: impl AsRef<Path>,
    scale: Option<f64>,
    options: &ReadOptions,
) -> Result<Image> {
    let path = path.as_ref();
    to_pixels(&imread_with(path, options)?, scale).map_err(|error| error.context(path.display()))
}

fn to_pixels(stored: &Image, scale: Option<f64>) -> Result<Image> {
    let sample = stored.sample();
    ensure!(
        sample.is_float() || matches!(sample, SampleType::U8 | SampleType::U16),
        "disparity is stored as u8, u16 or floats, not {sample}; for the sixteenths of OpenCV and \
         libSGM, use `disparity_from_x16`"
    );
    let scale = scale.unwrap_or(if sample == SampleType::U16 { KITTI_SCALE.into() } else { 1.0 });
    ensure!(scale.is_finite() && scale > 0.0, "the scale is a positive number, not {scale}");
    // Programs often save gray with a palette, or as three equal channels.
    let colors = stored.format().color_channels();
    let mut values = Vec::with_capacity(stored.size().area());
    with_sample_type!(sample, T => {
        for pixel in stored.rows::<T>()?.flat_map(|row| row.chunks_exact(stored.channels())) {
            let value = pixel[0].to_f64();
            ensure!(
                pixel[1..colors].iter().all(|it| it.to_f64().to_bits() == value.to_bits()),
                "this is a colour picture, perhaps a preview; disparity has one channel"
            );
            let is_given = if sample.is_float() { value.is_finite() } else { value != 0.0 };
            values.push(if is_given { (value / scale) as f32 } else { f32::NAN });
        }
    });
    Image::from_vec(stored.size(), MAP, values)
}

/// Writes f32 disparity, from any device, in the format that the extension of `path` names.
///
/// | Extension | Values | Missing |
/// |---|---|---|
/// | `.pfm` | f32, as in Middlebury's files | infinity |
/// | `.png` | u16 times 256, as in KITTI's; a disparity of 0 becomes 1/256 | 0 |
/// | `.npy`, `.tiff` | f32 | NaN |
///
/// PNG is refused if a disparity is negative, or 256 or more. The file appears whole or not at all.
pub fn write_disparity<'a>(
    path: impl AsRef<Path>,
    disparity: impl Into<ImageView<'a>>,
) -> Result<()> {
    let (path, disparity) = (path.as_ref(), disparity.into());
    let stored = to_stored(disparity, FileFormat::from_path(path).ok());
    imwrite(path, &stored.map_err(|error| error.context(path.display()))?)
}

fn to_stored(disparity: ImageView<'_>, format: Option<FileFormat>) -> Result<Image> {
    ensure!(
        disparity.channels() == 1 && disparity.sample() == SampleType::F32,
        "disparity is one channel of f32 in pixels, not {}; `disparity_from_x16` converts the i16 \
         of OpenCV and libSGM",
        disparity.format()
    );
    let missing = match format {
        Some(FileFormat::Pfm) => f32::INFINITY,
        Some(FileFormat::Npy | FileFormat::Tiff) => f32::NAN,
        Some(FileFormat::Png) => return to_kitti(disparity),
        _ => return Err(invalid!("disparity is written as .pfm, .png, .npy or .tiff")),
    };
    let mut values = disparity.to_vec::<f32>()?;
    values.iter_mut().for_each(|it| *it = if it.is_finite() { *it } else { missing });
    Image::from_vec(disparity.size(), MAP, values)
}

fn to_kitti(disparity: ImageView<'_>) -> Result<Image> {
    let values = disparity.to_vec::<f32>()?;
    let mut given = values.iter().filter(|it| it.is_finite());
    if let Some(value) = given.find(|it| !(0.0..KITTI_SCALE).contains(*it)) {
        return Err(invalid!(
            "a KITTI PNG holds disparities from 0 to under 256, and one here is {value}; write \
             .pfm, .npy or .tiff"
        ));
    }
    let store = |it: &f32| if it.is_finite() { u16::from_f32(it * KITTI_SCALE).max(1) } else { 0 };
    let stored = values.iter().map(store).collect();
    Image::from_vec(disparity.size(), MAP.with_sample(SampleType::U16), stored)
}
