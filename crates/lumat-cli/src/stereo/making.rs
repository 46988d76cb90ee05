//! Making the products of a matched pair.

use std::path::Path;

use lumat::{
    CheckStereoPair, ColorDisparity, Convert, DisparityToDepth, DisparityToPoints, DisparityToX16,
    ErrorKind, FileFormat, Image, ImageView, MinMax, Result, SampleType,
};
use lumat_core::invalid;

use super::products::Product;
use super::workers::{Matched, Workers};
use crate::video::Task;

impl Workers<'_> {
    /// A product's numbers, in an image of their own.
    fn image(&self, product: Product, matched: &Matched<'_>) -> Result<Image> {
        let Matched { disparity, confidence, q, .. } = matched;
        let lacking = || invalid!("there is no {}", product.name());
        let q = || q.clone().ok_or_else(lacking);
        let CheckStereoPair { min_disparity, disparities, .. } = self.range;
        match product {
            Product::Disparity => disparity.to(self.device),
            Product::View(side) => matched.views()[side].to(self.device),
            Product::Confidence => confidence.as_ref().ok_or_else(lacking)?.to(self.device),
            Product::Cloud => {
                lumat::disparity_to_points(disparity, &DisparityToPoints::default().q(q()?))
            }
            Product::Depth => {
                lumat::disparity_to_depth(disparity, &DisparityToDepth::default().q(q()?))
            }
            Product::Sixteenths => lumat::disparity_to_x16(
                disparity,
                &DisparityToX16::default().min_disparity(min_disparity),
            ),
            // With many frames the colours span the range, so that they mean the same in each.
            Product::Preview if self.is_batch => {
                let (low, count) = (f64::from(min_disparity), f64::from(disparities));
                lumat::color_disparity(
                    disparity,
                    &ColorDisparity::default().min(low).max(low + count),
                )
            }
            Product::Preview => lumat::color_disparity(disparity, &ColorDisparity::default()),
        }
    }

    /// A product to look at.
    pub(super) fn picture(&self, product: Product, matched: &Matched<'_>) -> Result<Image> {
        let image = self.image(product, matched)?;
        if product != Product::Confidence {
            return Ok(image);
        }
        lumat::convert(&image, &Convert::default().r#type(SampleType::U8).scale(255))
    }

    /// What writes a product's file, on any thread.
    pub(super) fn writing(
        &self,
        product: Product,
        path: &Path,
        matched: &Matched<'_>,
    ) -> Result<Task> {
        let is_png = FileFormat::from_path(path).is_ok_and(|format| format == FileFormat::Png);
        let image =
            if is_png { self.picture(product, matched) } else { self.image(product, matched) };
        let (image, path) =
            (image.map_err(|error| error.context(path.display()))?, path.to_owned());
        let colors =
            (product == Product::Cloud).then(|| top_bytes(matched.views()[0])).transpose()?;
        Ok(Box::new(move || {
            match product {
            Product::Disparity => lumat::write_disparity(path, &image),
            Product::Cloud => lumat::write_ply(path, &image, colors.as_ref().map(Image::view)),
            _ => lumat::imwrite(&path, &image).map_err(|error| match (product, error.kind()) {
                (Product::View(_), ErrorKind::InvalidArgument) => invalid!(
                    "{}: this format cannot hold {} {}; --rectified takes any view as .png or .tiff",
                    path.display(),
                    image.size(),
                    image.format()
                ),
                _ => error,
            }),
        }
        }))
    }
}

/// A copy of a view, with the highest 8 bits in use of u16, which often holds only 10 or 12.
fn top_bytes(view: ImageView<'_>) -> Result<Image> {
    if view.sample() != SampleType::U16 {
        return view.to(view.device());
    }
    let brightest =
        lumat::min_max(view, &MinMax::default())?.max.read()?.into_iter().fold(255.0, f64::max);
    let scale = 255.0 / f64::from((brightest as u32 + 1).next_power_of_two() - 1);
    lumat::convert(view, &Convert::default().r#type(SampleType::U8).scale(scale))
}
