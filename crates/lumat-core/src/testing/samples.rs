//! The tests that every operation gets from its [declared samples](Declaration::samples).

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Random, Window, assert_close, devices, noise, rehearsing};
use crate::engine::Chain;
use crate::operation::{Declaration, PortKind, Setting, Step, Value};
use crate::{
    Color, Device, Image, ImageView, Matrix, Operand, PixelFormat, Records, SampleType, Size,
};

const SIZES_PER_SAMPLE: usize = 5;

struct Call<'a> {
    declaration: &'a Declaration,
    name: String,
    format: PixelFormat,
    tolerance: f64,
    settings: Vec<Setting<'a>>,
    /// The text of each operand.
    operands: Vec<&'a str>,
}

fn format_of(color: &str, sample: &str) -> PixelFormat {
    let sample = sample.parse().unwrap();
    match color.parse() {
        Ok(channels) => {
            PixelFormat::from_channels(channels, sample).unwrap().with_color(Color::None)
        }
        Err(_) => PixelFormat::new(color.parse().unwrap(), sample),
    }
}

impl<'a> Call<'a> {
    fn parse(declaration: &'a Declaration, text: &'a str) -> Self {
        let (input, settings) = text.split_once(':').unwrap_or((text, ""));
        let input: Vec<_> = input.split_whitespace().collect();
        let is_operand = |name: &str| declaration.operands.iter().any(|port| port.name == name);
        let (operands, settings): (Vec<_>, _) = (settings.split_whitespace())
            .map(|setting| setting.split_once('=').unwrap())
            .partition(|(name, _)| is_operand(name));
        Self {
            declaration,
            name: format!("{} on {text}", declaration.name),
            format: format_of(input[0], input[1]),
            tolerance: input
                .get(2)
                .map_or(0.0, |word| word.trim_start_matches('~').parse().unwrap()),
            settings,
            operands: operands.into_iter().map(|(_, text)| text).collect(),
        }
    }

    /// The input, then each operand that is an image.
    fn images(&self, size: Size, random: &mut Random) -> Vec<Image> {
        let shape = |text: &str| match text.split('.').collect::<Vec<_>>()[..] {
            [color, sample] => (size, format_of(color, sample)),
            [color, sample, size] => (size.parse().unwrap(), format_of(color, sample)),
            _ => (size, self.format),
        };
        let operands = self.operands.iter().filter_map(|text| text.strip_prefix('@')).map(shape);
        let shapes = [(size, self.format)].into_iter().chain(operands);
        shapes.map(|(size, format)| noise(size, format, random.bits())).collect()
    }

    /// Runs the call, a chained one into `target` if there is one, and gives its outputs as images.
    fn run(&self, images: &[ImageView<'_>], target: Option<&mut Window>) -> Vec<Image> {
        let fail = |error| -> Vec<Value> { panic!("{} at {:?}: {error}", self.name, images[0]) };
        let mut others = images[1..].iter();
        let given = || self.operands.iter().zip(self.declaration.operands);
        let records = |text: &str| Records::try_from(&text.parse::<Matrix>().unwrap()).unwrap();
        let lists: Vec<_> = given()
            .map(|(text, port)| (port.kind == PortKind::Records).then(|| records(text)))
            .collect();
        let operands: Vec<_> = (given().zip(&lists))
            .map(|((text, _), list)| match list {
                Some(records) => Operand::Records(records),
                None if text.starts_with('@') => Operand::Image(*others.next().unwrap()),
                None => Operand::Constant(text.parse().unwrap()),
            })
            .collect();
        let outputs = (self.declaration.build)(&self.settings).and_then(|step| match step {
            Step::Chained(operation) => {
                let mut chain = Chain::new(images[0]);
                operation.extend(&mut chain, &operands)?;
                let Some(target) = target else { return Ok(vec![Value::Image(chain.finish()?)]) };
                chain.write(target.view_mut().into())?;
                target.assert_guards_intact(&self.name);
                Ok(vec![Value::Image(target.view().to(Device::Cpu)?)])
            }
            Step::Plain(mut operation) => {
                if self.declaration.remembers_frames {
                    let darker = Image::zeros(images[0].size(), self.format, images[0].device())?;
                    operation.run(darker.view(), &operands)?;
                }
                operation.run(images[0], &operands)
            }
        });
        let as_image = |value| match value {
            Value::Image(image) => image,
            Value::Tensor(tensor) => tensor.planes,
            Value::Scalars(scalars) => scalars.view().to(Device::Cpu).unwrap(),
            Value::Descriptors(descriptors) => match descriptors.image().unwrap() {
                Some(rows) => rows.to(Device::Cpu).unwrap(),
                None => Image::zeros((1, 1), PixelFormat::GRAY8, Device::Cpu).unwrap(),
            },
            Value::Records(records) => {
                let mut numbers = vec![records.omitted().unwrap() as f64];
                numbers.extend(records.read_flat().unwrap());
                let format = PixelFormat::new(Color::None, SampleType::F64);
                Image::from_vec((numbers.len(), 1), format, numbers).unwrap()
            }
        };
        outputs.unwrap_or_else(fail).into_iter().map(as_image).collect()
    }

    fn check(&self, size: Size, random: &mut Random) {
        let images = self.images(size, random);
        let expected = self.run(&images.iter().map(Image::view).collect::<Vec<_>>(), None);
        for device in devices() {
            let packed: Vec<_> = images.iter().map(|image| image.to(device).unwrap()).collect();
            let windows: Vec<_> =
                images.iter().map(|it| Window::holding(it, device, random)).collect();
            let mut target = Window::new(expected[0].size(), expected[0].format(), device, random);
            for outputs in [
                self.run(&packed.iter().map(Image::view).collect::<Vec<_>>(), None),
                self.run(&windows.iter().map(Window::view).collect::<Vec<_>>(), Some(&mut target)),
            ] {
                assert_eq!(outputs.len(), expected.len(), "{}", self.name);
                for (output, expected) in outputs.iter().zip(&expected) {
                    assert_close(
                        output,
                        expected,
                        self.tolerance,
                        &format!("{} at {size} on {device}", self.name),
                    );
                }
            }
        }
    }
}

/// Calls `test` with each sample and a generator seeded by its text, on all cores.
fn for_each_sample(declarations: &[Declaration], test: &(dyn Fn(&Call, &mut Random) + Sync)) {
    let calls: Vec<_> = (declarations.iter())
        .flat_map(|declaration| {
            declaration.samples.iter().map(|text| Call::parse(declaration, text))
        })
        .collect();
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some(call) = calls.get(next.fetch_add(1, Relaxed)) {
            let seed =
                call.name.bytes().fold(0u64, |seed, byte| seed.rotate_left(5) ^ u64::from(byte));
            test(call, &mut Random::new(seed));
        }
    };
    std::thread::scope(|scope| (0..crate::cpu::threads()).for_each(|_| drop(scope.spawn(work))));
}

/// Checks that each sample gives the same result on every device, whatever the size, pitch and
/// offset of its images, and writes nothing else.
pub fn check_samples(declarations: &[Declaration]) {
    for_each_sample(declarations, &|call, random| {
        (0..SIZES_PER_SAMPLE).for_each(|_| call.check(random.size(), random));
    });
}

/// Compiles each sample's kernels: see [`rehearsing`].
pub fn compile_samples(declarations: &[Declaration]) {
    for_each_sample(declarations, &|call, random| {
        rehearsing(|| {
            let images = call.images(Size::new(96, 64), random);
            call.run(&images.iter().map(Image::view).collect::<Vec<_>>(), None);
        });
    });
}
