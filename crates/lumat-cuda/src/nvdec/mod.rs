//! NVDEC: compressed packets in, surfaces in device memory out.

mod api;

use std::collections::VecDeque;
use std::ffi::{c_ulong, c_void};
use std::ptr::NonNull;

use self::api::{DisplayInfo, Functions, VideoFormat};
use crate::driver::Handle;
use crate::{Error, Gpu, Result, Stream, Timestamp};

/// With so many pictures queued behind the one that is shown, the engine never idles.
const PICTURES_AHEAD: u32 = 4;
/// Surfaces that the caller's queued work may still be reading.
const MAPPED_SURFACES: usize = 4;

/// The numbers are those of `cudaVideoCodec`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// H.264 with start codes.
    H264 = 4,
    /// HEVC with start codes.
    Hevc = 8,
    /// VP9.
    Vp9 = 10,
    /// AV1 as units with lengths.
    Av1 = 11,
}

/// Compressed bytes.
#[derive(Clone, Copy)]
pub struct Packet<'a> {
    /// None at all end the stream.
    pub bytes: &'a [u8],
    /// What its picture's surface will carry.
    pub timestamp: Option<i64>,
    /// Whether a picture ends here, which spares the wait for the next one.
    pub ends_picture: bool,
}

/// A decoded picture: luma, and then pairs of chroma at half the size or two full planes of it.
pub struct Surface {
    /// The address of each plane's first visible sample. With pairs, the third is unused.
    pub planes: [u64; 3],
    /// Bytes from row to row, in every plane.
    pub pitch: usize,
    /// The visible width and height.
    pub size: (usize, usize),
    /// Whether chroma has two full planes.
    pub is_444: bool,
    /// Bits of a sample. More than 8 are the high bits of 16.
    pub bits: u32,
    /// The matrix, as H.273 numbers them.
    pub matrix: u8,
    /// The transfer function, likewise.
    pub transfer: u8,
    /// Whether samples span their whole range.
    pub is_full_range: bool,
    /// Frames a second, if the stream says.
    pub rate: Option<f64>,
    /// That of its packet.
    pub timestamp: i64,
    /// Whether the engine met errors in it.
    pub is_damaged: bool,
}

/// Takes a surface, and gives the end of the work that it queued on it.
pub type Taker<'a> = &'a mut dyn FnMut(&Surface) -> Option<Timestamp>;

/// Checks that the driver has the library.
pub fn check() -> Result<()> {
    api::functions().map(drop)
}

/// A parser, with the engine's session behind it.
pub struct Decoder {
    parser: Handle,
    /// Owned. The parser's callbacks reach it too, so it is no `Box`.
    session: NonNull<Session>,
}

// SAFETY: the library's objects may move between threads, and `taker` is unset between calls.
unsafe impl Send for Decoder {}

struct Session {
    functions: &'static Functions,
    codec: Codec,
    ahead: u32,
    /// Surfaces are filled on a stream of their own, so that the caller's work delays nothing.
    stream: Stream,
    engine: Option<(Handle, VideoFormat)>,
    mapped: VecDeque<(u64, Option<Timestamp>)>,
    /// The `Taker` of the call in progress.
    taker: *mut c_void,
    error: Option<Error>,
}

impl Decoder {
    /// With `is_prompt`, pictures come out as early as they can, at a lower rate.
    pub fn new(gpu: &'static Gpu, codec: Codec, is_prompt: bool) -> Result<Self> {
        let (functions, context) = (api::functions()?, gpu.enter()?);
        let ahead = if is_prompt { 0 } else { PICTURES_AHEAD };
        let session = Box::new(Session {
            functions,
            codec,
            ahead,
            stream: Stream::new(gpu)?,
            engine: None,
            mapped: VecDeque::new(),
            taker: std::ptr::null_mut(),
            error: None,
        });
        let mut decoder = Self { parser: Handle::default(), session: Box::leak(session).into() };
        let mut parameters = api::ParserParameters {
            codec: codec as u32,
            surfaces: 1,
            clock_rate: 0,
            error_threshold: 100,
            display_delay: ahead,
            unused: [0; 5],
            user: decoder.session.as_ptr().cast(),
            on_sequence,
            on_decode,
            on_display,
            unused_pointers: [0; 8],
        };
        // SAFETY: the pointers are valid, and the session outlives the parser.
        let status =
            unsafe { (functions.cuvidCreateVideoParser)(&mut decoder.parser, &mut parameters) };
        context.driver.check("cuvidCreateVideoParser", status).map(|()| decoder)
    }

