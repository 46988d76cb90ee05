//! The connection to the X server: windows, their events, and keys.

use std::collections::{HashMap, VecDeque};
use std::fmt::Display;

use lumat_core::{Error, ErrorKind, ImageView, Result, Size};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt, CreateGCAux, CreateWindowAux, EventMask, ImageOrder, KeyButMask,
    KeyPressEvent, PropMode, Screen, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::view::{View, fitted};

/// Keys that nobody asks for are forgotten past this.
const MOST_KEYS: usize = 64;
/// The share of the screen's sides that a new window may take.
const MOST_OF_SCREEN: f64 = 0.9;

x11rb::atom_manager! {
    Atoms: AtomsCookie { WM_PROTOCOLS, WM_DELETE_WINDOW, _NET_WM_NAME, UTF8_STRING, }
}

pub(super) fn lost(error: impl Display) -> Error {
    Error::new(ErrorKind::Io, format!("the display failed: {error}"))
}

pub(super) struct Desktop {
    // First, so that OpenGL lets go of the windows while they exist.
    pub(super) views: HashMap<String, View>,
    pub(super) keys: VecDeque<char>,
    connection: RustConnection,
    screen: Screen,
    atoms: Atoms,
    graphics: u32,
}

impl Desktop {
    pub(super) fn connect() -> Result<Self> {
        let unavailable = |cause: &dyn Display| {
            let remedy =
                "windows need X11 or XWayland, named by DISPLAY; without one, write a file";
            Error::new(ErrorKind::Unavailable, format!("there is no display ({cause}); {remedy}"))
        };
        let (connection, number) = RustConnection::connect(None).map_err(|it| unavailable(&it))?;
        let (setup, screen) = (connection.setup(), connection.setup().roots[number].clone());
        if screen.root_depth != 24 || setup.image_byte_order != ImageOrder::LSB_FIRST {
            let depth = screen.root_depth;
            return Err(unavailable(&format_args!("of 24 bits, only one of {depth}")));
        }
        let atoms = Atoms::new(&connection).map_err(lost)?.reply().map_err(lost)?;
        let graphics = connection.generate_id().map_err(lost)?;
        connection.create_gc(graphics, screen.root, &CreateGCAux::new()).map_err(lost)?;
        Ok(Self {
            views: HashMap::new(),
            keys: VecDeque::new(),
            connection,
            screen,
            atoms,
            graphics,
        })
    }

    pub(super) fn is_connected(&self) -> bool {
        self.connection.sync().is_ok()
    }

    pub(super) fn show(&mut self, name: &str, image: ImageView<'_>) -> Result<()> {
        let picture = View::picture_of(image)?;
        let view = match self.views.remove(name) {
            Some(view) => view,
            None => self.open(name, picture.size())?,
        };
        let view = self.views.entry(name.into()).or_insert(view);
        view.picture = Some(picture);
        view.draw(&self.connection, self.graphics)
    }

    fn open(&self, name: &str, picture: Size) -> Result<View> {
        let Self { connection, screen, atoms, .. } = self;
        let room = [screen.width_in_pixels, screen.height_in_pixels].map(usize::from);
        let size = match picture.width <= room[0] && picture.height <= room[1] {
            true => picture,
            false => {
                let [width, height] = room.map(|side| (side as f64 * MOST_OF_SCREEN) as usize);
                fitted(picture, Size::new(width, height))
            }
        };
        let window = connection.generate_id().map_err(lost)?;
        let events = EventMask::EXPOSURE | EventMask::KEY_PRESS | EventMask::STRUCTURE_NOTIFY;
        let settings = CreateWindowAux::new().event_mask(events);
        let (width, height, class) =
            (size.width as u16, size.height as u16, WindowClass::INPUT_OUTPUT);
        (connection.create_window(
            0,
            window,
            screen.root,
            0,
            0,
            width,
            height,
            0,
            class,
            0,
            &settings,
        ))
        .map_err(lost)?;
        let (mode, protocols) = (PropMode::REPLACE, [atoms.WM_DELETE_WINDOW]);
        (connection.change_property32(
            mode,
            window,
            atoms.WM_PROTOCOLS,
            AtomEnum::ATOM,
            &protocols,
        ))
        .map_err(lost)?;
        self.name(window, name)?;
        connection.map_window(window).map_err(lost)?;
        // OpenGL has a connection of its own, and must find the window there.
        connection.sync().map_err(lost)?;
        Ok(View::new(window, size))
    }

    fn name(&self, window: u32, title: &str) -> Result<()> {
        let (kind, title) = (self.atoms.UTF8_STRING, title.as_bytes());
        for property in [AtomEnum::WM_NAME.into(), self.atoms._NET_WM_NAME] {
            (self.connection.change_property8(PropMode::REPLACE, window, property, kind, title))
                .map_err(lost)?;
        }
        self.connection.flush().map_err(lost)
    }

    pub(super) fn set_title(&self, name: &str, title: &str) -> Result<()> {
        self.views.get(name).map_or(Ok(()), |view| self.name(view.window, title))
    }

    /// Closes the windows that `is_meant` picks by name or by number.
    pub(super) fn close(&mut self, is_meant: impl Fn(&str, u32) -> bool) -> Result<()> {
        for (_, view) in self.views.extract_if(|name, view| is_meant(name, view.window)) {
            let window = view.window;
            drop(view);
            self.connection.destroy_window(window).map_err(lost)?;
        }
        self.connection.flush().map_err(lost)
    }

    pub(super) fn handle_events(&mut self) -> Result<()> {
        while let Some(event) = self.connection.poll_for_event().map_err(lost)? {
            let mut views = self.views.values_mut();
            match event {
                Event::KeyPress(press) if self.keys.len() < MOST_KEYS => {
                    self.keys.extend(self.character_of(&press)?);
                }
                Event::Expose(event) => {
                    views.filter(|it| it.window == event.window).for_each(|it| it.is_stale = true);
                }
                Event::ConfigureNotify(event) => {
                    if let Some(view) = views.find(|it| it.window == event.window) {
                        let size = Size::new(event.width.into(), event.height.into());
                        (view.is_stale, view.size) = (view.is_stale || size != view.size, size);
                    }
                }
                Event::ClientMessage(it)
                    if it.data.as_data32()[0] == self.atoms.WM_DELETE_WINDOW =>
                {
                    self.close(|_, window| window == it.window)?;
                }
                Event::DestroyNotify(event) => self.views.retain(|_, it| it.window != event.window),
                _ => {}
            }
        }
        let mut stale = self.views.values_mut().filter(|view| view.is_stale);
        stale.try_for_each(|view| view.draw(&self.connection, self.graphics))
    }

    fn character_of(&self, press: &KeyPressEvent) -> Result<Option<char>> {
        let mapping = self.connection.get_keyboard_mapping(press.detail, 1).map_err(lost)?;
        let symbols = mapping.reply().map_err(lost)?.keysyms;
        let shifted =
            symbols.get(1).filter(|&&it| it != 0 && press.state.contains(KeyButMask::SHIFT));
        // The numbers are those of `keysymdef.h`.
        Ok(shifted.or(symbols.first()).and_then(|&symbol| match symbol {
            0x20..=0xff | 0xff08..=0xff0d | 0xff1b => char::from_u32(symbol & 0xff),
            0xff51..=0xff54 => char::from_u32('←' as u32 + symbol - 0xff51),
            0xff8d => Some('\r'),
            0xffff => Some('\x7f'),
            0x0100_0100.. => char::from_u32(symbol & 0xff_ffff),
            _ => None,
        }))
    }
}
