//! Taking a pair from its files to its outputs.
//!
//! Threads share one rectifier and one matcher, and hold them only to use them, so that reading,
//! checking and writing overlap the matching.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use lumat::{
    CalibrationOptions, CheckStereoPair, Device, DisparityErrors, Error, Image, ImageView, Invert,
    Matrix, MinMax, PairFault, ReadOptions, Rectifier, RectifierOptions, Result, Size,
    StereoCalibration, Stream,
};
use lumat_core::ensure;
use lumat_cuda::lock;

use super::flags::naming_flags;
use super::matcher::Matcher;
use super::pairs::{Inputs, Pair, calibration_in};
use super::products::{Order, Product};
use crate::batch::Outputs;
use crate::picture;

/// What came of a pair.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) written: Vec<PathBuf>,
    pub(super) errors: Option<DisparityErrors>,
    pub(super) warnings: Vec<String>,
    /// The preview, if it is to be shown.
    pub(super) preview: Option<Image>,
    pub(super) error: Option<Error>,
}

/// A calibration, and the size of the raw views.
type Rig = (StereoCalibration, Size);

pub(super) struct Workers<'a> {
    pub(super) device: Device,
    pub(super) read_options: ReadOptions,
    pub(super) truth_scale: Option<f64>,
    pub(super) is_batch: bool,
    pub(super) checks: bool,
    pub(super) shows: bool,
    pub(super) range: CheckStereoPair,
    pub(super) calibration: Option<StereoCalibration>,
    pub(super) rectifier_options: RectifierOptions,
    /// Where each pair has its own calibration, their folder and how to read them.
    pub(super) calibrations: Option<(&'a Path, CalibrationOptions)>,
    /// That of the latest calibration and size.
    pub(super) rectifier: Mutex<Option<(Rig, Rectifier)>>,
    pub(super) matcher: Mutex<Matcher>,
    pub(super) orders: &'a [Order],
    pub(super) outputs: Outputs,
}

/// What the outputs are made from.
pub(super) struct Matched<'a> {
    read: [ImageView<'a>; 2],
    /// The views, if they were rectified or uploaded.
    changed: Option<[Image; 2]>,
    pub(super) disparity: Image,
    pub(super) confidence: Option<Image>,
    pub(super) q: Option<Matrix>,
}

impl Matched<'_> {
    pub(super) fn views(&self) -> [ImageView<'_>; 2] {
        views_or(&self.changed, self.read)
    }
}

