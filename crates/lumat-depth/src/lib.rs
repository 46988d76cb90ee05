//! Cameras, stereo and points in space. This crate is unstable: depend on `lumat`.

mod algebra;
mod assess;
mod block_matching;
mod camera;
mod disparity;
mod maps;
mod pair;
mod points;
mod rectify;
mod undistort;
mod sgm;
mod speckles;

lumat_core::families! {
    assess,
    camera,
    disparity,
    points,
    rectify,
    undistort,
    block_matching,
    disparity,
    block_matching,
    disparity,
    assess,
    sgm,
    speckles,
}
