//! The choice of instruction set, and loops that the compiler vectorises for it.
//!
//! Every body compiles once for each instruction set, so use these for u8 and f32 and let rare
//! types widen. For equal bits on every device, avoid `mul_add`.

use bytemuck::Pod;
use fearless_simd::Level;
use lumat_cuda::PerProcess;

static CHOSEN: PerProcess<(&str, Level)> = PerProcess::new(|| {
    let levels = supported(Level::new());
    let wanted = std::env::var("LUMAT_SIMD").unwrap_or_default();
    *levels.iter().find(|(name, _)| name.eq_ignore_ascii_case(&wanted)).unwrap_or(&levels[0])
});

/// The instruction sets of this CPU, best first.
#[cfg(target_arch = "x86_64")]
fn supported(best: Level) -> Vec<(&'static str, Level)> {
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("sse2", Some(Level::baseline())),
    ];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

#[cfg(not(target_arch = "x86_64"))]
fn supported(best: Level) -> Vec<(&'static str, Level)> {
    vec![(if cfg!(target_arch = "aarch64") { "neon" } else { "scalar" }, best)]
}

/// The instruction set in use: the CPU's best, or a lower one named by `LUMAT_SIMD`.
#[inline]
pub fn level() -> Level {
    CHOSEN.1
}

/// The name of [`level`].
pub fn level_name() -> &'static str {
    CHOSEN.0
}

/// Evaluates `$body` with the token of the instruction set in use: `with_simd!(simd => row(simd))`.
/// Whatever it calls must be `#[inline(always)]` to gain from it.
#[macro_export]
macro_rules! with_simd {
    ($simd:pat => $body:expr) => {
        $crate::cpu::fearless_simd::dispatch!($crate::cpu::level(), $simd => $body)
    };
}

/// Runs `body`, an `#[inline(always)]` closure, compiled for the instruction set in use.
#[inline(always)]
pub fn vectorized<R>(body: impl FnOnce() -> R) -> R {
    with_simd!(_ => body())
}

/// Applies `function` to each element of a row. Elements are samples, or arrays for whole pixels.
#[inline(always)]
pub fn map<A: Pod, R: Pod>(input: &[u8], output: &mut [u8], function: impl Fn(A) -> R) {
    #[inline(always)]
    fn row<A: Pod, R: Pod>(input: &[A], output: &mut [R], function: impl Fn(A) -> R) {
        for (result, &value) in output.iter_mut().zip(input) {
            *result = function(value);
        }
    }
    let (input, output) = (bytemuck::cast_slice(input), bytemuck::cast_slice_mut(output));
    with_simd!(_ => row(input, output, function));
}

/// Like [`map`], over two rows.
#[inline(always)]
pub fn zip<A: Pod, B: Pod, R: Pod>(
    first: &[u8],
    second: &[u8],
    output: &mut [u8],
    function: impl Fn(A, B) -> R,
) {
    #[inline(always)]
    fn row<A: Pod, B: Pod, R: Pod>(
        a: &[A],
        b: &[B],
        output: &mut [R],
        function: impl Fn(A, B) -> R,
    ) {
        for ((result, &a), &b) in output.iter_mut().zip(a).zip(b) {
            *result = function(a, b);
        }
    }
    let (first, second) = (bytemuck::cast_slice(first), bytemuck::cast_slice(second));
    let output = bytemuck::cast_slice_mut(output);
    with_simd!(_ => row(first, second, output, function));
}
