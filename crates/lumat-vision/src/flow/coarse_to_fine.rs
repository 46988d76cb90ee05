//! What all dense methods do: pyramids of both frames, and a flow that grows from level to level.

use lumat_core::engine::{Chain, Code, Stage};
use lumat_core::gpu::Source;
use lumat_core::operation::{ChainOperation, Port, PortKind};
use lumat_core::{
    Color, Image, ImageView, ImageViewMut, PixelFormat, Result, SampleType, Size, cpu, cuda_source,
    ensure, fill,
};
use lumat_imgproc::{Convert, Gaussian, Interpolation, Multiply, Resize};

use super::{FLOW, check_flow, is_known};
use crate::frames::{Kept, check_pair, gray_chain};

static SOURCE: Source = cuda_source!("known_flow.cu");

pub(super) const OPERANDS: &[Port] =
    &[Port::optional("second", PortKind::Image), Port::optional("initial", PortKind::Image)];
pub(super) const OUTPUTS: &[Port] = &[Port::new("flow", PortKind::Image)];

/// Gray, from 0 to 255.
const LEVEL: PixelFormat = PixelFormat::new(Color::Gray, SampleType::F32);
/// Up to here, a place in f32 has a sixteenth of a pixel.
const MAX_SIDE: usize = 1 << 20;

pub(super) struct Level {
    pub(super) size: Size,
    /// Applied to the level before it, or to the frame.
    pub(super) blur: Option<Gaussian>,
}

/// The sizes of a frame and of up to `most` reductions of it, with sides of at least `shortest`.
pub(super) fn level_sizes(size: Size, scale: f64, most: u32, shortest: usize) -> Vec<Size> {
    let factors = std::iter::successors(Some(scale), |factor| Some(factor * scale));
    let reduced = factors.take(most as usize).map_while(|factor| {
        let sides = [size.width, size.height].map(|side| side as f64 * factor);
        let [width, height] = sides.map(|side| side.round_ties_even() as usize);
        sides.iter().all(|&side| side >= shortest as f64).then_some(Size::new(width, height))
    });
    [size].into_iter().chain(reduced).collect()
}

pub(super) trait Method: Send {
    /// The finest first.
    fn levels(&self, size: Size) -> Vec<Level>;

    /// Improves the `flow` between two frames of one level. `finest` is the size of the largest.
    fn refine(
        &mut self,
        frames: [ImageView<'_>; 2],
        flow: ImageViewMut<'_>,
        finest: Size,
    ) -> Result<()>;
}

pub(super) struct CoarseToFine {
    method: Box<dyn Method>,
    /// Of the earlier frame and of the later one.
    pyramids: [Vec<Kept>; 2],
    flows: Vec<Kept>,
    has_later: bool,
}

impl CoarseToFine {
    pub(super) fn new(method: impl Method + 'static) -> Self {
        let (method, pyramids) = (Box::new(method), Default::default());
        Self { method, pyramids, flows: Vec::new(), has_later: false }
    }

    pub(super) fn reset(&mut self) {
        self.has_later = false;
    }

    pub(super) fn between(
        &mut self,
        [first, second]: [ImageView<'_>; 2],
        initial: Option<ImageView<'_>>,
    ) -> Result<Chain<'_>> {
        check_pair(first, second)?;
        if let Some(initial) = initial {
            check_flow(initial.format()).and(check_beside("`initial`", initial, first))?;
        }
        self.take_in(first)?;
        self.take_in(second)?;
        self.find(initial)
    }

