//! `lumat upscale` on folders.

use std::fs;

use crate::Workspace;
use crate::upscale::workspace;

fn tree() -> Workspace {
    let work = workspace();
    for (name, level) in
        [("a.png", 10), ("a.bmp", 20), ("b.png", 30), ("絵 1/b.png", 40), ("絵 1/c.d.png", 50)]
    {
        work.write_level(&format!("in/{name}"), level);
    }
    work
}

#[track_caller]
fn assert_levels(work: &Workspace, folder: &str, expected: &[(&str, i32)]) {
    let names = work.names_in(folder).into_iter().filter(|name| name.ends_with(".png"));
    let found: Vec<_> = names.map(|name| (work.level(&format!("{folder}/{name}")), name)).collect();
    assert_eq!(
        found.iter().map(|(level, name)| (name.as_str(), *level)).collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn folders_are_mirrored_or_flattened_and_names_never_collide() {
    let work = tree();
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", work.path("in/絵 1/loop")).unwrap();
    let top = [("a.bmp.png", 20), ("a.png", 10), ("b.png", 30)];
    for (flags, folder) in
        [("in", "ours"), ("-i in -r 1 -g 1", "in/inside"), ("-i in -r 1 -g 1", "in/inside")]
    {
        work.succeeds(&format!("upscale {flags} -o {folder} -a 0 -m scale"))
            .assert_says("5/5 pictures");
        assert_levels(&work, folder, &top);
        assert_levels(&work, &format!("{folder}/絵 1"), &[("b.png", 40), ("c.d.png", 50)]);
    }
    fs::remove_dir_all(work.path("in/inside")).unwrap();

    work.succeeds("upscale -i in -o top -a 0 -m scale").assert_says("-r 1 goes into those");
    assert_eq!(work.names_in("top"), top.map(|it| it.0));
    work.succeeds("upscale -i in -o flat -r 1 -m noise");
    let flat = [
        ("a.bmp_[L1].png", 20),
        ("a.png_[L1].png", 10),
        ("b.png_[L1].png", 30),
        ("c.d_[L1].png", 50),
        ("絵 1_b.png_[L1].png", 40),
    ];
    assert_levels(&work, "flat", &flat);
}

#[test]
fn resuming_redoes_only_what_is_missing_or_damaged() {
    let work = tree();
    let line = "upscale in -o out -a 0 -m scale";
    work.succeeds(line);
    work.write_level("out/a.png", 99);
    let whole = fs::read(work.path("out/b.png")).unwrap();
    fs::write(work.path("out/b.png"), &whole[..whole.len() / 2]).unwrap();
    fs::remove_file(work.path("out/絵 1/b.png")).unwrap();
    work.succeeds(&format!("{line} -z")).assert_says("skipped 3 picture(s)");
    assert_eq!(
        ["a.png", "b.png", "絵 1/b.png"].map(|name| work.level(&format!("out/{name}"))),
        [99, 30, 40]
    );
}

#[test]
fn results_beside_their_inputs_are_not_enlarged_again() {
    let work = tree();
    work.succeeds("upscale in -m scale");
    let names = work.names_in("in");
    assert!(names.contains(&"b_[x2.00].png".into()));
    work.succeeds("upscale in -m scale -z").assert_says("skipping 5 earlier result(s)");
    work.fails("upscale in -m scale").assert_says("inputs are never overwritten");
    assert_eq!(work.names_in("in"), names);
    work.succeeds("upscale in -m noise").assert_says("5/5 pictures");
}

#[test]
fn a_failure_spares_the_other_pictures_and_fails_the_command() {
    let work = tree();
    fs::write(work.path("in/bad.png"), "text").unwrap();
    let printed = work.fails("upscale in -o out -m scale --json -s");
    printed.assert_says("1 of 6 pictures failed");
    assert_eq!(printed.json().iter().filter(|entry| entry["error"].is_null()).count(), 5);
    work.fails("upscale in -o in/a.png").assert_says("-o takes a folder");
    work.fails("upscale in -o in/a.png/out -m scale").assert_says("6 of 6 pictures failed");
    work.fails("upscale in -a 0 -m scale").assert_says("inputs are never overwritten");
    assert_eq!(work.read("in/b.png").width(), 8);
}
