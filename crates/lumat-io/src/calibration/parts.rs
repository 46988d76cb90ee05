//! What the formats share: cameras, lenses, projection matrices and units.

use std::ops::RangeInclusive;

use lumat_core::{Result, Size, ensure, unreadable};
use lumat_depth::{Camera, Distortion, LensModel};

use super::keys::{Entry, Keys, plain};
use super::{CalibrationOptions, LengthUnit};

pub(super) fn sized(camera: Camera, size: Option<Size>) -> Camera {
    size.map_or(camera, |size| camera.with_size(size))
}

pub(super) fn camera(matrix: &Entry, distortion: Distortion, size: Option<Size>) -> Result<Camera> {
    let camera = Camera::new(&matrix.array::<9>()?.into(), distortion);
    Ok(sized(camera.map_err(|error| matrix.blame(error))?, size))
}

/// The lens, whose model is the options', or the one `named` in the file, or else clear from the
/// count of its coefficients.
pub(super) fn lens(
    coefficients: &Entry,
    named: Option<&Entry>,
    options: &CalibrationOptions,
) -> Result<Distortion> {
    let values = coefficients.numbers()?;
    let model = match (options.model, named) {
        (Some(model), _) => model,
        (None, Some(named)) => lens_model(named)?,
        (None, None) if values.len() == 4 && values != [0.0; 4] => {
            return Err(coefficients.blame(unreadable!(
                "4 coefficients may be a fisheye's or Brown-Conrady's; set `model` to fisheye or \
                 brown_conrady, or add it to the file as `distortion_model`"
            )));
        }
        (None, None) => LensModel::BrownConrady,
    };
    Distortion::new(model, &values).map_err(|error| coefficients.blame(error))
}

/// 0 and 1 are the values of `fisheye_model`, which OpenCV's calibration tutorial writes.
pub(super) fn lens_model(named: &Entry) -> Result<LensModel> {
    // pyrealsense2 prints `distortion.brown_conrady`.
    match plain(named.text()).trim_start_matches("distortion") {
        "plumbbob" | "rationalpolynomial" | "radtan" | "radialtangential" | "brownconrady"
        | "none" | "0" => Ok(LensModel::BrownConrady),
        "equidistant" | "equi" | "fisheye" | "kannalabrandt" | "kannalabrandt4" | "1" => {
            Ok(LensModel::Fisheye)
        }
        "inversebrownconrady" => Ok(LensModel::InverseBrownConrady),
        "modifiedbrownconrady" => Ok(LensModel::ModifiedBrownConrady),
        "ftheta" => Ok(LensModel::FTheta),
        _ => Err(named.blame(unreadable!(
            "`{:.40}` is not supported; calibrate with plumb_bob (radtan), rational_polynomial or \
             equidistant (fisheye)",
            named.text()
        ))),
    }
}

/// A rectified camera, from its 3 x 4 projection matrix.
#[derive(Clone, Copy)]
pub(super) struct Projection {
    pub(super) camera: Camera,
    /// The x and y of the origin in the camera's frame, in the file's unit.
    pub(super) origin: [f64; 2],
}

impl Projection {
    pub(super) fn new(entry: &Entry, size: Option<Size>) -> Result<Self> {
        let [fx, skew, cx, x, below, fy, cy, y, last @ .., _] = entry.array::<12>()?;
        let camera = Camera::new(&[[fx, skew, cx], [below, fy, cy], last].into(), Distortion::None);
        let camera = sized(camera.map_err(|error| entry.blame(error))?, size);
        Ok(Self { camera, origin: [x / fx, y / fy] })
    }

    /// T from this camera to `right`. That lies along one axis; the other holds a residue at most.
    pub(super) fn offset_to(self, right: Self) -> [f64; 3] {
        let [x, y] = [0, 1].map(|axis| right.origin[axis] - self.origin[axis]);
        if y.abs() > x.abs() { [0.0, y, 0.0] } else { [x, 0.0, 0.0] }
    }
}

/// The metres in the unit that the options or the files state.
pub(super) fn stated_unit(keys: Keys, options: &CalibrationOptions) -> Result<Option<f64>> {
    if let Some(square) = options.square {
        ensure!(options.unit.is_none(), "`unit` and `square` both give the unit; keep one");
        ensure!(square > 0.0 && square <= 1.0, "`square` is in metres, up to 1, not {square}");
        return Ok(Some(square));
    }
    let parse = |entry: &Entry| entry.text().parse().map_err(|error| entry.blame(error));
    let unit = match options.unit {
        None => keys.find(&["unit", "units"])?.map(parse).transpose()?,
        given => given,
    };
    Ok(unit.map(LengthUnit::metres))
}

/// The metres in a length of 1, for a format whose unit is `usual`.
pub(super) fn metres(keys: Keys, options: &CalibrationOptions, usual: LengthUnit) -> Result<f64> {
    Ok(stated_unit(keys, options)?.unwrap_or(usual.metres()))
}

/// Refuses a baseline, in metres, that suggests another unit than its format's usual one.
pub(super) fn check_unit(baseline: f64, keys: Keys, options: &CalibrationOptions) -> Result<()> {
    const LIKELY: RangeInclusive<f64> = 0.002..=5.0;
    if LIKELY.contains(&baseline) || stated_unit(keys, options)?.is_some() {
        return Ok(());
    }
    Err(unreadable!(
        "in this format's usual unit the baseline is {} m, which is unlikely; set `unit` to mm, cm \
         or m, or add it to the file",
        baseline as f32
    ))
}
