//! From the user's picture to planes of floats.
//!
//! The colour of a pixel with next to no opacity is hidden, and often junk. It is replaced by that of
//! the nearest ring of pixels with more, so that the networks draw no edge there.

use bytemuck::bytes_of;
use lumat_core::cpu::for_each_part;
use lumat_core::kernel::BuiltIn;
use lumat_core::{
    Argument, Device, ImageView, ImageViewMut, Launch, Result, Rows, Sample, SampleType, arguments,
};

use super::{SOURCE, launches_on, luma_of, unit};

static PREPARE: BuiltIn = BuiltIn::new(&SOURCE, "lumat::upscale::prepare");

/// One more than a network reads. Beyond it, hidden colour is black.
const BLEED_RADIUS: isize = 8;
/// Lossy alpha leaves opacities below this where there should be none.
const FAINT: f32 = 1.0 / 32.0;

/// The planes have one size, and start at `origin` of the picture.
pub(crate) struct Prepare<'a> {
    pub(crate) picture: ImageView<'a>,
    pub(crate) origin: [usize; 2],
    /// Each channel's share of luma.
    pub(crate) shares: [f32; 3],
    pub(crate) color: ImageViewMut<'a>,
    pub(crate) luma: Option<ImageViewMut<'a>>,
    /// Without this plane, a picture with alpha is put on white.
    pub(crate) alpha: Option<ImageViewMut<'a>>,
}

impl Prepare<'_> {
    pub(crate) fn run(mut self) -> Result<()> {
        let device = self.picture.device();
        if launches_on(device) {
            self.launch()?;
        }
        match (device, self.picture.sample()) {
            (Device::Cpu, SampleType::U8) => self.compute::<u8>(),
            (Device::Cpu, SampleType::U16) => self.compute::<u16>(),
            (Device::Cpu, _) => self.compute::<f32>(),
            _ => Ok(()),
        }
    }

    fn launch(&mut self) -> Result<()> {
        let Self { picture, origin: [left, top], shares, color, luma, alpha } = self;
        let flattens = alpha.is_none();
        let [luma, alpha] =
            [luma, alpha].map(|plane| plane.as_mut().map_or(Argument::from(None), Argument::from));
        let shares = Argument::bytes(bytes_of(shares));
        let arguments = arguments![*picture, *left, *top, flattens, shares, luma, alpha, color];
        // SAFETY: the planes have one size, which from the origin on lies within the picture.
        unsafe { PREPARE.launch(&[picture.format().into()], &Launch::default(), &arguments) }
    }

    fn compute<T: Sample>(self) -> Result<()> {
        let (colors, [left, top]) = (self.color.channels(), self.origin);
        let picture =
            Fractions { rows: self.picture.rows::<T>()?, channels: self.picture.channels() };
        let (height, has_alpha) = (self.color.height(), picture.channels > colors);
        let mut luma = self.luma.map(ImageViewMut::rows_mut::<f32>).transpose()?;
        let mut alpha = self.alpha.map(ImageViewMut::rows_mut::<f32>).transpose()?;
        let rows = (self.color.rows_mut::<f32>()?).map(|row| {
            (row, luma.as_mut().and_then(Iterator::next), alpha.as_mut().and_then(Iterator::next))
        });
        for_each_part(height, rows, &|y, (color, mut luma, mut alpha)| {
            for (x, color) in color.chunks_exact_mut(colors).enumerate() {
                let place = [left + x, top + y].map(|place| place as isize);
                let (mut shown, opacity) = picture.at(place).unwrap_or_default();
                match &mut alpha {
                    Some(alpha) => {
                        alpha[x] = opacity;
                        if opacity < FAINT {
                            let own = if opacity > 0.0 { shown } else { [0.0; 3] };
                            shown = picture.bled(place).unwrap_or(own);
                        }
                    }
                    None if has_alpha => {
                        shown = shown.map(|value| value * opacity + (1.0 - opacity))
                    }
                    None => {}
                }
                color.copy_from_slice(&shown[..colors]);
                if let Some(luma) = &mut luma {
                    luma[x] = luma_of(shown, self.shares);
                }
            }
        });
        Ok(())
    }
}

/// A picture's samples, from 0 to 1.
struct Fractions<'a, T> {
    rows: Rows<'a, T>,
    channels: usize,
}

impl<T: Sample> Fractions<'_, T> {
    fn pixel(&self, [x, y]: [isize; 2]) -> Option<&[T]> {
        let (x, y) =
            (usize::try_from(x).ok()?, usize::try_from(y).ok().filter(|&y| y < self.rows.len())?);
        self.rows[y].get(x * self.channels..(x + 1) * self.channels)
    }

    /// The first three channels, as far as there are any, and the last.
    fn at(&self, place: [isize; 2]) -> Option<([f32; 3], f32)> {
        let (pixel, last) = (self.pixel(place)?, self.channels - 1);
        let fraction =
            |channel: usize| unit(pixel[channel.min(last)].to_f32() / T::TYPE.full_scale() as f32);
        Some(([0, 1, 2].map(fraction), fraction(last)))
    }

    fn bled(&self, [x, y]: [isize; 2]) -> Option<[f32; 3]> {
        let (mut sum, mut total) = ([0.0; 3], 0.0);
        let least = FAINT * T::TYPE.full_scale() as f32;
        let shows = |place: &[isize; 2]| {
            self.pixel(*place).is_some_and(|pixel| pixel[self.channels - 1].to_f32() >= least)
        };
        for radius in 1..=BLEED_RADIUS {
            for dy in -radius..=radius {
                let step = if dy.abs() == radius { 1 } else { 2 * radius as usize };
                let ring = (-radius..=radius).step_by(step).map(|dx| [x + dx, y + dy]);
                for (color, weight) in ring.filter(shows).filter_map(|place| self.at(place)) {
                    sum = [0, 1, 2].map(|channel| sum[channel] + weight * color[channel]);
                    total += weight;
                }
            }
            if total > 0.0 {
                return Some(sum.map(|sum| sum / total));
            }
        }
        None
    }
}
