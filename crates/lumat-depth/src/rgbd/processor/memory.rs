//! The images that a processor keeps, and how frames get to its device and back.

use lumat_core::{
    Device, Image, ImageView, PixelFormat, Result, Rows, RowsMut, Size, Stream, copy_into,
};

/// The kind of memory that an image lies in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    On(Device),
    PinnedFor(Device),
    MappedTo(Device),
}

/// An image that is made once, and again only if another kind is wanted or it was taken.
pub(super) struct Slot(Option<(Image, Home)>);

impl Slot {
    pub(super) const EMPTY: Self = Self(None);

    pub(super) fn fit(
        &mut self,
        size: Size,
        format: PixelFormat,
        home: Home,
    ) -> Result<&mut Image> {
        self.0
            .take_if(|(it, its_home)| (it.size(), it.format(), *its_home) != (size, format, home));
        let kept = match &mut self.0 {
            Some(kept) => kept,
            none => {
                let image = match home {
                    Home::On(device) => Image::empty(size, format, device),
                    Home::PinnedFor(device) => Image::pinned(size, format, device),
                    Home::MappedTo(device) => Image::mapped(size, format, device),
                };
                none.insert((image?, home))
            }
        };
        Ok(&mut kept.0)
    }

    fn copy_of(&mut self, image: ImageView<'_>, home: Home) -> Result<ImageView<'_>> {
        let copy = self.fit(image.size(), image.format(), home)?;
        copy_into(image, &mut *copy)?;
        Ok(copy.view())
    }

    /// Like [`copy_of`](Self::copy_of) between two images that the host can reach. It copies on this
    /// thread, since waking others would cost more CPU time than it saves in latency.
    fn host_copy_of(&mut self, image: ImageView<'_>, home: Home) -> Result<ImageView<'_>> {
        let copy = self.fit(image.size(), image.format(), home)?;
        for plane in 0..image.color().planes() {
            copy_past_the_cache(
                copy.view_mut().plane(plane)?.byte_rows_mut()?,
                image.plane(plane)?.byte_rows()?,
            );
        }
        Ok(copy.view())
    }
}

/// A GPU reads memory half as fast again when it need not ask a core's cache for it.
#[cfg(target_arch = "x86_64")]
fn copy_past_the_cache(targets: RowsMut<'_, u8>, sources: Rows<'_, u8>) {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};
    for (target, source) in targets.zip(sources) {
        let (head, vectors, tail) = bytemuck::pod_align_to_mut::<u8, __m128i>(target);
        let (first, rest) = source.split_at(head.len());
        let (middle, last) = rest.split_at(size_of_val(vectors));
        head.copy_from_slice(first);
        tail.copy_from_slice(last);
        for (vector, bytes) in vectors.iter_mut().zip(middle.as_chunks::<16>().0) {
            // SAFETY: the vector is aligned and ours to write, and is not touched before the fence.
            unsafe { _mm_stream_si128(vector, bytemuck::cast(*bytes)) };
        }
    }
    // SAFETY: every x86-64 has SSE.
    unsafe { _mm_sfence() };
}

#[cfg(not(target_arch = "x86_64"))]
fn copy_past_the_cache(targets: RowsMut<'_, u8>, sources: Rows<'_, u8>) {
    targets.zip(sources).for_each(|(target, source)| target.copy_from_slice(source));
}

/// Where a processor works, and where its results are wanted.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub(super) device: Device,
    pub(super) is_mapped: bool,
    pub(super) downloads: bool,
}

/// The way in of one of a camera's frames.
pub(super) struct Inlet {
    staged: Slot,
    uploaded: Slot,
}

impl Inlet {
    pub(super) const EMPTY: Self = Self { staged: Slot::EMPTY, uploaded: Slot::EMPTY };

    /// `frame` where the device can read it. A camera's own buffer is free again afterwards.
    pub(super) fn admit<'a>(
        &'a mut self,
        frame: ImageView<'a>,
        route: Route,
    ) -> Result<ImageView<'a>> {
        let device = route.device;
        if frame.device() == device {
            Ok(frame)
        } else if frame.device() != Device::Cpu || (frame.is_pinned() && !route.is_mapped) {
            self.uploaded.copy_of(frame, Home::On(device))
        } else if route.is_mapped {
            self.staged.host_copy_of(frame, Home::MappedTo(device))
        } else {
            // The driver would spin while it copies from ordinary memory.
            let staged = self.staged.host_copy_of(frame, Home::PinnedFor(device))?;
            self.uploaded.copy_of(staged, Home::On(device))
        }
    }
}

/// The way out of one result.
pub(super) struct Outlet {
    computed: Slot,
    downloaded: Slot,
}

impl Outlet {
    pub(super) const EMPTY: Self = Self { computed: Slot::EMPTY, downloaded: Slot::EMPTY };

    /// Has `compute` write the result, and downloads it on `stream` if that is wanted. Gives it as it
    /// lies on the device.
    pub(super) fn fill(
        &mut self,
        (size, format): (Size, PixelFormat),
        route: Route,
        stream: &Stream,
        compute: impl FnOnce(&mut Image) -> Result<()>,
    ) -> Result<ImageView<'_>> {
        let Route { device, is_mapped, downloads } = route;
        let home = if is_mapped { Home::MappedTo(device) } else { Home::On(device) };
        let result = self.computed.fit(size, format, home)?;
        compute(result)?;
        if downloads && !is_mapped && device != Device::Cpu {
            stream.scope(|| self.downloaded.copy_of(result.view(), Home::PinnedFor(device)))?;
        }
        Ok(result.view())
    }

    pub(super) fn result(&self) -> Option<&Image> {
        self.downloaded.0.as_ref().or(self.computed.0.as_ref()).map(|(image, _)| image)
    }

    pub(super) fn take(&mut self) -> Option<Image> {
        self.downloaded.0.take().or_else(|| self.computed.0.take()).map(|(image, _)| image)
    }
}
