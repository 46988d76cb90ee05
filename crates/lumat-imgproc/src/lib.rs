//! Image processing on the GPU and the CPU. This crate is unstable: depend on `lumat`.

mod arithmetic;
mod bilateral;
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
mod corners;
mod correlation;
mod crop;
mod demosaic;
mod denoising;
mod dft;
mod distance_transform;
mod draw;
mod elementwise;
mod expression;
mod flip;
mod formula;
mod gamma;
mod gemm;
mod histogram;
mod hough;
mod integral;
mod invert;
mod linear;
mod lut;
mod match_template;
mod math;
mod mean_shift;
mod median;
mod morphology;
mod multiply_spectra;
mod nl_means;
mod pad;
mod polar;
mod preprocess;
mod rank;
mod raw_frames;
mod recent;
mod rect_stddev;
mod regions;
mod resample;
mod resize;
mod running_average;
mod shuffle;
mod solarize;
mod split;
mod statistics;
mod threshold;
mod user_kernel;
mod warp;
mod warper;

pub use resample::AxisWeights;

lumat_core::families! {
    arithmetic,
    bilateral,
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
    corners,
    crop,
    demosaic,
    dft,
    distance_transform,
    draw,
    expression,
    flip,
    gamma,
    gemm,
    histogram,
    hough,
    integral,
    invert,
    linear,
    lut,
    match_template,
    math,
    mean_shift,
    median,
    morphology,
    multiply_spectra,
    nl_means,
    pad,
    polar,
    preprocess,
    raw_frames,
    rect_stddev,
    resize,
    running_average,
    shuffle,
    solarize,
    split,
    statistics,
    threshold,
    user_kernel,
    warp,
}
