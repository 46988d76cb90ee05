//! The packets of a common MP4 file, without ffmpeg.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use lumat_core::Result;
use shiguredo_mp4::aux::{SampleAccessor, SampleTableAccessor};
use shiguredo_mp4::boxes::SampleEntry::{Av01, Avc1, Hev1, Hvc1, Vp09};
use shiguredo_mp4::boxes::{Avc1Box, ElstEntry, HvccBox, MvhdBox, StblBox, TrakBox};
use shiguredo_mp4::{BoxHeader, Decode};

use super::VideoInfo;
use super::mailbox::Poll;
use super::packets::{Framing, Packet, Packets, check_length};
use crate::VideoCodec;
use crate::input::{cut_short, io_error};
use crate::video::check_fps;

const MOST_INDEX_BYTES: u64 = 256 << 20;
const MOST_BOXES_BEFORE_INDEX: usize = 64;

pub(super) struct Mp4 {
    file: File,
    pub(super) codec: VideoCodec,
    /// Anticlockwise degrees.
    pub(super) rotation: f64,
    /// Pictures at other microseconds are cut away, and only decoded for the others' sake.
    pub(super) shown: Range<i64>,
    /// The matrix, the transfer function and the flag for full range, if the container has them.
    pub(super) color: Option<[u8; 3]>,
    has_audio: bool,
    table: SampleTableAccessor<StblBox>,
    framing: Framing,
    ticks_per_second: i64,
    /// The tick that is shown first.
    first_tick: i64,
    next: u32,
}

fn microseconds(ticks: i64, per_second: i64) -> i64 {
    let scaled = i128::from(ticks) * 1_000_000 + i128::from(per_second / 2);
    scaled.div_euclid(per_second.into()).clamp(-1 << 60, 1 << 60) as i64
}

fn tick_of(sample: &SampleAccessor<'_, StblBox>) -> i64 {
    (sample.timestamp() as i64).wrapping_add(sample.composition_time_offset().unwrap_or(0))
}

fn read_index(mut file: &File) -> Option<Vec<u8>> {
    let mut start = 0u64;
    for _ in 0..MOST_BOXES_BEFORE_INDEX {
        let mut header = [0; 16];
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut header)).ok()?;
        let length = match u32::from_be_bytes(*header.first_chunk()?) {
            1 => u64::from_be_bytes(*header.last_chunk()?),
            length => length.into(),
        };
        if &header[4..8] == b"moov" && length <= MOST_INDEX_BYTES {
            let mut bytes = header.to_vec();
            file.take(length.checked_sub(16)?).read_to_end(&mut bytes).ok()?;
            return Some(bytes);
        }
        start = start.checked_add(length)?;
    }
    None
}

/// The boxes within one, each with its header.
fn children(parent: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = BoxHeader::decode_header_and_payload(parent).map_or(&[][..], |it| it.1);
    std::iter::from_fn(move || {
        let (header, payload) = BoxHeader::decode_header_and_payload(rest).ok()?;
        rest.split_off(..header.external_size() + payload.len())
    })
}

fn is_of_kind(track: &[u8], kind: &[u8; 4]) -> bool {
    let mut media = children(track).filter(|it| it[4..8] == *b"mdia").flat_map(children);
    media.any(|it| it[4..8] == *b"hdlr" && it.get(16..20) == Some(kind))
}

/// The length of the blank before a track, and its edits after that.
fn edits(track: &TrakBox) -> (u64, &[ElstEntry]) {
    let list = track.edts_box.as_ref().and_then(|it| it.elst_box.as_ref());
    match list.map_or(&[][..], |it| &it.entries) {
        [blank, rest @ ..] if blank.media_time == -1 => (blank.edit_duration, rest),
        all => (0, all),
    }
}

