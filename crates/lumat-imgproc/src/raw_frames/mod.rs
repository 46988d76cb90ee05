//! Taking a camera's raw frames apart, without changing their values.

#[cfg(test)]
mod tests;

use lumat_core::SampleType::{U8, U16};
use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Declaration, Operation, Port, PortKind, Value};
use lumat_core::{
    Color, Image, ImageView, Operand, PixelFormat, Result, SampleType, Target, chain_operation,
    cpu, cuda_source, ensure, invalid, options, plain_operation,
};

pub(crate) const DECLARATIONS: &[Declaration] = &[Luma::DECLARATION, SplitInfrared::DECLARATION];
static SOURCE: Source = cuda_source!("raw_frames.cu");

chain_operation! {
    /// Gives the Y of a video format as gray, exactly as it is stored.
    ///
    /// `gray` stretches limited range to 0 to 255, and this does not. From YUYV it is librealsense's
    /// Y8 and Y16.
    pub fn luma(image), luma_into;
    samples ["yuyv u8", "uyvy u8: type=u16", "nv12 u8"];
    pub struct Luma {
        /// u8, or u16 for Y times 256.
        r#type: SampleType = SampleType::U8,
    }
}

impl ChainOperation for Luma {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let (format, sample) = (chain.format(), self.r#type);
        ensure!(
            format.color().is_video() && format.sample() == U8,
            "{format} is no video format such as yuyv or nv12; use `gray`, or give the frame its colour"
        );
        ensure!(matches!(sample, U8 | U16), "type is u8 or u16, not {sample}");
        // Whole pairs can be read as they lie, which is quicker than unpacking their chroma.
        let is_packed = matches!(format.color(), Color::Yuyv | Color::Uyvy);
        if is_packed && chain.size().width.is_multiple_of(2) {
            chain.retag(PixelFormat::pairs(U8))?;
        }
        chain.unpack()?;
        let channels = chain.format().channels();
        let place = (channels == 2 && format.color() == Color::Uyvy).into();
        let stage = TakeLuma { channels, place, is_wide: sample == U16 };
        chain.push(stage, PixelFormat::new(Color::Gray, sample), &[])
    }
}

struct TakeLuma {
    channels: usize,
    place: i32,
    is_wide: bool,
}

impl Stage for TakeLuma {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "TakeLuma", &[self.place]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let shift = 8 * self.place;
        let of_pair = move |pair: [u8; 2]| (u16::from_le_bytes(pair) >> shift) as u8;
        match (self.channels, self.is_wide) {
            (2, false) => cpu::map(input, output, of_pair),
            (2, true) => cpu::map(input, output, |pair| u16::from(of_pair(pair)) << 8),
            (_, false) => cpu::map(input, output, |[y, ..]: [u8; 3]| y),
            (_, true) => cpu::map(input, output, |[y, ..]: [u8; 3]| u16::from(y) << 8),
        }
    }
}

options! {
    /// The options of [`split_infrared`].
    pub struct SplitInfrared {}
}

plain_operation! {
    "split_infrared": SplitInfrared => Ok, {
        outputs: &[Port::new("left", PortKind::Image), Port::new("right", PortKind::Image)],
        samples: &["2 u8", "3 u8", "2 u16"],
    }
    /// Splits a RealSense camera's interleaved infrared pair into two gray images, left and right.
    ///
    /// Two channels of u8 are Y8I, and give u8. Three of u8 are Y12I and two of u16 are Y16I; their 10
    /// bits are stretched to all of u16. A pipeline goes on with the left image, and keeps `@right`.
    pub fn split_infrared<'a>(
        image: impl Into<ImageView<'a>>,
        _options: &SplitInfrared,
    ) -> Result<[Image; 2]> {
        let planes = unpacked_pair(image.into()).and_then(Chain::split);
        let planes = planes.map_err(|error| error.context("split_infrared"))?;
        Ok(planes.try_into().expect("a pair has two channels"))
    }
}

/// [`split_infrared`], written to `left` and `right`.
pub fn split_infrared_into<'a>(
    image: impl Into<ImageView<'a>>,
    left: impl Into<Target<'a>>,
    right: impl Into<Target<'a>>,
    _options: &SplitInfrared,
) -> Result<()> {
    (unpacked_pair(image.into()).and_then(|it| it.split_into(vec![left.into(), right.into()])))
        .map_err(|error| error.context("split_infrared"))
}

impl Operation for SplitInfrared {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(split_infrared(image, self)?.map(Value::Image).into())
    }
}

fn unpacked_pair(image: ImageView<'_>) -> Result<Chain<'_>> {
    let (mut chain, format) = (Chain::new(image), image.format());
    let wide = PixelFormat::pairs(U16);
    match (format.channels(), format.sample()) {
        (2, U8) => {}
        (3, U8) => chain.push(WidenPair { is_packed: true }, wide, &[])?,
        (2, U16) => chain.push(WidenPair { is_packed: false }, wide, &[])?,
        _ => {
            return Err(invalid!(
                "an infrared pair is 2 channels of u8 (Y8I), 3 of u8 (Y12I) or 2 of u16 (Y16I), not \
                 {format}"
            ));
        }
    }
    Ok(chain)
}

struct WidenPair {
    /// Whether a pair is two times 12 bits, the right image's first.
    is_packed: bool,
}

impl Stage for WidenPair {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "WidenPair", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let widen = |value: u16| value << 6 | value >> 4;
        if self.is_packed {
            cpu::map(input, output, |bytes: [u8; 3]| {
                let [low, middle, high] = bytes.map(u16::from);
                [widen(high << 4 | middle >> 4), widen((middle & 15) << 8 | low)]
            });
        } else {
            cpu::map(input, output, widen);
        }
    }
}
