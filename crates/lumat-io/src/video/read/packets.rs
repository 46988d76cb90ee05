//! Compressed packets in the form that NVDEC takes.

use std::fs::File;
use std::io::Read;
use std::time::Duration;

use lumat_core::{Result, unreadable};

use super::mailbox::{Mailbox, Poll};
use crate::VideoCodec;
use crate::input::io_error;

const START_CODE: [u8; 3] = [0, 0, 1];
/// No picture comes near this.
const MOST_PACKET_BYTES: usize = 256 << 20;

/// Refuses a packet before it is read.
pub(super) fn check_length(bytes: u64) -> Result<()> {
    match bytes <= MOST_PACKET_BYTES as u64 {
        true => Ok(()),
        false => {
            Err(unreadable!("a packet of {bytes} bytes is over {} MiB", MOST_PACKET_BYTES >> 20))
        }
    }
}

/// Bytes, with the microseconds of their picture if they are a whole one.
pub(super) type Packet = (Vec<u8>, Option<i64>);

pub(super) trait Packets: Send {
    fn poll(&mut self, patience: Duration) -> Result<Poll<Packet>>;
}

/// Puts start codes in place of the lengths that containers give H.264's and HEVC's units.
#[derive(Default)]
pub(super) struct Framing {
    length_bytes: Option<usize>,
    /// What goes before the first packet.
    headers: Vec<u8>,
}

impl Framing {
    /// For packets that need no change.
    pub(super) fn after(headers: &[u8]) -> Self {
        Self { length_bytes: None, headers: headers.into() }
    }

    pub(super) fn of_units<'a>(
        length_bytes_over_1: u8,
        units: impl Iterator<Item = &'a Vec<u8>>,
    ) -> Self {
        let headers = units.flat_map(|unit| START_CODE.iter().chain(unit)).copied().collect();
        Self { length_bytes: Some(usize::from(length_bytes_over_1) + 1), headers }
    }

    /// From an `avcC`, `hvcC` or `av1C` record, or from headers that have start codes already.
    pub(super) fn new(codec: VideoCodec, record: &[u8]) -> Option<Self> {
        let (length_at, mut lists, mut rest) = match (codec, record) {
            (VideoCodec::Av1, [0x81, _, _, _, headers @ ..])
            | (VideoCodec::H264 | VideoCodec::Hevc, headers @ [0, 0, ..]) => {
                return Some(Self::after(headers));
            }
            (VideoCodec::H264, [_, ..]) => (4, 2, record.get(5..)?),
            (VideoCodec::Hevc, [_, ..]) => (21, *record.get(22)?, record.get(23..)?),
            _ => return Some(Self::default()),
        };
        let mut headers = Vec::new();
        while lists > 0 {
            lists -= 1;
            let count = match codec {
                VideoCodec::H264 => take_number(&mut rest, 1)? & if lists == 1 { 31 } else { 255 },
                _ => take_number(&mut rest, 3)? & 0xffff,
            };
            (0..count).try_for_each(|_| move_unit(&mut rest, 2, &mut headers))?;
        }
        Some(Self { length_bytes: Some(usize::from(record[length_at] & 3) + 1), headers })
    }

    pub(super) fn convert(&mut self, mut packet: &[u8]) -> Result<Vec<u8>> {
        let mut converted = std::mem::take(&mut self.headers);
        let Some(length_bytes) = self.length_bytes else {
            converted.extend(packet);
            return Ok(converted);
        };
        while !packet.is_empty() {
            move_unit(&mut packet, length_bytes, &mut converted).ok_or_else(|| {
                unreadable!("the video is damaged: a unit is longer than its packet")
            })?;
        }
        Ok(converted)
    }
}

fn take_number(bytes: &mut &[u8], count: usize) -> Option<usize> {
    Some(bytes.split_off(..count)?.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}

fn move_unit(from: &mut &[u8], length_bytes: usize, to: &mut Vec<u8>) -> Option<()> {
    let length = take_number(from, length_bytes)?;
    to.extend(START_CODE);
    to.extend(from.split_off(..length)?);
    Some(())
}

/// The colour of a VP9 key frame in 4:2:0, as H.273 numbers it. VP9 has no transfer function.
pub(super) fn vp9_color(packet: &[u8]) -> Option<[u8; 3]> {
    const MATRICES: [u8; 8] = [2, 5, 1, 6, 7, 9, 2, 0];
    let &[start, 0x49, 0x83, 0x42, after_sync, ..] = packet else { return None };
    let fields = match start & 0xfc {
        0x80 => after_sync,
        // Profile 2 gives its depth first.
        0x90 => after_sync << 1,
        _ => return None,
    };
    Some([MATRICES[usize::from(fields >> 5)], 2, fields >> 4 & 1])
}

/// What ffmpeg takes out of a container or off the network.
pub(super) struct Copied(pub(super) Mailbox<(Vec<u8>, i64)>, pub(super) Framing);

impl Packets for Copied {
    fn poll(&mut self, patience: Duration) -> Result<Poll<Packet>> {
        self.0.poll(patience)?.and_then(|(bytes, time)| Ok((self.1.convert(&bytes)?, Some(time))))
    }
}

/// A file of H.264 or HEVC with start codes, a unit at a time: a fixed number of bytes might hold
/// thousands of still pictures.
pub(super) struct RawStream {
    file: File,
    buffer: Vec<u8>,
    /// Where the next unit starts in the buffer.
    start: usize,
}

impl RawStream {
    pub(super) fn new(file: File) -> Self {
        Self { file, buffer: Vec::new(), start: 0 }
    }
}

impl Packets for RawStream {
    fn poll(&mut self, _: Duration) -> Result<Poll<Packet>> {
        let length = loop {
            let rest = &self.buffer[self.start..];
            if let Some(at) = rest.windows(3).skip(1).position(|it| it == START_CODE) {
                break at + 1;
            }
            self.buffer.drain(..std::mem::take(&mut self.start));
            let known = self.buffer.len();
            if known > MOST_PACKET_BYTES {
                return Err(unreadable!("it is no raw stream: 256 MiB have no start code"));
            }
            let mut more = (&self.file).take(known.max(1 << 20) as u64);
            if more.read_to_end(&mut self.buffer).map_err(io_error)? == 0 {
                break known;
            }
        };
        let unit = self.buffer[self.start..][..length].to_vec();
        self.start += length;
        Ok(if unit.is_empty() { Poll::End } else { Poll::Ready((unit, None)) })
    }
}
