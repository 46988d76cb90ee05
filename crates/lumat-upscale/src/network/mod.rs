//! Running one network on one rectangle of a picture.

mod cpu;
mod cuda;
#[cfg(test)]
pub(crate) mod tests;

use std::ops::Range;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use lumat_core::gpu::{rehearse, rehearsed_architecture};
use lumat_core::{Device, Image, ImageViewMut, PixelFormat, Result, SampleType, Size};

pub(crate) use self::cuda::{Form, Gpu};
use crate::model::{HALO, Model};
use crate::picture::Part;

/// The longest side of a network's input, at which the place of a pixel still fits 31 bits.
pub(crate) const MAX_BLOCK: usize = 16384;
/// Kernels that come from the disk cache are ready sooner than this.
const QUIET_COMPILATION: Duration = Duration::from_millis(400);
/// Device buffers are images with rows of this many bytes.
const BUFFER_ROW: usize = 1 << 16;

/// How a network enlarges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Growth {
    /// By repeating pixels on the way in: 1 or 2.
    pub(crate) zoom: usize,
    /// By its last layer: 1 or 2.
    pub(crate) stride: usize,
}

impl Growth {
    pub(crate) fn factor(self) -> usize {
        self.zoom * self.stride
    }

    /// The pixels of the network's own grid that `result` comes from, without the halo.
    pub(crate) fn inner(self, result: &Range<usize>) -> Range<usize> {
        result.start / self.stride..result.end.div_ceil(self.stride)
    }

    /// The pixels that `result` depends on, in a source of this length.
    pub(crate) fn source(self, result: &Range<usize>, length: usize) -> Range<usize> {
        let Range { start, end } = self.inner(result);
        start.saturating_sub(HALO) / self.zoom..(end + HALO).div_ceil(self.zoom).min(length)
    }
}

/// How a result enters a picture of floats.
#[derive(Clone, Copy)]
pub(crate) struct Blend {
    pub(crate) share: f32,
    /// Whether it is added to what the picture holds.
    pub(crate) adds: bool,
}

/// What a back end computes, in pixels of the network's own grid.
#[derive(Clone, Copy)]
struct Region {
    /// Without the halo.
    size: Size,
    /// The first pixel of the halo, in the enlarged source.
    corner: [isize; 2],
    zoom: usize,
    /// The pixels of the result that lie before the target's first.
    skip: [usize; 2],
}

impl Region {
    /// Its ends are multiples of `grain` in the whole picture.
    fn new(
        growth: Growth,
        source: [usize; 2],
        target: [usize; 2],
        size: Size,
        grain: usize,
    ) -> Self {
        let lengths = [size.width, size.height];
        let spans = [0, 1].map(|axis| {
            let inner = growth.inner(&(target[axis]..target[axis] + lengths[axis]));
            inner.start / grain * grain..inner.end.next_multiple_of(grain)
        });
        Self {
            size: Size::new(spans[0].len(), spans[1].len()),
            corner: [0, 1].map(|axis| {
                spans[axis].start as isize - (HALO + source[axis] * growth.zoom) as isize
            }),
            zoom: growth.zoom,
            skip: [0, 1].map(|axis| target[axis] - spans[axis].start * growth.stride),
        }
    }

    /// No layer has more pixels.
    fn padded_area(self) -> usize {
        (self.size.width + 2 * HALO) * (self.size.height + 2 * HALO)
    }
}

/// The bytes of the widest pixel in each of the two buffers that layers alternate between.
fn pixel_bytes(model: &Model, sample: SampleType) -> [usize; 2] {
    let layers = [model.first()].into_iter().chain(model.middle());
    let mut widths: Vec<_> = layers.map(|layer| layer.outputs).collect();
    // Tensor cores never store layer 6.
    if sample == SampleType::F16 {
        widths.pop();
    }
    widths.push(model.tail_columns());
    [0, 1].map(|side| {
        widths.iter().skip(side).step_by(2).max().map_or(0, |width| width * sample.bytes())
    })
}

/// A model, packed for a device. A rehearsal has both back ends.
pub(crate) struct Network {
    cpu: Option<cpu::Network>,
    cuda: Option<(Gpu, cuda::Network)>,
}

impl Network {
    pub(crate) fn new(model: &Model, device: Device, gpu: Option<Gpu>) -> Self {
        Self {
            cpu: (device == Device::Cpu).then(|| cpu::Network::new(model)),
            cuda: gpu.map(|gpu| (gpu, cuda::Network::new(model, gpu.form))),
        }
    }

