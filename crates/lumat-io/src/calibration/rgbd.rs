//! The calibration of a depth camera and its colour camera.

use std::array::from_fn;
use std::path::Path;

use lumat_core::{Result, Size, invalid, options, unreadable};
use lumat_depth::{AlignTo, Camera, Distortion, LensModel, RgbdCalibration};

use super::keys::{Entry, Keys, plain};
use super::parts::lens_model;
use super::single::{self, CameraFile};
use super::{CalibrationOptions, with_files};

type Rows = [[f64; 3]; 3];

/// The numbers of librealsense's `rs2_distortion`, from 1.
const NUMBERED_MODELS: [LensModel; 5] = [
    LensModel::ModifiedBrownConrady,
    LensModel::InverseBrownConrady,
    LensModel::FTheta,
    LensModel::BrownConrady,
    LensModel::Fisheye,
];

options! {
    /// What the calibration of an RGB-D camera may leave open.
    pub struct RgbdCalibrationOptions {
        /// The size of the depth frames, which picks a mode where the file lists several.
        depth_size: Option<Size> = None,
        /// The size of the colour frames, likewise.
        color_size: Option<Size> = None,
        /// The metres in one count of depth. Unset, it is the file's `depth_scale`, or else 0.001.
        unit: Option<f64> = None,
        /// Reads this camera alone: `color` for depth that is aligned already, or `depth` where there is
        /// no colour.
        only: Option<AlignTo> = None,
    }
}

/// Reads an RGB-D camera from one or more files, in any order. A file has at most 4 MiB.
///
/// It reads JSON or YAML with `depth_intrinsics`, `color_intrinsics` and `depth_to_color`; the printout
/// of `rs-enumerate-devices -c`; ROS's `camera_info` of each camera with the `Extrinsics` message; what
/// pyrealsense2 prints; and Open3D's JSON. One camera alone means that the depth is aligned already.
pub fn read_rgbd_calibration(
    paths: &[impl AsRef<Path>],
    options: &RgbdCalibrationOptions,
) -> Result<RgbdCalibration> {
    let paths: Vec<_> = paths.iter().map(AsRef::as_ref).collect();
    with_files(&paths, &|keys, singles| calibration(keys, singles, options))
}

fn calibration(
    keys: Keys,
    singles: &[CameraFile],
    options: &RgbdCalibrationOptions,
) -> Result<RgbdCalibration> {
    let stated = keys.find(&["depth_scale", "depth_units"])?.map(Entry::number).transpose()?;
    // Open3D states the counts in a metre, and librealsense the metres in a count.
    let stated = stated.map(|scale| if scale > 1.0 { 1.0 / scale } else { scale });
    let unit = options.unit.or(stated).unwrap_or(0.001);

    let is_printout = keys.has(&["depth.mode", "color.mode"]);
    let camera = |side: AlignTo| match side {
        _ if !is_printout => listed_camera(keys, singles, side),
        AlignTo::Depth => mode(keys, side, options.depth_size),
        _ => mode(keys, side, options.color_size),
    };
    let (depth, color) = match options.only {
        Some(side) => (None, camera(side)?),
        None => (camera(AlignTo::Depth)?, camera(AlignTo::Color)?),
    };
    let (Some(depth), Some(color)) = (depth, color) else {
        let only = depth.or(color).map_or_else(|| unnamed_camera(keys, singles), Ok)?;
        let has_pose = keys.has(&["rotation"]) || keys.all_under("depth_to_color").next().is_some();
        if has_pose && options.only.is_none() {
            return Err(unreadable!(
                "it joins two cameras, and only one was found; name them `depth_intrinsics` and \
                 `color_intrinsics`, or also give the other's file"
            ));
        }
        return RgbdCalibration::aligned(only, unit);
    };
    let (rotation, translation) = pose(keys)?;
    RgbdCalibration::new(depth, color, &rotation.into(), &translation.into(), unit)
}

/// The camera of the printout's mode that has `size`.
fn mode(keys: Keys, side: AlignTo, size: Option<Size>) -> Result<Option<Camera>> {
    let mut sizes =
        keys.all(&[format!("{side}.mode")]).map(Entry::size).collect::<Result<Vec<_>>>()?;
    sizes.sort_by_key(|size| (size.width, size.height));
    sizes.dedup();
    let list = || Vec::from_iter(sizes.iter().take(20).map(Size::to_string)).join(", ");
    let size = match (size, &sizes[..]) {
        (_, []) => return Ok(None),
        (None, &[only]) => only,
        (Some(size), _) if sizes.contains(&size) => size,
        (Some(size), _) => {
            return Err(invalid!("it has no {side} mode of {size}, only {}", list()));
        }
        (None, _) => return Err(invalid!("set `{side}_size` to one of its modes: {}", list())),
    };
    intrinsics(keys, &format!("{side}.{size}.")).map(Some)
}

