//! The `--device` option.

use lumat::{Device, Result};
use lumat_core::invalid;

use crate::console;

#[derive(clap::Args)]
pub(crate) struct DeviceOption {
    /// Where to compute: auto, cpu, cuda or cuda:N. `auto` takes a GPU if one works.
    #[arg(long, default_value = "auto", value_parser = parse)]
    device: Choice,
}

#[derive(Clone, Copy)]
enum Choice {
    Auto,
    Named(Device),
}

fn parse(text: &str) -> Result<Choice> {
    if text.trim().eq_ignore_ascii_case("auto") {
        return Ok(Choice::Auto);
    }
    text.parse().map(Choice::Named).map_err(|_| invalid!("write auto, cpu, cuda or cuda:N"))
}

impl DeviceOption {
    /// A device that works. For `auto`, this says which and why.
    pub(crate) fn choose(&self) -> Result<Device> {
        match self.device {
            Choice::Named(device) => device.check().map(|()| device),
            Choice::Auto => {
                let (device, reason) = automatic();
                console::note(format_args!("device: {device} ({reason})"));
                Ok(device)
            }
        }
    }
}

/// What `auto` stands for, and why.
pub fn automatic() -> (Device, String) {
    let mut gpus = Device::gpus().unwrap_or_default().into_iter();
    let gpu = gpus.find(|gpu| gpu.check().is_ok()).unwrap_or(Device::CUDA);
    match gpu.check().and_then(|()| gpu.info()) {
        Ok(info) => (gpu, format!("{} is the first GPU that works", info.name)),
        Err(error) => {
            let text = error.to_string();
            let cause = text.split_once("; ").map_or(text.as_str(), |(cause, _)| cause);
            (Device::Cpu, format!("{cause}; see `lumat info`"))
        }
    }
}
