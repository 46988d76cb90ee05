//! What `print` gives for pyrealsense2's intrinsics, as users paste it into a file.

use super::keys::plain;

/// The text as YAML, if a line is like `depth: [ 640x480  p[320 240]  f[390 390]  None [0 0 0 0 0] ]`.
/// A printout of extrinsics is YAML as it is.
pub(super) fn as_yaml(text: &str) -> Option<String> {
    text.lines().any(|line| camera(line).is_some()).then(|| {
        Vec::from_iter(text.lines().map(|line| camera(line).unwrap_or_else(|| line.into())))
            .join("\n")
    })
}

fn camera(line: &str) -> Option<String> {
    let line = line.to_lowercase();
    let parts = Vec::from_iter(line.splitn(9, ['[', ']']).map(str::trim));
    let [label, size, centre, "f", focal, model, coefficients, ..] = parts[..] else { return None };
    let (width, height) = size.strip_suffix('p')?.trim().split_once('x')?;
    let ((ppx, ppy), (fx, fy)) = (centre.split_once(' ')?, focal.split_once(' ')?);
    let key = match plain(label) {
        label if label.contains("depth") => "depth_intrinsics",
        label if label.contains("colo") || label.contains("rgb") => "color_intrinsics",
        _ => "intrinsics",
    };
    Some(format!(
        "{key}: {{width: {width}, height: {height}, ppx: {ppx}, ppy: {ppy}, fx: {fx}, fy: {fy}, \
         model: {model}, coeffs: [{coefficients}]}}"
    ))
}
