//! One call of an operation, made without knowing its type.

use std::fmt;
use std::path::PathBuf;
use std::sync::LazyLock;

use lumat_core::engine::Chain;
use lumat_core::operation::{Declaration, OptionKind, PortKind, Step};
use lumat_core::testing::{Random, Window, assert_close, devices, noise};

use crate::{
    Color, Device, ErrorKind, Image, ImageView, ImageViewMut, Matrix, Operand, PixelFormat,
    Records, Result, SampleType, Size, Value,
};

/// The files that samples name.
const FILES: [(&str, &str); 2] =
    [("cascade.xml", include_str!("cascade.xml")), ("negative.cu", include_str!("negative.cu"))];

#[derive(Clone)]
pub(super) struct Call {
    pub(super) declaration: &'static Declaration,
    pub(super) format: PixelFormat,
    /// Without one, only the sizes and formats of results are compared.
    pub(super) tolerance: Option<f64>,
    /// The one size of input that it works at.
    pub(super) size: Option<Size>,
    pub(super) settings: Vec<(&'static str, String)>,
    /// The text of each operand.
    pub(super) operands: Vec<String>,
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

impl Call {
    pub(super) fn samples(declaration: &'static Declaration) -> impl Iterator<Item = Self> {
        declaration.samples.iter().map(move |text| Self::parse(declaration, text))
    }

    fn parse(declaration: &'static Declaration, text: &'static str) -> Self {
        let (input, settings) = text.split_once(':').unwrap_or((text, ""));
        let input: Vec<_> = input.split_whitespace().collect();
        let is_operand = |name: &str| declaration.operands.iter().any(|port| port.name == name);
        let (operands, settings): (Vec<_>, _) = (settings.split_whitespace())
            .map(|setting| setting.split_once('=').unwrap())
            .map(|(name, text)| (name, text.to_owned()))
            .partition(|(name, _)| is_operand(name));
        let tolerance = input.iter().find_map(|word| word.strip_prefix('~'));
        Self {
            declaration,
            format: format_of(input[0], input[1]),
            tolerance: Some(tolerance.map_or(0.0, |text| text.parse().unwrap())),
            size: input.get(2).and_then(|word| word.parse().ok()),
            settings,
            operands: operands.into_iter().map(|(_, text)| text).collect(),
        }
    }

    /// The same call with an option set.
    pub(super) fn with(&self, name: &'static str, value: &str) -> Self {
        let mut call = self.clone();
        call.settings.retain(|setting| setting.0 != name);
        call.settings.push((name, value.into()));
        call
    }

    /// Where it can run. The first device gives the results that the others must equal.
    pub(super) fn devices(&self) -> Vec<Device> {
        devices().split_off(self.declaration.runs_user_code.into())
    }

    /// Noise on the host: the input, then each operand that is an image.
    pub(super) fn images(&self, size: Size, random: &mut Random) -> Vec<Image> {
        let (size, seed) = (self.size.unwrap_or(size), random.bits());
        let shape = |text: &str| match text.split('.').collect::<Vec<_>>()[..] {
            [color, sample] => (size, format_of(color, sample)),
            [color, sample, size] => (size.parse().unwrap(), format_of(color, sample)),
            _ => (size, self.format),
        };
        let operands = self.operands.iter().filter_map(|text| text.strip_prefix('@'));
        let image = |text| {
            let (size, format) = shape(text);
            noise(size, format, if text == "input" { seed } else { random.bits() })
        };
        ["input"].into_iter().chain(operands).map(image).collect()
    }

    pub(super) fn build(&self) -> Result<Step> {
        static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
            let folder = std::env::temp_dir().join("lumat-samples");
            std::fs::create_dir_all(&folder).unwrap();
            for (name, text) in FILES {
                // Other processes may be reading the file.
                let draft = tempfile::NamedTempFile::new_in(&folder).unwrap();
                std::fs::write(&draft, text).unwrap();
                draft.persist(folder.join(name)).unwrap();
            }
            folder
        });
        let options = self.declaration.options;
        let text = |(name, text): &(&str, String)| match options.iter().find(|it| it.name == *name)
        {
            Some(option) if option.kind == OptionKind::Path => {
                FOLDER.join(text).display().to_string()
            }
            _ => text.clone(),
        };
        let texts = Vec::from_iter(self.settings.iter().map(text));
        let settings = self.settings.iter().zip(&texts).map(|(it, text)| (it.0, text.as_str()));
        (self.declaration.build)(&Vec::from_iter(settings))
    }

