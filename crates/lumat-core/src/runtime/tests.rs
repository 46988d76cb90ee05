use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::time::Duration;

use crate::testing::{self, assert_same, devices, in_child, noise, passes_in_child};
use crate::{Device, ErrorKind, Image, PixelFormat, Pool, Stream, copy_into, fill};

const SIZE: (usize, usize) = (640, 480);
const FORMAT: PixelFormat = PixelFormat::GRAY8;

/// Holds a stream back for so long that a missing wait shows.
fn stall(stream: &Stream) {
    stream.call_back(|| std::thread::sleep(Duration::from_millis(40))).unwrap();
}

/// Two streams. The kernels are loaded first, because loading one may wait for the whole GPU.
fn streams(device: Device) -> [Stream; 2] {
    full(device, 0).to(device).unwrap();
    [(); 2].map(|()| Stream::new(device).unwrap())
}

fn full(device: Device, value: i32) -> Image {
    Image::full(SIZE, FORMAT, device, value).unwrap()
}

fn pinned(device: Device, value: i32) -> Image {
    let mut image = Image::pinned(SIZE, FORMAT, device).unwrap();
    fill(&mut image, value).unwrap();
    image
}

#[track_caller]
fn assert_all(image: &Image, value: u8) {
    let wrong = image.to_vec::<u8>().unwrap().into_iter().find(|&found| found != value);
    assert_eq!(wrong, None, "{image:?} should hold {value}");
}

#[test]
fn a_reader_waits_for_the_writer_on_another_stream() {
    for device in devices() {
        let ([a, b], mut image) = (streams(device), full(device, 1));
        stall(&a);
        a.scope(|| fill(&mut image, 2)).unwrap();
        assert_all(&b.scope(|| image.to(device)).unwrap(), 2);
    }
}

#[test]
fn a_writer_waits_for_readers_on_other_streams() {
    for device in devices() {
        let ([a, b], mut image) = (streams(device), full(device, 1));
        stall(&a);
        let copy = a.scope(|| image.to(device)).unwrap();
        b.scope(|| fill(&mut image, 2)).unwrap();
        assert_all(&image, 2);
        assert_all(&copy, 1);
    }
}

#[test]
fn memory_is_not_reused_while_another_stream_reads_it() {
    for device in devices() {
        let [a, b] = streams(device);
        let image = a.scope(|| full(device, 1));
        stall(&b);
        let copy = b.scope(|| image.to(device)).unwrap();
        drop(image);
        let others: Vec<_> = (0..4).map(|_| a.scope(|| full(device, 2))).collect();
        assert_all(&copy, 1);
        others.iter().for_each(|other| assert_all(other, 2));
    }
}

#[test]
fn an_upload_keeps_its_pixels_when_the_host_drops_or_changes_them() {
    for device in devices() {
        let [stream, _] = streams(device);
        let (dropped, mut changed, mut pageable) =
            (pinned(device, 1), pinned(device, 1), full(Device::Cpu, 1));
        stall(&stream);
        let uploads = [&dropped, &changed].map(|image| stream.scope(|| image.to(device)).unwrap());
        drop(dropped);
        let _reallocated = pinned(device, 2);
        fill(&mut changed, 2).unwrap();
        stall(&stream);
        let upload = stream.scope(|| pageable.to(device)).unwrap();
        fill(&mut pageable, 2).unwrap();
        uploads.iter().chain([&upload]).for_each(|upload| assert_all(upload, 1));
    }
}

#[test]
fn the_host_waits_for_downloads_and_for_work_on_mapped_images() {
    for device in devices() {
        let ([stream, _], image) = (streams(device), full(device, 7));
        let mut registered = full(Device::Cpu, 0);
        registered.pin(device).unwrap();
        assert_eq!(registered.view().is_pinned(), device != Device::Cpu);
        for mut target in
            [pinned(device, 0), registered, Image::mapped(SIZE, FORMAT, device).unwrap()]
        {
            stall(&stream);
            stream.scope(|| copy_into(&image, &mut target)).unwrap();
            assert!(target.rows::<u8>().unwrap().flatten().all(|&value| value == 7));
        }
    }
}

#[test]
fn operations_follow_the_scope_and_else_their_input() {
    let Some(device) = testing::gpu() else { return };
    let [a, b] = streams(device);
    let image = a.scope(|| full(device, 1));
    assert_eq!(image.to(device).unwrap().view().stream().unwrap(), a);
    let copy = a.scope(|| b.scope(|| image.to(device))).unwrap();
    assert_eq!(copy.view().stream().unwrap(), b);
    assert_ne!(Stream::current(device).unwrap(), b);
}

