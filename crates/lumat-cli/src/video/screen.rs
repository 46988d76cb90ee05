//! The window of `--show`.

use std::time::{Duration, Instant};

use lumat::{ImageView, Result};

use super::interrupt;
use crate::console;

const WINDOW: &str = "lumat";
const TITLE_PERIOD: Duration = Duration::from_millis(500);
/// The longest that Ctrl-C goes unnoticed.
pub(super) const PATIENCE: Duration = Duration::from_millis(50);

pub(crate) struct Screen {
    /// When the first frame was shown, and its timestamp.
    start: Option<(Instant, Duration)>,
    /// Since when frames have been counted for the title, and how many.
    counted: (Instant, u32),
    pub(super) has_quit: bool,
}

impl Screen {
    pub(crate) fn new() -> Result<Self> {
        lumat_io::check_display().map_err(|error| error.context("--show"))?;
        Ok(Self { start: None, counted: (Instant::now(), 0), has_quit: false })
    }

    /// With a timestamp, the frame waits for its time.
    pub(super) fn show(&mut self, image: ImageView<'_>, timestamp: Option<Duration>) -> Result<()> {
        if let Some(((start, first), timestamp)) = self.start.zip(timestamp) {
            self.wait_until(|| timestamp.saturating_sub(first).saturating_sub(start.elapsed()))?;
        }
        self.take_keys(Duration::ZERO)?;
        if self.has_quit {
            return Ok(());
        }
        lumat::imshow(WINDOW, image)?;
        self.counted.1 += 1;
        if self.start.is_none() {
            let way = if lumat::window_uses_opengl(WINDOW) { "OpenGL" } else { "host memory" };
            console::note(format_args!("window: through {way}; q or Esc quits"));
            self.start = Some((Instant::now(), timestamp.unwrap_or_default()));
            self.counted = (Instant::now(), 0);
        } else if self.counted.0.elapsed() >= TITLE_PERIOD {
            let fps = f64::from(self.counted.1) / self.counted.0.elapsed().as_secs_f64();
            lumat::set_window_title(WINDOW, &format!("{WINDOW}: {fps:.1} fps"))?;
            self.counted = (Instant::now(), 0);
        }
        Ok(())
    }

    /// Keeps a picture there until the user quits.
    pub(crate) fn show_still(mut self, image: ImageView<'_>) -> Result<()> {
        self.show(image, None)?;
        self.wait_until(|| PATIENCE)
    }

    fn wait_until(&mut self, time_left: impl Fn() -> Duration) -> Result<()> {
        while !self.has_quit && !interrupt::is_asked() && !time_left().is_zero() {
            self.take_keys(time_left().min(PATIENCE))?;
        }
        Ok(())
    }

    pub(super) fn take_keys(&mut self, patience: Duration) -> Result<()> {
        let key = lumat_io::wait_key_for(patience)?;
        self.has_quit |= matches!(key, Some('q' | 'Q' | '\x1b'))
            || (self.start.is_some() && !lumat::is_window_open(WINDOW));
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        lumat::destroy_window(WINDOW);
    }
}
