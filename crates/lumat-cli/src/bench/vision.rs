//! The workloads of motion, features and detection.

use lumat::*;
use lumat_core::testing::{Random, noise};

use super::rig::Rig;
use super::timing::SETS;
use super::workloads::HD;

const FLOW: PixelFormat = PixelFormat::pairs(SampleType::F32);
const FEATURES: u32 = 2000;

pub(super) fn fast(rig: &mut Rig<'_>) -> Result<()> {
    let mut fast = Fast::new(&FastOptions::default().threshold(20))?;
    rig.time_reading(|from| fast.detect(from))
}

pub(super) fn orb(rig: &mut Rig<'_>) -> Result<()> {
    let mut orb = Orb::new(&OrbOptions::default().count(FEATURES))?;
    rig.time_reading(|from| orb.detect(from))
}

/// 10,000 descriptors on each side at HD, and at other sizes as many pairs for each pixel.
pub(super) fn match_hamming(rig: &mut Rig<'_>) -> Result<()> {
    let count = (1e4 * (rig.size().area() as f64 / HD.area() as f64).sqrt()).ceil() as usize;
    let set = |seed| noise((32, count), PixelFormat::GRAY8, seed as u64).to(rig.device());
    let sets = (0..=SETS).map(set).collect::<Result<Vec<_>>>()?;
    let (mut pairs, options) = (sets.windows(2).cycle(), MatchDescriptors::default().k(2));
    rig.takes_instead(Size::new(32, count), 2 * 32 * count);
    rig.is_slow_on_cpu();
    rig.time_reading(|_| {
        pairs.next().map(|it| match_descriptors(&it[0], &it[1], &options)).transpose()
    })
}

pub(super) fn mog2(rig: &mut Rig<'_>) -> Result<()> {
    let (mut mog2, mut turn) = (Mog2::new(&Mog2Options::default())?, 0);
    rig.time_pairs(PixelFormat::GRAY8, |first, second, to| {
        turn += 1;
        mog2.apply_into(if turn % 2 == 1 { first } else { second }, to)
    })
}

pub(super) fn flow_sparse_lk(rig: &mut Rig<'_>) -> Result<()> {
    let points = good_features(rig.input()?, &GoodFeatures::default().count(FEATURES).distance(7))?;
    let mut flow = FlowSparseLk::new(&FlowSparseLkOptions::default())?;
    rig.time_reading_pairs(|first, second| flow.compute(first, second, &points).map(drop))
}

pub(super) fn flow_dense_lk(rig: &mut Rig<'_>) -> Result<()> {
    let mut flow = FlowDenseLk::new(&FlowDenseLkOptions::default())?;
    rig.is_slow_on_cpu();
    rig.time_pairs(FLOW, |first, second, to| flow.compute_into(first, second, to))
}

pub(super) fn flow_farneback(rig: &mut Rig<'_>) -> Result<()> {
    let mut flow = FlowFarneback::new(&FlowFarnebackOptions::default())?;
    rig.is_slow_on_cpu();
    rig.time_pairs(FLOW, |first, second, to| flow.compute_into(first, second, to))
}

pub(super) fn flow_tvl1(rig: &mut Rig<'_>) -> Result<()> {
    let mut flow = FlowTvl1::new(&FlowTvl1Options::default())?;
    rig.is_slow_on_cpu();
    rig.time_pairs(FLOW, |first, second, to| flow.compute_into(first, second, to))
}

/// Without the user's model, the weights are noise, and few windows pass their bias.
pub(super) fn hog(rig: &mut Rig<'_>) -> Result<()> {
    let mut random = Random::new(1);
    let weights = (0..3780).map(|_| random.unit() - 0.5).chain([-9.0]);
    let mut hog = Hog::new(&match rig.hog_model() {
        Some(path) => HogOptions::default().model(path),
        None => HogOptions::default().weights(Matrix::new(1, weights.collect())?),
    })?;
    rig.is_slow_on_cpu();
    rig.time_reading(|from| hog.detect(from))
}
