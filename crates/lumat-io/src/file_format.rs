//! The formats that can be written, and what each of them holds.

use std::path::Path;

use lumat_core::{Color, PixelFormat, Result, SampleType, Size, ensure, invalid};

lumat_core::choices! {
    /// A format of image file.
    pub enum FileFormat {
        /// PNG: u8 or u16, with or without alpha.
        Png = "png",
        /// JPEG: u8 gray or RGB, lossy.
        Jpeg = "jpeg",
        /// TIFF: every sample type, with or without alpha.
        Tiff = "tiff",
        /// WebP: u8, with or without alpha. Written losslessly.
        WebP = "webp",
        /// Windows bitmap: u8, with or without alpha.
        Bmp = "bmp",
        /// PGM or PPM, whichever suits the image.
        Pnm = "pnm",
        /// Netpbm's black and white: u8 gray that is 0 or 255.
        Pbm = "pbm",
        /// Netpbm's gray: u8 or u16.
        Pgm = "pgm",
        /// Netpbm's RGB: u8 or u16.
        Ppm = "ppm",
        /// Netpbm's general format: u8 or u16, with or without alpha.
        Pam = "pam",
        /// Portable float map: f32 gray or RGB.
        Pfm = "pfm",
        /// A NumPy array: any image.
        Npy = "npy",
        /// Middlebury's flow: two channels of f32.
        Flo = "flo",
    }
}

impl FileFormat {
    /// The format that the extension of `path` names, in any letter case.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            "jpg" | "jpe" | "jfif" => Ok(Self::Jpeg),
            "tif" => Ok(Self::Tiff),
            name => {
                Self::ALL.iter().copied().find(|format| format.name() == name).ok_or_else(|| {
                    let known: Vec<_> = Self::ALL.iter().map(|format| format.extension()).collect();
                    let (path, known) = (path.display(), known.join(", ."));
                    invalid!("{path}: the extension names no image format; use one of .{known}")
                })
            }
        }
    }

    /// The usual extension, without the dot.
    pub const fn extension(self) -> &'static str {
        match self {
            Self::Jpeg => "jpg",
            _ => self.name(),
        }
    }

    /// Whether its files can have alpha.
    #[doc(hidden)]
    pub fn holds_alpha(self) -> bool {
        self.channels().contains(&4)
    }

    /// The deepest type that its files can have, if they cannot have `sample`.
    #[doc(hidden)]
    pub fn sample_in_place_of(self, sample: SampleType) -> Option<SampleType> {
        self.samples().last().copied().filter(|_| !self.samples().contains(&sample))
    }

    /// Refuses an image that would lose something in this format.
    #[doc(hidden)]
    pub fn check_holds(self, size: Size, format: PixelFormat) -> Result<()> {
        if self == Self::Npy {
            return Ok(());
        }
        let refusal = format!("a .{} file cannot hold {format}", self.extension());
        ensure!(
            !format.color().is_subsampled(),
            "{refusal}; add the step `color to=rgb`, or write .npy"
        );

        let (sample, channels) = (format.sample(), format.channels());
        ensure!(
            self != Self::Flo || (sample, channels) == (SampleType::F32, 2),
            "{refusal}; flow is two channels of f32"
        );
        let other = match sample {
            SampleType::U8 | SampleType::U16 => ".png or .tiff",
            _ => ".tiff or .npy",
        };
        if !self.samples().contains(&sample) {
            let wanted = self.samples()[0];
            // Labels and sums use little of their type's range.
            ensure!(
                sample != SampleType::I32,
                "{refusal}; add the step `normalize type={wanted}`, or write {other}"
            );
            ensure!(
                (sample, channels, format.color()) != (SampleType::F32, 2, Color::None),
                "{refusal}; if it is flow, add the step `color_flow` or `flow_to_kitti`, or write .flo; else write {other}"
            );
            let scale = match (wanted.full_scale(), sample.full_scale()) {
                (to, 1.0) => to.to_string(),
                (to, from) => format!("{to}/{from}"),
            };
            return Err(invalid!(
                "{refusal}; add the step `convert type={wanted} scale={scale}`, or write {other}"
            ));
        }
        if !self.channels().contains(&channels) {
            let wanted = if channels > 2 && self.channels().contains(&3) { "rgb" } else { "gray" };
            let has_step = format.color().channels().is_some();
            ensure!(has_step, "{refusal}; write {other}");
            return Err(invalid!("{refusal}; add the step `color to={wanted}`, or write {other}"));
        }

        let most = self.max_side();
        ensure!(
            size.width.max(size.height) <= most,
            "a .{} file has at most {most} pixels a side, and this is {size}; write {other}",
            self.extension()
        );
        Ok(())
    }

    fn samples(self) -> &'static [SampleType] {
        match self {
            Self::Jpeg | Self::WebP | Self::Bmp | Self::Pbm => &[SampleType::U8],
            Self::Png | Self::Pnm | Self::Pgm | Self::Ppm | Self::Pam => {
                &[SampleType::U8, SampleType::U16]
            }
            Self::Pfm | Self::Flo => &[SampleType::F32],
            Self::Tiff | Self::Npy => SampleType::ALL,
        }
    }

    fn channels(self) -> &'static [usize] {
        match self {
            Self::Pbm | Self::Pgm => &[1],
            Self::Flo => &[2],
            Self::Jpeg | Self::Pnm | Self::Ppm | Self::Pfm => &[1, 3],
            Self::Png | Self::Tiff | Self::WebP | Self::Bmp | Self::Pam | Self::Npy => {
                &[1, 2, 3, 4]
            }
        }
    }

    fn max_side(self) -> usize {
        match self {
            Self::WebP => 16_383,
            // The format allows 65,535, but libjpeg, and so most programs, read no more than this.
            Self::Jpeg => 65_500,
            _ => usize::MAX,
        }
    }
}
