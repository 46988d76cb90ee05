//! JPEG files decoded by the GPU.

use std::fmt;
use std::path::Path;

use lumat_core::gpu::Work;
use lumat_core::{Device, Image, PixelFormat, Result, Size, cpu, files, invalid};
use lumat_cuda::{Gpu, nvjpeg};
use lumat_imgproc::operations::{Flip, FlipDirection, Transpose, flip, transpose};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;

use crate::input::{Limits, read_rest};
use crate::read::decode_bytes;
use crate::{ReadOptions, orientation};

const START_OF_SCAN: [u8; 2] = [0xff, 0xda];
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

/// Decodes JPEG files with nvJPEG, straight into device images. Batches are quickest.
///
/// The pictures are those of [`imread`](crate::imread), gray or RGB and upright, but for rounding and
/// for chroma, which nvJPEG repeats where `imread` interpolates. What nvJPEG cannot read, such as CMYK
/// or PNG, is decoded on the CPU, uploaded and [counted](Self::decoded_on_cpu).
pub struct JpegDecoder {
    decoder: nvjpeg::Decoder,
    device: Device,
    options: ReadOptions,
    decoded_on_cpu: u64,
}

impl JpegDecoder {
    /// A decoder for a GPU.
    pub fn new(device: Device, options: &ReadOptions) -> Result<Self> {
        let Device::Cuda(ordinal) = device else {
            return Err(invalid!("nvjpeg needs a cuda device, and was given {device}"));
        };
        let decoder = nvjpeg::Decoder::new(Gpu::get(ordinal)?)?;
        Ok(Self { decoder, device, options: options.clone(), decoded_on_cpu: 0 })
    }

    /// Reads files, and gives a picture or an error for each. This waits for the GPU.
    pub fn read(&mut self, paths: &[impl AsRef<Path>]) -> Vec<Result<Image>> {
        let paths: Vec<_> = paths.iter().map(AsRef::as_ref).collect();
        let loaded = cpu::collect(paths.len(), &|index| self.load(paths[index]));
        let files: Vec<_> = loaded.iter().map(|it| it.as_deref().unwrap_or_default()).collect();
        let decoded = self.decode(&files).into_iter().zip(loaded).zip(paths);
        (decoded.map(|((image, file), path)| {
            file.and(image).map_err(|error| error.context(path.display()))
        }))
        .collect()
    }

    /// Like [`read`](Self::read), from the bytes of files.
    pub fn decode(&mut self, files: &[&[u8]]) -> Vec<Result<Image>> {
        let decoded = match self.decode_on_gpu(files) {
            Ok(decoded) => decoded,
            Err(error) => return files.iter().map(|_| Err(error.clone())).collect(),
        };
        let finish = |(file, decoded): (&&[u8], _)| match decoded {
            Some((image, orientation)) => upright(image, orientation),
            None => {
                let image = decode_bytes(file, &self.options)?;
                self.decoded_on_cpu += 1;
                image.to(self.device)
            }
        };
        files.iter().zip(decoded).map(finish).collect()
    }

    /// One file with its ICC profile. For Lumat's own front ends.
    #[doc(hidden)]
    pub fn read_with_profile(&mut self, path: &Path) -> Result<(Image, Option<Vec<u8>>)> {
        let mut read = || {
            let file = self.load(path)?;
            let mut header = zune_jpeg::JpegDecoder::new(ZCursor::new(&file));
            let profile = header.decode_headers().ok().and_then(|()| header.icc_profile());
            Ok((self.decode(&[&file]).swap_remove(0)?, profile))
        };
        read().map_err(|error: lumat_core::Error| error.context(path.display()))
    }

    fn load(&self, path: &Path) -> Result<Vec<u8>> {
        let ((file, file_bytes), max_pixels) = (files::open(path)?, self.options.max_pixels);
        read_rest(&mut std::io::BufReader::new(file), Limits { file_bytes, max_pixels }, 4)
    }

    /// How many pictures so far were not for nvJPEG.
    pub fn decoded_on_cpu(&self) -> u64 {
        self.decoded_on_cpu
    }

    fn decode_on_gpu(&mut self, files: &[&[u8]]) -> Result<Vec<Option<(Image, u16)>>> {
        let allocate = |(size, format, orientation)| {
            Image::empty(size, format, self.device).map(|image| (image, orientation))
        };
        let mut images = (files.iter().map(|file| self.inspect(file).map(allocate).transpose()))
            .collect::<Result<Vec<_>>>()?;
        let (mut views, mut jobs) = (Vec::new(), Vec::new());
        for (file, (image, _)) in
            files.iter().zip(&mut images).filter_map(|(a, b)| Some((a, b.as_mut()?)))
        {
            let (is_gray, target) = (image.channels() == 1, (image.address(), image.pitch()));
            jobs.push(nvjpeg::Job { file, is_gray, target });
            views.push(image.view_mut());
        }
        let Some(first) = views.first() else { return Ok(images) };
        let mut work = Work::begin(first.view())?;
        views.iter().try_for_each(|view| work.write(view))?;
        // SAFETY: each target is declared, and has the size that nvJPEG gave.
        let is_done = unsafe { self.decoder.decode(work.submission(), &jobs) }?;
        drop(work);
        for (image, is_done) in images.iter_mut().filter(|it| it.is_some()).zip(is_done) {
            image.take_if(|_| !is_done);
        }
        Ok(images)
    }

    /// The size, format and orientation of a file that nvJPEG should get. The CPU's decoder says
    /// what is wrong with the others; nvJPEG would fill a file that is cut short with gray.
    fn inspect(&self, file: &[u8]) -> Option<(Size, PixelFormat, u16)> {
        // Within a scan no marker can appear by chance.
        let last_marker = file.windows(2).rfind(|it| *it == END_OF_IMAGE || *it == START_OF_SCAN);
        last_marker.filter(|it| *it == END_OF_IMAGE)?;
        let size = Size::from(self.decoder.size_of(file)?);
        let mut header = zune_jpeg::JpegDecoder::new(ZCursor::new(file));
        header.decode_headers().ok()?;
        let format = match header.input_colorspace()? {
            ColorSpace::Luma => PixelFormat::GRAY8,
            ColorSpace::YCbCr => PixelFormat::RGB8,
            _ => return None,
        };
        let orientation = header.exif().and_then(|exif| orientation::from_exif(exif));
        (size.area() as u64 <= self.options.max_pixels).then_some((
            size,
            format,
            orientation.unwrap_or(1),
        ))
    }
}

fn upright(mut image: Image, orientation: u16) -> Result<Image> {
    if (5..=8).contains(&orientation) {
        image = transpose(&image, &Transpose::default())?;
    }
    let direction = match orientation {
        2 | 6 => FlipDirection::Horizontal,
        3 | 7 => FlipDirection::Both,
        4 | 8 => FlipDirection::Vertical,
        _ => return Ok(image),
    };
    flip(&image, &Flip::default().direction(direction))
}

impl fmt::Debug for JpegDecoder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "JpegDecoder({})", self.device)
    }
}
