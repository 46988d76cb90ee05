//! Dilation, erosion, and the operations that are made of them.

mod cpu;
mod cuda;
mod element;
mod filter;
#[cfg(test)]
mod tests;

use element::Element;
pub use element::ElementShape;
use filter::Extreme::{Greatest, Least};
use filter::Filter;
use lumat_core::engine::Chain;
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Border, Image, ImageView, Matrix, Operand, PerChannel, Point, Result, SampleType, WindowSize,
    chain_operation, choices, ensure, invalid,
};

use crate::arithmetic::Subtract;
use crate::bitwise::{BitwiseAnd, BitwiseNot};

pub(crate) const DECLARATIONS: &[Declaration] =
    &[Dilate::DECLARATION, Erode::DECLARATION, Morphology::DECLARATION];

choices! {
    /// What [`morphology()`] computes.
    pub enum MorphologyOperation {
        /// The least sample under the element.
        Erode = "erode",
        /// The greatest sample under the element.
        Dilate = "dilate",
        /// Erosion and then dilation, which removes small bright things.
        Open = "open",
        /// Dilation and then erosion, which fills small dark ones.
        Close = "close",
        /// The dilation minus the erosion, which outlines things.
        Gradient = "gradient",
        /// The image minus its opening.
        Tophat = "tophat",
        /// The closing minus the image.
        Blackhat = "blackhat",
        /// Where a mask is set under each 1 of the element, and clear under each -1.
        Hitmiss = "hitmiss",
    }
}

/// Declares an operation with the options that describe an element, after any of its own.
macro_rules! element_operation {
    (
        $(#[doc = $doc:literal])+
        pub fn $name:ident(image), $into:ident;
        samples $samples:tt;
        pub struct $options:ident { $($fields:tt)* }
    ) => {
        chain_operation! {
            $(#[doc = $doc])+
            pub fn $name(image), $into;
            samples $samples;
            pub struct $options {
                $($fields)*
                /// The element's size: sides up to 8191 for a rectangle, and 511 otherwise.
                size: WindowSize = 3.into(),
                /// The element's shape.
                shape: ElementShape = ElementShape::Rect,
                /// The element itself, in place of `size` and `shape`: its pixels are those not 0.
                element: Option<Matrix> = None,
                /// The pixel of the element that lies on the result, as `x,y`. Unset, the middle.
                anchor: Option<Point> = None,
                /// How often each erosion or dilation is done. A rectangle grows instead, at no
                /// further cost; other elements take at most 4096.
                iterations: u32 = 1,
                /// What lies beyond the edges.
                border: Border = Border::Constant,
                /// The value of a constant border. Unset, pixels outside do not count.
                border_value: Option<PerChannel> = None,
            }
        }

        impl $options {
            /// The filter whose element has the `wanted` numbers, if any is.
            fn filter(&self, chain: &Chain<'_>, wanted: fn(f64) -> bool) -> Result<Option<Filter>> {
                let anchor = self.anchor;
                let element = match &self.element {
                    Some(matrix) => Element::of_matrix(matrix, anchor, wanted)?,
                    None if wanted(1.0) => Some(Element::of_shape(self.shape, self.size.0, anchor)?),
                    None => None,
                };
                let border = (self.border, self.border_value);
                element.map(|it| Filter::new(chain, it, self.iterations, border)).transpose()
            }

            fn whole_filter(&self, chain: &Chain<'_>) -> Result<Filter> {
                self.filter(chain, |number| number != 0.0)?
                    .ok_or_else(|| invalid!("the element is all 0; mark its pixels with 1"))
            }
        }
    };
}

element_operation! {
    /// Replaces each sample by the greatest under a structuring element, keeping the format.
    ///
    /// With a rectangle this is the box maximum filter, whose time barely grows with its size. Other
    /// elements cost about one step for each run of pixels in their rows.
    ///
    /// The result is exact: equal on every device, and to OpenCV's `dilate`, so the element is not
    /// mirrored. Unlike there, NaN does not count, and is the result of floats where nothing does.
    /// Every type but f64 is taken.
    pub fn dilate(image), dilate_into;
    samples [
        "gray u8: size=5",
        "rgb u8: size=9 shape=ellipse border=reflect101",
        "rgb u8: size=40x1 anchor=3,0 border_value=9,99,199",
        "gray f32: size=17x1 border=wrap",
        "gray u8: size=1x150 border=reflect",
        "gray u8: size=21 shape=ellipse",
    ];
    pub struct Dilate {}
}

impl ChainOperation for Dilate {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        self.whole_filter(chain)?.extend(chain, Greatest)
    }
}

element_operation! {
    /// Replaces each sample by the least under a structuring element, keeping the format.
    ///
    /// With a rectangle this is the box minimum filter. The rest is as for `dilate`, and the result
    /// equals that of OpenCV's `erode`.
    pub fn erode(image), erode_into;
    samples [
        "2 i16: element=0,0,0,0;1,0,1,1;0,0,0,0;0,1,0,0 anchor=0,2",
        "rgb f32: size=1x20 border_value=0.3",
        "rgba f32: size=15 anchor=1,0",
        "rgb f32: size=17x5 shape=cross border=replicate",
    ];
    pub struct Erode {}
}

impl ChainOperation for Erode {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        self.whole_filter(chain)?.extend(chain, Least)
    }
}

