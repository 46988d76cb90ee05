//! A threshold at the level that best parts the histogram in two.

use bytemuck::{Pod, Zeroable};
use lumat_core::engine::Chain;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::{ChainOperation, Operation, Port, PortKind, Value};
use lumat_core::{
    Argument, Image, ImageView, Operand, Result, Scalars, arguments, chain_operation, options,
    plain_operation,
};

use super::count::{Counter, Tiling};
use super::curves::{Levels, SOURCE};
use super::{NUMBERS, launch};
use crate::ThresholdMode;
use crate::lut::look_up;

// SAFETY: the kernel's first use of memory is in `count_tile`, which waits.
static KERNEL: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "lumat::otsu_table") };

chain_operation! {
    /// Thresholds each channel at the level that Otsu's method finds for it. The format stays.
    ///
    /// Floats are first clamped to 0 to 1, NaN to 0, and rounded to 65536 levels; i32 is refused.
    /// Equal to OpenCV's `threshold` with `THRESH_OTSU`, unless two levels part the image equally
    /// well.
    pub fn otsu(image), otsu_into, otsu_in_place;
    samples ["gray u8", "2 i16: mode=truncate", "gray f32: mode=binary_inverse max=255"];
    pub struct Otsu {
        /// What the binary modes write. Unset, it is full scale: 255 for u8, and 1 for floats.
        max: Option<f64> = None,
        /// What becomes of the samples above the level, and of the rest.
        mode: ThresholdMode = ThresholdMode::Binary,
    }
}

options! {
    /// The options of [`otsu_level()`].
    pub struct OtsuLevel {}
}

plain_operation! {
    "otsu_level": OtsuLevel => Ok, {
        outputs: &[Port::new("level", PortKind::Scalars)],
        samples: &["gray u8", "2 i16", "gray f32"],
    }
    /// Gives the level at which [`otsu()`] thresholds each channel.
    ///
    /// It is the highest sample of the darker class, or the type's lowest value for a flat image.
    /// Otherwise it is what OpenCV's `threshold` returns, unless two levels are equally good.
    pub fn otsu_level<'a>(image: impl Into<ImageView<'a>>, _options: &OtsuLevel) -> Result<Scalars> {
        measure(image.into()).map_err(|error| error.context("otsu_level"))
    }
}

impl Operation for OtsuLevel {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        Ok(vec![Value::Scalars(otsu_level(image, self)?)])
    }
}

/// What is written on one side of the level.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Side {
    kind: i64,
    value: f64,
}

impl Side {
    const SAMPLE: Self = Self { kind: 1, value: 0.0 };
    const LEVEL: Self = Self { kind: 2, value: 0.0 };

    fn value(value: f64) -> Self {
        Self { kind: 0, value }
    }
}

impl ChainOperation for Otsu {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let sample = chain.format().sample();
        let (max, zero) = (Side::value(self.max.unwrap_or(sample.full_scale())), Side::value(0.0));
        let sides = match self.mode {
            ThresholdMode::Binary => [max, zero],
            ThresholdMode::BinaryInverse => [zero, max],
            ThresholdMode::Truncate => [Side::LEVEL, Side::SAMPLE],
            ThresholdMode::ToZero => [Side::SAMPLE, zero],
            ThresholdMode::ToZeroInverse => [zero, Side::SAMPLE],
        };
        let levels = Levels::of(chain)?;
        let image = chain.view()?;
        let curve = |_, counts: &[u32]| {
            let limit = best_level(counts);
            let result = |level| {
                let side = sides[usize::from(level <= limit)];
                [side.value, levels.value(level), levels.value(limit)][side.kind as usize]
            };
            (0..counts.len()).map(result).collect()
        };
        let mut table = levels.table(image)?;
        on_device(
            image.device(),
            &mut table,
            |table| on_gpu(image, levels, sides, arguments![None, table]),
            |table| levels.fill_table(image, table, &curve),
        )?;
        look_up(chain, table.into())?;
        chain.convert(sample)
    }
}

fn measure(image: ImageView<'_>) -> Result<Scalars> {
    let mut chain = Chain::new(image);
    let levels = Levels::of(&mut chain)?;
    let image = chain.view()?;
    let mut found = Image::empty_beside(image, (image.channels(), 1), NUMBERS)?;
    on_device(
        image.device(),
        &mut found,
        |found| on_gpu(image, levels, Zeroable::zeroed(), arguments![found, None]),
        |found| {
            let tally = Counter::new(image, None, None)?.whole();
            let best = tally.chunks_exact(levels.count()).map(best_level);
            found.rows_mut()?[0].iter_mut().zip(best).for_each(|(to, it)| *to = levels.value(it));
            Ok(())
        },
    )?;
    Scalars::from_image(found)
}

/// Fills a number for each channel, or else a table.
fn on_gpu(
    image: ImageView<'_>,
    levels: Levels,
    sides: [Side; 2],
    [found, table]: [Argument<'_>; 2],
) -> Result<()> {
    let rest = [Argument::bytes(bytemuck::bytes_of(&sides)), found, table];
    let (entry, tiling) = (levels.result.into(), Tiling::whole(image.size()));
    // SAFETY: the kernel counts levels, and writes no more than is said above.
    unsafe { launch::count(&KERNEL, entry, image, None, tiling, levels.count(), rest) }
}

/// The lowest level at which the variance between the two classes is greatest.
fn best_level(counts: &[u32]) -> usize {
    let used = || counts.iter().enumerate().filter(|(_, count)| **count > 0);
    let (pixels, mass) = used().fold((0, 0), |(pixels, mass), (level, &count)| {
        (pixels + u64::from(count), mass + level as u64 * u64::from(count))
    });
    let (mut below, mut mass_below, mut best) = (0, 0, (0.0, 0));
    for (level, &count) in used() {
        below += u64::from(count);
        mass_below += level as u64 * u64::from(count);
        let gap = mass_below as f64 * pixels as f64 - mass as f64 * below as f64;
        let score = gap * gap / (below as f64 * (pixels - below) as f64);
        if below < pixels && score > best.0 {
            best = (score, level);
        }
    }
    best.1
}
