//! Image processing on the GPU and the CPU. This crate is unstable: depend on `lumat`.

mod convert;
mod invert;
mod threshold;

lumat_core::families! {
    convert,
    invert,
    threshold,
}
