//! The printout of `rs-enumerate-devices -c`, as keys and values.
//!
//! `Depth.848x480.Fx` is a value of a mode, `Depth.mode` lists one, and `Depth to Color.Rotation
//! Matrix` is a value of a pose.

use super::syntax::Pair;

const INTRINSIC: &str = "intrinsic of";
const EXTRINSIC: &str = "extrinsic from";

fn starts_with(line: &str, words: &str) -> bool {
    line.trim_start().get(..words.len()).is_some_and(|it| it.eq_ignore_ascii_case(words))
}

pub(super) fn is_printout(text: &str) -> bool {
    text.lines().any(|line| starts_with(line, INTRINSIC))
}

pub(super) fn pairs(text: &str) -> Vec<Pair> {
    let (mut pairs, mut section) = (Vec::<Pair>::new(), None);
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let parts: Vec<_> = line.splitn(5, ['"', '“', '”']).collect();
        // A long name is no stream's, and would be repeated for each value.
        let is_stream = |name: &str| name.len() <= 16;
        match parts[..] {
            [_, stream, rest] if starts_with(line, INTRINSIC) && is_stream(stream) => {
                let size =
                    rest.split([' ', '/']).find_map(|word| word.parse::<lumat_core::Size>().ok());
                section = size.map(|size| format!("{stream}.{size}"));
                pairs.extend(size.map(|size| Pair {
                    key: format!("{stream}.mode"),
                    value: format!("{} {}", size.width, size.height),
                }));
            }
            [_, from, _, to, _]
                if starts_with(line, EXTRINSIC) && is_stream(from) && is_stream(to) =>
            {
                section = Some(format!("{from} to {to}"));
            }
            [_] => match (&section, line.split_once(':'), pairs.last_mut()) {
                (Some(section), Some((key, value)), _) => {
                    pairs
                        .push(Pair { key: format!("{section}.{key}"), value: value.trim().into() });
                }
                (Some(_), None, Some(last)) if is_numbers(line) => {
                    last.value.extend([" ", line]);
                }
                _ => section = None,
            },
            _ => section = None,
        }
    }
    pairs
}

fn is_numbers(line: &str) -> bool {
    line.split_whitespace().all(|word| word.parse::<f64>().is_ok())
}