#[test]
fn events_order_callbacks_and_time_the_work_between_them() {
    for device in devices() {
        let ([a, b], (sender, calls)) = (streams(device), mpsc::channel());
        let start = a.record().unwrap();
        stall(&a);
        let (first, held) = (sender.clone(), full(device, 1));
        let call = move || {
            drop(held);
            first.send("first").unwrap();
        };
        a.call_back(call).unwrap();
        let end = a.record().unwrap();
        b.wait(&end).unwrap();
        b.call_back(move || sender.send("second").unwrap()).unwrap();
        b.synchronize().unwrap();
        assert!(end.is_done().unwrap() && b.is_done().unwrap());
        assert_eq!(calls.try_iter().collect::<Vec<_>>(), ["first", "second"]);
        assert!(end.since(&start).unwrap() >= Duration::from_millis(39));
    }
}

#[test]
fn a_callback_reads_a_download_that_is_ahead_of_it_and_no_other() {
    for device in devices() {
        let ([a, b], image) = (streams(device), full(device, 7));
        let (sender, found) = mpsc::channel();
        let host = Arc::new(Mutex::new(pinned(device, 0)));
        let download = || a.scope(|| copy_into(&image, &mut *host.lock().unwrap())).unwrap();
        let read = |stream: &Stream, before: Box<dyn FnOnce() + Send>| {
            let (host, sender) = (host.clone(), sender.clone());
            let call = move || {
                before();
                let last = |host: MutexGuard<Image>| Some(host.rows::<u8>().ok()?[479][639]);
                sender.send(host.try_lock().ok().and_then(last)).unwrap();
            };
            stream.call_back(call).unwrap();
        };
        stall(&a);
        download();
        read(&a, Box::new(|| ()));
        assert_eq!(found.recv().unwrap(), Some(7));
        if device != Device::Cpu {
            read(&b, Box::new(|| ()));
            assert_eq!(found.recv().unwrap(), None, "on another stream");
            let (queued, is_queued) = mpsc::channel();
            // Under a sanitizer, queueing may wait for the callback, which must then give up.
            read(&a, Box::new(move || _ = is_queued.recv_timeout(Duration::from_secs(5))));
            download();
            _ = queued.send(());
            assert_eq!(found.recv().unwrap(), None, "ahead of the download");
        }
    }
}

#[test]
fn streams_images_and_events_drop_in_any_order() {
    for device in devices() {
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let [stream, _] = streams(device);
            stall(&stream);
            let image = stream.scope(|| full(device, 3));
            let (copy, event) = (image.to(device).unwrap(), stream.record().unwrap());
            let mut things: [Option<Box<dyn Send>>; 3] =
                [Some(Box::new(stream)), Some(Box::new(image)), Some(Box::new(event))];
            std::thread::spawn(move || order.into_iter().for_each(|index| things[index] = None))
                .join()
                .unwrap();
            assert_all(&copy, 3);
        }
    }
}

#[test]
fn a_foreign_owner_is_released_once_and_after_the_work() {
    struct Owner(Image, Arc<AtomicUsize>);
    impl Drop for Owner {
        fn drop(&mut self) {
            fill(&mut self.0, 9).unwrap();
            self.1.fetch_add(1, SeqCst);
        }
    }
    // Other tests' threads may be the ones that release an owner, at a time of their own.
    passes_in_child(&[], || {
        for device in devices() {
            let ([theirs, ours], releases) = (streams(device), Arc::new(AtomicUsize::new(0)));
            stall(&theirs);
            let memory = theirs.scope(|| full(device, 5));
            let planes = memory.raw_planes().to_vec();
            // SAFETY: the owners keep the stream and the memory alive, and leave them alone.
            let wrapped = unsafe {
                let foreign =
                    Stream::from_raw(device, theirs.raw(), theirs.clone()).unwrap_or(theirs);
                Image::from_raw(SIZE, FORMAT, &planes, &foreign, Owner(memory, releases.clone()))
            };
            stall(&ours);
            let copy = ours.scope(|| wrapped.unwrap().to(device)).unwrap();
            assert_all(&copy, 5);
            device.synchronize().unwrap();
            drop(full(device, 0));
            assert_eq!(releases.load(SeqCst), 1);
        }
    });
}

#[test]
fn a_host_pointer_is_not_taken_for_a_device_one() {
    let Some(device) = testing::gpu() else { return };
    let (host, stream) = (full(Device::Cpu, 1), Stream::new(device).unwrap());
    // SAFETY: the memory outlives the call, which refuses it.
    let wrapped = unsafe { Image::from_raw(SIZE, FORMAT, host.raw_planes(), &stream, ()) };
    assert!(wrapped.unwrap_err().to_string().contains("host pointer"));
}

#[test]
fn threads_share_an_image_and_keep_their_own_results() {
    for device in devices() {
        let picture = noise(SIZE, FORMAT, 1);
        let shared = picture.to(device).unwrap();
        let work = |value: u8| {
            let stream = Stream::new(device).unwrap();
            for _ in 0..50 {
                let (copy, own) =
                    stream.scope(|| (shared.to(device).unwrap(), full(device, value.into())));
                assert_all(&own, value);
                assert!(copy.to_vec::<u8>().unwrap() == picture.to_vec::<u8>().unwrap());
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|value| drop(scope.spawn(move || work(value)))));
    }
}

