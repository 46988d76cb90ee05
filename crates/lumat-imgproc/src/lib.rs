//! Image processing on the GPU and the CPU. This crate is unstable: depend on `lumat`.

mod arithmetic;
mod bitwise;
mod blend;
mod color;
mod colormap;
mod compare;
mod composite;
mod convert;
mod draw;
mod elementwise;
mod expression;
mod gamma;
mod histogram;
mod invert;
mod lut;
mod math;
mod mean_stddev;
mod polar;
mod preprocess;
mod resample;
mod resize;
mod running_average;
mod shuffle;
mod split;
mod threshold;
mod user_kernel;

lumat_core::families! {
    arithmetic,
    bitwise,
    blend,
    color,
    colormap,
    compare,
    composite,
    convert,
    draw,
    expression,
    gamma,
    histogram,
    invert,
    lut,
    math,
    mean_stddev,
    polar,
    preprocess,
    resize,
    running_average,
    shuffle,
    split,
    threshold,
    user_kernel,
}
