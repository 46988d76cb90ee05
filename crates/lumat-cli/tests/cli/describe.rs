//! `lumat ops` and `lumat info`.

use lumat::{Device, catalogue};
use lumat_core::testing::gpu;
use serde_json::json;

use crate::Workspace;

#[test]
fn ops_lists_the_catalogue_and_describes_an_operation() {
    let work = Workspace::new();
    let list = work.succeeds("ops").out;
    let names = list.lines().map(|line| line.split(' ').next().unwrap());
    assert!(names.eq(catalogue::entries().iter().map(|entry| entry.name())), "{list}");
    assert_eq!(work.succeeds("ops --json").json().len(), catalogue::entries().len());

    let page = work.succeeds("ops Resize").out;
    assert!(page.contains("size=WxH") && page.contains("[default: linear]"), "{page}");
    let entry = &work.succeeds("ops mean_stddev --json").json()[0];
    assert_eq!(entry["operands"], json!([{"name": "mask", "kind": "image", "optional": true}]));
    assert_eq!(
        entry["outputs"][1],
        json!({"name": "stddev", "kind": "scalars", "optional": false})
    );
    work.fails("ops grey").assert_says("did you mean `gray`?");
}

#[test]
fn the_reference_page_is_current() {
    let committed = include_str!("../../../../docs/operations.md");
    assert!(
        Workspace::new().succeeds("ops --markdown").out.lines().eq(committed.lines()),
        "docs/operations.md is stale: cargo run -q --bin lumat -- ops --markdown > docs/operations.md"
    );
}

#[test]
fn info_shows_what_was_found_and_what_to_install() {
    let work = Workspace::new();
    let printed = work.succeeds("info").out;
    let line =
        |subject: &str| printed.lines().find_map(|it| it.strip_prefix(subject)).unwrap().trim();
    assert_eq!(line("lumat "), env!("CARGO_PKG_VERSION"));
    assert!(line("cpu ").ends_with(lumat_core::cpu::level_name()));
    assert_eq!(line("auto "), gpu().unwrap_or(Device::Cpu).to_string());
    if let Some(gpu) = gpu() {
        assert!(line("cuda:0 ").starts_with(&gpu.info().unwrap().name));
    }

    let output = work.command("info").env("LUMAT_NVRTC", work.path("")).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let nvrtc = printed.lines().find(|line| line.starts_with("nvrtc")).unwrap();
    assert!(nvrtc.contains("missing") && nvrtc.contains("install"), "{nvrtc}");
    assert!(output.status.success() && printed.ends_with("auto    cpu\n"), "{printed}");
}
