//! Finding the values of calibration files by name, whatever their letter case and punctuation.

use std::path::Path;

use lumat_core::{Error, Matrix, Result, Size, files, unreadable};

use super::syntax::{self, Pair};

const MAX_FILE_MEBIBYTES: u64 = 4;

/// One value of a file.
pub(super) struct Entry {
    /// Its key's letters and digits in lower case, less the `data` under which a matrix has its own.
    name: String,
    key: String,
    value: String,
}

pub(super) fn read_entries(path: &Path) -> Result<Vec<Entry>> {
    let bytes = files::read_whole(path, MAX_FILE_MEBIBYTES, "a calibration")?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    if text.trim().is_empty() {
        return Err(unreadable!("the file is empty"));
    } else if text.contains('\0') {
        return Err(unreadable!(
            "it is not text; a calibration is YAML, JSON, XML or lines of text"
        ));
    }
    let entry = |Pair { mut key, value }| {
        if let Some((outer, last)) = key.rsplit_once('.')
            && last.eq_ignore_ascii_case("data")
        {
            key.truncate(outer.len());
        }
        Entry { name: plain(&key), key, value }
    };
    Ok(syntax::parse(&text)?.into_iter().map(entry).collect())
}

/// `LEFT.K`, `left_k` and `leftK` are one name.
pub(super) fn plain(key: &str) -> String {
    key.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Entry {
    pub(super) fn text(&self) -> &str {
        self.value.trim_matches('"')
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        let is_gap = |letter: char| letter.is_whitespace() || ",;[]()".contains(letter);
        self.text().split(is_gap).filter(|word| !word.is_empty())
    }

    /// An error about this value.
    pub(super) fn blame(&self, error: Error) -> Error {
        error.context(format_args!("`{}`", self.key))
    }

    pub(super) fn numbers(&self) -> Result<Vec<f64>> {
        let number = |word: &str| {
            if word.starts_with("!!") {
                return Err(
                    self.blame(unreadable!("its numbers are not text; save it without base64"))
                );
            }
            let number = word.parse().ok().filter(|it: &f64| it.is_finite());
            number.ok_or_else(|| self.blame(unreadable!("`{word:.40}` is not a finite number")))
        };
        self.words().map(number).collect()
    }

    pub(super) fn array<const COUNT: usize>(&self) -> Result<[f64; COUNT]> {
        self.numbers()?.try_into().map_err(|found: Vec<_>| {
            let hint =
                if found.len() > COUNT { "; decimals take a point, not a comma" } else { "" };
            let hint = if self.value.contains(',') { hint } else { "" };
            self.blame(unreadable!("it has {} number(s), and needs {COUNT}{hint}", found.len()))
        })
    }

    pub(super) fn number(&self) -> Result<f64> {
        self.array().map(|[number]| number)
    }

    pub(super) fn counts<const COUNT: usize>(&self) -> Result<[u32; COUNT]> {
        let numbers = self.array::<COUNT>()?;
        match numbers.iter().find(|&&it| it < 1.0 || f64::from(it as u32) != it) {
            Some(odd) => Err(self.blame(unreadable!("{odd} is not a positive whole number"))),
            None => Ok(numbers.map(|it| it as u32)),
        }
    }

    pub(super) fn size(&self) -> Result<Size> {
        self.counts().map(|[width, height]| Size::new(width as usize, height as usize))
    }

    /// All its numbers as one row.
    pub(super) fn list(&self) -> Result<Matrix> {
        Matrix::new(1, self.numbers()?).map_err(|error| self.blame(error))
    }

    fn agrees_with(&self, other: &Self) -> bool {
        match (self.numbers(), other.numbers()) {
            (Ok(first), Ok(second)) => first == second,
            _ => self.text().eq_ignore_ascii_case(other.text()),
        }
    }
}

/// The values of one or more files. Methods take the names that a value may have, the usual one first.
#[derive(Clone, Copy)]
pub(super) struct Keys<'a>(pub &'a [Vec<Entry>]);

impl<'a> Keys<'a> {
    /// The values whose keys start with `prefix`.
    pub(super) fn all_under(self, prefix: &str) -> impl Iterator<Item = &'a Entry> {
        let prefix = plain(prefix);
        self.0.iter().flatten().filter(move |entry| entry.name.starts_with(&prefix))
    }

    pub(super) fn all(self, names: &[impl AsRef<str>]) -> impl Iterator<Item = &'a Entry> {
        let names: Vec<_> = names.iter().map(|name| plain(name.as_ref())).collect();
        self.0.iter().flatten().filter(move |entry| names.contains(&entry.name))
    }

    pub(super) fn has(self, names: &[impl AsRef<str>]) -> bool {
        self.all(names).next().is_some()
    }

    /// Refuses a value that is given twice, unless both agree.
    pub(super) fn find(self, names: &[impl AsRef<str>]) -> Result<Option<&'a Entry>> {
        let mut entries = self.all(names);
        let Some(first) = entries.next() else { return Ok(None) };
        match entries.find(|other| !first.agrees_with(other)) {
            None => Ok(Some(first)),
            Some(other) if other.key == first.key => {
                Err(unreadable!("`{}` is given twice, with different values; keep one", first.key))
            }
            Some(other) => Err(unreadable!(
                "`{}` and `{}` mean the same, and have different values; keep one",
                first.key,
                other.key
            )),
        }
    }

    /// `what` describes the value, for when it is missing.
    pub(super) fn require(self, names: &[impl AsRef<str>], what: &str) -> Result<&'a Entry> {
        self.find(names)?.ok_or_else(|| {
            let name = names[0].as_ref();
            unreadable!("`{name}`, {what}, is missing; add it, or also give the file that has it")
        })
    }

    /// The image size, in any of the ways that files state it.
    pub(super) fn size(self) -> Result<Option<Size>> {
        self.size_under(&["image_size", "img_size", "size", "resolution"], ["width", "height"])
    }

    /// Like [`size`](Self::size), where `Height` is something else.
    pub(super) fn prefixed_size(self) -> Result<Option<Size>> {
        self.size_under(&["image_size"], ["image_width", "image_height"])
    }

    fn size_under(self, whole: &[&str], [width, height]: [&str; 2]) -> Result<Option<Size>> {
        let widths = ["image_width", "camera_width", "left_width", width];
        let heights = ["image_height", "camera_height", "left_height", height];
        if !self.has(&widths) {
            return self.find(whole)?.map(Entry::size).transpose();
        }
        let [width] = self.require(&widths, "the image's width")?.counts()?;
        let [height] = self.require(&heights, "the image's height")?.counts()?;
        Ok(Some(Size::new(width as usize, height as usize)))
    }
}
