//! Labels and figures for the connected parts of a mask.

mod cpu;
mod cuda;
#[cfg(test)]
mod tests;

use lumat_core::kernel::on_device;
use lumat_core::operation::{Declaration, Operation, Port, PortKind, Value};
use lumat_core::{
    Color, Image, ImageView, Operand, PixelFormat, Records, Result, SampleType, ensure, options,
    plain_operation,
};

use crate::regions;

pub(crate) const DECLARATIONS: &[Declaration] = &[ConnectedComponents::DECLARATION];

const LABELS: PixelFormat = PixelFormat::new(Color::Gray, SampleType::I32);
const COLUMNS: [&str; 8] = ["label", "x", "y", "width", "height", "area", "center_x", "center_y"];
/// The most rows that may be asked for, which take a gibibyte.
const MAX_COMPONENTS: u32 = 1 << 24;

options! {
    /// The options of [`connected_components()`].
    pub struct ConnectedComponents {
        /// 8 joins pixels that share a side or a corner, and 4 only those that share a side.
        connectivity: u32 = 8,
        /// Components of fewer pixels become background, and get no label.
        min_area: u32 = 1,
        /// The most rows in `components`, from 1 to 2²⁴.
        count: u32 = 65536,
    }
}

plain_operation! {
    "connected_components": ConnectedComponents => Ok, {
        outputs: &[Port::new("labels", PortKind::Image), Port::new("components", PortKind::Records)],
        samples: &["gray u8", "gray f16: connectivity=4 min_area=3"],
    }
    /// Numbers the connected parts of a mask: one channel of any type, whose background is zero.
    ///
    /// `labels` is gray i32. It has 0 for the background, and counts from 1 in the order in which
    /// the components first appear, row by row. `components` has a row for each: its `label`, the
    /// `x`, `y`, `width` and `height` of its box, its `area` in pixels, and its centroid as
    /// `center_x` and `center_y`. Components past `count` are labelled too, and the list
    /// counts them as omitted. Every device gives the same result. The image has fewer than 2³¹
    /// pixels, and fewer than 2³² with its width rounded up to a multiple of 64.
    ///
    /// Equal to OpenCV's `connectedComponentsWithStatsWithAlgorithm` with `CCL_SAUF`, less its row
    /// for the background. OpenCV's default algorithm numbers the same components in another order.
    pub fn connected_components<'a>(
        image: impl Into<ImageView<'a>>,
        options: &ConnectedComponents,
    ) -> Result<(Image, Records)> {
        label(image.into(), options).map_err(|error| error.context("connected_components"))
    }
}

impl Operation for ConnectedComponents {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        let (labels, components) = connected_components(image, self)?;
        Ok(vec![Value::Image(labels), Value::Records(components)])
    }
}

fn label(image: ImageView<'_>, options: &ConnectedComponents) -> Result<(Image, Records)> {
    let (connectivity, limit, size) = (options.connectivity, options.count, image.size());
    ensure!(matches!(connectivity, 4 | 8), "connectivity is {connectivity}; it must be 4 or 8");
    ensure!(
        (1..=MAX_COMPONENTS).contains(&limit),
        "count is {limit}; it must be from 1 to {MAX_COMPONENTS}"
    );
    regions::check_one_channel(image.format())?;
    ensure!(
        i32::try_from(size.area()).is_ok(),
        "{size} is too large: i32 labels cover fewer than 2^31 pixels; label it in parts"
    );
    regions::check_size(size)?;
    let capacity = size.area().div_ceil(2).min(limit as usize);
    let mut results = (
        Image::empty_beside(image, size, LABELS)?,
        Records::empty_beside(image, &COLUMNS, capacity)?,
    );
    on_device(
        image.device(),
        &mut results,
        |(labels, components)| cuda::label(image, options, labels, components),
        |(labels, components)| cpu::label(image, options, labels, components),
    )?;
    Ok(results)
}
