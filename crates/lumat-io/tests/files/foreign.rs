//! Forms that other programs write and we do not, built by hand from the specifications.

use lumat_core::Image;
use lumat_core::testing::values;
use tiff::tags::Tag::{self, *};

use crate::{assert_refused, bmp, decode, npy, tiff};

#[track_caller]
fn assert_reads(file: &[u8], description: &str, expected: &[i32]) {
    let image = decode(file).unwrap();
    assert_eq!(describe(&image), description);
    assert_eq!(values(&image), expected.iter().map(|&value| value.into()).collect::<Vec<f64>>());
}

fn describe(image: &Image) -> String {
    format!("{} {}", image.size(), image.format())
}

#[test]
fn netpbm_text_comments_and_line_ends() {
    assert_reads(b"P1\n# bits\n3 1\n01 0", "3x1 gray u8", &[255, 0, 255]);
    assert_reads(b"P2 3#wide\r\n1\r\n\r\n15\r\n0 5 15", "3x1 gray u8", &[0, 85, 255]);
    assert_reads(b"P3 1 1 65535 1 300 65535\n", "1x1 rgb u16", &[1, 300, 65535]);
    assert_reads(b"P4 3 2\n\xa0\x40", "3x2 gray u8", &[0, 255, 0, 255, 0, 255]);
    assert_reads(b"P5\r\n2 1\r\n255\r\n\x0a\x20", "2x1 gray u8", &[10, 32]);
    assert_reads(b"P5\r2 1\r255\r\x0a\x20", "2x1 gray u8", &[10, 32]);
    assert_refused(decode(b"P2 1 1 255 x"), "its sample is \"x\"");
}

#[test]
fn deep_netpbm_values_are_not_rescaled() {
    assert_reads(b"P5 1 1 10000\n\x03\xe8", "1x1 gray u16", &[1000]);
}

#[test]
fn pfm_rows_run_upward_in_either_byte_order() {
    let big = [&b"Pf\n1 2\n1.0\n"[..], &1f32.to_be_bytes(), &2f32.to_be_bytes()].concat();
    assert_reads(&big, "1x2 gray f32", &[2, 1]);
    let little = [&b"Pf\r\n1 2\r\n-0.5\r\n"[..], &1f32.to_le_bytes(), &2f32.to_le_bytes()].concat();
    assert_reads(&little, "1x2 gray f32", &[2, 1]);
}

#[test]
fn npy_versions_orders_and_bool() {
    let counting: Vec<u8> = (0..12).collect();
    let file = npy(2, "'|u1'", true, "(2, 3, 2)", &counting);
    assert_reads(&file, "3x2 2-channel u8", &[0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11]);
    assert_reads(
        &npy(3, "'>i2'", false, "(1, 2, 1)", &[1, 0, 255, 254]),
        "2x1 gray i16",
        &[256, -2],
    );
    assert_reads(&npy(1, "\"|b1\"", false, "(2L, 1L)", &[1, 0]), "1x2 gray u8", &[255, 0]);
    assert_reads(&npy(1, "'|u1'", false, "(3,)", &[7, 8, 9]), "3x1 gray u8", &[7, 8, 9]);
}

#[test]
fn arrays_that_are_no_images_are_refused_by_name() {
    for (descr, shape, words) in [
        ("'<i8'", "(1, 1)", "dtype int64"),
        ("'<u4'", "(1, 1)", "dtype uint32"),
        ("'<c8'", "(1, 1)", "dtype complex64"),
        ("'|O'", "(1, 1)", "dtype object"),
        ("[('x', '<f4')]", "(1, 1)", "structured"),
        ("'|u1'", "(3, 2, 5)", "shape (3, 2, 5)"),
        ("'|u1'", "()", "shape ()"),
        ("'|u1'", "(0, 5)", "no pixels"),
    ] {
        assert_refused(decode(&npy(1, descr, false, shape, &[0; 32])), words);
    }
}

