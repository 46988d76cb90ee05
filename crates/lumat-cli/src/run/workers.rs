//! Threads that each take a picture from its file to its outputs, on a stream of their own.
//!
//! So decoding, transfers, kernels and encoding overlap, and memory is bounded by the number of
//! threads. They share the pipeline, which on a GPU is held only while its work is queued.

use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};

use lumat::{
    Device, FileFormat, Image, JpegDecoder, Pipeline, ReadOptions, Result, Stream, Value,
    WriteOptions,
};
use lumat_cuda::lock;

use super::figures::Figures;
use super::jobs::Job;
use super::products::{self, Products};
use crate::batch::{self, Outputs};
use crate::picture;
use crate::profile::Profile;

/// What came of a job.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) written: Vec<PathBuf>,
    pub(super) figures: Vec<(String, Figures)>,
    /// The result, if it is to be shown.
    pub(super) image: Option<Image>,
    pub(super) error: Option<lumat::Error>,
}

pub(super) struct Workers<'a> {
    pub(super) count: usize,
    pub(super) device: Device,
    pub(super) read_options: ReadOptions,
    pub(super) write_options: WriteOptions,
    pub(super) outputs: Outputs,
    /// With nvJPEG, the decoders that no thread is using.
    pub(super) jpeg_decoders: Option<Mutex<Vec<JpegDecoder>>>,
    pub(super) keeps_image: bool,
    pub(super) profile: &'a Profile,
}

impl Workers<'_> {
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
            let process = |stream: Stream| self.process(&jobs[index], &stream, turn, &mut outcome);
            outcome.error = stream.and_then(process).err();
            outcome
        };
        batch::run_in_order(jobs.len(), self.count, self.device, &work, report);
    }

    pub(super) fn decoded_on_cpu(&self) -> u64 {
        let sum = |idle: &Mutex<Vec<_>>| lock(idle).iter().map(JpegDecoder::decoded_on_cpu).sum();
        self.jpeg_decoders.as_ref().map_or(0, sum)
    }

    /// The picture on the device, and its ICC profile.
    fn read(&self, path: &Path) -> Result<(Image, Option<Vec<u8>>)> {
        let is_jpeg = FileFormat::from_path(path).is_ok_and(|format| format == FileFormat::Jpeg);
        if let Some(idle) = self.jpeg_decoders.as_ref().filter(|_| is_jpeg) {
            let spare = lock(idle).pop();
            let mut decoder =
                spare.map_or_else(|| JpegDecoder::new(self.device, &self.read_options), Ok)?;
            let read = decoder.read_with_profile(path);
            lock(idle).push(decoder);
            return read;
        }
        let (mut image, profile) = picture::read(path, &self.read_options)?;
        if self.device != Device::Cpu {
            image = image.to(self.device).map_err(|error| error.context(path.display()))?;
        }
        Ok((image, profile))
    }

    fn process(
        &self,
        job: &Job,
        stream: &Stream,
        turn: Turn<'_>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        job.error.clone().map_or(Ok(()), Err)?;
        let ends_in_tensor = turn.shared.ends_in_tensor;
        let (image, icc_profile) =
            self.profile.stage("decode", stream, || self.read(&job.input))?;
        let run = || turn.run(image).and_then(|(image, results)| Products::new(image, results));
        let mut products = (self.profile.stage("pipeline", stream, run))
            .map_err(|error| error.context(job.input.display()))?;
        outcome.figures = std::mem::take(&mut products.figures);
        outcome.image = self.keeps_image.then(|| products.image.to(self.device)).transpose()?;
        let Some(destination) = &job.destination else { return Ok(()) };
        let options = self.write_options.clone().icc_profile(icc_profile);
        for (path, value) in products.files(destination, ends_in_tensor)? {
            self.outputs.claim(&path, &job.input)?;
            self.profile.stage("write", stream, || products::write(&path, value, &options))?;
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
        Self {
            current: pipeline.needs_frames_in_order().then(Mutex::default),
            ends_in_tensor: products::ends_in_tensor(&pipeline),
            pipeline: Mutex::new(pipeline),
            advanced: Condvar::new(),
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
