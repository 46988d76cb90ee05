//! Device memory to an OpenGL surface, without a copy on the host.
//!
//! Pixels are copied into a renderbuffer that CUDA maps, and from there to the surface.

mod api;

use std::ptr::{null, null_mut};

use self::api::{Graphics, Interop};
use crate::copy::DEVICE_MEMORY;
use crate::driver::{Copy2d, CopySide, Handle, call};
use crate::{Error, Gpu, Result, Submission};

const NO_HANDLE: Handle = Handle(0);

/// An OpenGL context and its surface. It is current only during a call, so any thread may use it.
pub struct Presenter {
    gl: &'static Graphics,
    interop: &'static Interop,
    gpu: &'static Gpu,
    display: Handle,
    context: Handle,
    surface: Handle,
    framebuffer: u32,
    renderbuffer: u32,
    /// CUDA's handle of the renderbuffer, and the size that it has.
    registered: Option<(Handle, [i32; 2])>,
}

/// Gives the thread back the context that it had.
struct Current(&'static Graphics, [Handle; 4]);

impl Drop for Current {
    fn drop(&mut self) {
        let [display, draw, read, context] = self.1;
        // SAFETY: these were current together, or mean no context on a live display.
        unsafe { (self.0.eglMakeCurrent)(display, draw, read, context) };
    }
}

fn require(holds: bool, failure: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Unavailable(format!("OpenGL: {failure}"))) }
}

impl Presenter {
    /// Draws to a window of the default X display, if `gpu` drives that.
    pub fn on_window(gpu: &'static Gpu, window: u32) -> Result<Self> {
        Self::new(gpu, (api::PLATFORM_X11, NO_HANDLE), api::WINDOW_BIT, &|gl, display, config| {
            // SAFETY: the display and configuration are live. EGL checks the window.
            unsafe { (gl.eglCreateWindowSurface)(display, config, window as usize, null()) }
        })
    }

    /// Draws to a surface that no display shows.
    pub fn offscreen(gpu: &'static Gpu, [width, height]: [i32; 2]) -> Result<Self> {
        let (mut devices, mut count) = ([NO_HANDLE; 32], 0);
        // SAFETY: there is room for so many devices.
        unsafe { (api::functions()?.0.eglQueryDevicesEXT)(32, devices.as_mut_ptr(), &mut count) };
        let size = [api::WIDTH, width, api::HEIGHT, height, api::NONE];
        let on = |&device: &Handle| {
            Self::new(
                gpu,
                (api::PLATFORM_DEVICE, device),
                api::PBUFFER_BIT,
                &|gl, display, config| {
                    // SAFETY: the display and configuration are live, and the list has its end.
                    unsafe { (gl.eglCreatePbufferSurface)(display, config, size.as_ptr()) }
                },
            )
        };
        let none = Err(Error::Unavailable("OpenGL: EGL has no device".into()));
        devices[..count as usize].iter().fold(none, |found, device| found.or_else(|_| on(device)))
    }

    fn new(
        gpu: &'static Gpu,
        (platform, native): (u32, Handle),
        surface_type: i32,
        create_surface: &dyn Fn(&Graphics, Handle, Handle) -> Handle,
    ) -> Result<Self> {
        let ((gl, interop), _context) = (api::functions()?, gpu.enter()?);
        let colors = [api::RED_SIZE, 8, api::GREEN_SIZE, 8, api::BLUE_SIZE, 8];
        let uses = [api::SURFACE_TYPE, surface_type, api::RENDERABLE_TYPE, api::OPENGL_BIT];
        let wanted = [&colors[..], &uses, &[api::NONE]].concat();
        // SAFETY: each handle is checked before its use, lists have their end, and pointers are
        // valid. A display is never terminated, because others in the process share it.
        unsafe {
            let display = (gl.eglGetPlatformDisplay)(platform, native, null());
            require((gl.eglInitialize)(display, null_mut(), null_mut()) != 0, "no display")?;
            let (mut config, mut count) = (NO_HANDLE, 0);
            (gl.eglChooseConfig)(display, wanted.as_ptr(), &mut config, 1, &mut count);
            require(count == 1, "no configuration has 8-bit colour")?;
            let callers_api = (gl.eglQueryAPI)();
            (gl.eglBindAPI)(api::OPENGL_API);
            let context = (gl.eglCreateContext)(display, config, NO_HANDLE, null());
            (gl.eglBindAPI)(callers_api);
            let mut it = Self {
                gl,
                interop,
                gpu,
                display,
                context,
                surface: create_surface(gl, display, config),
                framebuffer: 0,
                renderbuffer: 0,
                registered: None,
            };
            require(context != NO_HANDLE && it.surface != NO_HANDLE, "no context or surface")?;
            let _current = it.make_current()?;
            let (mut count, mut device) = (0, -1);
            (interop.cuGLGetDevices_v2)(&mut count, &mut device, 1, api::ALL_DEVICES);
            require(count > 0 && device == gpu.device, "another GPU draws this display")?;
            // Waiting for the screen's refresh would hold up the caller's frames.
            (gl.eglSwapInterval)(display, 0);
            (gl.glGenFramebuffers)(1, &mut it.framebuffer);
            (gl.glGenRenderbuffers)(1, &mut it.renderbuffer);
            Ok(it)
        }
    }

