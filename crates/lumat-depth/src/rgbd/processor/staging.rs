//! Copying a frame to host memory that a GPU reads next.

use lumat_core::{ImageView, ImageViewMut, Result, Rows, RowsMut};

/// Copies on this thread, since waking others would cost more CPU time than it saves in latency. The
/// target is packed, and like the source.
pub(super) fn copy_for_gpu(source: ImageView<'_>, mut target: ImageViewMut<'_>) -> Result<()> {
    for plane in 0..source.color().planes() {
        let (mut source, mut target) = (source.plane(plane)?, target.view_mut().plane(plane)?);
        let (one_row, channels) = ((source.size().area(), 1), source.channels());
        if let Ok(flat) = source.reshape(one_row, channels) {
            (source, target) = (flat, target.reshape(one_row, channels)?);
        }
        copy_past_the_cache(source.byte_rows()?, target.byte_rows_mut()?);
    }
    Ok(())
}

/// A GPU reads memory half as fast again when it need not ask a core's cache for it.
#[cfg(target_arch = "x86_64")]
fn copy_past_the_cache(sources: Rows<'_, u8>, targets: RowsMut<'_, u8>) {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};
    const LINE: usize = 64;
    /// A core fetches further ahead along several runs than along one.
    const RUNS: usize = 4;

    for (source, target) in sources.zip(targets) {
        let start = target.as_ptr().align_offset(LINE).min(target.len());
        let lines_in_run = (target.len() - start) / (RUNS * LINE);
        let end = start + RUNS * LINE * lines_in_run;
        target[..start].copy_from_slice(&source[..start]);
        target[end..].copy_from_slice(&source[end..]);
        let from = source[start..end].as_chunks::<LINE>().0;
        let to = target[start..end].as_chunks_mut::<LINE>().0;
        for line in 0..lines_in_run {
            for index in (0..RUNS).map(|run| run * lines_in_run + line) {
                let vectors: [__m128i; 4] = bytemuck::cast(from[index]);
                let place = to[index].as_mut_ptr().cast::<__m128i>();
                for (part, vector) in vectors.into_iter().enumerate() {
                    // SAFETY: the line is aligned and ours to write, and is not touched before the fence.
                    unsafe { _mm_stream_si128(place.add(part), vector) };
                }
            }
        }
    }
    // SAFETY: every x86-64 has SSE.
    unsafe { _mm_sfence() };
}

#[cfg(not(target_arch = "x86_64"))]
fn copy_past_the_cache(sources: Rows<'_, u8>, targets: RowsMut<'_, u8>) {
    sources.zip(targets).for_each(|(source, target)| target.copy_from_slice(source));
}

#[cfg(test)]
mod tests {
    use lumat_core::testing::{Random, Window, assert_same, noise};
    use lumat_core::{Color, Device, Image, PixelFormat, SampleType};

    use super::*;

    #[test]
    fn packed_frames_and_views_are_copied_whole() {
        let random = &mut Random::new(1);
        for color in [Color::Gray, Color::Rgb, Color::Yuyv, Color::Nv12, Color::I420] {
            for size in [(2, 2), (106, 61), (1000, 6)] {
                let frame = noise(size, PixelFormat::new(color, SampleType::U8), 2);
                let window = Window::holding(&frame, Device::Cpu, random);
                for source in [frame.view(), window.view()] {
                    let mut copy = Image::zeros(size, frame.format(), Device::Cpu).unwrap();
                    copy_for_gpu(source, copy.view_mut()).unwrap();
                    assert_same(&copy, &frame, color.name());
                }
            }
        }
    }
}
