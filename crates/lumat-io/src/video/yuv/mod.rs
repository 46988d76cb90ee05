//! Between RGB and the planes of YUV that codecs use and `Image` has no format for.

mod cpu;
#[cfg(test)]
mod tests;

use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::{
    Argument, Color, Image, ImageView, Launch, PixelFormat, Result, SampleType, Size, YuvMatrix,
    YuvRange, arguments, cuda_source,
};

static SOURCE: Source = cuda_source!("yuv.cu");
static TO_RGB: BuiltIn = BuiltIn::new(&SOURCE, "lumat::planes_to_rgb");
static FROM_RGB: BuiltIn = BuiltIn::new(&SOURCE, "lumat::rgb_to_planes");

/// What the samples of the planes mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Encoding {
    pub(super) matrix: YuvMatrix,
    pub(super) range: YuvRange,
    pub(super) bits: u32,
    /// Zero bits below those.
    pub(super) padding: u32,
}

/// Rows of three weights and an offset, which includes the half for rounding.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Mixing {
    rows: [[f32; 4]; 3],
    highest: f32,
}

impl Mixing {
    fn new(rows: [[f64; 4]; 3], highest: f64) -> Self {
        let rows = rows.map(|[a, b, c, offset]| [a, b, c, offset + 0.5].map(|it| it as f32));
        Self { rows, highest: highest as f32 }
    }
}

impl Encoding {
    pub(super) fn sample(self) -> SampleType {
        if self.bits > 8 { SampleType::U16 } else { SampleType::U8 }
    }

    /// For Y, U and V, the sample that means 0 and the step that means 1, as in H.273.
    fn levels(self) -> [(f64, f64); 3] {
        let unit = f64::from(1 << (self.bits - 8 + self.padding));
        let whole = f64::from(((1 << self.bits) - 1) << self.padding);
        match self.range {
            YuvRange::Full => [(0.0, whole), (128.0 * unit, whole), (128.0 * unit, whole)],
            _ => {
                [(16.0, 219.0), (128.0, 224.0), (128.0, 224.0)].map(|it| (it.0 * unit, it.1 * unit))
            }
        }
    }

    fn to_rgb(self) -> Mixing {
        let ([red, green, blue], white) = (self.matrix.luma_weights(), self.sample().full_scale());
        let (of_v, of_u) = (2.0 * (1.0 - red), 2.0 * (1.0 - blue));
        let rows =
            [[1.0, 0.0, of_v], [1.0, -of_u * blue / green, -of_v * red / green], [1.0, of_u, 0.0]];
        let levels = self.levels();
        let scaled = |row: [f64; 3]| {
            let [a, b, c] = [0, 1, 2].map(|index| white * row[index] / levels[index].1);
            [a, b, c, -(a * levels[0].0 + b * levels[1].0 + c * levels[2].0)]
        };
        Mixing::new(rows.map(scaled), white)
    }

    /// The rows for chroma take sums of four pixels.
    fn of_rgb(self) -> Mixing {
        let (luma, white) = (self.matrix.luma_weights(), self.sample().full_scale());
        let difference = |own: usize| {
            [0, 1, 2].map(|it| (f64::from(it == own) - luma[it]) / (2.0 * (1.0 - luma[own])) / 4.0)
        };
        let (rows, levels) = ([luma, difference(2), difference(0)], self.levels());
        let scaled = |index: usize| {
            let [a, b, c] = rows[index].map(|weight| weight * levels[index].1 / white);
            [a, b, c, levels[index].0]
        };
        Mixing::new([0, 1, 2].map(scaled), f64::from((1 << self.bits) - 1))
    }
}

/// One channel each. Chroma has the size of luma, or half a side rounded up.
#[derive(Clone, Copy)]
pub(super) struct Planes<'a> {
    views: [ImageView<'a>; 3],
    /// 2 if U and V are the same plane of pairs.
    step: usize,
}

impl<'a> Planes<'a> {
    pub(super) fn apart(views: [ImageView<'a>; 3]) -> Self {
        Self { views, step: 1 }
    }

    pub(super) fn paired(luma: ImageView<'a>, pairs: ImageView<'a>) -> Self {
        Self { views: [luma, pairs, pairs], step: 2 }
    }

    fn shifts(&self) -> [usize; 2] {
        let [luma, chroma, _] = self.views;
        [chroma.width() / self.step < luma.width(), chroma.height() < luma.height()]
            .map(usize::from)
    }
}

/// Repeats chroma, as `color` does. More than 8 bits are stretched over u16.
pub(super) fn to_rgb(planes: Planes<'_>, encoding: Encoding) -> Result<Image> {
    let ([luma, u, v], mixing) = (planes.views, encoding.to_rgb());
    let format = PixelFormat::new(Color::Rgb, encoding.sample());
    let mut rgb = Image::empty_beside(luma, luma.size(), format)?;
    let cuda = |rgb: &mut Image| {
        let (mixing, [across, down]) =
            (Argument::bytes(bytemuck::bytes_of(&mixing)), planes.shifts());
        let arguments = arguments![luma, u, v, planes.step, across, down, mixing, rgb];
        // SAFETY: the kernel keeps within the result, and the shifts keep it within the planes.
        unsafe { TO_RGB.launch(&[format.sample().into()], &Launch::default(), &arguments) }
    };
    on_device(luma.device(), &mut rgb, cuda, |rgb| match format.sample() {
        SampleType::U8 => cpu::to_rgb::<u8>(planes, &mixing, rgb),
        _ => cpu::to_rgb::<u16>(planes, &mixing, rgb),
    })?;
    Ok(rgb)
}

/// 4:2:0 of `size`, with the mean chroma of each square. Past its edges `rgb` repeats them.
pub(super) fn of_rgb(rgb: ImageView<'_>, size: Size, encoding: Encoding) -> Result<[Image; 3]> {
    let (sample, mixing) = (encoding.sample(), encoding.of_rgb());
    let plane = |size| Image::empty_beside(rgb, size, PixelFormat::new(Color::Gray, sample));
    let half = Size::new(size.width.div_ceil(2), size.height.div_ceil(2));
    let mut planes = [plane(size)?, plane(half)?, plane(half)?];
    let cuda = |[luma, u, v]: &mut [Image; 3]| {
        let arguments = arguments![rgb, Argument::bytes(bytemuck::bytes_of(&mixing)), luma, u, v];
        // SAFETY: the kernel checks each plane's bounds, and clamps to those of the input.
        unsafe { FROM_RGB.launch(&[sample.into()], &Launch::default(), &arguments) }
    };
    on_device(rgb.device(), &mut planes, cuda, |planes| match sample {
        SampleType::U8 => cpu::of_rgb::<u8>(rgb, &mixing, planes),
        _ => cpu::of_rgb::<u16>(rgb, &mixing, planes),
    })?;
    Ok(planes)
}
