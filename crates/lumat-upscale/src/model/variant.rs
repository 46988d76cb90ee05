//! Changes to the weights that spare a pass over the picture.

use super::{Layer, Model};

/// The ways to turn and mirror a square.
pub(crate) const TURNS: usize = 8;

/// The channels that go through a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channels {
    Gray,
    Rgb,
    Bgr,
}

impl Channels {
    pub(crate) fn count(self) -> usize {
        if self == Self::Gray { 1 } else { 3 }
    }

    /// Each channel's share of luma.
    pub(crate) fn luma(self) -> [f32; 3] {
        match self {
            Self::Gray => [1.0, 0.0, 0.0],
            Self::Rgb => [0.299, 0.587, 0.114],
            Self::Bgr => [0.114, 0.587, 0.299],
        }
    }
}

impl Model {
    /// The network for these channels, which are gray if it has one colour. Its result is that of
    /// turning the picture in way `turn`, running this network and turning back.
    pub(crate) fn variant(&self, channels: Channels, turn: usize) -> Self {
        let mut layers: Vec<_> = self.0.iter().map(|layer| turned(layer, turn)).collect();
        // How much of each of the model's colours a channel stands for on the way in and out.
        let (into, from): (&[[f32; 3]], &[[f32; 3]]) = match (self.colors(), channels) {
            (1, _) | (_, Channels::Rgb) => return Self(layers),
            (_, Channels::Gray) => (&[[1.0; 3]], &[Channels::Rgb.luma()]),
            (_, Channels::Bgr) => (&REVERSED, &REVERSED),
        };
        let (first, last) = (&layers[0], &layers[6]);
        let shape = [first.outputs, into.len(), first.side];
        let first = Layer::from_fn(shape, first.bias.clone(), &mut |output, channel, y, x| {
            mix(into[channel], |color| first.weight(output, color, y, x))
        });
        let bias = from.iter().map(|&shares| mix(shares, |color| last.bias[color])).collect();
        let last = Layer::from_fn(
            [from.len(), last.inputs, last.side],
            bias,
            &mut |channel, input, y, x| mix(from[channel], |color| last.weight(color, input, y, x)),
        );
        (layers[0], layers[6]) = (first, last);
        Self(layers)
    }
}

const REVERSED: [[f32; 3]; 3] = [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]];

fn mix(shares: [f32; 3], value: impl Fn(usize) -> f32) -> f32 {
    (0..3).map(|color| shares[color] * value(color)).sum()
}

fn turned(layer: &Layer, turn: usize) -> Layer {
    if turn == 0 {
        return layer.clone();
    }
    let mirror =
        |place: usize, bit: usize| if turn & bit == 0 { place } else { layer.side - 1 - place };
    let shape = [layer.outputs, layer.inputs, layer.side];
    Layer::from_fn(shape, layer.bias.clone(), &mut |output, input, y, x| {
        let (y, x) = if turn & 4 == 0 { (y, x) } else { (x, y) };
        layer.weight(output, input, mirror(y, 2), mirror(x, 1))
    })
}