    /// Gives `taker` the pictures that are due after this packet, in the order of display. A surface
    /// is complete, and lives until the taker's work is done.
    pub fn decode(&mut self, packet: Packet<'_>, mut taker: Taker<'_>) -> Result<()> {
        let flag_if = |holds: bool, flag: c_ulong| if holds { flag } else { 0 };
        let mut data = api::DataPacket {
            flags: flag_if(packet.bytes.is_empty(), api::END_OF_STREAM)
                | flag_if(packet.timestamp.is_some(), api::HAS_TIMESTAMP)
                | flag_if(packet.ends_picture, api::END_OF_PICTURE),
            length: packet.bytes.len() as c_ulong,
            bytes: if packet.bytes.is_empty() { std::ptr::null() } else { packet.bytes.as_ptr() },
            timestamp: packet.timestamp.unwrap_or(0),
        };
        let session = self.session.as_ptr();
        // SAFETY: the session is ours. No reference to it lives across the parser's call, within
        // which the callbacks run on this thread.
        unsafe {
            let context = (*session).stream.gpu().enter()?;
            (*session).taker = (&raw mut taker).cast();
            let parse = (*session).functions.cuvidParseVideoData;
            let status = parse(self.parser, &mut data);
            (*session).taker = std::ptr::null_mut();
            (*session).error.take().map_or(Ok(()), Err)?;
            context.driver.check("cuvidParseVideoData", status)
        }
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // SAFETY: `new` leaked this box, and no callback is running.
        let mut session = unsafe { Box::from_raw(self.session.as_ptr()) };
        let Ok(_context) = session.stream.gpu().enter() else { return };
        if self.parser != Handle::default() {
            // SAFETY: the parser is live, and is not used again.
            unsafe { (session.functions.cuvidDestroyVideoParser)(self.parser) };
        }
        drop(session.stop_engine());
    }
}

impl Session {
    fn check(&self, call: &'static str, status: i32) -> Result<()> {
        crate::driver::driver()?.check(call, status)
    }

    fn engine(&self) -> Result<(Handle, VideoFormat)> {
        self.engine.ok_or_else(|| Error::Misuse("a picture came before its stream's header".into()))
    }

    /// Gives the number of surfaces that the parser may use.
    fn start_engine(&mut self, format: VideoFormat) -> Result<i32> {
        let surfaces = u32::from(format.fewest_surfaces) + self.ahead + 1;
        let needs = |it: VideoFormat| {
            (it.coded_width, it.coded_height, it.chroma, it.luma_bits_over_8, it.fewest_surfaces)
        };
        if let Some((_, known)) = self.engine.as_mut().filter(|it| needs(it.1) == needs(format)) {
            *known = format;
            return Ok(surfaces as i32);
        }
        self.stop_engine()?;
        let output_format = 2 * u32::from(format.chroma == api::CHROMA_444)
            + u32::from(format.luma_bits_over_8 > 0);
        self.check_support(format, output_format)?;
        let size = [format.coded_width, format.coded_height].map(c_ulong::from);
        let mut parameters = api::DecoderParameters {
            size,
            surfaces: surfaces.into(),
            codec: format.codec,
            chroma: format.chroma,
            flags: api::PREFER_ENGINES,
            bits_over_8: format.luma_bits_over_8.into(),
            largest: size,
            output_format,
            target: size,
            output_surfaces: MAPPED_SURFACES as c_ulong,
            ..Default::default()
        };
        let mut engine = Handle::default();
        // SAFETY: the context is current and the pointers are valid.
        let status = unsafe { (self.functions.cuvidCreateDecoder)(&mut engine, &mut parameters) };
        self.check("cuvidCreateDecoder", status)?;
        self.engine = Some((engine, format));
        Ok(surfaces as i32)
    }

    fn check_support(&self, format: VideoFormat, output_format: u32) -> Result<()> {
        let VideoFormat { codec, chroma, coded_width: width, coded_height: height, .. } = format;
        let bits_over_8 = format.luma_bits_over_8.into();
        let mut can = api::Capabilities { codec, chroma, bits_over_8, ..Default::default() };
        // SAFETY: the context is current and the pointer is valid.
        self.check("cuvidGetDecoderCaps", unsafe {
            (self.functions.cuvidGetDecoderCaps)(&mut can)
        })?;
        let ([least_width, least_height], [most_width, most_height]) =
            (can.smallest.map(u32::from), can.largest);
        // The formats that are asked for here would halve the chroma of 4:2:2.
        let has_format = chroma != api::CHROMA_422 && can.output_formats >> output_format & 1 != 0;
        let refusal = if can.is_supported == 0 || !has_format {
            let chroma = ["gray", "4:2:0", "4:2:2", "4:4:4"][chroma as usize % 4];
            format!("in {chroma} with {} bits", 8 + bits_over_8)
        } else if !(least_width..=most_width).contains(&width)
            || !(least_height..=most_height).contains(&height)
            || width * height / 256 > can.most_macroblocks
        {
            format!(
                "at {width}x{height}, only from {least_width}x{least_height} to \
                 {most_width}x{most_height}"
            )
        } else {
            return Ok(());
        };
        let codec = format!("{:?}", self.codec).to_lowercase();
        Err(Error::Unavailable(format!("this GPU's NVDEC does not decode {codec} {refusal}")))
    }

