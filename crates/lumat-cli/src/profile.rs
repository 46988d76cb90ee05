//! `--profile`: the time of each stage on the host and on the GPU, and their timeline.
//!
//! The timeline is in Chrome's trace format, and goes to its file as it grows.

use std::collections::VecDeque;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use lumat::{Device, Event, Result, Stream};
use lumat_cuda::{lock, nvtx};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::console::{self, io_error};

/// By default it records nothing, and stages only get their streams and their NVTX ranges.
#[derive(Clone, Default)]
pub(crate) struct Profile(Option<Arc<Mutex<Recorder>>>);

#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Thread(ThreadId),
    Stream(usize),
}

#[derive(Default)]
struct Total {
    name: &'static str,
    calls: u32,
    host: Duration,
    device: Duration,
}

struct Recorder {
    path: PathBuf,
    file: Option<BufWriter<NamedTempFile>>,
    /// The same moment on both clocks.
    origin: (Instant, Event),
    device: Device,
    lanes: Vec<Lane>,
    /// Stages whose end the GPU may not have reached.
    pending: VecDeque<(&'static str, Lane, [Event; 2])>,
    totals: Vec<Total>,
}

impl Profile {
    pub(crate) fn new(path: &Path, device: Device) -> Result<Self> {
        let file =
            lumat_io::hidden_beside(path, ".part").map_err(|it| it.context(path.display()))?;
        let mark = Stream::current(device)?.record()?;
        mark.synchronize()?;
        let mut recorder = Recorder {
            path: path.into(),
            file: Some(BufWriter::new(file)),
            origin: (Instant::now(), mark),
            device,
            lanes: Vec::new(),
            pending: VecDeque::new(),
            totals: Vec::new(),
        };
        let name = json!({"ph": "M", "name": "process_name", "pid": 0, "args": {"name": "lumat"}});
        recorder.write("{\"traceEvents\":[", &name)?;
        Ok(Self(Some(Arc::new(recorder.into()))))
    }

    /// Runs `body` on `stream`.
    pub(crate) fn stage<R>(
        &self,
        name: &'static str,
        stream: &Stream,
        body: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let _range = nvtx::range(name);
        let start =
            self.0.as_ref().map(|_| stream.record().map(|it| (Instant::now(), it))).transpose()?;
        let result = stream.scope(body)?;
        if let Some((recorder, (start, mark))) = self.0.as_ref().zip(start) {
            let (length, end) = (start.elapsed(), stream.record()?);
            lock(recorder).add(name, (start, length), stream, [mark, end])?;
        }
        Ok(result)
    }

    /// Prints the table, and completes the timeline.
    pub(crate) fn finish(&self) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |recorder| lock(recorder).finish())
    }
}

impl Recorder {
    fn write(&mut self, before: &str, event: &Value) -> Result<()> {
        let written = self.file.as_mut().map_or(Ok(()), |file| write!(file, "{before}\n{event}"));
        written.map_err(|error| io_error(self.path.display(), &error))
    }

    fn span(&mut self, name: &'static str, lane: Lane, times: [Duration; 2]) -> Result<&mut Total> {
        let id = self.lanes.iter().position(|known| *known == lane).unwrap_or(self.lanes.len());
        if id == self.lanes.len() {
            self.lanes.push(lane);
            let kind = match lane {
                Lane::Thread(_) => "host thread".into(),
                Lane::Stream(_) => format!("{} stream", self.device),
            };
            let args = json!({"name": format!("{kind} {id}")});
            self.write(
                ",",
                &json!({"ph": "M", "name": "thread_name", "pid": 0, "tid": id, "args": args}),
            )?;
        }
        let [start, length] = times.map(|time| time.as_nanos() as f64 / 1e3);
        self.write(
            ",",
            &json!({"ph": "X", "name": name, "pid": 0, "tid": id, "ts": start, "dur": length}),
        )?;
        let index = self.totals.iter().position(|total| total.name == name).unwrap_or_else(|| {
            self.totals.push(Total { name, ..Total::default() });
            self.totals.len() - 1
        });
        Ok(&mut self.totals[index])
    }

    fn add(
        &mut self,
        name: &'static str,
        (start, length): (Instant, Duration),
        stream: &Stream,
        marks: [Event; 2],
    ) -> Result<()> {
        let total =
            self.span(name, Lane::Thread(thread::current().id()), [start - self.origin.0, length])?;
        (total.calls, total.host) = (total.calls + 1, total.host + length);
        if self.device != Device::Cpu {
            self.pending.push_back((name, Lane::Stream(stream.raw()), marks));
        }
        self.take_pending(false)
    }

    fn take_pending(&mut self, waits: bool) -> Result<()> {
        while let Some((name, lane, [start, end])) =
            self.pending.pop_front_if(|it| waits || it.2[1].is_done().unwrap_or(true))
        {
            let length = end.since(&start)?;
            self.span(name, lane, [start.since(&self.origin.1)?, length])?.device += length;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.take_pending(true)?;
        let row = |cells: [String; 5]| {
            let [name, calls, all, host, device] = cells;
            console::note(format!("{name:10}{calls:>8}{all:>12}{host:>16}{device:>18}").trim_end());
        };
        let on_gpu = |text: String| if self.device == Device::Cpu { String::new() } else { text };
        let [stage, calls, all, host] =
            ["stage", "calls", "total ms", "host ms a call"].map(String::from);
        row([stage, calls, all, host, on_gpu("stream ms a call".into())]);
        for Total { name, calls, host, device } in &self.totals {
            let each =
                |time: &Duration| format!("{:.3}", 1e3 * time.as_secs_f64() / f64::from(*calls));
            let all = format!("{:.1}", 1e3 * host.as_secs_f64());
            row([name.to_string(), calls.to_string(), all, each(host), on_gpu(each(device))]);
        }
        let Some(mut file) = self.file.take() else { return Ok(()) };
        let written =
            writeln!(file, "]}}").and_then(|()| Ok(file.into_inner()?.persist(&self.path)?));
        written.map_err(|error| io_error(self.path.display(), &error))?;
        console::note(format_args!("wrote {}", self.path.display()));
        Ok(())
    }
}
