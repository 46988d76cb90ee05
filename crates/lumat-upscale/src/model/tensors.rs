//! safetensors with PyTorch's layouts, named `conv1` to `conv7`, or with `deconv` as the last.

use lumat_core::{Result, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::{Layer, PLAIN, TRANSPOSED, check_geometry, damaged, unsupported};

const LAYERS: usize = 7;

pub(super) fn layers(bytes: &[u8]) -> Result<Vec<Layer>> {
    let file = SafeTensors::deserialize(bytes)
        .map_err(|error| damaged(format!("it is not a whole safetensors file: {error}")))?;
    let has_deconv = file.tensor("deconv.weight").is_ok();
    let layer = |number: usize| {
        let is_transposed = number == LAYERS && has_deconv;
        let name = if is_transposed { "deconv".into() } else { format!("conv{number}") };
        let tensor = |part: &str| {
            let name = format!("{name}.{part}");
            file.tensor(&name).map_err(|_| unsupported(format!("it has no tensor `{name}`")))
        };
        let (weight, bias) = (tensor("weight")?, tensor("bias")?);
        let &[outer, inner, height, side] = weight.shape() else {
            return Err(unsupported(format!("`{name}.weight` does not have four dimensions")));
        };
        let [_, stride, padding] = if is_transposed { TRANSPOSED } else { PLAIN };
        for side in [height, side] {
            check_geometry(number, is_transposed, [side, stride, padding])?;
        }
        Ok(Layer::from_torch([outer, inner, side], floats(&weight)?, floats(&bias)?))
    };
    let layers = (1..=LAYERS).map(layer).collect::<Result<_>>()?;
    if file.len() > 2 * LAYERS {
        return Err(unsupported(format!("it has {} tensors, not {}", file.len(), 2 * LAYERS)));
    }
    Ok(layers)
}

fn floats(tensor: &TensorView<'_>) -> Result<Vec<f32>> {
    match tensor.dtype() {
        Dtype::F32 => Ok(singles(tensor.data())),
        Dtype::F16 => Ok(halves(tensor.data())),
        other => Err(unsupported(format!("its weights are {other:?}, not F32 or F16"))),
    }
}

pub(super) fn singles(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

pub(super) fn halves(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).to_f32()).collect()
}
