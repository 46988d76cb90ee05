//! Sizes, pitches and offsets change no result.

use lumat_core::operation::OptionKind;

use super::call::{read_or, views};
use super::{all_calls, calls, for_each, in_parallel, is_thorough, some_of};
use crate::{Image, Size, copy_into};

/// Around the widths of vectors, warps and tiles.
const SIDES: [usize; 14] = [1, 2, 3, 7, 15, 16, 17, 31, 32, 33, 113, 127, 128, 129];

#[test]
fn small_sizes() {
    in_parallel(&all_calls(), &|call, random| {
        let mut sizes = Vec::from_iter((0..5).map(|_| random.size()));
        for side in SIDES.into_iter().filter(|_| is_thorough()) {
            sizes.extend([
                Size::new(side, random.pick(&SIDES)),
                Size::new(random.pick(&SIDES), side),
            ]);
        }
        for size in sizes {
            let checked = call.check(&call.images(size, random), random);
            checked.unwrap_or_else(|error| panic!("{call} at {size}: {error}"));
        }
    });
}

#[test]
fn large_sizes() {
    // A grid has at most 65,535 rows of blocks.
    let sizes: &[_] = match is_thorough() {
        true => &[(1, 600_000), (600_000, 1), (848, 480), (1242, 375), (1920, 1080)],
        false => &[(1, 66_000), (66_000, 1)],
    };
    let mut calls = calls();
    calls.dedup_by_key(|call| call.declaration.name);
    // The product of such a column and such a row takes gigabytes.
    calls.retain(|call| call.declaration.name != "gemm");
    // Without a greatest radius, its time on noise grows with the square of the area.
    for call in calls.iter_mut().filter(|call| call.declaration.name == "hough_circles") {
        *call = call.with("max_radius", "40");
    }
    in_parallel(&calls, &|call, random| {
        sizes
            .iter()
            .for_each(|&size| call.check_or_refuse(&call.images(size.into(), random), random));
    });
}

#[test]
fn windows_larger_than_the_image_in_every_border_mode() {
    in_parallel(&calls(), &|call, random| {
        let option =
            |name| call.declaration.options.iter().find(|it| it.name == name).map(|it| it.kind);
        let Some(OptionKind::Choice(borders)) = option("border") else { return };
        let has_window =
            matches!(option("size"), Some(OptionKind::WindowSize | OptionKind::Integer));
        let mut variants = vec![call.clone()];
        variants.extend(has_window.then(|| call.with("size", "31")));
        for (call, border) in
            variants.iter().flat_map(|it| borders.iter().map(move |border| (it, border)))
        {
            let call = call.with("border", border);
            for size in some_of([(1, 1), (2, 3), (1, 7), (5, 1)], 2, random) {
                call.check_or_refuse(&call.images(size.into(), random), random);
            }
        }
    });
}

/// Rows so far apart that their offsets pass 2^31 and 2^32. Most of that memory is never touched.
#[test]
fn huge_pitches() {
    let spread = |size: Size, format, device| {
        let pitch = (9usize << 29).div_ceil(size.height.max(9) - 1).next_multiple_of(8);
        Image::with_pitch(size, format, device, pitch).unwrap()
    };
    for_each(&calls(), 1, &|call, random| {
        let images = call.images(Size::new(70, 34), random);
        for device in call.devices() {
            let expected = call.run(&images, device);
            let first = &expected.as_ref().unwrap()[0];
            let mut target = spread(first.size(), first.format(), device);
            let mut inputs = Vec::from_iter(images.iter().map(|it| it.to(device).unwrap()));
            // An operand of another size is a table, which has to be packed.
            for (input, image) in
                inputs.iter_mut().zip(&images).filter(|it| it.1.size() == images[0].size())
            {
                *input = spread(image.size(), image.format(), device);
                copy_into(image, input).unwrap();
            }
            let found =
                call.queue(&mut call.build().unwrap(), &views(&inputs), Some(target.view_mut()));
            call.compare(
                &found.map(|it| read_or(it, target.view())),
                &expected,
                &format!("on {device}"),
            );
        }
    });
}
