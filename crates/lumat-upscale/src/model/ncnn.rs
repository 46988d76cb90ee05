//! ncnn's pair of files: a line for each layer in the `.param`, and their weights in the `.bin`.

use lumat_core::Result;

use super::files::unmarked;
use super::tensors::{halves, singles};
use super::{LEAK, Layer, check_geometry, damaged, unsupported};

const MAGIC: &str = "7767517";
/// What stands in front of a layer's weights, and says their type.
const HALF_TAG: u32 = 0x0130_6B47;
const SINGLE_TAGS: [u32; 2] = [0, 0x0002_C056];

/// The keys of a convolution's settings.
const OUTPUTS: i32 = 0;
const SIDE: i32 = 1;
const DILATION: i32 = 2;
const STRIDE: i32 = 3;
const PADDING: i32 = 4;
const HAS_BIAS: i32 = 5;
const WEIGHT_COUNT: i32 = 6;
const ACTIVATION: i32 = 9;
/// Side, dilation, stride and padding have a key this much higher for the vertical.
const VERTICAL: i32 = 10;
const ACTIVATION_VALUES: i32 = -23310;
const LEAKY_RELU: usize = 2;
/// The key of a ReLU layer's slope.
const SLOPE: i32 = 0;

/// `Type name inputs outputs blobs... key=value...`
struct Line<'a> {
    kind: &'a str,
    settings: Vec<(i32, &'a str)>,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut words = text.split_whitespace();
        let kind = words.next()?;
        let setting = |word: &'a str| {
            word.split_once('=').and_then(|(key, text)| Some((key.parse().ok()?, text)))
        };
        Some(Self { kind, settings: words.filter_map(setting).collect() })
    }

    fn text(&self, key: i32) -> Option<&'a str> {
        self.settings.iter().find(|setting| setting.0 == key).map(|setting| setting.1)
    }

    fn number(&self, key: i32, default: usize) -> Result<usize> {
        let Some(text) = self.text(key) else { return Ok(default) };
        text.parse().map_err(|_| damaged(format!("`{key}={text:.20}` is not a count")))
    }

    /// An array is its length and then its values, so the slope is last either way.
    fn has_our_slope(&self, key: i32) -> bool {
        self.text(key).and_then(|text| text.rsplit(',').next()?.parse().ok()) == Some(LEAK)
    }
}

pub(super) fn layers(param: &[u8], mut weights: &[u8]) -> Result<Vec<Layer>> {
    let text = String::from_utf8_lossy(unmarked(param));
    let lines: Vec<_> = text.lines().filter_map(Line::parse).collect();
    let [Line { kind: MAGIC, .. }, counts, lines @ ..] = &lines[..] else {
        return Err(damaged(format!("the .param does not start with {MAGIC}")));
    };
    if counts.kind.parse() != Ok(lines.len()) {
        return Err(damaged(format!(
            "the .param announces {:.20} layers and has {}",
            counts.kind,
            lines.len()
        )));
    }
    let is_known =
        |line: &&Line| matches!(line.kind, "Input" | "Convolution" | "Deconvolution" | "ReLU");
    if let Some(Line { kind, .. }) = lines.iter().find(|line| !is_known(line)) {
        let has_gates = lines.iter().any(|line| line.kind == "Pooling");
        let hint = if has_gates { ", as cunet does; take a models-upconv_7 folder" } else { "" };
        return Err(unsupported(format!("it has a {kind:.40} layer{hint}")));
    }
    let (mut layers, mut activations) = (Vec::new(), Vec::new());
    for line in lines.iter().filter(|line| line.kind != "Input") {
        if line.kind == "ReLU" {
            activations.push((layers.len(), line.has_our_slope(SLOPE)));
            continue;
        }
        layers.push(layer(line, layers.len() + 1, &mut weights)?);
        let activation = line.number(ACTIVATION, 0)?;
        if activation != 0 {
            activations.push((
                layers.len(),
                activation == LEAKY_RELU && line.has_our_slope(ACTIVATION_VALUES),
            ));
        }
    }
    if !activations.into_iter().eq((1..layers.len()).map(|number| (number, true))) {
        return Err(unsupported(format!(
            "a leaky ReLU of slope {LEAK} does not follow each layer but the last"
        )));
    }
    if !weights.is_empty() {
        return Err(damaged(format!(
            "the .bin has {} bytes more than the .param asks for",
            weights.len()
        )));
    }
    Ok(layers)
}

/// Takes the layer's weights off the front of `bytes`.
fn layer(line: &Line<'_>, number: usize, bytes: &mut &[u8]) -> Result<Layer> {
    let across = [line.number(SIDE, 0)?, line.number(STRIDE, 1)?, line.number(PADDING, 0)?];
    let mut down = across;
    for (value, key) in down.iter_mut().zip([SIDE, STRIDE, PADDING]) {
        *value = line.number(key + VERTICAL, *value)?;
    }
    for geometry in [across, down] {
        check_geometry(number, line.kind == "Deconvolution", geometry)?;
    }
    if line.number(DILATION, 1)? != 1 || line.number(DILATION + VERTICAL, 1)? != 1 {
        return Err(unsupported(format!("layer {number} is dilated")));
    }
    let (side, outputs, count) =
        (across[0], line.number(OUTPUTS, 0)?, line.number(WEIGHT_COUNT, 0)?);
    if count == 0 || !count.is_multiple_of(outputs.saturating_mul(side * side)) {
        return Err(damaged(format!(
            "{count} weights do not fit the {outputs} outputs of layer {number}"
        )));
    }
    let mut take = |count: usize, size: usize| {
        let taken = count.checked_mul(size).and_then(|length| bytes.split_off(..length));
        taken.ok_or_else(|| damaged(format!("the .bin ends within layer {number}")))
    };
    let weights = match bytemuck::pod_read_unaligned::<u32>(take(1, 4)?).to_le() {
        // They are padded to whole words.
        HALF_TAG => halves(&take(count.div_ceil(2), 4)?[..2 * count]),
        tag if SINGLE_TAGS.contains(&tag) => singles(take(count, 4)?),
        _ => return Err(damaged(format!("the weights of layer {number} are not fp16 or fp32"))),
    };
    let has_bias = line.number(HAS_BIAS, 0)? != 0;
    let bias = if has_bias { singles(take(outputs, 4)?) } else { vec![0.0; outputs] };
    Ok(Layer { inputs: count / (outputs * side * side), outputs, side, weights, bias })
}
