//! Sums of products with a kernel at each place where it fits, directly or through spectra.
//!
//! Images are flat rows of samples. A template of several channels moves a pixel's samples at a
//! time, and the taps of a kernel that filters each channel lie a pixel's samples apart.

pub(crate) mod cpu;
pub(crate) mod cuda;

use lumat_core::{Device, ImageView, Operand, Result, Size, ensure};

use crate::elementwise;

#[derive(Clone, Copy)]
pub(crate) struct Correlation<'a> {
    image: ImageView<'a>,
    kernel: ImageView<'a>,
    /// Samples from one place to the next.
    step: usize,
    /// Samples from one tap to the next.
    dilation: usize,
    /// Whether the kernel is turned by half a turn.
    flipped: bool,
}

impl<'a> Correlation<'a> {
    /// One sum over all channels, which `template` has as many of.
    pub(crate) fn across_channels(image: ImageView<'a>, template: ImageView<'a>) -> Result<Self> {
        let (step, kernel) = (image.channels(), flat(template)?);
        Ok(Self { image: flat(image)?, kernel, step, dilation: 1, flipped: false })
    }

    /// A sum for each channel, with a `kernel` of one.
    pub(crate) fn of_each_channel(
        image: ImageView<'a>,
        kernel: ImageView<'a>,
        flipped: bool,
    ) -> Result<Self> {
        Ok(Self { image: flat(image)?, kernel, step: 1, dilation: image.channels(), flipped })
    }

    /// The samples that the kernel covers.
    fn span(&self) -> Size {
        Size::new((self.kernel.width() - 1) * self.dilation + 1, self.kernel.height())
    }

    /// The places that lie within so many samples.
    fn places_in(&self, samples: Size) -> Size {
        let span = self.span();
        Size::new((samples.width - span.width) / self.step + 1, samples.height - span.height + 1)
    }

    fn size(&self) -> Size {
        self.places_in(self.image.size())
    }
}

fn flat(image: ImageView<'_>) -> Result<ImageView<'_>> {
    image.reshape((image.width() * image.channels(), image.height()), 1)
}

/// The operand called `name`, and the places where it fits in an image of `size` on `device`.
pub(crate) fn fitting<'a>(
    name: &str,
    operand: Operand<'a>,
    size: Size,
    device: Device,
) -> Result<(ImageView<'a>, Size)> {
    let kernel = elementwise::image(name, operand)?;
    ensure!(
        kernel.device() == device,
        "the {name}, {}, is not on {device}; copy it there",
        *kernel
    );
    ensure!(
        kernel.width() <= size.width && kernel.height() <= size.height,
        "a {name} of {} does not fit in an image of {size}; swap them, or pad the image",
        kernel.size()
    );
    Ok((kernel, Size::new(size.width - kernel.width() + 1, size.height - kernel.height() + 1)))
}

/// The shortest length of at least `least` that is a power of two times one of `odd_parts`.
fn fast_length(least: usize, odd_parts: &[usize]) -> usize {
    let lengths = odd_parts.iter().map(|&odd| odd * least.div_ceil(odd).next_power_of_two());
    lengths.fold(least.next_power_of_two(), usize::min)
}
