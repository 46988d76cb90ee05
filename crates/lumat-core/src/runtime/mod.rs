//! Devices, streams, events and pools.

mod device;
mod event;
mod pool;
mod stream;
#[cfg(test)]
mod tests;

pub use device::{Device, DeviceInfo};
pub use event::Event;
pub use pool::{Pool, PoolStatistics};
pub use stream::Stream;
pub(crate) use stream::current_stream;
