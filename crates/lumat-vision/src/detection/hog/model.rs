//! A linear model, and its files.

use lumat_core::gpu::Table;
use lumat_core::{Result, Size, ensure, invalid, unreadable};

use super::HogOptions;
use super::blocks::{blocks_in, check_window, descriptor_length};
use crate::detection::model_file::{self, number};

/// Those of OpenCV's two people detectors.
const USUAL_WINDOWS: [Size; 2] = [Size::new(64, 128), Size::new(48, 96)];
/// What the files of OpenCV must say.
const FIXED: [(&str, &[f64]); 6] = [
    ("blockSize", &[16.0, 16.0]),
    ("blockStride", &[8.0, 8.0]),
    ("cellSize", &[8.0, 8.0]),
    ("nbins", &[9.0]),
    ("signedGradient", &[0.0]),
    ("L2HysThreshold", &[0.2]),
];

pub(super) struct Model {
    pub(super) window: Size,
    pub(super) weights: Table<f32>,
    pub(super) bias: f32,
    pub(super) gamma: bool,
}

#[derive(Default)]
struct Stored {
    numbers: Vec<f64>,
    window: Option<Size>,
    gamma: Option<bool>,
}

impl Model {
    pub(super) fn of(options: &HogOptions) -> Result<Self> {
        match (&options.model, &options.weights) {
            (Some(path), None) => model_file::read(path, |text| Self::new(parse(text)?, options)),
            (None, Some(weights)) => Self::new(
                Stored { numbers: weights.as_slice().into(), ..Stored::default() },
                options,
            ),
            _ => Err(invalid!("give either `model`, a file, or `weights`")),
        }
    }

    fn new(stored: Stored, options: &HogOptions) -> Result<Self> {
        let mut weights = Vec::from_iter(stored.numbers.iter().map(|&it| it as f32));
        ensure!(
            weights.iter().all(|it| it.abs() <= 1e30),
            "the weights must be finite, and within 1e30"
        );
        let suits = |window: &Size| {
            (0..=1).contains(&weights.len().wrapping_sub(descriptor_length(*window)))
        };
        let usual = || USUAL_WINDOWS.into_iter().find(suits).unwrap_or(USUAL_WINDOWS[0]);
        let window = options.window.or(stored.window).unwrap_or_else(usual);
        check_window(window)?;
        let length = descriptor_length(window);
        ensure!(
            suits(&window),
            "there are {} number(s), and a window of {window} takes {length} weights and perhaps a bias; if the model has another, give `window`",
            weights.len()
        );
        let (bias, gamma) =
            (weights.split_off(length).pop().unwrap_or(0.0), options.gamma.or(stored.gamma));
        Ok(Self { window, weights: Table::new(weights), bias, gamma: gamma.unwrap_or(true) })
    }

    pub(super) fn blocks(&self) -> Size {
        blocks_in(self.window)
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|it: char| it.is_whitespace() || ",;[]<>:{}\"".contains(it));
    parts.filter(|word| !word.is_empty())
}

fn parse(text: &str) -> Result<Stored> {
    let lines = text.split(['\n', '\r']).map(|line| line.split('#').next().unwrap_or_default());
    let text = &lines.fold(String::new(), |text, line| text + line + " ").to_ascii_lowercase();
    let numbers = |list| words(list).map(number).collect::<Result<_>>();
    let Some((_, rest)) = text.split_once("svmdetector") else {
        if text.trim_start().starts_with(['<', '%']) {
            return Err(unreadable!("it has no `SVMDetector`; a cascade's file is for `cascade`"));
        }
        return Ok(Stored { numbers: numbers(text)?, ..Stored::default() });
    };
    let (list, _) =
        rest.split_once([']', '<']).ok_or_else(|| unreadable!("the file is cut short"))?;
    // In XML, YAML and JSON alike, a key's values follow it until the next word.
    let values_of = |key: &str| {
        let after = words(text).skip_while(|word| !word.eq_ignore_ascii_case(key)).skip(1);
        let value =
            |word: &str| word.parse().map(|flag: bool| flag.into()).or(word.parse::<f64>()).ok();
        Vec::from_iter(after.map_while(value).take(2))
    };
    let differs =
        |key, wanted: &[f64]| values_of(key).iter().zip(wanted).any(|(a, b)| (a - b).abs() > 1e-6);
    let sigma =
        values_of("winSigma").iter().any(|&it| it > 0.0).then_some(("winSigma", &[4.0][..]));
    if let Some((key, wanted)) =
        FIXED.into_iter().chain(sigma).find(|(key, wanted)| differs(key, wanted))
    {
        return Err(unreadable!(
            "its `{key}` is {:?}, and only {wanted:?} is supported",
            values_of(key)
        ));
    }
    let window = values_of("winSize")
        .first_chunk()
        .map(|&[width, height]| Size::new(width as usize, height as usize));
    let gamma = values_of("gammaCorrection").first().map(|&it| it != 0.0);
    Ok(Stored { numbers: numbers(list)?, window, gamma })
}
