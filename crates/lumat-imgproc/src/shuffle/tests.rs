use lumat_core::Image;
use lumat_core::SampleType::{F32, F64, U8, U16};
use lumat_core::testing::{assert_refused, noise, values};

use super::*;
use crate::elementwise::testing::{check, row};

#[test]
fn merging_interleaves_all_channels() {
    let groupings: [&[usize]; 6] = [&[1, 1], &[1, 1, 1], &[1; 4], &[3, 1], &[1, 2], &[1, 2, 1]];
    for sample in [U8, U16, F32, F64] {
        let format = |channels| PixelFormat::from_channels(channels, sample).unwrap();
        for counts in groupings {
            let images: Vec<_> = counts
                .iter()
                .zip(1..)
                .map(|(&it, seed)| noise((211, 1), format(it), seed))
                .collect();
            let (samples, mut expected): (Vec<_>, _) =
                (images.iter().map(values).collect(), vec![]);
            for x in 0..211 {
                for (samples, &count) in samples.iter().zip(counts) {
                    expected.extend(&samples[x * count..][..count]);
                }
            }
            let call = |it: &[Image]| {
                let [third, fourth] = [2, 3].map(|index| it.get(index).map(Image::view));
                merge(&it[0], &it[1], third, fourth, &Merge::default())
            };
            let expected = (format(counts.iter().sum()), &expected[..]);
            check(&format!("{sample} {counts:?}"), &images, &call, expected, 0.0);
        }
    }
}

#[test]
fn channels_are_reordered_extracted_and_repeated() {
    let orders: [(usize, &[f64]); 5] = [
        (4, &[3.0, 0.0, 1.0, 2.0]),
        (3, &[2.0, 1.0, 0.0]),
        (4, &[1.0]),
        (1, &[0.0, 0.0, 0.0]),
        (3, &[2.0, 0.0]),
    ];
    for sample in [U8, U16, F32, F64] {
        let format = |channels| PixelFormat::from_channels(channels, sample).unwrap();
        for (channels, order) in orders {
            let images = [noise((211, 1), format(channels), 1)];
            let expected: Vec<_> = (values(&images[0]).chunks(channels))
                .flat_map(|pixel| order.iter().map(|&channel| pixel[channel as usize]))
                .collect();
            let options = SwapChannels::default().order(PerChannel::try_from(order).unwrap());
            let call = |it: &[Image]| swap_channels(&it[0], &options);
            let expected = (format(order.len()), &expected[..]);
            check(&format!("{sample} {order:?}"), &images, &call, expected, 0.0);
        }
    }
}

#[test]
fn colours_are_named_or_kept() {
    let (gray, bgr) = (row(U8, &[9.0]), noise((1, 1), PixelFormat::BGR8, 1));
    let hsv = merge(&gray, &gray, &gray, None, &Merge::default().color(Color::Hsv)).unwrap();
    assert_eq!(hsv.color(), Color::Hsv);
    let bgra = merge(&bgr, &gray, None, None, &Merge::default()).unwrap();
    let (swapped, old) = (swap_channels(&bgra, &SwapChannels::default()).unwrap(), values(&bgr));
    assert_eq!(
        (swapped.color(), values(&swapped)),
        (Color::Bgra, vec![old[2], old[1], old[0], 9.0])
    );
}

#[test]
fn impossible_channels_are_refused() {
    let (gray, rgb) = (row(U8, &[0.0]), noise((1, 1), PixelFormat::RGB8, 1));
    assert_refused(merge(&rgb, &rgb, None, None, &Merge::default()), "1 to 4 channels, not 6");
    assert_refused(merge(&gray, &row(F32, &[0.0]), None, None, &Merge::default()), "second is f32");
    for color in [Color::Rgb, Color::Yuyv] {
        let options = Merge::default().color(color);
        assert_refused(merge(&gray, &gray, None, None, &options), "2 channels cannot be");
    }
    for channel in [3.0, -1.0, 0.5, f64::NAN] {
        assert_refused(swap_channels(&rgb, &SwapChannels::default().order(channel)), "0 to 2");
    }
}
