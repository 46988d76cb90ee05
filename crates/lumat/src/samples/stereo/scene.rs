//! A room with boxes and balls, traced one ray at a time.
//!
//! Places are in metres from the left camera: x to the right, y down and z ahead. A ray advances by
//! 1 in z, so its length to a surface is that surface's depth.

use std::array::from_fn;

use crate::samples::paint::{Rgb, hash, mix, noise};

type Vector = [f32; 3];

/// How far the floor is below the cameras.
const FLOOR: f32 = 0.5;
/// The wall's depth straight ahead, and how much that grows with each metre to the right.
const WALL: (f32, f32) = (4.4, 0.35);
/// The unit vector towards the light.
const LIGHT: Vector = [-0.48, -0.64, -0.6];
/// The centre's x and z, the radius, and the colour. Like the boxes, they stand on the floor.
const BALLS: [([f32; 2], f32, Rgb); 3] = [
    ([0.30, 1.50], 0.19, [236.0, 96.0, 70.0]),
    ([-0.10, 3.10], 0.36, [96.0, 190.0, 130.0]),
    ([-0.28, 1.72], 0.09, [250.0, 214.0, 90.0]),
];
/// The centre's x and z, half of each side, the cosine and sine of its turn, and the colour.
const BOXES: [([f32; 2], Vector, [f32; 2], Rgb); 3] = [
    ([-0.72, 2.15], [0.24, 0.17, 0.22], [0.8, 0.6], [226.0, 176.0, 116.0]),
    ([0.98, 2.75], [0.27, 0.48, 0.25], [0.6, 0.8], [104.0, 150.0, 230.0]),
    ([-1.25, 3.20], [0.07, 0.65, 0.07], [0.96, 0.28], [200.0, 130.0, 210.0]),
];
/// The cycles in a metre of each layer of texture.
const DETAIL: [f32; 4] = [11.0, 31.0, 83.0, 223.0];

/// Where a ray meets a surface.
struct Hit {
    depth: f32,
    normal: Vector,
    /// The place on the surface, for its texture.
    place: [f32; 2],
    color: Rgb,
}

/// The colour and depth that a camera at x = `camera` sees along (`across`, `down`, 1).
pub(super) fn look(camera: f32, across: f32, down: f32, focal: f32) -> (Rgb, f32) {
    let (origin, ray) = ([camera, 0.0, 0.0], [across, down, 1.0]);
    let mut hit = room(origin, ray);
    let balls = BALLS.iter().filter_map(|it| ball(origin, ray, it));
    for other in balls.chain(BOXES.iter().filter_map(|it| block(origin, ray, it))) {
        if other.depth < hit.depth {
            hit = other;
        }
    }
    let light = 0.62 + 0.38 * dot(hit.normal, LIGHT);
    let shade = light * texture(hit.place, hit.depth / focal);
    (hit.color.map(|it| it * shade), hit.depth)
}

/// A brightness around 1. Layers fade as they get too fine for a pixel `footprint` metres wide,
/// since they would look different from each camera.
fn texture([u, v]: [f32; 2], footprint: f32) -> f32 {
    let layer = |cycles: f32| {
        let strength = (2.0 - 2.5 * cycles * footprint).min(1.0);
        if strength > 0.0 { strength * (noise(u * cycles, v * cycles) - 0.5) } else { 0.0 }
    };
    1.0 + 0.34 * DETAIL.into_iter().map(layer).sum::<f32>()
}

/// The boards of the floor or the stones of the wall, whichever comes first.
fn room(origin: Vector, ray: Vector) -> Hit {
    let to_wall = (WALL.0 + WALL.1 * origin[0]) / (1.0 - WALL.1 * ray[0]);
    if ray[1] * to_wall > FLOOR {
        let depth = FLOOR / ray[1];
        let x = origin[0] + ray[0] * depth;
        let board = hash((x * 6.0).floor() as i32, 1);
        let color = mix([168.0, 120.0, 80.0], [214.0, 172.0, 124.0], board);
        // The grain runs away from the cameras, which makes up for the foreshortening.
        return Hit { depth, normal: [0.0, -1.0, 0.0], place: [x, depth * 0.2 + board], color };
    }
    let [x, y, _] = along(origin, ray, to_wall);
    let course = (y * 4.0).floor();
    let stone = hash((x * 2.0 + course * 0.37).floor() as i32, course as i32);
    let color = mix([186.0, 192.0, 204.0], [244.0, 236.0, 220.0], stone);
    Hit { depth: to_wall, normal: [0.33, 0.0, -0.944], place: [x, y], color }
}

fn ball(
    origin: Vector,
    ray: Vector,
    &([x, z], radius, color): &([f32; 2], f32, Rgb),
) -> Option<Hit> {
    let start = [origin[0] - x, radius - FLOOR, -z];
    let nearest = -dot(start, ray) / dot(ray, ray);
    let miss = along(start, ray, nearest);
    let inside = radius * radius - dot(miss, miss);
    (inside > 0.0).then(|| {
        let depth = nearest - (inside / dot(ray, ray)).sqrt();
        let point = along(start, ray, depth);
        Hit { depth, normal: point.map(|it| it / radius), place: [point[0] + x, point[1]], color }
    })
}

fn block(
    origin: Vector,
    ray: Vector,
    &([x, z], half, [cos, sin], color): &([f32; 2], Vector, [f32; 2], Rgb),
) -> Option<Hit> {
    let turned = |[x, y, z]: Vector, sin: f32| [cos * x - sin * z, y, sin * x + cos * z];
    let (start, ray) = (turned([origin[0] - x, half[1] - FLOOR, -z], sin), turned(ray, sin));
    // The ray is inside the box where it is between all three pairs of faces.
    let (mut depth, mut leaves, mut face) = (0.0, f32::INFINITY, 0);
    for axis in 0..3 {
        let reach = half[axis].copysign(ray[axis]);
        let enters = (-reach - start[axis]) / ray[axis];
        leaves = leaves.min((reach - start[axis]) / ray[axis]);
        if enters > depth {
            (depth, face) = (enters, axis);
        }
    }
    (depth < leaves).then(|| {
        let point = along(start, ray, depth);
        let normal = from_fn(|axis| if axis == face { -ray[axis].signum() } else { 0.0 });
        let place = match face {
            0 => [point[2] + z, point[1]],
            1 => [point[0] + x, point[2] * 0.3],
            _ => [point[0] + x, point[1]],
        };
        Hit { depth, normal: turned(normal, -sin), place, color }
    })
}

fn dot(left: Vector, right: Vector) -> f32 {
    left[0] * right[0] + left[1] * right[1] + left[2] * right[2]
}

fn along(start: Vector, ray: Vector, length: f32) -> Vector {
    from_fn(|axis| start[axis] + ray[axis] * length)
}
