use lumat_core::testing::{
    Random, Window, assert_close, assert_same, devices, gpu, image_of, noise, passes_in_child,
    rehearsing, values,
};
use lumat_core::{ImageView, Rect};

use super::*;
use crate::model::Layer;
use crate::picture::floats;

/// Whether it is an upconv_7, its colours, and its zoom.
const KINDS: [(bool, usize, usize); 4] = [(false, 1, 2), (false, 3, 1), (true, 3, 1), (true, 1, 1)];
const REPLACE: Blend = Blend { share: 1.0, adds: false };

/// One channel, as rows.
type Plane = Vec<Vec<f64>>;

fn convolve(layer: &Layer, planes: &[Plane]) -> Vec<Plane> {
    let (width, height) = (planes[0][0].len() - 2, planes[0].len() - 2);
    let output = |output: usize| {
        let mut sums = vec![vec![f64::from(layer.bias[output]); width]; height];
        for (input, tap) in (0..9 * layer.inputs).map(|index| (index / 9, index % 9)) {
            let weight = f64::from(layer.weight(output, input, tap / 3, tap % 3));
            for (sums, row) in sums.iter_mut().zip(&planes[input][tap / 3..]) {
                sums.iter_mut().zip(&row[tap % 3..]).for_each(|(sum, it)| *sum += weight * it);
            }
        }
        sums
    };
    (0..layer.outputs).map(output).collect()
}

/// Scatters each pixel, with stride 2 and padding 3.
fn transpose(layer: &Layer, planes: &[Plane]) -> Vec<Plane> {
    let (width, height) = (planes[0][0].len(), planes[0].len());
    let output = |output: usize| {
        let mut sums = vec![vec![f64::from(layer.bias[output]); 2 * width + 2]; 2 * height + 2];
        for (input, tap) in (0..16 * layer.inputs).map(|index| (index / 16, index % 16)) {
            let weight = f64::from(layer.weight(output, input, tap / 4, tap % 4));
            for (y, x) in (0..width * height).map(|index| (index / width, index % width)) {
                sums[2 * y + tap / 4][2 * x + tap % 4] += weight * planes[input][y][x];
            }
        }
        sums[3..2 * height - 1].iter().map(|row| row[3..2 * width - 1].to_vec()).collect()
    };
    (0..layer.outputs).map(output).collect()
}

/// The network by its definition, as floats.
pub(crate) fn naive(model: &Model, picture: &Image, zoom: usize) -> Image {
    let (Size { width, height }, colors) = (picture.size(), picture.channels());
    let (samples, scale) = (values(picture), picture.sample().full_scale());
    let padded = |length: usize| {
        (0..length * zoom + 2 * HALO)
            .map(move |at| (at.saturating_sub(HALO) / zoom).min(length - 1))
    };
    let plane = |color: usize| -> Plane {
        let at = |x: usize, y: usize| samples[(y * width + x) * colors + color] / scale;
        padded(height).map(|y| padded(width).map(|x| at(x, y)).collect()).collect()
    };
    let mut planes: Vec<_> = (0..colors).map(plane).collect();
    for layer in [model.first()].into_iter().chain(model.middle()) {
        planes = convolve(layer, &planes);
        planes.iter_mut().flatten().flatten().for_each(|it| *it = it.max(0.1 * *it));
    }
    let planes = if model.stride() == 1 { convolve } else { transpose }(model.last(), &planes);
    let size = Size::new(planes[0][0].len(), planes[0].len());
    let at = |index: usize| {
        planes[index % colors][index / colors / size.width][index / colors % size.width]
    };
    image_of(size, floats(colors), &(0..size.area() * colors).map(at).collect::<Vec<_>>())
}

struct Runner {
    network: Network,
    device: Device,
    gpu: Option<Gpu>,
    growth: Growth,
}

impl Runner {
    /// One for each form that `device` can run.
    fn all(model: &Model, zoom: usize, device: Device) -> Vec<Self> {
        let best = Gpu::of(device).unwrap();
        let forms = [Form::Float, Form::Turing, Form::Ampere, Form::Hopper];
        let count =
            1 + forms.iter().position(|&it| Some(it) == best.map(|it| it.form)).unwrap_or(0);
        let runner = |&form: &Form| {
            let mut gpu = best;
            gpu.iter_mut().for_each(|gpu| gpu.form = form);
            let growth = Growth { zoom, stride: model.stride() };
            Self { network: Network::new(model, device, gpu), device, gpu, growth }
        };
        forms[..count].iter().map(runner).collect()
    }

    fn name(&self) -> String {
        format!("{:?} on {} as {:?}", self.growth, self.device, self.gpu.map(|gpu| gpu.form))
    }

    /// On the scale from 0 to 1.
    fn tolerance(&self) -> f64 {
        if self.gpu.is_some_and(|gpu| gpu.form != Form::Float) { 0.6 / 255.0 } else { 1e-5 }
    }

