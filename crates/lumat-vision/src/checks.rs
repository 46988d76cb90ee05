//! Checks of options.

use std::fmt::Display;
use std::ops::RangeInclusive;

use lumat_core::{Result, ensure};

pub(crate) fn within<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<()> {
    ensure!(
        range.contains(&value),
        "`{name}` must be from {} to {}, and is {value}",
        range.start(),
        range.end()
    );
    Ok(())
}

pub(crate) fn odd_within(name: &str, value: u32, range: RangeInclusive<u32>) -> Result<()> {
    within(name, value, range)?;
    ensure!(value % 2 == 1, "`{name}` must be odd, and is {value}");
    Ok(())
}

/// Implements `Debug` for a struct with `options`, leaving its buffers out.
macro_rules! debug_as_options {
    ($name:ident) => {
        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut fields = formatter.debug_struct(stringify!($name));
                fields.field("options", &self.options).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use debug_as_options;