    /// The flow from the latest frame to this one, which is 0 if there was none.
    pub(super) fn follow(&mut self, frame: ImageView<'_>) -> Result<Chain<'_>> {
        let is_first = !self.has_later;
        if !is_first {
            check_beside("the frame before", level(&self.pyramids[1], 0), frame)?;
        }
        self.take_in(frame)?;
        if !is_first {
            return self.find(None);
        }
        let flow = self.flows[0].fit(frame, frame.size(), FLOW)?;
        fill(&mut *flow, 0)?;
        Ok(Chain::new(flow.view()))
    }

    fn take_in(&mut self, frame: ImageView<'_>) -> Result<()> {
        let size = frame.size();
        ensure!(
            size.width.max(size.height) <= MAX_SIDE,
            "a side has at most {MAX_SIDE} pixels: {size}"
        );
        let (levels, mut chain) = (self.method.levels(size), gray_chain(frame)?);
        let to_levels = Convert::default().scale(255.0 / frame.sample().full_scale());
        to_levels.r#type(SampleType::F32).extend(&mut chain, &[])?;
        self.flows.resize_with(levels.len(), Kept::default);
        self.pyramids[0].resize_with(levels.len(), Kept::default);
        for (Level { size, blur }, kept) in levels.into_iter().zip(&mut self.pyramids[0]) {
            blur.iter().try_for_each(|blur| blur.extend(&mut chain, &[]))?;
            if size != chain.size() {
                Resize::default().size(size).extend(&mut chain, &[])?;
            }
            let level = kept.fit(frame, size, LEVEL)?;
            chain.write(level.view_mut().with_color(Color::None)?.into())?;
            chain = Chain::new(level.view());
        }
        drop(chain);
        self.pyramids.swap(0, 1);
        self.has_later = true;
        Ok(())
    }

    fn find<'a>(&'a mut self, initial: Option<ImageView<'_>>) -> Result<Chain<'a>> {
        let known = |flow| {
            let mut chain = Chain::new(flow);
            chain.push(KnownFlow, FLOW, &[]).and_then(|()| chain.finish())
        };
        let initial = initial.map(known).transpose()?;
        let (finest, mut coarser) =
            (level(&self.pyramids[0], 0).size(), initial.as_ref().map(Image::view));
        for (index, kept) in self.flows.iter_mut().enumerate().rev() {
            let frames = self.pyramids.each_ref().map(|pyramid| level(pyramid, index));
            let flow = kept.fit(frames[0], frames[0].size(), FLOW)?;
            match coarser {
                Some(known) => rescale(known, flow.view_mut())?,
                None => fill(&mut *flow, 0)?,
            }
            self.method.refine(frames, flow.view_mut(), finest)?;
            coarser = Some(flow.view());
        }
        Ok(Chain::new(level(&self.flows, 0)))
    }
}

fn level(pyramid: &[Kept], index: usize) -> ImageView<'_> {
    pyramid[index].view().expect("a pyramid is filled before it is read")
}

pub(super) fn check_beside(name: &str, image: ImageView<'_>, frame: ImageView<'_>) -> Result<()> {
    ensure!(
        (image.size(), image.device()) == (frame.size(), frame.device()),
        "{name} is {} on {}, and the frame {} on {}; make them alike",
        image.size(),
        image.device(),
        frame.size(),
        frame.device()
    );
    Ok(())
}

fn rescale(flow: ImageView<'_>, target: ImageViewMut<'_>) -> Result<()> {
    let (from, to, mut chain) = (flow.size(), target.size(), Chain::new(flow));
    let method = if to.width < from.width { Interpolation::Area } else { Interpolation::Linear };
    Resize::default().size(to).method(method).extend(&mut chain, &[])?;
    let factors = [to.width as f64 / from.width as f64, to.height as f64 / from.height as f64];
    Multiply::default().extend(&mut chain, &[factors.into()])?;
    chain.write(target.into())
}

struct KnownFlow;

impl Stage for KnownFlow {
    fn cuda<'a>(&'a self, code: &mut Code<'a>) -> Result<()> {
        code.functor(&SOURCE, "KnownFlow", &[]);
        Ok(())
    }

    fn run_row(&self, input: &[u8], _: &[&[u8]], output: &mut [u8]) {
        cpu::map(input, output, |flow| if is_known(flow) { flow } else { [0.0; 2] });
    }
}

/// Gives a struct with `options` and a [`CoarseToFine`] called `flow` what all dense methods have.
macro_rules! dense_flow {
    ($type:ident, $name:literal) => {
        const _: () = {
            use lumat_core::engine::Chain;
            use lumat_core::operation::{Operation, Value, optional_image};
            use lumat_core::{Image, ImageView, Operand, Result, Target};

            impl $type {
                /// How far each pixel of `first` has moved in `second`.
                pub fn compute<'a>(
                    &mut self,
                    first: impl Into<ImageView<'a>>,
                    second: impl Into<ImageView<'a>>,
                ) -> Result<Image> {
                    let flow = self.flow.between([first.into(), second.into()], None);
                    flow.and_then(Chain::finish).map_err(|error| error.context($name))
                }

                /// [`compute`](Self::compute), written to `target`.
                pub fn compute_into<'a>(
                    &mut self,
                    first: impl Into<ImageView<'a>>,
                    second: impl Into<ImageView<'a>>,
                    target: impl Into<Target<'a>>,
                ) -> Result<()> {
                    let flow = self.flow.between([first.into(), second.into()], None);
                    flow.and_then(|it| it.write(target.into()))
                        .map_err(|error| error.context($name))
                }

                /// [`compute`](Self::compute), starting from a guess in place of no motion.
                pub fn compute_from<'a>(
                    &mut self,
                    first: impl Into<ImageView<'a>>,
                    second: impl Into<ImageView<'a>>,
                    initial: impl Into<ImageView<'a>>,
                ) -> Result<Image> {
                    let flow =
                        self.flow.between([first.into(), second.into()], Some(initial.into()));
                    flow.and_then(Chain::finish).map_err(|error| error.context($name))
                }

                /// The flow from the latest frame that it was given to this one, or 0 without one.
                pub fn follow<'a>(&mut self, frame: impl Into<ImageView<'a>>) -> Result<Image> {
                    let flow = self.flow.follow(frame.into());
                    flow.and_then(Chain::finish).map_err(|error| error.context($name))
                }

                /// Forgets the latest frame.
                pub fn reset(&mut self) {
                    self.flow.reset();
                }
            }

            impl Operation for $type {
                fn run(
                    &mut self,
                    image: ImageView<'_>,
                    operands: &[Operand<'_>],
                ) -> Result<Vec<Value>> {
                    let given = |index, name| {
                        optional_image(name, operands.get(index)).map_err(|it| it.context($name))
                    };
                    let flow = match (given(0, "second")?, given(1, "initial")?) {
                        (None, _) => self.follow(image),
                        (Some(second), None) => self.compute(image, second),
                        (Some(second), Some(initial)) => self.compute_from(image, second, initial),
                    };
                    Ok(vec![Value::Image(flow?)])
                }
            }

            $crate::checks::debug_as_options!($type);
        };
    };
}
pub(super) use dense_flow;