    /// What each buffer must hold for a region of `size`, in pixels of the network's own grid.
    pub(crate) fn buffer_bytes(&self, size: Size) -> [usize; 2] {
        let margin = 2 * HALO + if self.cpu.is_some() { 2 * (cpu::GRAIN - 1) } else { 0 };
        let area = (size.width + margin) * (size.height + margin);
        let cpu = self.cpu.as_ref().map_or([0; 2], cpu::Network::pixel_bytes);
        let cuda = self.cuda.as_ref().map_or([0; 2], |(_, network)| network.pixel_bytes());
        [0, 1].map(|side| (area * cpu[side].max(cuda[side])).next_multiple_of(BUFFER_ROW))
    }

    /// What its weights take on its device.
    pub(crate) fn weight_bytes(&self) -> usize {
        match (&self.cpu, &self.cuda) {
            (Some(network), _) => network.weight_bytes(),
            (_, cuda) => cuda.as_ref().map_or(0, |(_, network)| network.weight_bytes()),
        }
    }

    /// Fills `target`, which lies at `origin` in the whole result. Both pictures are u8 or f32, with
    /// the network's colours, and `source` has all that [`Growth::source`] names.
    pub(crate) fn run(
        &self,
        buffers: &mut Buffers,
        growth: Growth,
        source: Part<'_>,
        blend: Blend,
        origin: [usize; 2],
        mut target: ImageViewMut<'_>,
    ) -> Result<()> {
        let size = target.size();
        let region = |grain| Region::new(growth, source.origin, origin, size, grain);
        if let (Some((gpu, network)), Some(buffers)) = (&self.cuda, &mut buffers.cuda) {
            network.run(*gpu, buffers, source.image, region(1), blend, &mut target)?;
        }
        let (Some(network), Some(buffers)) = (&self.cpu, &mut buffers.cpu) else { return Ok(()) };
        network.run(buffers, source.image, region(cpu::GRAIN), blend, target)
    }
}

/// The two buffers that layers alternate between.
pub(crate) struct Buffers {
    cpu: Option<cpu::Buffers>,
    cuda: Option<[Image; 2]>,
}

impl Buffers {
    pub(crate) fn new(bytes: [usize; 2], device: Device, gpu: Option<Gpu>) -> Result<Self> {
        let image = |bytes: usize| {
            Image::empty((BUFFER_ROW, (bytes / BUFFER_ROW).max(1)), PixelFormat::GRAY8, device)
        };
        Ok(Self {
            cpu: (device == Device::Cpu).then(|| cpu::buffers(bytes)).transpose()?,
            cuda: gpu.map(|_| Result::<_>::Ok([image(bytes[0])?, image(bytes[1])?])).transpose()?,
        })
    }

    /// What a device needs beside the buffers.
    pub(crate) fn overhead(device: Device) -> usize {
        if device == Device::Cpu { lumat_core::cpu::threads() * cpu::THREAD_BYTES } else { 0 }
    }
}

/// The kernels that are known to be loaded on one device.
#[derive(Default)]
pub(crate) struct Kernels(Vec<cuda::Instance>);

impl Kernels {
    /// Compiles, all at once, what these networks need between pictures of these formats. `announce`
    /// hears if that takes a while.
    pub(crate) fn prepare(
        &mut self,
        runs: &[(&Network, [PixelFormat; 2])],
        device: Device,
        announce: &dyn Fn(),
    ) -> Result<()> {
        let mut missing: Vec<cuda::Instance> = Vec::new();
        for (network, [source, target]) in runs {
            let Some((_, network)) = &network.cuda else { continue };
            for instance in network.instances(*source, *target) {
                let is_same = |other: &cuda::Instance| {
                    std::ptr::eq(other.0, instance.0) && other.1 == instance.1
                };
                if !self.0.iter().chain(&missing).any(is_same) {
                    missing.push(instance);
                }
            }
        }
        let rehearsed = rehearsed_architecture();
        let prepare = |(kernel, constants): &cuda::Instance| match rehearsed {
            Some(architecture) => rehearse(architecture, || kernel.prepare(constants, device)),
            None => kernel.prepare(constants, device),
        };
        thread::scope(|scope| {
            let (working, all_done) = mpsc::channel::<()>();
            let start = |instance| {
                let working = working.clone();
                scope.spawn(move || (prepare(instance), drop(working)).0)
            };
            let threads: Vec<_> = missing.iter().map(start).collect();
            drop(working);
            if all_done.recv_timeout(QUIET_COMPILATION) == Err(mpsc::RecvTimeoutError::Timeout) {
                announce();
            }
            threads.into_iter().try_for_each(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        self.0.append(&mut missing);
        Ok(())
    }
}
