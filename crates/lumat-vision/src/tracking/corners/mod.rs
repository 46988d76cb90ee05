//! Corners that are found, followed, dropped and replaced, without the host seeing them.

use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::{Operation, Port, PortKind, Value, check_mask, optional_image};
use lumat_core::{
    Image, ImageView, Operand, PixelFormat, Records, Result, SampleType, WindowSize, arguments,
    cuda_source, ensure, fill, options, plain_operation,
};
use lumat_imgproc::{
    DrawLines, GoodFeatures, draw_lines_in_place, good_features, good_features_masked,
};

use super::points::{FlowSparseLkOptions, Follower, Places, Pyramid};
use crate::checks::{debug_as_options, within};
use crate::common::{HEADER, host_records};
use crate::frames::{Kept, check_bytes, numbers};
use crate::launches::listing_block;

static SOURCE: Source = cuda_source!("update_tracks.cu", includes: [HEADER]);
static ADVANCE: BuiltIn = BuiltIn::new(&SOURCE, "advance_tracks");
static START: BuiltIn = BuiltIn::new(&SOURCE, "start_tracks");

const NAME: &str = "track_corners";
/// As in update_tracks.cu.
const COLUMNS: &[&str] = &["id", "x1", "y1", "x2", "y2", "age"];

options! {
    /// The options of [`TrackCorners`].
    pub struct TrackCornersOptions {
        /// The most tracks, up to 100,000.
        count: u32 = 500,
        /// The share of the strongest corner's response that a new one must pass.
        quality: f64 = 0.05,
        /// The least distance from a new corner to any other, in pixels, up to 1000.
        distance: f64 = 10.0,
        /// New corners are sought once in so many frames.
        interval: u32 = 5,
        /// A track ends if following it back misses its start by more pixels than this.
        tolerance: f64 = 1.0,
        /// The window round a corner, with sides from 3 to 63.
        window: WindowSize = 21.into(),
        /// The most halvings of the frames, up to 16.
        levels: u32 = 3,
    }
}

plain_operation! {
    "track_corners": TrackCornersOptions => |options| TrackCorners::new(&options), {
        operands: &[Port::optional("mask", PortKind::Image)],
        outputs: &[Port::new("tracks", PortKind::Records)],
        remembers_frames: true,
        samples: &["gray u8: interval=1 count=30"],
    }
    /// Follows corners through frames, as rows of `id`, `x1`, `y1`, `x2`, `y2` and `age`, oldest first.
    ///
    /// A corner was at the first place in the frame before, and is at the second now. Its `id` stays
    /// with it, and `age` counts the frames that it has been followed for. Corners come from
    /// `good_features`, under the mask, and are followed by `flow_sparse_lk`. Every device gives the
    /// same tracks.
    pub struct TrackCorners {
        options: TrackCornersOptions,
        follower: Follower,
        /// Of the frame before, and of the latest.
        pyramids: [Pyramid; 2],
        free: Kept,
        state: Option<State>,
    }
}

struct State {
    tracks: Records,
    /// One f64.
    next_id: Image,
    frames: u64,
}

impl TrackCorners {
    /// A tracker that has seen no frame.
    pub fn new(options: &TrackCornersOptions) -> Result<Self> {
        within("count", options.count, 1..=100_000)?;
        within("quality", options.quality, 1e-9..=1.0)?;
        within("distance", options.distance, 0.0..=1000.0)?;
        within("interval", options.interval, 1..=u32::MAX)?;
        within("tolerance", options.tolerance, 0.0..=1e6)?;
        let following =
            FlowSparseLkOptions::default().window(options.window).levels(options.levels);
        let (follower, pyramids) = (Follower::new(&following)?, Default::default());
        Ok(Self {
            options: options.clone(),
            follower,
            pyramids,
            free: Kept::default(),
            state: None,
        })
    }

