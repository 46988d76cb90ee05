//! The results as a table.

use lumat::{Device, Result};
use lumat_core::cpu;

use super::Row;
use super::floor::Floor;
use crate::console::print;

pub(super) fn print_table(device: Device, rows: &[Row], floor: Option<Floor>) -> Result<()> {
    let hardware = match device {
        Device::Cpu => format!("{} threads, {}", cpu::threads(), cpu::level_name()),
        gpu => gpu.info()?.name,
    };
    print(format_args!("{device} ({hardware}), microseconds per call\n"))?;
    let width = rows.iter().map(|row| row.workload.len()).fold("workload".len(), usize::max);
    let line = |name: &str, [time, floor, ratio, npp]: [&str; 4], remark: &str| {
        let text = format!("{name:width$} {time:>9} {floor:>9} {ratio:>7} {npp:>8}  {remark}");
        print(text.trim_end())
    };
    line("workload", ["time", "floor", "x floor", "NPP"], "")?;
    for row in rows {
        let [time, floor] = [row.time, row.floor].map(|time| format!("{time:.2}"));
        let npp = row.npp.map_or("-".into(), |time| format!("{time:.2}"));
        let ratio = format!("{:.2}", row.time / row.floor);
        line(row.workload, [&time, &floor, &ratio, &npp], &row.remark)?;
    }
    floor.map_or(Ok(()), |floor| print(format_args!("\nThe floor is {floor}.")))
}
