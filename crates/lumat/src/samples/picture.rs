//! The picture that examples, the README and the benchmark use: balloons over a lake at sunset.

use lumat_core::cpu::for_each_strip_of;
use lumat_core::{Device, Image, PixelFormat, Result, Size};

use super::paint::{Rgb, fractal, hash, mix, noise};

// Places are in units of the picture's height, from the top of its centre line.
const SHORE: f32 = 0.70;
const SUN: (f32, f32) = (0.30, 0.40);
const SUN_RADIUS: f32 = 0.065;
/// From far to near: the mean height, the relief, the peaks in a unit of width, and the colour.
const RIDGES: [(f32, f32, f32, Rgb); 4] = [
    (0.50, 0.20, 2.6, [172.0, 118.0, 148.0]),
    (0.57, 0.16, 3.3, [116.0, 84.0, 132.0]),
    (0.63, 0.11, 4.1, [66.0, 60.0, 106.0]),
    (0.675, 0.035, 9.0, [22.0, 42.0, 62.0]),
];
/// The centre, the radius, and the colours of alternate panels.
const BALLOONS: [((f32, f32), f32, [Rgb; 2]); 3] = [
    ((0.62, 0.16), 0.040, [[250.0, 196.0, 40.0], [40.0, 150.0, 90.0]]),
    ((-0.06, 0.20), 0.062, [[20.0, 170.0, 200.0], [250.0, 246.0, 236.0]]),
    ((-0.45, 0.25), 0.150, [[226.0, 44.0, 52.0], [255.0, 240.0, 206.0]]),
];
/// The most that sensor-like noise moves a sample, in levels.
const GRAIN: f32 = 5.0;
/// About how many bytes could be moved in the time that a pixel takes.
const PIXEL_COST: usize = 256;

/// Draws an 8-bit RGB host image with smooth areas, edges, texture and noise.
///
/// Every machine draws the same pixels. The scene is laid out for 16:9.
pub fn sample_picture(size: impl Into<Size>) -> Result<Image> {
    draw(size.into()).map_err(|error| error.context("sample_picture"))
}

fn draw(size: Size) -> Result<Image> {
    let mut image = Image::empty(size, PixelFormat::RGB8, Device::Cpu)?;
    let pixel = 1.0 / size.height as f32;
    let across = |column: usize| (column as f32 + 0.5 - size.width as f32 / 2.0) * pixel;
    let scene = Scene { pixel };
    let paint = |(row, samples): (usize, &mut [u8])| {
        for (column, samples) in samples.chunks_exact_mut(3).enumerate() {
            let color = scene.color(across(column), (row as f32 + 0.5) * pixel);
            for (channel, sample) in samples.iter_mut().enumerate() {
                let grain = hash((3 * column + channel) as i32, row as i32) - 0.5;
                *sample = (color[channel] + 2.0 * GRAIN * grain + 0.5) as u8;
            }
        }
    };
    for_each_strip_of(image.rows_mut::<u8>()?, size.width * PIXEL_COST, &|first, rows| {
        (first..).zip(rows).for_each(paint);
    });
    Ok(image)
}

struct Scene {
    /// The side of a pixel, over which edges are blended.
    pixel: f32,
}

impl Scene {
    fn color(&self, x: f32, y: f32) -> Rgb {
        if y < SHORE {
            return self.above_water(x, y);
        }
        let depth = y - SHORE;
        let ripple = noise(x * 9.0, 22.0 / (depth + 0.2)) - 0.5;
        let mirrored = SHORE - 1.25 * depth + ripple * depth * 0.16;
        let reflection = self.above_water(x + ripple * (0.006 + depth * 0.09), mirrored);
        mix(reflection, [18.0, 46.0, 88.0], 0.22 + depth + 0.2 * ripple)
    }

    fn above_water(&self, x: f32, y: f32) -> Rgb {
        let mut color = self.sky(x, y);
        for (index, (height, relief, peaks, tint)) in RIDGES.into_iter().enumerate() {
            if y < height - relief / 2.0 - self.pixel {
                continue;
            }
            let inside = y - height - relief * (fractal(x * peaks, 7.3 * index as f32, 6) - 0.5);
            if inside > -self.pixel {
                let rock = 0.78 + 0.44 * fractal(x * 46.0 + y * 30.0, y * 60.0, 3);
                let misty = mix(tint.map(|it| it * rock), [236.0, 170.0, 150.0], inside * 2.2);
                color = mix(color, misty, self.coverage(inside));
            }
        }
        for ((left, top), radius, panels) in BALLOONS {
            color = self.balloon(color, (x - left) / radius, (y - top) / radius, radius, panels);
        }
        color
    }

    fn sky(&self, x: f32, y: f32) -> Rgb {
        let high = mix([30.0, 62.0, 134.0], [190.0, 122.0, 160.0], y / 0.3);
        let clear = mix(high, [255.0, 186.0, 112.0], (y - 0.22) / 0.26);
        let cloud = (fractal(x * 2.5, y * 15.0, 4) - 0.52) * 3.0;
        let cloudy = mix(clear, [255.0, 200.0, 178.0], cloud.min(0.7));
        let distance = length(x - SUN.0, y - SUN.1);
        let glowing = mix(cloudy, [255.0, 226.0, 160.0], 0.012 / (0.008 + distance * distance));
        mix(glowing, [255.0, 253.0, 238.0], self.coverage(SUN_RADIUS - distance))
    }

    /// Paints a balloon over `behind`. `x` and `y` are in radii from its centre.
    fn balloon(&self, behind: Rgb, x: f32, y: f32, radius: f32, panels: [Rgb; 2]) -> Rgb {
        const NECK: f32 = 1.32;
        if x.abs() > 1.1 || !(-1.1..1.9).contains(&y) {
            return behind;
        }
        let cover = |inside: f32| self.coverage(inside * radius);
        let ropes = (0.012 - (x.abs() - 0.22 + (y - NECK) * 0.4).abs()).min(y - NECK).min(1.6 - y);
        let basket = (0.13 - x.abs()).min(0.1 - (y - 1.66).abs());
        let rigged = mix(behind, [62.0, 38.0, 30.0], cover(ropes.max(basket)));
        // A sphere, and below it the cone that touches it.
        let (half_width, inside) = match y < 0.6 {
            true => ((1.0 - y * y).max(1e-4).sqrt(), 1.0 - length(x, y)),
            false => (1.25 - 0.75 * y, (1.0 - 0.6 * y - 0.8 * x.abs()).min(NECK - y)),
        };
        let around = (x / half_width.max(0.01)).clamp(-1.0, 1.0);
        let turn = around * (2.0 + 0.7 * around * around) + 4.25;
        let seam = (turn - turn.floor() - 0.5).abs() - 0.25;
        let cloth = mix(panels[0], panels[1], cover(seam * half_width / 2.5));
        let light = 0.86 + 0.24 * around - 0.14 * around * around - 0.07 * y;
        mix(rigged, cloth.map(|it| it * light), cover(inside))
    }

    /// How much of a pixel lies in a shape, given how far inside its centre is.
    fn coverage(&self, inside: f32) -> f32 {
        inside / self.pixel + 0.5
    }
}

/// `hypot` may round differently from one maths library to the next.
fn length(x: f32, y: f32) -> f32 {
    (x * x + y * y).sqrt()
}
