//! Reducing each row or each column to one pixel.

mod cpu;
#[cfg(test)]
mod tests;

use lumat_core::engine::Chain;
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::{ChainOperation, optional_image};
use lumat_core::{
    ImageViewMut, Launch, Operand, Result, SampleType, Size, arguments, chain_operation, choices,
    cuda_source,
};

use super::reduction::Measured;
use super::reduction::cuda::HEADER;
use crate::integral::sum_type;

static SOURCE: Source = cuda_source!("reduce_lines.cu", includes: [HEADER]);
// SAFETY: each thread waits before its first use of global memory.
static EACH_ROW: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "reduce_each_row") };
// SAFETY: likewise.
static EACH_COLUMN: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "reduce_each_column") };

choices! {
    /// The shape that [`reduce()`] gives.
    pub enum ReduceTo {
        /// One row, with a pixel for each column.
        Row = "row",
        /// One column, with a pixel for each row.
        Column = "column",
    }
}

choices! {
    /// What [`reduce()`] makes of a row or a column.
    pub enum ReduceMethod {
        /// The sum.
        Sum = "sum",
        /// The mean.
        Mean = "mean",
        /// The smallest sample.
        Min = "min",
        /// The largest sample.
        Max = "max",
    }
}

chain_operation! {
    /// Reduces the image to one row or one column, with the same channels and colour.
    ///
    /// With a mask only the pixels under it count, and a line with none gives 0. `min` and `max`
    /// ignore NaN, so a line with nothing else gives an infinity. A sum is i32, f32 or f64, and i32
    /// is refused if the brightest line of that length would not fit. Other results round and
    /// saturate. Integer sums below 2⁵³ are exact, and equal OpenCV's `reduce`; means are within
    /// 1 level of it. Floats are summed in f64 in a fixed order, and devices agree within 10⁻¹² of
    /// the sum of absolute values before the result is rounded.
    pub fn reduce(image, mask: OptionalImage), reduce_into;
    samples [
        "gray u8",
        "rgb u8: to=column method=mean mask=@gray.u8",
        "2 i16: method=max type=f32 mask=@gray.u8",
        "gray f32: to=column method=min",
        "rgba f32 ~1e-6: method=mean",
    ];
    pub struct Reduce {
        /// The result's shape.
        to: ReduceTo = ReduceTo::Row,
        /// What is made of each line.
        method: ReduceMethod = ReduceMethod::Sum,
        /// The result's sample type. Unset, it is the input's; but sums of 8-bit samples are i32
        /// while they are sure to fit, and others but those of f32 are f64.
        r#type: Option<SampleType> = None,
    }
}

impl ChainOperation for Reduce {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let (&Self { to, method, r#type }, Size { width, height }) = (self, chain.size());
        let (sample, mask) = (chain.format().sample(), optional_image("mask", operands.first())?);
        let (size, length) = match to {
            ReduceTo::Row => (Size::new(width, 1), height),
            ReduceTo::Column => (Size::new(1, height), width),
        };
        let result = match method {
            ReduceMethod::Sum => {
                let asked = r#type.or((sample == SampleType::F32).then_some(sample));
                sum_type(asked, sample, length, false)?
            }
            _ => r#type.unwrap_or(sample),
        };
        // The job runs later, when errors would not name this operation.
        Measured::new(chain.view()?, mask)?;
        chain.transform(size, chain.format().with_sample(result), move |image, mut target| {
            let input = Measured { image, other: None, mask };
            on_device(
                image.device(),
                &mut target,
                |target| launch(input, to, method, target),
                |target| cpu::reduce(input, to, method, target.view_mut()),
            )
        })
    }
}

fn launch(
    Measured { image, mask, .. }: Measured<'_>,
    to: ReduceTo,
    method: ReduceMethod,
    target: &mut ImageViewMut<'_>,
) -> Result<()> {
    /// So many threads lie side by side on the columns. Few, so that there are many blocks.
    const ACROSS: usize = 8;
    let (kernel, threads, blocks) = match to {
        ReduceTo::Row => {
            let columns = ACROSS * (4 / image.sample().bytes()).max(1);
            (&EACH_COLUMN, 512, image.width().div_ceil(columns))
        }
        ReduceTo::Column => (&EACH_ROW, 128, image.height().div_ceil(128 / 32)),
    };
    let constants = [
        image.format().into(),
        target.format().into(),
        mask.is_some().into(),
        (method as i32).into(),
        (threads as i32).into(),
        (ACROSS as i32).into(),
    ];
    let constants = &constants[..if to == ReduceTo::Row { 6 } else { 5 }];
    let launch = Launch::default().grid([blocks, 1, 1]).block([threads, 1, 1]);
    // SAFETY: the kernel reads the image and a mask of its size, and writes a pixel for each line.
    unsafe { kernel.launch(constants, &launch, &arguments![image, mask, target]) }
}