/// The camera that the files name as this side's, if there is one.
fn listed_camera(keys: Keys, singles: &[CameraFile], side: AlignTo) -> Result<Option<Camera>> {
    let prefix = format!("{side}_intrinsics.");
    if keys.all_under(&prefix).next().is_some() {
        return intrinsics(keys, &prefix).map(Some);
    }
    let &[first, second] = singles else { return Ok(None) };
    let file = match (is_depth(first)?, is_depth(second)?) {
        (is_first, is_second) if is_first == is_second => {
            return Err(unreadable!(
                "nothing says which camera is the depth camera; put `depth` in the name of its file \
                 alone"
            ));
        }
        (is_first, _) if is_first == (side == AlignTo::Depth) => first,
        _ => second,
    };
    file.read(|keys| single::only_camera(keys, &CalibrationOptions::default())).map(Some)
}

fn is_depth(CameraFile(path, keys): CameraFile) -> Result<bool> {
    let frame = keys.find(&["header.frame_id"])?.map_or("", Entry::text);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok([frame, &name].iter().any(|it| plain(it).contains("depth")))
}

fn unnamed_camera(keys: Keys, singles: &[CameraFile]) -> Result<Camera> {
    if let Some(matrix) = keys.find(&["intrinsic_matrix"])? {
        let camera = Camera::new(&transposed(rows(matrix)?).into(), Distortion::None);
        Ok(super::parts::sized(camera.map_err(|error| matrix.blame(error))?, keys.size()?))
    } else if let [only] = singles {
        single::only_camera(only.1, &CalibrationOptions::default())
    } else if let Some(prefix) =
        ["", "intrinsics."].iter().find(|it| keys.has(&[format!("{it}fx")]))
    {
        intrinsics(keys, prefix)
    } else {
        Err(unreadable!(
            "no RGB-D camera was found. Expected are `depth_intrinsics` and `color_intrinsics`, the \
             printout of `rs-enumerate-devices -c`, ROS's camera_info of one or two cameras, or \
             Open3D's `intrinsic_matrix`"
        ))
    }
}

/// A camera with the fields of librealsense's `rs2_intrinsics`.
fn intrinsics(keys: Keys, prefix: &str) -> Result<Camera> {
    let named = |names: &[&str]| Vec::from_iter(names.iter().map(|it| format!("{prefix}{it}")));
    let number = |names: &[&str], what: &str| keys.require(&named(names), what)?.number();
    let side = |name: &str| keys.require(&named(&[name]), "a side of the image")?.counts::<1>();
    let (fx, fy) = (number(&["fx"], "a focal length")?, number(&["fy"], "a focal length")?);
    let cx = number(&["ppx", "cx"], "the principal point")?;
    let cy = number(&["ppy", "cy"], "the principal point")?;
    let size = Size::new(side("width")?[0] as usize, side("height")?[0] as usize);

    let model = match keys.find(&named(&["model", "distortion"]))? {
        None => Some(LensModel::BrownConrady),
        Some(name) => match plain(name.text()).trim_start_matches("distortion") {
            "none" | "0" => None,
            number @ ("1" | "2" | "3" | "4" | "5") => {
                Some(NUMBERED_MODELS[usize::from(number.as_bytes()[0] - b'1')])
            }
            _ => Some(lens_model(name)?),
        },
    };
    let distortion = match (model, keys.find(&named(&["coeffs"]))?) {
        (Some(model), Some(entry)) => {
            Distortion::new(model, &entry.numbers()?).map_err(|error| entry.blame(error))?
        }
        (Some(LensModel::Fisheye | LensModel::FTheta), None) => {
            return Err(unreadable!("`{prefix}coeffs` is missing, and this lens model needs it"));
        }
        _ => Distortion::None,
    };
    let matrix = [[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]];
    Ok(Camera::new(&matrix.into(), distortion)?.with_size(size))
}

/// R and t, from the depth camera to the colour camera.
fn pose(keys: Keys) -> Result<(Rows, [f64; 3])> {
    let translation = |prefix: &str| {
        let names = ["translation_m", "translation", "translation_vector"];
        keys.require(&names.map(|it| format!("{prefix}{it}")), "the cameras' offset")?.array::<3>()
    };
    let by_rows = ["depth_to_color.rotation_row_major", "depth_to_color.rotation_matrix"];
    if let Some(entry) = keys.find(&by_rows)? {
        Ok((rows(entry)?, translation("depth_to_color.")?))
    } else if let Some(entry) = keys.find(&["depth_to_color.rotation_column_major"])? {
        Ok((transposed(rows(entry)?), translation("depth_to_color.")?))
    } else if let Some(entry) = keys.find(&["color_to_depth.rotation_matrix"])? {
        let (back, shift) = (transposed(rows(entry)?), translation("color_to_depth.")?);
        Ok((back, back.map(|row| -(0..3).map(|it| row[it] * shift[it]).sum::<f64>())))
    } else if let Some(entry) = keys.find(&["rotation"])? {
        // ROS's Extrinsics message has librealsense's order.
        Ok((transposed(rows(entry)?), translation("")?))
    } else {
        Err(unreadable!(
            "there are two cameras, and nothing joins them; add `depth_to_color` with \
             `rotation_column_major` (librealsense's order) or `rotation_row_major`, and \
             `translation_m`; or also give the file with the extrinsics"
        ))
    }
}

fn rows(entry: &Entry) -> Result<Rows> {
    entry.array::<9>().map(bytemuck::cast)
}

fn transposed(rows: Rows) -> Rows {
    from_fn(|column| rows.map(|row| row[column]))
}
