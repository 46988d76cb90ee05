//! The decoder's interface, as `cuviddec.h` and `nvcuvid.h` declare it.

use std::ffi::{c_ulong, c_void};
use std::path::Path;
use std::sync::OnceLock;

use crate::driver::Handle;
use crate::library::{self, function_table};
use crate::{Error, Result};

pub(super) const END_OF_STREAM: c_ulong = 1;
pub(super) const HAS_TIMESTAMP: c_ulong = 2;
pub(super) const END_OF_PICTURE: c_ulong = 8;
pub(super) const CHROMA_422: u32 = 2;
pub(super) const CHROMA_444: u32 = 3;
pub(super) const PREFER_ENGINES: c_ulong = 4;
/// `cuvidDecodeStatus` from here on means an error, concealed or not.
pub(super) const FIRST_ERROR_STATUS: u32 = 8;

/// `CUVIDEOFORMAT`.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub(super) struct VideoFormat {
    pub codec: u32,
    pub frame_rate: [u32; 2],
    pub is_progressive: u8,
    pub luma_bits_over_8: u8,
    pub chroma_bits_over_8: u8,
    pub fewest_surfaces: u8,
    pub coded_width: u32,
    pub coded_height: u32,
    /// Left, top, right and bottom.
    pub display_area: [i32; 4],
    pub chroma: u32,
    pub bit_rate: u32,
    pub aspect_ratio: [i32; 2],
    /// Bit 3 means full range.
    pub signal_flags: u8,
    pub primaries: u8,
    pub transfer: u8,
    pub matrix: u8,
    pub header_bytes: u32,
}

/// `CUVIDSOURCEDATAPACKET`.
#[repr(C)]
pub(super) struct DataPacket {
    pub flags: c_ulong,
    pub length: c_ulong,
    pub bytes: *const u8,
    pub timestamp: i64,
}

/// `CUVIDPARSERDISPINFO`.
#[repr(C)]
pub(super) struct DisplayInfo {
    pub index: i32,
    pub is_progressive: i32,
    pub is_top_first: i32,
    pub repeated_fields: i32,
    pub timestamp: i64,
}

pub(super) type Callback<T> = unsafe extern "C" fn(*mut c_void, *mut T) -> i32;

/// `CUVIDPARSERPARAMS`.
#[repr(C)]
pub(super) struct ParserParameters {
    pub codec: u32,
    pub surfaces: u32,
    pub clock_rate: u32,
    pub error_threshold: u32,
    pub display_delay: u32,
    pub unused: [u32; 5],
    pub user: *mut c_void,
    pub on_sequence: Callback<VideoFormat>,
    pub on_decode: Callback<c_void>,
    pub on_display: Callback<DisplayInfo>,
    pub unused_pointers: [usize; 8],
}

/// `CUVIDDECODECAPS`.
#[derive(Default)]
#[repr(C)]
pub(super) struct Capabilities {
    pub codec: u32,
    pub chroma: u32,
    pub bits_over_8: u32,
    pub unused: [u32; 3],
    pub is_supported: u8,
    pub engines: u8,
    pub output_formats: u16,
    pub largest: [u32; 2],
    pub most_macroblocks: u32,
    pub smallest: [u16; 2],
    pub unused_after: [u32; 11],
}

/// `CUVIDDECODECREATEINFO`.
#[derive(Default)]
#[repr(C)]
pub(super) struct DecoderParameters {
    pub size: [c_ulong; 2],
    pub surfaces: c_ulong,
    pub codec: u32,
    pub chroma: u32,
    pub flags: c_ulong,
    pub bits_over_8: c_ulong,
    pub is_intra_only: c_ulong,
    pub largest: [c_ulong; 2],
    pub unused: c_ulong,
    pub display_area: [i16; 4],
    pub output_format: u32,
    pub deinterlacing: u32,
    pub target: [c_ulong; 2],
    pub output_surfaces: c_ulong,
    pub lock: Handle,
    pub target_area: [i16; 4],
    pub unused_after: [c_ulong; 5],
}

/// `CUVIDPROCPARAMS`.
#[derive(Default)]
#[repr(C)]
pub(super) struct MapParameters {
    pub is_progressive: i32,
    pub is_second_field: i32,
    pub is_top_first: i32,
    pub is_unpaired: i32,
    pub unused: [u64; 5],
    pub stream: Handle,
    pub unused_after: [u64; 25],
}

/// `CUVIDGETDECODESTATUS`.
#[derive(Default)]
#[repr(C)]
pub(super) struct Status {
    pub status: u32,
    pub unused: [u32; 31],
    pub unused_pointers: [usize; 8],
}

// What a C compiler makes of the headers.
#[cfg(all(unix, target_pointer_width = "64"))]
const _: () = assert!(
    size_of::<VideoFormat>() == 64
        && size_of::<ParserParameters>() == 136
        && size_of::<Capabilities>() == 88
        && size_of::<DecoderParameters>() == 176
        && size_of::<MapParameters>() == 264
        && size_of::<Status>() == 192
);

function_table!(Functions {
    fn cuvidCreateVideoParser(*mut Handle, *mut ParserParameters);
    fn cuvidParseVideoData(Handle, *mut DataPacket);
    fn cuvidDestroyVideoParser(Handle);
    fn cuvidGetDecoderCaps(*mut Capabilities);
    fn cuvidCreateDecoder(*mut Handle, *mut DecoderParameters);
    fn cuvidDestroyDecoder(Handle);
    fn cuvidDecodePicture(Handle, *mut c_void);
    fn cuvidGetDecodeStatus(Handle, i32, *mut Status);
    fn cuvidMapVideoFrame64(Handle, i32, *mut u64, *mut u32, *mut MapParameters);
    fn cuvidUnmapVideoFrame64(Handle, u64);
});

pub(super) fn functions() -> Result<&'static Functions> {
    static FUNCTIONS: OnceLock<Option<Functions>> = OnceLock::new();
    let load = || Functions::load(library::open(Path::new("libnvcuvid.so.1"))?).ok();
    FUNCTIONS.get_or_init(load).as_ref().ok_or_else(|| {
        Error::Unavailable(
            "NVDEC (libnvcuvid.so.1) was not found; it is part of NVIDIA's driver, and a container \
             gets it with NVIDIA_DRIVER_CAPABILITIES=compute,video"
                .into(),
        )
    })
}
