//! What a pipeline gives for one input, sorted into figures and files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use lumat::catalogue::PortKind;
use lumat::{Device, FileFormat, Image, Pipeline, Result, Value, WriteOptions};
use lumat_core::invalid;

use super::figures::Figures;
use super::jobs::Destination;

pub(super) struct Products {
    pub(super) image: Image,
    /// The images and tensors among the results.
    pub(super) others: Vec<(String, Value)>,
    /// The descriptors, unless there are none.
    arrays: Vec<(String, Image)>,
    pub(super) figures: Vec<(String, Figures)>,
}

pub(super) fn ends_in_tensor(pipeline: &Pipeline) -> bool {
    let last_outputs = pipeline.steps().last().map(|entry| entry.outputs()).unwrap_or_default();
    let gives = |kind| last_outputs.iter().any(|port| port.kind == kind && !port.optional);
    gives(PortKind::Tensor) && !gives(PortKind::Image)
}

impl Products {
    /// Waits for the figures.
    pub(super) fn new(image: Image, results: Vec<(String, Value)>) -> Result<Self> {
        let (mut others, mut arrays, mut figures) = (Vec::new(), Vec::new(), Vec::new());
        for (name, value) in results {
            match value {
                Value::Scalars(scalars) => figures.push((name, Figures::Scalars(scalars.read()?))),
                Value::Records(records) => figures.push((name, Figures::of(&records)?)),
                Value::Descriptors(descriptors) => {
                    let rows = descriptors.image()?.map(|it| it.to(Device::Cpu)).transpose()?;
                    arrays.extend(rows.map(|rows| (name, rows)));
                }
                value => others.push((name, value)),
            }
        }
        Ok(Self { image, others, arrays, figures })
    }

    /// Each image and tensor with its file.
    pub(super) fn files(
        mut self,
        destination: &Destination,
        ends_in_tensor: bool,
    ) -> Result<Vec<(PathBuf, Value)>> {
        // Whoever asks for an array here wants the tensor, not the image that went into it.
        let is_array = FileFormat::from_path(&destination.path)? == FileFormat::Npy;
        let tensor = self.others.pop_if(|_| ends_in_tensor && is_array).map(|(_, tensor)| tensor);
        let main = (destination.path.clone(), tensor.unwrap_or(Value::Image(self.image)));
        let beside = |(name, value): (String, Value)| {
            let extension = match value {
                Value::Image(_) => destination.path.extension().unwrap_or_default(),
                _ => OsStr::new(FileFormat::Npy.extension()),
            };
            (destination.beside(&name, extension), value)
        };
        let array = OsStr::new(FileFormat::Npy.extension());
        let arrays = self
            .arrays
            .into_iter()
            .map(|(name, it)| (destination.beside(&name, array), Value::Image(it)));
        Ok([main].into_iter().chain(self.others.into_iter().map(beside)).chain(arrays).collect())
    }
}

pub(super) fn write(path: &Path, value: Value, options: &WriteOptions) -> Result<()> {
    match value {
        Value::Image(image) => lumat::imwrite_with(path, &image, options),
        Value::Tensor(tensor) => lumat::write_tensor(path, &tensor),
        other => Err(invalid!("{}: cannot write {other:?}", path.display())),
    }
}
