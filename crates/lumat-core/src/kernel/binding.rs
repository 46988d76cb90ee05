//! Checking arguments against a signature, and laying them out as the kernel expects.

use std::ffi::c_void;

use smallvec::SmallVec;

use super::argument::{Argument, Given};
use super::signature::{Element, Kind, Parameter, Passing, Signature};
use crate::gpu::Work;
use crate::{Layout, PixelFormat, Result, SampleType, ensure, f16, invalid};

/// The arguments' values, each from a word of its own.
#[derive(Default)]
pub(super) struct Values {
    words: SmallVec<[u64; 32]>,
    starts: SmallVec<[usize; 16]>,
}

impl Values {
    /// Checks and converts `arguments`, without touching a GPU.
    pub(super) fn bind(signature: &Signature, arguments: &[Argument<'_>]) -> Result<Self> {
        let (expected, given) = (signature.parameters.len(), arguments.len());
        ensure!(
            given == expected,
            "it takes {expected} arguments {signature}, and was given {given}"
        );
        let mut values = Self::default();
        for (index, (parameter, argument)) in signature.parameters.iter().zip(arguments).enumerate()
        {
            values.starts.push(values.words.len());
            (values.push(parameter, argument.0))
                .and_then(|()| check_pitch_is_known(parameter, argument, signature, arguments))
                .map_err(|error| error.context(format!("argument {} ({parameter})", index + 1)))?;
        }
        Ok(values)
    }

    fn push(&mut self, parameter: &Parameter, given: Given<'_>) -> Result<()> {
        let element = &parameter.element;
        match (parameter.passing, given) {
            (Passing::Value, Given::Integer(value)) => self.words.push(integer(element, value)?),
            (Passing::Value, Given::Pitch(value)) => {
                self.words.push(integer(element, value as i128)?)
            }
            (Passing::Value, Given::Float(value)) => self.words.push(float(element, value)?),
            (Passing::Value, Given::Bytes(bytes)) => {
                ensure!(
                    bytes.len() == element.bytes,
                    "it has {} bytes, not {}",
                    element.bytes,
                    bytes.len()
                );
                let start = self.words.len();
                self.words.resize(start + bytes.len().div_ceil(8), 0);
                bytemuck::cast_slice_mut(&mut self.words[start..])[..bytes.len()]
                    .copy_from_slice(bytes);
            }
            (Passing::Value, _) => {
                return Err(invalid!("it takes a value, and was given an image"));
            }
            (_, Given::Read(_)) if !parameter.takes_read_only() => {
                return Err(invalid!(
                    "the kernel may write it, and the image is borrowed for reading; pass it as \
                     `&mut`, or make the parameter const"
                ));
            }
            (passing, Given::Read(image) | Given::Write(image)) => {
                check_image(parameter, &image)?;
                let (pitch, width, height) =
                    (image.pitch() as u64, image.width() as u64, image.height() as u64);
                // A pointer and a PtrStep are the first words of a PtrStepSz.
                self.words.extend(match passing {
                    Passing::Accessor => [image.address(), pitch | width << 32, height],
                    _ => [image.address(), pitch, width | height << 32],
                });
            }
            (_, Given::Null) | (Passing::Pointer, Given::Memory(_)) => self.words.extend([0; 3]),
            _ => return Err(invalid!("it takes an image, and was given a value")),
        }
        Ok(())
    }

    /// Declares what the arguments read and write, and gives the address of each value.
    pub(super) fn declare<'a>(
        &mut self,
        arguments: &[Argument<'a>],
        work: &mut Work<'a>,
    ) -> Result<SmallVec<[*const c_void; 16]>> {
        for (argument, &start) in arguments.iter().zip(&self.starts) {
            match argument.0 {
                Given::Read(image) => work.read(image)?,
                Given::Write(image) => work.declare(image, lumat_cuda::Access::Write)?,
                Given::Memory(memory) => self.words[start] = memory.declare(work)?,
                _ => {}
            }
        }
        Ok(self.starts.iter().map(|&start| self.words[start..].as_ptr().cast()).collect())
    }

    #[cfg(test)]
    pub(super) fn of(&self, index: usize) -> &[u64] {
        &self.words[self.starts[index]..]
    }
}

/// The bits of `value` as a number of type `element`, in the low end of a word.
fn integer(element: &Element, value: i128) -> Result<u64> {
    ensure!(element.lanes() == 1, "it is not one number; pass it with `Argument::bytes`");
    let bits = 8 * element.bytes;
    let (lowest, end) = match element.kind {
        Kind::Float => return float(element, value as f64),
        Kind::Bool => (0, 2),
        Kind::Unsigned => (0, 1 << bits),
        _ => (-1 << (bits - 1), 1 << (bits - 1)),
    };
    ensure!(
        (lowest..end).contains(&value),
        "{value} is outside its range, {lowest} to {}",
        end - 1
    );
    Ok(value as u64)
}

fn float(element: &Element, value: f64) -> Result<u64> {
    if element.kind != Kind::Float || element.lanes() != 1 {
        ensure!(value.fract() == 0.0 || element.lanes() != 1, "{value} is not a whole number");
        return integer(element, value as i128);
    }
    let (rounded, bits) = match element.bytes {
        2 => (f16::from_f64(value).to_f64(), f16::from_f64(value).to_bits().into()),
        4 => ((value as f32).into(), (value as f32).to_bits().into()),
        _ => (value, value.to_bits()),
    };
    ensure!(rounded.is_finite() == value.is_finite(), "{value:e} is outside its range");
    Ok(bits)
}

fn check_image(parameter: &Parameter, image: &Layout) -> Result<()> {
    let (element, format) = (&parameter.element, image.format());
    ensure!(format.color().planes() == 1, "{format} has several planes; pass each by itself");
    ensure!(
        holds(parameter, format),
        "the image is {format}, with {} {} sample(s) in a pixel; convert it, or change the type",
        format.channels(),
        format.sample()
    );
    let pitch = if image.height() > 1 { image.pitch() } else { 0 };
    ensure!(
        (image.address() as usize | pitch).is_multiple_of(element.alignment),
        "the type needs an address and a pitch that are multiples of {}, and the image has {:#x} \
         and {pitch}; copy it with `to`",
        element.alignment,
        image.address()
    );
    Ok(())
}

/// Whether the parameter's element is a pixel of `format`, or, unless it must be that, a sample.
fn holds(parameter: &Parameter, format: PixelFormat) -> bool {
    let (element, sample) = (&parameter.element, format.sample());
    let is_pixel = element.bytes == format.pixel_bytes();
    let is_sample = element.lanes() == 1 && parameter.passing != Passing::Accessor;
    let same_numbers = match (element.kind, element.number_bytes) {
        (Kind::Void, _) => return true,
        (Kind::Opaque, _) => return is_pixel,
        (Kind::Char, _) => sample.bytes() == 1,
        // No image is u32, so this is a counter, a label or a packed RGBA pixel.
        (Kind::Unsigned, 4) => sample == SampleType::I32 || (sample == SampleType::U8 && is_pixel),
        _ => element.sample() == Some(sample),
    };
    same_numbers && (is_pixel || is_sample)
}

/// A raw pointer says nothing of gaps between rows, so some other argument must.
fn check_pitch_is_known(
    parameter: &Parameter,
    argument: &Argument<'_>,
    signature: &Signature,
    arguments: &[Argument<'_>],
) -> Result<()> {
    let has_gaps = |image: &crate::ImageView<'_>| !image.is_continuous();
    let image = argument.image().filter(|_| parameter.passing == Passing::Pointer);
    let Some(image) = image.filter(has_gaps) else { return Ok(()) };
    let units = [1, image.sample().bytes(), image.format().pixel_bytes()];
    let tells_pitch = |(parameter, argument): (&Parameter, &Argument<'_>)| {
        let value = match argument.0 {
            Given::Pitch(value) => value as i128,
            Given::Integer(value) if parameter.is_pitch => value,
            Given::Float(value) if parameter.is_pitch => value as i128,
            _ => return false,
        };
        units.iter().any(|&unit| value.saturating_mul(unit as i128) == image.pitch() as i128)
    };
    ensure!(
        signature.parameters.iter().zip(arguments).any(tells_pitch),
        "the image has {} bytes from row to row and {} in a row, and no argument tells the kernel; \
         pass the pitch to a parameter named like step, pitch or stride (or as `Argument::pitch`), \
         or pack the image with `to`",
        image.pitch(),
        image.row_bytes()
    );
    Ok(())
}