    /// Takes in a frame of u8, and gives the tracks that reach it.
    pub fn update<'a>(&mut self, frame: impl Into<ImageView<'a>>) -> Result<Records> {
        self.take_in(frame.into(), None).map_err(|error| error.context(NAME))
    }

    /// Like [`update`](Self::update), starting tracks only where `mask`, one channel of u8, is not zero.
    pub fn update_masked<'a>(
        &mut self,
        frame: impl Into<ImageView<'a>>,
        mask: impl Into<ImageView<'a>>,
    ) -> Result<Records> {
        self.take_in(frame.into(), Some(mask.into())).map_err(|error| error.context(NAME))
    }

    /// Forgets all frames, so that the next may have any size.
    pub fn reset(&mut self) {
        self.state = None;
    }

    fn take_in(&mut self, frame: ImageView<'_>, mask: Option<ImageView<'_>>) -> Result<Records> {
        check_bytes(frame.format()).and(check_mask(frame, mask))?;
        if self.state.is_some() {
            let before = self.pyramids[1].level(0);
            ensure!(
                (before.size(), before.device()) == (frame.size(), frame.device()),
                "the frame is {}, and those before were {} on {}; make them alike, or start anew",
                *frame,
                before.size(),
                before.device()
            );
        }
        self.pyramids[0].build(frame, &self.follower)?;
        self.pyramids.swap(0, 1);
        let mut state = match self.state.take() {
            Some(state) => State { tracks: self.advance(&state.tracks)?, ..state },
            None => {
                let mut tracks =
                    Records::empty_beside(frame, COLUMNS, self.options.count as usize)?;
                let mut next_id = Image::empty_beside(frame, (1, 1), numbers(SampleType::F64))?;
                fill(tracks.parts_mut().1, 0).and(fill(&mut next_id, 0))?;
                State { tracks, next_id, frames: 0 }
            }
        };
        if state.frames.is_multiple_of(self.options.interval.into()) {
            self.replenish(&mut state, mask)?;
        }
        state.frames += 1;
        self.state.insert(state).tracks.to(frame.device())
    }

    fn advance(&self, tracks: &Records) -> Result<Records> {
        let ([before, latest], frame) = (&self.pyramids, self.pyramids[1].level(0));
        let starts = Places::new(tracks, frame)?;
        let ahead = self.follower.follow([before, latest], &starts, &starts)?;
        let ends = Places::new(&ahead, frame)?;
        let back = self.follower.follow([latest, before], &ends, &ends)?;
        let [last_x, last_y] = [frame.width(), frame.height()].map(|side| (side - 1) as f64);
        let square = self.options.tolerance * self.options.tolerance;
        let on_gpu = |_: &mut ()| {
            let mut kept = Records::empty_beside(frame, COLUMNS, self.options.count as usize)?;
            let ((rows, found), (target, count)) = (tracks.views(), kept.parts_mut());
            let arguments = arguments![
                rows,
                found,
                ahead.views().0,
                back.views().0,
                last_x,
                last_y,
                square,
                target,
                count
            ];
            // SAFETY: each list has a row for each track.
            unsafe { ADVANCE.launch(&[], &listing_block(), &arguments) }.map(|()| kept)
        };
        on_device(frame.device(), &mut (), on_gpu, |()| {
            let mut kept = Vec::new();
            for ((track, ahead), back) in tracks.read()?.iter().zip(ahead.read()?).zip(back.read()?)
            {
                let (dx, dy) = (back[0] - track[3], back[1] - track[4]);
                let is_inside =
                    (0.0..=last_x).contains(&ahead[0]) && (0.0..=last_y).contains(&ahead[1]);
                if ahead[2] > 0.0 && back[2] > 0.0 && is_inside && dx * dx + dy * dy <= square {
                    kept.extend([track[0], track[3], track[4], ahead[0], ahead[1], track[5] + 1.0]);
                }
            }
            host_records(COLUMNS, &kept, kept.len() / COLUMNS.len())
        })
    }

    fn replenish(&mut self, state: &mut State, mask: Option<ImageView<'_>>) -> Result<()> {
        let (TrackCornersOptions { count, quality, distance, .. }, frame) =
            (self.options.clone(), self.pyramids[1].level(0));
        let free = self.free.fit(frame, frame.size(), PixelFormat::GRAY8)?;
        fill(&mut *free, 1)?;
        let taken = DrawLines::default().color(0).thickness(2 * distance.ceil() as u32 + 1);
        draw_lines_in_place(&mut *free, &state.tracks, &taken)?;
        // Those that are tracked already are found again, so that they set the bar of quality.
        let options = GoodFeatures::default().count(2 * count).quality(quality).distance(distance);
        let corners = match mask {
            Some(mask) => good_features_masked(frame, mask, &options)?,
            None => good_features(frame, &options)?,
        };
        let on_gpu = |state: &mut State| {
            let ((rows, found), (tracks, length)) = (corners.views(), state.tracks.parts_mut());
            // SAFETY: corners lie in the frame, and the kernel adds no more tracks than have room.
            unsafe {
                START.launch(
                    &[],
                    &listing_block(),
                    &arguments![rows, found, &*free, tracks, length, &mut state.next_id],
                )
            }
        };
        on_device(frame.device(), state, on_gpu, |state| {
            let (mut tracks, mut next_id) =
                (state.tracks.read_flat()?, state.next_id.rows_mut::<f64>()?);
            let room = count as usize - tracks.len() / COLUMNS.len();
            let free = free.rows::<u8>()?;
            let is_free = |it: &&Vec<f64>| free[it[1] as usize][it[0] as usize] != 0;
            for corner in corners.read()?.iter().filter(is_free).take(room) {
                tracks.extend([next_id[0][0], corner[0], corner[1], corner[0], corner[1], 0.0]);
                next_id[0][0] += 1.0;
            }
            state.tracks = host_records(COLUMNS, &tracks, tracks.len() / COLUMNS.len())?;
            Ok(())
        })
    }
}

impl Operation for TrackCorners {
    fn run(&mut self, image: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let tracks =
            optional_image("mask", operands.first()).and_then(|it| self.take_in(image, it));
        Ok(vec![Value::Records(tracks.map_err(|error| error.context(NAME))?)])
    }
}

debug_as_options!(TrackCorners);
