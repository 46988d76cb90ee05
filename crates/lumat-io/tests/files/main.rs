//! Files, through the public interface.

mod calibration;
mod clouds;
mod corpus;
mod damage;
mod disparity;
mod foreign;
mod metadata;
mod video;
mod writing;

use lumat_core::testing::assert_refused;
use lumat_core::{Color, Image, PixelFormat, Result, SampleType};
use lumat_io::{FileFormat, ReadOptions, WriteOptions, imdecode, imencode};

fn noise(size: (usize, usize), format: PixelFormat) -> Image {
    lumat_core::testing::noise(size, format, 1)
}

fn picture_formats() -> impl Iterator<Item = PixelFormat> {
    let colors = [Color::Gray, Color::GrayAlpha, Color::Rgb, Color::Rgba];
    SampleType::ALL
        .iter()
        .flat_map(move |&sample| colors.map(|color| PixelFormat::new(color, sample)))
}

fn decode(file: &[u8]) -> Result<Image> {
    imdecode(file, &ReadOptions::default())
}

fn encode(image: &Image, format: FileFormat) -> Result<Vec<u8>> {
    imencode(image, format, &WriteOptions::default())
}

/// A `.npy` file with the given entries in its header.
fn npy(version: u8, descr: &str, is_fortran: bool, shape: &str, elements: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let text = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let length = &(text.len() as u32).to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, text.as_bytes(), elements].concat()
}

/// A BMP file with a 40-byte header, followed by `table`: a palette, or masks.
fn bmp(size: (i32, i32), bits: i32, compression: i32, table: &[u32], pixels: &[u8]) -> Vec<u8> {
    let offset = 54 + 4 * table.len() as i32;
    let words = [0, 0, offset, 40, size.0, size.1, 1 | bits << 16, compression, 0, 0, 0, 0, 0];
    let table: Vec<_> = table.iter().flat_map(|entry| entry.to_le_bytes()).collect();
    [b"BM", words.map(i32::to_le_bytes).as_flattened(), &table, pixels].concat()
}

/// A TIFF file of uncompressed strips or tiles, with `tags` of 16-bit values.
fn tiff(size: (u32, u32), tags: &[(tiff::tags::Tag, &[u16])], chunks: &[&[u8]]) -> Vec<u8> {
    use tiff::tags::Tag;
    let mut file = std::io::Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut file).unwrap();
    let mut page = encoder.image_directory().unwrap();
    let offsets: Vec<_> =
        chunks.iter().map(|&chunk| page.write_data(chunk).unwrap() as u32).collect();
    let lengths: Vec<_> = chunks.iter().map(|chunk| chunk.len() as u32).collect();
    let (offsets_tag, lengths_tag) = match tags.iter().any(|(tag, _)| *tag == Tag::TileWidth) {
        true => (Tag::TileOffsets, Tag::TileByteCounts),
        false => (Tag::StripOffsets, Tag::StripByteCounts),
    };
    page.write_tag(offsets_tag, &offsets[..]).unwrap();
    page.write_tag(lengths_tag, &lengths[..]).unwrap();
    page.write_tag(Tag::ImageWidth, size.0).unwrap();
    page.write_tag(Tag::ImageLength, size.1).unwrap();
    tags.iter().for_each(|&(tag, values)| page.write_tag(tag, values).unwrap());
    page.finish().unwrap();
    file.into_inner()
}
