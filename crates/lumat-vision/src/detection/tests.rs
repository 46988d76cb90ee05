use std::io::Write;

use lumat_core::testing::{Random, Window, assert_same, devices, rehearsing, test_data, values};
use lumat_core::{
    Device, ErrorKind, Image, Matrix, PixelFormat, Records, Rect, Result, Size, copy_into, fill,
};

use super::*;
use crate::testing::texture;

fn with_file<T>(text: &str, open: impl FnOnce(&std::path::Path) -> T) -> T {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    open(file.path())
}

fn cascade(text: &str) -> Result<Cascade> {
    with_file(text, |path| {
        Cascade::new(&CascadeOptions::default().model(path).neighbors(0).max_size(8))
    })
}

/// One stage with one tree, in a window of 8 by 8.
fn cascade_text(kind: &str, nodes: &str, leaves: &str, feature: &str) -> String {
    format!(
        "<?xml version=\"1.0\"?>\n<!-- a -- b ->-->\n<opencv_storage><cascade><featureType>{kind}</featureType>
        <width>8</width><height>8</height><stages><_><stageThreshold>0.5</stageThreshold><weakClassifiers><_>
        <internalNodes>{nodes}</internalNodes><leafValues>{leaves}</leafValues></_></weakClassifiers></_></stages>
        <features><_>{feature}</_></features></cascade></opencv_storage>"
    )
}

const UPRIGHT: &str = "<rects><_>0 0 8 8 -1.</_><_>2 2 4 4 4.</_></rects>";
const TILTED: &str = "<rects><_>3 0 5 3 -1.</_><_>3 2 3 1 5.</_></rects><tilted>1</tilted>";

#[test]
fn cascades_hit_the_windows_that_their_definition_gives() {
    let (width, image) = (150, texture(Size::new(150, 47), 1));
    let (pixels, mut random) = (values(&image), Random::new(1));
    let sum = |at: usize, power, holds: &dyn Fn(i32, i32) -> bool| -> f64 {
        let inside = (0..64).filter(|it| holds(it % 8, it / 8));
        inside.map(|it| pixels[at + it as usize / 8 * width + it as usize % 8].powi(power)).sum()
    };
    let rect = |at, power, [x, y, w, h]: [i32; 4]| {
        sum(at, power, &|u, v| (x..x + w).contains(&u) && (y..y + h).contains(&v))
    };
    let diamond = |at, [x, y, w, h]: [i32; 4]| {
        sum(at, 1, &|u, v| {
            (0..2 * w).contains(&(u - x + 1 + v - y)) && (0..2 * h).contains(&(v - y - u + x - 1))
        })
    };
    // None for a window without contrast.
    let haar = |at, value: f64| {
        let norm = (36.0 * rect(at, 2, [1, 1, 6, 6]) - rect(at, 1, [1, 1, 6, 6]).powi(2)).sqrt();
        (norm > 360.0).then_some(value / norm >= 0.1)
    };
    let upright = |at| haar(at, 4.0 * rect(at, 1, [2, 2, 4, 4]) - rect(at, 1, [0, 0, 8, 8]));
    let tilted = |at| haar(at, 5.0 * diamond(at, [3, 2, 3, 1]) - diamond(at, [3, 0, 5, 3]));
    let cell = |at, x: i32, y: i32| rect(at, 1, [1 + 2 * x, 2 * y, 2, 2]);
    // The subset has the codes from 128 up whose last bit is 0.
    let lbp = |at| Some(cell(at, 0, 0) >= cell(at, 1, 1) && cell(at, 0, 1) < cell(at, 1, 1));
    let old = format!(
        "<opencv_storage><old><size>8 8</size><stages><_><trees><_><_><feature>{UPRIGHT}</feature><threshold>-9e9</threshold>
        <left_val>0</left_val><right_node>1</right_node></_><_><feature>{UPRIGHT}</feature><threshold>0.1</threshold><left_val>0</left_val>
        <right_val>1</right_val></_></_></trees><stage_threshold>0.5</stage_threshold><next>-1</next></_></stages></old></opencv_storage>"
    );
    let cases: [(_, &dyn Fn(usize) -> Option<bool>); 4] = [
        (cascade_text("HAAR", "0 -1 0 0.1", "0 1", UPRIGHT), &upright),
        (format!("\u{feff}\r\n{}", old.replace('\n', "\r\n")), &upright),
        (cascade_text("HAAR", "0 -1 0 0.1", "0 1", TILTED), &tilted),
        (
            cascade_text(
                "LBP",
                &format!("0 -1 0 0 0 0 0{}", " 1431655765".repeat(4)),
                "1 0",
                "<rect>1 0 2 2</rect>",
            ),
            &lbp,
        ),
    ];
    for (text, passes) in cases {
        let mut expected = Vec::new();
        for y in (0..=47 - 8).step_by(2) {
            let mut x = 0;
            while x + 8 <= width {
                let outcome = passes(y * width + x);
                expected.extend(
                    (outcome == Some(true))
                        .then_some([x as f64, y as f64, 8.0, 8.0, 1.0, 1.0].to_vec()),
                );
                x += if outcome == Some(false) { 4 } else { 2 };
            }
        }
        expected.reverse();
        assert!(expected.len() > 30, "{text}");
        let mut cascade = cascade(&text).unwrap();
        rehearsing(|| drop(cascade.detect(&image).unwrap()));
        for device in devices() {
            let found =
                cascade.detect(Window::holding(&image, device, &mut random).view()).unwrap();
            assert!(found.read().unwrap() == expected, "{text} on {device}");
            let tiny = Image::zeros((1, 9), PixelFormat::GRAY8, device).unwrap();
            assert_eq!(cascade.detect(&tiny).unwrap().count().unwrap(), 0);
        }
    }
}

