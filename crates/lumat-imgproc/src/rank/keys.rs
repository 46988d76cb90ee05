//! Samples as keys: u8, u16 or i32 values in the same order.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use lumat_core::engine::{Bordered, Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::{Border, PerChannel, Result, Sample, SampleType, cpu, cuda_source, ensure};

use crate::elementwise::map_numbers;

static SOURCE: Source = cuda_source!("rank_keys.cu");

/// A type that rank filters compute in.
pub(crate) trait Key: Sample + Ord + Into<i64> {
    /// [`LINE`] bytes of these.
    type Line<S: Simd>: Copy;

    /// The start of `bytes`.
    fn load<S: Simd>(simd: S, bytes: &[u8]) -> Self::Line<S>;
    /// Overwrites the start of `bytes`.
    fn store<S: Simd>(line: Self::Line<S>, bytes: &mut [u8]);
    /// The greater or the lesser of each lane.
    fn extremes<S: Simd, const GREATER: bool>(a: Self::Line<S>, b: Self::Line<S>) -> Self::Line<S>;
}

/// The bytes that SIMD code takes at once.
pub(crate) const LINE: usize = 64;

macro_rules! keys {
    ($($type:ty: $vector:ident),*) => {$(
        impl Key for $type {
            type Line<S: Simd> = fearless_simd::$vector<S>;

            #[inline(always)]
            fn load<S: Simd>(simd: S, bytes: &[u8]) -> Self::Line<S> {
                u8x64::from_slice(simd, &bytes[..LINE]).bitcast()
            }

            #[inline(always)]
            fn store<S: Simd>(line: Self::Line<S>, bytes: &mut [u8]) {
                line.bitcast::<u8x64<S>>().store_slice(&mut bytes[..LINE]);
            }

            #[inline(always)]
            fn extremes<S: Simd, const GREATER: bool>(
                a: Self::Line<S>,
                b: Self::Line<S>,
            ) -> Self::Line<S> {
                if GREATER { a.max(b) } else { a.min(b) }
            }
        }
    )*};
}
keys!(u8: u8x64, u16: u16x32, i32: i32x16);

/// Evaluates `$body` with `$T` standing for the [`Key`] of that sample type.
macro_rules! with_key {
    ($sample:expr, $T:ident => $body:expr) => {
        match $sample {
            lumat_core::SampleType::U8 => {
                type $T = u8;
                $body
            }
            lumat_core::SampleType::U16 => {
                type $T = u16;
                $body
            }
            _ => {
                type $T = i32;
                $body
            }
        }
    };
}
pub(crate) use with_key;

/// Where NaN goes among the keys. Both are keys of a NaN, so the way back needs no test.
#[derive(Clone, Copy)]
#[repr(i32)]
pub(crate) enum Nan {
    Lowest = i32::MIN,
    Highest = i32::MAX,
}

/// The way from a sample type to its keys, and back.
pub(crate) struct Keys {
    original: SampleType,
    /// What that is widened to first.
    widened: SampleType,
    nan: Nan,
}

impl Keys {
    /// Refuses a type that has no keys.
    pub(crate) fn of(original: SampleType, nan: Nan) -> Result<Self> {
        ensure!(original != SampleType::F64, "f64 is not supported; convert it to f32 first");
        let widened = match original {
            SampleType::I8 => SampleType::I16,
            SampleType::F16 => SampleType::F32,
            other => other,
        };
        Ok(Self { original, widened, nan })
    }

    /// Adds to `chain` what `filter` adds, which sees keys and gives keys.
    pub(crate) fn around<'a>(
        &self,
        chain: &mut Chain<'a>,
        filter: impl FnOnce(&mut Chain<'a>) -> Result<()>,
    ) -> Result<()> {
        let key = match self.widened {
            SampleType::I16 => SampleType::U16,
            SampleType::F32 => SampleType::I32,
            _ => return filter(chain),
        };
        let recode = |chain: &mut Chain<'a>, to| {
            chain.push(Recode { to, nan: self.nan }, chain.format().with_sample(to), &[])
        };
        chain.convert(self.widened)?;
        recode(chain, key)?;
        filter(chain)?;
        recode(chain, self.widened)?;
        chain.convert(self.original)
    }

    /// Extends a chain of keys, with `value` in the original type.
    pub(crate) fn bordered(
        &self,
        chain: &Chain<'_>,
        border: Border,
        value: PerChannel,
    ) -> Result<Bordered> {
        let key = |number: f64| match self.widened {
            SampleType::I16 => f64::from(i16::from_f64(number)) - f64::from(i16::MIN),
            SampleType::F32 => float_key(number as f32, self.nan).into(),
            _ => number,
        };
        Bordered::new(chain, border, map_numbers(value, key)?)
    }
}

/// Negative floats count downwards. This is its own inverse.
#[inline(always)]
fn mirror_negative(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

#[inline(always)]
fn float_key(value: f32, nan: Nan) -> i32 {
    if value.is_nan() { nan as i32 } else { mirror_negative(value.to_bits() as i32) }
}

struct Recode {
    to: SampleType,
    nan: Nan,
}

impl Stage for Recode {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "RankKey", &[]);
        code.field(self.nan as i32);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        let nan = self.nan;
        match self.to {
            SampleType::I32 => cpu::map(input, output, move |value| float_key(value, nan)),
            SampleType::F32 => cpu::map(input, output, mirror_negative),
            _ => cpu::map(input, output, |bits: u16| bits ^ 0x8000),
        }
    }
}
