use super::*;
use crate::gpu::Source;
use crate::kernel::BuiltIn;
use crate::testing::{Random, gpu, rehearsing};
use crate::{Color, Device, Image, Launch, PixelFormat, SampleType, arguments, cuda_source};

static SOURCE: Source = cuda_source!("tests.cu");
static APPEND: BuiltIn = BuiltIn::new(&SOURCE, "append_given");
static WRITE: BuiltIn = BuiltIn::new(&SOURCE, "write_keys");

/// The first `limit` keys after `order`, and the count.
fn through_kernels(
    keys: &[u64],
    limit: usize,
    device: Device,
    order: impl Fn(&mut Candidates) -> Result<()>,
) -> Result<(Vec<u64>, usize)> {
    let bits: Vec<_> = keys.iter().chain(&[0]).map(|&key| f64::from_bits(key)).collect();
    let format = PixelFormat::new(Color::None, SampleType::F64);
    let given = Image::from_vec((bits.len(), 1), format, bits)?.to(device)?;
    let mut list = Candidates::beside(given.view(), 3 * keys.len())?;
    let launch = Launch::default().grid([keys.len() / 128 + 1, 1, 1]).block([64, 1, 1]);
    let (slots, found) = list.parts_mut();
    // SAFETY: the list has room for all keys.
    unsafe { APPEND.launch(&[], &launch, &arguments![&given, keys.len(), slots, found]) }?;
    order(&mut list)?;
    // SAFETY: the kernel is `write_records` of two columns.
    let records = unsafe { list.records(&WRITE, &["score", "place"], limit, []) }?;
    let kept = records.read()?.iter().map(|row| key(row[0] as u32, row[1] as u32)).collect();
    Ok((kept, records.count()? + records.omitted()?))
}

/// Keys at `count` different places, in no order and with many equal scores.
fn scattered(size: Size, count: usize, random: &mut Random) -> Vec<u64> {
    let mut places: Vec<_> = (0..size.area() as u32).collect();
    let mut next = || {
        let place = places.swap_remove(random.below(places.len()));
        key(random.below(50) as u32 * 0x0500_0000, place)
    };
    (0..count).map(|_| next()).collect()
}

fn sorted(keys: &[u64]) -> Vec<u64> {
    let ordered: std::collections::BTreeSet<_> = keys.iter().copied().collect();
    ordered.into_iter().rev().collect()
}

fn naive_spread(keys: &[u64], width: usize, distance: f64, limit: usize) -> Vec<u64> {
    let point = |key: u64| [key as u32 as usize % width, key as u32 as usize / width];
    let is_far = |a: u64, b: u64| {
        let squares = point(a).into_iter().zip(point(b)).map(|(a, b)| a.abs_diff(b).pow(2));
        squares.sum::<usize>() as f64 >= distance * distance
    };
    let mut kept = Vec::new();
    for key in sorted(keys) {
        if kept.len() < limit && kept.iter().all(|&other| is_far(key, other)) {
            kept.push(key);
        }
    }
    kept
}

#[test]
fn the_best_keys_come_in_order() {
    let mut random = Random::new(1);
    for count in [0, 1, 33, 1024, 1025, 16_384, 20_000, 300_000] {
        let keys = scattered(Size::new(640, 480), count, &mut random);
        let all = sorted(&keys);
        for limit in [1, 700, 1024, 5000, 400_000] {
            let expected = &all[..limit.min(count)];
            assert!(best(&mut keys.clone(), limit) == expected, "{limit} of {count}");
            let Some(gpu) = gpu() else { continue };
            // SAFETY: the keys differ.
            let found = through_kernels(&keys, limit, gpu, |list| unsafe { list.sort(limit) });
            assert!(found.unwrap() == (expected.to_vec(), count), "{limit} of {count} on {gpu}");
        }
    }
}

#[test]
fn spreading_gives_the_serial_result() {
    let mut random = Random::new(2);
    let mut cases: Vec<_> =
        [(1, 1, 0), (1, 1, 1), (70, 60, 4200), (641, 300, 3000), (1, 600_000, 2100)]
            .map(|(width, height, count)| (Size::new(width, height), count))
            .map(|(size, count)| (size, scattered(size, count, &mut random)))
            .into();
    // Each key's fate hangs on the one before it.
    cases.push((Size::new(2500, 1), (0..2500).map(|x| key(7, x)).collect()));
    for (size, keys) in cases {
        for (distance, limit) in
            [(0.0, 40), (1.2, 9999), (5.0, 9999), (5.01, 1100), (7.0, 3), (90.5, 500), (1e6, 9)]
        {
            let (spacing, case) = (Spacing::new(size, distance).unwrap(), (size, distance));
            let expected = naive_spread(&keys, size.width, distance, limit);
            assert!(spread(keys.clone(), spacing, limit) == expected, "{case:?}");
            let Some(gpu) = gpu() else { continue };
            // SAFETY: the places differ, and lie within the size.
            let order = |list: &mut Candidates| unsafe { list.spread(spacing, limit) };
            let (kept, count) = through_kernels(&keys, limit, gpu, order).unwrap();
            assert!(kept == expected && count == expected.len(), "{case:?} on {gpu}");
        }
    }
}

#[test]
fn kernels_compile() {
    rehearsing(|| {
        for distance in [0.0, 3.0] {
            let spacing = Spacing::new(Size::new(64, 64), distance).unwrap();
            // SAFETY: a rehearsal runs nothing.
            let order = |list: &mut Candidates| unsafe { list.spread(spacing, 5) };
            through_kernels(&[0; 2000], 5, Device::Cpu, order).unwrap();
        }
    });
}

#[test]
fn distances_and_sizes_have_limits() {
    for distance in [-1.0, f64::NAN, f64::INFINITY, 1e30] {
        let error = Spacing::new(Size::new(9, 9), distance).unwrap_err();
        assert!(error.to_string().contains("`distance` must be from 0"), "{error}");
    }
    let error = Spacing::new(Size::new(46341, 46341), 1.0).unwrap_err();
    assert!(error.to_string().contains("fewer than 2^31 pixels"), "{error}");
}
