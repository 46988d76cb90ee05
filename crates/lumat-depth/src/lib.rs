//! Cameras, stereo and points in space. This crate is unstable: depend on `lumat`.

mod algebra;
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
    camera,
    disparity,
    points,
    rectify,
    sgm,
    speckles,
    undistort,
}
