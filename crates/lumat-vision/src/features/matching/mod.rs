//! Matching descriptors by brute force.
//!
//! A *neighbour* is a key with a distance's bits above a row's number, so that the least is the
//! nearest, and of equals the first. L2 distances stay squared until they are written.

mod cpu;
mod cuda;

use lumat_core::engine::Chain;
use lumat_core::kernel::on_device;
use lumat_core::operation::{Operation, Port, PortKind, Value, required_records};
use lumat_core::{
    Descriptors, Device, Image, ImageView, Operand, Records, Result, SampleType, choices, ensure,
    invalid, options, plain_operation,
};

use crate::checks::within;
use crate::common::Columns;
use crate::frames::Placed;

const NAME: &str = "match_descriptors";
const COLUMNS: &[&str] = &["query", "train", "distance", "x1", "y1", "x2", "y2"];
/// The columns that matches have without keypoints.
const BARE: usize = 3;
const MAX_WORDS: usize = 512;
/// The bits of infinity. NaN has more, and is near nothing.
const FURTHEST: u32 = 0x7f80_0000;

choices! {
    /// How far apart two descriptors are.
    pub enum DescriptorNorm {
        /// The bits that differ.
        Hamming = "hamming",
        /// The sum of the differences' magnitudes.
        L1 = "l1",
        /// The Euclidean distance.
        L2 = "l2",
    }
}

options! {
    /// The options of [`match_descriptors()`].
    pub struct MatchDescriptors {
        /// Unset, it is `hamming` for u8 and `l2` for other types.
        norm: Option<DescriptorNorm> = None,
        /// How many of the nearest to give for each query, up to 256. Unset, it is 1, or all within a
        /// radius.
        k: Option<u32> = None,
        /// The greatest distance of a match.
        radius: Option<f64> = None,
        /// Lowe's test: keep the nearest only if it is under this share of the next one's distance.
        ratio: Option<f64> = None,
        /// Keep the nearest only if the query is the nearest to it in turn.
        cross_check: bool = false,
        /// The most matches to give, when they are all those within a radius.
        count: u32 = 1_000_000,
    }
}

plain_operation! {
    "match_descriptors": MatchDescriptors => |options| options.rules().map(|_| options), {
        reads_image: false,
        operands: &[
            Port::new("query", PortKind::Descriptors),
            Port::new("train", PortKind::Descriptors),
            Port::optional("query_points", PortKind::Records),
            Port::optional("train_points", PortKind::Records),
        ],
        outputs: &[Port::new("matches", PortKind::Records)],
        samples: &[
            "gray u8: query=@gray.u8.32x150 train=@gray.u8.32x333 k=5 radius=112",
            "gray u8: query=@gray.u8.32x40 train=@gray.u8.32x99 radius=125 count=700",
            "gray u8: query=@gray.u8.7x140 train=@gray.u8.7x70 norm=l1 cross_check=true",
            "gray u8: query=@gray.f32.20x3 train=@gray.f32.20x2 query_points=1,2;3,4;5,6 train_points=7,8;9,0 ratio=0.99",
        ],
    }
    /// Finds the rows of `train` that are nearest to each row of `query`, as rows of `query`, `train`
    /// and `distance`: by query, and then nearest first.
    ///
    /// Descriptors come from `orb`, or are an image or array with one in each row, of up to 512 samples,
    /// or 2048 bytes for `hamming`. Given both sets of keypoints, a match also has their places, as
    /// `x1`, `y1`, `x2` and `y2`. Of equally near rows the first counts. Every device gives the same
    /// matches, which are those of OpenCV's `BFMatcher` but for the rounding of floats.
    pub fn match_descriptors<'a>(
        query: impl Into<Operand<'a>>,
        train: impl Into<Operand<'a>>,
        options: &MatchDescriptors,
    ) -> Result<Records> {
        options.find([query.into(), train.into()], None).map_err(|error| error.context(NAME))
    }
}

/// [`match_descriptors()`] for keypoints with their descriptors, whose matches also have places.
pub fn match_features(
    query: &(Records, Descriptors),
    train: &(Records, Descriptors),
    options: &MatchDescriptors,
) -> Result<Records> {
    let (descriptors, points) = ([&query.1, &train.1].map(Operand::from), [&query.0, &train.0]);
    options.find(descriptors, Some(points)).map_err(|error| error.context(NAME))
}

impl Operation for MatchDescriptors {
    fn run(&mut self, _: ImageView<'_>, operands: &[Operand<'_>]) -> Result<Vec<Value>> {
        let find = || {
            let &[query, train, ref points @ ..] = operands else {
                return Err(invalid!("`train` is missing"));
            };
            let given = |index, name| required_records(name, points.get(index));
            let points = if points.is_empty() {
                None
            } else {
                Some([given(0, "query_points")?, given(1, "train_points")?])
            };
            self.find([query, train], points)
        };
        Ok(vec![Value::Records(find().map_err(|error| error.context(NAME))?)])
    }
}

/// Descriptors as bytes for Hamming's norm, and else as f32.
struct Set<'a> {
    given: ImageView<'a>,
    converted: Option<Image>,
    /// Without it, all rows are in use.
    found: Option<ImageView<'a>>,
}

impl<'a> Set<'a> {
    fn new(name: &str, operand: Operand<'a>) -> Result<Self> {
        let (given, found) = match operand {
            Operand::Descriptors(descriptors) => {
                (descriptors.views().0, Some(descriptors.views().1))
            }
            Operand::Image(image) if image.channels() == 1 && !image.color().is_subsampled() => {
                (image, None)
            }
            _ => {
                return Err(invalid!(
                    "`{name}` takes descriptors, or one channel with one in each row"
                ));
            }
        };
        Ok(Self { given, converted: None, found })
    }

