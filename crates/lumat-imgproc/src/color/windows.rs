//! Walking a row with vectors that are wider than the pixels they handle.

use lumat_core::cpu::prefetch_after;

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
