//! Frames from pinned host memory, through a pipeline, and back, on overlapping streams.

use std::time::Instant;

use cpu_time::ProcessTime;
use lumat::{Color, Device, Image, Pipeline, Pool, PoolStatistics, Result, Stream, copy_into};
use serde_json::json;

use super::timing::median_round;
use super::workloads::UHD;
use super::{Row, Setup};

/// One stream each to upload, compute and download, and one more while the host takes a result.
const STREAMS: usize = 4;
const WARM_UP_FRAMES: usize = 8 * STREAMS;
const FRAMES: usize = 256;
const COPIES_PER_ROUND: usize = 8;
const CASES: [(&str, &str); 2] =
    [("transfers_gray_threshold", "gray | threshold value=200"), ("transfers_invert", "invert")];

pub(super) fn measure(setup: &Setup) -> Result<Vec<Row>> {
    let frame = setup.input(setup.size.unwrap_or(UHD), Color::Rgb)?;
    let rates = Rates::measure(&frame, setup.device)?;
    let row = |(name, text)| row(name, Pipeline::parse(text)?, &frame, setup.device, &rates);
    let mut rows = CASES.into_iter().map(row).collect::<Result<Vec<_>>>()?;
    rows.extend(super::rgbd::measure(setup, &rates)?);
    Ok(rows)
}

pub(super) fn pinned_copy(image: &Image, device: Device) -> Result<Image> {
    let mut pinned = Image::pinned(image.size(), image.format(), device)?;
    copy_into(image, &mut pinned)?;
    Ok(pinned)
}

/// Bytes per microsecond between pinned memory and the device, with nothing computed.
pub(super) struct Rates {
    upload: f64,
    download: f64,
    /// Each way, while both run at once.
    both: f64,
}

impl Rates {
    fn measure(frame: &Image, device: Device) -> Result<Self> {
        let (host, gpu) = (|| pinned_copy(frame, device), || frame.to(device));
        let mut ways =
            [(Stream::new(device)?, host()?, gpu()?), (Stream::new(device)?, gpu()?, host()?)];
        let rate = |ways: &mut [(Stream, Image, Image)]| {
            median_round(&mut || {
                let start = Instant::now();
                for _ in 0..COPIES_PER_ROUND {
                    for (stream, source, target) in ways.iter_mut() {
                        stream.scope(|| copy_into(&*source, target))?;
                    }
                }
                device.synchronize()?;
                let bytes = COPIES_PER_ROUND * frame.byte_count();
                Ok(bytes as f64 / (start.elapsed().as_secs_f64() * 1e6))
            })
        };
        let (upload, download) = (rate(&mut ways[..1])?, rate(&mut ways[1..])?);
        Ok(Self { upload, download, both: rate(&mut ways)? })
    }

    /// The bytes that both directions have go at once, and the rest at one direction's rate.
    pub(super) fn microseconds(&self, up: usize, down: usize) -> f64 {
        let shared = up.min(down);
        shared as f64 / self.both
            + (up - shared) as f64 / self.upload
            + (down - shared) as f64 / self.download
    }
}

fn row(
    name: &'static str,
    mut pipeline: Pipeline,
    frame: &Image,
    device: Device,
    rates: &Rates,
) -> Result<Row> {
    let result = pipeline.run(frame)?;
    let lane =
        |_| Ok((Stream::new(device)?, pinned_copy(frame, device)?, pinned_copy(&result, device)?));
    let mut lanes = (0..STREAMS).map(lane).collect::<Result<Vec<_>>>()?;
    let mut run = |frames: usize| {
        for index in 0..frames {
            let (stream, input, output) = &mut lanes[index % STREAMS];
            // As a program must, to take this stream's last result and fill in the next frame.
            stream.synchronize()?;
            stream.scope(|| copy_into(&pipeline.run(&input.to(device)?)?, output))?;
        }
        lanes.iter().try_for_each(|(stream, ..)| stream.synchronize())
    };
    let pool = (device != Device::Cpu).then(|| Pool::of(device)).transpose()?;
    let statistics = || pool.map(Pool::statistics).transpose();

    run(WARM_UP_FRAMES)?;
    let (before, cpu_start, start) = (statistics()?, ProcessTime::now(), Instant::now());
    run(FRAMES)?;
    let (seconds, cpu_seconds) = (start.elapsed().as_secs_f64(), cpu_start.elapsed().as_secs_f64());
    let growth = before.zip(statistics()?).map(|(before, after)| Growth::between(before, after));

    let time = seconds * 1e6 / FRAMES as f64;
    let floor = rates.microseconds(frame.byte_count(), result.byte_count());
    let (rate_share, cpu_share) = (floor / time, cpu_seconds / seconds);
    let [upload, download, both] = [rates.upload, rates.download, rates.both].map(|it| it / 1e3);
    let allocations =
        growth.as_ref().map_or(String::new(), |Growth { allocations, pool_bytes }| {
            format!(", {allocations} driver allocations and {pool_bytes} bytes of pool growth")
        });
    Ok(Row {
        workload: name,
        time,
        floor,
        npp: None,
        remark: format!(
            "{} rgb, host to host: {:.0}% of the pinned rate ({upload:.1} GB/s up, {download:.1} \
             down, {both:.1} each way at once), {:.0}% of a core{allocations}",
            frame.size(),
            100.0 * rate_share,
            100.0 * cpu_share
        ),
        details: json!({
            "size": [frame.width(), frame.height()],
            "share_of_transfer_rate": rate_share,
            "upload_gb_per_second": upload,
            "download_gb_per_second": download,
            "both_ways_gb_per_second": both,
            "cpu_share": cpu_share,
            "driver_allocations": growth.as_ref().map(|growth| growth.allocations),
            "pool_growth_bytes": growth.as_ref().map(|growth| growth.pool_bytes),
        }),
    })
}

/// What was taken from the driver after warming up.
struct Growth {
    allocations: u64,
    pool_bytes: usize,
}

impl Growth {
    fn between(before: PoolStatistics, after: PoolStatistics) -> Self {
        Self {
            allocations: after.direct_allocations - before.direct_allocations,
            pool_bytes: after.reserved.saturating_sub(before.reserved),
        }
    }
}
