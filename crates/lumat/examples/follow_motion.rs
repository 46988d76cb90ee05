//! Finds how a picture has moved: at its corners, at every pixel, and as a whole.
//!
//! `cargo run --release --example follow_motion`

use lumat::*;

fn main() -> Result<()> {
    let device = Device::auto();
    let picture = sample_picture((643, 362))?.to(device)?;
    let first = picture.crop(Rect::new(3, 2, 640, 360))?;
    let second = picture.crop(Rect::new(0, 0, 640, 360))?;

    let mut tracker = TrackCorners::new(&TrackCornersOptions::default())?;
    tracker.update(first)?;
    let tracks = tracker.update(second)?;
    println!("{} corners followed", tracks.count()?);

    let flow = FlowFarneback::new(&FlowFarnebackOptions::default())?.compute(first, second)?;
    println!("flow in the middle: {:.2?}", flow.crop(Rect::new(320, 180, 1, 1))?.to_vec::<f32>()?);

    let (_inliers, homography) = find_homography(&tracks, &FindHomography::default())?;
    println!("homography: {:.2?}", homography.read()?);
    Ok(())
}
