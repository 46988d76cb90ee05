//! Writing image files.

use std::io::Cursor;
use std::path::Path;

use lumat_core::{Color, Device, Image, ImageView, Result, Tensor, TensorShape, ensure};

use crate::FileFormat;
use crate::codec::{self, Sink};
use crate::output::replace_file;
use crate::pixels::pick_channels;

lumat_core::choices! {
    /// How hard a PNG file is compressed. Every choice is lossless.
    pub enum PngCompression {
        /// Not at all.
        None = "none",
        /// Lightly, and many times faster than `balanced`.
        Fast = "fast",
        /// As most programs do by default.
        Balanced = "balanced",
        /// As far as possible.
        Best = "best",
    }
}

/// How to write an image file. Each format heeds the options that concern it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WriteOptions {
    /// JPEG quality from 1 to 100; 95 by default. Below 90, chroma has half the resolution.
    pub jpeg_quality: u32,
    /// [`PngCompression::Fast`] by default.
    pub png_compression: PngCompression,
    /// An ICC profile to embed in PNG, JPEG, TIFF or WebP. It is left out unless it describes the
    /// image: a gray profile a gray one, or an RGB profile an RGB one.
    pub icc_profile: Option<Vec<u8>>,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self { jpeg_quality: 95, png_compression: PngCompression::Fast, icc_profile: None }
    }
}

impl WriteOptions {
    /// Sets [`jpeg_quality`](field@Self::jpeg_quality).
    #[must_use]
    pub fn jpeg_quality(self, jpeg_quality: u32) -> Self {
        Self { jpeg_quality, ..self }
    }

    /// Sets [`png_compression`](field@Self::png_compression).
    #[must_use]
    pub fn png_compression(self, png_compression: PngCompression) -> Self {
        Self { png_compression, ..self }
    }

    /// Sets [`icc_profile`](field@Self::icc_profile).
    #[must_use]
    pub fn icc_profile(self, icc_profile: impl Into<Option<Vec<u8>>>) -> Self {
        Self { icc_profile: icc_profile.into(), ..self }
    }

    /// The profile, if its header names the colour space of `color`.
    pub(crate) fn profile_for(&self, color: Color) -> Option<&[u8]> {
        let space = match color {
            Color::Gray | Color::GrayAlpha => b"GRAY",
            Color::Rgb | Color::Rgba => b"RGB ",
            _ => return None,
        };
        self.icc_profile.as_deref().filter(|profile| profile.get(16..20) == Some(space))
    }
}

/// Writes an image, from any device, in the format that the extension of `path` names.
///
/// The file appears whole or not at all. An image that the format cannot hold, such as f32 in PNG
/// or alpha in JPEG, is refused. BGR is stored as RGB, except in `.npy`; other colours as they are.
pub fn imwrite<'a>(path: impl AsRef<Path>, image: impl Into<ImageView<'a>>) -> Result<()> {
    imwrite_with(path, image, &WriteOptions::default())
}

/// Like [`imwrite`], with options.
pub fn imwrite_with<'a>(
    path: impl AsRef<Path>,
    image: impl Into<ImageView<'a>>,
    options: &WriteOptions,
) -> Result<()> {
    let (path, image) = (path.as_ref(), image.into());
    let format = FileFormat::from_path(path)?;
    format
        .check_holds(image.size(), image.format())
        .and_then(|()| replace_file(path, &|sink| encode(sink, image, format, options)))
        .map_err(|error| error.context(path.display()))
}

/// Writes a tensor, from any device, as a `.npy` array of shape (N, C, H, W). The file appears
/// whole or not at all.
pub fn write_tensor(path: impl AsRef<Path>, tensor: &Tensor) -> Result<()> {
    let path = path.as_ref();
    let is_array = FileFormat::from_path(path).is_ok_and(|format| format == FileFormat::Npy);
    ensure!(is_array, "{}: a tensor is written as .npy", path.display());
    let TensorShape { batch, channels, height, width } = tensor.shape();
    let shape = format!("{batch}, {channels}, {height}, {width}");
    let fill = |sink: &mut dyn Sink| {
        codec::npy::write_array(sink, tensor.view().to(Device::Cpu)?.view(), &shape)
    };
    replace_file(path, &fill).map_err(|error| error.context(path.display()))
}

/// Like [`imwrite_with`], to the bytes of a file.
pub fn imencode<'a>(
    image: impl Into<ImageView<'a>>,
    format: FileFormat,
    options: &WriteOptions,
) -> Result<Vec<u8>> {
    let (image, mut sink) = (image.into(), Cursor::new(Vec::new()));
    format
        .check_holds(image.size(), image.format())
        .and_then(|()| encode(&mut sink, image, format, options))
        .map_err(|error| error.context("imencode"))?;
    Ok(sink.into_inner())
}

fn encode(
    sink: &mut dyn Sink,
    image: ImageView<'_>,
    format: FileFormat,
    options: &WriteOptions,
) -> Result<()> {
    let quality = options.jpeg_quality;
    ensure!((1..=100).contains(&quality), "JPEG quality is from 1 to 100, not {quality}");
    let is_ready = image.device() == Device::Cpu && image.is_continuous();
    let packed = (!is_ready).then(|| image.to(Device::Cpu)).transpose()?;
    let image = packed.as_ref().map_or(image, Image::view);
    if matches!(image.color(), Color::Bgr | Color::Bgra) && format != FileFormat::Npy {
        let rgb = pick_channels(image, &[2, 1, 0, 3][..image.channels()])?;
        return codec::encode(sink, rgb.view(), format, options);
    }
    codec::encode(sink, image, format, options)
}
