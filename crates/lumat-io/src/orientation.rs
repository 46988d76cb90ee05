//! The EXIF orientation tag.

use lumat_core::{Image, Result, Size};

use crate::codec::tiff_tag::{self, ORIENTATION};
use crate::pixels::{self, Walk};

/// The orientation that an EXIF block states. Damaged metadata states none: the pixels are sound.
pub(crate) fn from_exif(exif: &[u8]) -> Option<u16> {
    // JPEG's prefix does not belong in PNG or WebP, but many programs copy it there.
    let exif = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
    tiff_tag::find(exif, ORIENTATION)?.value.try_into().ok()
}

/// The stored image as it is meant to be seen.
pub(crate) fn upright(image: Image, orientation: Option<u16>) -> Result<Image> {
    let Size { width, height } = image.size();
    let (top_right, bottom_left, row) = (width - 1, width * (height - 1), width as isize);
    // The stored corner that becomes the top left one, and the steps from there.
    let (start, across, down) = match orientation {
        Some(2) => (top_right, -1, row),
        Some(3) => (bottom_left + top_right, -1, -row),
        Some(4) => (bottom_left, 1, -row),
        Some(5) => (0, row, 1),
        Some(6) => (bottom_left, -row, 1),
        Some(7) => (bottom_left + top_right, -row, -1),
        Some(8) => (top_right, row, -1),
        _ => return Ok(image),
    };
    let size = if orientation >= Some(5) { Size::new(height, width) } else { image.size() };
    let walk = Walk { starts: &[start], across, down };
    pixels::gather(pixels::bytes(image.view())?, &walk, size, image.format())
}
