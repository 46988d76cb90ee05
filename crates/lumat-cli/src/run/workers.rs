//! Threads that each take a picture from its file to its outputs, on a stream of their own.
//!
//! So decoding, transfers, kernels and encoding overlap, and memory is bounded by the number of
//! threads. They share the pipeline, which on a GPU is held only while its work is queued.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Condvar, Mutex, PoisonError};

use lumat::catalogue::PortKind;
use lumat::{
    Device, FileFormat, Image, Pipeline, ReadOptions, Result, Stream, Value, WriteOptions,
};
use lumat_core::invalid;
use lumat_cuda::lock;

use super::figures::Figures;
use super::jobs::Job;
use crate::batch::{self, Outputs};
use crate::picture;

/// What came of a job.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) written: Vec<PathBuf>,
    pub(super) figures: Vec<(String, Figures)>,
    pub(super) error: Option<lumat::Error>,
}

pub(super) struct Workers {
    pub(super) count: usize,
    pub(super) device: Device,
    pub(super) read_options: ReadOptions,
    pub(super) write_options: WriteOptions,
    pub(super) outputs: Outputs,
}

impl Workers {
    /// Gives `report` the outcomes in the order of `jobs`. Once it says no, no more are started.
    pub(super) fn run(
        &self,
        jobs: &[Job],
        pipeline: Pipeline,
        report: &mut dyn FnMut(Outcome) -> bool,
    ) {
        let shared = &SharedPipeline::new(pipeline);
        let work = |index, stream: Result<Stream>| {
            let (turn, mut outcome) = (Turn { shared, index }, Outcome::default());
            let process =
                |stream: Stream| stream.scope(|| self.process(&jobs[index], turn, &mut outcome));
            outcome.error = stream.and_then(process).err();
            outcome
        };
        batch::run_in_order(jobs.len(), self.count, self.device, &work, report);
    }

    fn process(&self, job: &Job, turn: Turn<'_>, outcome: &mut Outcome) -> Result<()> {
        job.error.clone().map_or(Ok(()), Err)?;
        let at_input = |error: lumat::Error| error.context(job.input.display());
        let ends_in_tensor = turn.shared.ends_in_tensor;
        let (mut image, profile) = picture::read(&job.input, &self.read_options)?;
        if self.device != Device::Cpu {
            image = image.to(self.device).map_err(at_input)?;
        }
        let (image, results) = turn.run(image).map_err(at_input)?;

        let mut files = vec![(None, Value::Image(image))];
        for (name, value) in results {
            let figures = match value {
                Value::Scalars(scalars) => scalars.read().map(Figures::Scalars),
                Value::Records(records) => Figures::of(&records),
                value => {
                    files.push((Some(name), value));
                    continue;
                }
            };
            outcome.figures.push((name, figures.map_err(at_input)?));
        }
        let Some(destination) = &job.destination else { return Ok(()) };
        if ends_in_tensor && FileFormat::from_path(&destination.path)? == FileFormat::Npy {
            // Whoever asks for an array here wants the tensor, not the image that went into it.
            files.swap_remove(0);
            files[0].0 = None;
        }
        let options = self.write_options.clone().icc_profile(profile);
        for (name, value) in files {
            let extension = match value {
                Value::Image(_) => destination.path.extension().unwrap_or_default(),
                _ => OsStr::new(FileFormat::Npy.extension()),
            };
            let path =
                name.map_or(destination.path.clone(), |it| destination.beside(&it, extension));
            self.outputs.claim(&path, &job.input)?;
            match value {
                Value::Image(image) => lumat::imwrite_with(&path, &image, &options)?,
                Value::Tensor(tensor) => lumat::write_tensor(&path, &tensor)?,
                other => return Err(invalid!("{}: cannot write {other:?}", path.display())),
            }
            outcome.written.push(path);
        }
        Ok(())
    }
}

struct SharedPipeline {
    pipeline: Mutex<Pipeline>,
    /// The job whose turn it is, if frames must come in order.
    current: Option<Mutex<usize>>,
    advanced: Condvar,
    ends_in_tensor: bool,
}

impl SharedPipeline {
    fn new(pipeline: Pipeline) -> Self {
        let last_outputs = pipeline.steps().last().map(|entry| entry.outputs()).unwrap_or_default();
        let gives = |kind| last_outputs.iter().any(|port| port.kind == kind && !port.optional);
        Self {
            current: pipeline.needs_frames_in_order().then(Mutex::default),
            pipeline: Mutex::new(pipeline),
            advanced: Condvar::new(),
            ends_in_tensor: gives(PortKind::Tensor) && !gives(PortKind::Image),
        }
    }
}

/// A job's place in the order. Dropping it lets the next job in, so a failure holds nobody up.
struct Turn<'a> {
    shared: &'a SharedPipeline,
    index: usize,
}

impl Turn<'_> {
    fn wait(&self) {
        if let Some(current) = &self.shared.current {
            let waited = self.shared.advanced.wait_while(lock(current), |it| *it != self.index);
            drop(waited.unwrap_or_else(PoisonError::into_inner));
        }
    }

    fn run(self, image: Image) -> Result<(Image, Vec<(String, Value)>)> {
        self.wait();
        let mut pipeline = lock(&self.shared.pipeline);
        Ok((pipeline.run(&image)?, pipeline.take_results()))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.wait();
        if let Some(current) = &self.shared.current {
            *lock(current) += 1;
            self.shared.advanced.notify_all();
        }
    }
}