#[test]
fn bmp_fields_and_runs() {
    assert_reads(&bmp((1, 1), 16, 0, &[], &[0x1f, 0x40]), "1x1 rgb u8", &[132, 0, 255]);
    let rgba_masks = [0xff00_0000, 0xff_0000, 0xff00, 0xff];
    assert_reads(&bmp((1, 1), 32, 6, &rgba_masks, &[4, 3, 2, 1]), "1x1 rgba u8", &[1, 2, 3, 4]);

    // A run that overhangs, the end of the row, a jump, three literals, the end.
    let runs = [6, 0x12, 0, 0, 0, 2, 1, 1, 0, 3, 0x21, 0x20, 0, 1];
    let file = bmp((4, 3), 4, 2, &[0, 0x0a_0a0a, 0x14_1414], &runs);
    assert_reads(&file, "4x3 gray u8", &[0, 20, 10, 20, 0, 0, 0, 0, 10, 20, 10, 20]);
}

fn tiff_row(
    width: u32,
    photometric: u16,
    bits: &[u16],
    extra: &[(Tag, &[u16])],
    row: &[u8],
) -> Vec<u8> {
    let (photometric, samples) = ([photometric], [bits.len() as u16]);
    let tags = [
        (PhotometricInterpretation, &photometric[..]),
        (BitsPerSample, bits),
        (SamplesPerPixel, &samples),
    ];
    tiff((width, 1), &[&tags, extra].concat(), &[row])
}

#[test]
fn tiff_colours_become_gray_or_rgb() {
    assert_reads(&tiff_row(3, 0, &[1], &[], &[0xa0]), "3x1 gray u8", &[0, 255, 0]);
    assert_reads(&tiff_row(2, 1, &[4], &[], &[0x1f]), "2x1 gray u8", &[17, 255]);
    let palette = [1, 2, 3, 4, 5, 6].map(|value| value * 257);
    let file = tiff_row(2, 3, &[1], &[(ColorMap, &palette)], &[0x80]);
    assert_reads(&file, "2x1 rgb u8", &[2, 4, 6, 1, 3, 5]);
    assert_reads(&tiff_row(1, 5, &[8; 4], &[], &[255, 0, 55, 51]), "1x1 rgb u8", &[0, 204, 160]);
    let file = tiff_row(1, 6, &[8; 3], &[(ChromaSubsampling, &[1, 1])], &[76, 85, 255]);
    assert_reads(&file, "1x1 rgb u8", &[254, 0, 0]);
    let premultiplied = tiff_row(1, 2, &[8; 4], &[(ExtraSamples, &[1])], &[51, 20, 0, 51]);
    assert_reads(&premultiplied, "1x1 rgba u8", &[255, 100, 0, 51]);
    assert_refused(decode(&tiff_row(1, 1, &[32], &[], &[0; 4])), "32-bit unsigned");
}

#[test]
fn tiff_planes_in_tiles_that_overhang() {
    let tags: [(_, &[u16]); 6] = [
        (PhotometricInterpretation, &[2]),
        (BitsPerSample, &[8; 3]),
        (SamplesPerPixel, &[3]),
        (PlanarConfiguration, &[2]),
        (TileWidth, &[16]),
        (TileLength, &[16]),
    ];
    // Each of a plane's four tiles is filled with its own number.
    let tiles: Vec<_> = (0..12).map(|tile| [tile; 256]).collect();
    let tiles: Vec<_> = tiles.iter().map(|tile| &tile[..]).collect();
    let tile_of = |pixel: i32| pixel / 17 / 16 * 2 + pixel % 17 / 16;
    let expected: Vec<_> =
        (0..17 * 18).map(tile_of).flat_map(|tile| [tile, tile + 4, tile + 8]).collect();
    assert_reads(&tiff((17, 18), &tags, &tiles), "17x18 rgb u8", &expected);
}

#[test]
fn png_palette_keeps_its_transparency() {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::One);
    encoder.set_palette(&[1, 2, 3, 4, 5, 6]);
    encoder.set_trns(&[7]);
    encoder.write_header().unwrap().write_image_data(&[0x40]).unwrap();
    assert_reads(&file, "2x1 rgba u8", &[1, 2, 3, 7, 4, 5, 6, 255]);
}