impl Mp4 {
    /// Gives nothing for what ffmpeg must read: other containers and codecs, fragments, several
    /// edits, mirrored pictures and damaged indexes.
    pub(super) fn open(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let index = read_index(&file)?;
        let boxes = |kind: &'static [u8; 4]| children(&index).filter(move |it| it[4..8] == *kind);
        // Each is decoded apart, so that a strange track of sound costs nothing.
        let tracks = |kind: &'static [u8; 4]| boxes(b"trak").filter(move |it| is_of_kind(it, kind));
        let movie = MvhdBox::decode(boxes(b"mvhd").next()?).ok()?.0;
        let track = &TrakBox::decode(tracks(b"vide").next()?).ok()?.0;
        if boxes(b"mvex").next().is_some() {
            return None;
        }
        let tables = &track.mdia_box.minf_box.stbl_box;
        let [entry] = tables.stsd_box.entries.as_slice() else { return None };
        let of_hevc = |it: &HvccBox| {
            let units = it.nalu_arrays.iter().flat_map(|array| &array.nalus);
            Framing::of_units(it.length_size_minus_one.get(), units)
        };
        let (codec, framing, others) = match entry {
            Avc1(Avc1Box { avcc_box: it, unknown_boxes, .. }) => {
                let units = it.sps_list.iter().chain(&it.pps_list);
                let framing = Framing::of_units(it.length_size_minus_one.get(), units);
                (VideoCodec::H264, framing, unknown_boxes)
            }
            Hvc1(it) => (VideoCodec::Hevc, of_hevc(&it.hvcc_box), &it.unknown_boxes),
            Hev1(it) => (VideoCodec::Hevc, of_hevc(&it.hvcc_box), &it.unknown_boxes),
            Vp09(it) => (VideoCodec::Vp9, Framing::default(), &it.unknown_boxes),
            Av01(it) => {
                (VideoCodec::Av1, Framing::after(&it.av1c_box.config_obus), &it.unknown_boxes)
            }
            _ => return None,
        };
        let color = others.iter().find_map(|it| match it.payload.strip_prefix(b"ncl")? {
            [_, _, _, _, transfer, _, matrix, flags @ ..] if it.box_type.as_bytes() == b"colr" => {
                Some([*matrix, *transfer, flags.first().map_or(0, |it| it >> 7)])
            }
            _ => None,
        });
        let table = SampleTableAccessor::new(tables.clone()).ok()?;
        let [a, b, _, c, d, ..] = track.tkhd_box.matrix.map(f64::from);
        if a * d < b * c || u64::from(table.sample_count()) > file.metadata().ok()?.len() {
            return None;
        }

        let ticks_per_second = track.mdia_box.mdhd_box.timescale.get().into();
        let movie_time = |it: u64| microseconds(it as i64, movie.timescale.get().into());
        let earliest = table.samples().map(|it| tick_of(&it)).min()?;
        let (blank, (edit_start, length)) = match edits(track) {
            (blank, []) => (blank, (0, 0)),
            (blank, [edit]) => (blank, (edit.media_time, edit.edit_duration)),
            _ => return None,
        };
        // Time 0 is where the first track starts.
        let first_tick = earliest.max(edit_start);
        let lead = microseconds(first_tick.saturating_sub(edit_start), ticks_per_second);
        let own_start = movie_time(blank) + lead;
        let start_of = |track| TrakBox::decode(track).map_or(0, |it| movie_time(edits(&it.0).0));
        let zero = tracks(b"soun").map(start_of).fold(own_start, i64::min);
        let end =
            if length == 0 { i64::MAX } else { movie_time(blank) + movie_time(length) - zero };
        Some(Self {
            file,
            codec,
            rotation: -b.atan2(a).to_degrees(),
            shown: own_start - zero..end,
            color,
            has_audio: tracks(b"soun").next().is_some(),
            table,
            framing,
            ticks_per_second,
            first_tick,
            next: 1,
        })
    }

    fn time_of(&self, sample: &SampleAccessor<'_, StblBox>) -> i64 {
        let ticks = tick_of(sample).saturating_sub(self.first_tick);
        self.shown.start + microseconds(ticks, self.ticks_per_second)
    }

    /// Fills in the length and the rate.
    pub(super) fn describe(&self, info: &mut VideoInfo) {
        let shown = self.table.samples().filter(|it| self.shown.contains(&self.time_of(it)));
        let (count, ticks) =
            shown.fold((0, 0), |(count, ticks), it| (count + 1, ticks + u64::from(it.duration())));
        let runs = &self.table.stbl_box().stts_box.entries;
        let per_second = self.ticks_per_second as f64;
        let commonest = runs.iter().find(|it| it.sample_count > self.table.sample_count() / 2);
        let usual_ticks =
            commonest.map_or(ticks as f64 / count as f64, |it| it.sample_delta.into());
        info.fps =
            Some(per_second / usual_ticks).filter(|&it| check_fps(it).is_ok()).unwrap_or(info.fps);
        info.frames = Some(count);
        info.duration = Duration::try_from_secs_f64(ticks as f64 / per_second).ok();
        info.has_audio = self.has_audio;
    }
}

impl Packets for Mp4 {
    fn poll(&mut self, _: Duration) -> Result<Poll<Packet>> {
        let next = NonZeroU32::new(self.next).and_then(|it| self.table.get_sample(it));
        let Some(sample) = next else { return Ok(Poll::End) };
        let (time, length) = (self.time_of(&sample), sample.data_size() as usize);
        check_length(length as u64)?;
        let mut bytes = Vec::new();
        self.file.seek(SeekFrom::Start(sample.data_offset())).map_err(|_| cut_short())?;
        let mut part = (&self.file).take(length as u64);
        bytes.reserve(length.min(1 << 24));
        if part.read_to_end(&mut bytes).map_err(io_error)? < length {
            return Err(cut_short());
        }
        self.next = self.next.wrapping_add(1);
        Ok(Poll::Ready((self.framing.convert(&bytes)?, Some(time))))
    }
}
