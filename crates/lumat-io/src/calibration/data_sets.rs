//! The calibrations that come with rectified pictures: KITTI's, Middlebury's and libSGM's.

use lumat_core::{Result, unreadable};
use lumat_depth::{Camera, Distortion, StereoCalibration};

use super::keys::{Entry, Keys};
use super::parts::{Projection, camera, lens, metres, sized};
use super::{CalibrationOptions, LengthUnit};

/// OpenCV has P1 and P2 too, but no P0 or P3.
pub(super) fn is_kitti(keys: Keys) -> bool {
    keys.has(&["P0", "P3", "P_rect_00", "P_rect_01", "P_rect_02", "P_rect_03"])
}

fn kitti_names(number: u32) -> [String; 2] {
    [format!("P_rect_0{number}"), format!("P{number}")]
}

/// A camera as KITTI's rectified pictures have it.
pub(super) fn kitti_projection(keys: Keys, number: u32) -> Result<Projection> {
    let mut names = kitti_names(number);
    if keys.has(&["P0", "P1", "P2", "P3"]) {
        names.reverse();
    }
    let size = keys.find(&[format!("S_rect_0{number}")])?.map(Entry::size).transpose()?;
    let matrix = keys.require(&names, &format!("the projection of camera {number}"))?;
    Projection::new(matrix, size.or(keys.size()?))
}

pub(super) fn kitti(keys: Keys, options: &CalibrationOptions) -> Result<StereoCalibration> {
    // Cameras 0 and 1 are gray. The colour ones, 2 and 3, are those of most benchmarks.
    let has_color = keys.has(&kitti_names(2)) || keys.has(&kitti_names(3));
    let numbers = options.pair(if has_color { 2 } else { 0 })?;
    let [left, right] = [kitti_projection(keys, numbers[0])?, kitti_projection(keys, numbers[1])?];
    let scale = metres(keys, options, LengthUnit::Metres)?;
    let offset = left.offset_to(right).map(|it| it * scale);
    let raw_names = numbers.map(|it| ["K", "D", "S", "R_rect"].map(|key| format!("{key}_0{it}")));
    if !raw_names.as_flattened().iter().all(|name| keys.has(&[name])) {
        return StereoCalibration::rectified(left.camera, right.camera, -offset[0]);
    }
    let raw = |names: &[String; 4]| -> Result<_> {
        let [matrix, coefficients, size, rotation] =
            names.each_ref().map(|name| keys.require(&[name], "a part of a raw camera"));
        let distortion = lens(coefficients?, None, options)?;
        Ok((camera(matrix?, distortion, Some(size?.size()?))?, rotation?.list()?))
    };
    let [(first, first_turn), (second, second_turn)] = [raw(&raw_names[0])?, raw(&raw_names[1])?];
    let (rotations, rectified) = ([&first_turn, &second_turn], [left.camera, right.camera]);
    StereoCalibration::from_rectification([first, second], rotations, rectified, offset)
}

pub(super) fn is_middlebury(keys: Keys) -> bool {
    keys.has(&["cam0", "cam1", "doffs"])
}

pub(super) fn middlebury(keys: Keys, options: &CalibrationOptions) -> Result<StereoCalibration> {
    /// In pixels. The files have three decimals, and six digits at most.
    const ROUNDING: f64 = 0.05;
    let size = keys.size()?;
    let left =
        camera(keys.require(&["cam0"], "the left camera's matrix")?, Distortion::None, size)?;
    let [cx, cy] = left.principal_point();
    let doffs = keys.find(&["doffs"])?.map(Entry::number).transpose()?;
    let right = match doffs {
        Some(doffs) if !keys.has(&["cam1"]) => {
            Camera::pinhole(left.focal_lengths(), [cx + doffs, cy])?
        }
        _ => camera(keys.require(&["cam1"], "the right camera's matrix")?, Distortion::None, size)?,
    };
    let apart = right.principal_point()[0] - cx;
    if let Some(doffs) = doffs.filter(|doffs| (doffs - apart).abs() > ROUNDING) {
        return Err(unreadable!(
            "`doffs` is {doffs}, but the cx of `cam1` less that of `cam0` is {apart:.3}; make them agree"
        ));
    }
    let baseline = keys.require(&["baseline"], "the cameras' distance in millimetres")?;
    let millimetres = metres(keys, options, LengthUnit::Millimetres)?;
    let rig = StereoCalibration::rectified(left, right, baseline.number()? * millimetres)?;
    let hint = keys.find(&["ndisp"])?.map(Entry::counts).transpose()?;
    Ok(hint.into_iter().fold(rig, |rig, [count]| rig.with_disparities_hint(count)))
}

pub(super) fn is_libsgm(keys: Keys) -> bool {
    keys.has(&["FocalLengthX", "FocalLengthY", "CenterX"])
}

/// Its `Height` and `Tilt` place the rig above a road, and are left out.
pub(super) fn libsgm(keys: Keys, options: &CalibrationOptions) -> Result<StereoCalibration> {
    let number = |name| keys.require(&[name], "a key of libSGM's camera file")?.number();
    let focal = [number("FocalLengthX")?, number("FocalLengthY")?];
    let camera = Camera::pinhole(focal, [number("CenterX")?, number("CenterY")?])?;
    let camera = sized(camera, keys.prefixed_size()?);
    let baseline = number("BaseLine")? * metres(keys, options, LengthUnit::Metres)?;
    StereoCalibration::rectified(camera, camera, baseline)
}
