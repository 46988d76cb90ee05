//! Threads that each take a picture from its file to its output, on a stream of their own.
//!
//! They share one upscaler, which on a GPU is held only while its work is queued.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lumat::{
    Convert, Device, FileFormat, Image, ReadOptions, Result, Upscale, UpscalePlan, WriteOptions,
};
use lumat_core::ensure;
use lumat_cuda::lock;

use super::jobs::Job;
use crate::batch::Outputs;
use crate::picture;

pub(super) struct Workers<'a> {
    pub(super) enlarger: Enlarger<'a>,
    /// Whether an output that is there and whole stays.
    pub(super) resumes: bool,
    pub(super) read_options: ReadOptions,
    pub(super) write_options: WriteOptions,
    pub(super) outputs: Outputs,
}

pub(super) struct Enlarger<'a> {
    pub(super) upscale: Mutex<Upscale>,
    pub(super) device: Device,
    /// What the results must fit.
    pub(super) format: FileFormat,
    pub(super) max_pixels: u64,
    pub(super) note: &'a (dyn Fn(String) + Sync),
    /// The most working memory so far, in MiB.
    pub(super) peak: AtomicUsize,
}

impl Workers<'_> {
    /// Gives nothing if the output was there already.
    pub(super) fn process(&self, job: &Job) -> Result<Option<UpscalePlan>> {
        job.error.clone().map_or(Ok(()), Err)?;
        let may_be_done =
            self.resumes && job.output.canonicalize().ok() != job.input.canonicalize().ok();
        if may_be_done && lumat::imread_with(&job.output, &self.read_options).is_ok() {
            return Ok(None);
        }
        self.outputs.claim(&job.output, &job.input)?;
        let (image, profile) = picture::read(&job.input, &self.read_options)?;
        let (result, plan) =
            self.enlarger.enlarge(image).map_err(|error| error.context(job.input.display()))?;
        lumat::imwrite_with(
            &job.output,
            &result,
            &self.write_options.clone().icc_profile(profile),
        )?;
        Ok(Some(plan))
    }
}

impl Enlarger<'_> {
    pub(super) fn name_models(&self) {
        for file in lock(&self.upscale).model_files() {
            (self.note)(format!("model: {}", file.display()));
        }
    }

    pub(super) fn enlarge(&self, mut image: Image) -> Result<(Image, UpscalePlan)> {
        if image.device() != self.device {
            image = image.to(self.device)?;
        }
        if let Some(sample) = self.format.sample_in_place_of(image.sample()) {
            let scale = sample.full_scale() / image.sample().full_scale();
            image = lumat::convert(&image, &Convert::default().r#type(sample).scale(scale))?;
        }
        let mut upscale = lock(&self.upscale);
        let plan = upscale.prepare(image.size(), image.format(), self.device)?;
        self.format.check_holds(plan.size, plan.format)?;
        let UpscalePlan { size, precision, blocks, block_size, .. } = plan;
        let most = self.max_pixels;
        ensure!(
            size.area() as u64 <= most,
            "the result would be {size}, which is over {most} pixels; raise --max-pixels"
        );
        let mebibytes = plan.memory.div_ceil(1 << 20);
        if self.peak.fetch_max(mebibytes, Relaxed) < mebibytes {
            (self.note)(format!(
                "{} to {size} in {precision}, as {blocks} block(s) of up to {block_size}; \
                 estimated peak of working memory: {mebibytes} MiB",
                image.size()
            ));
        }
        Ok((upscale.apply(&image)?, plan))
    }
}
