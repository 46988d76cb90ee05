//! `lumat run` on folders.

use std::fs;
use std::process::Stdio;

use lumat_core::testing::devices;

use crate::Workspace;

#[test]
fn the_tree_is_mirrored_and_a_bad_file_stops_no_other() {
    for device in devices() {
        let work = Workspace::new();
        work.write_level("in/a.png", 1);
        work.write_level("in/写真 2/b.v2.BMP", 2);
        for name in ["in/0 damaged.png", "in/notes.txt", "in/._a.png"] {
            fs::write(work.path(name), "text").unwrap();
        }
        let printed = work.fails(&format!("run in -o out invert --json --device {device}"));
        printed.assert_says("error: in/0 damaged.png: ");
        printed.assert_says("skipping 1 file(s)");
        printed.assert_says("1 of 3 pictures failed");
        let failed: Vec<_> = printed.json().iter().map(|it| it["error"].is_string()).collect();
        assert_eq!(failed, [true, false, false]);
        assert_eq!(work.names_in("out"), ["a.png", "写真 2"]);
        assert_eq!([work.level("out/a.png"), work.level("out/写真 2/b.v2.BMP")], [254, 253]);
    }
}

#[test]
fn frames_are_averaged_in_order_of_name_even_past_a_bad_one() {
    let work = Workspace::new();
    let (mut average, mut expected) = (0.0, Vec::new());
    for number in 0..40 {
        let level = number * 97 % 256;
        work.write_level(&format!("in/frame{number}.png"), level);
        average += (f64::from(level) - average) / 2.0;
        expected.push(average);
    }
    fs::write(work.path("in/frame7b.png"), "damaged").unwrap();
    for device in devices() {
        let pipeline = "running_average alpha=0.5 type=f32 | mean_stddev";
        let entries =
            work.fails(&format!("run in '{pipeline}' --jobs 8 --json --device {device}")).json();
        let means: Vec<_> =
            entries.iter().filter_map(|it| it["results"]["mean"][0].as_f64()).collect();
        assert_eq!(means.len(), expected.len());
        for (mean, expected) in means.iter().zip(&expected) {
            assert!((mean - expected).abs() < 1e-3, "{means:?} on {device}");
        }
    }
}

#[test]
fn namesakes_keep_their_old_extension() {
    let work = Workspace::new();
    for (name, level) in [("a.jpg", 10), ("a.png", 20), ("b.jpg", 30), ("C.bmp", 40), ("c.pgm", 50)]
    {
        work.write_level(&format!("in/{name}"), level);
    }
    work.succeeds("run in -o same --device cpu");
    assert_eq!(work.names_in("same"), work.names_in("in"));
    work.succeeds("run in -o out --format png --device cpu");
    let names = work.names_in("out");
    assert_eq!(names, ["C.bmp.png", "a.jpg.png", "a.png", "b.png", "c.pgm.png"]);
    let levels: Vec<_> = names.iter().map(|name| work.level(&format!("out/{name}"))).collect();
    assert_eq!(levels, [40, 10, 20, 30, 50]);
}

#[test]
fn no_output_replaces_another() {
    let work = Workspace::new();
    work.write_level("in/a.png", 10);
    work.write_level("in/a.channel1.png", 20);
    let printed = work.fails("run in -o out 'color to=rgb | split' --device cpu");
    printed.assert_says("out/a.channel1.png is also the output for in/a.channel1.png");
    assert_eq!(work.level("out/a.channel1.png"), 20);
}

#[test]
fn the_output_folder_may_lie_inside_the_input_or_be_it() {
    let work = Workspace::new();
    work.write_level("in/a.png", 1);
    work.succeeds("run in -o in/out invert --device cpu");
    work.succeeds("run in -o ./in/out/ invert --device cpu").assert_says("is the output folder");
    assert_eq!(work.names_in("in/out"), ["a.png"]);

    work.fails("run in -o in invert --device cpu").assert_says("never overwritten");
    work.succeeds("run in -o in --format bmp invert --device cpu");
    assert_eq!([work.level("in/a.png"), work.level("in/a.bmp")], [1, 254]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_once_and_loops_never() {
    let work = Workspace::new();
    work.write_level("in/real/a.png", 1);
    work.write_level("elsewhere/b.png", 2);
    let links = [("alias", "real"), ("more", "../elsewhere"), ("up", ".."), ("real/back", "..")];
    for (link, target) in links {
        std::os::unix::fs::symlink(target, work.path("in").join(link)).unwrap();
    }
    let printed = work.succeeds("run in -o out --json --device cpu");
    let inputs: Vec<_> = printed.json().iter().map(|entry| entry["input"].clone()).collect();
    assert_eq!(inputs, ["in/more/b.png", "in/real/a.png"]);

    std::os::unix::fs::symlink("self.png", work.path("in/self.png")).unwrap();
    work.fails("run in -o out --device cpu").assert_says("1 of 3 pictures failed");
}

#[test]
fn unwritable_targets_fail_alone() {
    let work = Workspace::new();
    for name in ["in/a.png", "in/b.png", "in/c.png", "out/b.png"] {
        work.write_level(name, 1);
    }
    fs::create_dir(work.path("out/a.png")).unwrap();
    let mut permissions = work.path("out/b.png").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(work.path("out/b.png"), permissions).unwrap();
    work.fails("run in -o out invert --device cpu").assert_says("2 of 3 pictures failed");
    assert_eq!(work.names_in("out"), ["a.png", "b.png", "c.png"]);
    assert_eq!([work.level("out/b.png"), work.level("out/c.png")], [1, 254]);

    work.fails("run in -o one.png --device cpu").assert_says("-o takes a folder");
    work.fails("run out/a.png -o more --device cpu").assert_says("holds no pictures");
}

#[test]
fn closed_pipes_lose_no_picture() {
    let work = Workspace::new();
    (0..9).for_each(|level| work.write_level(&format!("in/{level}.png"), level));
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for line in ["run in -o out mean_stddev", "run in mean_stddev --json", "ops", "info", "--help"]
    {
        let status = work.command(line).stdout(closed()).stderr(closed()).status().unwrap();
        assert!(status.success(), "{line}: {status}");
    }
    assert_eq!(work.names_in("out"), work.names_in("in"));
}
