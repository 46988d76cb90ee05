//! Named windows on an X display, which Wayland desktops also offer.

mod desktop;
mod view;

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use lumat_core::{ImageView, Result};
use lumat_cuda::{PerProcess, lock};

use self::desktop::Desktop;

/// How often keys are looked for. In between, other threads may use the windows.
const POLLING_PERIOD: Duration = Duration::from_millis(4);

static DESKTOP: PerProcess<Mutex<Option<Desktop>>> = PerProcess::new(Mutex::default);

/// Runs `body` if the display is open. One that has gone away is forgotten, with its windows.
fn with_desktop<R>(body: impl FnOnce(&mut Desktop) -> Result<R>) -> Result<Option<R>> {
    let mut desktop = lock(&DESKTOP);
    let outcome = desktop.as_mut().map(|it| it.handle_events().and_then(|()| body(it))).transpose();
    desktop.take_if(|it| outcome.is_err() && !it.is_connected());
    outcome
}

/// Shows an image from any device in the window called `name`, which opens if it is not there.
///
/// The window starts at the image's size, or as much as fits the screen, and the picture keeps its
/// shape within it. u16 is white at 65535, and floats at 1. Any thread may call this. Windows answer
/// the user only during the calls here, so call [`wait_key`] between frames.
pub fn imshow<'a>(name: &str, image: impl Into<ImageView<'a>>) -> Result<()> {
    let image = image.into();
    let show = || {
        check_display()?;
        with_desktop(|desktop| desktop.show(name, image)).map(drop)
    };
    show().map_err(|error| error.context("imshow"))
}

/// Opens the display, so that its absence is known before there is anything to show.
pub fn check_display() -> Result<()> {
    let mut desktop = lock(&DESKTOP);
    if desktop.is_none() {
        *desktop = Some(Desktop::connect()?);
    }
    Ok(())
}

/// Waits for a key in any window, for up to `milliseconds`, or with 0 until the last window is closed.
///
/// Escape is `'\x1b'`, Enter `'\r'`, and the arrows are `'←'`, `'↑'`, `'→'` and `'↓'`.
pub fn wait_key(milliseconds: u64) -> Result<Option<char>> {
    wait((milliseconds > 0).then(|| Duration::from_millis(milliseconds)))
}

/// Like [`wait_key`], but a patience of zero returns at once.
pub fn wait_key_for(patience: Duration) -> Result<Option<char>> {
    wait(Some(patience))
}

fn wait(patience: Option<Duration>) -> Result<Option<char>> {
    let start = Instant::now();
    loop {
        let found = with_desktop(|it| Ok((it.keys.pop_front(), it.views.is_empty())))?;
        let (key, is_empty) = found.unwrap_or((None, true));
        let left = match patience {
            None if !is_empty => POLLING_PERIOD,
            _ => patience.unwrap_or_default().saturating_sub(start.elapsed()),
        };
        if key.is_some() || left.is_zero() {
            return Ok(key);
        }
        thread::sleep(left.min(POLLING_PERIOD));
    }
}

/// Whether a window is open. It is not once the user has closed it. With no name, whether any is.
pub fn is_window_open<'a>(name: impl Into<Option<&'a str>>) -> bool {
    let name = name.into();
    let is_open =
        |it: &mut Desktop| Ok(it.views.keys().any(|it| name.is_none_or(|name| name == it)));
    matches!(with_desktop(is_open), Ok(Some(true)))
}

/// Whether the window's latest image reached it through OpenGL, with no copy on the host.
pub fn window_uses_opengl(name: &str) -> bool {
    let uses = |it: &mut Desktop| Ok(it.views.get(name).is_some_and(view::View::uses_opengl));
    matches!(with_desktop(uses), Ok(Some(true)))
}

/// Gives a window another title than its name, if it is open.
pub fn set_window_title(name: &str, title: &str) -> Result<()> {
    with_desktop(|desktop| desktop.set_title(name, title)).map(drop)
}

/// Closes a window, if it is open.
pub fn destroy_window(name: &str) {
    drop(with_desktop(|desktop| desktop.close(|own, _| own == name)));
}

/// Closes every window.
pub fn destroy_all_windows() {
    drop(with_desktop(|desktop| desktop.close(|_, _| true)));
}
