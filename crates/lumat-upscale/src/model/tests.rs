use std::fs;
use std::path::{Path, PathBuf};

use lumat_core::f16;
use lumat_core::testing::{Random, test_data};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};

use super::*;

/// The shape and the weights in PyTorch's order.
fn torch(layer: &Layer) -> ([usize; 4], Vec<f32>) {
    let Layer { inputs, outputs, side, .. } = *layer;
    if side == PLAIN[0] {
        return ([outputs, inputs, side, side], layer.weights.clone());
    }
    let weight = &mut |input, output, y, x| layer.weight(output, input, y, x);
    ([inputs, outputs, side, side], Layer::from_fn([inputs, outputs, side], vec![], weight).weights)
}

fn as_json(model: &Model) -> Value {
    let entry = |layer: &Layer| {
        let ([_, inner, side, _], weights) = torch(layer);
        let rows: Vec<_> = weights.chunks(side).collect();
        let squares: Vec<_> = rows.chunks(side).collect();
        json!({
            "weight": squares.chunks(inner).collect::<Vec<_>>(), "bias": layer.bias,
            "nInputPlane": layer.inputs, "nOutputPlane": layer.outputs, "kW": side, "kH": side,
        })
    };
    model.0.iter().map(entry).collect()
}

pub(crate) fn as_safetensors(model: &Model) -> Vec<u8> {
    let mut tensors = Vec::new();
    for (layer, number) in model.0.iter().zip(1..) {
        let name = if layer.side == PLAIN[0] { format!("conv{number}") } else { "deconv".into() };
        let (shape, weights) = torch(layer);
        tensors.push((format!("{name}.weight"), shape.to_vec(), weights));
        tensors.push((format!("{name}.bias"), vec![layer.outputs], layer.bias.clone()));
    }
    let views = tensors.iter().map(|(name, shape, values)| {
        (name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).unwrap())
    });
    safetensors::serialize(views, None).unwrap()
}

/// The `.param` and the `.bin`.
fn as_ncnn(model: &Model) -> (String, Vec<u8>) {
    let (mut param, mut bin) = (String::from("7767517\n8 8\nInput input 0 1 b0\n"), Vec::new());
    for (layer, number) in model.0.iter().zip(1..) {
        let Layer { outputs, side, weights, bias, .. } = layer;
        let (kind, more) = match number {
            7 if model.stride() == 2 => ("Deconvolution", "3=2 4=3"),
            7 => ("Convolution", ""),
            _ => ("Convolution", "9=2 -23310=1,0.100000"),
        };
        let (before, count) = (number - 1, weights.len());
        param += &format!(
            "{kind} c{number} 1 1 b{before} b{number} 0={outputs} 1={side} 5=1 6={count} {more}\n"
        );
        bin.extend(
            [0; 4].iter().chain(bytemuck::cast_slice(weights)).chain(bytemuck::cast_slice(bias)),
        );
    }
    (param, bin)
}

struct Files(tempfile::TempDir);

impl Files {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::write(&path, bytes).unwrap();
        path
    }

    #[track_caller]
    fn refuses(&self, name: &str, bytes: impl AsRef<[u8]>, words: &str) {
        let message = load(&self.write(name, bytes)).map(drop).unwrap_err().to_string();
        assert!(message.contains(words), "`{words}` is not in: {message}");
        assert!(message.starts_with(self.0.path().to_str().unwrap()), "{message}");
    }
}

#[test]
fn every_format_gives_the_same_model_however_its_text_was_saved() {
    let files = Files::new();
    for model in [Model::untrained(false, 1, 1), Model::untrained(true, 3, 2)] {
        let (param, bin) = as_ncnn(&model);
        files.write("A.PARAM", format!("\u{feff}{}", param.replace('\n', " \r\n\r\n")));
        files.write("a.bin", &bin);
        for path in [
            files.write("a.JSON", format!("\u{feff}{}\r\n", as_json(&model))),
            files.write("a.safetensors", as_safetensors(&model)),
            files.write("a.param", param),
            files.write("A.BIN", bin),
        ] {
            assert!(load(&path).unwrap() == model, "{}", path.display());
        }
    }
}

#[test]
fn the_original_files_equal_their_conversions() {
    let Some(data) = test_data("waifu2x") else { return };
    let converted =
        |name: &str| load(&data.join(name).with_added_extension("safetensors")).unwrap();
    let ncnn = load(&data.join("original/upconv7_art_scale2.0x_model.param")).unwrap();
    assert!(ncnn == converted("upconv7_art_scale2.0x"));
    assert!(ncnn.last().weights.iter().all(|&it| f16::from_f32(it).to_f32() == it));

    let packed =
        fs::File::open(data.join("original/vgg7_art_rgb_scale2.0x_model.json.gz")).unwrap();
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(packed)).unwrap();
    assert!(
        load(&Files::new().write("a.json", text)).unwrap() == converted("vgg7_art_rgb_scale2.0x")
    );
}