    /// Queues `step`. A chained one writes `target` if there is one, and then gives nothing.
    pub(super) fn queue(
        &self,
        step: &mut Step,
        images: &[ImageView<'_>],
        target: Option<ImageViewMut<'_>>,
    ) -> Result<Vec<Value>> {
        let given = || self.operands.iter().zip(self.declaration.operands);
        let records = |text: &str| Records::try_from(&text.parse::<Matrix>()?);
        let lists = given()
            .map(|(text, port)| (port.kind == PortKind::Records).then(|| records(text)).transpose())
            .collect::<Result<Vec<_>>>()?;
        let mut others = images[1..].iter();
        let operands = (given().zip(&lists))
            .map(|((text, _), list)| match list {
                Some(records) => Ok(Operand::Records(records)),
                None if text.starts_with('@') => Ok(Operand::Image(*others.next().unwrap())),
                None => text.parse().map(Operand::Constant),
            })
            .collect::<Result<Vec<_>>>()?;
        match step {
            Step::Chained(operation) => {
                let mut chain = Chain::new(images[0]);
                operation.extend(&mut chain, &operands)?;
                match target {
                    Some(target) => chain.write(target.into()).map(|()| Vec::new()),
                    None => Ok(vec![Value::Image(chain.finish()?)]),
                }
            }
            Step::Plain(operation) => {
                if self.declaration.remembers_frames {
                    let darker =
                        Image::zeros(images[0].size(), images[0].format(), images[0].device())?;
                    operation.run(darker.view(), &operands)?;
                }
                operation.run(images[0], &operands)
            }
        }
    }

    /// Runs `step` on packed copies of `images`.
    pub(super) fn rerun(
        &self,
        step: &mut Step,
        images: &[Image],
        on: Device,
    ) -> Result<Vec<Image>> {
        let copies = Vec::from_iter(images.iter().map(|image| image.to(on).unwrap()));
        self.queue(step, &views(&copies), None).map(read)
    }

    /// Likewise, with a new step.
    pub(super) fn run(&self, images: &[Image], device: Device) -> Result<Vec<Image>> {
        self.rerun(&mut self.build()?, images, device)
    }

    /// Runs the call on every device, packed and amid guard bytes, and asserts that the results are
    /// alike. A refusal must come from every device too, and is given back.
    pub(super) fn check(&self, images: &[Image], random: &mut Random) -> Result<()> {
        let devices = self.devices();
        let expected = self.run(images, devices[0]);
        for (index, &device) in devices.iter().enumerate() {
            let case = format!("at {} on {device}", images[0].size());
            if index > 0 {
                self.compare(&self.run(images, device), &expected, &case);
            }
            let Ok(outputs) = &expected else { continue };
            let windows =
                Vec::from_iter(images.iter().map(|it| Window::holding(it, device, random)));
            let windows = Vec::from_iter(windows.iter().map(Window::view));
            let mut target = Window::new(outputs[0].size(), outputs[0].format(), device, random);
            let found = self.queue(&mut self.build()?, &windows, Some(target.view_mut()));
            let found = found.map(|values| read_or(values, target.view()));
            self.compare(&found, &expected, &format!("{case}, in views"));
            target.assert_guards_intact(&format!("{self} {case}"));
        }
        expected.map(drop)
    }

    pub(super) fn compare(&self, found: &Outcome, expected: &Outcome, case: &str) {
        let case = format!("{self} {case}");
        match (found, expected) {
            (Ok(found), Ok(expected)) => {
                assert_eq!(found.len(), expected.len(), "{case}");
                for (found, expected) in found.iter().zip(expected) {
                    let [kind, expected_kind] =
                        [found, expected].map(|it| (it.size(), it.format()));
                    assert_eq!(kind, expected_kind, "{case}");
                    self.tolerance.inspect(|&it| assert_close(found, expected, it, &case));
                }
            }
            (Err(found), Err(expected)) => {
                assert_eq!(found.kind(), expected.kind(), "{case}: {found}")
            }
            _ => panic!("{case}: {found:?} for {expected:?}"),
        }
    }

    /// Like [`check`](Self::check), for input that may be refused as such.
    pub(super) fn check_or_refuse(&self, images: &[Image], random: &mut Random) {
        if let Err(error) = self.check(images, random) {
            let is_refusal =
                matches!(error.kind(), ErrorKind::InvalidArgument | ErrorKind::OutOfMemory);
            assert!(is_refusal, "{self}: {error:?}");
        }
    }
}

pub(super) type Outcome = Result<Vec<Image>>;

pub(super) fn views(images: &[Image]) -> Vec<ImageView<'_>> {
    images.iter().map(Image::view).collect()
}

/// Each output as an image on the host.
pub(super) fn read(outputs: Vec<Value>) -> Vec<Image> {
    let numbers = |numbers: Vec<f64>| {
        Image::from_vec((numbers.len(), 1), PixelFormat::new(Color::None, SampleType::F64), numbers)
    };
    let as_image = |value| match value {
        Value::Image(image) => image.to(Device::Cpu),
        Value::Tensor(tensor) => tensor.view().to(Device::Cpu),
        Value::Scalars(scalars) => scalars.view().to(Device::Cpu),
        Value::Descriptors(descriptors) => match descriptors.image()? {
            Some(rows) => rows.to(Device::Cpu),
            None => numbers(vec![0.0]),
        },
        Value::Records(records) => {
            numbers([vec![records.omitted()? as f64], records.read_flat()?].concat())
        }
        other => panic!("{other:?} cannot be compared"),
    };
    outputs.into_iter().map(|value| as_image(value).unwrap()).collect()
}

/// The outputs, or the target where that was written instead.
pub(super) fn read_or(outputs: Vec<Value>, target: ImageView<'_>) -> Vec<Image> {
    if outputs.is_empty() { vec![target.to(Device::Cpu).unwrap()] } else { read(outputs) }
}

impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} of {}:", self.declaration.name, self.format)?;
        self.operands.iter().try_for_each(|text| write!(formatter, " {text}"))?;
        self.settings.iter().try_for_each(|(name, text)| write!(formatter, " {name}={text}"))
    }
}
