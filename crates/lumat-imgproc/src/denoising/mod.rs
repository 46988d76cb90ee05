//! What the filters that keep edges share: their sample types, and a padded copy to search in.

mod padded;
#[cfg(test)]
pub(crate) mod testing;

use lumat_core::engine::{Bordered, Chain};
use lumat_core::{Border, PerChannel, Result, SampleType, ensure};

use crate::elementwise::stored_pixel;

pub(crate) use padded::{SOURCE, pad};

/// Has `filter` extend a chain of u8 or f32. It is told the type that was widened to f32, to which
/// its result returns.
pub(crate) fn on_bytes_or_floats<'a>(
    chain: &mut Chain<'a>,
    filter: impl FnOnce(&mut Chain<'a>, SampleType) -> Result<()>,
) -> Result<()> {
    let stored = widen(chain)?;
    filter(chain, stored)?;
    chain.convert(stored)
}

/// Brings the chain to f32 unless it has u8, and gives the type that it had.
pub(crate) fn widen(chain: &mut Chain<'_>) -> Result<SampleType> {
    let stored = chain.format().sample();
    ensure!(
        stored.exact_float() == SampleType::F32,
        "this is computed in f32, in which {stored} would lose digits; convert the type first"
    );
    if stored != SampleType::U8 {
        chain.convert(SampleType::F32)?;
    }
    Ok(stored)
}

/// Extends a widened chain. A constant border has a value that its `stored` type can hold.
pub(crate) fn extended(
    chain: &Chain<'_>,
    stored: SampleType,
    border: Border,
    value: PerChannel,
) -> Result<Bordered> {
    Bordered::new(chain, border, stored_pixel(value, stored)?)
}
