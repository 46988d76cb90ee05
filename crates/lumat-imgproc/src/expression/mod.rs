//! The user's own CUDA expression as a stage of a chain.

mod scope;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;

use lumat_core::engine::{Chain, Code, Input, Stage};
use lumat_core::gpu::{Source, launches_on};
use lumat_core::operation::{
    ChainOperation, Declaration, Port, PortKind, Setting, Step, optional_image, parse_options,
};
use lumat_core::{Color, Operand, PixelFormat, Result, SampleType, cuda_source, ensure};

use self::options::ExpressionOptions;
use self::scope::{CHANNEL_NAMES, PLACE_NAMES, Scope};
use self::text::{MAX_VALUES, Text, parse_values};
use crate::elementwise::check_alike;

static SOURCE: Source = cuda_source!("expression.cu");

const DOC: &str = "\
Computes each pixel with your own line of CUDA C++, which fuses with its neighbours.

It reads channels as floats: `r`, `g`, `b` and `a` in any storage order, or `p[0]` and so on. One
expression with `v` runs for each channel `c`, one without gives gray, and a list with commas gives a
channel each. `other` has `v2`, `r2`, `p2[0]` and so on, and the place is `x`, `y`, `width` and
`height`. Results are rounded and saturated. It needs a GPU, and has no Rust function.
";

pub(crate) const DECLARATIONS: &[Declaration] = &[Declaration {
    operands: &[Port::optional("other", PortKind::Image)],
    runs_user_code: true,
    samples: &[
        "bgr u8: code=0.2126f*r+0.7152f*g+0.0722f*b",
        "rgba u16: code=c==3?v:min(v*gain,level) values=gain=1.5,level=200",
        "gray f16: code=v,x*255/width,(int(y)&8)>0 type=u8",
        "gray u8: code=255*pow(v/255,2.2)+pow(v,2)*sqrt(2)-pow(2,c)*hypot(x,0.5)",
        "hsv u8: code=H,S*v2/255,V other=@gray.f32",
        "2 i32: code=hypot(p[0],p2[1])*scale other=@same values=scale=1/3 type=f64",
    ],
    ..Declaration::plain::<ExpressionOptions>("expression", DOC, |settings| {
        Ok(Step::Chained(Box::new(Expression::new(settings)?)))
    })
}];

#[allow(dead_code, reason = "the setters are not exported")]
mod options {
    use lumat_core::{Color, SampleType, options};

    options! {
        /// The options of the `expression` step.
        pub struct ExpressionOptions {
            /// One expression, or one for each channel of the result, on a line of at most 2,048
            /// bytes. Required.
            code: Option<String> = None,
            /// The result's colour. Unset, it is the input's if that has as many channels, and
            /// otherwise gray, RGB or RGBA.
            output: Option<Color> = None,
            /// The result's sample type. Unset, it is the input's.
            r#type: Option<SampleType> = None,
            /// Up to 8 named numbers, which can change without a new compilation, as in
            /// `gain=1.5,level=200`.
            values: Option<String> = None,
        }
    }
}

struct Expression {
    text: Text,
    values: Vec<(String, f64)>,
    color: Option<Color>,
    sample: Option<SampleType>,
}

impl Expression {
    fn new(settings: &[Setting<'_>]) -> Result<Self> {
        let ExpressionOptions { code, output, r#type, values } = parse_options(settings)?;
        let text = Text::parse(&code.unwrap_or_default()).map_err(|error| error.context("code"))?;
        let values = parse_values(&values.unwrap_or_default());
        let values = values.map_err(|error| error.context("values"))?;
        Ok(Self { text, values, color: output, sample: r#type })
    }

    fn output(&self, image: PixelFormat, other: Option<PixelFormat>) -> Result<PixelFormat> {
        let (count, sample) = (self.text.count, self.sample.unwrap_or(image.sample()));
        // A single channel goes with each of the other image's.
        let widest = other.filter(|_| image.channels() == 1 && self.text.uses("v2"));
        let like = widest.unwrap_or(image).with_sample(sample);
        let is_for_each = count == 1 && CHANNEL_NAMES.iter().any(|name| self.text.uses(name));
        let natural = match is_for_each || count == like.channels() {
            true => like,
            false => PixelFormat::from_channels(count, sample)?,
        };
        let Some(color) = self.color else {
            let color = natural.color();
            ensure!(
                count == 1 || !matches!(color, Color::Bgr | Color::Bgra),
                "the image is {color}, so the order of the expressions is unclear; say output={color} \
                 if blue comes first, or output={} if red does",
                PixelFormat::from_channels(count, sample)?.color()
            );
            return Ok(natural);
        };
        ensure!(!color.is_subsampled(), "{color} is subsampled; give yuv444, and convert that");
        let output = natural.with_color(color);
        ensure!(
            count == 1 || count == output.channels(),
            "there are {count} expressions, and {color} has {} channel(s)",
            output.channels()
        );
        Ok(output)
    }
}

impl ChainOperation for Expression {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        ensure!(
            launches_on(chain.device()),
            "CUDA runs only on a GPU, and the image is on the cpu; use the cuda device"
        );
        let (Self { text, values, .. }, image) = (self, chain.format());
        let second = optional_image("other", operands.first())?;
        let other = second.map(|view| view.format());
        for color in [Some(image), other].into_iter().flatten().map(PixelFormat::color) {
            color.refuse_subsampled()?;
        }
        let has_several = |format: PixelFormat| format.channels() > 1;
        if text.uses("v") && text.uses("v2") && has_several(image) && other.is_some_and(has_several)
        {
            check_alike("other", operands[0], image)?;
        }
        let output = self.output(image, other)?;
        let stage = Formula {
            source: Scope { text, values, image, other, output }.formula()?.into(),
            values: std::array::from_fn(|slot| values.get(slot).map_or(0.0, |value| value.1)),
            real: image.sample().exact_float(),
            reads_place: PLACE_NAMES.iter().any(|name| text.uses(name)),
        };
        chain.push(stage, output, second.map(Input::image).as_slice())
    }
}

struct Formula {
    source: Arc<str>,
    values: [f64; MAX_VALUES],
    real: SampleType,
    reads_place: bool,
}

impl Stage for Formula {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "Expression", &[]);
        code.formula(&self.source);
        match self.real {
            SampleType::F64 => code.field(self.values),
            _ => code.field(self.values.map(|value| value as f32)),
        }
        Ok(())
    }

    /// Only a rehearsal gets this far on the CPU, and nobody reads its pixels.
    fn run_row(&self, _: &[u8], _: &[&[u8]], output: &mut [u8]) {
        output.fill(0);
    }

    fn reads_place(&self) -> bool {
        self.reads_place
    }
}
