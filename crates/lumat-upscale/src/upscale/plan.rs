//! How pictures of one size and format are upscaled on one device, within a limit on memory.

use std::sync::Arc;

use lumat_core::{Color, Device, PixelFormat, Result, SampleType, Size, ensure, invalid};
use lumat_imgproc::Interpolation;

use super::recipe::Recipe;
use super::tiling::{Extents, Geometry, TRACKS};
use super::{UpscaleAlpha, UpscaleOptions, UpscalePrecision};
use crate::model::{Channels, HALO, TURNS};
use crate::network::{Buffers, Form, Gpu, MAX_BLOCK, Network};
use crate::picture::floats;

/// The pictures that a plan is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Subject {
    pub(super) size: Size,
    pub(super) format: PixelFormat,
    pub(super) device: Device,
}

impl Subject {
    fn channels(self) -> Result<Channels> {
        let Self { format, .. } = self;
        ensure!(
            matches!(format.sample(), SampleType::U8 | SampleType::U16 | SampleType::F32),
            "it takes u8, u16, or f32 from 0 to 1, not {}; convert the picture first",
            format.sample()
        );
        match format.color() {
            Color::Gray | Color::GrayAlpha => Ok(Channels::Gray),
            Color::Rgb | Color::Rgba => Ok(Channels::Rgb),
            Color::Bgr | Color::Bgra => Ok(Channels::Bgr),
            other => Err(invalid!(
                "it takes gray, RGB or BGR, with or without alpha, not {other}; convert the picture first"
            )),
        }
    }

    pub(super) fn result(self, options: &UpscaleOptions) -> Result<(Size, PixelFormat)> {
        let color = match self.channels()? {
            _ if options.alpha != UpscaleAlpha::White => self.format.color(),
            Channels::Gray => Color::Gray,
            Channels::Rgb => Color::Rgb,
            Channels::Bgr => Color::Bgr,
        };
        Ok((options.result_size(self.size)?, self.format.with_color(color)))
    }

    /// Its GPU, with the form that the options ask for.
    pub(super) fn gpu(self, precision: UpscalePrecision) -> Result<Option<Gpu>> {
        let Some(mut gpu) = Gpu::of(self.device)? else { return Ok(None) };
        match precision {
            UpscalePrecision::Fp16 => {
                ensure!(
                    gpu.form != Form::Float || self.device == Device::Cpu,
                    "fp16 needs tensor cores of compute capability 7.5 or later, which {} lacks; use fp32",
                    self.device
                );
            }
            UpscalePrecision::Auto if self.format.sample() == SampleType::U8 => {}
            _ => gpu.form = Form::Float,
        }
        Ok(Some(gpu))
    }
}

/// A model's place in the recipe, its channels, its turn, and its form.
type Variant = (usize, Channels, usize, Option<Form>);

/// Packed networks, which pass from one plan to the next on their device.
#[derive(Default)]
pub(super) struct Networks(Vec<(Variant, Arc<Network>)>);

impl Networks {
    fn find(&self, variant: Variant) -> Option<Arc<Network>> {
        self.0.iter().find(|known| known.0 == variant).map(|known| known.1.clone())
    }
}

pub(super) struct Plan {
    pub(super) subject: Subject,
    pub(super) gpu: Option<Gpu>,
    pub(super) result: (Size, PixelFormat),
    pub(super) geometry: Geometry,
    /// The picture's colours.
    pub(super) channels: Channels,
    /// For each pass of each track, a network for each turn.
    pub(super) networks: [Vec<Vec<Arc<Network>>>; TRACKS],
    weight_bytes: usize,
    /// Whether the first network cannot read the picture itself, and the last cannot write the result.
    pub(super) prepares: bool,
    pub(super) finishes: bool,
}

impl Plan {
    /// Leaves in `kept` the networks that it uses.
    pub(super) fn new(
        options: &UpscaleOptions,
        recipe: &Recipe,
        subject: Subject,
        gpu: Option<Gpu>,
        kept: &mut Networks,
    ) -> Result<Self> {
        let (channels, result) = (subject.channels()?, subject.result(options)?);
        let takes_luma = recipe.is_for_luma() && channels != Channels::Gray;
        let alpha = result.1.color().has_alpha().then_some(match options.alpha {
            UpscaleAlpha::Lanczos => Interpolation::Lanczos,
            _ => Interpolation::Cubic,
        });
        let tracks =
            [recipe.passes.clone(), alpha.map_or(Vec::new(), |_| recipe.alpha_passes.clone())];
        let color = takes_luma.then_some(Interpolation::Cubic);
        let geometry = Geometry::new(subject.size, result.0, tracks, color, alpha);

        let earlier = std::mem::take(kept);
        let mut network = |model: usize, channels, turn| {
            let variant = (model, channels, turn, gpu.map(|gpu| gpu.form));
            kept.find(variant).unwrap_or_else(|| {
                let pack = || {
                    Network::new(&recipe.models[model].variant(channels, turn), subject.device, gpu)
                };
                let network = earlier.find(variant).unwrap_or_else(|| Arc::new(pack()));
                kept.0.push((variant, network.clone()));
                network
            })
        };
        let turns = if options.tta { TURNS } else { 1 };
        let networks = [0, 1].map(|track| {
            let channels = if track == 0 && !takes_luma { channels } else { Channels::Gray };
            let passes = geometry.tracks[track].iter();
            passes
                .map(|pass| (0..turns).map(|turn| network(pass.model, channels, turn)).collect())
                .collect()
        });
        let weight_bytes = kept.0.iter().map(|(_, network)| network.weight_bytes()).sum();

        let is_plain = |format: PixelFormat| {
            format.sample() == SampleType::U8
                && !format.color().has_alpha()
                && !takes_luma
                && !recipe.passes.is_empty()
        };
        let prepares = !is_plain(subject.format);
        let finishes = !is_plain(result.1) || options.tta || !geometry.is_exact();
        Ok(Self {
            subject,
            gpu,
            result,
            geometry,
            channels,
            networks,
            weight_bytes,
            prepares,
            finishes,
        })
    }

