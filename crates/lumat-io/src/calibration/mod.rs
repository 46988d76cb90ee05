//! Calibration files. Their content decides the format, whatever they are called.

mod data_sets;
mod enumeration;
mod kalibr;
mod keys;
mod opencv;
mod parts;
mod pasted;
mod rgbd;
mod single;
mod syntax;

use std::path::Path;

use keys::{Keys, read_entries};
use lumat_core::{Error, Result, ensure, invalid, unreadable};
use lumat_depth::{Camera, LensModel, StereoCalibration};
pub use rgbd::{RgbdCalibrationOptions, read_rgbd_calibration};
use single::CameraFile;

/// Two cameras and what joins them take three.
const MAX_FILES: usize = 8;

lumat_core::choices! {
    /// The unit of a calibration's lengths.
    pub enum LengthUnit {
        /// Metres.
        Metres = "m",
        /// Centimetres.
        Centimetres = "cm",
        /// Millimetres.
        Millimetres = "mm",
    }
}

impl LengthUnit {
    fn metres(self) -> f64 {
        match self {
            Self::Metres => 1.0,
            Self::Centimetres => 0.01,
            Self::Millimetres => 0.001,
        }
    }
}

lumat_core::options! {
    /// What a calibration file may leave open. Each overrides what the file says or implies.
    pub struct CalibrationOptions {
        /// The unit of the baseline. OpenCV's files need it if their baseline is 1 or more.
        unit: Option<LengthUnit> = None,
        /// The side of the chessboard's squares in metres, if the calibration took it as 1.
        square: Option<f64> = None,
        /// The lens model. OpenCV's files need it if they have four coefficients.
        model: Option<LensModel> = None,
        /// The number of the camera to read, or of a pair's left one: KITTI's or Kalibr's own number,
        /// and elsewhere 0 for left and 1 for right. KITTI's pair starts at 2 unless this is set.
        camera: Option<u32> = None,
        /// KITTI's or Kalibr's number of the right camera, if it is not the one after `camera`.
        right_camera: Option<u32> = None,
    }
}

impl CalibrationOptions {
    fn pair(&self, usual_left: u32) -> Result<[u32; 2]> {
        let left = self.camera.unwrap_or(usual_left);
        let right = self.right_camera.unwrap_or(left.saturating_add(1));
        ensure!(left != right, "`camera` and `right_camera` are both {left}; a pair needs two");
        Ok([left, right])
    }
}

/// Reads a stereo rig from one or more files, in any order. Its lengths become metres.
///
/// It reads OpenCV's YAML and XML, ROS's `left.yaml` and `right.yaml`, Kalibr's `camchain.yaml`,
/// KITTI's and Middlebury's text, and libSGM's XML. What a file leaves ambiguous is an error, which
/// names the option that settles it. A file has at most 4 MiB.
pub fn read_stereo_calibration(
    paths: &[impl AsRef<Path>],
    options: &CalibrationOptions,
) -> Result<StereoCalibration> {
    with_files(&paths.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &|keys, singles| {
        let rig = rig(keys, singles, options)?;
        parts::check_unit(rig.baseline(), keys, options).map(|()| rig)
    })
}

/// Calls `interpret` with the keys of all files, and with those files that hold one camera.
fn with_files<T>(
    paths: &[&Path],
    interpret: &dyn Fn(Keys, &[CameraFile]) -> Result<T>,
) -> Result<T> {
    let count = paths.len();
    ensure!(
        (1..=MAX_FILES).contains(&count),
        "a calibration has 1 to {MAX_FILES} files, not {count}"
    );
    let read = |path: &&Path| read_entries(path).map_err(|error| error.context(path.display()));
    let files = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
    let each = paths.iter().zip(files.chunks(1)).map(|(path, file)| CameraFile(path, Keys(file)));
    let singles: Vec<_> = each.filter(|file| file.1.has(single::MATRIX)).collect();
    let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    interpret(Keys(&files), &singles).map_err(|error| error.context(names.join(", ")))
}

fn rig(
    keys: Keys,
    singles: &[CameraFile],
    options: &CalibrationOptions,
) -> Result<StereoCalibration> {
    if data_sets::is_kitti(keys) {
        return data_sets::kitti(keys, options);
    } else if kalibr::count(keys) > 0 {
        return kalibr::stereo(keys, options);
    }
    ensure!(
        options.pair(0)? == [0, 1],
        "`camera` and `right_camera` choose a pair in KITTI's and Kalibr's files only; leave them unset"
    );
    match *singles {
        _ if data_sets::is_middlebury(keys) => data_sets::middlebury(keys, options),
        _ if data_sets::is_libsgm(keys) => data_sets::libsgm(keys, options),
        _ if opencv::has_cameras(keys) => opencv::stereo(keys, options),
        [first, second] => single::stereo([first, second], keys, options),
        [] if opencv::has_pose(keys) => opencv::stereo(keys, options),
        [] => Err(unknown()),
        [_] => Err(unreadable!(
            "this is one camera, and a stereo rig has two; also give the other's file, as with ROS's \
             left.yaml and right.yaml"
        )),
        _ => Err(unreadable!("these are {} cameras; give the files of two", singles.len())),
    }
}

/// Reads one camera from a file of any format that [`read_stereo_calibration`] knows. Where the file
/// has several, the options' `camera` chooses. KITTI's is that of its rectified pictures.
pub fn read_camera(path: impl AsRef<Path>, options: &CalibrationOptions) -> Result<Camera> {
    let path = path.as_ref();
    (read_entries(path).and_then(|entries| camera(Keys(&[entries]), options)))
        .map_err(|error| error.context(path.display()))
}

fn camera(keys: Keys, options: &CalibrationOptions) -> Result<Camera> {
    let chosen = |count: u32| {
        let number = options.camera.or((count == 1).then_some(0)).filter(|&it| it < count);
        number.ok_or_else(|| {
            invalid!("it has {count} camera(s); set `camera` to one from 0 (left) to {}", count - 1)
        })
    };
    if data_sets::is_kitti(keys) {
        Ok(data_sets::kitti_projection(keys, chosen(4)?)?.camera)
    } else if let count @ 1.. = kalibr::count(keys) {
        kalibr::camera_at(keys, chosen(count)?, options)
    } else if data_sets::is_middlebury(keys) {
        let rig = data_sets::middlebury(keys, options)?;
        Ok([rig.left(), rig.right()][chosen(2)? as usize])
    } else if data_sets::is_libsgm(keys) {
        Ok(data_sets::libsgm(keys, options)?.left())
    } else if keys.has(single::MATRIX) {
        chosen(1).and_then(|_| single::only_camera(keys, options))
    } else if opencv::has_cameras(keys) {
        opencv::camera_at(keys, chosen(2)? as usize, options)
    } else {
        Err(unknown())
    }
}

fn unknown() -> Error {
    unreadable!(
        "no camera was found. Expected are the keys of OpenCV (M1, D1, M2, D2, R, T), ROS \
         (camera_matrix), Kalibr (cam0), KITTI (P_rect_02 or P2), Middlebury (cam0) or libSGM \
         (FocalLengthX)"
    )
}
