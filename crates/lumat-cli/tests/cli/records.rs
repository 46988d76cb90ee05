//! Things that `lumat run` finds: as lines, as JSON, and drawn.

use lumat::PixelFormat;
use lumat_core::testing::{devices, image_of, noise, values};
use serde_json::json;

use crate::Workspace;

/// A folder with a picture of two components, and one of none.
fn pictures() -> Workspace {
    let work = Workspace::new();
    work.write(
        "in/two.png",
        &image_of((4, 2), PixelFormat::GRAY8, &[9., 9., 0., 0., 9., 0., 0., 7.]),
    );
    work.write_level("in/blank.png", 0);
    work
}

#[test]
fn records_are_a_line_each() {
    let work = pictures();
    for device in devices() {
        let steps = "crop rect=0,0,4,1 | connected_components";
        assert_eq!(
            work.succeeds(&format!("run in '{steps}' --device {device}")).out.replace('\\', "/"),
            "in/blank.png: components none\n\
             in/two.png: components label=1 x=0 y=0 width=2 height=1 area=2 center_x=0.5 center_y=0\n"
        );
        let printed =
            work.succeeds(&format!("run in/two.png connected_components --device {device}"));
        assert_eq!(
            printed.out.lines().skip(1).collect::<Vec<_>>(),
            ["components label=2 x=3 y=1 width=1 height=1 area=1 center_x=3 center_y=1"]
        );
    }
}

#[test]
fn json_has_an_object_for_each_record_and_counts_those_left_out() {
    let work = pictures();
    for device in devices() {
        let line = format!("run in 'connected_components count=1' --json --device {device}");
        let printed = work.succeeds(&line);
        printed.assert_says("two.png: 1 more components were left out");
        let entries = printed.json();
        assert_eq!(entries[0]["results"], json!({"components": []}));
        assert_eq!(entries[0]["omitted"], json!({}));
        let first = json!({
            "label": 1, "x": 0, "y": 0, "width": 2, "height": 2, "area": 3,
            "center_x": 1.0 / 3.0, "center_y": 1.0 / 3.0,
        });
        assert_eq!(entries[1]["results"], json!({"components": [first]}));
        assert_eq!(entries[1]["omitted"], json!({"components": 1}));
    }
}

#[test]
fn each_picture_is_drawn_on_with_its_own_records() {
    let (work, steps) =
        (pictures(), "connected_components | @input | draw_boxes boxes=@components");
    for device in devices() {
        work.succeeds(&format!("run in -o out '{steps} color=50' --device {device}"));
        assert_eq!(values(&work.read("out/two.png")), [50., 50., 0., 0., 50., 50., 0., 50.]);
        assert_eq!(values(&work.read("out/blank.png")), [0.0; 64]);
    }
}

#[test]
fn what_the_last_step_finds_is_drawn_and_descriptors_are_arrays() {
    let work = Workspace::new();
    work.write("in.png", &noise((99, 80), PixelFormat::GRAY8, 1));
    for device in devices() {
        let run =
            |rest: &str| work.succeeds(&format!("run in.png --json --device {device} {rest}"));
        let found = run("-o out.png 'orb count=9 levels=1 | orb count=5 levels=1'").json();
        let first = &found[0]["results"]["keypoints_2"][0];
        let at = 3 * (first["y"].as_u64().unwrap() * 99 + first["x"].as_u64().unwrap()) as usize;
        assert_eq!(values(&work.read("out.png"))[at..at + 3], [0., 255., 0.]);
        assert_eq!(work.read("out.descriptors_2.npy").size(), (32, 5).into());

        run("-o out.png 'orb | match_descriptors query=@descriptors train=@descriptors'");
        let steps = "orb | match_descriptors query=@descriptors train=@descriptors \
                     query_points=@keypoints train_points=@keypoints | find_homography matches=@matches";
        let homography = &run(&format!("'{steps}'")).json()[0]["results"]["homography"];
        assert!((homography[0].as_f64().unwrap() - 1.0).abs() < 1e-9, "{homography}");

        for (name, level, channels) in [("flow.png", 255.0, 3), ("flow.flo", 0.0, 2)] {
            run(&format!("-o {name} flow_farneback"));
            assert_eq!(values(&work.read(name)), vec![level; 99 * 80 * channels]);
        }
    }
}
