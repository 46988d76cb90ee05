//! One video stream in the NUT container, as its specification (version 3) lays it out.

use std::io::{self, BufReader, Read, Write};

use lumat_core::Size;

const MAGIC: &[u8; 25] = b"nut/multimedia container\0";
const MAIN: [u8; 8] = *b"NM\x7a\x56\x1f\x5f\x04\xad";
const STREAM: [u8; 8] = *b"NS\x11\x40\x5b\xf2\xf9\xdb";
const SYNC_POINT: [u8; 8] = *b"NK\xe4\xad\xee\xca\x45\x69";
const INFO: [u8; 8] = *b"NI\xab\x68\xb5\x96\xba\x78";
const RATE_KEY: &[u8] = b"\x0cr_frame_rate\x02";

// The flags of a frame.
const KEY: u64 = 1;
const HAS_TIME: u64 = 8;
const HAS_STREAM: u64 = 16;
const HAS_SIZE: u64 = 32;
const HAS_CHECKSUM: u64 = 64;
const HAS_RESERVED: u64 = 128;
const HAS_PREFIX: u64 = 1024;
const HAS_MATCH_TIME: u64 = 2048;
const HAS_FLAGS: u64 = 4096;

/// Longer packets have a checksum on their length, and longer frames no elided prefix.
const SHORT: u64 = 4096;

#[derive(Clone, Debug, Default)]
pub(in crate::video) struct Header {
    pub tag: [u8; 4],
    pub size: (usize, usize),
    /// Seconds for each tick, as a fraction.
    pub time_base: [u64; 2],
    /// Frames a second, as a fraction.
    pub rate: Option<[u64; 2]>,
    pub codec_data: Vec<u8>,
}

fn byte(input: &mut dyn Read) -> io::Result<u8> {
    let mut byte = [0];
    input.read_exact(&mut byte).map(|()| byte[0])
}

fn number(input: &mut dyn Read) -> io::Result<u64> {
    let mut value = 0;
    loop {
        let byte = byte(input)?;
        value = value << 7 | u64::from(byte & 127);
        if byte < 128 {
            return Ok(value);
        }
    }
}

fn signed(input: &mut dyn Read) -> io::Result<i64> {
    number(input).map(|it| if it % 2 == 1 { (it / 2 + 1) as i64 } else { -((it / 2) as i64) })
}

fn bytes(input: &mut dyn Read, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let is_whole = input.take(count).read_to_end(&mut bytes)? as u64 == count;
    if is_whole { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn counted_bytes(input: &mut dyn Read) -> io::Result<Vec<u8>> {
    number(input).and_then(|count| bytes(input, count))
}

fn malformed() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "ffmpeg's output is not the NUT that was asked for")
}

/// What a frame's first byte stands for.
#[derive(Clone, Copy, Default)]
struct FrameCode {
    flags: u64,
    time_step: i64,
    size_unit: u64,
    size: u64,
    reserved: u64,
    prefix: u64,
}

pub(in crate::video) struct Reader<R> {
    input: BufReader<R>,
    pub header: Header,
    codes: Vec<FrameCode>,
    /// Starts of frames that are left out of the stream.
    prefixes: Vec<Vec<u8>>,
    time_bits: u64,
    time: i64,
}

/// A frame, all of whose bytes must be read before the next one.
pub(in crate::video) struct Frame<'a> {
    pub microseconds: i64,
    pub length: u64,
    pub bytes: Box<dyn Read + 'a>,
}

impl<R: Read> Reader<R> {
    /// Reads up to the first frame.
    pub fn open(input: R) -> io::Result<Self> {
        let (input, header) = (BufReader::new(input), Header::default());
        let mut it =
            Self { input, header, codes: vec![], prefixes: vec![vec![]], time_bits: 0, time: 0 };
        if bytes(&mut it.input, MAGIC.len() as u64)? != MAGIC {
            return Err(malformed());
        }
        while byte(&mut it.input)? == b'N' && it.packet()? != SYNC_POINT {}
        let is_whole = it.codes.len() == 256 && it.header.time_base[1] > 0 && it.time_bits < 62;
        if is_whole { Ok(it) } else { Err(malformed()) }
    }

