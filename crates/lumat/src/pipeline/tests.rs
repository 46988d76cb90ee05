use lumat_core::testing::{
    Random, assert_same, count_passes, devices, image_of, noise, rehearsing, values,
};
use lumat_core::{Device, PixelFormat};

use super::text::{Call, parse};
use super::*;
use crate::{Gray, Resize, Threshold};

fn refusal(text: &str) -> String {
    Pipeline::parse(text).unwrap_err().to_string()
}

fn call(name: &str, settings: &[(&str, &str)]) -> Call {
    let settings = settings.iter().map(|&(name, value)| (name.into(), value.into()));
    Call { name: name.into(), settings: settings.collect() }
}

#[test]
fn text_reads_the_same_however_it_was_typed() {
    let expected = [call("in_range", &[("low", "1,2,3"), ("high", "9")]), call("gray", &[])];
    for text in [
        "in_range low=1,2,3 high=9 | gray",
        "in_range low=1,2,3 high=9|gray",
        "\u{feff}\r\n  In-Range LOW=1,2,3\r\n\thigh=9 |\r\n\r\nGRAY\r\n",
        "in_range low = 1, 2 , 3 high =9\u{a0}| gray",
        "in_range low='1,2,3' high= \"9\" | gray",
    ] {
        assert_eq!(parse(text).unwrap(), expected, "{text:?}");
    }
    assert_eq!(parse(" \r\n").unwrap(), []);
}

