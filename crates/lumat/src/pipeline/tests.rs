use lumat_core::testing::{Random, assert_same, count_passes, devices, noise};
use lumat_core::{Device, PixelFormat};

use super::text::{Call, parse};
use super::*;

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