    /// Reads what is no frame, after its first byte.
    fn packet(&mut self) -> io::Result<[u8; 8]> {
        let mut kind = [b'N'; 8];
        self.input.read_exact(&mut kind[1..])?;
        let length = number(&mut self.input)?;
        bytes(&mut self.input, if length > SHORT { 4 } else { 0 })?;
        let body = bytes(&mut self.input, length)?;
        let mut body = body.as_slice();
        match kind {
            MAIN => self.main_header(&mut body)?,
            STREAM => self.stream_header(&mut body)?,
            SYNC_POINT => self.time = number(&mut body)? as i64,
            INFO => {
                if let Some(at) = body.windows(RATE_KEY.len()).rposition(|it| it == RATE_KEY) {
                    let text = counted_bytes(&mut &body[at + RATE_KEY.len()..])?;
                    let text = String::from_utf8_lossy(&text);
                    let parse = |(a, b): (&str, &str)| Some([a.parse().ok()?, b.parse().ok()?]);
                    self.header.rate = text.split_once('/').and_then(parse);
                }
            }
            _ => {}
        }
        Ok(kind)
    }

    fn main_header(&mut self, body: &mut dyn Read) -> io::Result<()> {
        let [version, streams, _, time_bases] = [(); 4].map(|()| number(body).unwrap_or(0));
        if (version, streams, time_bases) != (3, 1, 1) {
            return Err(malformed());
        }
        self.header.time_base = [number(body)?, number(body)?];
        let mut code = FrameCode { size_unit: 1, ..FrameCode::default() };
        self.codes.clear();
        while self.codes.len() < 256 {
            (code.flags, code.size, code.reserved) = (number(body)?, 0, 0);
            let mut count = None;
            for field in 0..number(body)? {
                match field {
                    0 => code.time_step = signed(body)?,
                    1 => code.size_unit = number(body)?,
                    3 => code.size = number(body)?,
                    4 => code.reserved = number(body)?,
                    5 => count = Some(number(body)?),
                    7 => code.prefix = number(body)?,
                    _ => drop(number(body)?),
                }
            }
            for step in 0..count.unwrap_or(code.size_unit.saturating_sub(code.size)).min(256) {
                if self.codes.len() == usize::from(b'N') {
                    self.codes.push(FrameCode::default());
                }
                self.codes.push(FrameCode { size: code.size + step, ..code });
            }
        }
        (0..number(body)?).try_for_each(|_| counted_bytes(body).map(|it| self.prefixes.push(it)))
    }

    fn stream_header(&mut self, body: &mut dyn Read) -> io::Result<()> {
        let _stream_and_class = (number(body)?, number(body)?);
        self.header.tag = counted_bytes(body)?.try_into().unwrap_or_default();
        self.time_bits = [(); 5].map(|()| number(body).unwrap_or(0))[1];
        self.header.codec_data = counted_bytes(body)?;
        self.header.size = (number(body)? as usize, number(body)? as usize);
        Ok(())
    }

