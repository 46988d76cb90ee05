//! A file for each camera: ROS's `camera_info`, and OpenCV's calibration of one camera.

use std::path::Path;

use lumat_core::{Result, unreadable};
use lumat_depth::{Camera, StereoCalibration};

use super::keys::Keys;
use super::parts::{Projection, camera, lens, metres};
use super::{CalibrationOptions, LengthUnit, opencv};

pub(super) const MATRIX: &[&str] = &["camera_matrix", "K", "M", "mtx", "intrinsic"];
pub(super) const MODEL: &[&str] = &["distortion_model", "fisheye_model"];
const COEFFICIENTS: &[&str] =
    &["distortion_coefficients", "D", "dist", "dist_coeffs", "dist_coeff", "distortion"];
const PROJECTION: &[&str] = &["projection_matrix", "P"];

/// A file that holds one camera.
#[derive(Clone, Copy)]
pub(super) struct CameraFile<'a>(pub &'a Path, pub Keys<'a>);

pub(super) fn only_camera(keys: Keys, options: &CalibrationOptions) -> Result<Camera> {
    let coefficients = keys.require(COEFFICIENTS, "the lens's distortion")?;
    let distortion = lens(coefficients, keys.find(MODEL)?, options)?;
    camera(keys.require(MATRIX, "the camera matrix")?, distortion, keys.size()?)
}

impl CameraFile<'_> {
    pub(super) fn read<T>(self, read: impl Fn(Keys) -> Result<T>) -> Result<T> {
        read(self.1)
            .map_err(|error| error.context(self.0.file_name().unwrap_or_default().display()))
    }

    /// Whether its name says left, if it names one side.
    fn is_left(self) -> Option<bool> {
        let name = self.0.file_name()?.to_string_lossy().to_lowercase();
        (name.contains("left") != name.contains("right")).then(|| name.contains("left"))
    }
}

/// `all` has the keys of the two files, and of any that joins their cameras.
pub(super) fn stereo(
    files: [CameraFile; 2],
    all: Keys,
    options: &CalibrationOptions,
) -> Result<StereoCalibration> {
    if files.iter().any(|file| file.1.has(PROJECTION)) {
        return ros(files, metres(all, options, LengthUnit::Metres)?, options);
    }
    let [left, right] = match files.map(CameraFile::is_left) {
        [Some(true), Some(false)] => files,
        [Some(false), Some(true)] => [files[1], files[0]],
        _ => {
            return Err(unreadable!(
                "nothing says which camera is the left one; put `left` and `right` in the files' names"
            ));
        }
    }
    .map(|file| file.read(|keys| only_camera(keys, options)));
    opencv::with_pose([left?, right?], all, options)
}

fn ros(
    files: [CameraFile; 2],
    scale: f64,
    options: &CalibrationOptions,
) -> Result<StereoCalibration> {
    let read = |keys: Keys| {
        let rotation = keys.require(&["rectification_matrix", "R"], "the rectifying rotation")?;
        let projection = keys.require(PROJECTION, "the rectified camera")?;
        Ok((
            only_camera(keys, options)?,
            rotation.list()?,
            Projection::new(projection, keys.size()?)?,
        ))
    };
    let mut sides = [files[0].read(read)?, files[1].read(read)?];
    // The projection of the second camera of a pair holds the baseline, and that of the first holds 0.
    match sides.each_ref().map(|(.., projection)| projection.origin == [0.0; 2]) {
        [true, false] => {}
        [false, true] => sides.reverse(),
        [true, true] => {
            return Err(unreadable!(
                "neither `projection_matrix` has a baseline in its last column, so both are left or \
                 single cameras; give left.yaml and right.yaml of one stereo calibration"
            ));
        }
        [false, false] => {
            return Err(unreadable!(
                "each `projection_matrix` has a baseline in its last column, so neither camera is the \
                 left one; give left.yaml and right.yaml of one stereo calibration"
            ));
        }
    }
    let [(left, first_turn, first), (right, second_turn, second)] = sides;
    let offset = first.offset_to(second).map(|it| it * scale);
    let (rotations, rectified) = ([&first_turn, &second_turn], [first.camera, second.camera]);
    StereoCalibration::from_rectification([left, right], rotations, rectified, offset)
}
