//! What happens to a tile before and after the networks, unless they can take it as it is.
//!
//! Both devices do the same arithmetic in the same order.

mod finish;
mod prepare;

use lumat_core::gpu::{Source, launches_on};
use lumat_core::{Color, ImageView, PixelFormat, SampleType, cuda_source};

pub(crate) use self::finish::{Finish, Resampled};
pub(crate) use self::prepare::Prepare;

static SOURCE: Source = cuda_source!("upscale_picture.cu");

/// A rectangle of some larger picture.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) image: ImageView<'a>,
    /// Where it starts in that picture.
    pub(crate) origin: [usize; 2],
}

/// The format of a plane of floats, with one channel or three in any order.
pub(crate) fn floats(channels: usize) -> PixelFormat {
    PixelFormat::new(if channels == 1 { Color::Gray } else { Color::Rgb }, SampleType::F32)
}

/// `value` held within 0 and 1, where NaN is 0.
#[inline]
pub(crate) fn unit(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

fn luma_of(color: [f32; 3], shares: [f32; 3]) -> f32 {
    color[0] * shares[0] + color[1] * shares[1] + color[2] * shares[2]
}
