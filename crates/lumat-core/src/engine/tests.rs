use std::ops::Range;

use super::*;
use crate::testing::{Random, Window, assert_same, count_passes, devices, image_of, noise, values};
use crate::{
    Color, Device, Image, ImageView, ImageViewMut, PixelFormat, SampleType, Tensor, copy_into,
    fill, gpu,
};

static SOURCE: gpu::Source = crate::cuda_source!("tests.cu");
const SUBSAMPLED: [Color; 5] = [Color::Yuyv, Color::Uyvy, Color::Nv12, Color::Nv21, Color::I420];

/// Runs `test` on every device, and has it compile its kernels where that is asked for.
fn on_every_device(test: impl Fn(Device, &mut Random)) {
    devices().into_iter().for_each(|device| test(device, &mut Random::new(1)));
    crate::testing::rehearsing(|| test(Device::Cpu, &mut Random::new(1)));
}

/// One format for each size that a pixel can have.
fn formats() -> impl Iterator<Item = PixelFormat> {
    use SampleType::*;
    let shapes = [
        (1, U8),
        (2, I8),
        (3, U8),
        (1, F32),
        (3, F16),
        (4, U16),
        (3, I32),
        (2, F64),
        (3, F64),
        (4, F64),
    ];
    shapes
        .into_iter()
        .map(|(channels, sample)| PixelFormat::from_channels(channels, sample).unwrap())
}

#[test]
fn copies_hold_at_any_size_pitch_and_offset() {
    on_every_device(|device, random| {
        for format in
            formats().chain(SUBSAMPLED.map(|color| PixelFormat::new(color, SampleType::U8)))
        {
            for _ in 0..8 {
                let image = noise(random.size(), format, random.bits());
                let source = Window::holding(&image, device, random);
                let mut target = Window::new(image.size(), format, device, random);
                Chain::new(source.view()).write(target.view_mut().into()).unwrap();
                assert_same(target.view(), &image, "copy");
                target.assert_guards_intact("copy");
            }
        }
    });
}

#[test]
fn masks_choose_between_new_and_old_pixels() {
    on_every_device(|device, random| {
        for format in formats() {
            let size = random.size();
            let (new, old) = (noise(size, format, 1), noise(size, format, 2));
            let set: Vec<u8> = (0..size.area()).map(|_| random.pick(&[0, 0, 1, 255])).collect();
            let mask = Image::from_vec(size, PixelFormat::GRAY8, set.clone()).unwrap();
            let mask = Window::holding(&mask, device, random);
            let (new_values, old_values) = (values(&new), values(&old));
            let expected = |chosen: &dyn Fn(usize) -> f64| -> Vec<f64> {
                let pick =
                    |at| if set[at / format.channels()] != 0 { chosen(at) } else { old_values[at] };
                (0..old_values.len()).map(pick).collect()
            };

            let mut target = Window::holding(&old, device, random);
            copy_into(&new.to(device).unwrap(), target.view_mut().masked(mask.view())).unwrap();
            assert_eq!(values(target.view()), expected(&|at| new_values[at]), "{format}");
            fill(target.view_mut().masked(mask.view()), 7).unwrap();
            assert_eq!(values(target.view()), expected(&|_| 7.0), "{format}");
            target.assert_guards_intact("masked");
        }
    });
}

#[test]
fn conversions_round_half_to_even_and_saturate() {
    use SampleType::*;
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    let given = [0.5, 1.5, -2.5, 254.5, 300.0, -40000.0, 1e30, nan, infinity, -infinity];
    on_every_device(|device, _| {
        for from in [F32, F64] {
            let image = image_of((10, 1), PixelFormat::new(Color::Gray, from), &given);
            let image = image.to(device).unwrap();
            for to in [U8, I8, U16, I16, I32] {
                let mut chain = Chain::new(image.view());
                chain.convert(to).unwrap();
                let low = if matches!(to, U8 | U16) { 0.0 } else { -to.full_scale() - 1.0 };
                let rounded = |value: f64| value.round_ties_even().clamp(low, to.full_scale());
                let expected = given.map(|value| if value.is_nan() { 0.0 } else { rounded(value) });
                assert_eq!(
                    values(&chain.finish().unwrap()),
                    expected,
                    "{from} to {to} on {device}"
                );
            }
        }
    });
}

/// Y, U and V of each pixel, looked up one at a time.
fn naive_unpack(image: &Image) -> Vec<f64> {
    let (bytes, width, height) = (values(image), image.width(), image.height());
    let (pairs, luma) = (width.div_ceil(2), width * height);
    let pixel = |(x, y): (usize, usize)| {
        let (pair, square) = (4 * (y * pairs + x / 2), y / 2 * pairs + x / 2);
        let places = match image.color() {
            Color::Yuyv => [pair + x % 2 * 2, pair + 1, pair + 3],
            Color::Uyvy => [pair + x % 2 * 2 + 1, pair, pair + 2],
            Color::Nv12 => [y * width + x, luma + 2 * square, luma + 2 * square + 1],
            Color::Nv21 => [y * width + x, luma + 2 * square + 1, luma + 2 * square],
            _ => [y * width + x, luma + square, luma + pairs * height.div_ceil(2) + square],
        };
        places.map(|place| bytes[place])
    };
    (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).flat_map(pixel).collect()
}

