//! Cameras, stereo and points in space. This crate is unstable: depend on `lumat`.

mod assess;
mod maps;
mod pair;

lumat_core::families! {
    assess,
}
