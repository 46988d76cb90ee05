use super::*;
use crate::testing::{Random, Window, gpu, noise, print_skip, values};
use crate::{Device, Image, PixelFormat, interop};

fn find(name: &str) -> Option<Function> {
    version().inspect_err(|error| print_skip("a test of NPP", error)).ok()?;
    Some(Function::find(name).unwrap())
}

#[test]
fn functions_are_found_in_every_library_and_misuse_is_named() {
    let Some(median) = find("nppiFilterMedian_8u_C1R_Ctx") else { return };
    for name in ["nppiNot_8u_C1R", "nppiResize_8u_C3R", "nppiRGBToGray_8u_C3C1R", "nppsSet_8u"] {
        Function::find(&format!("{name}_Ctx")).unwrap();
    }
    for name in ["nppiMedian", "malloc", "npp\0i", ""] {
        assert!(Function::find(name).unwrap_err().to_string().contains("has no function"));
    }
    // SAFETY: both calls are refused before NPP is reached.
    let (on_cpu, without) = unsafe {
        (median.call(&Stream::new(Device::Cpu).unwrap(), (0,)), median.call_without_context((0,)))
    };
    assert!(on_cpu.unwrap_err().to_string().contains("needs a cuda stream"));
    assert!(without.unwrap_err().to_string().contains("takes a stream"));
}

#[test]
fn arguments_reach_npp_and_its_status_comes_back() {
    let Some(bound) = find("nppiGetAffineBound") else { return };
    let region = Rect { x: 0, y: 0, width: 11, height: 21 };
    let (shift, mut corners) = ([[1.0, 0.0, 5.0], [0.0, 1.0, 7.0f64]], [[0.0f64; 2]; 2]);
    // SAFETY: the parameters are a rectangle, the result and the coefficients.
    let call = |region: Rect, corners: *mut _| unsafe {
        bound.call_without_context((region, corners, &raw const shift))
    };
    assert_eq!(call(region, &raw mut corners).unwrap(), 0);
    assert_eq!(corners, [[5.0, 7.0], [15.0, 27.0]]);
    let message = bound.check(-14).unwrap_err().to_string();
    assert_eq!(message, "nppiGetAffineBound failed with status -14 (NPP_STEP_ERROR)");
}

#[test]
fn interop_refuses_host_images() {
    let image = noise((4, 4), PixelFormat::GRAY8, 1);
    let message = interop([image.view()], [], |_, _, _| Ok(())).unwrap_err().to_string();
    assert!(message.starts_with("interop: this needs a cuda device"), "{message}");
    assert!(interop([], [], |_, _, _| Ok(())).is_err());
}

#[test]
fn npp_works_on_views_in_order_with_other_streams() {
    let (Some(device), Some(not)) = (gpu(), find("nppiNot_8u_C1R_Ctx")) else { return };
    let (original, mut random) = (noise((641, 33), PixelFormat::GRAY8, 1), Random::new(2));
    let source = Window::holding(&original, device, &mut random);
    let mut target = Window::new(original.size(), original.format(), device, &mut random);
    let late = Stream::new(device).unwrap();
    late.call_back(|| std::thread::sleep(std::time::Duration::from_millis(50))).unwrap();
    let queue = |stream: &Stream, [source]: [Layout; 1], [target]: [Layout; 1]| {
        assert_eq!(*stream, late);
        let ((from, from_step), (to, to_step)) =
            (pointer_and_step(&source), pointer_and_step(&target));
        // SAFETY: these are the header's parameters, for two declared images of one size.
        unsafe { not.call(stream, (from, from_step, to, to_step, Size::of(&source))) }
    };
    late.scope(|| interop([source.view()], [target.view_mut()], queue)).unwrap();
    let result = Stream::new(device).unwrap().scope(|| values(target.view()));
    assert_eq!(result, values(&original).iter().map(|value| 255.0 - value).collect::<Vec<_>>());
    target.assert_guards_intact("nppiNot");
}

#[test]
fn a_negative_status_is_an_error() {
    let (Some(device), Some(not)) = (gpu(), find("nppiNot_8u_C1IR_Ctx")) else { return };
    let mut image = Image::zeros((8, 8), PixelFormat::GRAY8, device).unwrap();
    let result = interop([], [image.view_mut()], |stream, [], [image]| {
        // SAFETY: these are the header's parameters, and NPP checks for null.
        unsafe { not.call(stream, (0u64, 8, Size::of(&image))) }
    });
    assert!(result.unwrap_err().to_string().contains("NPP_NULL_POINTER_ERROR"));
}
