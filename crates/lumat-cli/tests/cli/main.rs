//! The `lumat` command, run as users run it.

mod bench;
mod describe;
mod folder;
mod records;
mod rgbd;
mod run;
mod stereo;
mod stereo_folders;
mod stereo_scenes;
mod upscale;
mod upscale_folders;
mod upscale_models;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use lumat::{Device, Image, PixelFormat};
use lumat_core::testing::values;
use serde_json::Value;

/// A working folder of one test's own.
struct Workspace(tempfile::TempDir);

/// What a command printed.
struct Printed {
    out: String,
    err: String,
}

impl Printed {
    #[track_caller]
    fn by(mut command: Command, expected_status: i32) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.code(), Some(expected_status), "{command:?}: {err}");
        Self { out, err }
    }

    fn json(&self) -> Vec<Value> {
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    fn assert_says(&self, text: &str) {
        assert!(self.err.contains(text), "`{text}` is not in: {}", self.err);
    }
}

impl Workspace {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, image: &Image) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        lumat::imwrite(self.path(name), image).unwrap();
    }

    /// Writes a small picture of one gray level.
    fn write_level(&self, name: &str, level: i32) {
        self.write(name, &Image::full((8, 8), PixelFormat::GRAY8, Device::Cpu, level).unwrap());
    }

    #[track_caller]
    fn read(&self, name: &str) -> Image {
        lumat::imread(self.path(name)).unwrap()
    }

    #[track_caller]
    fn level(&self, name: &str) -> i32 {
        values(&self.read(name))[0] as i32
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `line` is split at spaces, except between single quotes.
    fn command(&self, line: &str) -> Command {
        // On a machine that did not build the tests, the program is not where cargo left it.
        let program = std::env::var_os("LUMAT_TEST_COMMAND");
        let mut command = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_lumat").into()));
        for (index, part) in line.split('\'').enumerate() {
            match index % 2 {
                0 => command.args(part.split_whitespace()),
                _ => command.arg(part),
            };
        }
        command.current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn exits(&self, expected: i32, line: &str) -> Printed {
        Printed::by(self.command(line), expected)
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> Printed {
        self.exits(0, line)
    }

    #[track_caller]
    fn fails(&self, line: &str) -> Printed {
        self.exits(1, line)
    }
}
