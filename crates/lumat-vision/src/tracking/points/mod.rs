//! Lucas and Kanade's flow for chosen points.
//!
//! A step needs the window's gradients summed against the second frame, at a place between pixels. That
//! is a blend of four such sums at whole places, which are exact integers and serve every step within
//! the same pixel. So most steps read nothing, and the order of the sums does not matter.

mod cpu;

use bytemuck::{Pod, Zeroable};
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::{Operation, Port, PortKind, Value, required_image, required_records};
use lumat_core::{
    Argument, Color, ImageView, Operand, PixelFormat, Records, Result, Size, WindowSize, arguments,
    cuda_source, ensure, options, plain_operation,
};
use lumat_imgproc::{PyrDown, pyr_down_into};

use crate::checks::{debug_as_options, within};
use crate::common::{Columns, HEADER};
use crate::frames::{Kept, Placed, check_bytes, check_pair};
use crate::launches::blocks;

static SOURCE: Source = cuda_source!("follow_points.cu", includes: [HEADER]);
static KERNEL: BuiltIn = BuiltIn::new(&SOURCE, "follow_points");

const NAME: &str = "flow_sparse_lk";
const COLUMNS: &[&str] = &["x", "y", "found", "error"];
/// The sums of a larger window would pass 31 bits.
const MAX_WINDOW: usize = 63;
const MAX_BLOCKS: usize = 1 << 14;

options! {
    /// The options of [`FlowSparseLk`].
    pub struct FlowSparseLkOptions {
        /// The window round a point, with sides from 3 to 63.
        window: WindowSize = 21.into(),
        /// The most halvings of the frames, up to 16. Each is larger than the window.
        levels: u32 = 3,
        /// The most steps at each level, up to 100.
        iterations: u32 = 30,
        /// A step of at most this many pixels is the last.
        epsilon: f64 = 0.01,
        /// A window with less texture is lost, on the scale of OpenCV's `minEigThreshold`.
        min_eigenvalue: f64 = 1e-4,
    }
}

plain_operation! {
    "flow_sparse_lk": FlowSparseLkOptions => |options| FlowSparseLk::new(&options), {
        operands: &[
            Port::new("second", PortKind::Image),
            Port::new("points", PortKind::Records),
            Port::optional("initial", PortKind::Records),
        ],
        outputs: &[Port::new("points", PortKind::Records)],
        keeps_buffers: true,
        samples: &[
            "gray u8: second=@same points=5,3;20.5,9.25;-3,1;1e30,2;100,16",
            "rgb u8: second=@same points=5,3;9,9 initial=6,2;7,-9 window=6x3",
        ],
    }
    /// Finds where `points` lie in `second`, by the pyramidal method of Lucas and Kanade: a row of `x`,
    /// `y`, `found` and `error` for each, in their order.
    ///
    /// `found` is 0 for a point whose window has left the frame, or has too little texture. `error` is the mean
    /// difference of the two windows. `initial` has a guess for each point. Frames are u8, and colour
    /// is turned to gray. Every device gives the same bits.
    ///
    /// This is OpenCV's `calcOpticalFlowPyrLK` with less rounding. Most points agree within 0.01
    /// pixels; those that do not converge may differ by more.
    pub struct FlowSparseLk {
        options: FlowSparseLkOptions,
        follower: Follower,
        pyramids: [Pyramid; 2],
    }
}

impl FlowSparseLk {
    /// Checks the options. Memory is taken by the first frames, and kept while frames are alike.
    pub fn new(options: &FlowSparseLkOptions) -> Result<Self> {
        let follower = Follower::new(options)?;
        Ok(Self { options: options.clone(), follower, pyramids: Default::default() })
    }

    /// Follows the `x` and `y` of each of `points`, which lie on the host or beside the frames.
    pub fn compute<'a>(
        &mut self,
        first: impl Into<ImageView<'a>>,
        second: impl Into<ImageView<'a>>,
        points: &Records,
    ) -> Result<Records> {
        self.follow([first.into(), second.into()], points, None)
            .map_err(|error| error.context(NAME))
    }

    /// [`compute`](Self::compute), starting from a guess for each point.
    pub fn compute_from<'a>(
        &mut self,
        first: impl Into<ImageView<'a>>,
        second: impl Into<ImageView<'a>>,
        points: &Records,
        initial: &Records,
    ) -> Result<Records> {
        let followed = self.follow([first.into(), second.into()], points, Some(initial));
        followed.map_err(|error| error.context(NAME))
    }

    fn follow(
        &mut self,
        frames: [ImageView<'_>; 2],
        points: &Records,
        initial: Option<&Records>,
    ) -> Result<Records> {
        check_pair(frames[0], frames[1])?;
        if let Some(initial) = initial {
            let (guesses, count) = (initial.count()?, points.count()?);
            ensure!(guesses == count, "`initial` has {guesses} row(s) for {count} point(s)");
        }
        for (pyramid, frame) in self.pyramids.iter_mut().zip(frames) {
            pyramid.build(frame, &self.follower)?;
        }
        let points = Places::new(points, frames[0])?;
        let guesses = initial.map(|it| Places::new(it, frames[0])).transpose()?;
        self.follower.follow(self.pyramids.each_ref(), &points, guesses.as_ref().unwrap_or(&points))
    }
}

