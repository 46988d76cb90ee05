//! Sorting Python's arguments into an operation's inputs, options and targets.

use lumat::catalogue::Entry;
use lumat_core::operation::Setting;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use smallvec::SmallVec;

use super::Object;
use crate::arguments::{self, in_keyword};
use crate::error::raise;

pub(crate) type Settings = SmallVec<[(&'static str, String); 4]>;

/// The arguments of one call, sorted by what they are for.
#[derive(Default)]
pub(super) struct Call<'py> {
    /// The image, which is absent if the operation reads none, and then the operands.
    pub(super) inputs: SmallVec<[Option<Object<'py>>; 4]>,
    pub(super) settings: Settings,
    pub(super) out: Option<Object<'py>>,
    pub(super) mask: Option<Object<'py>>,
}

impl<'py> Call<'py> {
    pub(super) fn new(
        entry: Entry,
        positional: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        let (name, ports) = (entry.name(), entry.operands());
        let unread = usize::from(!entry.reads_image());
        if unread + positional.len() > 1 + ports.len() {
            raise!(
                PyTypeError,
                "{name}() takes {} input(s) by position ({}); give options by keyword",
                1 + ports.len() - unread,
                Vec::from_iter(
                    ["image"].into_iter().chain(ports.iter().map(|it| it.name)).skip(unread)
                )
                .join(", ")
            );
        }
        let mut call = Self { inputs: positional.iter().map(Some).collect(), ..Self::default() };
        call.inputs.insert_many(0, (0..unread).map(|_| None));
        call.inputs.resize(1 + ports.len(), None);
        for (key, value) in keywords.into_iter().flatten() {
            let keyword = key.cast::<PyString>()?.to_cow()?;
            let mut inputs = ["image"].into_iter().chain(ports.iter().map(|port| port.name));
            let place = match (
                inputs.position(|input| input == keyword).filter(|&it| it >= unread),
                keyword.as_ref(),
            ) {
                (Some(index), _) => &mut call.inputs[index],
                (_, "out") => &mut call.out,
                (_, "mask") => &mut call.mask,
                _ => {
                    call.settings.extend(setting(entry, &keyword, &value)?);
                    continue;
                }
            };
            if place.replace(value).is_some() {
                raise!(PyTypeError, "{name}() got two values for `{keyword}`");
            }
        }
        for given in call.inputs.iter_mut().chain([&mut call.out, &mut call.mask]) {
            given.take_if(|value| value.is_none());
        }
        Ok(call)
    }
}

/// An option as text. `None` leaves its default.
fn setting(
    entry: Entry,
    keyword: &str,
    value: &Object<'_>,
) -> PyResult<Option<(&'static str, String)>> {
    let Some(option) = entry.options().iter().find(|option| option.name == keyword) else {
        let names: Vec<_> = entry.options().iter().map(|option| option.name).collect();
        raise!(
            PyTypeError,
            "{}() has no keyword `{keyword}`; its options are {names:?}",
            entry.name()
        );
    };
    let text = (!value.is_none()).then(|| arguments::option_text(option.kind, value)).transpose();
    Ok(text
        .map_err(|error| in_keyword(value.py(), entry.name(), keyword, error))?
        .map(|text| (option.name, text)))
}

pub(crate) fn borrowed(settings: &Settings) -> SmallVec<[Setting<'_>; 4]> {
    settings.iter().map(|(name, text)| (*name, text.as_str())).collect()
}

pub(crate) fn settings_of(entry: Entry, options: &Bound<'_, PyDict>) -> PyResult<Settings> {
    let settings = options
        .iter()
        .map(|(key, value)| setting(entry, &key.cast::<PyString>()?.to_cow()?, &value));
    settings.filter_map(Result::transpose).collect()
}
