//! The descriptors of windows, to train a model on.

use lumat_core::cpu::for_each_strip_of;
use lumat_core::engine::Chain;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::ChainOperation;
use lumat_core::{Launch, Operand, Result, SampleType, Size, arguments, chain_operation, ensure};

use super::blocks::{Blocks, CELL, FEATURES, blocks_in, check_window, descriptor_length};
use super::scores::SOURCE;
use super::to_colors;
use crate::frames::{Kept, numbers};

static KERNEL: BuiltIn = BuiltIn::new(&SOURCE, "gather_descriptors");

chain_operation! {
    /// Gives the HOG descriptor of each window as a row of f32, with the windows in the order of pixels.
    ///
    /// Blocks are 16 pixels, and 8 apart. Each has 4 cells of 9 bins, and both blocks and cells go
    /// down before across. The image is u8; in colour, each pixel takes its steepest channel. This is
    /// OpenCV's `HOGDescriptor::compute` with its default blocks, and every device gives the same bits.
    pub fn hog_descriptor(image), hog_descriptor_into;
    samples ["rgb u8: window=16x16 padding=8"];
    pub struct HogDescriptor {
        /// Its sides are multiples of 8, from 16 to 1024.
        window: Size = Size::new(64, 128),
        /// The pixels between windows: a multiple of 8.
        stride: u32 = 8,
        /// How far windows reach past the edges, into mirrored pixels: a multiple of 8, up to 256.
        padding: u32 = 0,
        /// Whether gradients are those of the pixels' square roots.
        gamma: bool = true,
    }
}

impl ChainOperation for HogDescriptor {
    fn extend<'a>(&self, chain: &mut Chain<'a>, _: &[Operand<'a>]) -> Result<()> {
        let (window, gamma, stride, padding) =
            (self.window, self.gamma, self.stride as usize, self.padding as usize);
        check_window(window).and(to_colors(chain))?;
        ensure!(
            (CELL..1 << 31).contains(&stride) && stride % CELL == 0,
            "`stride` must be a multiple of 8, and is {stride}"
        );
        ensure!(
            padding <= 256 && padding % CELL == 0,
            "`padding` must be a multiple of 8 up to 256, and is {padding}"
        );
        let area = Size::new(chain.size().width + 2 * padding, chain.size().height + 2 * padding);
        ensure!(
            area.width >= window.width && area.height >= window.height,
            "the image is {}, and holds no window of {window}",
            chain.size()
        );
        let (across, down) =
            ((area.width - window.width) / stride + 1, (area.height - window.height) / stride + 1);
        let (size, step, height) = (
            Size::new(descriptor_length(window), across * down),
            stride / CELL,
            blocks_in(window).height,
        );
        chain.transform(size, numbers(SampleType::F32), move |image, mut target| {
            let mut memory = Kept::default();
            let blocks =
                Blocks::of(image, [-(padding as isize); 2], area, gamma, (area, &mut memory))?;
            on_device(
                image.device(),
                &mut target,
                // SAFETY: each window lies within the blocks.
                |target| unsafe {
                    KERNEL.launch(
                        &[],
                        &Launch::default(),
                        &arguments![blocks.image, height, across, step, target],
                    )
                },
                |target| {
                    let source = blocks.image.rows::<f32>()?;
                    for_each_strip_of(
                        target.view_mut().rows_mut::<f32>()?,
                        16 * size.width,
                        &|first, rows| {
                            for (window, row) in (first..).zip(rows) {
                                for (block, features) in row.chunks_mut(FEATURES).enumerate() {
                                    let (x, y) = (
                                        window % across * step + block / height,
                                        window / across * step + block % height,
                                    );
                                    features
                                        .iter_mut()
                                        .zip(source[y][x..].iter().step_by(blocks.stride()))
                                        .for_each(|(to, from)| *to = *from);
                                }
                            }
                        },
                    );
                    Ok(())
                },
            )
        })
    }
}
