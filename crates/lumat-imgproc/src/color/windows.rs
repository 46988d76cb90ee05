//! Walking a row with vectors that are wider than the pixels they handle.

/// Calls `step` with `IN` bytes of input and `OUT` bytes of output, moving on by `strides`, which
/// are no larger. It may fill its whole window, as the next step writes over the excess. At the end
/// of the row the windows are padded copies.
#[inline(always)]
pub(super) fn map_windows<const IN: usize, const OUT: usize>(
    mut input: &[u8],
    mut output: &mut [u8],
    strides: (usize, usize),
    step: impl Fn(&[u8; IN], &mut [u8; OUT]),
) {
    let (mut padded_input, mut padded_output) = ([0; IN], [0; OUT]);
    while !output.is_empty() {
        let is_padded = input.len() < IN || output.len() < OUT;
        let last = (strides.0.min(input.len()), strides.1.min(output.len()));
        let (from, to) = if is_padded {
            padded_input[..last.0].copy_from_slice(&input[..last.0]);
            (&padded_input[..], &mut padded_output[..])
        } else {
            (input, &mut *output)
        };
        let (last_read, last_written) = (from.len() - IN, to.len() - OUT);
        let (mut read, mut written) = (0, 0);
        while read <= last_read && written <= last_written {
            // SAFETY: by the loop's condition, both windows end within their slices.
            let (from, to): (&[u8; IN], &mut [u8; OUT]) = unsafe {
                (&*from.as_ptr().add(read).cast(), &mut *to.as_mut_ptr().add(written).cast())
            };
            prefetch_after(from);
            prefetch_after(to);
            step(from, to);
            (read, written) = (read + strides.0, written + strides.1);
        }
        if is_padded {
            (read, written) = last;
            output[..written].copy_from_slice(&padded_output[..written]);
        }
        (input, output) = (&input[read..], &mut output[written..]);
    }
}

/// Asks for the bytes that lie a little after `bytes`. With much arithmetic between its loads, the
/// processor does not look far enough ahead by itself.
#[inline(always)]
pub(super) fn prefetch_after(bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..bytes.len().div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        const DISTANCE: usize = 2048;
        // SAFETY: every x86-64 CPU has SSE, and a prefetch cannot fault.
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(DISTANCE + 64 * line).cast())
        };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = bytes;
}