    pub fn next_frame(&mut self) -> io::Result<Option<Frame<'_>>> {
        let mut code = loop {
            match byte(&mut self.input) {
                Ok(b'N') => drop(self.packet()?),
                Ok(code) => break self.codes[usize::from(code)],
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
                Err(error) => return Err(error),
            }
        };
        let input = &mut self.input;
        if code.flags & HAS_FLAGS != 0 {
            code.flags ^= number(input)?;
        }
        let mut field = |flag: u64| (code.flags & flag != 0).then(|| number(input)).transpose();
        field(HAS_STREAM)?;
        let span = 1i64 << self.time_bits;
        self.time = match field(HAS_TIME)?.map(|it| it as i64) {
            None => self.time.wrapping_add(code.time_step),
            Some(whole) if whole >= span => whole - span,
            // The nearest time that ends in these bits.
            Some(low) => {
                let earliest = self.time.wrapping_sub((span - 1) / 2);
                earliest.wrapping_add(low.wrapping_sub(earliest) & (span - 1))
            }
        };
        let length =
            code.size_unit.saturating_mul(field(HAS_SIZE)?.unwrap_or(0)).saturating_add(code.size);
        field(HAS_MATCH_TIME)?;
        let prefix = field(HAS_PREFIX)?.unwrap_or(code.prefix);
        for _ in 0..field(HAS_RESERVED)?.unwrap_or(code.reserved) {
            number(input)?;
        }
        bytes(input, if code.flags & HAS_CHECKSUM != 0 { 4 } else { 0 })?;

        let prefix = self.prefixes.get(if length > SHORT { 0 } else { prefix as usize });
        let prefix = prefix.filter(|it| it.len() as u64 <= length).ok_or_else(malformed)?;
        let [numerator, denominator] = self.header.time_base.map(i128::from);
        let scaled = i128::from(self.time).saturating_mul(numerator * 1_000_000);
        Ok(Some(Frame {
            microseconds: (scaled.saturating_add(denominator / 2) / denominator) as i64,
            length,
            bytes: Box::new(prefix.as_slice().chain(input).take(length)),
        }))
    }
}

fn numbers(values: &[u64]) -> Vec<u8> {
    let digits = |value: u64| {
        let count = (value.max(1).ilog2() / 7) + 1;
        (0..count).rev().map(move |it| (value >> (7 * it)) as u8 & 127 | u8::from(it > 0) << 7)
    };
    values.iter().copied().flat_map(digits).collect()
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    let step = |sum: u32, _| (sum << 1) ^ ((sum >> 31) * 0x04c1_1db7);
    let sum = bytes.iter().fold(0, |sum, &byte| (0..8).fold(sum ^ u32::from(byte) << 24, step));
    bytes.extend(sum.to_be_bytes());
    bytes
}

fn packet(kind: [u8; 8], parts: &[&[u8]]) -> Vec<u8> {
    let body = with_checksum(parts.concat());
    [&kind[..], &numbers(&[body.len() as u64]), &body].concat()
}

/// Starts a stream whose frames all spell out their time and size.
pub(in crate::video) fn write_header(output: &mut dyn Write, header: &Header) -> io::Result<()> {
    let (Size { width, height }, [numerator, denominator]) = (header.size.into(), header.time_base);
    // Version, streams, most bytes between packets, and the one time base.
    let main = numbers(&[3, 1, 32767, 1, numerator, denominator]);
    // One run of all 255 codes, and no prefixes.
    let codes = numbers(&[KEY | HAS_TIME | HAS_SIZE | HAS_CHECKSUM, 6, 0, 1, 0, 0, 0, 255, 0]);
    // No low bits of time, no delay and no codec data; square pixels.
    let video = numbers(&[0, 0, 0, 0, 0, 0, width as u64, height as u64, 1, 1, 0]);
    let rate =
        header.rate.map(|[frames, seconds]| format!("{frames}/{seconds}")).unwrap_or_default();
    let info = [&numbers(&[1, 0, 0, 0, 1]), RATE_KEY, &[rate.len() as u8], rate.as_bytes()];
    let stream = packet(STREAM, &[&[0, 0, 4], &header.tag, &video]);
    output.write_all(
        &[MAGIC, &packet(MAIN, &[&main, &codes])[..], &stream, &packet(INFO, &info)].concat(),
    )
}

/// What goes before a frame's bytes.
pub(in crate::video) fn write_frame_start(
    output: &mut dyn Write,
    ticks: u64,
    length: usize,
) -> io::Result<()> {
    let start = with_checksum(numbers(&[0, ticks + 1, length as u64]));
    output.write_all(&[packet(SYNC_POINT, &[&numbers(&[ticks, 0])]), start].concat())
}
