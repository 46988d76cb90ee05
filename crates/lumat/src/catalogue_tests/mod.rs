//! The tests that every operation gets from its [declared samples](Declaration::samples).
//!
//! `LUMAT_TEST_ONLY=gray,resize` keeps them to some operations. `LUMAT_TEST_THOROUGH=1` makes them
//! go through every case, where they would otherwise draw a few.

mod call;
mod memory;
mod shapes;
mod values;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lumat_core::operation::Declaration;
use lumat_core::testing::{Random, devices, gpu, rehearsing};

use self::call::Call;
use crate::{Device, Size, Stream, catalogue};

fn is_thorough() -> bool {
    std::env::var_os("LUMAT_TEST_THOROUGH").is_some_and(|value| value == "1")
}

/// `count` of `cases` at random, or all of them in a thorough run.
fn some_of<T>(cases: impl IntoIterator<Item = T>, count: usize, random: &mut Random) -> Vec<T> {
    let mut cases = Vec::from_iter(cases);
    while !is_thorough() && cases.len() > count {
        cases.swap_remove(random.below(cases.len()));
    }
    cases
}

fn declarations() -> Vec<&'static Declaration> {
    let only = std::env::var("LUMAT_TEST_ONLY");
    let named =
        |names: String| Vec::from_iter(names.split(',').map(|it| catalogue::find(it).unwrap()));
    only.map_or_else(|_| catalogue::entries(), named).into_iter().map(|entry| entry.0).collect()
}

/// Every sample that can run here.
fn all_calls() -> Vec<Call> {
    let runs = |declaration: &&Declaration| !declaration.runs_user_code || gpu().is_some();
    declarations().into_iter().filter(runs).flat_map(Call::samples).collect()
}

/// The first sample of each operation, or all of them in a thorough run.
fn calls() -> Vec<Call> {
    let mut calls = all_calls();
    if !is_thorough() {
        calls.dedup_by_key(|call| call.declaration.name);
    }
    calls
}

/// Runs `test` on each call, with a generator seeded by its text. Each thread has its own stream, so
/// different operations run side by side. A failure stops only its own call.
fn for_each(calls: &[Call], threads: usize, test: &(dyn Fn(&Call, &mut Random) + Sync)) {
    let (next, failed) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        while let Some(call) = calls.get(next.fetch_add(1, Relaxed)) {
            let name = call.to_string();
            let seed = name.bytes().fold(0u64, |seed, byte| seed.rotate_left(5) ^ u64::from(byte));
            if catch_unwind(AssertUnwindSafe(|| test(call, &mut Random::new(seed)))).is_err() {
                failed.lock().unwrap().push(name);
            }
        }
    };
    let on_own_stream = || Stream::new(*devices().last().unwrap()).unwrap().scope(work);
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(on_own_stream))));
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "these failed:\n{}", failed.join("\n"));
}

fn in_parallel(calls: &[Call], test: &(dyn Fn(&Call, &mut Random) + Sync)) {
    for_each(calls, lumat_core::cpu::threads(), test);
}

#[test]
fn every_operation_has_a_sample() {
    for declaration in declarations() {
        assert!(!declaration.samples.is_empty(), "{}", declaration.name);
    }
}

#[test]
fn samples_compile() {
    let calls = Vec::from_iter(declarations().into_iter().flat_map(Call::samples));
    in_parallel(&calls, &|call, random| {
        rehearsing(|| {
            drop(call.run(&call.images(Size::new(96, 64), random), Device::Cpu).unwrap())
        });
    });
}