/// Mirrors its input left to right, one pixel for each lane.
struct Mirror(usize);

impl Sampler for Mirror {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        code.functor(&SOURCE, "Mirror", &[]);
        Ok(Size::new(32, 1))
    }

    fn row_cost(&self) -> usize {
        1 << 20
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        for y in rows {
            let pixels = source.row(y).chunks(self.0).rev();
            sink.row(y, |row| {
                row.chunks_mut(self.0).zip(pixels).for_each(|(to, from)| to.copy_from_slice(from))
            });
        }
    }
}

fn mirror(chain: &mut Chain<'_>) {
    let format = chain.format();
    chain.sample(Box::new(Mirror(format.pixel_bytes())), chain.size(), format).unwrap();
}

#[test]
fn subsampled_video_unpacks_and_packs() {
    on_every_device(|device, random| {
        for (color, mirrors) in SUBSAMPLED.into_iter().flat_map(|color| [(color, 0), (color, 2)]) {
            for size in [Size::new(5, 3), random.size(), random.size()] {
                let image = noise(size, PixelFormat::new(color, SampleType::U8), random.bits());
                let source = Window::holding(&image, device, random);
                let mut chain = Chain::new(source.view());
                chain.unpack().unwrap();
                (0..mirrors).for_each(|_| mirror(&mut chain));
                assert_eq!(values(&chain.finish().unwrap()), naive_unpack(&image), "{image:?}");

                let full =
                    noise(size, PixelFormat::new(Color::Yuv444, SampleType::U8), random.bits());
                let source = Window::holding(&full, device, random);
                let mut chain = Chain::new(source.view());
                (0..mirrors).for_each(|_| mirror(&mut chain));
                chain.pack(color).unwrap();
                let mut target = Window::new(size, image.format(), device, random);
                chain.write(target.view_mut().into()).unwrap();
                target.assert_guards_intact("pack");
                let (given, packed) = (values(&full), target.view().to(Device::Cpu).unwrap());
                for (index, found) in naive_unpack(&packed).into_iter().enumerate() {
                    let (x, y, channel) =
                        (index / 3 % size.width, index / 3 / size.width, index % 3);
                    let at =
                        |x: usize, y| given[3 * (y * size.width + x.min(size.width - 1)) + channel];
                    let expected = match (channel, color.planes()) {
                        (0, _) => at(x, y),
                        (_, 1) => ((at(x & !1, y) + at(x | 1, y)) / 2.0).ceil(),
                        _ => at(x & !1, y & !1),
                    };
                    assert_eq!(found, expected, "{packed:?} at ({x}, {y}), channel {channel}");
                }
            }
        }
    });
}

#[test]
fn planes_and_tensors_get_one_channel_each() {
    on_every_device(|device, random| {
        for format in formats() {
            let image = noise(random.size(), format, 3);
            let source = Window::holding(&image, device, random);
            for (channel, plane) in Chain::new(source.view()).split().unwrap().iter().enumerate() {
                let expected = values(&image).into_iter().skip(channel).step_by(format.channels());
                assert_eq!(values(plane), expected.collect::<Vec<_>>(), "{format}");
            }
        }
        let image = Image::from_vec((2, 1), PixelFormat::RGB8, vec![1u8, 2, 3, 4, 5, 6]).unwrap();
        let images =
            [image.to(device).unwrap(), Image::full((2, 1), image.format(), device, 9).unwrap()];
        let mut chain = Chain::batch(images.iter().map(Image::view).collect()).unwrap();
        mirror(&mut chain);
        chain.convert(SampleType::F32).unwrap();
        let mut tensor = Tensor::empty(chain.tensor_shape(), SampleType::F32, device).unwrap();
        chain.write_tensor(&mut tensor, 0).unwrap();
        assert_eq!(values(tensor.view()), [4, 1, 5, 2, 6, 3, 9, 9, 9, 9, 9, 9].map(f64::from));
    });
}

#[test]
fn a_chain_passes_through_memory_only_where_it_must() {
    for device in devices() {
        let image = noise((33, 5), PixelFormat::RGB8, 4).to(device).unwrap();
        let passes = |samplers: usize, round_trips: usize| {
            let mut chain = Chain::new(image.view());
            let mut result = None;
            let passes = count_passes(|| {
                chain.convert(SampleType::F32).unwrap();
                (0..samplers).for_each(|_| mirror(&mut chain));
                for _ in 0..round_trips {
                    chain.convert(SampleType::F64).unwrap();
                    chain.convert(SampleType::F32).unwrap();
                }
                chain.convert(SampleType::U8).unwrap();
                result = chain.finish().ok();
            });
            assert_same(&result.unwrap(), &image, "round trip");
            passes
        };
        assert_eq!([passes(0, 1), passes(2, 1), passes(0, 10)], [1, 2, 2]);
    }
}

