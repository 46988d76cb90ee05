//! Bouguet's rectification. Each camera turns halfway towards the other, and then both turn so that
//! the baseline runs along their rows. The new pinhole is framed as OpenCV frames it.

use lumat_core::{Result, Size, ensure};

use super::StereoCalibration;
use super::calibration::{Rectification, check_direction};
use crate::algebra::Rotation;
use crate::{Camera, LensModel};

/// A real camera, turned.
#[derive(Clone, Copy)]
struct View(Camera, Rotation);

/// A focal length and a principal point.
type Framing = (f64, [f64; 2]);

pub(super) fn rectify(rig: &StereoCalibration, size: Size, alpha: f64) -> Result<Rectification> {
    let degrees = rig.rotation.angle().to_degrees();
    ensure!(
        degrees < 90.0,
        "the cameras are turned {degrees:.0} degrees from each other, too far to rectify; if one is \
         upside down, turn its pictures, and calibrate with those"
    );
    let half = rig.rotation.half();
    let along = half.inverse().turn(rig.translation);
    check_direction(along)?;
    let level = Rotation::between(along, [-1.0, 0.0, 0.0]);
    let rotations = [level.after(half), level.after(half.inverse())];
    let views = [0, 1].map(|side| View(rig.cameras[side], rotations[side]));
    let is_fisheye = (rig.cameras.iter())
        .any(|it| matches!(it.distortion.model(), LensModel::Fisheye | LensModel::FTheta));
    let (focal, center) =
        if is_fisheye { frame_fisheyes(views, size, alpha) } else { frame(views, size, alpha) };
    ensure!(
        focal > 0.0 && focal.is_finite() && center.iter().all(|it| it.is_finite()),
        "at {size} the cameras share too little of their views to be rectified; check R, T and the \
         camera matrices"
    );
    Ok(Rectification { rotations, cameras: [Camera::pinhole([focal; 2], center)?; 2] })
}

impl View {
    /// Where a pixel's ray meets z = 1 after the turn. A pixel without a usable ray stands for the
    /// last one with such a ray on the way out from the principal point.
    fn ray(self, pixel: [f64; 2]) -> [f64; 2] {
        /// The tangent of 80 degrees. No pinhole shows more in any detail.
        const WIDEST: f64 = 5.67;
        const BISECTIONS: usize = 20;
        let Self(camera @ Camera { center, .. }, rotation) = self;
        let ray_at = |share: f64| {
            let pixel = [0, 1].map(|axis| center[axis] + share * (pixel[axis] - center[axis]));
            let [x, y, z] = rotation.turn(camera.unproject(pixel, 1.0));
            (x.hypot(y) <= WIDEST * z).then_some([x / z, y / z])
        };
        let outermost = || {
            let (mut inside, mut outside) = (0.0, 1.0);
            for _ in 0..BISECTIONS {
                let middle = (inside + outside) / 2.0;
                *if ray_at(middle).is_some() { &mut inside } else { &mut outside } = middle;
            }
            ray_at(inside)
        };
        ray_at(1.0).or_else(outermost).unwrap_or([f64::NAN; 2])
    }
}

fn mean(points: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|axis| points.iter().map(|it| it[axis]).sum::<f64>() / points.len() as f64)
}

fn extremes(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)))
}

/// Centres the pictures' corners. Then it zooms until no border shows, for an `alpha` of 0, or until
/// no pixel is lost, for 1.
fn frame(views: [View; 2], size: Size, alpha: f64) -> Framing {
    /// The grid of pixels that stands for a picture has so many cells a side.
    const CELLS: usize = 8;
    let last = [size.width, size.height].map(|side| (side - 1).max(1) as f64);
    let ray = |view: View, node: [usize; 2]| {
        view.ray([0, 1].map(|axis| last[axis] * node[axis] as f64 / CELLS as f64))
    };
    let corners = [[0, 0], [CELLS, 0], [0, CELLS], [CELLS, CELLS]];
    let middle = mean(views.map(|view| corners.map(|node| ray(view, node))).as_flattened());
    let unzoomed = (views[0].0.focal[1] + views[1].0.focal[1]) / 2.0;
    let center = [0, 1].map(|axis| last[axis] / 2.0 - unzoomed * middle[axis]);
    let (mut filling, mut fitting) = (0.0f64, f64::INFINITY);
    for (view, axis) in views.into_iter().flat_map(|view| [(view, 0), (view, 1)]) {
        for (edge, outward, room) in
            [(0, -1.0, center[axis]), (CELLS, 1.0, last[axis] - center[axis])]
        {
            let node = |index| if axis == 0 { [edge, index] } else { [index, edge] };
            let (nearest, farthest) =
                extremes((0..=CELLS).map(|index| outward * ray(view, node(index))[axis]));
            // An edge on the far side of the new axis reaches the frame at no zoom.
            if nearest > 0.0 && room > 0.0 {
                filling = filling.max(room / nearest);
                fitting = fitting.min(room / farthest);
            }
        }
    }
    (filling * (1.0 - alpha) + fitting * alpha, center)
}

/// A fisheye's corners are mostly black or behind it, so the middles of the edges frame it.
fn frame_fisheyes(views: [View; 2], size: Size, alpha: f64) -> Framing {
    let sides @ [width, height] = [size.width, size.height].map(|side| side as f64);
    let [x, y] = sides.map(|side| (side / 2.0).floor());
    let [left, right] = views.map(|view| {
        let rays = [[x, 0.0], [width, y], [x, height], [0.0, y]].map(|pixel| view.ray(pixel));
        let middle = mean(&rays);
        let zooms = [0, 1].map(|axis| {
            let (low, high) = extremes(rays.iter().map(|ray| ray[axis]));
            [middle[axis] - low, high - middle[axis]].map(|reach| sides[axis] / 2.0 / reach)
        });
        // OpenCV weighs the two axes by the shape of a pixel.
        let aspect = view.0.focal[0] / view.0.focal[1];
        let (fitting, filling) = extremes(zooms.into_iter().flatten());
        let focal = filling * (1.0 - alpha) + fitting * alpha;
        (focal / aspect, [0, 1].map(|axis| sides[axis] / 2.0 - focal * middle[axis]))
    });
    (left.0.min(right.0), mean(&[left.1, right.1]))
}
