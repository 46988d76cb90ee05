//! A checked chain with its source and target: one trip through memory, on either back end.

use std::cell::Cell;

use lumat_cuda::Access;
use smallvec::SmallVec;

use super::input::Pixels;
use super::{Held, Input, Sampler, Stage, cpu, cuda};
use crate::{Device, ImageView, PixelFormat, Result, Size, gpu};

thread_local! {
    /// The passes that this thread has run, by which tests see what was fused.
    pub(crate) static PASSES: Cell<usize> = const { Cell::new(0) };
}

/// A stage in its place.
pub(super) struct Link<'a> {
    pub(super) stage: Box<dyn Stage>,
    pub(super) operands: Vec<Input<'a>>,
    /// A continuous image that the stage reads anywhere.
    pub(super) table: Option<Held<'a>>,
    pub(super) input: PixelFormat,
    pub(super) output: PixelFormat,
}

/// A sampler in its place.
pub(super) struct Sampling<'a> {
    pub(super) sampler: Box<dyn Sampler>,
    pub(super) sides: Vec<Held<'a>>,
    pub(super) stages_before: usize,
    pub(super) input: PixelFormat,
    pub(super) output: PixelFormat,
}

/// Where a pass writes. Its images are borrowed exclusively.
#[derive(Clone, Copy)]
pub(super) enum Store<'a> {
    Image(ImageView<'a>),
    /// An image for each channel, and the bytes from those of one item of a batch to the next.
    Planar(&'a [ImageView<'a>], usize),
}

impl<'a> Store<'a> {
    pub(super) fn images(&self) -> &[ImageView<'a>] {
        match self {
            Self::Image(view) => std::slice::from_ref(view),
            Self::Planar(planes, _) => planes,
        }
    }
}

pub(super) struct Pass<'a> {
    /// One for each item of a batch.
    pub(super) sources: SmallVec<[Pixels<'a>; 1]>,
    pub(super) on_taps: &'a [Link<'a>],
    pub(super) sampling: Option<&'a Sampling<'a>>,
    pub(super) after: &'a [Link<'a>],
    pub(super) store: Store<'a>,
    /// The size of the output, and its format before any packing.
    pub(super) size: Size,
    pub(super) format: PixelFormat,
}

impl<'a> Pass<'a> {
    pub(super) fn run(&self) -> Result<()> {
        PASSES.set(PASSES.get() + 1);
        if self.store.images()[0].device() != Device::Cpu {
            return cuda::launch(self);
        }
        if let Some(architecture) = gpu::rehearsed_architecture() {
            cuda::rehearse(self, architecture)?;
        }
        self.reads().chain(self.tables()).try_for_each(|image| image.wait_on_host(Access::Read))?;
        self.store.images().iter().try_for_each(|image| image.wait_on_host(Access::Write))?;
        // SAFETY: the chain checked every size and format, the host may now access the images, and
        // they are borrowed as `Store` and `Pixels` say.
        unsafe { cpu::run(self) };
        Ok(())
    }

    /// The images that are read anywhere.
    pub(super) fn tables(&self) -> impl Iterator<Item = ImageView<'a>> {
        let tables = self.on_taps.iter().chain(self.after).flat_map(|link| &link.table);
        tables.chain(self.sampling.into_iter().flat_map(|it| &it.sides)).map(Held::view)
    }

    /// The images that are read pixel by pixel, sources first.
    pub(super) fn reads(&self) -> impl Iterator<Item = ImageView<'a>> {
        let operands = self.after.iter().flat_map(|link| &link.operands).map(|input| &input.pixels);
        self.sources.iter().chain(operands).filter_map(Pixels::image)
    }

    pub(super) fn images(&self) -> impl Iterator<Item = ImageView<'a>> {
        self.reads().chain(self.store.images().iter().copied())
    }

    /// Whether rows may be taken as one long row.
    pub(super) fn is_flat(&self) -> bool {
        let is_flat = |image: ImageView| image.is_continuous() && !image.color().is_subsampled();
        self.sampling.is_none()
            && self.images().all(is_flat)
            && !self.after.iter().any(|link| link.stage.reads_place())
    }
}
