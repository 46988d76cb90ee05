//! Calling any function of NVIDIA's Performance Primitives, from within [`interop`](crate::interop()).
//!
//! NPP 11 to 13 is loaded at run time, from the folder in `LUMAT_NPP` or else from a CUDA toolkit.

#[cfg(test)]
mod tests;

use std::ffi::c_void;
use std::mem::transmute;

use lumat_cuda::npp::{StreamContext, npp, status_name};

use crate::{Error, ErrorKind, Layout, Result, Stream, ensure, invalid};

/// The version of NPP as (major, minor). The error says what to install.
pub fn version() -> Result<(u32, u32)> {
    Ok(npp()?.version)
}

/// An image's pointer and step, which most functions take one after the other.
pub fn pointer_and_step(image: &Layout) -> (u64, i32) {
    (image.address(), image.pitch() as i32)
}

/// `NppiSize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Size {
    /// Columns.
    pub width: i32,
    /// Rows.
    pub height: i32,
}

impl Size {
    /// The size of `image`.
    pub fn of(image: &Layout) -> Self {
        Self { width: image.width() as i32, height: image.height() as i32 }
    }
}

/// `NppiPoint`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Point {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
}

/// `NppiRect`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Rect {
    /// The first column.
    pub x: i32,
    /// The first row.
    pub y: i32,
    /// Columns.
    pub width: i32,
    /// Rows.
    pub height: i32,
}

impl Rect {
    /// The whole of `image`.
    pub fn of(image: &Layout) -> Self {
        let Size { width, height } = Size::of(image);
        Self { x: 0, y: 0, width, height }
    }
}

/// One of NPP's functions that return an `NppStatus`.
#[derive(Clone, Debug)]
pub struct Function {
    name: String,
    address: usize,
}

impl Function {
    /// The function with this exact name, such as `nppiFilterMedianBorder_8u_C1R_Ctx`.
    pub fn find(name: &str) -> Result<Self> {
        Ok(Self { name: name.into(), address: npp()?.function(name)?.expose_provenance() })
    }

    /// Calls a `_Ctx` function with a tuple of its arguments, and then the context of `stream`.
    ///
    /// A negative status is an error. Any other is returned: 0, or a warning.
    ///
    /// # Safety
    /// The tuple has the C types of the function's parameters, less the last: `u64` for a device
    /// pointer, `i32` for an `int` or an enum, a raw pointer for a host array or result. Device
    /// memory is used within its bounds, and as the enclosing `interop` declares.
    pub unsafe fn call(&self, stream: &Stream, arguments: impl Arguments) -> Result<i32> {
        let name = &self.name;
        ensure!(name.ends_with("_Ctx"), "{name} takes no stream; use the form that ends in _Ctx");
        let stream = stream.0.as_ref().ok_or_else(|| invalid!("{name} needs a cuda stream"))?;
        let _current = stream.gpu().enter()?;
        let context = StreamContext::new(stream)?;
        // SAFETY: the contract is the caller's.
        self.check(unsafe { arguments.call(self.pointer(), Some(context)) })
    }

    /// Like [`call`](Self::call), for a function that takes no context and queues no work, such as
    /// some that give the size of a scratch buffer.
    ///
    /// # Safety
    /// The tuple has the C types of all the function's parameters, with valid values.
    pub unsafe fn call_without_context(&self, arguments: impl Arguments) -> Result<i32> {
        ensure!(!self.name.ends_with("_Ctx"), "{} takes a stream; use `call`", self.name);
        // SAFETY: the contract is the caller's.
        self.check(unsafe { arguments.call(self.pointer(), None) })
    }

    fn pointer(&self) -> *const c_void {
        std::ptr::with_exposed_provenance(self.address)
    }

    fn check(&self, status: i32) -> Result<i32> {
        if status >= 0 {
            return Ok(status);
        }
        let meaning = status_name(status).unwrap_or("see NppStatus in nppdefs.h");
        let message = format!("{} failed with status {status} ({meaning})", self.name);
        Err(Error::new(ErrorKind::Cuda, message))
    }
}

/// A tuple of 1 to 20 values, which become the arguments of a C function.
pub trait Arguments: sealed::Call {}

mod sealed {
    use super::{StreamContext, c_void};

    pub trait Call {
        /// # Safety
        /// `function` takes these values, then `context` if there is one, and returns an `int`.
        unsafe fn call(self, function: *const c_void, context: Option<StreamContext>) -> i32;
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($T:ident)+) => {
        impl<$($T: Copy),+> Arguments for ($($T,)+) {}

        #[allow(non_snake_case)]
        impl<$($T: Copy),+> sealed::Call for ($($T,)+) {
            unsafe fn call(self, function: *const c_void, context: Option<StreamContext>) -> i32 {
                type Plain<$($T),+> = unsafe extern "C" fn($($T),+) -> i32;
                type OnStream<$($T),+> = unsafe extern "C" fn($($T,)+ StreamContext) -> i32;
                let ($($T,)+) = self;
                // SAFETY: the caller vouches for the signature.
                unsafe {
                    match context {
                        None => transmute::<*const c_void, Plain<$($T),+>>(function)($($T),+),
                        Some(context) => {
                            transmute::<*const c_void, OnStream<$($T),+>>(function)($($T,)+ context)
                        }
                    }
                }
            }
        }
    };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T);
