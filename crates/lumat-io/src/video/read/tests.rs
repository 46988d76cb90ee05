//! The packets for NVDEC, which need no GPU to be checked: ffmpeg decodes them.

use std::fs;
use std::path::Path;
use std::time::Duration;

use lumat_core::testing::{Random, assert_same, print_skip, test_data};
use lumat_core::{Device, Result};

use super::mailbox::{Mailbox, Poll, Room};
use super::mp4::Mp4;
use super::packets::{Packet, Packets, RawStream, vp9_color};
use crate::{VideoReadOptions, VideoReader, ffmpeg_version};

fn all(source: &mut dyn Packets) -> Result<Vec<Packet>> {
    let mut packets = Vec::new();
    while let Poll::Ready(packet) = source.poll(Duration::ZERO)? {
        packets.push(packet);
    }
    Ok(packets)
}

#[test]
fn an_mp4_file_gives_the_stream_and_the_times_that_ffmpeg_finds() {
    let Some(folder) = test_data("video") else { return };
    if let Err(error) = ffmpeg_version() {
        return print_skip("tests of video", error);
    }
    let read = |path: &Path| {
        let reader = VideoReader::open(path, Device::Cpu, &VideoReadOptions::default()).unwrap();
        reader.collect::<Result<Vec<_>>>().unwrap()
    };
    for name in ["vtest_384x288.mp4", "cup_h264_aac.mp4"] {
        let path = folder.join(name);
        let (bytes, mut times): (Vec<_>, Vec<_>) =
            all(&mut Mp4::open(&path).unwrap()).unwrap().into_iter().unzip();
        let raw = tempfile::Builder::new().suffix(".h264").tempfile().unwrap();
        fs::write(&raw, bytes.concat()).unwrap();
        let (expected, found) = (read(&path), read(raw.path()));
        times.sort();
        assert_eq!(
            times,
            Vec::from_iter(expected.iter().map(|it| Some(it.timestamp.as_micros() as i64)))
        );
        assert_eq!(found.len(), expected.len());
        assert_same(&found.last().unwrap().image, &expected.last().unwrap().image, name);

        let units = all(&mut RawStream::new(raw.reopen().unwrap())).unwrap();
        assert!(units.len() > times.len() && units.iter().all(|it| it.0.starts_with(&[0, 0, 1])));
        assert!(units.iter().flat_map(|it| &it.0).eq(bytes.iter().flatten()));
    }
}

#[test]
fn a_damaged_index_is_refused_or_read_without_a_panic() {
    let Some(path) = test_data("video/cup_h264_aac.mp4") else { return };
    let (whole, mut random) = (fs::read(path).unwrap(), Random::new(1));
    let index = whole.windows(4).position(|it| it == b"moov").unwrap();
    let (file, mut opened) = (tempfile::NamedTempFile::new().unwrap(), 0);
    for _ in 0..1000 {
        let mut bytes = whole.clone();
        let at = index + random.below(900);
        bytes[at..][..1 + random.below(4)].fill(random.pick(&[0, 1, 127, 128, 255]));
        fs::write(&file, bytes).unwrap();
        if let Some(mut found) = Mp4::open(file.path()) {
            found.describe(&mut super::VideoInfo::new("h264", super::VideoDecoder::Nvdec));
            opened += usize::from(all(&mut found).is_ok());
        }
    }
    assert!((100..1000).contains(&opened), "{opened}");
}

#[test]
fn a_vp9_key_frame_gives_its_matrix_and_range() {
    // Starts of frames from libvpx.
    for (start, after_sync, expected) in [
        (0x82, 0x40, Some([1, 2, 0])),
        (0x92, 0x58, Some([9, 2, 1])),
        (0x82, 0x70, Some([6, 2, 1])),
        (0x82, 0x00, Some([2, 2, 0])),
        (0x86, 0x40, None),
    ] {
        assert_eq!(vp9_color(&[start, 0x49, 0x83, 0x42, after_sync, 3]), expected);
    }
    assert_eq!(vp9_color(&[0x82, 0x49]), None);
}

#[test]
fn a_live_mailbox_keeps_the_newest_and_counts_the_rest() {
    let (sender, sent) = std::sync::mpsc::channel();
    let produce = move |slot: &super::mailbox::Slot<u32>| {
        (0..10).for_each(|item| assert!(slot.send(item)));
        sender.send(()).map_err(|_| super::no_frames())
    };
    let mut mailbox = Mailbox::new(Room::NewestOnly, produce, || ());
    sent.recv().unwrap();
    assert!(matches!(mailbox.poll(super::FOREVER), Ok(Poll::Ready(9))));
    assert_eq!(mailbox.dropped, 9);
    assert!(matches!(mailbox.poll(super::FOREVER), Ok(Poll::End)));
}
