//! What the names in an expression mean, and the CUDA that says so.

use std::fmt::Write;

use lumat_core::{Color, PixelFormat, Result, ensure, invalid};

use super::text::Text;

/// The names that `Formula::at` has from `lumat::Place`.
pub(super) const PLACE_NAMES: [&str; 4] = ["x", "y", "width", "height"];
/// Those that make one expression stand for each channel in turn.
pub(super) const CHANNEL_NAMES: [&str; 3] = ["v", "v2", "c"];

/// The channels' names in storage order. Capitals keep them apart from `v`, `x`, `y` and `a`.
fn channels_of(color: Color) -> &'static [&'static str] {
    match color {
        Color::GrayAlpha => &["p[0]", "a"],
        Color::Rgb => &["r", "g", "b"],
        Color::Bgr => &["b", "g", "r"],
        Color::Rgba => &["r", "g", "b", "a"],
        Color::Bgra => &["b", "g", "r", "a"],
        Color::Hsv => &["H", "S", "V"],
        Color::Hls => &["H", "L", "S"],
        Color::Lab => &["L", "A", "B"],
        Color::Luv => &["L", "U", "V"],
        Color::Xyz => &["X", "Y", "Z"],
        Color::YCrCb => &["Y", "Cr", "Cb"],
        Color::Yuv | Color::Yuv444 => &["Y", "U", "V"],
        _ => &[],
    }
}

/// For a name that reads an image: what it is without the `2` of the second image, and that `2`.
fn image_name(name: &str) -> Option<(&str, &str)> {
    let (stem, suffix) = name.split_at(name.strip_suffix('2').unwrap_or(name).len());
    let is_known = matches!(
        stem,
        "p" | "v"
            | "r"
            | "g"
            | "b"
            | "a"
            | "H"
            | "S"
            | "V"
            | "L"
            | "A"
            | "B"
            | "U"
            | "X"
            | "Y"
            | "Z"
            | "Cr"
            | "Cb"
    );
    is_known.then_some((stem, suffix))
}

pub(super) fn is_reserved(name: &str) -> bool {
    name == "c" || PLACE_NAMES.contains(&name) || image_name(name).is_some()
}

/// What an expression is applied to.
pub(super) struct Scope<'a> {
    pub(super) text: &'a Text,
    pub(super) values: &'a [(String, f64)],
    pub(super) image: PixelFormat,
    pub(super) other: Option<PixelFormat>,
    pub(super) output: PixelFormat,
}

impl Scope<'_> {
    /// The `Formula` of `expression.cu`. It is no template, so that errors come without a trail of
    /// instantiations.
    pub(super) fn formula(&self) -> Result<String> {
        let mut source = String::with_capacity(512 + self.text.line.len());
        source +=
            "struct Formula : lumat::ExpressionNames {\nstatic LUMAT_INLINE lumat::Pixel<lumat::";
        let (result, count) = (self.output.sample().name(), self.text.count);
        let real = self.image.sample().exact_float().name();
        _ = write!(
            source,
            "{result}, {count}> at(lumat::Place _place, const int c, const lumat::{real}* _values"
        );
        for (name, format) in [("p", Some(self.image)), ("p2", self.other)] {
            let Some(format) = format else { continue };
            let (real, channels) = (format.sample().exact_float().name(), format.channels());
            _ = write!(source, ", const lumat::Channels<lumat::{real}, {channels}> {name}");
        }
        source += ") {\n";
        for (name, index) in &self.text.names {
            self.declare(name, *index, &mut source)?;
        }
        source.extend(["return lumat::results<lumat::", result, ">(\n#line 1 \"expression\"\n"]);
        source.extend([&self.text.line, " );\n}\n};"]);
        Ok(source)
    }

    /// Leaves names that are not ours, such as those of functions, to the compiler.
    fn declare(&self, name: &str, index: Option<usize>, source: &mut String) -> Result<()> {
        if PLACE_NAMES.contains(&name) {
            source.extend(["const float ", name, " = _place.", name, ";\n"]);
        } else if let Some(slot) = self.values.iter().position(|(given, _)| given == name) {
            source.extend(["const auto ", name, " = _values[", digit(slot), "];\n"]);
        } else if name == "c" {
            ensure!(self.text.count == 1, "`c` goes with one expression for all channels");
        } else if let Some((stem, suffix)) = image_name(name) {
            let format = if suffix.is_empty() { Some(self.image) } else { self.other };
            let format =
                format.ok_or_else(|| invalid!("`{name}` needs a second image, `other`"))?;
            if let Some(channel) = self.channel(stem, suffix, index, format)? {
                source.extend(["const auto ", name, " = p", suffix, "[", channel, "];\n"]);
            }
        }
        Ok(())
    }

    /// The index into its pixel that a name stands for, unless it is the pixel itself.
    fn channel(
        &self,
        stem: &str,
        suffix: &str,
        index: Option<usize>,
        format: PixelFormat,
    ) -> Result<Option<&'static str>> {
        let names = channels_of(format.color());
        let refuse = |trouble: &str| {
            let named = names.iter().filter(|name| image_name(name).is_some());
            let named: String = named.map(|name| format!("{name}{suffix}, ")).collect();
            let last = format.channels() - 1;
            let all = if last == 0 {
                format!("v{suffix}")
            } else {
                format!("p{suffix}[0] to p{suffix}[{last}]")
            };
            Err(invalid!("{trouble}; {format} has {named}{all}"))
        };
        match (stem, index) {
            ("p", Some(index)) if index >= format.channels() => {
                refuse(&format!("there is no `p{suffix}[{index}]`"))
            }
            ("p", _) => Ok(None),
            ("v", _) if format.channels() == 1 => Ok(Some("0")),
            ("v", _) if self.text.count == 1 && format.channels() == self.output.channels() => {
                Ok(Some("c"))
            }
            ("v", _) => refuse(&format!(
                "`v{suffix}` is each channel in turn, so it needs one expression, and a result with \
                 as many channels"
            )),
            _ => match names.iter().position(|&name| name == stem) {
                Some(channel) => Ok(Some(digit(channel))),
                None => refuse(&format!("there is no `{stem}{suffix}`")),
            },
        }
    }
}

fn digit(number: usize) -> &'static str {
    &"0123456789"[number..=number]
}
