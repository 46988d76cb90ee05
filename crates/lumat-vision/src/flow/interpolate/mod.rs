//! A frame between two others.
//!
//! Each pixel is carried along its flow to the time that is wanted. Where several land together, the
//! one that looks most alike in both frames wins, as the greatest key.

mod cpu;

use lumat_core::engine::Chain;
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::lists::check_places;
use lumat_core::operation::{ChainOperation, optional_image, required_image};
use lumat_core::{
    Color, Image, ImageView, ImageViewMut, Launch, Operand, PixelFormat, Result, SampleType,
    arguments, chain_operation, cuda_source, ensure, fill,
};

use super::check_flow;
use super::coarse_to_fine::check_beside;
use super::planes::HEADER;
use crate::checks::within;

static SOURCE: Source = cuda_source!("interpolate_frames.cu", includes: [HEADER]);
static CARRY: BuiltIn = BuiltIn::new(&SOURCE, "carry_pixels");
static BLEND: BuiltIn = BuiltIn::new(&SOURCE, "blend_frames");

chain_operation! {
    /// Makes the frame between `first` and `second`, in their format. The image is the flow from the
    /// first to the second.
    ///
    /// With `backward`, the flow from the second to the first, what only one frame shows is taken from
    /// that one. Unknown flow counts as none. It stands in for OpenCV's `cuda::interpolateFrames`, and
    /// every device gives the same pixels.
    pub fn interpolate_frames(image, first: Image, second: Image, backward: OptionalImage), interpolate_frames_into;
    samples [
        "2 f32: first=@rgb.u8 second=@rgb.u8 position=0.9",
        "2 f32: first=@gray.f32 second=@gray.f32 backward=@same position=0.3",
    ];
    pub struct InterpolateFrames {
        /// The time of the frame, from 0 for the first to 1 for the second.
        position: f64 = 0.5,
    }
}

/// The frames are f32.
#[derive(Clone, Copy)]
struct Motion<'a> {
    frames: [ImageView<'a>; 2],
    forward: ImageView<'a>,
    backward: Option<ImageView<'a>>,
    time: f32,
}

impl ChainOperation for InterpolateFrames {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let first = required_image("first", operands.first())?;
        let second = required_image("second", operands.get(1))?;
        let backward = optional_image("backward", operands.get(2))?;
        within("position", self.position, 0.0..=1.0)?;
        check_flow(chain.format()).and(check_places(chain.size()))?;
        check_beside("the flow", chain.view()?, first)
            .and(check_beside("`second`", second, first))?;
        let (format, time) = (first.format(), self.position as f32);
        ensure!(second.format() == format, "`first` is {format}, and `second` {}", second.format());
        if let Some(backward) = backward {
            check_flow(backward.format()).and(check_beside("`backward`", backward, first))?;
        }
        let floats = |frame| {
            let mut chain = Chain::new(frame);
            chain.convert(SampleType::F32).and_then(|()| chain.finish())
        };
        format.color().refuse_bayer()?;
        let frames = [floats(first)?, floats(second)?];
        chain.transform(chain.size(), frames[0].format(), move |forward, mut target| {
            let motion =
                Motion { frames: frames.each_ref().map(Image::view), forward, backward, time };
            on_device(
                forward.device(),
                &mut target,
                |it| on_gpu(motion, it),
                |it| cpu::blend(motion, it),
            )
        })?;
        chain.convert(format.sample())
    }
}

fn on_gpu(motion: Motion<'_>, target: &mut ImageViewMut<'_>) -> Result<()> {
    let Motion { frames: [first, second], forward, backward, time } = motion;
    let (constants, launch) = ([first.format().into()], Launch::default().covering(first.size()));
    let carried = |from: ImageView<'_>,
                   to: ImageView<'_>,
                   flow: ImageView<'_>,
                   time: f32|
     -> Result<_> {
        let mut keys =
            Image::empty_beside(from, from.size(), PixelFormat::new(Color::None, SampleType::F64))?;
        fill(&mut keys, 0)?;
        // SAFETY: all images have one size, and the kernel checks places against it.
        unsafe { CARRY.launch(&constants, &launch, &arguments![from, to, flow, time, &mut keys]) }?;
        Ok(keys)
    };
    let ahead = carried(first, second, forward, time)?;
    let behind = backward.map(|flow| carried(second, first, flow, 1.0 - time)).transpose()?;
    let behind = behind.as_ref().map(Image::view);
    let arguments = arguments![first, second, forward, backward, &ahead, behind, time, target];
    // SAFETY: likewise, and keys hold places within the images.
    unsafe { BLEND.launch(&constants, &launch, &arguments) }
}
