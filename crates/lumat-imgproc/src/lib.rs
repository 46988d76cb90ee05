//! Image processing on the GPU and the CPU. This crate is unstable: depend on `lumat`.

mod color;
mod convert;
mod invert;
mod mean_stddev;
mod preprocess;
mod resample;
mod resize;
mod running_average;
mod split;
mod threshold;
mod user_kernel;

lumat_core::families! {
    color,
    convert,
    invert,
    mean_stddev,
    preprocess,
    resize,
    running_average,
    split,
    threshold,
    user_kernel,
}