#[test]
fn images_move_between_all_gpus() {
    let gpus = testing::gpu().map_or(Vec::new(), |_| Device::gpus().unwrap());
    let picture = noise((33, 7), PixelFormat::RGB8, 2);
    let moved =
        gpus.iter().fold(picture.to(Device::Cpu).unwrap(), |image, &gpu| image.to(gpu).unwrap());
    assert_same(&moved, &picture, "moved");
    let error = picture.to(Device::Cuda(gpus.len() + 7)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable, "{error}");
}

#[test]
fn a_steady_loop_takes_nothing_from_the_driver() {
    let Some(device) = testing::gpu() else { return };
    passes_in_child(&[("LUMAT_POOL", "on")], || {
        let (pool, [a, b]) = (Pool::of(device).unwrap(), streams(device));
        let frames = |count: usize| {
            for _ in 0..count {
                let upload = a.scope(|| pinned(device, 4).to(device)).unwrap();
                assert_all(&b.scope(|| upload.to(device)).unwrap(), 4);
            }
            pool.statistics().unwrap()
        };
        let (warm, later) = (frames(20), frames(500));
        assert_eq!(
            (later.reserved, later.direct_allocations),
            (warm.reserved, warm.direct_allocations)
        );
        assert_eq!(later.in_use, 0);
        pool.trim().unwrap();
        assert_eq!(pool.statistics().unwrap().reserved, 0);
        pool.reserve(100 << 20).unwrap();
        assert!(pool.statistics().unwrap().reserved >= 100 << 20);
    });
}

#[test]
fn running_out_of_memory_states_the_size_and_can_be_survived() {
    passes_in_child(&[], || {
        for device in devices() {
            let error = Image::empty((1 << 25, 1 << 25), FORMAT, device).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::OutOfMemory);
            assert!(error.to_string().contains(&(1u64 << 50).to_string()), "{error}");
            assert_all(&full(device, 1), 1);
        }
        let Some(device) = testing::gpu() else { return };
        Pool::of(device).unwrap().set_cap(Some(400_000));
        let first = full(device, 1);
        assert_eq!(first.to(device).unwrap_err().kind(), ErrorKind::OutOfMemory);
        drop(first);
        assert_all(&full(device, 2), 2);
    });
}

#[test]
fn exiting_with_work_queued_is_quiet() {
    let Some(device) = testing::gpu() else { return };
    thread_local!(static KEPT: std::cell::RefCell<Vec<(Image, Stream)>> = const { std::cell::RefCell::new(Vec::new()) });
    let output = in_child(&[], || {
        let [stream, _] = streams(device);
        stall(&stream);
        KEPT.with_borrow_mut(|kept| {
            kept.push((stream.scope(|| pinned(device, 1).to(device)).unwrap(), stream))
        });
        std::process::exit(3);
    });
    let output = output.unwrap();
    assert_eq!(
        (output.status.code(), String::from_utf8_lossy(&output.stderr)),
        (Some(3), "".into())
    );
}

#[test]
fn a_missing_gpu_or_compiler_says_what_to_do() {
    passes_in_child(&[("CUDA_VISIBLE_DEVICES", ""), ("LUMAT_NVRTC", "/no/such/folder")], || {
        let error = Image::zeros(SIZE, FORMAT, Device::CUDA).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(
            ["install driver", "CUDA_VISIBLE_DEVICES"]
                .iter()
                .any(|remedy| error.to_string().contains(remedy)),
            "{error}"
        );
        let message = lumat_cuda::nvrtc::compiler().err().unwrap().to_string();
        assert!(
            message.contains("/no/such/folder") && message.contains("pip install"),
            "{message}"
        );
        assert_all(&full(Device::Cpu, 1), 1);
    });
}

#[test]
#[cfg(unix)]
fn a_fork_before_the_first_use_has_the_gpu() {
    passes_in_child(&[], || {
        assert_all(&full(Device::Cpu, 1), 1);
        let work = || devices().into_iter().for_each(|device| assert_all(&full(device, 2), 2));
        testing::passes_in_fork(work);
        work();
    });
}

#[test]
#[cfg(unix)]
fn a_fork_after_the_first_use_is_refused_the_gpu_and_leaves_it_alone() {
    let Some(device) = testing::gpu() else { return };
    passes_in_child(&[], || {
        let [stream, _] = streams(device);
        let image = stream.scope(|| full(device, 3));
        let mut held = Some((image, pinned(device, 4), stream.record().unwrap(), stream));
        testing::passes_in_fork(|| {
            let (image, _host, _event, stream) = held.take().unwrap();
            for error in [
                Image::zeros(SIZE, FORMAT, device).unwrap_err(),
                image.to(Device::Cpu).unwrap_err(),
                stream.synchronize().unwrap_err(),
            ] {
                assert!(error.to_string().contains("forked after its first use; spawn"), "{error}");
            }
            assert_all(&full(Device::Cpu, 5), 5);
        });
        let (image, host, event, _) = held.unwrap();
        event.synchronize().unwrap();
        assert_all(&image, 3);
        assert_all(&host.to(device).unwrap(), 4);
    });
}
