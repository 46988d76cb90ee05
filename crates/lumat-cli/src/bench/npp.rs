//! NPP's nearest equals of the workloads. Each gives a call for [`Rig::time_npp`].

use lumat::npp::{Function, Point, Rect, Size, pointer_and_step};
use lumat::{Color, Image, ImageView, Layout, PixelFormat, Result, SampleType, Stream};

use super::rig::Rig;

pub(super) const RGB_TO_GRAY: &str = "nppiRGBToGray_8u_C3C1R_Ctx";
pub(super) const SOBEL_ACROSS: &str = "nppiFilterSobelVertBorder_8u16s_C1R_Ctx";
// `NppiMaskSize`.
pub(super) const MASK_3X3: i32 = 200;
pub(super) const MASK_5X5: i32 = 201;
pub(super) const MASK_15X15: i32 = 800;
// `NppiBorderType`. The filters take no other border.
const REPLICATE: i32 = 2;
// `NppiInterpolationMode`.
pub(super) const INTER_LINEAR: i32 = 2;
pub(super) const INTER_CUBIC: i32 = 4;
pub(super) const INTER_SUPER: i32 = 8;
// `NppCmpOp`.
const CMP_GREATER: i32 = 4;

/// Queues work from an input to an output, which are declared. Scratch images need not be, because
/// everything in a benchmark is on one stream.
pub(super) type Call = Box<dyn Fn(&Stream, &Layout, &Layout) -> Result<()>>;

/// A function that takes a source, a target and their size, and suits the workload's formats.
pub(super) fn per_pixel(name: &str) -> Result<Call> {
    let function = Function::find(name)?;
    Ok(Box::new(move |stream, input, output| {
        let ((from, from_step), (to, to_step)) =
            (pointer_and_step(input), pointer_and_step(output));
        // SAFETY: these are the header's parameters, for two images of one size.
        unsafe { function.call(stream, (from, from_step, to, to_step, Size::of(input))) }.map(drop)
    }))
}

pub(super) fn gray_threshold(rig: &Rig<'_>, value: u8) -> Result<Call> {
    let (to_gray, compare) = (per_pixel(RGB_TO_GRAY)?, Function::find("nppiCompareC_8u_C1R_Ctx")?);
    let gray = Image::empty(rig.size(), PixelFormat::GRAY8, rig.device())?;
    Ok(Box::new(move |stream, input, output| {
        to_gray(stream, input, &gray)?;
        let ((from, from_step), (to, to_step)) =
            (pointer_and_step(&gray), pointer_and_step(output));
        let arguments = (from, from_step, value, to, to_step, Size::of(output), CMP_GREATER);
        // SAFETY: these are the header's parameters, for two gray images of one size.
        unsafe { compare.call(stream, arguments) }.map(drop)
    }))
}

pub(super) fn resize(mode: i32) -> Result<Call> {
    let function = Function::find("nppiResize_8u_C3R_Ctx")?;
    Ok(Box::new(move |stream, input, output| {
        let ((from, from_step), (to, to_step)) =
            (pointer_and_step(input), pointer_and_step(output));
        let (from_size, from_rect) = (Size::of(input), Rect::of(input));
        let (to_size, to_rect) = (Size::of(output), Rect::of(output));
        let arguments =
            (from, from_step, from_size, from_rect, to, to_step, to_size, to_rect, mode);
        // SAFETY: these are the header's parameters, for two RGB images.
        unsafe { function.call(stream, arguments) }.map(drop)
    }))
}

pub(super) fn mean_stddev(rig: &Rig<'_>) -> Result<Call> {
    let (stream, size) = (Stream::current(rig.device())?, rig.size());
    let size = Size { width: size.width as i32, height: size.height as i32 };
    // Older versions write an int here, which fills the low half.
    let mut bytes = 0usize;
    let scratch_size = Function::find("nppiMeanStdDevGetBufferHostSize_8u_C1R_Ctx")?;
    // SAFETY: these are the header's parameters.
    unsafe { scratch_size.call(&stream, (size, &raw mut bytes)) }?;
    let scratch = Image::empty((bytes.max(1), 1), PixelFormat::GRAY8, rig.device())?;
    let results =
        Image::empty((2, 1), PixelFormat::new(Color::None, SampleType::F64), rig.device())?;
    let function = Function::find("nppiMean_StdDev_8u_C1R_Ctx")?;
    Ok(Box::new(move |stream, input, _| {
        let (from, step) = pointer_and_step(input);
        let (mean, stddev) = (results.address(), results.address() + size_of::<f64>() as u64);
        // SAFETY: these are the header's parameters, with the scratch memory that it asked for.
        unsafe { function.call(stream, (from, step, size, scratch.address(), mean, stddev)) }
            .map(drop)
    }))
}

pub(super) fn warp_affine(matrix: [[f64; 3]; 2]) -> Result<Call> {
    let function = Function::find("nppiWarpAffine_8u_C3R_Ctx")?;
    Ok(Box::new(move |stream, input, output| {
        let ((from, from_step), (to, to_step)) =
            (pointer_and_step(input), pointer_and_step(output));
        let (size, rect, matrix) = (Size::of(input), Rect::of(input), matrix.as_ptr());
        let arguments = (from, size, from_step, rect, to, to_step, rect, matrix, INTER_LINEAR);
        // SAFETY: these are the header's parameters, for two RGB images of one size.
        unsafe { function.call(stream, arguments) }.map(drop)
    }))
}

/// Calls a `Border` filter of the whole input, whose window is described by `$window`.
macro_rules! filter {
    ($name:expr, $($window:expr),+) => {{
        let function = Function::find($name)?;
        Ok(Box::new(move |stream, input, output| {
            let ((from, from_step), (to, to_step)) =
                (pointer_and_step(input), pointer_and_step(output));
            let (size, origin) = (Size::of(input), Point::default());
            let arguments =
                (from, from_step, size, origin, to, to_step, size, $($window,)+ REPLICATE);
            // SAFETY: these are the header's parameters, for two images of one size.
            unsafe { function.call(stream, arguments) }.map(drop)
        }))
    }};
}

/// A filter whose weights follow from an `NppiMaskSize`.
pub(super) fn fixed_filter(name: &str, mask: i32) -> Result<Call> {
    filter!(name, mask)
}

pub(super) fn box_filter(side: i32) -> Result<Call> {
    let (window, anchor) = square(side);
    filter!("nppiFilterBoxBorder_8u_C1R_Ctx", window, anchor)
}

pub(super) fn dilate(rig: &Rig<'_>, side: i32) -> Result<Call> {
    let (window, anchor) = square(side);
    let ones = vec![1u8; (side * side) as usize];
    let mask = ImageView::from_slice((ones.len(), 1), PixelFormat::GRAY8, &ones, None)?;
    let mask = mask.to(rig.device())?;
    filter!("nppiDilateBorder_8u_C1R_Ctx", mask.address(), window, anchor)
}

/// A window and its middle.
fn square(side: i32) -> (Size, Point) {
    (Size { width: side, height: side }, Point { x: side / 2, y: side / 2 })
}

pub(super) fn integral() -> Result<Call> {
    let function = Function::find("nppiIntegral_8u32s_C1R_Ctx")?;
    Ok(Box::new(move |stream, input, output| {
        let ((from, from_step), (to, to_step)) =
            (pointer_and_step(input), pointer_and_step(output));
        let arguments = (from, from_step, to, to_step, Size::of(input), 0i32);
        // SAFETY: these are the header's parameters, for an output one pixel wider and higher.
        unsafe { function.call(stream, arguments) }.map(drop)
    }))
}
