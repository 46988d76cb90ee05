//! The weights of a network, whichever file they came from.

mod files;
mod folder;
mod json;
mod ncnn;
mod official;
mod tensors;
#[cfg(test)]
pub(crate) mod tests;
mod variant;

use lumat_core::{Error, ErrorKind, Result};

pub(crate) use self::files::load;
pub(crate) use self::folder::{Folder, Role};
pub(crate) use self::official::fetch;
pub(crate) use self::variant::{Channels, TURNS};

/// How many pixels a network reads beyond each side of its result.
pub(crate) const HALO: usize = 7;
/// The slope of the leaky ReLU below zero.
pub(crate) const LEAK: f32 = 0.1;

/// The outputs of layers 1 to 6.
const VGG_WIDTHS: [usize; 6] = [32, 32, 64, 64, 128, 128];
const UPCONV_WIDTHS: [usize; 6] = [16, 32, 64, 128, 128, 256];
/// The side, stride and padding of upconv_7's last layer, which is transposed.
const TRANSPOSED: [usize; 3] = [4, 2, 3];
/// Those of every other layer.
const PLAIN: [usize; 3] = [3, 1, 0];

fn damaged(problem: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Decode, format!("the model is damaged: {problem}"))
}

fn unsupported(problem: impl std::fmt::Display) -> Error {
    let message = format!("this network is not supported, only vgg_7 and upconv_7 are: {problem}");
    Error::new(ErrorKind::Decode, message)
}

