//! `out=` and `mask=`. Rust's borrows rule overlap out; here it is found by address.

use lumat::{Color, Image, Result, Target, copy_into};
use lumat_core::engine::Chain;
use lumat_core::{invalid, sharing};
use pyo3::prelude::*;

use crate::arguments::in_keyword;
use crate::error::{OrRaise, raise};
use crate::exchange::{self, Purpose};
use crate::image::PyImage;
use crate::pixels::Pixels;

/// An image or array to write.
pub(crate) struct Destination {
    pub(crate) pixels: Pixels,
    pub(crate) mask: Option<Pixels>,
}

impl Destination {
    /// The `out` and `mask` of a call to `name`.
    pub(crate) fn of(
        name: &str,
        out: &Bound<'_, PyAny>,
        mask: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let within = |keyword| move |error| in_keyword(out.py(), name, keyword, error);
        let mut pixels = exchange::import(out, Purpose::Write).map_err(within("out"))?;
        pixels.check_writable().map_err(|error| error.context(name)).or_raise()?;
        // An array has no colour to disagree with.
        if !out.is_instance_of::<PyImage>() {
            pixels.set_color(Color::None).or_raise()?;
        }
        Ok(Self {
            pixels,
            mask: mask
                .map(|mask| exchange::import(mask, Purpose::Read))
                .transpose()
                .map_err(within("mask"))?,
        })
    }

    pub(crate) fn optional(
        name: &str,
        out: Option<&Bound<'_, PyAny>>,
        mask: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Option<Self>> {
        if out.is_none() && mask.is_some() {
            raise!(PyTypeError, "{name}: mask= keeps the other pixels of out=, so give that too");
        }
        out.map(|out| Self::of(name, out, mask)).transpose()
    }

    pub(crate) fn images(&self) -> impl Iterator<Item = &Pixels> {
        [&self.pixels].into_iter().chain(&self.mask)
    }

    pub(crate) fn overlaps(&self, image: &Image) -> bool {
        sharing::overlap(&self.pixels, image)
    }

    /// Whether `image` is these very pixels, which a per-pixel operation may overwrite.
    pub(crate) fn is(&self, image: &Image) -> bool {
        let shape = |it: &Image| (it.size(), it.format().pixel_bytes(), it.color().is_subsampled());
        shape(&self.pixels) == shape(image) && self.pixels.raw_planes() == image.raw_planes()
    }

    pub(crate) fn target(&mut self) -> Result<Target<'_>> {
        if let Some(mask) = self.mask.take_if(|mask| sharing::overlap(&self.pixels, mask)) {
            self.mask = Some(Pixels::new(mask.to(mask.device())?));
        }
        Ok(match &self.mask {
            Some(mask) => self.pixels.masked(mask.view()),
            None if self.pixels.is_part => self.pixels.view_mut().into(),
            None => Target::from(&mut *self.pixels),
        })
    }

    /// Runs `chain` into the destination; through a new image if it `collides` with what is read.
    pub(crate) fn write(&mut self, mut chain: Chain<'_>, collides: bool) -> Result<()> {
        if collides {
            chain.flush()?;
        }
        // An array holds video as other libraries lay it out.
        if chain.format().color().is_subsampled() && self.pixels.color() == Color::None {
            self.pixels.set_format(chain.format())?;
        }
        chain.write(self.target()?)
    }

    /// Copies `source`, from any device.
    pub(crate) fn copy(&mut self, source: &Image) -> Result<()> {
        if source.device() == self.pixels.device() {
            return self.write(Chain::new(source.view()), self.overlaps(source));
        }
        if self.overlaps(source) {
            return Err(invalid!("{} and {} are the same memory", **source, **self.pixels));
        }
        copy_into(source, self.target()?)
    }

    /// Gives `out` the colour of what was written, and gives it back.
    pub(crate) fn finish<'py>(self, out: &Bound<'py, PyAny>) -> Bound<'py, PyAny> {
        if let Ok(image) = out.cast::<PyImage>() {
            image.get().replace(self.pixels);
        }
        out.clone()
    }
}