    fn rows(&self) -> ImageView<'_> {
        self.converted.as_ref().map_or(self.given, Image::view)
    }

    /// Waits for the rows in use.
    fn count(&self) -> Result<usize> {
        let found = self.found.map(|it| it.to_vec::<i32>()).transpose()?;
        Ok(found.map_or(usize::MAX, |it| it[0].max(0) as usize).min(self.given.height()))
    }

    fn words(&self) -> usize {
        self.rows().row_bytes().div_ceil(4)
    }
}

/// Which neighbours become matches.
#[derive(Clone, Copy)]
struct Rules {
    /// None for all within the radius.
    k: Option<usize>,
    ratio: Option<f32>,
    cross_check: bool,
}

struct Job<'a> {
    sets: [Set<'a>; 2],
    points: Option<[(Placed<'a>, Columns<2>); 2]>,
    norm: DescriptorNorm,
    rules: Rules,
    /// The bits of the greatest distance of a match.
    reach: u32,
    /// The most matches.
    capacity: usize,
}

impl Job<'_> {
    fn columns(&self) -> &'static [&'static str] {
        if self.points.is_some() { COLUMNS } else { &COLUMNS[..BARE] }
    }
}

impl MatchDescriptors {
    fn rules(&self) -> Result<Rules> {
        let Self { k, radius, ratio, cross_check, count, .. } = *self;
        within("k", k.unwrap_or(1), 1..=256)?;
        within("radius", radius.unwrap_or(0.0), 0.0..=f64::INFINITY)?;
        within("ratio", ratio.unwrap_or(0.0), 0.0..=1.0)?;
        within("count", count, 1..=1 << 30)?;
        let tests_nearest = ratio.is_some() || cross_check;
        ensure!(
            !tests_nearest || k.unwrap_or(1) == 1,
            "`ratio` and `cross_check` keep one match for a query; leave `k` out"
        );
        let k = k.map(|k| k as usize).or((radius.is_none() || tests_nearest).then_some(1));
        Ok(Rules { k, ratio: ratio.map(|it| it as f32), cross_check })
    }

    fn find(
        &self,
        [query, train]: [Operand<'_>; 2],
        points: Option<[&Records; 2]>,
    ) -> Result<Records> {
        let (rules, mut sets) =
            (self.rules()?, [Set::new("query", query)?, Set::new("train", train)?]);
        let [query, train] = sets.each_ref().map(|set| set.given);
        ensure!(
            (query.width(), query.sample(), query.device())
                == (train.width(), train.sample(), train.device()),
            "descriptors must have one length, sample type and device; `query` has {} {} on {}, and `train` {} {} on {}",
            query.width(),
            query.sample(),
            query.device(),
            train.width(),
            train.sample(),
            train.device()
        );
        let is_bytes = query.sample() == SampleType::U8;
        let norm = self.norm.unwrap_or(if is_bytes {
            DescriptorNorm::Hamming
        } else {
            DescriptorNorm::L2
        });
        let is_hamming = norm == DescriptorNorm::Hamming;
        ensure!(is_bytes || !is_hamming, "`hamming` takes u8, not {}", query.sample());
        let longest = if is_hamming { 4 * MAX_WORDS } else { MAX_WORDS };
        ensure!(
            query.width() <= longest,
            "a descriptor has at most {longest} samples, not {}; each is a row",
            query.width()
        );
        for set in
            sets.iter_mut().filter(|set| !is_hamming && set.given.sample() != SampleType::F32)
        {
            let mut chain = Chain::new(set.given);
            chain.convert(SampleType::F32)?;
            set.converted = Some(chain.finish()?);
        }
        // Lists that people make or filter lie on the host, so those on a GPU are not waited for.
        for (set, points) in sets
            .iter()
            .zip(points.into_iter().flatten())
            .filter(|(_, it)| it.device() == Device::Cpu)
        {
            let (points, rows) = (points.count()?, set.count()?);
            ensure!(
                points == rows,
                "there are {points} keypoint(s) for {rows} descriptor(s); filter both alike"
            );
        }
        let placed = |records| -> Result<_> {
            Ok((Placed::new(records, query.device())?, Columns::find(records, ["x", "y"])?))
        };
        let points = points.map(|[of_query, of_train]| {
            placed(of_query).and_then(|it| Ok([it, placed(of_train)?]))
        });
        let capacity = match rules.k {
            Some(k) => query.height() * k.min(train.height()),
            None => query.height().saturating_mul(train.height()).min(self.count as usize),
        };
        let job = Job {
            sets,
            points: points.transpose()?,
            norm,
            rules,
            reach: norm.bits_within(self.radius),
            capacity,
        };
        on_device(query.device(), &mut (), |()| cuda::find(&job), |()| cpu::find(&job))
    }
}

impl DescriptorNorm {
    fn distance(self, bits: u32) -> f32 {
        match self {
            Self::Hamming => bits as f32,
            Self::L1 => f32::from_bits(bits),
            Self::L2 => f32::from_bits(bits).sqrt(),
        }
    }

    /// The greatest bits whose distance is within `radius`.
    fn bits_within(self, radius: Option<f64>) -> u32 {
        let radius = radius.unwrap_or(f64::INFINITY) as f32;
        let grow = |bits: u32, bit: u32| {
            Some(bits | 1 << bit)
                .filter(|&it| it <= FURTHEST && self.distance(it) <= radius)
                .unwrap_or(bits)
        };
        (0..31).rev().fold(0, grow)
    }
}
