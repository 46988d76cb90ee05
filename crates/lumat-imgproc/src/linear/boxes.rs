//! Sums and means of rectangular windows.

use lumat_core::engine::Chain;
use lumat_core::operation::ChainOperation;
use lumat_core::{
    Border, Operand, PerChannel, Point, Result, SampleType, Size, WindowSize, chain_operation,
};

use super::engine::{BoxSum, Outside};

chain_operation! {
    /// Gives the mean or the sum of each pixel's window, in a time that hardly grows with its size.
    ///
    /// As OpenCV's `boxFilter` and `blur`, within 1 level. Integers are summed exactly and alike on
    /// both devices, except that 16 bits are summed across in f32 where the window has 32768 pixels
    /// or more. Floats are within 1e-5 of the largest sample, of OpenCV and between devices; NaN and
    /// infinity touch only the windows that hold them. A side is at most 1023.
    pub fn box_filter(image), box_filter_into;
    samples [
        "gray u8: size=5",
        "2 u8: size=4x10 anchor=0,9 normalize=false type=u16",
        "rgb u8: size=45x70 border=constant border_value=1,2,3",
        "gray i16: size=300x250 border=wrap",
        "gray f32 ~1e-5: size=18x37",
    ];
    pub struct BoxFilter {
        /// The window.
        size: WindowSize = 3.into(),
        /// Divide each sum by the window's area.
        normalize: bool = true,
        /// The result's sample type. Unset, it is the input's.
        r#type: Option<SampleType> = None,
        /// The pixel's place in its window, as `x,y`. Unset, it is the middle.
        anchor: Option<Point> = None,
        /// What lies beyond the edges.
        border: Border = Border::Reflect101,
        /// The value of a `constant` border.
        border_value: PerChannel = 0.into(),
    }
}

impl ChainOperation for BoxFilter {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let Self { size: WindowSize(window), normalize, r#type: output, anchor, .. } = *self;
        let outside = Outside(self.border, self.border_value);
        BoxSum { window, anchor, normalize, outside, output }.extend(chain)
    }
}

macro_rules! line_sum {
    ($(#[doc = $doc:literal])+ $name:ident, $into:ident, $options:ident, $sample:literal, $shape:expr) => {
        chain_operation! {
            $(#[doc = $doc])+
            pub fn $name(image), $into;
            samples [$sample];
            pub struct $options {
                /// How many pixels each sum has.
                size: u32 = 3,
                /// The result's sample type.
                r#type: SampleType = SampleType::F32,
                /// The pixel's place among them, from 0. Unset, it is the middle.
                anchor: Option<u32> = None,
                /// What lies beyond the edges.
                border: Border = Border::Reflect101,
                /// The value of a `constant` border.
                border_value: PerChannel = 0.into(),
            }
        }

        impl ChainOperation for $options {
            fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
                let (window, outside) = (Size::from($shape(self.size as usize, 1)), Outside(self.border, self.border_value));
                let anchor = self.anchor.map(|along| Point::from($shape(along, 0)));
                BoxSum { window, anchor, normalize: false, outside, output: Some(self.r#type) }.extend(chain)
            }
        }
    };
}

line_sum! {
    /// Sums each pixel with its neighbours in the row: [`box_filter()`] on a window of one row,
    /// without the division.
    row_sum, row_sum_into, RowSum, "gray u8: size=40 anchor=3 type=i32", |along, other| (along, other)
}

line_sum! {
    /// Sums each pixel with its neighbours in the column: [`box_filter()`] on a window of one
    /// column, without the division.
    column_sum, column_sum_into, ColumnSum, "gray u8: size=6", |along, other| (other, along)
}
