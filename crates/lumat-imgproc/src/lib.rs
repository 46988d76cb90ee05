//! Image processing on the GPU and the CPU. This crate is unstable: depend on `lumat`.

mod invert;

lumat_core::families! {
    invert,
}