    fn make_current(&self) -> Result<Current> {
        let Self { gl, display, context, surface, .. } = *self;
        // SAFETY: EGL checks the handles.
        unsafe {
            let before = (gl.eglGetCurrentContext)();
            let before = [
                if before == NO_HANDLE { display } else { (gl.eglGetCurrentDisplay)() },
                (gl.eglGetCurrentSurface)(api::DRAW),
                (gl.eglGetCurrentSurface)(api::READ),
                before,
            ];
            let is_current = (gl.eglMakeCurrent)(display, surface, surface, context) != 0;
            require(is_current, "the context cannot be made current").map(|()| Current(gl, before))
        }
    }

    /// Both contexts must be current.
    fn register(&mut self, size @ [width, height]: [i32; 2]) -> Result<Handle> {
        if let Some((resource, _)) = self.registered.filter(|it| it.1 == size) {
            return Ok(resource);
        }
        self.unregister();
        let Self { gl, interop, renderbuffer, .. } = *self;
        let (kind, mut resource) = (api::RENDERBUFFER, NO_HANDLE);
        // SAFETY: the context is current, the names are its own, and the pointer is valid.
        let status = unsafe {
            (gl.glBindRenderbuffer)(kind, renderbuffer);
            (gl.glRenderbufferStorage)(kind, api::RGBA8, width, height);
            (gl.glBindFramebuffer)(api::READ_FRAMEBUFFER, self.framebuffer);
            let attach = gl.glFramebufferRenderbuffer;
            attach(api::READ_FRAMEBUFFER, api::COLOR_ATTACHMENT, kind, renderbuffer);
            // This is what makes a driver notice a window's new size.
            (gl.glViewport)(0, 0, width, height);
            (interop.cuGraphicsGLRegisterImage)(
                &mut resource,
                renderbuffer,
                kind,
                api::WRITE_DISCARD,
            )
        };
        crate::driver::driver()?.check("cuGraphicsGLRegisterImage", status)?;
        self.registered = Some((resource, size));
        Ok(resource)
    }

    fn unregister(&mut self) {
        if let Some((resource, _)) = self.registered.take() {
            // SAFETY: the resource is registered, and not mapped.
            unsafe { (self.interop.cuGraphicsUnregisterResource)(resource) };
        }
    }

    /// Shows RGBA pixels of the surface's size.
    ///
    /// # Safety
    /// The rows at this address and pitch have this size, and are declared to `submission`.
    pub unsafe fn present(
        &mut self,
        submission: &Submission<'_>,
        (address, pitch): (u64, usize),
        size @ [width, height]: [i32; 2],
    ) -> Result<()> {
        let _current = self.make_current()?;
        let (resource, Self { gl, interop, .. }) = (self.register(size)?, &*self);
        let (driver, stream) = (submission.context.driver, submission.stream().handle());
        let mut copy = Copy2d {
            source: CopySide {
                memory_type: DEVICE_MEMORY,
                device: address,
                pitch,
                ..CopySide::default()
            },
            target: CopySide { memory_type: api::ARRAY_MEMORY, ..CopySide::default() },
            width_in_bytes: 4 * width as usize,
            height: height as usize,
        };
        // SAFETY: both contexts are current, the array has this size while it is mapped, and the
        // caller vouches for the rows. Unmapping orders the copy before OpenGL's later work.
        unsafe {
            let status = (interop.cuGraphicsMapResources)(1, &resource, stream);
            driver.check("cuGraphicsMapResources", status)?;
            let array_of = interop.cuGraphicsSubResourceGetMappedArray;
            let status = array_of(&mut copy.target.array, resource, 0, 0);
            let copied = (driver.check("cuGraphicsSubResourceGetMappedArray", status))
                .and_then(|()| call!(driver, cuMemcpy2DAsync_v2(&copy, stream)));
            let status = (interop.cuGraphicsUnmapResources)(1, &resource, stream);
            copied.and(driver.check("cuGraphicsUnmapResources", status))?;

            (gl.glBindFramebuffer)(api::READ_FRAMEBUFFER, self.framebuffer);
            // OpenGL's rows go upward.
            let (blit, bits) = (gl.glBlitFramebuffer, api::COLOR_BUFFER_BIT);
            blit(0, 0, width, height, 0, height, width, 0, bits, api::NEAREST);
            let is_shown = (gl.eglSwapBuffers)(self.display, self.surface) != 0;
            require(is_shown && (gl.glGetError)() == 0, "drawing failed")
        }
    }

    /// The RGBA pixels that an offscreen surface was last given, from the bottom row up.
    pub fn read_back(&self) -> Result<Vec<u8>> {
        let [width, height] = self.registered.map_or([0, 0], |it| it.1);
        let (mut pixels, _current) = (vec![0; 4 * (width * height) as usize], self.make_current()?);
        // SAFETY: the context is current, and there is room for these pixels.
        unsafe {
            (self.gl.glBindFramebuffer)(api::READ_FRAMEBUFFER, 0);
            let read = self.gl.glReadPixels;
            read(0, 0, width, height, api::RGBA, api::UNSIGNED_BYTE, pixels.as_mut_ptr());
        }
        Ok(pixels)
    }
}

impl Drop for Presenter {
    fn drop(&mut self) {
        let Ok(_context) = self.gpu.enter() else { return };
        if self.registered.is_some() {
            let _current = self.make_current();
            self.unregister();
        }
        // SAFETY: EGL checks the handles, and they are not used again.
        unsafe {
            (self.gl.eglDestroySurface)(self.display, self.surface);
            (self.gl.eglDestroyContext)(self.display, self.context);
        }
    }
}
