//! Launches, on a GPU.

use std::process::Command;

use super::*;
use crate::testing::{Random, Window, gpu, image_of, noise, values};
use crate::{Color, ErrorKind, Image, PixelFormat, Rect, SampleType, Stream, arguments};

#[test]
fn a_tutorial_kernel_runs_unchanged_and_mistakes_leave_the_gpu_usable() {
    let Some(device) = gpu() else { return };
    let kernel = tutorial("to_gray");
    let mut input = noise((641, 33), PixelFormat::BGR8, 1).to(device).unwrap();
    let mut output = Image::zeros(input.size(), PixelFormat::GRAY8, device).unwrap();
    let floats = PixelFormat::new(Color::Gray, SampleType::F32);
    let mut wrong = Image::zeros(input.size(), floats, device).unwrap();
    let mut on_host = noise((641, 33), PixelFormat::GRAY8, 1);
    // SAFETY: the one launch that is not refused has packed images of the given size.
    unsafe {
        assert_refused(kernel.launch(&arguments![&mut input, &mut output]), "takes 4 arguments");
        assert_refused(kernel.launch(&arguments![&mut input, &mut wrong, 33, 641]), "argument 2");
        assert_refused(
            kernel.launch(&arguments![&mut input, &mut on_host, 33, 641]),
            "is not on cuda",
        );
        assert_refused(
            kernel.launch(&arguments![&mut input, &mut output, 33, 1u32 << 31]),
            "range",
        );
        let view = input.crop_mut(Rect::new(0, 0, 640, 33)).unwrap();
        assert_refused(kernel.launch(&arguments![view, &mut output, 33, 640]), "no argument tells");
        let arguments = arguments![&mut input, &mut output, 33, 641];
        assert_refused(
            kernel.launch_with(&Launch::default().block([64, 32, 1]), &arguments),
            "block",
        );
        kernel.launch(&arguments).unwrap();
    }
    let mean = |pixel: &[f64]| (pixel.iter().sum::<f64>() / 3.0).floor();
    assert_eq!(values(&output), values(&input).chunks(3).map(mean).collect::<Vec<_>>());
}

#[test]
fn pointers_the_accessor_and_steps_agree_on_any_view() {
    let Some(device) = gpu() else { return };
    let kernels =
        ["with_pointers", "with_accessor", "with_steps"].map(|it| Kernel::new(INVERT, it));
    let mut random = Random::new(1);
    let sizes: Vec<_> = (0..8).map(|_| random.size()).chain([(1, 600_000).into()]).collect();
    for size in sizes {
        let original = noise(size, PixelFormat::GRAY8, random.bits());
        let expected: Vec<_> = values(&original).iter().map(|value| 255.0 - value).collect();
        let source = Window::holding(&original, device, &mut random);
        for (index, kernel) in kernels.iter().enumerate() {
            let mut target = Window::new(size, PixelFormat::GRAY8, device, &mut random);
            let (from, target_pitch) = (source.view(), target.view().pitch());
            // SAFETY: each kernel checks its bounds, and the images have one size.
            unsafe {
                match index {
                    0 => kernel.launch(&arguments![
                        from,
                        from.pitch(),
                        target.view_mut(),
                        target_pitch,
                        size.width,
                        size.height
                    ]),
                    _ => kernel.launch(&arguments![from, target.view_mut()]),
                }
            }
            .unwrap();
            assert_eq!(values(target.view()), expected, "{kernel:?} at {size}");
            target.assert_guards_intact("invert");
        }
    }
}

#[test]
fn a_file_for_gpu_mat_runs_in_order_with_other_streams() {
    let Some(device) = gpu() else { return };
    let pixels = [0.0, 10.0, 0.0, 0.0, 20.0, 0.0, 0.0, 200.0, 0.0, 0.0, 30.0, 0.0];
    let source = image_of((2, 2), PixelFormat::BGR8, &pixels).to(device).unwrap();
    let mut target = Image::zeros((2, 2), PixelFormat::GRAY8, device).unwrap();
    let (kernel, late) = (Kernel::new(GPU_MAT, "brighten"), Stream::new(device).unwrap());
    signature_of(&kernel, device).unwrap();
    late.call_back(|| std::thread::sleep(std::time::Duration::from_millis(50))).unwrap();
    // SAFETY: the kernel checks its bounds, and the images have one size.
    late.scope(|| unsafe { kernel.launch(&arguments![&source, &mut target, 2]) }).unwrap();
    drop(source);
    assert_eq!(Stream::new(device).unwrap().scope(|| values(&target)), [21.0, 42.0, 255.0, 62.0]);
}

#[test]
fn templates_flat_grids_and_large_shared_memory_work() {
    let Some(device) = gpu() else { return };
    // 60,000 bytes, which is more than a block gets without asking.
    let width = if device.info().unwrap().shared_memory_per_block >= 60_000 { 15_000 } else { 900 };
    let format = PixelFormat::new(Color::Gray, SampleType::F32);
    let original = noise((width / 3, 3), format, 1);
    let mut scaled = original.to(device).unwrap();
    let mut reversed = Image::zeros(scaled.size(), format, device).unwrap();
    let one_block = Launch::default().grid([1, 1, 1]).block([256, 1, 1]).shared_bytes(4 * width);
    // SAFETY: both images hold `width` packed floats, as does the shared memory.
    unsafe {
        tutorial("scale<float>").launch(&arguments![&mut scaled, 2.0, width]).unwrap();
        tutorial("reverse_row")
            .launch_with(&one_block, &arguments![&scaled, &mut reversed, width])
            .unwrap();
    }
    let expected: Vec<_> = values(&original).iter().rev().map(|value| 4.0 * value).collect();
    assert_eq!(values(&reversed), expected);
}

/// A fault ruins the process, so the test runs itself in another.
#[test]
fn faulting_kernel_asks_for_a_restart_and_lets_the_process_exit() {
    const IS_CHILD: &str = "LUMAT_TEST_FAULT";
    let Some(device) = gpu() else { return };
    if std::env::var_os(IS_CHILD).is_none() {
        let mut child = Command::new(std::env::current_exe().unwrap());
        let output =
            child.arg("faulting_kernel_asks_for_a_restart").env(IS_CHILD, "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(output.status.success() && report.contains("1 passed"), "{output:?}");
    }
    let (kernel, mut image) =
        (tutorial("stray"), Image::zeros((4, 4), PixelFormat::GRAY8, device).unwrap());
    // SAFETY: the stray address is mapped to nothing, so the write faults and changes no memory.
    let mut launch = || unsafe { kernel.launch(&arguments![&mut image]) };
    launch().unwrap();
    let later = [
        device.synchronize(),
        launch(),
        image.to_vec::<u8>().map(drop),
        image.to(device).map(drop),
    ];
    for result in later {
        assert_eq!(result.as_ref().map_err(Error::kind), Err(ErrorKind::Fatal));
        assert_refused(result, "restart the process");
    }
}