#[test]
fn faults_of_json_are_named() {
    let files = Files::new();
    let layer = |inputs: usize, outputs: usize| {
        json!({
            "weight": vec![vec![[[0; 3]; 3]; inputs]; outputs], "bias": vec![0; outputs],
            "nInputPlane": inputs, "nOutputPlane": outputs, "kW": 3, "kH": 3,
        })
    };
    for (key, value, words) in [
        ("kH", json!(5), "layer 1 is 5x5"),
        ("dW", json!(2), "with stride 2"),
        ("class_name", json!("nn.Linear"), "layer 1 is a nn.Linear"),
        ("nOutputPlane", json!(u64::MAX), "the weights of layer 1 are not"),
        ("bias", json!("none"), "not a list of waifu2x's layers"),
        ("model_config", json!({}), "it has 1 layers, with the widths 3-4"),
    ] {
        let mut entry = layer(3, 4);
        entry[key] = value;
        files.refuses("a.json", json!([entry]).to_string(), words);
    }
    files.refuses("a.json", "[]", "no layers");
    files.refuses("a.json", "[{\"kW\": 3", "damaged");
    files.refuses("a.json", format!("[{{\"x\": {}", "[".repeat(1 << 20)), "damaged");
    files.refuses("a.json", vec![b' '; 33 << 20], "too large");
    files.refuses("a.json.bin", "", "give the .json beside it");
    files.refuses("a.t7", "", "a model is waifu2x's .json");
}

#[test]
fn faults_of_the_binary_formats_are_named() {
    let (files, model) = (Files::new(), Model::untrained(true, 3, 1));
    let (param, bin) = as_ncnn(&model);
    files.refuses("a.param", &param, "a.bin: No such file");
    files.refuses("a.bin", &bin[..bin.len() - 1], "ends within layer 7");
    files.refuses("a.bin", [&bin[..], &[0; 4]].concat(), "4 bytes more");
    files.write("a.bin", &bin);
    for (old, new, words) in [
        ("7767517", "version", "does not start with 7767517"),
        ("8 8", "9 9", "announces 9 layers and has 8"),
        ("Convolution c3", "Pooling c3", "as cunet does"),
        ("0.100000", "0.2", "a leaky ReLU of slope 0.1"),
        ("0=16 ", "0=0 ", "do not fit"),
        ("0=16 ", "0=-1 ", "not a count"),
        ("5=1", "5=1 2=2", "dilated"),
        ("6=432", "6=14400000000000000000", "ends within layer 1"),
    ] {
        files.refuses("a.param", param.replacen(old, new, 1), words);
    }

    let changed = |change: fn(&mut Vec<Layer>)| {
        let mut model = model.clone();
        change(&mut model.0);
        as_safetensors(&model)
    };
    let name = "a.safetensors";
    files.refuses(name, changed(|layers| layers[2].bias[0] = f32::NAN), "layer 3 has a weight");
    files.refuses(name, changed(|layers| layers.truncate(4)), "no tensor `conv5.weight`");
    files.refuses(name, changed(|layers| layers.swap(1, 2)), "widths 3-16-64-32");
    files.refuses(name, &as_safetensors(&model)[..9000], "not a whole safetensors file");
}

#[test]
fn a_garbled_description_is_never_a_panic() {
    let ((param, bin), random) = (as_ncnn(&Model::untrained(false, 1, 1)), &mut Random::new(1));
    let garbled = |_: &usize| {
        let mut text = param.clone().into_bytes();
        text[random.below(param.len())] = random.pick(b"019 =-,\n\xff");
        ncnn::layers(&text, &bin).and_then(Model::new).is_err()
    };
    assert!((0..100).filter(garbled).count() > 30);
}

#[test]
fn names_say_what_a_model_is_for() {
    for (name, role) in [
        ("noise1_model.json", Some(Role::Noise(1))),
        ("Scale2.0x_Model.JSON", Some(Role::Scale)),
        ("noise0_scale2.0x_model.param", Some(Role::NoiseScale(0))),
        ("vgg7_art_rgb_noise2.safetensors", Some(Role::Noise(2))),
        ("info.json", None),
    ] {
        assert_eq!(Role::of(Path::new(name)), role, "{name}");
    }
    let files = Files::new();
    for name in [
        "noise1_model.json",
        "noise1_model.json.bin",
        "._noise1_model.json",
        "a_scale2.0x.json",
        "b_scale2.0x.param",
    ] {
        files.write(name, "");
    }
    let folder = Folder::read(files.0.path()).unwrap();
    assert!(folder.file(Role::Noise(1)).unwrap().ends_with("noise1_model.json"));
    assert!(folder.file(Role::Scale).unwrap_err().to_string().contains("give one of them"));
    assert!(!folder.has(Role::Noise(2)));
}
