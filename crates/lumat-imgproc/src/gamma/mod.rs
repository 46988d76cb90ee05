//! Gamma correction.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::{Source, Table};
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Operand, PixelFormat, Result, SampleType, chain_operation, choices, cpu, cuda_source, ensure,
};

use crate::elementwise::real::{self, Real};
use crate::elementwise::with_type;
use crate::lut;
use crate::recent::Recent;

pub(crate) const DECLARATIONS: &[Declaration] = &[Gamma::DECLARATION];
static SOURCE: Source = cuda_source!("gamma.cu", includes: [real::SOURCE]);

/// How many of the latest curves keep their 8-bit tables.
const KEPT_TABLES: usize = 16;

choices! {
    /// A standard curve from linear light to stored values.
    pub enum GammaCurve {
        /// That of BT.709 and BT.601 video.
        Bt709 = "bt709",
        /// That of sRGB pictures.
        Srgb = "srgb",
    }
}

chain_operation! {
    /// Encodes linear light with a gamma curve, which brightens it, or decodes it again.
    ///
    /// The curve spans 0 to the type's full scale. The result has the same format, and alpha is
    /// left as it is. The default is the BT.709 curve, for OpenCV's `cuda::gammaCorrection`, which
    /// has no CPU form to compare with. Results of up to 16 bits are within 1 of the formula's.
    pub fn gamma(image), gamma_into, gamma_in_place;
    samples ["rgba u8", "rgba u16: curve=srgb inverse=true", "gray f64: value=2.2"];
    pub struct Gamma {
        /// Uses the plain power 1/`value` instead of `curve`. Negative samples stay as they are.
        value: Option<f64> = None,
        /// The standard curve.
        curve: GammaCurve = GammaCurve::Bt709,
        /// Decodes to linear light, which darkens.
        inverse: bool = false,
    }
}

impl ChainOperation for Gamma {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let (format, sample) = (chain.format(), chain.format().sample());
        let curve = self.spanning(sample.full_scale())?;
        if sample == SampleType::U8 {
            return chain.push(Tabulated { format, table: curve.table() }, format, &[]);
        }
        chain.convert(sample.exact_float())?;
        chain.push(Computed { format: chain.format(), curve }, chain.format(), &[])?;
        chain.convert(sample)
    }
}

impl Gamma {
    /// The curve for samples from 0 to `top`.
    fn spanning(&self, top: f64) -> Result<Curve> {
        let (knee, slope, exponent, excess) = match (self.value, self.curve) {
            (Some(value), _) => {
                ensure!((1e-3..=1e3).contains(&value), "value is {value}; give 0.001 to 1000");
                (0.0, 1.0, 1.0 / value, 0.0)
            }
            (_, GammaCurve::Bt709) => (0.018, 4.5, 0.45, 0.099),
            (_, GammaCurve::Srgb) => (0.0031308, 12.92, 1.0 / 2.4, 0.055),
        };
        let (knee, gain) = (knee * top, (1.0 + excess) * top);
        Ok(if self.inverse {
            let (scale, offset, exponent) = (1.0 / gain, excess / (1.0 + excess), 1.0 / exponent);
            Curve([knee * slope, 1.0 / slope, scale, offset, exponent, top, 0.0])
        } else {
            Curve([knee, slope, 1.0 / top, 0.0, exponent, gain, -excess * top])
        })
    }
}

/// The fields of `TransferCurve` in `gamma.cu`.
#[derive(Clone, Copy, PartialEq)]
struct Curve([f64; 7]);

impl Curve {
    fn row<F: Real>(self, input: &[u8], output: &mut [u8]) {
        let [knee, slope, scale, offset, exponent, gain, lift] = self.0.map(F::of);
        cpu::map(
            input,
            output,
            #[inline(always)]
            move |x: F| {
                let curved = real::pow(x * scale + offset, exponent) * gain + lift;
                if x < knee { x * slope } else { curved }
            },
        );
    }

    fn table(self) -> Arc<Table<u8>> {
        static TABLES: Recent<Curve, Table<u8>> = Recent::new(KEPT_TABLES);
        TABLES.get_or_make(self, || {
            let (levels, mut curved) =
                (std::array::from_fn::<_, 256, _>(|it| it as f64), [0.0f64; 256]);
            self.row::<f64>(bytemuck::bytes_of(&levels), bytemuck::bytes_of_mut(&mut curved));
            Table::new(curved.map(Real::to).to_vec())
        })
    }
}

struct Tabulated {
    format: PixelFormat,
    table: Arc<Table<u8>>,
}

impl Stage for Tabulated {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&lut::SOURCE, "TableLookUp", &[1, self.format.color_channels() as i32]);
        code.table(&self.table)
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        lut::rows::look_up_bytes(&self.table, input, output);
        cpu::keep_alpha(self.format, input, output);
    }
}

struct Computed {
    format: PixelFormat,
    curve: Curve,
}

impl Stage for Computed {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "TransferCurve", &[self.format.color_channels() as i32]);
        self.curve.0.iter().for_each(|&number| code.sample(self.format.sample(), number));
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        with_type!(self.format.sample(), F in [f32, f64] => self.curve.row::<F>(input, output));
        cpu::keep_alpha(self.format, input, output);
    }
}
