//! From planes of floats to the user's picture, at its final size.
//!
//! Alpha from a network is held within the values around its place in the original, so that clear
//! and opaque areas stay exactly that.

use bytemuck::bytes_of;
use lumat_core::cpu::for_each_strip_of;
use lumat_core::kernel::BuiltIn;
use lumat_core::{
    Argument, Device, ImageViewMut, Launch, Result, Rows, Sample, SampleType, arguments,
};
use lumat_imgproc::AxisWeights;

use super::{Part, SOURCE, launches_on, luma_of, unit};

static FINISH: BuiltIn = BuiltIn::new(&SOURCE, "lumat::upscale::finish");

/// A plane of floats, which holds the windows of every pixel that is made from it.
#[derive(Clone, Copy)]
pub(crate) struct Resampled<'a> {
    pub(crate) plane: Part<'a>,
    pub(crate) axes: &'a [AxisWeights; 2],
}

pub(crate) struct Finish<'a> {
    /// What the networks made: the colours, or luma.
    pub(crate) result: Resampled<'a>,
    /// The original colours, where the networks made luma alone.
    pub(crate) color: Option<Resampled<'a>>,
    /// Each of their shares of luma.
    pub(crate) shares: [f32; 3],
    /// The original alpha, where the picture has any.
    pub(crate) alpha: Option<Resampled<'a>>,
    /// What a network made of that.
    pub(crate) enlarged_alpha: Option<Resampled<'a>>,
}

impl Finish<'_> {
    /// Fills `picture`, which lies at `origin` in the whole result.
    pub(crate) fn run(&self, origin: [usize; 2], mut picture: ImageViewMut<'_>) -> Result<()> {
        if launches_on(picture.device()) {
            self.launch(origin, &mut picture)?;
        }
        match (picture.device(), picture.sample()) {
            (Device::Cpu, SampleType::U8) => self.compute::<u8>(origin, picture),
            (Device::Cpu, SampleType::U16) => self.compute::<u16>(origin, picture),
            (Device::Cpu, _) => self.compute::<f32>(origin, picture),
            _ => Ok(()),
        }
    }

    fn launch(&self, [left, top]: [usize; 2], picture: &mut ImageViewMut<'_>) -> Result<()> {
        let planes = [Some(self.result), self.color, self.alpha, self.enlarged_alpha];
        // The kernel reads nothing of an absent plane, so any weights will do for it.
        let stand_ins = planes.map(|plane| plane.unwrap_or(self.result));
        let reaches = stand_ins.map(|Resampled { plane, axes }| {
            [plane.origin[0], plane.origin[1], axes[0].taps(), axes[1].taps()]
                .map(|value| value as i32)
        });
        let constants =
            [picture.format().into(), (self.result.plane.image.channels() as i32).into()];
        let mut arguments = Vec::new();
        for ((plane, Resampled { axes, .. }), reach) in planes.iter().zip(stand_ins).zip(&reaches) {
            let (image, reach) = (plane.map(|it| it.plane.image), Argument::bytes(bytes_of(reach)));
            arguments.extend(arguments![image, reach, axes[0].table(), axes[1].table()]);
        }
        arguments.extend(arguments![Argument::bytes(bytes_of(&self.shares)), left, top, picture]);
        // SAFETY: the tables cover the whole result, and each plane the windows of these pixels.
        unsafe { FINISH.launch(&constants, &Launch::default(), &arguments) }
    }

    fn compute<T: Sample>(&self, [left, top]: [usize; 2], picture: ImageViewMut<'_>) -> Result<()> {
        let result = Windows::of(self.result)?;
        let windows = |plane: Option<_>| plane.map(Windows::of).transpose();
        let (color, alpha, enlarged) =
            (windows(self.color)?, windows(self.alpha)?, windows(self.enlarged_alpha)?);
        let (channels, cost) = (picture.channels(), 64 * picture.width());
        let sample = |value: f32| T::from_f32(unit(value) * T::TYPE.full_scale() as f32);
        for_each_strip_of(picture.rows_mut::<T>()?, cost, &|first, rows| {
            for (row, y) in rows.zip(top + first..) {
                for (pixel, x) in row.chunks_exact_mut(channels).zip(left..) {
                    let mut found = result.at(x, y);
                    if let Some(color) = &color {
                        let plain = color.at(x, y);
                        let lift = found[0] - luma_of(plain, self.shares);
                        found = plain.map(|value| value + lift);
                    }
                    pixel.iter_mut().zip(found).for_each(|(to, value)| *to = sample(value));
                    if let Some(original) = &alpha {
                        pixel[channels - 1] = sample(match &enlarged {
                            Some(enlarged) => original.held(x, y, enlarged.at(x, y)[0]),
                            None => original.at(x, y)[0],
                        });
                    }
                }
            }
        });
        Ok(())
    }
}

/// A [`Resampled`] on the host.
struct Windows<'a> {
    rows: Rows<'a, f32>,
    channels: usize,
    origin: [usize; 2],
    axes: &'a [AxisWeights; 2],
}

impl<'a> Windows<'a> {
    fn of(Resampled { plane, axes }: Resampled<'a>) -> Result<Self> {
        Ok(Self {
            rows: plane.image.rows()?,
            channels: plane.image.channels(),
            origin: plane.origin,
            axes,
        })
    }

    /// Calls `visit` with each pixel of the window of (x, y), and its weight.
    #[inline]
    fn each_tap(&self, x: usize, y: usize, mut visit: impl FnMut(&[f32], f32)) {
        let ((left, across), (top, down)) = (self.axes[0].window(x), self.axes[1].window(y));
        for (y, row_weight) in (top - self.origin[1]..).zip(down) {
            let row = &self.rows[y][(left - self.origin[0]) * self.channels..];
            for (pixel, weight) in row.chunks_exact(self.channels).zip(across) {
                visit(pixel, row_weight * weight);
            }
        }
    }

    /// `value` held within those of the window of (x, y).
    fn held(&self, x: usize, y: usize, value: f32) -> f32 {
        let (mut lowest, mut highest) = (1f32, 0f32);
        self.each_tap(x, y, |tap, _| (lowest, highest) = (lowest.min(tap[0]), highest.max(tap[0])));
        value.max(lowest).min(highest)
    }

    fn at(&self, x: usize, y: usize) -> [f32; 3] {
        let mut sums = [0.0; 3];
        self.each_tap(x, y, |pixel, weight| {
            sums.iter_mut().zip(pixel).for_each(|(sum, &value)| *sum += weight * unit(value));
        });
        sums
    }
}
