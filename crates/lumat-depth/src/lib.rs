//! Cameras, stereo and points in space. This crate is unstable: depend on `lumat`.

mod assess;
mod algebra;
mod camera;
mod block_matching;
mod disparity;
mod maps;
mod pair;
mod points;
mod rectify;
mod undistort;

lumat_core::families! {
    assess,
    camera,
    points,
    rectify,
    undistort,
    block_matching,
    disparity,
}