impl Operation for FlowSparseLk {
    fn run(&mut self, image: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let mut follow = || {
            let second = required_image("second", operands.first())?;
            let initial = operands.get(2).map(|it| required_records("initial", Some(it)));
            self.follow(
                [image, second],
                required_records("points", operands.get(1))?,
                initial.transpose()?,
            )
        };
        Ok(vec![Value::Records(follow().map_err(|error| error.context(NAME))?)])
    }
}

debug_as_options!(FlowSparseLk);

/// A gray frame and its halvings.
#[derive(Default)]
pub(super) struct Pyramid(Vec<Kept>);

impl Pyramid {
    pub(super) fn build(&mut self, frame: ImageView<'_>, follower: &Follower) -> Result<()> {
        check_bytes(frame.format())?;
        let half = |size: &Size| Size::new(size.width.div_ceil(2), size.height.div_ceil(2));
        let fits =
            |it: &Size| it.width > follower.window.width && it.height > follower.window.height;
        let sizes = std::iter::successors(Some(frame.size()), |it| Some(half(it)).filter(fits));
        self.0.resize_with(sizes.take(follower.levels + 1).count(), Kept::default);
        let (first, rest) = self.0.split_first_mut().expect("the frame is a level");
        let mut finer = first.store_gray(frame)?;
        for kept in rest {
            let level = kept.fit(finer, half(&finer.size()), PixelFormat::GRAY8)?;
            pyr_down_into(finer, level.view_mut().with_color(Color::Gray)?, &PyrDown::default())?;
            finer = level.view();
        }
        Ok(())
    }

    pub(super) fn level(&self, index: usize) -> ImageView<'_> {
        self.0[index].view().expect("a pyramid is built before it is read")
    }
}

/// Records with a place in each row, beside the frames.
pub(super) struct Places<'a> {
    placed: Placed<'a>,
    columns: Columns<2>,
}

impl<'a> Places<'a> {
    /// Tracks and matches have their latest place in `x2` and `y2`.
    pub(super) fn new(records: &'a Records, frame: ImageView<'_>) -> Result<Self> {
        let is_lines = records.names().iter().any(|name| name == "x2");
        let columns = Columns::find(records, if is_lines { ["x2", "y2"] } else { ["x", "y"] })?;
        Ok(Self { placed: Placed::new(records, frame.device())?, columns })
    }
}

/// As in follow_points.cu.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Limits {
    iterations: u32,
    squared_epsilon: f32,
    min_eigenvalue: f32,
}

pub(super) struct Follower {
    window: Size,
    levels: usize,
    limits: Limits,
}

impl Follower {
    pub(super) fn new(options: &FlowSparseLkOptions) -> Result<Self> {
        let &FlowSparseLkOptions {
            window: WindowSize(window), levels, iterations, epsilon, ..
        } = options;
        [window.width, window.height]
            .into_iter()
            .try_for_each(|it| within("window", it, 3..=MAX_WINDOW))?;
        within("levels", levels, 0..=16)?;
        within("iterations", iterations, 1..=100)?;
        within("epsilon", epsilon, 0.0..=10.0)?;
        within("min_eigenvalue", options.min_eigenvalue, 0.0..=1e6)?;
        let (squared_epsilon, min_eigenvalue) =
            ((epsilon * epsilon) as f32, options.min_eigenvalue as f32);
        Ok(Self {
            window,
            levels: levels as usize,
            limits: Limits { iterations, squared_epsilon, min_eigenvalue },
        })
    }

    /// There are as many `guesses` as `points`.
    pub(super) fn follow(
        &self,
        pyramids: [&Pyramid; 2],
        points: &Places<'_>,
        guesses: &Places<'_>,
    ) -> Result<Records> {
        let (frame, top) = (pyramids[0].level(0), pyramids[0].0.len() - 1);
        let on_gpu = |_: &mut ()| {
            let ((rows, found), guessed) =
                (points.placed.records().views(), guesses.placed.records().views().0);
            let mut results = Records::empty_beside(frame, COLUMNS, rows.height())?;
            let constants = [self.window.width, self.window.height].map(|it| (it as i32).into());
            let launch = blocks(rows.height().min(MAX_BLOCKS), 32);
            for level in (0..=top).rev() {
                let ([first, second], (target, count)) =
                    (pyramids.map(|it| it.level(level)), results.parts_mut());
                let limits = Argument::bytes(bytemuck::bytes_of(&self.limits));
                let (columns, guess_columns) =
                    (points.columns.argument(), guesses.columns.argument());
                let guessed = (level == top).then_some(guessed);
                let arguments = arguments![
                    first,
                    second,
                    rows,
                    found,
                    columns,
                    guessed,
                    guess_columns,
                    level,
                    limits,
                    target,
                    count
                ];
                // SAFETY: the kernel reads rows in use, mirrors places into the frames, and has a
                // result's row for each point.
                unsafe { KERNEL.launch(&constants, &launch, &arguments) }?;
            }
            Ok(results)
        };
        on_device(frame.device(), &mut (), on_gpu, |()| {
            cpu::follow(self, pyramids, points, guesses)
        })
    }
}
