//! The stage behind every function of a vector.

use bytemuck::Pod;
use lumat_core::SampleType::{self, F64};
use lumat_core::engine::{Chain, Code, Input, Stage};
use lumat_core::gpu::Source;
use lumat_core::{Operand, PixelFormat, Result, cpu, cuda_source, ensure};

use crate::elementwise::real::{self, Real};
use crate::elementwise::{check_alike, image, with_type};

static SOURCE: Source = cuda_source!("polar.cu", includes: [real::SOURCE]);

/// In the order of the enum in `polar.cu`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Magnitude,
    SquaredMagnitude,
    Phase,
    ToPolar,
    ToCartesian,
}

/// Adds the stages that give `form` of the vectors in the chain, or in it and the one operand.
pub(super) fn extend<'a>(
    chain: &mut Chain<'a>,
    operands: &[Operand<'a>],
    form: Form,
    degrees: bool,
) -> Result<()> {
    let format = chain.format();
    let name = if form == Form::ToCartesian { "angle" } else { "y" };
    let gives_pairs = matches!(form, Form::ToPolar | Form::ToCartesian);
    let second = operands.first().map(|&operand| image(name, operand)).transpose()?;
    if let Some(second) = second {
        check_alike(name, second.into(), format)?;
        ensure!(
            !gives_pairs || format.channels() == 1,
            "with {name}, the images have one channel each, not {}",
            format.channels()
        );
    } else {
        ensure!(format.channels() == 2, "{format} is not two channels; give {name} as well");
    }
    let is_double = second.is_some_and(|second| second.sample().exact_float() == F64);
    let work = if is_double { F64 } else { format.sample().exact_float() };
    let output = match second {
        Some(_) if !gives_pairs => format.with_sample(work),
        _ => PixelFormat::from_channels(1 + usize::from(gives_pairs), work)?,
    };
    chain.convert(work)?;
    let second = second.map(|second| Input::converted(second, work));
    chain.push(Polar { form, degrees, work }, output, second.as_slice())
}

struct Polar {
    form: Form,
    degrees: bool,
    work: SampleType,
}

/// Applies `function` to vectors from two rows, or else from one interleaved row.
#[inline(always)]
fn map_vectors<F: Real, R: Pod>(
    input: &[u8],
    operands: &[&[u8]],
    output: &mut [u8],
    function: impl Fn(F, F) -> R,
) {
    match operands {
        [second] => cpu::zip(input, second, output, function),
        _ => cpu::map(
            input,
            output,
            #[inline(always)]
            move |[a, b]: [F; 2]| function(a, b),
        ),
    }
}

impl Polar {
    fn row<F: Real>(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        macro_rules! each_vector {
            (|$a:ident, $b:ident| $value:expr) => {
                map_vectors(
                    input,
                    operands,
                    output,
                    #[inline(always)]
                    move |$a: F, $b: F| $value,
                )
            };
        }
        let unit = real::AngleUnit::new(self.degrees);
        match self.form {
            Form::Magnitude => each_vector!(|x, y| (x * x + y * y).sqrt()),
            Form::SquaredMagnitude => each_vector!(|x, y| x * x + y * y),
            Form::Phase => each_vector!(|x, y| unit.angle(x, y)),
            Form::ToPolar => each_vector!(|x, y| [(x * x + y * y).sqrt(), unit.angle(x, y)]),
            Form::ToCartesian => each_vector!(|length, angle| {
                let [x, y] = unit.direction(angle);
                [length * x, length * y]
            }),
        }
    }
}

impl Stage for Polar {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "Polar", &[self.form as i32]);
        code.field(i32::from(self.degrees));
        Ok(())
    }

    fn run_row(&self, input: &[u8], operands: &[&[u8]], output: &mut [u8]) {
        with_type!(self.work, F in [f32, f64] => self.row::<F>(input, operands, output));
    }
}