#[test]
fn very_long_and_very_tall_images_work() {
    for device in devices() {
        for size in [Size::new(600_000, 1), Size::new(1, 600_000)] {
            let image = noise(size, PixelFormat::GRAY8, 5);
            let source = Window::holding(&image, device, &mut Random::new(size.width as u64));
            let mut chain = Chain::new(source.view());
            mirror(&mut chain);
            mirror(&mut chain);
            assert_same(&chain.finish().unwrap(), &image, "mirrored twice");
            assert_same(&source.view().to(device).unwrap(), &image, "copied");
        }
    }
}

/// Takes the pixel at one corner of its margins, through a patch on the GPU.
struct Corner {
    input: Bordered,
    margins: Margins,
    takes_first: bool,
}

impl Corner {
    fn offset(&self) -> [isize; 2] {
        let Margins { left, right, top, bottom } = self.margins;
        match self.takes_first {
            true => [-(left as isize), -(top as isize)],
            false => [right as isize, bottom as isize],
        }
    }
}

impl Sampler for Corner {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<Size> {
        let (tile, Margins { left, right, top, bottom }) = (Size::new(32, 3), self.margins);
        code.functor(&SOURCE, "Corner", &[]);
        code.shared_bytes(self.margins.patch_bytes(tile, self.input.format()))?;
        self.input.field(code);
        code.field([tile.width, tile.height, left, right, top, bottom].map(|it| it as i32));
        code.field(self.offset().map(|it| it as i32));
        Ok(tile)
    }

    fn row_cost(&self) -> usize {
        1 << 20
    }

    fn run_strip(&self, _: usize, rows: Range<usize>, source: &mut RowSource, sink: &mut RowSink) {
        let ([right, down], left) = (self.offset(), self.margins.left);
        let (size, width) = (self.input.value().len(), self.input.size().width);
        let mut padded = vec![0; (left + width + self.margins.right) * size];
        for y in rows {
            self.input.read_row(source, y as isize + down, left, &mut padded);
            let start = left.strict_add_signed(right) * size;
            sink.row(y, |row| row.copy_from_slice(&padded[start..][..row.len()]));
        }
    }
}

#[test]
fn windows_reach_into_every_border() {
    on_every_device(|device, random| {
        let video = PixelFormat::new(Color::I420, SampleType::U8);
        for (format, &border) in
            formats().chain([video]).flat_map(|it| [it].repeat(5)).zip(Border::ALL.iter().cycle())
        {
            for takes_first in [true, false] {
                let image = noise(random.size(), format, random.bits());
                let source = Window::holding(&image, device, random);
                let mut chain = Chain::new(source.view());
                chain.unpack().unwrap();
                let [left, right, top, bottom] = [19, 19, 4, 4].map(|most| random.below(most));
                let input = Bordered::new(&chain, border, 7.into()).unwrap();
                let corner =
                    Corner { input, margins: Margins { left, right, top, bottom }, takes_first };
                let ([across, down], Size { width, height }) = (corner.offset(), image.size());
                chain.sample(Box::new(corner), image.size(), input.format()).unwrap();

                let given = if format == video { naive_unpack(&image) } else { values(&image) };
                let channels = input.format().channels();
                let expected = (0..given.len()).map(|index| {
                    let x = border.fold((index / channels % width) as isize + across, width);
                    let y = border.fold((index / channels / width) as isize + down, height);
                    x.zip(y)
                        .map_or(7.0, |(x, y)| given[(y * width + x) * channels + index % channels])
                });
                let expected =
                    image_of(image.size(), input.format(), &expected.collect::<Vec<_>>());
                assert_same(&chain.finish().unwrap(), &expected, &format!("{border} on {device}"));
            }
        }
    });
}

#[test]
fn a_transform_fills_the_target_unless_that_would_be_wrong() {
    for device in devices() {
        let mut image = noise((9, 4), PixelFormat::RGB8, 6).to(device).unwrap();
        let (mut target, original) = (image.to(device).unwrap(), image.to(device).unwrap());
        let written = std::cell::Cell::new(0);
        let copying = |source| {
            let mut chain = Chain::new(source);
            let job = |from: ImageView<'_>, to: ImageViewMut<'_>| {
                written.set(to.address());
                copy_into(from, to)
            };
            chain.transform(chain.size(), chain.format(), job).unwrap();
            chain
        };
        copying(original.view()).write((&mut target).into()).unwrap();
        assert_eq!(written.get(), target.address());

        let mut chain = copying(original.view());
        (0..2).for_each(|_| mirror(&mut chain));
        assert_same(&chain.finish().unwrap(), &original, "with steps after it");

        let in_place = crate::Target::from(&mut image);
        copying(in_place.view).write(in_place).unwrap();
        assert_ne!(written.get(), image.address());
        assert_same(&image, &original, "in place");
    }
}