    /// The formats of the planes that are prepared: colour, luma and alpha.
    pub(super) fn prepared_formats(&self) -> [Option<PixelFormat>; 3] {
        [
            self.prepares.then(|| floats(self.channels.count())),
            self.geometry.color.as_ref().map(|_| floats(1)),
            self.geometry.alpha.as_ref().map(|_| floats(1)),
        ]
    }

    /// The format of the planes that a track's passes make.
    pub(super) fn track_format(&self, track: usize) -> PixelFormat {
        floats(if track == 0 && self.geometry.color.is_none() { self.channels.count() } else { 1 })
    }

    /// How many of a track's passes make a plane.
    pub(super) fn plane_count(&self, track: usize) -> usize {
        self.networks[track].len() - usize::from(track == 0 && !self.finishes)
    }

    /// Each network that runs, with the formats that it reads and writes.
    pub(super) fn runs(&self) -> Vec<(&Network, [PixelFormat; 2])> {
        let run = |track: usize, index: usize| {
            let is_first = track == 0 && index == 0 && !self.prepares;
            let source = if is_first { self.subject.format } else { self.track_format(track) };
            let target = if index < self.plane_count(track) {
                self.track_format(track)
            } else {
                self.result.1
            };
            (&*self.networks[track][index][0], [source, target])
        };
        (0..TRACKS)
            .flat_map(|track| (0..self.networks[track].len()).map(move |index| run(track, index)))
            .collect()
    }

    pub(super) fn buffer_bytes(&self, extents: &Extents) -> [usize; 2] {
        let passes = self.networks.iter().flatten().zip(extents.passes.iter().flatten());
        (passes.map(|(turns, &(_, inner))| turns[0].buffer_bytes(inner)))
            .fold([0; 2], |most, bytes| [most[0].max(bytes[0]), most[1].max(bytes[1])])
    }

    /// All working memory.
    pub(super) fn bytes(&self, extents: &Extents) -> usize {
        let prepared =
            self.prepared_formats().into_iter().flatten().map(|format| (extents.source, format));
        let made = (0..TRACKS).flat_map(|track| {
            let sizes = extents.passes[track].iter().take(self.plane_count(track));
            sizes.map(move |&(size, _)| (size, self.track_format(track)))
        });
        let planes: usize =
            prepared.chain(made).map(|(size, format)| size.area() * format.pixel_bytes()).sum();
        let constant = self.weight_bytes
            + self.geometry.table_bytes()
            + Buffers::overhead(self.subject.device);
        planes + self.buffer_bytes(extents).iter().sum::<usize>() + constant
    }

    /// The side of the largest tiles within these limits, in pixels of the result.
    pub(super) fn tile_side(&self, bytes: usize, block_size: Option<u32>) -> Result<usize> {
        let block = block_size.map_or(MAX_BLOCK, |side| MAX_BLOCK.min(side as usize));
        let longest = |extents: &Extents| {
            let size = last_block(extents);
            size.width.max(size.height)
        };
        let fits = |extents: &Extents| longest(extents) <= block && self.bytes(extents) <= bytes;
        self.geometry.longest_side(&fits).ok_or_else(|| {
            let least = self.geometry.extents(1);
            match longest(&least) {
                side if side > block => {
                    invalid!("at this ratio the block size is at least {side}, not {block}")
                }
                _ => invalid!(
                    "this needs at least {} MiB of working memory, and may have {}",
                    self.bytes(&least).div_ceil(1 << 20),
                    bytes >> 20
                ),
            }
        })
    }
}

/// What the last network takes at once, or nothing if there is none.
pub(super) fn last_block(extents: &Extents) -> Size {
    let padded =
        |&(_, inner): &(Size, Size)| Size::new(inner.width + 2 * HALO, inner.height + 2 * HALO);
    extents.passes[0].last().map(padded).unwrap_or_default()
}