element_operation! {
    /// Opens, closes, outlines or matches with a structuring element, keeping the format.
    ///
    /// The steps are those of `erode` and `dilate`, and differences saturate, so the result equals
    /// that of OpenCV's `morphologyEx` on every device. `hitmiss` takes u8 masks of 0 and 255, and an
    /// `element` of 1, -1 and, where either will do, 0.
    pub fn morphology(image), morphology_into;
    samples ["gray u8: operation=tophat size=5", "gray u8: operation=hitmiss element=1,-1;0,1"];
    pub struct Morphology {
        /// What to compute.
        operation: MorphologyOperation = MorphologyOperation::Open,
    }
}

impl ChainOperation for Morphology {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        use MorphologyOperation::*;
        let (operation, filter) = (self.operation, self.whole_filter(chain)?);
        let steps: &[_] = match operation {
            Erode => &[Least],
            Dilate | Gradient => &[Greatest],
            Open | Tophat => &[Least, Greatest],
            Close | Blackhat => &[Greatest, Least],
            Hitmiss => return self.hit_or_miss(chain),
        };
        let apply = move |chain: &mut Chain<'_>, steps: &[_]| {
            steps.iter().try_for_each(|&extreme| filter.extend(chain, extreme))
        };
        if matches!(operation, Erode | Dilate | Open | Close) {
            return apply(chain, steps);
        }
        chain.transform(chain.size(), chain.format(), move |image, target| {
            let eroded =
                (operation == Gradient).then(|| made(image, |chain| apply(chain, &[Least])));
            let eroded = eroded.transpose()?;
            let other = eroded.as_ref().map_or(image, Image::view);
            let mut chain = Chain::new(image);
            apply(&mut chain, steps)?;
            Subtract::default().reverse(operation == Tophat).extend(&mut chain, &[other.into()])?;
            chain.write(target.into())
        })
    }
}

fn made(image: ImageView<'_>, extend: impl Fn(&mut Chain<'_>) -> Result<()>) -> Result<Image> {
    let mut chain = Chain::new(image);
    extend(&mut chain)?;
    chain.finish()
}

impl Morphology {
    fn hit_or_miss(&self, chain: &mut Chain<'_>) -> Result<()> {
        let format = chain.format();
        ensure!(
            format.sample() == SampleType::U8,
            "hitmiss takes a mask of u8, not {format}; make one with `compare`"
        );
        let numbers = self.element.as_ref().map_or(&[][..], Matrix::as_slice);
        if let Some(number) = numbers.iter().find(|number| ![1.0, 0.0, -1.0].contains(number)) {
            return Err(invalid!("the element holds {number}; for hitmiss use 1, -1 and 0"));
        }
        let erode_clear = |chain: &mut Chain<'_>, misses: &Filter| {
            BitwiseNot::default().extend(chain, &[])?;
            misses.extend(chain, Least)
        };
        match (self.filter(chain, |it| it > 0.0)?, self.filter(chain, |it| it < 0.0)?) {
            (Some(hits), Some(misses)) => {
                chain.transform(chain.size(), format, move |image, target| {
                    let clear = made(image, |chain| erode_clear(chain, &misses))?;
                    let mut chain = Chain::new(image);
                    hits.extend(&mut chain, Least)?;
                    BitwiseAnd::default().extend(&mut chain, &[(&clear).into()])?;
                    chain.write(target.into())
                })
            }
            (None, Some(misses)) => erode_clear(chain, &misses),
            _ => self.whole_filter(chain)?.extend(chain, Least),
        }
    }
}
