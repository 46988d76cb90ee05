//! The waifu2x networks, and the tiling around them. This crate is unstable: depend on `lumat`.

mod model;
mod network;
mod picture;
mod upscale;

lumat_core::families! {
    upscale,
}