#[test]
fn real_cascades_hit_alike_on_every_device() {
    let Some(folder) = test_data("detect") else { return };
    let mut face = texture(Size::new(200, 160), 4);
    for (rect, level) in [
        ([50, 30, 90, 110], 200),
        ([62, 58, 24, 14], 40),
        ([104, 58, 24, 14], 40),
        ([86, 92, 18, 7], 130),
        ([76, 110, 38, 9], 70),
    ] {
        fill(face.crop_mut(Rect::new(rect[0], rect[1], rect[2], rect[3])).unwrap(), level).unwrap();
    }
    // A GPU has no room for all its sizes at once.
    let mut wide = Image::zeros((9000, 300), face.format(), Device::Cpu).unwrap();
    copy_into(&face, wide.crop_mut(Rect::new(8700, 100, 200, 160)).unwrap()).unwrap();
    for name in ["haarcascade_frontalface_alt2.xml", "lbpcascade_frontalface.xml"] {
        let mut cascade =
            Cascade::new(&CascadeOptions::default().model(folder.join(name)).neighbors(0)).unwrap();
        for image in [&face, &wide] {
            let expected = cascade.detect(image).unwrap().read().unwrap();
            assert!(!expected.is_empty(), "{name}");
            for image in devices().into_iter().map(|device| image.to(device).unwrap()) {
                assert_eq!(cascade.detect(&image).unwrap().read().unwrap(), expected, "{name}");
            }
        }
    }
}

#[test]
fn hostile_cascades_are_refused_with_the_cause() {
    let haar = |nodes, feature| cascade_text("HAAR", nodes, "0 1", feature);
    let good = haar("0 -1 0 0.1", UPRIGHT);
    for (text, cause) in [
        (String::new(), "not a cascade"),
        ("0.5\n0.25".into(), "not a cascade"),
        ("<a>".repeat(100_000), "16 deep"),
        ("<!DOCTYPE a [<!ENTITY b \"&b;&b;\">]><a>&b;</a>".into(), "not XML"),
        (good[..good.len() - 17].into(), "cut short"),
        (good.replace("</width>", "</height>"), "wrong end"),
        (good.replace("<width>8", "<width>4000000000"), "from 3 to 255"),
        (good.replace("HAAR", "HOG"), "only HAAR and LBP"),
        (good.replace("stageThreshold", "other"), "stage 0: <stageThreshold> is missing"),
        (haar("0 -1 1 0.1", UPRIGHT), "no feature 1 among 1"),
        (haar("0 -1 -1 0.1", UPRIGHT), "no feature -1"),
        (haar("0 -2 0 0.1", UPRIGHT), "no leaf 2 among 2"),
        (haar("1 -1 0 0.1 1 0 0 0.1", UPRIGHT), "node 1 leads to 1"),
        (haar("7 -1 0 0.1", UPRIGHT), "node 0 leads to 7"),
        (haar("0 -1 0", UPRIGHT), "a node takes 4"),
        (haar("", UPRIGHT), "1 to 64 nodes"),
        (haar("0 -1 0 nan", UPRIGHT), "`nan` is not a finite number"),
        (haar("0 -1 0 0.1", "<rects><_>1 0 8 8 1</_></rects>"), "feature 0: the rectangle"),
        (haar("0 -1 0 0.1", "<rects><_>-1 0 2 2 1</_></rects>"), "does not lie in the window"),
        (haar("0 -1 0 0.1", "<rects><_>1 0 2 2 1</_></rects><tilted>1</tilted>"), "does not lie"),
        (haar("0 -1 0 0.1", "<rects></rects>"), "1 to 3 rectangles"),
        (
            cascade_text("LBP", "0 -1 0 0 0 0 0 0 0 0 0", "0 1", "<rect>0 0 3 1</rect>"),
            "does not lie",
        ),
    ] {
        let error = cascade(&text).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Decode && error.to_string().contains(cause),
            "{cause}: {error}"
        );
    }
}

