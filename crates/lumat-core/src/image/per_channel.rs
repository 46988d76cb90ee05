//! Numbers that stand for a pixel.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result, ensure, invalid};

/// One number for all channels, or one for each. Written `114` or `0.485,0.456,0.406`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PerChannel {
    values: [f64; 4],
    count: usize,
}

impl PerChannel {
    /// The numbers as given.
    pub fn as_slice(&self) -> &[f64] {
        &self.values[..self.count]
    }

    /// A number for each of `channels` channels; entries past those are to be ignored.
    #[doc(hidden)]
    pub fn for_channels(&self, channels: usize) -> Result<[f64; 4]> {
        ensure!(
            self.count == 1 || self.count == channels,
            "{self} has {} numbers, and the image has {channels} channel(s); give one number, or \
             one for each channel",
            self.count
        );
        Ok(if self.count == 1 { [self.values[0]; 4] } else { self.values })
    }
}

impl TryFrom<&[f64]> for PerChannel {
    type Error = Error;

    fn try_from(given: &[f64]) -> Result<Self> {
        let count = given.len();
        ensure!((1..=4).contains(&count), "a pixel takes 1 to 4 numbers, not {count}");
        let mut values = [0.0; 4];
        values[..count].copy_from_slice(given);
        Ok(Self { values, count })
    }
}

impl From<f64> for PerChannel {
    fn from(value: f64) -> Self {
        [value].into()
    }
}

impl From<i32> for PerChannel {
    fn from(value: i32) -> Self {
        [value].into()
    }
}

impl<T: Into<f64> + Copy, const COUNT: usize> From<[T; COUNT]> for PerChannel {
    fn from(given: [T; COUNT]) -> Self {
        const { assert!(COUNT >= 1 && COUNT <= 4, "a pixel takes 1 to 4 numbers") };
        let values =
            std::array::from_fn(|index| given.get(index).map_or(0.0, |&value| value.into()));
        Self { values, count: COUNT }
    }
}

impl fmt::Display for PerChannel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers: Vec<_> = self.as_slice().iter().map(f64::to_string).collect();
        formatter.write_str(&numbers.join(","))
    }
}

impl FromStr for PerChannel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<f64>> = text.split(',').map(parse_number).collect();
        let numbers = numbers
            .ok_or_else(|| invalid!("`{text}` is not a number, or numbers with commas between"))?;
        numbers.as_slice().try_into()
    }
}

/// Reads a decimal number, or a fraction such as `1/255`.
pub(crate) fn parse_number(text: &str) -> Option<f64> {
    let decimal = |text: &str| text.trim().parse::<f64>().ok();
    match text.split_once('/') {
        Some((above, below)) => Some(decimal(above)? / decimal(below)?).filter(|it| it.is_finite()),
        None => decimal(text),
    }
}
