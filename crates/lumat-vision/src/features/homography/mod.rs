//! The homography that most matches agree on.
//!
//! Every guess is tried, each from four matches that its number picks, so that guesses are independent
//! and every run is alike. Gauss-Newton steps then fit the best one to its inliers.

mod cpu;

use lumat_core::gpu::{Source, Zeros};
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::lists::over_list;
use lumat_core::operation::{Operation, Port, PortKind, Value, required_records};
use lumat_core::{
    Image, ImageView, Operand, Records, Result, SampleType, Scalars, arguments, cuda_source,
    options, plain_operation,
};

use crate::checks::within;
use crate::common::{Columns, HEADER};
use crate::frames::numbers;
use crate::launches::blocks;

static SOURCE: Source = cuda_source!("homography.cu", includes: [HEADER]);
static GUESS: BuiltIn = BuiltIn::new(&SOURCE, "try_guesses");
static REFINE: BuiltIn = BuiltIn::new(&SOURCE, "refine_best");

const NAME: &str = "find_homography";
const PLACES: [&str; 4] = ["x1", "y1", "x2", "y2"];
const COLUMNS: &[&str] = &["x1", "y1", "x2", "y2", "index"];

options! {
    /// The options of [`find_homography()`].
    pub struct FindHomography {
        /// The greatest error of an inlier, in pixels of the second image.
        threshold: f64 = 3.0,
        /// How many sets of four matches are tried, up to a million.
        iterations: u32 = 2000,
        /// Chooses those sets.
        seed: u32 = 0,
    }
}

plain_operation! {
    "find_homography": FindHomography => |options| options.check().map(|()| options), {
        reads_image: false,
        operands: &[Port::new("matches", PortKind::Records)],
        outputs: &[Port::new("inliers", PortKind::Records), Port::new("homography", PortKind::Scalars)],
        samples: &["gray u8: matches=0,0,1,1;9,0,10,1;0,9,1,10;9,9,10,11;4,4,50,9 iterations=50"],
    }
    /// Finds by RANSAC the homography that takes `x1` and `y1` of the matches to `x2` and `y2`.
    ///
    /// It gives the inliers, with each one's `index` among the matches, and the nine numbers of the
    /// matrix, row by row and ending in 1. Where no four matches agree, they are NaN and there are no
    /// inliers. It runs where the matches lie, and every device gives the same bits. It stands in for
    /// OpenCV's `findHomography`, whose random choices differ.
    pub fn find_homography(matches: &Records, options: &FindHomography) -> Result<(Records, Scalars)> {
        options.find(matches).map_err(|error| error.context(NAME))
    }
}

impl Operation for FindHomography {
    fn run(&mut self, _: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let matches =
            required_records("matches", operands.first()).map_err(|it| it.context(NAME))?;
        let (inliers, homography) = find_homography(matches, self)?;
        Ok(vec![Value::Records(inliers), Value::Scalars(homography)])
    }
}

impl FindHomography {
    pub(super) fn check(&self) -> Result<()> {
        within("threshold", self.threshold, 1e-9..=1e9)?;
        within("iterations", self.iterations, 1..=1_000_000)
    }

    fn find(&self, matches: &Records) -> Result<(Records, Scalars)> {
        self.check()?;
        let (Self { threshold, iterations, seed }, (rows, found)) = (self.clone(), matches.views());
        let (columns, reach) = (Columns::find(matches, PLACES)?, threshold * threshold);
        let matrix = Image::empty_beside(rows, (9, 1), numbers(SampleType::F64))?;
        let mut results = (Records::empty_beside(rows, COLUMNS, rows.height())?, matrix);
        on_device(
            rows.device(),
            &mut results,
            |(inliers, matrix)| {
                let (best, (target, count)) =
                    (Zeros::new(size_of::<u64>(), rows.device())?, inliers.parts_mut());
                let launch = over_list(32 * iterations as usize, 128);
                // SAFETY: the kernels read rows in use, and there is room for each as an inlier.
                unsafe {
                    GUESS.launch(
                        &[],
                        &launch,
                        &arguments![
                            rows,
                            found,
                            columns.argument(),
                            reach,
                            seed,
                            iterations,
                            &best
                        ],
                    )?;
                    let arguments = arguments![
                        rows,
                        found,
                        columns.argument(),
                        reach,
                        seed,
                        &best,
                        matrix,
                        target,
                        count
                    ];
                    REFINE.launch(&[], &blocks(1, 32), &arguments)
                }
            },
            |(inliers, matrix)| {
                let (homography, kept) =
                    cpu::find(&columns.read(matches)?, reach, seed, iterations);
                matrix.rows_mut::<f64>()?[0].copy_from_slice(&homography);
                inliers.set(&kept)
            },
        )?;
        Ok((results.0, Scalars::from_image(results.1)?))
    }
}
