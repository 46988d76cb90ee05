//! Writing image files.

use std::fs;
use std::io::{self, BufWriter, Cursor, Write};
use std::path::Path;

use lumat_core::{Color, Device, Image, ImageView, Result, Tensor, TensorShape, ensure};

use crate::FileFormat;
use crate::codec::{self, Sink};
use crate::input::io_error;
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

/// Fills a hidden file beside `path`, and gives it that name once it is complete.
pub(crate) fn replace_file(path: &Path, fill: &dyn Fn(&mut dyn Sink) -> Result<()>) -> Result<()> {
    let temporary = hidden_beside(path, ".part")?;
    let mut sink = BufWriter::with_capacity(64 << 10, temporary.as_file());
    fill(&mut sink)?;
    sink.flush().map_err(io_error)?;
    drop(sink);
    temporary.persist(path).map(drop).map_err(|failure| io_error(failure.error))
}

/// An empty file that can take the place of `path`.
pub fn hidden_beside(path: &Path, suffix: &str) -> Result<tempfile::NamedTempFile> {
    let existing = fs::metadata(path).ok().filter(|it| !it.is_dir());
    ensure!(
        existing.as_ref().is_none_or(fs::Metadata::is_file),
        "it is a pipe or a device, not a file"
    );
    let permissions = existing.map(|metadata| metadata.permissions());
    // A rename would get past this protection.
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io_error(io::Error::other("the file exists, and is read-only")));
    }
    let temporary = tempfile::Builder::new()
        .prefix(".lumat-")
        .suffix(suffix)
        .make_in(path.parent().unwrap_or(path), |name| fs::File::create_new(name))
        .map_err(|error| io_error(error).context("cannot create a file in its folder"))?;
    if let Some(permissions) = permissions {
        // Some file systems have no permissions to set.
        temporary.as_file().set_permissions(permissions).ok();
    }
    Ok(temporary)
}
