//! Flow files, as the data sets write them.

use std::path::Path;

use lumat_core::{Color, Image, ImageView, Result, SampleType, ensure, invalid};
use lumat_imgproc::{Convert, convert};
use lumat_vision::{FlowFromKitti, FlowToKitti, flow_from_kitti, flow_to_kitti};

use crate::codec::flo::{LONGEST, or_unknown};
use crate::{FileFormat, ReadOptions, imread_with, imwrite};

/// Reads flow into a host image of two f32 channels, with NaN where it is unknown.
///
/// The file is Middlebury's `.flo`, KITTI's 16-bit PNG, or such an image in `.npy` or TIFF.
pub fn read_flow(path: impl AsRef<Path>) -> Result<Image> {
    read_flow_with(path, &ReadOptions::default())
}

/// Like [`read_flow`], with options.
pub fn read_flow_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Image> {
    let (stored, name) = (imread_with(&path, options)?, path.as_ref().display());
    if stored.channels() != 2 || !stored.sample().is_float() {
        return flow_from_kitti(&stored, &FlowFromKitti::default()).map_err(|it| it.context(name));
    }
    let mut flow = convert(
        stored.view().with_color(Color::None)?,
        &Convert::default().r#type(SampleType::F32),
    )?;
    for pair in flow.rows_mut::<f32>()?.flat_map(|row| row.as_chunks_mut().0) {
        *pair = or_unknown(*pair, f32::NAN);
    }
    Ok(flow)
}

/// Writes flow, from any device, as `.flo`, KITTI's `.png`, `.npy` or `.tiff`.
///
/// PNG holds 64ths of a pixel, and is refused if a flow reaches 512 pixels. The file appears whole or
/// not at all.
pub fn write_flow<'a>(path: impl AsRef<Path>, flow: impl Into<ImageView<'a>>) -> Result<()> {
    let (path, flow) = (path.as_ref(), flow.into());
    let name = path.display();
    ensure!(
        (flow.channels(), flow.sample()) == (2, SampleType::F32),
        "{name}: flow is two channels of f32, not {}",
        flow.format()
    );
    match FileFormat::from_path(path) {
        Ok(FileFormat::Flo | FileFormat::Npy | FileFormat::Tiff) => imwrite(path, flow),
        Ok(FileFormat::Png) => {
            let is_too_long =
                |it: &f32| it.abs() <= LONGEST && !(-32768.0..32767.5).contains(&(it * 64.0));
            if let Some(part) = flow.to_vec()?.into_iter().find(is_too_long) {
                return Err(invalid!(
                    "{name}: a KITTI PNG holds under 512 pixels, and one flow has {part}; write .flo"
                ));
            }
            imwrite(path, &flow_to_kitti(flow, &FlowToKitti::default())?)
        }
        _ => Err(invalid!("{name}: flow is written as .flo, .png, .npy or .tiff")),
    }
}
