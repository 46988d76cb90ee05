//! The further inputs of an operation.

use crate::{Descriptors, Image, ImageView, PerChannel, Records};

/// A further input of an operation: mostly an image, or numbers that stand for an image of one colour.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Operand<'a> {
    /// An image.
    Image(ImageView<'a>),
    /// The same pixel everywhere.
    Constant(PerChannel),
    /// Rows of numbers, such as boxes to draw.
    Records(&'a Records),
    /// A row for each feature.
    Descriptors(&'a Descriptors),
}

impl<'a> From<&'a Descriptors> for Operand<'a> {
    fn from(descriptors: &'a Descriptors) -> Self {
        Self::Descriptors(descriptors)
    }
}

impl<'a> From<&'a Records> for Operand<'a> {
    fn from(records: &'a Records) -> Self {
        Self::Records(records)
    }
}

impl<'a> From<&'a Image> for Operand<'a> {
    fn from(image: &'a Image) -> Self {
        Self::Image(image.view())
    }
}

impl<'a> From<ImageView<'a>> for Operand<'a> {
    fn from(view: ImageView<'a>) -> Self {
        Self::Image(view)
    }
}

impl<'a> From<&'a Image> for Option<ImageView<'a>> {
    fn from(image: &'a Image) -> Self {
        Some(image.view())
    }
}

impl<T: Into<PerChannel>> From<T> for Operand<'_> {
    fn from(value: T) -> Self {
        Self::Constant(value.into())
    }
}
