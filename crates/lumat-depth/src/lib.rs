//! Cameras, stereo and points in space. This crate is unstable: depend on `lumat`.

mod algebra;
mod camera;
mod disparity;
mod maps;
mod pair;
mod points;
mod rectify;
mod undistort;

lumat_core::families! {
    camera,
    disparity,
    points,
    rectify,
    undistort,
}
