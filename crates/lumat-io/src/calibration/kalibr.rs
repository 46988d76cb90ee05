//! Kalibr's `camchain.yaml`.

use lumat_core::{Result, ensure, unreadable};
use lumat_depth::{Camera, Distortion, StereoCalibration};

use super::keys::Keys;
use super::parts::{lens, metres};
use super::{CalibrationOptions, LengthUnit};

/// A rigid motion, as a 4 x 4 matrix row after row.
type Pose = [f64; 16];

/// How many cameras the chain has.
pub(super) fn count(keys: Keys) -> u32 {
    const MOST: u32 = 64;
    let has = |number: &u32| {
        keys.has(&["intrinsics", "camera_model"].map(|key| format!("cam{number}.{key}")))
    };
    (0..MOST).take_while(has).count() as u32
}

pub(super) fn camera_at(keys: Keys, number: u32, options: &CalibrationOptions) -> Result<Camera> {
    let name = |key: &str| [format!("cam{number}.{key}")];
    if let Some(model) = keys.find(&name("camera_model"))?
        && !model.text().eq_ignore_ascii_case("pinhole")
    {
        return Err(model.blame(unreadable!(
            "`{:.40}` is not supported; calibrate with pinhole-radtan or pinhole-equi",
            model.text()
        )));
    }
    let intrinsics = keys.require(&name("intrinsics"), "which is fu, fv, pu and pv")?;
    let model = keys.find(&name("distortion_model"))?;
    let distortion = match model {
        Some(model) if model.text().eq_ignore_ascii_case("none") => Distortion::None,
        _ => lens(keys.require(&name("distortion_coeffs"), "the distortion")?, model, options)?,
    };
    let [fx, fy, cx, cy] = intrinsics.array()?;
    let camera = Camera::new(&[[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]].into(), distortion);
    let size = keys.require(&name("resolution"), "the image size")?.size()?;
    Ok(camera.map_err(|error| intrinsics.blame(error))?.with_size(size))
}

pub(super) fn stereo(keys: Keys, options: &CalibrationOptions) -> Result<StereoCalibration> {
    let count = count(keys);
    ensure!(
        count <= 2 || options.camera.is_some(),
        "the chain has {count} cameras; choose two by setting `camera` and `right_camera`"
    );
    let [left, right] = options.pair(0)?;
    let cameras = [camera_at(keys, left, options)?, camera_at(keys, right, options)?];
    // Each link leads from the camera before it to its own.
    let mut pose: Pose = std::array::from_fn(|index| f64::from(index % 5 == 0));
    for number in left.min(right) + 1..=left.max(right) {
        let link = keys.require(&[format!("cam{number}.T_cn_cnm1")], "the camera's pose")?;
        pose = product(link.array()?, pose);
    }
    let pose = if left < right { pose } else { inverse(pose) };
    let scale = metres(keys, options, LengthUnit::Metres)?;
    let rotation = [0, 4, 8].map(|row| [pose[row], pose[row + 1], pose[row + 2]]);
    let translation = [3, 7, 11].map(|index| pose[index] * scale);
    StereoCalibration::new(cameras[0], cameras[1], &rotation.into(), &translation.into())
}

fn product(second: Pose, first: Pose) -> Pose {
    std::array::from_fn(|at| {
        (0..4).map(|it| second[at / 4 * 4 + it] * first[4 * it + at % 4]).sum()
    })
}

fn inverse(pose: Pose) -> Pose {
    std::array::from_fn(|at| match (at / 4, at % 4) {
        (3, _) => pose[at],
        (row, 3) => -(0..3).map(|it| pose[4 * it + row] * pose[4 * it + 3]).sum::<f64>(),
        (row, column) => pose[4 * column + row],
    })
}
