//! `lumat sample`.

use std::fs;
use std::path::{Path, PathBuf};

use lumat::{FileFormat, Result, Size};
use lumat_core::ensure;

use crate::console::io_error;
use crate::picture::{SAMPLE_SIZE, STEREO_SIZE};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The file to write, whose extension picks the format. With --stereo, a folder.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The picture's size [default: 1920x1080; with --stereo, 640x360]
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// Write the stereo pair, as left.png, right.png, truth.pfm and calib.txt.
    #[arg(long)]
    stereo: bool,
}

pub(crate) fn main(arguments: &Arguments) -> Result<()> {
    let Arguments { output, size, stereo } = arguments;
    if *stereo {
        return write_pair(output, size.unwrap_or(STEREO_SIZE));
    }
    FileFormat::from_path(output)?;
    lumat::imwrite(output, &lumat::sample_picture(size.unwrap_or(SAMPLE_SIZE))?)
}

fn write_pair(folder: &Path, size: Size) -> Result<()> {
    ensure!(
        folder.is_dir() || FileFormat::from_path(folder).is_err(),
        "the pair is four files, so -o takes a folder, not the file {}",
        folder.display()
    );
    let (left, right, truth) = lumat::sample_stereo_pair(size)?;
    fs::create_dir_all(folder).map_err(|error| io_error(folder.display(), &error))?;
    lumat::imwrite(folder.join("left.png"), &left)?;
    lumat::imwrite(folder.join("right.png"), &right)?;
    lumat::write_disparity(folder.join("truth.pfm"), &truth)?;
    let (path, text) = (folder.join("calib.txt"), middlebury_text(size)?);
    lumat_io::replace_with_bytes(&path, text.as_bytes())
}

/// The sample's calibration as Middlebury writes one, with the baseline in millimetres.
fn middlebury_text(size: Size) -> Result<String> {
    let rig = lumat::sample_stereo_calibration(size)?;
    let ([fx, fy], [cx, cy]) = (rig.left().focal_lengths(), rig.left().principal_point());
    let matrix = format!("[{fx} 0 {cx}; 0 {fy} {cy}; 0 0 1]");
    let (baseline, Size { width, height }) = (1000.0 * rig.baseline(), size);
    let count = rig.disparities_hint().map(|it| format!("ndisp={it}\n")).unwrap_or_default();
    Ok(format!(
        "cam0={matrix}\ncam1={matrix}\ndoffs=0\nbaseline={baseline}\nwidth={width}\nheight={height}\n{count}"
    ))
}
