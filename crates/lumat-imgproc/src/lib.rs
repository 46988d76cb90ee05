//! Image processing on the GPU and the CPU. This crate is unstable: depend on `lumat`.

mod color;
mod convert;
mod invert;
mod preprocess;
mod resample;
mod resize;
mod threshold;

lumat_core::families! {
    color,
    convert,
    invert,
    preprocess,
    resize,
    threshold,
}
