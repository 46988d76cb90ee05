//! What programs write with OpenCV's `FileStorage`, under the names that they commonly choose.

use lumat_core::{Result, unreadable};
use lumat_depth::{Camera, StereoCalibration};

use super::keys::Keys;
use super::parts::{Projection, camera, lens, stated_unit};
use super::{CalibrationOptions, single};

const SIDES: [&str; 2] = ["left", "right"];
const MATRIX: &[&str] = &["M", "K", "camera_matrix", "mtx", "intrinsic", "intrinsics"];
const COEFFICIENTS: &[&str] =
    &["D", "dist", "dist_coeffs", "distortion", "distortion_coefficients"];
const ROTATION: &[&str] = &["R", "rot", "rotation", "rotation_matrix"];
const TRANSLATION: &[&str] = &["T", "trans", "translation", "translation_vector"];
const RECTIFYING: &[&str] = &["R", "rectification_matrix"];
const PROJECTION: &[&str] = &["P", "projection_matrix"];

/// `M1`, `M_l`, `M_left` and `left_M`, for each stem.
fn names(stems: &[&str], side: usize) -> Vec<String> {
    let (number, word) = (side + 1, SIDES[side]);
    let forms = |stem| {
        let ends = [&number.to_string(), &word[..1], word].map(|end| format!("{stem}{end}"));
        ends.into_iter().chain([format!("{word}{stem}")])
    };
    stems.iter().flat_map(forms).collect()
}

pub(super) fn has_cameras(keys: Keys) -> bool {
    (0..2).any(|side| keys.has(&names(MATRIX, side)))
}

pub(super) fn has_pose(keys: Keys) -> bool {
    keys.has(ROTATION) || keys.has(TRANSLATION) || keys.has(&names(PROJECTION, 1))
}

pub(super) fn camera_at(keys: Keys, side: usize, options: &CalibrationOptions) -> Result<Camera> {
    let word = SIDES[side];
    let what = format!("the {word} camera's matrix (rectified pictures need P1 and P2 alone)");
    let matrix = keys.require(&names(MATRIX, side), &what)?;
    let coefficients =
        keys.require(&names(COEFFICIENTS, side), &format!("the {word} camera's distortion"))?;
    camera(matrix, lens(coefficients, keys.find(single::MODEL)?, options)?, keys.size()?)
}

pub(super) fn stereo(keys: Keys, options: &CalibrationOptions) -> Result<StereoCalibration> {
    if has_cameras(keys) || keys.has(ROTATION) || keys.has(&names(RECTIFYING, 0)) {
        let cameras = [camera_at(keys, 0, options)?, camera_at(keys, 1, options)?];
        return with_pose(cameras, keys, options);
    }
    // Nothing but projections: the pictures are rectified already.
    let [left, right] = projections(keys)?;
    let offset = in_metres(left.offset_to(right), keys, options)?;
    let (cameras, unturned) = ([left.camera, right.camera], [0.0; 3].into());
    StereoCalibration::from_rectification(cameras, [&unturned; 2], cameras, offset)
}

/// Joins cameras by R and T, or by the rectification, or by both.
pub(super) fn with_pose(
    cameras @ [left, right]: [Camera; 2],
    keys: Keys,
    options: &CalibrationOptions,
) -> Result<StereoCalibration> {
    let rotation = |side| keys.require(&names(RECTIFYING, side), "a rectifying rotation")?.list();
    let is_given = |stems| (0..2).all(|side| keys.has(&names(stems, side)));
    let own = match is_given(RECTIFYING) && is_given(PROJECTION) {
        true => Some(([rotation(0)?, rotation(1)?], projections(keys)?)),
        false => None,
    };
    let own = own.as_ref().map(|(rotations, projections)| (rotations.each_ref(), *projections));
    if let Some((rotations, [first, second])) = own
        && !(keys.has(ROTATION) && keys.has(TRANSLATION))
    {
        let offset = in_metres(first.offset_to(second), keys, options)?;
        let rectified = [first.camera, second.camera];
        return StereoCalibration::from_rectification(cameras, rotations, rectified, offset);
    }
    let rotation = keys.require(ROTATION, "the rotation between the cameras")?.list()?;
    let translation = keys.require(TRANSLATION, "the translation between the cameras")?.array()?;
    let translation = in_metres(translation, keys, options)?;
    let rig = StereoCalibration::new(left, right, &rotation, &translation.into())?;
    match own {
        Some((rotations, rectified)) => {
            rig.with_rectification(rotations, rectified.map(|it| it.camera))
        }
        None => Ok(rig),
    }
}

fn projections(keys: Keys) -> Result<[Projection; 2]> {
    let projection = |side| {
        Projection::new(
            keys.require(&names(PROJECTION, side), "a projection matrix")?,
            keys.size()?,
        )
    };
    Ok([projection(0)?, projection(1)?])
}

/// OpenCV's lengths are in whatever the chessboard's squares were given in. No rig is narrower than
/// a centimetre, so less than 1 is metres; but 12 could be millimetres, centimetres or squares.
fn in_metres(vector: [f64; 3], keys: Keys, options: &CalibrationOptions) -> Result<[f64; 3]> {
    let baseline = vector.iter().map(|it| it * it).sum::<f64>().sqrt();
    let unit = stated_unit(keys, options)?.or((baseline < 1.0).then_some(1.0));
    let unit = unit.ok_or_else(|| {
        unreadable!(
            "the baseline is {baseline:.2}, and the file does not say in which unit (millimetres, \
             centimetres or metres); set `unit` to mm, cm or m, or add it to the file. If the \
             calibration took a square as 1, set `square` to its side in metres"
        )
    })?;
    Ok(vector.map(|it| it * unit))
}
