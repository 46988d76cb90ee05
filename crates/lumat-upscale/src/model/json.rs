//! waifu2x's JSON: an array with an object for each layer.

use lumat_core::Result;
use serde::Deserialize;

use super::files::unmarked;
use super::{Layer, PLAIN, TRANSPOSED, check_geometry, damaged, unsupported};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a layer")]
struct Entry {
    n_input_plane: usize,
    n_output_plane: usize,
    k_w: usize,
    k_h: usize,
    d_w: Option<usize>,
    d_h: Option<usize>,
    pad_w: Option<usize>,
    pad_h: Option<usize>,
    #[serde(rename = "class_name")]
    class_name: Option<String>,
    weight: Vec<Vec<Vec<Vec<f32>>>>,
    bias: Vec<f32>,
}

pub(super) fn layers(text: &[u8]) -> Result<Vec<Layer>> {
    let entries: Vec<Entry> = serde_json::from_slice(unmarked(text))
        .map_err(|error| damaged(format!("it is not a list of waifu2x's layers: {error}")))?;
    entries.into_iter().zip(1..).map(|(entry, number)| layer(entry, number)).collect()
}

fn layer(entry: Entry, number: usize) -> Result<Layer> {
    let Entry { n_input_plane: inputs, n_output_plane: outputs, k_w: side, weight, .. } = entry;
    let is_transposed = match &entry.class_name {
        Some(name) if !name.contains("Convolution") || name.contains("Dilated") => {
            return Err(unsupported(format!("layer {number} is a {name:.60}")));
        }
        Some(name) => name.ends_with("FullConvolution"),
        None => side == TRANSPOSED[0],
    };
    let [_, stride, padding] = if is_transposed { TRANSPOSED } else { PLAIN };
    for (side, given_stride, given_padding) in
        [(side, entry.d_w, entry.pad_w), (entry.k_h, entry.d_h, entry.pad_h)]
    {
        let geometry = [side, given_stride.unwrap_or(stride), given_padding.unwrap_or(padding)];
        check_geometry(number, is_transposed, geometry)?;
    }
    let (outer, inner) = if is_transposed { (inputs, outputs) } else { (outputs, inputs) };
    let is_square =
        |rows: &Vec<Vec<f32>>| rows.len() == side && rows.iter().all(|row| row.len() == side);
    let is_full = |squares: &Vec<_>| squares.len() == inner && squares.iter().all(is_square);
    if weight.len() != outer || !weight.iter().all(is_full) {
        return Err(damaged(format!(
            "the weights of layer {number} are not {outer}x{inner}x{side}x{side}"
        )));
    }
    let weights = weight.into_iter().flatten().flatten().flatten().collect();
    Ok(Layer::from_torch([outer, inner, side], weights, entry.bias))
}
