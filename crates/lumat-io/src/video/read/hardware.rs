//! Frames that NVDEC decodes, from packets of any origin.

use std::time::Duration;

use lumat_core::{Result, files, unreadable};

use super::engine::{Engine, unsupported};
use super::feed::Feed;
use super::finish::Finish;
use super::mailbox::{Poll, Room};
use super::mp4::Mp4;
use super::packets::{Copied, Framing, Packets, RawStream};
use super::{Frames, Opened, Request, Timed, VideoDecoder, VideoInfo};
use crate::VideoCodec;
use crate::video::names::Source;

/// None may be lost, so a live source needs room for a pause of its reader's.
const PACKETS_AHEAD: [usize; 2] = [16, 1024];

struct Hardware {
    packets: Box<dyn Packets>,
    engine: Engine,
    is_live: bool,
    dropped: u64,
    /// What comes after the frames that are ready.
    ending: Option<Result<()>>,
}

pub(super) fn open(request: &Request<'_>) -> Result<Opened> {
    let start = |codec, rotation| {
        Engine::new(codec, Finish { rotation, ..request.finish() }, request.is_live)
    };
    let path = match request.source {
        Source::File(path) if !request.is_live => Some(path),
        _ => None,
    };
    let (packets, mut engine): (Box<dyn Packets>, _) =
        if let Some((path, codec)) = path.zip(request.source.raw_codec()) {
            (Box::new(RawStream::new(files::open(path)?.0)), start(codec, 0.0)?)
        } else if let Some(file) = path.and_then(|it| Mp4::open(it)) {
            let mut engine = start(file.codec, file.rotation)?;
            file.describe(&mut engine.pictures.info);
            if let Some(color) = file.color {
                engine.pictures.info.take_color(color);
            }
            (engine.pictures.shown, engine.pictures.has_rate) = (file.shown.clone(), true);
            (Box::new(file), engine)
        } else {
            lumat_cuda::nvdec::check()?;
            let feed = Feed::copying(request, &[])?;
            let name = &feed.description.codec;
            let codec: VideoCodec = name.parse().map_err(|_| unsupported(name))?;
            let mut engine = start(codec, 0.0)?;
            engine.pictures.info = feed.info(request, VideoDecoder::Nvdec);
            engine.pictures.has_rate = true;
            let framing = Framing::new(codec, feed.codec_data());
            let framing = framing.ok_or_else(|| unreadable!("the video's header is damaged"))?;
            let room = Room::For(PACKETS_AHEAD[usize::from(request.is_live)]);
            (Box::new(Copied(feed.start_packets(request, room), framing)), engine)
        };
    engine.pictures.keeps_size = true;
    let info = engine.pictures.info.clone();
    let frames = Hardware { packets, engine, is_live: request.is_live, dropped: 0, ending: None };
    Ok(Opened { info, frames: Box::new(frames) })
}

impl Hardware {
    /// Gives whether a packet or the end came.
    fn advance(&mut self, patience: Duration, unwanted: u64) -> bool {
        let ending = match self.packets.poll(patience) {
            Ok(Poll::Pending) => return false,
            Ok(Poll::Ready((bytes, _))) if bytes.is_empty() => return true,
            Ok(Poll::Ready((bytes, time))) => {
                self.ending = self.engine.decode(&bytes, time, unwanted).err().map(Err);
                return true;
            }
            ending => ending.map(drop),
        };
        let ending = ending.and(self.engine.decode(&[], None, unwanted));
        let damaged =
            |number| Err(unreadable!("the video is damaged or cut short at frame {number}"));
        self.ending = Some(ending.and(self.engine.pictures.first_damaged.map_or(Ok(()), damaged)));
        true
    }
}

impl Frames for Hardware {
    fn poll(&mut self, patience: Duration, unwanted: u64) -> Result<Poll<Timed>> {
        while self.ending.is_none() && self.engine.pictures.ready.is_empty() {
            if !self.advance(patience, unwanted) {
                return Ok(Poll::Pending);
            }
        }
        // Later pictures need the earlier ones, so what is stale is decoded all the same.
        while self.is_live && self.ending.is_none() && self.advance(Duration::ZERO, 0) {
            let ready = &mut self.engine.pictures.ready;
            self.dropped += ready.drain(..ready.len() - 1).count() as u64;
        }
        match self.engine.pictures.ready.pop_front() {
            Some(frame) => Ok(Poll::Ready(frame)),
            None => self.ending.clone().unwrap_or(Ok(())).map(|()| Poll::End),
        }
    }

    fn dropped(&self) -> u64 {
        self.dropped
    }

    fn complete(&self, info: &mut VideoInfo) {
        info.clone_from(&self.engine.pictures.info);
    }
}
