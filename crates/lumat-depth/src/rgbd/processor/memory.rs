//! The images that a processor keeps, and how frames get to its device and back.

use lumat_core::{Device, Image, ImageView, PixelFormat, Rect, Result, Size, Stream, copy_into};

use super::staging::copy_for_gpu;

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

    /// Like [`copy_of`](Self::copy_of) between two images that the host can reach.
    fn host_copy_of(&mut self, image: ImageView<'_>, home: Home) -> Result<ImageView<'_>> {
        let copy = self.fit(image.size(), image.format(), home)?;
        copy_for_gpu(image, copy.view_mut())?;
        Ok(copy.view())
    }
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
    /// The upper and the lower part. A frame that is mapped lies whole in the first.
    staged: [Slot; 2],
    uploaded: Slot,
}

impl Inlet {
    pub(super) const EMPTY: Self = Self { staged: [Slot::EMPTY; 2], uploaded: Slot::EMPTY };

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
            self.staged[0].host_copy_of(frame, Home::MappedTo(device))
        } else {
            self.upload_in_parts(frame, device)
        }
    }

    /// The driver would spin while it copies from ordinary memory. Most of the frame goes up here
    /// while its last quarter is staged.
    fn upload_in_parts(&mut self, frame: ImageView<'_>, device: Device) -> Result<ImageView<'_>> {
        let Size { width, height } = frame.size();
        let uploaded = self.uploaded.fit(frame.size(), frame.format(), Home::On(device))?;
        // Even, so that no pair of rows is parted from its chroma.
        let cut = height / 8 * 6;
        for (rows, staged) in [0..cut, cut..height].into_iter().zip(&mut self.staged) {
            if !rows.is_empty() {
                let part = Rect::new(0, rows.start, width, rows.len());
                let staged = staged.host_copy_of(frame.crop(part)?, Home::PinnedFor(device))?;
                copy_into(staged, uploaded.crop_mut(part)?)?;
            }
        }
        Ok(uploaded.view())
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
