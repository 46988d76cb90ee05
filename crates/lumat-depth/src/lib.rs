//! Cameras, stereo, RGB-D and points in space. This crate is unstable: depend on `lumat`.

mod algebra;
mod assess;
mod block_matching;
mod camera;
mod depth_filters;
mod disparity;
mod lanes;
mod maps;
mod pair;
mod points;
mod rectify;
mod rgbd;
mod sgm;
mod speckles;
mod undistort;

lumat_core::families! {
    assess,
    block_matching,
    camera,
    depth_filters,
    disparity,
    points,
    rectify,
    rgbd,
    sgm,
    speckles,
    undistort,
}
