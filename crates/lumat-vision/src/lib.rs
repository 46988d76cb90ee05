//! Motion, features and detection. This crate is unstable: depend on `lumat`.

mod background;
mod checks;
mod common;
mod detection;
mod features;
mod flow;
mod frames;
mod lanes;
mod launches;
mod reduce;
#[cfg(test)]
mod testing;
mod tracking;

lumat_core::families! {
    background,
    detection,
    features,
    flow,
    tracking,
}
