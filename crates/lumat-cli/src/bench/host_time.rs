//! The time that a small operation keeps the calling thread.

use std::time::Instant;

use lumat::{Color, Device, Image, Invert, Pipeline, Result, Size, Stream};
use lumat_core::gpu::driver_copy;
use serde_json::json;

use super::timing::median_round;
use super::{Row, Setup};

const SIZE: Size = Size::new(64, 64);
/// Few enough to fit in the driver's queue, which holds the caller back when it is full.
const CALLS_PER_ROUND: usize = 256;

type Call = fn(&Image, &mut Image, &mut Pipeline) -> Result<()>;

pub(super) struct Case {
    pub(super) name: &'static str,
    call: Call,
}

pub(super) static CASES: &[Case] = &[
    Case {
        name: "host_allocating",
        call: |from, _, _| lumat::invert(from, &Invert::default()).map(drop),
    },
    Case {
        name: "host_into",
        call: |from, to, _| lumat::invert_into(from, to, &Invert::default()),
    },
    Case { name: "host_pipeline", call: |from, to, pipeline| pipeline.run_into(from, to) },
];

impl Case {
    /// The floor is the host time of the plainest copy: on a GPU, the driver's.
    pub(super) fn measure(&self, setup: &Setup) -> Result<Row> {
        let input = setup.input(SIZE, Color::Gray)?.to(setup.device)?;
        let mut output = input.to(setup.device)?;
        let mut pipeline = Pipeline::parse("invert | threshold value=200")?;
        let stream = Stream::current(setup.device)?;
        let mut time = |call: Call| {
            median_round(&mut || {
                stream.synchronize()?;
                let start = Instant::now();
                (0..CALLS_PER_ROUND).try_for_each(|_| call(&input, &mut output, &mut pipeline))?;
                Ok(start.elapsed().as_secs_f64() * 1e6 / CALLS_PER_ROUND as f64)
            })
        };
        Ok(Row {
            workload: self.name,
            time: time(self.call)?,
            floor: time(match setup.device {
                Device::Cpu => |from, to, _| lumat::copy_into(from, to),
                _ => |from, to, _| driver_copy(from.view(), to.view_mut()),
            })?,
            npp: None,
            remark: format!("{SIZE} gray, host time"),
            details: json!({"size": [SIZE.width, SIZE.height]}),
        })
    }
}
