//! Groups of lanes at the end of a row, and the lanes that a mask holds.

/// The first `COUNT` of `values`, with zeros for any that are lacking.
#[inline(always)]
pub fn padded<T: bytemuck::Pod, const COUNT: usize>(values: &[T]) -> [T; COUNT] {
    if let Some(whole) = values.first_chunk() {
        return *whole;
    }
    let mut group = [T::zeroed(); COUNT];
    group[..values.len()].copy_from_slice(values);
    group
}

/// Writes as much of `values` as `target` has room for.
#[inline(always)]
pub fn store_some<T: Copy, const COUNT: usize>(values: [T; COUNT], target: &mut [T]) {
    match target.first_chunk_mut() {
        Some(whole) => *whole = values,
        None => target.copy_from_slice(&values[..target.len()]),
    }
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
