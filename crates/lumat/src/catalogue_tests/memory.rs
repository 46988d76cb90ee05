//! Earlier calls, other streams and a lack of memory change no result.

use lumat_core::testing::{gpu, passes_in_child};

use super::call::{read, views};
use super::{calls, for_each, in_parallel};
use crate::{Device, ErrorKind, Gaussian, Image, PixelFormat, Pool, Size, Stream, fill};

/// Large enough for the host to reuse its memory.
const SIZE: Size = Size::new(290, 230);

/// Leaves garbage in the memory that the next images of about `size` will get.
fn soil(size: Size, device: Device) {
    let block =
        |bytes| Image::full((size.width * bytes, size.height), PixelFormat::GRAY8, device, 0xfd);
    drop([1, 1, 2, 3, 4, 4, 4, 8, 8, 12, 16].map(|bytes| block(bytes).unwrap()));
}

#[test]
fn large_small_large_through_one_step() {
    in_parallel(&calls(), &|call, random| {
        let [large, small] = [SIZE, Size::new(33, 17)].map(|size| call.images(size, random));
        let expected = [&large, &small].map(|images| call.run(images, call.devices()[0]));
        for device in call.devices() {
            let mut step = call.build().unwrap();
            for turn in [0, 1, 0] {
                soil(SIZE, device);
                let found = call.rerun(&mut step, [&large, &small][turn], device);
                match found {
                    // What it remembers may be of no use at a new size.
                    Err(error) if call.declaration.remembers_frames => {
                        assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{call}: {error}");
                        step = call.build().unwrap();
                    }
                    _ => call.compare(
                        &found,
                        &expected[turn],
                        &format!("in turn {turn} on {device}"),
                    ),
                }
            }
        }
    });
}

#[test]
fn inputs_that_another_stream_writes_late_and_overwrites_early() {
    let Some(device) = gpu() else { return };
    let ballast = Image::zeros((4096, 4096), PixelFormat::RGB8, device).unwrap();
    let stall = || drop(crate::gaussian(&ballast, &Gaussian::default().size(61)).unwrap());
    in_parallel(&calls(), &|call, random| {
        let images = call.images(SIZE, random);
        let (expected, mut step) = (call.run(&images, device), call.build().unwrap());
        let uploaded = Vec::from_iter(images.iter().map(|it| it.to(device).unwrap()));
        let [writer, reader] = [(); 2].map(|()| Stream::new(device).unwrap());
        let mut inputs = writer.scope(|| {
            stall();
            Vec::from_iter(uploaded.iter().map(|it| it.to(device).unwrap()))
        });
        let outputs = reader.scope(|| call.queue(&mut step, &views(&inputs), None));
        writer.scope(|| {
            inputs.iter_mut().for_each(|input| fill(input, 0).unwrap());
            drop((inputs, step));
            soil(SIZE, device);
        });
        call.compare(&outputs.map(read), &expected, "across streams");
    });
}

#[test]
fn steady_loops_take_nothing_from_the_driver() {
    let Some(device) = gpu().filter(|&it| Pool::of(it).unwrap().is_enabled()) else { return };
    passes_in_child(&[], || {
        let pool = Pool::of(device).unwrap();
        for_each(&calls(), 1, &|call, random| {
            let (images, mut step) = (call.images(SIZE, random), call.build().unwrap());
            let mut held_after = |frames| {
                (0..frames).for_each(|_| drop(call.rerun(&mut step, &images, device).unwrap()));
                device.synchronize().unwrap();
                pool.statistics().map(|it| (it.in_use, it.reserved, it.direct_allocations)).unwrap()
            };
            assert_eq!(held_after(4), held_after(12), "{call}");
        });
    });
}

#[test]
fn a_step_that_ran_out_of_memory_carries_on() {
    let Some(device) = gpu() else { return };
    passes_in_child(&[], || {
        let pool = Pool::of(device).unwrap();
        let mut calls = calls();
        // A frame that failed may or may not be remembered.
        calls.retain(|call| !call.declaration.remembers_frames);
        for_each(&calls, 1, &|call, random| {
            let images = call.images(SIZE, random);
            let (expected, mut step) = (call.run(&images, device), call.build().unwrap());
            let inputs = Vec::from_iter(images.iter().map(|it| it.to(device).unwrap()));
            let in_use = pool.statistics().unwrap().in_use;
            // Ever more room lets it fail at one allocation after another.
            let found = (10..40).find_map(|bits| {
                pool.set_cap(Some(in_use + (1 << bits)));
                let outputs = call.queue(&mut step, &views(&inputs), None);
                pool.set_cap(None);
                let has_run_out =
                    outputs.as_ref().is_err_and(|it| it.kind() == ErrorKind::OutOfMemory);
                (!has_run_out).then(|| outputs.map(read))
            });
            call.compare(&found.unwrap(), &expected, "after running out of memory");
        });
    });
}
