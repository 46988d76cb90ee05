//! Joining and reordering channels.

mod stage;
#[cfg(test)]
mod tests;

use lumat_core::engine::{Chain, Input};
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{Color, Operand, PerChannel, PixelFormat, Result, chain_operation, ensure};
use stage::PickChannels;

use crate::elementwise::image;

pub(crate) const DECLARATIONS: &[Declaration] = &[Merge::DECLARATION, SwapChannels::DECLARATION];

chain_operation! {
    /// Joins the channels of two to four images of one type, into at most four.
    ///
    /// Unless `color` says otherwise, three channels are RGB, four are RGBA and two have no colour;
    /// one more channel for a BGR image makes it BGRA. Equal to OpenCV's `merge`.
    pub fn merge(image, second: Image, third: OptionalImage, fourth: OptionalImage), merge_into;
    samples [
        "gray u8: second=@same third=@same",
        "bgr f16: second=@gray.f16",
        "gray f64: second=@same third=@same fourth=@same",
    ];
    pub struct Merge {
        /// What the result's channels mean. Nothing is converted.
        color: Option<Color> = None,
    }
}

impl ChainOperation for Merge {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        let (format, sample) = (chain.format(), chain.format().sample());
        let (mut inputs, mut counts) = (Vec::new(), vec![format.channels()]);
        for (name, &operand) in ["second", "third", "fourth"].into_iter().zip(operands) {
            let view = image(name, operand)?;
            let other = view.sample();
            ensure!(other == sample, "the image is {sample} and {name} is {other}; `convert` one");
            inputs.push(Input::image(view));
            counts.push(view.channels());
        }
        let channels = counts.iter().sum();
        let mut output = PixelFormat::from_channels(channels, sample)?;
        if let Some(color) = self.color.or((format.color() == Color::Bgr).then_some(Color::Bgra)) {
            output = output.with_color(color);
            ensure!(
                output.channels() == channels && !color.is_subsampled(),
                "{channels} channels cannot be {color}; choose another color"
            );
        }
        let stage = PickChannels::new(sample.bytes(), &counts, &[0, 1, 2, 3][..channels]);
        chain.push(stage, output, &inputs)
    }
}

chain_operation! {
    /// Reorders, extracts or repeats channels.
    ///
    /// With as many channels as before, the result keeps its format, so the picture's colours
    /// change; `color` reorders without that. Otherwise one channel is gray, two have no colour,
    /// three are RGB and four RGBA. Equal to OpenCV's `mixChannels` and `cuda::swapChannels`.
    pub fn swap_channels(image), swap_channels_into, swap_channels_in_place;
    samples ["rgba u8", "rgb f32: order=1", "2 u16: order=1,1,0"];
    pub struct SwapChannels {
        /// For each channel of the result, the input's channel, counted from 0. Unset, the first
        /// three channels are reversed, which exchanges red and blue.
        order: Option<PerChannel> = None,
    }
}

impl ChainOperation for SwapChannels {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let (format, channels) = (chain.format(), chain.format().channels());
        let reversed: [&[f64]; 4] = [&[0.0], &[1.0, 0.0], &[2.0, 1.0, 0.0], &[2.0, 1.0, 0.0, 3.0]];
        let given = self.order.as_ref().map_or(reversed[channels - 1], PerChannel::as_slice);
        let mut order = [0; 4];
        for (channel, &number) in order.iter_mut().zip(given) {
            ensure!(
                number.fract() == 0.0 && (0.0..channels as f64).contains(&number),
                "{format} has no channel {number}; count from 0 to {}",
                channels - 1
            );
            *channel = number as i32;
        }
        let (sample, count) = (format.sample(), given.len());
        let output =
            if count == channels { format } else { PixelFormat::from_channels(count, sample)? };
        chain.push(PickChannels::new(sample.bytes(), &[channels], &order[..count]), output, &[])
    }
}
