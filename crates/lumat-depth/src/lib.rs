//! Cameras, stereo and points in space. This crate is unstable: depend on `lumat`.

mod assess;
mod block_matching;
mod disparity;
mod maps;
mod pair;
mod sgm;
mod speckles;

lumat_core::families! {
    block_matching,
    disparity,
    assess,
    sgm,
    speckles,
}