/// Checks the side, stride and padding of layer `number`.
fn check_geometry(number: usize, is_transposed: bool, geometry: [usize; 3]) -> Result<()> {
    let [side, stride, padding] = geometry;
    if geometry == if is_transposed { TRANSPOSED } else { PLAIN } {
        return Ok(());
    }
    let problem =
        format!("layer {number} is {side}x{side} with stride {stride} and padding {padding}");
    Err(unsupported(problem))
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layer {
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    side: usize,
    /// As `[output][input][y][x]`.
    weights: Vec<f32>,
    pub(crate) bias: Vec<f32>,
}

impl Layer {
    /// From the weight of each output, input, row and column.
    fn from_fn(
        [outputs, inputs, side]: [usize; 3],
        bias: Vec<f32>,
        weight: &mut dyn FnMut(usize, usize, usize, usize) -> f32,
    ) -> Self {
        let at = |index: usize| {
            let (pair, tap) = (index / (side * side), index % (side * side));
            weight(pair / inputs, pair % inputs, tap / side, tap % side)
        };
        let weights = (0..outputs * inputs * side * side).map(at).collect();
        Self { inputs, outputs, side, weights, bias }
    }

    /// From weights in PyTorch's order, where a transposed layer has its inputs first.
    fn from_torch(shape: [usize; 3], weights: Vec<f32>, bias: Vec<f32>) -> Self {
        let [outer, inner, side] = shape;
        let layer = Self { inputs: inner, outputs: outer, side, weights, bias };
        if side != TRANSPOSED[0] {
            return layer;
        }
        let weight = &mut |output, input, y, x| layer.weight(input, output, y, x);
        Self::from_fn([inner, outer, side], layer.bias.clone(), weight)
    }

    pub(crate) fn weight(&self, output: usize, input: usize, y: usize, x: usize) -> f32 {
        self.weights[((output * self.inputs + input) * self.side + y) * self.side + x]
    }

    /// A row for each `[y][x][input]`, and a column for each output.
    pub(crate) fn matrix(&self) -> Matrix {
        Matrix::from_fn(self.side * self.side * self.inputs, self.outputs, &|row, output| {
            let tap = row / self.inputs;
            self.weight(output, row % self.inputs, tap / self.side, tap % self.side)
        })
    }
}

pub(crate) struct Matrix {
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// Row by row.
    pub(crate) values: Vec<f32>,
}

impl Matrix {
    fn from_fn(rows: usize, columns: usize, value: &dyn Fn(usize, usize) -> f32) -> Self {
        let values = (0..rows * columns).map(|index| value(index / columns, index % columns));
        Self { rows, columns, values: values.collect() }
    }

    /// A value, or 0 below the last row.
    pub(crate) fn padded(&self, row: usize, column: usize) -> f32 {
        self.values.get(row * self.columns + column).copied().unwrap_or(0.0)
    }
}

/// Seven layers that are known to be a vgg_7 or an upconv_7.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Model(Vec<Layer>);

impl Model {
    /// Each layer has as many weights as its shape asks for.
    fn new(layers: Vec<Layer>) -> Result<Self> {
        let Some(last) = layers.last() else { return Err(damaged("it has no layers")) };
        let colors = layers[0].inputs;
        let outputs: Vec<_> = layers.iter().map(|layer| layer.outputs).collect();
        let widths = if last.side == PLAIN[0] { VGG_WIDTHS } else { UPCONV_WIDTHS };
        let is_known = matches!(colors, 1 | 3)
            && outputs == [&widths[..], &[colors]].concat()
            && layers[..widths.len()].iter().all(|layer| layer.side == PLAIN[0]);
        if !is_known {
            let shown: Vec<_> = outputs.iter().take(16).map(usize::to_string).collect();
            let (count, shown) = (layers.len(), shown.join("-"));
            return Err(unsupported(format!(
                "it has {count} layers, with the widths {colors}-{shown}"
            )));
        }
        for (index, layer) in layers.iter().enumerate() {
            let problem = if index > 0 && layer.inputs != outputs[index - 1] {
                "does not take the outputs of the one before"
            } else if layer.bias.len() != layer.outputs {
                "does not have one bias for each output"
            } else if !layer.weights.iter().chain(&layer.bias).all(|value| value.is_finite()) {
                "has a weight that is not a finite number"
            } else {
                continue;
            };
            return Err(damaged(format!("layer {} {problem}", index + 1)));
        }
        Ok(Self(layers))
    }

    /// A network whose weights are seeded noise, scaled so that pictures come out mostly in range.
    pub(crate) fn untrained(is_upconv: bool, colors: usize, seed: u64) -> Self {
        let random = &mut lumat_core::testing::Random::new(seed);
        let widths = if is_upconv { UPCONV_WIDTHS } else { VGG_WIDTHS };
        let widths = [&[colors], &widths[..], &[colors]].concat();
        let layer = |(index, pair): (usize, &[usize])| {
            let is_last = index == widths.len() - 2;
            let side = if is_last && is_upconv { TRANSPOSED[0] } else { PLAIN[0] };
            let (gain, offset) = if is_last { (0.25, 0.5) } else { (1.0, 0.0) };
            let mut noise = |limit: f64| (limit * (2.0 * random.unit() - 1.0)) as f32;
            let bias = (0..pair[1]).map(|_| offset + noise(0.05)).collect();
            let limit = gain * (6.0 / (9 * pair[0]) as f64).sqrt();
            Layer::from_fn([pair[1], pair[0], side], bias, &mut |_, _, _, _| noise(limit))
        };
        Self(widths.windows(2).enumerate().map(layer).collect())
    }

    pub(crate) fn first(&self) -> &Layer {
        &self.0[0]
    }

    /// Layers 2 to 6.
    pub(crate) fn middle(&self) -> &[Layer] {
        &self.0[1..6]
    }

    pub(crate) fn last(&self) -> &Layer {
        &self.0[6]
    }

    /// 1 for luma, or 3.
    pub(crate) fn colors(&self) -> usize {
        self.first().inputs
    }

    /// How much the network itself enlarges: 1 for vgg_7, and 2 for upconv_7.
    pub(crate) fn stride(&self) -> usize {
        if self.last().side == PLAIN[0] { 1 } else { 2 }
    }

    /// The side of the last layer as a plain convolution whose results are cells of pixels.
    pub(crate) fn tail_taps(&self) -> usize {
        self.last().side / self.stride()
    }

    /// The columns of [`tail`](Self::tail), with their padding.
    pub(crate) fn tail_columns(&self) -> usize {
        (self.last().side.pow(2) * self.colors()).next_multiple_of(16)
    }

    /// The last layer's taps side by side: a row for each input, and a column for each
    /// `[dy][dx][cell y][cell x][colour]`. Multiplying by it first shrinks what is stored.
    pub(crate) fn tail(&self) -> Matrix {
        let (layer, colors, stride, taps) =
            (self.last(), self.colors(), self.stride(), self.tail_taps());
        let place = |tap: usize, cell: usize| if stride == 1 { tap } else { 2 + cell - 2 * tap };
        Matrix::from_fn(layer.inputs, self.tail_columns(), &|input, column| {
            let (cell, tap) = (column / colors % stride.pow(2), column / colors / stride.pow(2));
            if tap >= taps * taps {
                return 0.0;
            }
            let (y, x) = (place(tap / taps, cell / stride), place(tap % taps, cell % stride));
            layer.weight(column % colors, input, y, x)
        })
    }

    /// Multiplications and additions for each pixel that enters the first layer, by the definition.
    pub(crate) fn operations_per_pixel(&self) -> usize {
        self.0.iter().map(|layer| 2 * layer.weights.len()).sum()
    }
}
