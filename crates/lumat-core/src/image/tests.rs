use crate::testing::{self, Random, Window, assert_refused, assert_same, devices, noise, values};
use crate::{Color, Device, Image, ImageView, PixelFormat, Rect, SampleType, copy_into, fill};

const NV12: PixelFormat = PixelFormat::new(Color::Nv12, SampleType::U8);

#[test]
fn rows_are_packed_unless_a_pitch_is_asked_for() {
    for device in devices() {
        let packed = Image::empty((100, 100), PixelFormat::RGB8, device).unwrap();
        assert_eq!((packed.pitch(), packed.is_continuous()), (300, true));
        let pitched = Image::with_pitch((1920, 4), PixelFormat::GRAY8, device, 2048).unwrap();
        assert_eq!((pitched.pitch(), pitched.is_continuous()), (2048, false));
    }
}

#[test]
fn transfers_hold_at_any_pitch_and_offset_on_both_sides() {
    let mut random = Random::new(11);
    for device in devices() {
        for &color in Color::ALL {
            let sample =
                if color.is_subsampled() { SampleType::U8 } else { random.pick(SampleType::ALL) };
            let image = noise(random.size(), PixelFormat::new(color, sample), random.bits());
            let source = Window::holding(&image, Device::Cpu, &mut random);
            let mut windows = [device, Device::Cpu]
                .map(|it| Window::new(image.size(), image.format(), it, &mut random));
            let [there, back] = &mut windows;
            copy_into(source.view(), there.view_mut()).unwrap();
            copy_into(there.view(), back.view_mut()).unwrap();
            assert_same(back.view(), &image, "there and back");
            windows.iter().for_each(|window| window.assert_guards_intact("transfer"));
        }
    }
}

#[test]
fn views_of_views_and_reshapes_address_the_same_samples() {
    let counted = Image::from_vec((6, 4), PixelFormat::GRAY8, (0..24u8).collect()).unwrap();
    for device in devices() {
        let mut image = counted.to(device).unwrap();
        let inner = image.crop(Rect::new(1, 1, 4, 3)).unwrap().crop(Rect::new(1, 1, 2, 2)).unwrap();
        assert_eq!(values(inner), [14.0, 15.0, 20.0, 21.0]);
        assert_eq!(values(inner.reshape((1, 2), 2).unwrap()), values(inner));
        assert_refused(inner.reshape((4, 1), 1), "gaps");
        image.reshape((2, 4), 3).unwrap();
        fill(image.crop_mut(Rect::new(1, 3, 1, 1)).unwrap(), [1, 2, 300]).unwrap();
        assert_eq!(values(&image)[19..], [19.0, 20.0, 1.0, 2.0, 255.0]);
    }
}

#[test]
fn odd_video_has_chroma_for_its_last_row_and_column() {
    for device in devices() {
        let image = Image::full((5, 3), NV12, device, [16, 100, 200]).unwrap();
        assert_eq!(values(image.view().plane(0).unwrap()), [16.0; 15]);
        assert_eq!(values(image.view().plane(1).unwrap()), [100.0, 200.0].repeat(6));
        assert_eq!(image.crop(Rect::new(2, 2, 3, 1)).unwrap().byte_count(), 3 + 4);
        assert_refused(image.crop(Rect::new(1, 0, 2, 2)), "chroma pairs");
    }
}

#[test]
fn rows_of_luma_and_then_chroma_can_be_tagged_as_video() {
    let samples: Vec<u8> = (0..18).collect();
    let gray = |size, pitch| {
        ImageView::from_slice(size, PixelFormat::GRAY8, &samples, Some(pitch)).unwrap()
    };
    let nv12 = gray((4, 3), 6).with_color(Color::Nv12).unwrap();
    assert_eq!(nv12.size(), (4, 2).into());
    assert_eq!(nv12.to_vec::<u8>().unwrap(), [0, 1, 2, 3, 6, 7, 8, 9, 12, 13, 14, 15]);
    let i420 = gray((6, 3), 6).with_color(Color::I420).unwrap();
    assert_eq!(values(i420.plane(2).unwrap()), [15.0, 16.0, 17.0]);
    assert_refused(gray((4, 3), 6).with_color(Color::I420), "gaps");
    assert_refused(gray((5, 3), 6).with_color(Color::Nv12), "even width");
    assert_refused(gray((4, 4), 4).with_color(Color::Nv12), "two rows of luma");
}

#[test]
fn a_tag_never_changes_the_sample_type() {
    let signed = noise((4, 2), PixelFormat::from_channels(2, SampleType::I8).unwrap(), 1);
    assert_refused(signed.view().with_color(Color::Yuyv), "stored differently");
    let unsigned = signed.format().with_sample(SampleType::U8);
    assert_refused(signed.view().with_format(unsigned), "stored differently");
}

#[test]
fn impossible_images_and_copies_are_refused() {
    let (gray, cpu) = (PixelFormat::GRAY8, Device::Cpu);
    assert_refused(Image::empty((0, 5), gray, cpu), "at least one pixel");
    assert_refused(Image::empty((usize::MAX, usize::MAX), gray, cpu), "too large");
    assert_refused(Image::with_pitch((8, 8), gray, cpu, 7), "less than a row");
    assert_refused(Image::with_pitch((8, 8), gray, cpu, usize::MAX), "too large");
    assert_refused(
        Image::with_pitch((8, 8), gray.with_sample(SampleType::F32), cpu, 34),
        "multiples of 4",
    );
    assert_refused(ImageView::from_slice((4, 4), gray, &[0u8; 15], None), "takes 16 samples");
    assert_refused(ImageView::from_slice((4, 4), gray, &[0u16; 16], None), "cannot hold u16");
    let (image, mut target) = (noise((8, 8), gray, 1), noise((8, 9), gray, 2));
    assert_refused(image.crop(Rect::new(usize::MAX, 0, 2, 2)), "leaves");
    assert_refused(image.rows::<f32>(), "cannot be read as f32");
    assert_refused(copy_into(&image, &mut target), "does not fit");
    assert_refused(fill(target.masked(&image), 1), "one size");
    assert_refused(fill(&mut target, [1, 2]), "one for each channel");
    assert_same(&target, &noise((8, 9), gray, 2), "a refused target");
}

#[test]
fn rows_beyond_four_gigabytes_are_reached() {
    let picture = noise((40, 6), PixelFormat::RGB8, 3);
    for device in devices() {
        let mut far =
            Image::with_pitch(picture.size(), picture.format(), device, (1 << 30) + 1).unwrap();
        copy_into(&picture.to(device).unwrap(), &mut far).unwrap();
        assert_same(&far.to(device).unwrap(), &picture, "rows a gigabyte apart");
    }
}

#[test]
fn huge_image_keeps_its_last_row() {
    let Some(device) = testing::gpu() else { return };
    let mut image = Image::full((65536, 65537), PixelFormat::GRAY8, device, 1).unwrap();
    fill(image.crop_mut(Rect::new(0, 65536, 65536, 1)).unwrap(), 2).unwrap();
    let copy = image.to(device).unwrap();
    for (y, value) in [(0, 1), (32768, 1), (65535, 1), (65536, 2)] {
        let row = copy.crop(Rect::new(0, y, 65536, 1)).unwrap().to_vec::<u8>().unwrap();
        assert!(row.iter().all(|&found| found == value), "row {y}");
    }
}
