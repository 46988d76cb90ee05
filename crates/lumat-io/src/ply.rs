//! Point clouds as binary PLY.

use std::path::Path;

use lumat_core::{Color, Device, ImageView, Result, SampleType, ensure};
use lumat_imgproc::{Convert, ConvertColor, color, convert};

use crate::input::io_error;
use crate::output::replace_file;

/// Writes points, three channels of f32 from any device, as a binary PLY file.
///
/// A vertex is `x y z` as floats and, with `colors`, `red green blue` as bytes. Vertices come in the
/// order of the pixels, without those that are not finite. `colors` has the points' size, and is u8,
/// u16, or floats from 0 to 1, in any colour that converts to RGB. The file appears whole or not at all.
pub fn write_ply<'a>(
    path: impl AsRef<Path>,
    points: impl Into<ImageView<'a>>,
    colors: Option<ImageView<'_>>,
) -> Result<()> {
    write(path.as_ref(), points.into(), colors).map_err(|it| it.context(path.as_ref().display()))
}

fn write(path: &Path, points: ImageView<'_>, colors: Option<ImageView<'_>>) -> Result<()> {
    let is_ply = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ply"));
    ensure!(is_ply, "a point cloud is written as .ply");
    ensure!(
        points.channels() == 3 && points.sample() == SampleType::F32,
        "points are three channels of f32, not {}; `disparity_to_points` makes them",
        points.format()
    );
    if let Some(colors) = colors {
        let (size, other) = (points.size(), colors.size());
        ensure!(
            size == other,
            "the points are {size}, and their colours {other}; give one for each"
        );
    }
    let colors = colors.map(rgb_bytes).transpose()?;
    let coordinates = points.to_vec::<f32>()?;
    let points = coordinates.as_chunks::<3>().0.iter().enumerate();
    let present = points.filter(|(_, point)| point.iter().all(|it| it.is_finite()));
    let mut header = "ply\nformat binary_little_endian 1.0\n".to_owned();
    header += &format!("element vertex {}\n", present.clone().count());
    header += "property float x\nproperty float y\nproperty float z\n";
    if colors.is_some() {
        header += "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    }
    header += "end_header\n";
    replace_file(path, &|sink| {
        sink.write_all(header.as_bytes()).map_err(io_error)?;
        for (index, point) in present.clone() {
            sink.write_all(point.map(f32::to_le_bytes).as_flattened()).map_err(io_error)?;
            if let Some(colors) = &colors {
                sink.write_all(&colors[3 * index..][..3]).map_err(io_error)?;
            }
        }
        Ok(())
    })
}

fn rgb_bytes(colors: ImageView<'_>) -> Result<Vec<u8>> {
    let rgb = color(&colors.to(Device::Cpu)?, &ConvertColor::default().to(Color::Rgb))?;
    let scale = 255.0 / rgb.sample().full_scale();
    convert(&rgb, &Convert::default().r#type(SampleType::U8).scale(scale))?.to_vec()
}