impl Workers<'_> {
    pub(super) fn run(&self, pair: &Pair, stream: Result<Stream>) -> Outcome {
        let mut outcome = Outcome::default();
        let process = |stream: Stream| stream.scope(|| self.process(pair, &mut outcome));
        outcome.error = stream.and_then(process).err();
        outcome
    }

    fn process(&self, pair: &Pair, outcome: &mut Outcome) -> Result<()> {
        pair.error.clone().map_or(Ok(()), Err)?;
        let Inputs { left: name, right, truth } = &pair.inputs;
        let is_one_frame = right.is_none() && !picture::is_sample(name);
        let reading = if is_one_frame { ", as two views side by side" } else { "" };
        let at_input = |error: Error| error.context(format_args!("{}{reading}", name.display()));
        let paths: Vec<_> =
            self.orders.iter().map(|order| order.destination.file(&pair.stem)).collect();
        for (order, path) in self.orders.iter().zip(&paths) {
            let claimant = format!("the {} of {}", order.product.name(), name.display());
            self.outputs.claim(path, claimant.as_ref())?;
        }
        let truth =
            truth.as_deref().map(|path| self.read_truth(path).map(|it| (path, it))).transpose()?;
        let (first, second) = self.read_views(&pair.inputs)?;
        let own = self
            .calibrations
            .as_ref()
            .map(|(top, options)| calibration_in(top, &pair.stem, options));
        let calibration = own.transpose()?.or_else(|| self.calibration.clone());
        let found =
            self.find((&first, second.as_ref()), calibration, self.checks, &mut outcome.warnings);
        let matched = found.map_err(at_input)?;
        outcome.preview =
            self.shows.then(|| self.picture(Product::Preview, &matched)).transpose()?;
        // An output that fails costs neither the others nor the error rates.
        let scored =
            truth.map(|(path, truth)| self.score(&matched.disparity, &truth, path, outcome));
        let mut written = Ok(());
        for (order, path) in self.orders.iter().zip(paths) {
            let result = self.writing(order.product, &path, &matched).and_then(|task| task());
            outcome.written.extend(result.is_ok().then_some(path));
            written = written.and(result);
        }
        written.and(scored.unwrap_or(Ok(())))
    }

    /// Matches two views, or one frame that holds both.
    pub(super) fn find<'a>(
        &self,
        (first, second): (&'a Image, Option<&'a Image>),
        calibration: Option<StereoCalibration>,
        checks: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Matched<'a>> {
        let read = match second {
            Some(second) => [first.view(), second.view()],
            None => lumat::split_side_by_side(first.view())?.into(),
        };
        let upload = || Ok::<_, Error>([read[0].to(self.device)?, read[1].to(self.device)?]);
        let uploaded = (first.device() != self.device).then(upload).transpose()?;
        let raw = views_or(&uploaded, read);
        let rig = calibration.map(|it| (it, raw[0].size()));
        let (rectified, q) = self.rectify(rig.as_ref(), raw)?;
        let (mut disparity, mut confidence) = lock(&self.matcher).run(views_or(&rectified, raw))?;
        if rectified.is_some() {
            self.drop_border(rig.as_ref(), &mut disparity, confidence.as_mut())?;
        }
        if checks {
            let [left, right] = views_or(&rectified, read);
            let fault = lumat::check_stereo_pair(left, right, &self.range)?;
            warnings.extend(fault.map(|fault| self.advice(fault, second.is_none())));
            let first_place =
                lumat::min_max(&disparity, &MinMax::default())?.min_location.read()?;
            if first_place[0] < 0.0 {
                let remedy = "check the range of disparities, and that the views have texture";
                warnings.push(format!("no pixel has a disparity; {remedy}"));
            }
        }
        Ok(Matched { read, changed: rectified.or(uploaded), disparity, confidence, q })
    }

    /// Both views, or one frame that holds both.
    fn read_views(&self, Inputs { left, right, .. }: &Inputs) -> Result<(Image, Option<Image>)> {
        if picture::is_sample(left) && right.as_deref().is_none_or(picture::is_sample) {
            let (left, right, _) = lumat::sample_stereo_pair(picture::STEREO_SIZE)?;
            return Ok((left, Some(right)));
        }
        let read = |path: &Path| {
            ensure!(!picture::is_sample(path), "@sample is both views; give it without a file");
            lumat::imread_with(path, &self.read_options)
        };
        Ok((read(left)?, right.as_deref().map(read).transpose()?))
    }

    fn read_truth(&self, path: &Path) -> Result<Image> {
        if picture::is_sample(path) {
            ensure!(self.truth_scale.is_none(), "@sample is in pixels; leave --truth-scale out");
            return Ok(lumat::sample_stereo_pair(picture::STEREO_SIZE)?.2);
        }
        lumat::read_disparity_with(path, self.truth_scale, &self.read_options)
    }

    /// The rectified views, unless the given ones will do, and the matrix that leads to metres.
    fn rectify(
        &self,
        rig: Option<&Rig>,
        [left, right]: [ImageView<'_>; 2],
    ) -> Result<(Option<[Image; 2]>, Option<Matrix>)> {
        let found = self.with_rectifier(rig, |rectifier| {
            let views = (!rectifier.is_identity()).then(|| rectifier.rectify(left, right));
            Ok((views.transpose()?.map(Into::into), Some(rectifier.q())))
        });
        found.map(Option::unwrap_or_default)
    }

    fn drop_border(
        &self,
        rig: Option<&Rig>,
        disparity: &mut Image,
        confidence: Option<&mut Image>,
    ) -> Result<()> {
        let dropped = self.with_rectifier(rig, |rectifier| {
            *disparity = rectifier.drop_border(&*disparity)?;
            let Some(confidence) = confidence else { return Ok(()) };
            let border = lumat::invert(&rectifier.mask(self.device)?, &Invert::default())?;
            lumat::fill(confidence.masked(&border), 0)
        });
        dropped.map(drop)
    }

    /// Calls `work` with the rectifier, if there is a calibration.
    fn with_rectifier<T>(
        &self,
        rig: Option<&Rig>,
        work: impl FnOnce(&mut Rectifier) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(rig) = rig else { return Ok(None) };
        let mut latest = lock(&self.rectifier);
        let rectifier = match latest.take() {
            Some((known, rectifier)) if known == *rig => rectifier,
            _ => Rectifier::new(&rig.0, rig.1, &self.rectifier_options)
                .map_err(|error| naming_flags(error, "rectify"))?,
        };
        work(&mut latest.insert((rig.clone(), rectifier)).1).map(Some)
    }

    fn advice(&self, fault: PairFault, is_one_frame: bool) -> String {
        let flags = |min_disparity: i32, disparities: u32| match min_disparity {
            0 if self.range.min_disparity == 0 => format!("--disparities {disparities}"),
            _ => format!("--min-disparity {min_disparity} --disparities {disparities}"),
        };
        let remedy = match fault {
            PairFault::Unrectified { .. } if self.calibration.is_some() || self.calibrations.is_some() => {
                "check that the calibration is this rig's, that the views are raw and in its order, \
                 or calibrate again".into()
            }
            PairFault::Unrectified { .. } => "give its calibration with --calib".into(),
            PairFault::Swapped { min_disparity, disparities, .. } => {
                let flags = flags(min_disparity, disparities);
                format!("give the left view first or, if the cameras converge, use {flags}")
            }
            PairFault::OutOfRange { min_disparity, disparities, .. } => {
                format!("use {}", flags(min_disparity, disparities))
            }
            _ if is_one_frame => "one picture must hold both views side by side; else name two".into(),
            _ => "check that they are a pair".into(),
        };
        format!("{fault}; {remedy}")
    }

    fn score(
        &self,
        found: &Image,
        truth: &Image,
        path: &Path,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let errors =
            lumat::disparity_errors(found, truth).map_err(|it| it.context(path.display()))?;
        if errors.truth_factor.is_some() && !picture::is_sample(path) {
            let stored = lumat::read_disparity_with(path, Some(1.0), &self.read_options)?;
            let scale = lumat::disparity_errors(found, &stored)?.truth_factor.unwrap_or(1.0);
            // Most data sets use a power of two.
            let usual = scale.log2().round().exp2();
            let scale = if (scale / usual - 1.0).abs() < 0.05 {
                usual
            } else {
                (scale * 100.0).round() / 100.0
            };
            outcome.warnings.push(match scale > 0.0 {
                true => format!("the truth's scale looks wrong; try --truth-scale {scale}"),
                false => "the truth seems to have the opposite sign; disparity is left x - right x"
                    .into(),
            });
        }
        outcome.errors = Some(errors);
        Ok(())
    }
}

fn views_or<'a>(images: &'a Option<[Image; 2]>, others: [ImageView<'a>; 2]) -> [ImageView<'a>; 2] {
    images.as_ref().map_or(others, |images| images.each_ref().map(Image::view))
}
