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
                let (device, reason) = Device::auto_with_reason();
                console::note(format_args!("device: {device} ({reason})"));
                Ok(device)
            }
        }
    }
}
