//! The normalised histograms of every block: 2 by 2 cells of 8 pixels, with 9 bins each.
//!
//! A pixel's weight in a cell is a product of one across and one down. So columns are summed first.

mod cpu;

use std::sync::LazyLock;

use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::{Argument, ImageView, Result, SampleType, Size, arguments, cuda_source, ensure};

use crate::common::HEADER;
use crate::frames::{Kept, numbers};
use crate::lanes::LANES;
use crate::launches::blocks;

static SOURCE: Source = cuda_source!("hog_blocks.cu", includes: [HEADER]);
// SAFETY: the kernel begins with the wait.
static KERNEL: BuiltIn = unsafe { BuiltIn::starting_early(&SOURCE, "hog_blocks") };

pub(super) const CELL: usize = 8;
const BINS: usize = 9;
pub(super) const FEATURES: usize = 4 * BINS;
const MAX_WINDOW: usize = 1024;
/// As in hog_blocks.cu.
const BLOCKS_IN_TILE: usize = 15;

/// For each cell along a block, a pixel's share in it times a Gaussian about the block's middle.
static WEIGHTS: LazyLock<[[f32; 2 * CELL]; 2]> = LazyLock::new(|| {
    [0.0, 1.0].map(|cell: f64| {
        std::array::from_fn(|at| {
            let share = (1.0 - ((at as f64 + 0.5) / 8.0 - 0.5 - cell).abs()).max(0.0);
            (share * (-(at as f64 - 8.0).powi(2) / 32.0).exp()) as f32
        })
    })
});

pub(super) fn check_window(window: Size) -> Result<()> {
    let fits = |side: usize| side.is_multiple_of(CELL) && (2 * CELL..=MAX_WINDOW).contains(&side);
    ensure!(
        fits(window.width) && fits(window.height),
        "a window's sides are multiples of 8 from 16 to {MAX_WINDOW}, not {window}"
    );
    Ok(())
}

pub(super) fn blocks_in(area: Size) -> Size {
    Size::new(area.width / CELL - 1, area.height / CELL - 1)
}

pub(super) fn descriptor_length(window: Size) -> usize {
    blocks_in(window).area() * FEATURES
}

/// A row of the image has, for each feature, a run with that feature of each block in a row.
#[derive(Clone, Copy)]
pub(super) struct Blocks<'a> {
    pub(super) image: ImageView<'a>,
    pub(super) grid: Size,
}

impl<'a> Blocks<'a> {
    /// Those of the `area` from `origin` on, in memory that also serves the `largest`.
    pub(super) fn of(
        image: ImageView<'_>,
        origin: [isize; 2],
        area: Size,
        gamma: bool,
        (largest, memory): (Size, &'a mut Kept),
    ) -> Result<Self> {
        // A vector may start at any block.
        let extent = |grid: Size| {
            Size::new(FEATURES * (grid.width + LANES).next_multiple_of(LANES), grid.height)
        };
        let (grid, whole) = (
            blocks_in(area),
            memory.fit(image, extent(blocks_in(largest)), numbers(SampleType::F32))?,
        );
        on_device(
            image.device(),
            &mut whole.crop_mut(extent(grid).into())?,
            |target| {
                let weights = Argument::bytes(bytemuck::bytes_of(&*WEIGHTS));
                let launch = blocks(
                    grid.width.div_ceil(BLOCKS_IN_TILE) * grid.height,
                    CELL * (BLOCKS_IN_TILE + 1),
                );
                let arguments =
                    arguments![image, origin[0], origin[1], gamma, weights, grid.width, target];
                // SAFETY: the kernel mirrors places into the image, and the target has the grid's runs.
                unsafe { KERNEL.launch(&[image.format().into()], &launch, &arguments) }
            },
            |target| cpu::fill(image, origin, gamma, grid, target.view_mut()),
        )?;
        Ok(Self { image: whole.crop(extent(grid).into())?, grid })
    }

    /// The floats from one feature's run to the next.
    pub(super) fn stride(&self) -> usize {
        self.image.width() / FEATURES
    }
}
