//! The files that can be made of a frame.

use std::path::Path;

use lumat::Result;

use crate::batch::Destination;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Product {
    Depth,
    Color,
    Preview,
    Cloud,
}

/// A product, and where it goes.
pub(super) struct Order {
    pub(super) product: Product,
    pub(super) name: &'static str,
    pub(super) destination: Destination,
}

impl Order {
    pub(super) fn new(
        product: Product,
        path: &Path,
        format: Option<&str>,
        is_batch: bool,
    ) -> Result<Self> {
        const PICTURES: &[&str] = &["png", "jpg", "webp", "bmp", "tiff", "ppm", "npy"];
        // The first is that of a folder's files.
        let (name, extensions) = match product {
            Product::Depth => ("16-bit depth", &["png", "tiff", "npy", "pgm"][..]),
            Product::Color => ("colour", PICTURES),
            Product::Preview => ("preview", PICTURES),
            Product::Cloud => ("cloud", &["ply", "npy", "tiff"][..]),
        };
        let format = format.map(Destination::parse_extension).transpose()?;
        let destination = Destination::new(path, format, extensions[0], is_batch)?;
        destination.check(name, extensions)?;
        Ok(Self { product, name, destination })
    }
}