#[test]
fn a_cascade_with_any_number_changed_is_refused_or_runs() {
    let (text, mut random) =
        (cascade_text("HAAR", "1 -1 0 0.1 0 -1 0 0.2", "0 1", TILTED), Random::new(5));
    let digits = Vec::from_iter(text.match_indices(char::is_numeric).map(|(at, _)| at));
    let (image, mut runs) =
        (texture(Size::new(40, 20), 1).to(*devices().last().unwrap()).unwrap(), 0);
    for _ in 0..300 {
        let (mut changed, at) = (text.clone(), random.pick(&digits));
        changed.replace_range(
            at..=at,
            random.pick(&["0", "1", "7", "-3", "255", "1e38", "4294967296", "0.5", ""]),
        );
        runs += cascade(&changed).map_or(0, |mut it| it.detect(&image).map(|_| 1).unwrap());
    }
    assert!((50..250).contains(&runs), "{runs}");
}

#[test]
fn a_stripe_votes_for_its_own_bins() {
    for device in devices() {
        let mut image = Image::zeros((16, 16), PixelFormat::GRAY8, device).unwrap();
        fill(image.crop_mut(Rect::new(0, 2, 16, 14)).unwrap(), 200).unwrap();
        let found =
            values(&hog_descriptor(&image, &HogDescriptor::default().window((16, 16))).unwrap());
        // The edge lies in the upper cells, and 90 degrees is the middle of bin 4.
        for (at, value) in found.into_iter().enumerate() {
            assert!(
                (value - if at % 18 == 4 { 0.705 } else { 0.0 }).abs() < 0.003,
                "{value} at {at}"
            );
        }
    }
}

#[test]
fn hog_scores_are_the_model_on_the_descriptors_and_find_a_planted_patch() {
    let (window, mut scene) = (Size::new(80, 24), texture(Size::new(333, 90), 1));
    let patch = texture(Size::new(88, 32), 7);
    copy_into(&patch, scene.crop_mut(Rect::new(200, 40, 88, 32)).unwrap()).unwrap();
    let describe = |image: &Image| {
        hog_descriptor(image, &HogDescriptor::default().window(window).padding(8)).unwrap()
    };
    let own = values(
        &hog_descriptor(
            scene.crop(Rect::new(204, 44, 80, 24)).unwrap(),
            &HogDescriptor::default().window(window),
        )
        .unwrap(),
    );
    let weights = Vec::from_iter(own.iter().map(|it| it - 0.15).chain([-1.0]));
    let options =
        HogOptions::default().window(window).weights(Matrix::new(1, weights.clone()).unwrap());
    let score =
        |row: &[f64]| row.iter().chain(&[1.0]).zip(&weights).map(|(a, b)| a * b).sum::<f64>();
    let mut scores = Vec::from_iter(values(&describe(&scene)).chunks(own.len()).map(score));
    scores.sort_by(|a, b| b.total_cmp(a));

    let mut every =
        Hog::new(&options.clone().threshold(-1e9).neighbors(0).levels(1).padding(8)).unwrap();
    let mut planted =
        Hog::new(&options.stride(2).threshold(score(&own) / 3.0).scale(1.02).levels(4)).unwrap();
    let expected =
        [&mut every, &mut planted].map(|hog| hog.detect(&scene).unwrap().read().unwrap());
    assert_eq!(expected[0].len(), scores.len());
    assert!(expected[0].iter().zip(scores).all(|(row, score)| (row[4] - score).abs() < 1e-4));
    assert!(
        expected[1].len() == 1 && (expected[1][0][0] - 204.0).hypot(expected[1][0][1] - 44.0) < 3.0,
        "{:?}",
        expected[1]
    );
    for device in devices() {
        let placed = scene.to(device).unwrap();
        assert_same(&describe(&placed), &describe(&scene), "descriptors");
        assert_eq!(
            [9, 72].map(|width| every
                .detect(placed.crop(Rect::new(0, 0, width, 9)).unwrap())
                .unwrap()
                .count()
                .unwrap()),
            [0, 2]
        );
        assert!(
            [&mut every, &mut planted].map(|hog| hog.detect(&placed).unwrap().read().unwrap())
                == expected
        );
    }
}

