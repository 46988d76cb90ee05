//! EGL, OpenGL and CUDA's interop with it, as their headers declare them.

use std::ffi::{c_char, c_void};
use std::path::Path;
use std::sync::OnceLock;

use crate::driver::{self, Handle};
use crate::library::{self, function_table};
use crate::{Error, Result};

pub(super) const PLATFORM_X11: u32 = 0x31d5;
pub(super) const PLATFORM_DEVICE: u32 = 0x313f;
pub(super) const OPENGL_API: u32 = 0x30a2;
pub(super) const BLUE_SIZE: i32 = 0x3022;
pub(super) const GREEN_SIZE: i32 = 0x3023;
pub(super) const RED_SIZE: i32 = 0x3024;
pub(super) const SURFACE_TYPE: i32 = 0x3033;
pub(super) const NONE: i32 = 0x3038;
pub(super) const RENDERABLE_TYPE: i32 = 0x3040;
pub(super) const HEIGHT: i32 = 0x3056;
pub(super) const WIDTH: i32 = 0x3057;
pub(super) const DRAW: i32 = 0x3059;
pub(super) const READ: i32 = 0x305a;
pub(super) const PBUFFER_BIT: i32 = 1;
pub(super) const WINDOW_BIT: i32 = 4;
pub(super) const OPENGL_BIT: i32 = 8;

pub(super) const UNSIGNED_BYTE: u32 = 0x1401;
pub(super) const RGBA: u32 = 0x1908;
pub(super) const NEAREST: u32 = 0x2600;
pub(super) const COLOR_BUFFER_BIT: u32 = 0x4000;
pub(super) const RGBA8: u32 = 0x8058;
pub(super) const READ_FRAMEBUFFER: u32 = 0x8ca8;
pub(super) const COLOR_ATTACHMENT: u32 = 0x8ce0;
pub(super) const RENDERBUFFER: u32 = 0x8d41;

pub(super) const ALL_DEVICES: u32 = 1;
pub(super) const WRITE_DISCARD: u32 = 2;
pub(super) const ARRAY_MEMORY: u32 = 3;

type Lookup = unsafe extern "C" fn(*const c_char) -> *const c_void;

/// Like `function_table!`, for functions that `eglGetProcAddress` finds.
macro_rules! graphics_table {
    ($(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Graphics {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Graphics {
            fn load(lookup: Lookup) -> Option<Self> {
                Some(Self {$(
                    // SAFETY: the name is a C string, and the signature is the header's.
                    $name: unsafe {
                        std::mem::transmute::<
                            *const c_void,
                            Option<unsafe extern "C" fn($($argument),*) $(-> $result)?>,
                        >(lookup(concat!(stringify!($name), "\0").as_ptr().cast()))
                    }?,
                )*})
            }
        }
    };
}

graphics_table! {
    fn eglQueryDevicesEXT(i32, *mut Handle, *mut i32) -> u32;
    fn eglGetPlatformDisplay(u32, Handle, *const isize) -> Handle;
    fn eglInitialize(Handle, *mut i32, *mut i32) -> u32;
    fn eglQueryAPI() -> u32;
    fn eglBindAPI(u32) -> u32;
    fn eglChooseConfig(Handle, *const i32, *mut Handle, i32, *mut i32) -> u32;
    fn eglCreateContext(Handle, Handle, Handle, *const i32) -> Handle;
    fn eglDestroyContext(Handle, Handle) -> u32;
    fn eglCreateWindowSurface(Handle, Handle, usize, *const i32) -> Handle;
    fn eglCreatePbufferSurface(Handle, Handle, *const i32) -> Handle;
    fn eglDestroySurface(Handle, Handle) -> u32;
    fn eglGetCurrentDisplay() -> Handle;
    fn eglGetCurrentSurface(i32) -> Handle;
    fn eglGetCurrentContext() -> Handle;
    fn eglMakeCurrent(Handle, Handle, Handle, Handle) -> u32;
    fn eglSwapInterval(Handle, i32) -> u32;
    fn eglSwapBuffers(Handle, Handle) -> u32;
    fn glGetError() -> u32;
    fn glGenFramebuffers(i32, *mut u32);
    fn glBindFramebuffer(u32, u32);
    fn glGenRenderbuffers(i32, *mut u32);
    fn glBindRenderbuffer(u32, u32);
    fn glRenderbufferStorage(u32, u32, i32, i32);
    fn glFramebufferRenderbuffer(u32, u32, u32, u32);
    fn glViewport(i32, i32, i32, i32);
    fn glBlitFramebuffer(i32, i32, i32, i32, i32, i32, i32, i32, u32, u32);
    fn glReadPixels(i32, i32, i32, i32, u32, u32, *mut u8);
}

function_table!(Interop {
    fn cuGLGetDevices_v2(*mut u32, *mut i32, u32, u32);
    fn cuGraphicsGLRegisterImage(*mut Handle, u32, u32, u32);
    fn cuGraphicsUnregisterResource(Handle);
    fn cuGraphicsMapResources(u32, *const Handle, Handle);
    fn cuGraphicsUnmapResources(u32, *const Handle, Handle);
    fn cuGraphicsSubResourceGetMappedArray(*mut Handle, Handle, u32, u32);
});

pub(super) fn functions() -> Result<&'static (Graphics, Interop)> {
    static FUNCTIONS: OnceLock<Option<(Graphics, Interop)>> = OnceLock::new();
    let load = || {
        let egl = library::open(Path::new("libEGL.so.1"))?;
        // SAFETY: the signature is the header's, and the library is never unloaded.
        let lookup = *unsafe { egl.get::<Lookup>("eglGetProcAddress") }.ok()?;
        let interop = Interop::load(library::open(Path::new(driver::LIBRARY))?).ok()?;
        Some((Graphics::load(lookup)?, interop))
    };
    (FUNCTIONS.get_or_init(load).as_ref())
        .ok_or_else(|| Error::Unavailable("EGL 1.5 (libEGL.so.1) was not found".into()))
}