    fn stop_engine(&mut self) -> Result<()> {
        let unmapped = self.unmap_down_to(0);
        if let Some((engine, _)) = self.engine.take() {
            self.mapped.clear();
            // SAFETY: the engine is live, and the work on its surfaces has ended or failed.
            unsafe { (self.functions.cuvidDestroyDecoder)(engine) };
        }
        unmapped
    }

    fn unmap_down_to(&mut self, count: usize) -> Result<()> {
        while self.mapped.len() > count
            && let Some((address, last_use)) = self.mapped.pop_front()
        {
            last_use.map_or(Ok(()), |it| it.synchronize())?;
            // SAFETY: the surface is mapped, and out of use.
            let status =
                unsafe { (self.functions.cuvidUnmapVideoFrame64)(self.engine()?.0, address) };
            self.check("cuvidUnmapVideoFrame", status)?;
        }
        Ok(())
    }

    fn map(&mut self, picture: &DisplayInfo) -> Result<(u64, Surface)> {
        self.unmap_down_to(MAPPED_SURFACES - 1)?;
        let (engine, format) = self.engine()?;
        let mut parameters = api::MapParameters {
            is_progressive: picture.is_progressive,
            is_top_first: picture.is_top_first,
            is_unpaired: (picture.repeated_fields < 0).into(),
            stream: self.stream.handle(),
            ..Default::default()
        };
        let (mut address, mut pitch, mut status) = (0, 0, api::Status::default());
        // SAFETY: the engine is live, the index is the parser's, and the pointers are valid.
        unsafe {
            let map = self.functions.cuvidMapVideoFrame64;
            let mapped = map(engine, picture.index, &mut address, &mut pitch, &mut parameters);
            self.check("cuvidMapVideoFrame", mapped)?;
            // Not every codec has a status.
            (self.functions.cuvidGetDecodeStatus)(engine, picture.index, &mut status);
        }
        self.stream.synchronize()?;
        let is_damaged = status.status >= api::FIRST_ERROR_STATUS;
        Ok((address, surface(format, address, pitch as usize, picture.timestamp, is_damaged)))
    }
}

fn surface(
    format: VideoFormat,
    address: u64,
    pitch: usize,
    timestamp: i64,
    is_damaged: bool,
) -> Surface {
    let [width, height] = [format.coded_width, format.coded_height].map(|side| side as usize);
    let [left, top, right, bottom] = format.display_area.map(|edge| edge.max(0) as usize);
    let (is_444, is_deep) = (format.chroma == api::CHROMA_444, format.luma_bits_over_8 > 0);
    let plane = |index: usize| {
        let top = if index > 0 && !is_444 { top / 2 } else { top };
        let row = index * height.next_multiple_of(2) + top;
        address + (row * pitch + (left << u8::from(is_deep))) as u64
    };
    let [frames, seconds] = format.frame_rate.map(f64::from);
    Surface {
        planes: [0, 1, 2].map(plane),
        pitch,
        size: (right.min(width).saturating_sub(left), bottom.min(height).saturating_sub(top)),
        is_444,
        bits: 8 + u32::from(format.luma_bits_over_8),
        matrix: format.matrix,
        transfer: format.transfer,
        is_full_range: format.signal_flags & 8 != 0,
        rate: Some(frames / seconds).filter(|rate| rate.is_normal()),
        timestamp,
        is_damaged,
    }
}

/// Runs `body` for a callback, which tells the parser of a failure by giving 0.
///
/// # Safety
/// `user` is the session of the `decode` that is in progress on this thread.
unsafe fn answer(user: *mut c_void, body: impl FnOnce(&mut Session) -> Result<i32>) -> i32 {
    // SAFETY: the contract is the caller's.
    let session = unsafe { &mut *user.cast::<Session>() };
    body(session).unwrap_or_else(|error| {
        session.error.get_or_insert(error);
        0
    })
}

unsafe extern "C" fn on_sequence(user: *mut c_void, format: *mut VideoFormat) -> i32 {
    // SAFETY: the parser passes our pointer and a valid format.
    unsafe { answer(user, |session| session.start_engine(*format)) }
}

unsafe extern "C" fn on_decode(user: *mut c_void, picture: *mut c_void) -> i32 {
    // SAFETY: the parser passes our pointer and the picture's parameters.
    unsafe {
        answer(user, |session| {
            let status = (session.functions.cuvidDecodePicture)(session.engine()?.0, picture);
            session.check("cuvidDecodePicture", status).map(|()| 1)
        })
    }
}

unsafe extern "C" fn on_display(user: *mut c_void, picture: *mut DisplayInfo) -> i32 {
    // SAFETY: the parser passes our pointer and a valid picture, and `decode` has set the taker.
    unsafe {
        answer(user, |session| {
            let (address, surface) = session.map(&*picture)?;
            let last_use = (*session.taker.cast::<Taker<'_>>())(&surface);
            session.mapped.push_back((address, last_use));
            Ok(1)
        })
    }
}
