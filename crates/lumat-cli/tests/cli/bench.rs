//! `lumat bench`: what it runs and reports, at a size whose times mean nothing.

use lumat::{Color, Device, PixelFormat, Pool, SampleType};
use lumat_core::testing::{devices, noise};
use serde_json::{Value, json};

use crate::Workspace;

fn workspace() -> Workspace {
    let work = Workspace::new();
    work.write("in.png", &noise((31, 17), PixelFormat::new(Color::Rgba, SampleType::U16), 1));
    work
}

fn row<'a>(rows: &'a [Value], name: &str) -> &'a Value {
    rows.iter().find(|row| row["workload"] == name).unwrap_or_else(|| panic!("no {name}"))
}

#[test]
fn every_workload_runs_on_every_device() {
    let work = workspace();
    let listed = work.succeeds("bench --list").out;
    for device in devices() {
        let line = format!("bench --image in.png --size 96x48 --json --device {device}");
        let rows = work.succeeds(&format!("{line} --transfers")).json();
        let odd_rows = work.succeeds(&format!("{line} --odd")).json();
        for name in listed.lines().filter(|it| device != Device::Cpu || !it.starts_with("kernel_"))
        {
            for row in [row(&rows, name), row(&odd_rows, name)] {
                assert_eq!(row["device"], device.to_string());
                assert!(
                    row["microseconds"].is_f64() && row["floor_microseconds"].is_f64(),
                    "{row}"
                );
            }
        }
        assert_eq!(row(&rows, "gray")["bytes"], 96 * 48 * 4);
        assert_eq!(row(&rows, "resize_linear")["bytes"], (96 * 40 + 40 * 20) * 3);
        assert_eq!(row(&odd_rows, "yuyv_to_rgb")["size"], json!([95, 48]));

        let has_npp = device != Device::Cpu && lumat::npp::version().is_ok();
        assert_eq!(row(&rows, "invert")["npp_microseconds"].is_f64(), has_npp);
        let allocations = &row(&rows, "transfers_invert")["driver_allocations"];
        let is_pooled = Pool::of(device).ok().map(Pool::is_enabled);
        assert_eq!(allocations.as_u64().map(|count| count == 0), is_pooled);
    }
}

#[test]
fn workloads_are_chosen_by_name() {
    let (work, line) = (workspace(), "bench --image in.png --size 24x12 --device cpu");
    let table = work.succeeds(&format!("{line} resize_* GRAY")).out;
    let rows = table.lines().skip(3).take_while(|line| !line.is_empty());
    let names: Vec<_> = rows.map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(names, ["gray", "resize_linear", "resize_area", "resize_cubic"]);
    work.fails(&format!("{line} grey")).assert_says("there are: invert, gray");
    work.fails(&format!("{line} kernel_raw")).assert_says("use a GPU");
}

#[test]
fn stereo_workloads_take_a_pair_and_tell_their_memory() {
    let (work, line) = (workspace(), "bench stereo_bm --size 160x24 --device cpu --image in.png");
    let rows = work.succeeds(&format!("{line} --image in.png --json")).json();
    assert_eq!(rows[0]["bytes"], 160 * 24 * (1 + 1 + 4));
    assert_eq!(rows[0]["scratch_bytes"], 2 * 160 * 24 * 2);
    let alone = work.succeeds(line);
    alone.assert_says("give --image twice");
    assert!(alone.out.contains("160x24 gray pair, 0.0 MiB of scratch"), "{}", alone.out);

    work.write("other.png", &noise((30, 17), PixelFormat::GRAY8, 2));
    work.fails(&format!("{line} --image other.png")).assert_says("not 31x17 and 30x17");
    work.fails(&format!("{line} --image in.png --image in.png")).assert_says("once, or twice");
}
