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
mod sgm;
mod speckles;
mod undistort;

lumat_core::families! {
    assess,
    block_matching,
    camera,
    disparity,
    points,
    rectify,
    sgm,
    speckles,
    undistort,
}