#[test]
fn quotes_keep_spaces_bars_and_backslashes() {
    let calls = parse(r#"kernel file="C:\My Files\a|b.cu" note='it''s "it"' none="" | gray"#);
    let settings = [("file", r"C:\My Files\a|b.cu"), ("note", r#"it's "it""#), ("none", "")];
    assert_eq!(calls.unwrap(), [call("kernel", &settings), call("gray", &[])]);
}

#[test]
fn any_text_is_refused_or_prints_back() {
    let pieces = ["a", "B", " ", " ", "=", "=", "|", "'", "\"", ",", "\n", "é", "@", " k=", " k="];
    let (mut random, mut accepted) = (Random::new(1), 0);
    for _ in 0..50_000 {
        let text: String = (0..random.below(12)).map(|_| random.pick(&pieces)).collect();
        let Ok(calls) = parse(&format!("a {text}")) else { continue };
        let printed: Vec<_> = calls.iter().map(Call::to_string).collect();
        assert_eq!(parse(&printed.join(" | ")).ok().as_ref(), Some(&calls), "{text:?}");
        accepted += usize::from(!calls[0].settings.is_empty());
    }
    assert!(accepted > 1000, "{accepted}");
}

#[test]
fn numbers_may_be_fractions() {
    let image = image_of((1, 1), PixelFormat::RGB8, &[0.0, 51.0, 255.0]);
    let text = "convert type=f64 scale=1/255 | add other=1/2,0,-3/4";
    assert_eq!(values(&Pipeline::parse(text).unwrap().run(&image).unwrap()), [0.5, 0.2, 0.25]);
    for number in ["1/0", "1/", "1/2/3"] {
        assert!(refusal(&format!("convert scale={number}")).contains("is not a number"));
    }
}

#[test]
fn mistakes_name_the_step_and_the_remedy() {
    for (text, expected) in [
        ("invert | invret", "step 2: there is no operation `invret`; did you mean `invert`?"),
        ("qqq", "step 1: there is no operation `qqq`; `lumat ops` lists them"),
        ("invert |", "step 2: it is empty; remove the spare `|`"),
        ("invert by=2", "step 1: invert: there is no option `by`; it takes none"),
        ("invert by= to=2", "step 1: invert: by: the value is missing"),
        ("invert by='2", "step 1: invert: by: the closing ' is missing"),
        ("invert invert", "step 1: invert: `invert` stands alone; write an option as name=value"),
        ("invert | by=2", "step 2: a step starts with an operation's name, not with `by=`"),
        ("resize szie=2x2", "step 1: resize: there is no option `szie`; did you mean `size`?"),
        ("resize size=2x2 SIZE=3x3", "step 1: resize: `size` is given twice; keep one"),
        ("resize size=big", "step 1: resize: size: `big` is not a size"),
        ("add", "step 1: add: `other` is missing; give it an image, as in other=@NAME or numbers"),
        ("add other=a.png", "step 1: add: other: `a.png` is not a number"),
        ("add other=@a.png", "step 1: add: other: `@a.png` is not a name"),
        ("mean_stddev mask=1", "step 1: mean_stddev: mask: `1` is not an image's name"),
        ("preprocess | add other=@tensor", "step 2: add: other: @tensor is not an image"),
        (
            "add other=@mean | mean_stddev",
            "step 2: mean_stddev: it gives @mean, which is used before",
        ),
    ] {
        assert!(refusal(text).starts_with(expected), "{}", refusal(text));
    }
}

#[test]
fn limits_are_exact() {
    let steps = |count| vec!["invert"; count].join("|");
    assert_eq!(Pipeline::parse(&steps(256)).unwrap().steps().count(), 256);
    assert_eq!(refusal(&steps(257)), "a pipeline has at most 256 steps");
    assert!(Pipeline::parse(&" ".repeat(65536)).is_ok());
    assert!(refusal(&" ".repeat(65537)).contains("at most 65536 bytes"));
}

#[test]
fn empty_text_copies_and_pipelines_move_between_threads() {
    for device in devices() {
        let image = noise((33, 7), PixelFormat::RGB8, 1).to(device).unwrap();
        let mut pipeline = Pipeline::parse("").unwrap();
        let copy = std::thread::scope(|scope| {
            let image = &image;
            scope.spawn(move || pipeline.run(image).unwrap()).join().unwrap()
        });
        assert_ne!(copy.address(), image.address());
        assert_same(&copy, &image, "the copy");
    }
}

#[test]
fn run_into_fills_its_target_in_one_pass() {
    let image = noise((33, 7), PixelFormat::RGB8, 1);
    let mut target = Image::empty((33, 7), PixelFormat::RGB8, Device::Cpu).unwrap();
    let mut pipeline = Pipeline::parse("invert | invert").unwrap();
    assert_eq!(count_passes(|| pipeline.run_into(&image, &mut target).unwrap()), 1);
    assert_same(&target, &image, "inverted twice");
}

#[test]
fn resize_gray_threshold_is_one_pass_and_equals_its_steps() {
    let mut pipeline = Pipeline::parse("resize size=384x216 | gray | threshold value=200").unwrap();
    let picture = crate::sample_picture((161, 91)).unwrap();
    let resized = crate::resize(&picture, &Resize::default().size((384, 216))).unwrap();
    let gray = crate::gray(&resized, &Gray::default()).unwrap();
    let expected = crate::threshold(&gray, &Threshold::default().value(200)).unwrap();
    assert!([0.0, 255.0].iter().all(|level| values(&expected).contains(level)));
    for device in devices() {
        let (input, mut mask) = (picture.to(device).unwrap(), None);
        assert_eq!(count_passes(|| mask = Some(pipeline.run(&input).unwrap())), 1);
        assert_same(&mask.unwrap(), &expected, &format!("on {device}"));
    }
    rehearsing(|| drop(pipeline.run(&picture).unwrap()));
}

#[test]
fn random_pipelines_equal_their_steps_run_singly() {
    let steps = [
        "invert",
        "gray",
        "color to=bgr",
        "color to=hsv | color to=rgb",
        "color to=nv12 | color to=rgb",
        "threshold value=90 mode=to_zero",
        "resize size=22x14",
        "resize size=48x10 method=area",
        "convert type=f32 scale=0.5 | convert type=u8",
        "mean_stddev",
        "split",
    ];
    let mut random = Random::new(2);
    for seed in 0..12 {
        let text = (0..5).map(|_| random.pick(&steps)).collect::<Vec<_>>().join(" | ");
        let image = noise((34, 18), PixelFormat::RGB8, seed);
        let singly = text.split('|').fold(image.to(Device::Cpu).unwrap(), |image, step| {
            Pipeline::parse(step).unwrap().run(&image).unwrap()
        });
        let mut pipeline = Pipeline::parse(&text).unwrap();
        assert_eq!(pipeline.to_string(), text);
        for device in devices() {
            assert_same(&pipeline.run(&image.to(device).unwrap()).unwrap(), &singly, &text);
        }
    }
}

fn numbers(pipeline: &Pipeline, name: &str) -> Vec<f64> {
    match pipeline.result(name) {
        Some(Value::Scalars(scalars)) => scalars.read().unwrap(),
        other => panic!("{name} is {other:?}"),
    }
}

#[test]
fn other_outputs_are_named_results_and_serve_as_operands() {
    let text = "mean_stddev | split | mean_stddev mask=@channel1 | subtract other=@mean_2";
    let mut pipeline = Pipeline::parse(text).unwrap();
    let samples = [10.0, 1.0, 0.0, 20.0, 1.0, 3.0, 90.0, 0.0, 6.0];
    for device in devices() {
        let image = image_of((3, 1), PixelFormat::RGB8, &samples).to(device).unwrap();
        assert_eq!(values(&pipeline.run(&image).unwrap()), [0.0, 5.0, 75.0]);
        assert_eq!(numbers(&pipeline, "mean")[0], 40.0);
        assert_eq!(numbers(&pipeline, "@Mean_2"), [15.0]);
        let names: Vec<_> = pipeline.take_results().into_iter().map(|(name, _)| name).collect();
        assert_eq!(names, ["mean", "stddev", "channel1", "channel2", "mean_2", "stddev_2"]);
        assert!(pipeline.result("mean").is_none());
    }
    let error = pipeline.run(&noise((3, 1), PixelFormat::GRAY8, 1)).unwrap_err();
    assert_eq!(error.to_string(), "step 3: mean_stddev: its step gave no @channel1 for this image");
}

#[test]
fn further_inputs_are_bound_by_name() {
    for device in devices() {
        let pixel = |value| Image::full((1, 1), PixelFormat::GRAY8, device, value).unwrap();
        let mut pipeline =
            Pipeline::parse("add other=@Back | add other=@input | add other=4").unwrap();
        assert_eq!(pipeline.missing_inputs().collect::<Vec<_>>(), ["back"]);
        let error = pipeline.run(&pixel(1)).unwrap_err().to_string();
        assert_eq!(error, "step 1: add: @back is no earlier result, and no image is bound to it");
        let error = pipeline.bind("front", pixel(0)).unwrap_err().to_string();
        assert_eq!(error, "the pipeline has no input @front, only @back");

        assert!(pipeline.bind("back", pixel(10)).unwrap().is_none());
        assert_eq!(values(&pipeline.run(&pixel(1)).unwrap()), [16.0]);
        assert_eq!(values(&pipeline.bind("@back", pixel(20)).unwrap().unwrap()), [10.0]);
        assert_eq!(values(&pipeline.run(&pixel(1)).unwrap()), [26.0]);
    }
}

#[test]
fn a_step_remembers_frames_between_runs() {
    assert!(!Pipeline::parse("gray | mean_stddev").unwrap().needs_frames_in_order());
    for device in devices() {
        let mut pipeline = Pipeline::parse("running_average alpha=0.5").unwrap();
        assert!(pipeline.needs_frames_in_order());
        for (given, expected) in [(100, 100.0), (200, 150.0), (50, 100.0)] {
            let frame = Image::full((1, 1), PixelFormat::GRAY8, device, given).unwrap();
            assert_eq!(values(&pipeline.run(&frame).unwrap()), [expected]);
        }
    }
}

#[test]
fn safe_parsing_refuses_user_code() {
    let error = refusal("gray | KERNEL file=missing.cu");
    assert!(error.starts_with("step 2: kernel: this step runs CUDA"), "{error}");
}

#[test]
fn an_error_while_running_names_its_step() {
    let mut pipeline = Pipeline::parse("color to=nv12 | invert").unwrap();
    let error = pipeline.run(&noise((4, 4), PixelFormat::RGB8, 1)).unwrap_err().to_string();
    assert!(error.starts_with("step 2: invert: nv12 is subsampled"), "{error}");
}

#[test]
fn an_expression_needs_trust_and_joins_one_kernel() {
    let text = "resize size=64x36 | expression code='0.2126f*r + 0.7152f*g + 0.0722f*b' output=gray \
                | threshold value=100";
    assert!(refusal(text).contains("step 2: expression: this step runs CUDA"));
    let run = |device| {
        let image = noise((160, 90), PixelFormat::BGR8, 1).to(device).unwrap();
        // SAFETY: the expression is arithmetic on its own pixel.
        let mut pipeline = unsafe { Pipeline::parse_with_user_code(text) }.unwrap();
        let run = || assert_eq!(pipeline.run(&image).unwrap().format(), PixelFormat::GRAY8);
        assert_eq!(count_passes(run), 1);
    };
    rehearsing(|| run(Device::Cpu));
    lumat_core::testing::gpu().into_iter().for_each(run);
}

#[test]
#[cfg(unix)]
fn forks_work_whatever_other_threads_are_doing() {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use lumat_core::testing::{passes_in_child, passes_in_fork};

    let run = |size: (usize, usize)| {
        let text = "resize factor=0.7 method=cubic | gamma | color to=lab | gray | colormap";
        let picture = crate::sample_picture(size).unwrap();
        Pipeline::parse(text).unwrap().run(&picture).unwrap()
    };
    passes_in_child(&[("RAYON_NUM_THREADS", "3")], || {
        let (expected, is_done) = (run((640, 360)), &*Box::leak(Box::new(AtomicBool::new(false))));
        let (started, has_started) = std::sync::mpsc::channel();
        // Small images spend most of their time in the caches, and large ones in the pool.
        let busy = [(8, 8), (320, 240)].map(|size| {
            let started = started.clone();
            std::thread::spawn(move || {
                started.send(()).unwrap();
                while !is_done.load(Relaxed) {
                    run(size);
                }
            })
        });
        busy.iter().for_each(|_| has_started.recv().unwrap());
        for _ in 0..8 {
            passes_in_fork(|| assert_same(&run((640, 360)), &expected, "in a fork"));
        }
        is_done.store(true, Relaxed);
        busy.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_named_image_as_a_step_is_carried_on() {
    for device in devices() {
        let image = image_of((3, 1), PixelFormat::GRAY8, &[10.0, 20.0, 60.0]).to(device).unwrap();
        let text = "invert | mean_stddev | @INPUT | add other=@mean | draw_points points=0,0 ; 7,7 radius=0 color=1";
        let mut pipeline = Pipeline::parse(text).unwrap();
        assert_eq!(values(&pipeline.run(&image).unwrap()), [1.0, 245.0, 255.0]);
        assert!(
            pipeline
                .to_string()
                .contains("| @input | add other=@mean | draw_points points=0,0;7,7 ")
        );
    }
    assert!(refusal("mean_stddev | @mean").contains("step 2: @mean is not an image"));
    assert!(refusal("@input size=3").contains("takes no options"));
    assert!(refusal("draw_boxes boxes=@found").contains("no earlier step gives @found"));
}

#[test]
fn a_value_in_brackets_needs_no_quotes() {
    for value in ["[1 0; 0 1]", "[[1. 0.]\n [0. 1.]]", "[(1, 0), (0, 1)]", "(r+g)/2", "[1"] {
        let calls = parse(&format!("filter kernel={value} offset=1]|gray")).unwrap();
        assert_eq!(calls[0], call("filter", &[("kernel", value), ("offset", "1]")]));
        assert_eq!(parse(&calls[0].to_string()).unwrap(), calls[..1]);
    }
}

#[test]
fn scalars_are_drawn_as_one_record_of_each_frame() {
    let text = "min_max | draw_points points=@max_location radius=0";
    let mut pipeline = Pipeline::parse(text).unwrap();
    for device in devices() {
        for (frame, expected) in [([1., 9., 2.], [1., 255., 2.]), ([1., 2., 9.], [1., 2., 255.])] {
            let frame = image_of((3, 1), PixelFormat::GRAY8, &frame).to(device).unwrap();
            assert_eq!(values(&pipeline.run(&frame).unwrap()), expected);
        }
    }
}

#[test]
fn misplaced_results_are_explained() {
    for (text, message) in [
        ("good_features | draw_points points=corners", "a result is written @corners"),
        ("good_features | draw_points points=@corner", "records @corner, only @corners"),
        ("otsu_level | threshold value=@level", "`value` is an option, and takes numbers"),
    ] {
        assert!(refusal(text).contains(message), "{}", refusal(text));
    }
}
