//! Pixels that Python objects share.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use lumat::{Device, Image, ImageView, Layout, Result};
use lumat_core::{ensure, sharing};

use crate::ordering::Peers;

/// All or part of an image. A clone has the same memory and a colour tag of its own.
pub(crate) struct Pixels {
    image: Image,
    root: Arc<Image>,
    pub(crate) peers: Arc<Peers>,
    pub(crate) is_read_only: bool,
    /// Whether pixels round it keep their colour, so that a result cannot give it another.
    pub(crate) is_part: bool,
}

impl Pixels {
    pub(crate) fn new(image: Image) -> Self {
        let root = Arc::new(image);
        // SAFETY: the layout is the root's own. `Destination::write` keeps overlapping owners apart.
        let image = unsafe { sharing::share(&root, **root) };
        Self { image, root, peers: Arc::default(), is_read_only: false, is_part: false }
    }

    /// The view that `choose` makes of these pixels.
    pub(crate) fn viewed(
        &self,
        choose: impl for<'a> FnOnce(ImageView<'a>) -> Result<ImageView<'a>>,
    ) -> Result<Self> {
        let layout = *choose(self.image.view())?;
        let is_part = self.is_part || layout.byte_count() < self.byte_count();
        Ok(Self { is_part, ..self.with_layout(layout) })
    }

    fn with_layout(&self, layout: Layout) -> Self {
        // SAFETY: callers give the layout of a view of these pixels. As for overlap, see `new`.
        let image = unsafe { sharing::share(&self.root, layout) };
        Self { image, root: self.root.clone(), peers: self.peers.clone(), ..*self }
    }

    pub(crate) fn into_image(self) -> Image {
        self.image
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        ensure!(!self.is_read_only, "{} is read-only; give a copy of it", *self.image);
        Ok(())
    }

    /// Whether the host can use the memory where it lies.
    pub(crate) fn is_on_host(&self) -> bool {
        self.device() == Device::Cpu || self.view().is_pinned()
    }
}

impl Clone for Pixels {
    fn clone(&self) -> Self {
        self.with_layout(*self.image)
    }
}

impl Deref for Pixels {
    type Target = Image;

    fn deref(&self) -> &Image {
        &self.image
    }
}

impl DerefMut for Pixels {
    fn deref_mut(&mut self) -> &mut Image {
        &mut self.image
    }
}
