//! Running the `ffmpeg` program. Frames and packets cross its pipes in NUT, which keeps their times.

pub(super) mod log;
pub(super) mod nut;

use std::ffi::OsString;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread::{self, JoinHandle};

use lumat_core::{Error, ErrorKind, Result};
use lumat_cuda::lock;

use self::log::{Complaints, Description};

/// Arguments of any kind of string, as a list.
macro_rules! words {
    ($($word:expr),* $(,)?) => { [$(std::ffi::OsString::from($word)),*] };
}
pub(super) use words;

fn command() -> Command {
    let chosen = std::env::var_os("LUMAT_FFMPEG").filter(|path| !path.is_empty());
    let mut command = Command::new(chosen.unwrap_or("ffmpeg".into()));
    // Ctrl-C is for the caller, who may want the file finished.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.env("AV_LOG_FORCE_NOCOLOR", "1");
    command
}

fn missing(error: impl std::fmt::Display) -> Error {
    let program = command().get_program().display().to_string();
    let remedy = "install it (`apt install ffmpeg`), or set LUMAT_FFMPEG to its path";
    let message = format!("this needs the ffmpeg program, and `{program}` did not start ({error})");
    Error::new(ErrorKind::Unavailable, format!("{message}; {remedy}"))
}

/// The version of the ffmpeg program. The error says what to install.
pub fn version() -> Result<&'static str> {
    static VERSION: OnceLock<String> = OnceLock::new();
    if let Some(version) = VERSION.get() {
        return Ok(version);
    }
    let done = command().arg("-version").output().map_err(missing)?;
    if !done.status.success() {
        let complaint = String::from_utf8_lossy(&done.stderr);
        return Err(missing(
            complaint.lines().next().map_or(done.status.to_string(), String::from),
        ));
    }
    let version = String::from_utf8_lossy(&done.stdout).split_whitespace().nth(2).map(String::from);
    Ok(VERSION.get_or_init(|| version.unwrap_or_default()))
}

/// The options that keep ffmpeg from repeating and dropping frames, with times in this unit.
pub(super) fn keeping_times([numerator, denominator]: [u64; 2]) -> Result<[OsString; 4]> {
    let version = version()?.trim_start_matches('n');
    let is_old = ["3.", "4.", "5.0"].iter().any(|old| version.starts_with(old));
    let flag = if is_old { "-vsync" } else { "-fps_mode" };
    Ok(words![flag, "passthrough", "-enc_time_base", format!("{numerator}:{denominator}")])
}

/// A running ffmpeg. Any thread may kill it.
#[derive(Clone)]
pub(super) struct Killer(Arc<Mutex<Child>>);

impl Killer {
    pub(super) fn kill(&self) {
        drop(lock(&self.0).kill());
    }
}

/// A running ffmpeg, which dropping kills.
pub(super) struct Process {
    pub(super) killer: Killer,
    /// Comes once ffmpeg has opened its output.
    pub(super) description: mpsc::Receiver<Description>,
    log: Option<JoinHandle<Complaints>>,
}

impl Process {
    fn spawn(arguments: &[OsString], input: Stdio, output: Stdio) -> Result<Self> {
        let mut command = command();
        command.args(["-hide_banner", "-nostdin", "-nostats", "-loglevel", "level+info"]);
        command.args(arguments).stdin(input).stdout(output).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(missing)?;
        // With the usual 64 KiB, the two sides would wake each other fifty times for an HD frame.
        #[cfg(target_os = "linux")]
        {
            use std::os::fd::AsFd;
            let pipes =
                [child.stdin.as_ref().map(AsFd::as_fd), child.stdout.as_ref().map(AsFd::as_fd)];
            for pipe in pipes.into_iter().flatten() {
                rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20).ok();
            }
        }
        let (sender, description) = mpsc::channel();
        let log = child.stderr.take().map(|it| thread::spawn(move || log::read(it, &sender)));
        Ok(Self { killer: Killer(Arc::new(child.into())), description, log })
    }

    /// It may read our standard input, if that is named as its source.
    pub(super) fn giving(arguments: &[OsString]) -> Result<(Self, ChildStdout)> {
        let process = Self::spawn(arguments, Stdio::inherit(), Stdio::piped())?;
        let pipe = lock(&process.killer.0).stdout.take().expect("the output is a pipe");
        Ok((process, pipe))
    }

    pub(super) fn taking(arguments: &[OsString]) -> Result<(Self, ChildStdin)> {
        let process = Self::spawn(arguments, Stdio::piped(), Stdio::null())?;
        let pipe = lock(&process.killer.0).stdin.take().expect("the input is a pipe");
        Ok((process, pipe))
    }

    pub(super) fn run(arguments: &[OsString]) -> Result<()> {
        Self::spawn(arguments, Stdio::null(), Stdio::null())?.finish().map(drop)
    }

    /// Waits for the end. Gives ffmpeg's first report of damage, after which it may well succeed.
    pub(super) fn finish(mut self) -> Result<Option<String>> {
        // The log ends with the process, and waiting for it takes no lock.
        let complaints = self.log.take().and_then(|it| it.join().ok()).unwrap_or_default();
        let status = lock(&self.killer.0).wait().map_err(crate::input::io_error)?;
        if status.success() {
            return Ok(complaints.damage);
        }
        let message = match complaints.errors.as_slice() {
            [] => format!("ffmpeg ended with {status}"),
            errors => format!("ffmpeg: {}", errors.join("; ")),
        };
        Err(Error::new(ErrorKind::Io, message))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.killer.kill();
        drop(lock(&self.killer.0).wait());
    }
}