    fn fill(&self, source: Part<'_>, blend: Blend, origin: [usize; 2], target: ImageViewMut<'_>) {
        let inner = |start: usize, length: usize| self.growth.inner(&(start..start + length)).len();
        let size = Size::new(inner(origin[0], target.width()), inner(origin[1], target.height()));
        let buffers =
            &mut Buffers::new(self.network.buffer_bytes(size), self.device, self.gpu).unwrap();
        self.network.run(buffers, self.growth, source, blend, origin, target).unwrap();
    }

    fn whole(&self, picture: ImageView<'_>, format: PixelFormat) -> Image {
        let factor = self.growth.factor();
        let size = Size::new(factor * picture.width(), factor * picture.height());
        let mut target = Window::new(size, format, self.device, &mut Random::new(1));
        self.fill(Part { image: picture, origin: [0, 0] }, REPLACE, [0, 0], target.view_mut());
        target.assert_guards_intact(&self.name());
        target.view().to(Device::Cpu).unwrap()
    }
}

fn bytes(colors: usize) -> PixelFormat {
    floats(colors).with_sample(SampleType::U8)
}

fn check_definition(devices: &[Device]) {
    let random = &mut Random::new(1);
    for (is_upconv, colors, zoom) in KINDS {
        let model = Model::untrained(is_upconv, colors, 2);
        let picture = noise((19 / zoom, 3), bytes(colors), 3);
        let expected = naive(&model, &picture, zoom);
        let levels: Vec<_> = values(&expected).iter().map(|value| 255.0 * value).collect();
        let levels = image_of(expected.size(), bytes(colors), &levels);
        let fractions: Vec<_> = values(&picture).iter().map(|value| value / 255.0).collect();
        let fractions = image_of(picture.size(), floats(colors), &fractions);
        for runner in devices.iter().flat_map(|&device| Runner::all(&model, zoom, device)) {
            let [picture, fractions] =
                [&picture, &fractions].map(|it| Window::holding(it, runner.device, random));
            let found = runner.whole(fractions.view(), floats(colors));
            assert_close(&found, &expected, runner.tolerance(), &runner.name());
            assert_close(
                &runner.whole(picture.view(), bytes(colors)),
                &levels,
                1.0,
                &runner.name(),
            );
        }
    }
}

#[test]
fn every_form_follows_the_definition() {
    check_definition(&devices());
}

#[test]
fn so_do_the_instructions_of_older_gpus() {
    let Some(gpu) = gpu() else { return };
    passes_in_child(&[("LUMAT_PORTABLE", "1")], || check_definition(&[gpu]));
}

#[test]
fn gpus_agree_with_the_cpu_where_blocks_take_many_tiles() {
    let Some(gpu) = gpu() else { return };
    for (is_upconv, colors, zoom) in KINDS {
        let model = Model::untrained(is_upconv, colors, 4);
        let picture = noise((631 / zoom, 479 / zoom), bytes(colors), 5);
        let expected =
            Runner::all(&model, zoom, Device::Cpu)[0].whole(picture.view(), floats(colors));
        let picture = picture.to(gpu).unwrap();
        for runner in Runner::all(&model, zoom, gpu) {
            let found = runner.whole(picture.view(), floats(colors));
            assert_close(&found, &expected, runner.tolerance(), &runner.name());
            assert_same(&runner.whole(picture.view(), floats(colors)), &found, &runner.name());
        }
    }
}

#[test]
fn a_part_equals_that_part_of_the_whole_and_can_be_added_up() {
    for (is_upconv, colors, zoom) in KINDS {
        let model = Model::untrained(is_upconv, colors, 6);
        for runner in devices().into_iter().flat_map(|device| Runner::all(&model, zoom, device)) {
            let picture = noise((27, 21), bytes(colors), 7).to(runner.device).unwrap();
            let whole = runner.whole(picture.view(), floats(colors));
            let (across, down) = (17..24, 19..20);
            let [columns, rows] =
                [(&across, 27), (&down, 21)].map(|it| runner.growth.source(it.0, it.1));
            let needed = Rect::new(columns.start, rows.start, columns.len(), rows.len());
            let source =
                Part { image: picture.crop(needed).unwrap(), origin: [needed.x, needed.y] };
            let mut part = Image::empty((7, 1), floats(colors), runner.device).unwrap();
            for adds in [false, true] {
                runner.fill(source, Blend { share: 0.5, adds }, [17, 19], part.view_mut());
            }
            assert_same(&part, whole.crop(Rect::new(17, 19, 7, 1)).unwrap(), &runner.name());
        }
    }
}

#[test]
fn every_form_compiles_and_takes_its_arguments() {
    rehearsing(|| {
        for (is_upconv, colors, zoom) in [KINDS[0], KINDS[2]] {
            for runner in Runner::all(&Model::untrained(is_upconv, colors, 1), zoom, Device::Cpu) {
                let formats = [bytes(colors), floats(colors)];
                Kernels::default()
                    .prepare(&[(&runner.network, formats)], Device::Cpu, &|| {})
                    .unwrap();
                runner.whole(noise((1, 1), formats[0], 1).view(), formats[1]);
            }
        }
    });
}
