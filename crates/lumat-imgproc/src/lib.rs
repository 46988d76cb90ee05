//! Image processing on the GPU and the CPU. This crate is unstable: depend on `lumat`.

mod arithmetic;
mod bitwise;
mod blend;
mod canny;
mod color;
mod colormap;
mod compare;
mod composite;
mod connected_components;
mod convert;
mod convolve;
mod correlation;
mod crop;
mod dft;
mod distance_transform;
mod draw;
mod elementwise;
mod expression;
mod flip;
mod gamma;
mod gemm;
mod histogram;
mod invert;
mod linear;
mod lut;
mod match_template;
mod math;
mod mean_stddev;
mod multiply_spectra;
mod pad;
mod polar;
mod preprocess;
mod regions;
mod resample;
mod resize;
mod running_average;
mod shuffle;
mod split;
mod threshold;
mod user_kernel;
mod warp;
mod warper;

lumat_core::families! {
    arithmetic,
    bitwise,
    blend,
    canny,
    color,
    colormap,
    compare,
    composite,
    connected_components,
    convert,
    convolve,
    dft,
    distance_transform,
    draw,
    crop,
    expression,
    flip,
    gamma,
    gemm,
    histogram,
    invert,
    linear,
    lut,
    match_template,
    math,
    mean_stddev,
    multiply_spectra,
    pad,
    polar,
    preprocess,
    resize,
    running_average,
    shuffle,
    split,
    threshold,
    user_kernel,
    warp,
}
