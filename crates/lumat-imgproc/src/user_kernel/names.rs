//! What a parameter's name says, whether it is written `src_step`, `nSrcStep` or `SRCSTEP`.

/// No longer name is made of known words alone.
const MAX_NAME_BYTES: usize = 64;

/// Which image a name is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Input,
    Output,
    /// The one with fewer channels, or else the output.
    Gray,
    /// The other one.
    Color,
}

/// What a pitch is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Bytes,
    /// What the image's parameter points at.
    Elements,
    Pixels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quantity {
    Width,
    Height,
    Channels,
    Area,
    Pitch(Unit),
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Of(Side),
    Is(Quantity),
    In(Unit),
    Row,
    Filler,
}

const VOCABULARY: [(Word, &str); 14] = [
    (Word::Is(Quantity::Width), "width cols columns w nx"),
    (Word::Is(Quantity::Height), "height rows h ny"),
    (Word::Is(Quantity::Channels), "channels cn"),
    (Word::Is(Quantity::Pitch(Unit::Bytes)), "step pitch"),
    (Word::Is(Quantity::Pitch(Unit::Elements)), "stride"),
    (Word::In(Unit::Bytes), "bytes inbytes"),
    (Word::In(Unit::Elements), "elements elems inelements"),
    (Word::In(Unit::Pixels), "pixels inpixels"),
    (Word::Of(Side::Input), "src source input in"),
    (Word::Of(Side::Output), "dst dest destination target output out result"),
    (Word::Of(Side::Gray), "gray grey"),
    (Word::Of(Side::Color), "color colour rgb bgr rgba bgra"),
    (Word::Row, "row line"),
    (Word::Filler, "image img frame num n total count per data ptr"),
];

/// The words that `text` is made of, if it is made of known ones alone.
fn words(text: &str) -> Option<Vec<Word>> {
    if text.is_empty() {
        return Some(Vec::new());
    }
    let mut known =
        VOCABULARY.iter().flat_map(|&(word, all)| all.split(' ').map(move |it| (word, it)));
    known.find_map(|(word, spelling)| {
        let mut rest = words(text.strip_prefix(spelling)?)?;
        rest.insert(0, word);
        Some(rest)
    })
}

fn squeezed(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

fn side_among(words: &[Word]) -> Option<Side> {
    words.iter().find_map(|word| if let Word::Of(side) = word { Some(*side) } else { None })
}

/// The side that an image's name, such as `d_out`, says it is on.
pub(super) fn side_of_image(name: &str) -> Option<Side> {
    let mut parts = name.split('_').filter(|part| part.len() <= MAX_NAME_BYTES);
    parts.find_map(|part| side_among(&words(&squeezed(part))?))
}

/// What an integer's name asks for. A name with an unknown word, such as `kernelWidth`, asks for
/// nothing, unless that word is the name of one of `images`.
pub(super) fn meaning(name: &str, images: &[(Side, &str)]) -> Option<(Quantity, Option<Side>)> {
    let name = Some(squeezed(name)).filter(|name| name.len() <= MAX_NAME_BYTES)?;
    let after_image =
        images.iter().filter(|(_, image)| !image.is_empty()).find_map(|(side, image)| {
            let image = squeezed(image);
            let rest = name.strip_prefix(&image).or_else(|| name.strip_suffix(&image))?;
            Some((quantity(&words(rest)?)?, Some(*side)))
        });
    after_image.or_else(|| {
        let words = words(&name)?;
        Some((quantity(&words)?, side_among(&words)))
    })
}

fn quantity(words: &[Word]) -> Option<Quantity> {
    // The last one counts, since `widthStep` is a step.
    let named =
        words.iter().rev().find_map(|word| if let Word::Is(it) = word { Some(*it) } else { None });
    let unit = words.iter().find_map(|word| if let Word::In(it) = word { Some(*it) } else { None });
    let is_of_row = words.contains(&Word::Row);
    match (named, unit) {
        (Some(Quantity::Pitch(_)), Some(unit)) => Some(Quantity::Pitch(unit)),
        (Some(named), None | Some(Unit::Pixels)) => Some(named),
        (None, Some(unit)) if is_of_row => Some(Quantity::Pitch(unit)),
        (None, Some(Unit::Pixels)) => Some(Quantity::Area),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Quantity::*;
    use super::Side::*;
    use super::*;

    #[test]
    fn names_are_read_as_people_write_them() {
        let (bytes, elements) = (Pitch(Unit::Bytes), Pitch(Unit::Elements));
        let cases = [
            ("width W cols numCols image_width IMGWIDTH nx widthInPixels", Some((Width, None))),
            ("height h rows nrows frameHeight", Some((Height, None))),
            ("src_w inWidth sourceCols left_width", Some((Width, Some(Input)))),
            ("dstH out_rows HEIGHT_OUT", Some((Height, Some(Output)))),
            (
                "step PITCH widthStep rowStep strideBytes pitchInBytes bytesPerRow",
                Some((bytes, None)),
            ),
            ("nSrcStep in_pitch inputstep step_in stepLeft", Some((bytes, Some(Input)))),
            ("dst_stride outRowStride", Some((elements, Some(Output)))),
            ("grayWidthStep", Some((bytes, Some(Gray)))),
            ("nChannels cn", Some((Channels, None))),
            ("numPixels total_pixels", Some((Area, None))),
            ("kernelWidth timeStep n size threshold left bytes", None),
        ];
        for (names, expected) in cases {
            for name in names.split(' ') {
                assert_eq!(meaning(name, &[(Input, "left"), (Output, "")]), expected, "{name}");
            }
        }
        assert_eq!(meaning(&"in".repeat(100_000), &[]), None);
    }
}
