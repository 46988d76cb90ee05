//! The chosen matcher, with the steps that follow it.

use lumat::{
    CheckStereoPair, DisparityBilateral, FillDisparity, Image, ImageView, RemoveSpeckles, Result,
    StereoBm, StereoBmOptions, StereoCalibration, StereoSgm, StereoSgmOptions,
};
use lumat_core::ensure;

use super::flags::{BILATERAL, BM, Family, Flags, SGM, SPECKLES};

#[derive(clap::Args)]
#[command(next_help_heading = "Matching")]
pub(super) struct MatcherOptions {
    /// Semi-global matching, or block matching.
    #[arg(long, default_value = "sgm", ignore_case = true)]
    matcher: Kind,
    /// Give missing pixels the disparity of the background beside them.
    #[arg(long)]
    fill: bool,
    /// Align the edges of the disparity with those of the left view.
    #[arg(long, help_heading = "Bilateral filter")]
    bilateral: bool,
}

impl MatcherOptions {
    /// The families of flags that these choices give an effect.
    pub(super) fn families(&self) -> Vec<Family> {
        let matcher = if self.matcher == Kind::Sgm { vec![SGM] } else { vec![BM, SPECKLES] };
        matcher.into_iter().chain(self.bilateral.then_some(BILATERAL)).collect()
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    Sgm,
    Bm,
}

enum Method {
    Sgm { matcher: Box<StereoSgm>, wants_confidence: bool },
    Bm { matcher: Box<StereoBm>, speckles: Option<RemoveSpeckles>, fill: bool },
}

pub(super) struct Matcher {
    method: Method,
    bilateral: Option<DisparityBilateral>,
    pub(super) range: CheckStereoPair,
}

impl Matcher {
    pub(super) fn new(
        given: &MatcherOptions,
        flags: &Flags,
        calibration: Option<&StereoCalibration>,
        wants_confidence: bool,
    ) -> Result<Self> {
        let &MatcherOptions { matcher: kind, fill, bilateral } = given;
        let hint = calibration.and_then(StereoCalibration::disparities_hint);
        let hint = hint.filter(|_| !flags.has("disparities"));
        let blame = |error: lumat::Error| match hint {
            Some(count) => {
                error.context(format!("with the calibration's ndisp of {count} for --disparities"))
            }
            None => error,
        };
        let (method, min_disparity, disparities) = match kind {
            Kind::Sgm => {
                let options = flags.options::<StereoSgmOptions>(&SGM)?.fill(fill);
                let options = hint.into_iter().fold(options, StereoSgmOptions::disparities);
                let matcher = Box::new(StereoSgm::new(&options).map_err(blame)?);
                (
                    Method::Sgm { matcher, wants_confidence },
                    options.min_disparity,
                    options.disparities,
                )
            }
            Kind::Bm => {
                ensure!(
                    !wants_confidence,
                    "block matching gives no --confidence; use --matcher sgm"
                );
                let options = flags.options::<StereoBmOptions>(&BM)?;
                let options = hint.into_iter().fold(options, StereoBmOptions::disparities);
                let matcher = Box::new(StereoBm::new(&options).map_err(blame)?);
                let has_speckles = flags.has("speckle-size") || flags.has("speckle-range");
                let speckles = has_speckles.then(|| flags.options(&SPECKLES)).transpose()?;
                (Method::Bm { matcher, speckles, fill }, options.min_disparity, options.disparities)
            }
        };
        Ok(Self {
            method,
            bilateral: bilateral.then(|| flags.options(&BILATERAL)).transpose()?,
            range: CheckStereoPair::default().min_disparity(min_disparity).disparities(disparities),
        })
    }

    /// The disparity, and the confidence if that is wanted.
    pub(super) fn run(
        &mut self,
        [left, right]: [ImageView<'_>; 2],
    ) -> Result<(Image, Option<Image>)> {
        let (mut disparity, confidence) = match &mut self.method {
            Method::Sgm { matcher, wants_confidence: true } => {
                let (disparity, confidence) = matcher.compute_with_confidence(left, right)?;
                (disparity, Some(confidence))
            }
            Method::Sgm { matcher, .. } => (matcher.compute(left, right)?, None),
            Method::Bm { matcher, .. } => (matcher.compute(left, right)?, None),
        };
        if let Method::Bm { speckles: Some(options), .. } = &self.method {
            disparity = lumat::remove_speckles(&disparity, options)?;
        }
        if let Method::Bm { fill: true, .. } = self.method {
            disparity = lumat::fill_disparity(&disparity, &FillDisparity::default())?;
        }
        if let Some(options) = &self.bilateral {
            disparity = lumat::disparity_bilateral(&disparity, left, options)?;
        }
        Ok((disparity, confidence))
    }
}
