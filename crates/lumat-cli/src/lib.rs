//! The `lumat` command as a library, so that other front ends can offer it too.

mod batch;
mod bench;
mod console;
mod device;
mod info;
mod ops;
mod picture;
mod profile;
mod rgbd;
mod run;
mod sample;
mod stereo;
mod upscale;
mod video;

use std::ffi::OsString;

use clap::Parser;

/// GPU computer vision, with the same pixels on the CPU.
#[derive(Parser)]
#[command(name = "lumat", version)]
#[command(after_help = "Try: lumat run @sample -o mask.png 'gray | threshold value=200'")]
enum Command {
    /// Run a pipeline on a picture, a folder, a video, a stream or a camera.
    Run(Box<run::Arguments>),
    /// Find the disparity, depth or point cloud of a stereo pair, or of folders or videos.
    Stereo(Box<stereo::Arguments>),
    /// Align a depth camera's saved frames, or make point clouds of them.
    #[command(subcommand)]
    Rgbd(Box<rgbd::Command>),
    /// Enlarge and denoise a picture, a folder or a video with waifu2x.
    Upscale(Box<upscale::Arguments>),
    /// List the operations, or describe one.
    Ops(ops::Arguments),
    /// Show the devices and libraries that were found, and what is missing.
    Info,
    /// Time operations beside the least time that their bytes take to move.
    Bench(bench::Arguments),
    /// Draw the sample picture, or the sample stereo pair.
    Sample(sample::Arguments),
}

/// Runs the command in `arguments`, the first of which is the program's name.
///
/// Gives the exit status: 0 for success, 1 if anything failed, 2 for wrong usage, and 130 if Ctrl-C
/// cut a video short.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    console::set_quiet(false);
    let outcome = match Command::try_parse_from(arguments) {
        Ok(Command::Run(arguments)) => run::main(&arguments),
        Ok(Command::Stereo(arguments)) => stereo::main(&arguments),
        Ok(Command::Rgbd(command)) => rgbd::main(&command),
        Ok(Command::Upscale(arguments)) => upscale::main(&arguments),
        Ok(Command::Ops(arguments)) => ops::main(&arguments),
        Ok(Command::Info) => info::main(),
        Ok(Command::Bench(arguments)) => bench::main(&arguments),
        Ok(Command::Sample(arguments)) => sample::main(&arguments),
        Err(usage) => {
            drop(usage.print());
            return usage.exit_code() as u8;
        }
    };
    match outcome.inspect_err(console::error) {
        Ok(()) => 0,
        Err(_) if video::interrupt::is_asked() => video::interrupt::STATUS,
        Err(_) => 1,
    }
}