#[test]
fn hog_models_are_read_as_people_save_them_or_refused_with_the_cause() {
    let open = |text: &str| with_file(text, |path| Hog::new(&HogOptions::default().model(path)));
    let numbers = |count: usize, between: &str| vec!["-1.5e-1"; count].join(between);
    let saved = |head: &str| {
        format!("%YAML:1.0\nit:\n  {head}\n  SVMDetector: [ {} ]\n", numbers(37, ", "))
    };
    for text in [
        numbers(3781, "\r\n"),
        format!("\u{feff}# SVMDetector\r\n\r\n[{}]\n\n", numbers(1980, ", ")),
        saved("winSize: [ 16, 16 ]\n  winSigma: -1.\n  nbins: 9"),
    ] {
        open(&text).unwrap();
    }
    for (text, cause) in [
        (String::new(), "there are 0 number(s)"),
        (numbers(3779, " "), "takes 3780 weights"),
        (numbers(3780, " ") + " inf", "`inf` is not a finite number"),
        ("\0\u{1}".repeat(9000), "is not a finite number"),
        ("<opencv_storage/>".into(), "no `SVMDetector`"),
        (saved("winSize: [ 1e300, -8 ]"), "multiples of 8"),
        (saved("winSize: [ 16, 16 ]\n  nbins: 12"), "only [9.0] is supported"),
        (saved("signedGradient: true"), "only [0.0] is supported"),
        (saved("blockSize: [ 16, 32 ]"), "is [16.0, 32.0]"),
        (saved("").replace(" ]", ""), "cut short"),
        (saved("").replace("[ ", "[ .Nan, "), "`.nan` is not a finite number"),
        ("0 ".repeat(17 << 20), "over 32 MiB"),
    ] {
        let error = open(&text).unwrap_err().to_string();
        assert!(error.contains(cause) && error.len() < 300, "{cause}: {error}");
    }
}

fn on_each_device(
    columns: usize,
    rows: &[f64],
    thin: impl Fn(&Records) -> Result<Records>,
) -> Vec<Vec<f64>> {
    let run = |device| {
        thin(&Records::new(columns, rows).unwrap().to(device).unwrap()).unwrap().read().unwrap()
    };
    let expected = run(Device::Cpu);
    devices().into_iter().for_each(|device| assert!(run(device) == expected, "on {device}"));
    expected
}

#[test]
fn groups_follow_chains_and_hide_weak_ones() {
    let chain = [0., 3., 6., 9.].map(|x| [x, 0., 20., 20., x]);
    let (inner, lone) =
        ([[8., 8., 5., 5., 50.]; 2], [[90., 90., 9., 9., 1.], [f64::NAN, 1e300, 9., 9., 1.]]);
    let rows = [&lone[..], &inner, &chain, &[[50., 0., 9., 9., -2.]; 2]].concat();
    let groups =
        on_each_device(5, rows.as_flattened(), |it| group_boxes(it, &GroupBoxes::default()));
    assert_eq!(groups, [[4., 0., 20., 20., 9., 4.], [50., 0., 9., 9., -2., 2.]]);
    assert!(on_each_device(1, &[], |it| group_boxes(it, &GroupBoxes::default())).is_empty());
    let error =
        group_boxes(&Records::new(4, &vec![1.0; 4 * 65537]).unwrap(), &GroupBoxes::default());
    assert!(error.unwrap_err().to_string().contains("65536 are the most"));
}

#[test]
fn thousands_of_boxes_are_thinned_alike_on_every_device() {
    let mut random = Random::new(1);
    let mut sides = || [900, 900, 30, 30, 50, 2].map(|most| random.below(most) as f64 + 20.0);
    let rows = Vec::from_iter((0..5000).map(|_| sides()));
    assert!(
        on_each_device(6, rows.as_flattened(), |it| group_boxes(it, &GroupBoxes::default())).len()
            > 100
    );
    let kept = on_each_device(6, rows.as_flattened(), |it| {
        suppress_boxes(it, &SuppressBoxes::default().overlap(0.3).min_score(21))
    });
    let overlap = |a: &[f64], b: &[f64]| {
        let shared = [0, 1]
            .map(|at| ((a[at] + a[at + 2]).min(b[at] + b[at + 2]) - a[at].max(b[at])).max(0.0));
        a[5] == b[5]
            && shared[0] * shared[1] > 0.3 * (a[2] * a[3] + b[2] * b[3] - shared[0] * shared[1])
    };
    assert!(kept.len() > 1024 && kept.is_sorted_by(|a, b| a[4] >= b[4]));
    for row in &rows {
        let hiders = kept
            .iter()
            .filter(|it| it[..] != row[..] && it[4] >= row[4] && overlap(it, row))
            .count();
        assert_eq!(
            kept.iter().any(|it| it[..] == row[..]),
            hiders == 0 && row[4] > 21.0,
            "{row:?}"
        );
    }
}
