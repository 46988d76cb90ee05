//! The weight of a neighbour, by the cost of its patch: the sum of its squared differences.

use std::sync::Arc;

use lumat_core::gpu::Table;
use lumat_core::{PixelFormat, SampleType};

use crate::recent::Recent;

const LEAST_WEIGHT: f64 = 0.001;
/// The cost of a pixel of floats that alone rules its patch out.
pub(super) const MOST_COST: f32 = (1 << 22) as f32;
/// For floats, the bits of a cost that the table does not tell apart, and its steps to a factor e.
const FLOAT_SHIFT: u32 = 10;
const FLOAT_STEPS: f64 = 512.0;
const KEPT_TABLES: usize = 8;

pub(super) struct Weights {
    /// By `cost >> shift`; greater costs have the last. For f32 they are the bits of floats.
    pub(super) table: Arc<Table<u32>>,
    pub(super) shift: u32,
    /// What a difference of floats is multiplied by, so that its square is a whole cost.
    pub(super) scale: f32,
}

impl Weights {
    pub(super) fn new(format: PixelFormat, strength: f64, patch: usize, search: usize) -> Self {
        let (area, channels) = (patch * patch, format.channels() as f64);
        if format.sample() != SampleType::U8 {
            let unit = FLOAT_STEPS * f64::from(1 << FLOAT_SHIFT);
            let scale = ((unit / (area as f64 * channels)).sqrt() / strength) as f32;
            let (table, scale) = (Curve::Floats.table(), scale.min(f32::MAX));
            return Self { table, shift: FLOAT_SHIFT, scale };
        }
        // As in OpenCV, a shift stands in for the division by the area, and no sum passes 31 bits.
        let shift = area.next_power_of_two().ilog2();
        let curve = Curve::Bytes {
            step: f64::from(1 << shift) / area as f64,
            spread: f64::from((strength as f32).powi(2) * channels as f32),
            one: f64::from(i32::MAX / (255 * search * search) as i32),
            most_cost: 255.0 * 255.0 * channels,
        };
        Self { table: curve.table(), shift, scale: 0.0 }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Curve {
    Floats,
    /// `one * exp(-index * step / spread)`, where `index * step` is a mean cost.
    Bytes {
        step: f64,
        spread: f64,
        one: f64,
        most_cost: f64,
    },
}

impl Curve {
    fn table(self) -> Arc<Table<u32>> {
        static TABLES: Recent<Curve, Table<u32>> = Recent::new(KEPT_TABLES);
        let weights = (0..).map_while(|index| self.weight(f64::from(index)));
        TABLES.get_or_make(self, || Table::new(weights.chain([0]).collect()))
    }

    fn weight(self, index: f64) -> Option<u32> {
        match self {
            Self::Floats => {
                let weight = (-index / FLOAT_STEPS).exp();
                (weight >= LEAST_WEIGHT).then_some((weight as f32).to_bits())
            }
            Self::Bytes { step, spread, one, most_cost } => {
                let exponent = if index == 0.0 { 0.0 } else { -index * step / spread };
                let weight = (one * exponent.exp()).round_ties_even();
                (weight >= LEAST_WEIGHT * one && index * step <= most_cost).then_some(weight as u32)
            }
        }
    }
}
