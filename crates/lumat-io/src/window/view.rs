//! A window's picture, and its way to the screen.

use lumat_core::engine::Chain;
use lumat_core::gpu::Work;
use lumat_core::operation::ChainOperation;
use lumat_core::{Color, Device, Image, ImageView, Result, SampleType, Size};
use lumat_cuda::Gpu;
use lumat_cuda::gl::Presenter;
use lumat_imgproc::operations::{ConvertColor, Interpolation, Pad, Resize};
use x11rb::connection::RequestConnection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::desktop::lost;
use crate::pixels::bytes;
use crate::viewable::viewable;

/// Room for a request's own fields.
const REQUEST_HEADER_BYTES: usize = 64;

pub(super) struct View {
    pub(super) window: u32,
    pub(super) size: Size,
    pub(super) is_stale: bool,
    /// BGRA on the device that it came from, kept for when the window must be drawn again.
    pub(super) picture: Option<Image>,
    /// The GPU that OpenGL was tried on, and what came of it.
    opengl: Option<(usize, Option<Presenter>)>,
}

/// The largest size of the picture's shape within `room`.
pub(super) fn fitted(picture: Size, room: Size) -> Size {
    let scale = f64::min(
        room.width as f64 / picture.width as f64,
        room.height as f64 / picture.height as f64,
    );
    let side = |side: usize| ((side as f64 * scale).round() as usize).max(1);
    Size::new(side(picture.width), side(picture.height))
}

/// The picture in the middle of black.
fn canvas(picture: &Image, size: Size, color: Color) -> Result<Chain<'_>> {
    let (mut chain, inner) = (Chain::new(picture.view()), fitted(picture.size(), size));
    if inner != picture.size() {
        let shrinks = inner.width < picture.width();
        let method = if shrinks { Interpolation::Area } else { Interpolation::Linear };
        Resize::default().size(inner).method(method).extend(&mut chain, &[])?;
    }
    ConvertColor::default().to(color).extend(&mut chain, &[])?;
    if inner != size {
        let [across, down] =
            [size.width - inner.width, size.height - inner.height].map(|it| it as u32);
        let sides = Pad::default().left(across / 2).right(across - across / 2);
        sides.top(down / 2).bottom(down - down / 2).extend(&mut chain, &[])?;
    }
    Ok(chain)
}

fn present(presenter: &mut Presenter, picture: &Image, size: Size) -> Result<()> {
    let rgba = canvas(picture, size, Color::Rgba)?.finish()?;
    let mut work = Work::begin(rgba.view())?;
    work.read(rgba.view())?;
    let (rows, size) =
        ((rgba.address(), rgba.pitch()), [size.width, size.height].map(|it| it as i32));
    // SAFETY: the image has this size, and is declared.
    Ok(unsafe { presenter.present(work.submission(), rows, size) }?)
}

impl View {
    pub(super) fn new(window: u32, size: Size) -> Self {
        Self { window, size, is_stale: false, picture: None, opengl: None }
    }

    pub(super) fn picture_of(image: ImageView<'_>) -> Result<Image> {
        viewable(image, Color::Bgra, SampleType::U8)?.finish()
    }

    pub(super) fn uses_opengl(&self) -> bool {
        matches!(self.opengl, Some((_, Some(_))))
    }

    pub(super) fn draw(&mut self, connection: &RustConnection, graphics: u32) -> Result<()> {
        self.is_stale = false;
        let Some(picture) = &self.picture else { return Ok(()) };
        if let Device::Cuda(ordinal) = picture.device() {
            let gpu = Gpu::get(ordinal)?;
            self.opengl.take_if(|(tried, _)| *tried != ordinal);
            let start = || (ordinal, Presenter::on_window(gpu, self.window).ok());
            let (_, presenter) = self.opengl.get_or_insert_with(start);
            presenter.take_if(|it| present(it, picture, self.size).is_err());
            if presenter.is_some() {
                return Ok(());
            }
        } else {
            self.opengl = None;
        }

        let mut canvas = canvas(picture, self.size, Color::Bgra)?;
        let pixels = canvas.view()?;
        let copy = (pixels.device() != Device::Cpu).then(|| pixels.to(Device::Cpu)).transpose()?;
        let (width, row_bytes) = (self.size.width as u16, 4 * self.size.width);
        let rows = ((connection.maximum_request_bytes() - REQUEST_HEADER_BYTES) / row_bytes).max(1);
        let strips = bytes(copy.as_ref().map_or(pixels, Image::view))?.chunks(rows * row_bytes);
        for (top, strip) in (0..).step_by(rows).zip(strips) {
            let (format, height) = (ImageFormat::Z_PIXMAP, (strip.len() / row_bytes) as u16);
            (connection.put_image(
                format,
                self.window,
                graphics,
                width,
                height,
                0,
                top as i16,
                0,
                24,
                strip,
            ))
            .map_err(lost)?;
        }
        // Frames would otherwise pile up on their way to a slow server.
        connection.sync().map_err(lost)
    }
}

#[cfg(test)]
mod tests {
    use lumat_core::PixelFormat;
    use lumat_core::testing::{gpu, noise, print_skip};

    use super::*;

    #[test]
    fn device_images_reach_opengl() {
        let Some(device) = gpu() else { return };
        let size = Size::new(301, 200);
        let mut presenter = match Presenter::offscreen(Gpu::get(0).unwrap(), [301, 200]) {
            Err(error) if error.to_string().contains("libEGL") => {
                return print_skip("OpenGL", error);
            }
            presenter => presenter.unwrap(),
        };
        for (seed, own_size) in [(1, size), (2, size), (3, Size::new(640, 360))] {
            let image = noise(own_size, PixelFormat::RGB8, seed);
            let picture = View::picture_of(image.to(device).unwrap().view()).unwrap();
            std::thread::scope(|scope| {
                scope.spawn(|| present(&mut presenter, &picture, size).unwrap());
            });
            let on_host = View::picture_of(image.view()).unwrap();
            let expected = canvas(&on_host, size, Color::Rgba).unwrap().finish().unwrap();
            let colours = |row: &[u8]| Vec::from_iter(row.chunks(4).map(|it| it[..3].to_vec()));
            let shown = presenter.read_back().unwrap();
            assert!(shown.rchunks(4 * 301).map(colours).eq(expected.rows().unwrap().map(colours)));
        }
    }
}
