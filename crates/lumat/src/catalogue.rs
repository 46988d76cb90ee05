//! A description of every operation that a [`Pipeline`](crate::Pipeline) can name.

use lumat_core::operation::{Declaration, doc_text};
pub use lumat_core::operation::{OptionInfo, OptionKind, Port, PortKind};
use lumat_core::{Result, invalid};

/// One operation.
#[derive(Clone, Copy, Debug)]
pub struct Entry(pub(crate) &'static Declaration);

impl Entry {
    /// For Lumat's own front ends.
    #[doc(hidden)]
    pub fn declaration(self) -> &'static Declaration {
        self.0
    }

    /// Its name in pipelines.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// What it does, in Markdown. The first paragraph is a summary.
    pub fn description(self) -> String {
        doc_text(self.0.doc)
    }

    /// Its options.
    pub fn options(self) -> &'static [OptionInfo] {
        self.0.options
    }

    /// Its inputs after the first image.
    pub fn operands(self) -> &'static [Port] {
        self.0.operands
    }

    /// What it gives.
    pub fn outputs(self) -> &'static [Port] {
        self.0.outputs
    }

    /// Whether it reads an image, besides its operands.
    #[doc(hidden)]
    pub fn reads_image(self) -> bool {
        self.0.reads_image
    }

    /// Whether its result depends on earlier frames.
    pub fn remembers_frames(self) -> bool {
        self.0.remembers_frames
    }

    /// Whether it runs the user's own CUDA.
    pub fn runs_user_code(self) -> bool {
        self.0.runs_user_code
    }
}

/// Every operation, in order of name.
pub fn entries() -> Vec<Entry> {
    let families = [
        lumat_imgproc::FAMILIES,
        lumat_depth::FAMILIES,
        lumat_upscale::FAMILIES,
        lumat_vision::FAMILIES,
    ]
    .concat();
    let mut entries: Vec<_> = families.into_iter().flatten().map(Entry).collect();
    entries.sort_by_key(|entry| entry.name());
    entries
}

/// The operation called `name`, in any letter case. The error suggests the nearest name.
pub fn find(name: &str) -> Result<Entry> {
    let (name, entries) = (canonical(name), entries());
    entries.iter().copied().find(|entry| entry.name() == name).ok_or_else(|| {
        match nearest(&name, entries.iter().map(|entry| entry.name())) {
            Some(nearest) => invalid!("there is no operation `{name}`; did you mean `{nearest}`?"),
            None => invalid!("there is no operation `{name}`; `lumat ops` lists them"),
        }
    })
}

/// A name as it is declared: in lower case, with `_` for `-`.
pub(crate) fn canonical(name: &str) -> String {
    name.to_lowercase().replace('-', "_")
}

/// The name that `typed` most resembles, if it resembles any.
pub(crate) fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const LEAST_LIKENESS: f64 = 0.75;
    let scored = names.map(|name| (strsim::jaro_winkler(typed, name), name));
    let best = scored.max_by(|left, right| left.0.total_cmp(&right.0));
    best.filter(|&(likeness, _)| likeness >= LEAST_LIKENESS).map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_unique_and_can_be_typed() {
        let entries = entries();
        assert!(entries.windows(2).all(|pair| pair[0].name() != pair[1].name()));
        for entry in entries {
            assert_eq!(find(&entry.name().to_uppercase()).unwrap().name(), entry.name());
            let options = entry.options().iter().map(|option| option.name);
            let keywords: Vec<_> =
                options.chain(entry.operands().iter().map(|it| it.name)).collect();
            for (index, &keyword) in keywords.iter().enumerate() {
                assert_eq!(canonical(keyword), keyword);
                assert!(!keywords[..index].contains(&keyword), "{} {keyword}", entry.name());
            }
        }
    }
}
