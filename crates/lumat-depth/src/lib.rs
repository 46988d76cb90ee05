//! Cameras, stereo and points in space. This crate is unstable: depend on `lumat`.

mod disparity;
mod maps;
mod pair;
mod sgm;
mod speckles;

lumat_core::families! {
    disparity,
    sgm,
    speckles,
}
