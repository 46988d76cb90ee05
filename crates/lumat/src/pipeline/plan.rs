//! Giving the names in pipeline text their meaning: operations, options, operands and results.

use lumat_core::operation::{OptionKind, Port, PortKind, Setting, Step};
use lumat_core::{Error, Matrix, PerChannel, Records, Result, ensure, invalid};

use super::text::Call;
use crate::catalogue::{Entry, canonical, find, nearest};

/// `@input` is the image that the pipeline is run on.
const INPUT_NAME: &str = "input";

/// Where an operand comes from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Constant(PerChannel),
    /// An index into [`Plan::lists`].
    List(usize),
    /// The scalars at this index into [`Plan::results`], as one record.
    Row(usize),
    Input,
    /// An index into [`Plan::input_names`].
    Bound(usize),
    /// An index into [`Plan::results`].
    Result(usize),
}

pub(super) enum Action {
    Run(PlannedStep),
    /// `@name` as a step: go on from that image.
    Take(Source),
}

pub(super) struct PlannedStep {
    pub(super) entry: Entry,
    pub(super) step: Step,
    pub(super) operands: Vec<Source>,
    /// For each output, its index in [`Plan::results`], or none for the image that is carried on.
    pub(super) outputs: Vec<Option<usize>>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) calls: Vec<Call>,
    /// One for each call.
    pub(super) actions: Vec<Action>,
    /// The records that the text spells out.
    pub(super) lists: Vec<Records>,
    pub(super) input_names: Vec<String>,
    pub(super) results: Vec<(String, PortKind)>,
}

impl Plan {
    pub(super) fn new(calls: Vec<Call>, allows_user_code: bool) -> Result<Self> {
        let mut plan = Self::default();
        for (index, call) in calls.iter().enumerate() {
            let action = plan.action(call, allows_user_code);
            plan.actions.push(action.map_err(|error| at_step(index, error))?);
        }
        Ok(Self { calls, ..plan })
    }

    fn action(&mut self, call: &Call, allows_user_code: bool) -> Result<Action> {
        if call.name.starts_with('@') {
            ensure!(call.settings.is_empty(), "{} takes no options; put `|` after it", call.name);
            return self.source(PortKind::Image, &call.name).map(Action::Take);
        }
        let entry = find(&call.name)?;
        let step = self.step(call, entry, allows_user_code);
        step.map(Action::Run).map_err(|error| error.context(entry.name()))
    }

    fn step(&mut self, call: &Call, entry: Entry, allows_user_code: bool) -> Result<PlannedStep> {
        ensure!(
            allows_user_code || !entry.runs_user_code(),
            "this step runs CUDA that nothing can check; if you trust the text, use \
             `Pipeline::parse_with_user_code`"
        );
        check_keywords(call, entry)?;
        let is_operand = |name: &str| entry.operands().iter().any(|port| port.name == name);
        let (operands, options): (Vec<_>, Vec<_>) = (call.settings.iter())
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .partition(|(name, _)| is_operand(name));
        let operands = self.operands(entry.operands(), &operands)?;
        check_no_names(entry, &options)?;
        let step = (entry.0.build)(&options)?;
        let carried = entry.outputs().iter().position(|port| port.kind == PortKind::Image);
        let outputs = (entry.outputs().iter().enumerate())
            .map(|(index, port)| {
                (Some(index) != carried).then(|| self.add_result(port)).transpose()
            })
            .collect::<Result<_>>()?;
        Ok(PlannedStep { entry, step, operands, outputs })
    }

    fn operands(&mut self, ports: &[Port], given: &[Setting<'_>]) -> Result<Vec<Source>> {
        let mut sources = Vec::new();
        for port in ports {
            let name = port.name;
            let Some((_, text)) = given.iter().find(|setting| setting.0 == name) else {
                let (what, or_numbers) = match port.kind {
                    PortKind::Records => ("records", " or numbers"),
                    PortKind::Operand => ("an image", " or numbers"),
                    PortKind::Descriptors => ("descriptors", ""),
                    _ => ("an image", ""),
                };
                ensure!(
                    port.optional && sources.len() == given.len(),
                    "`{name}` is missing; give it {what}, as in {name}=@NAME{or_numbers}"
                );
                break;
            };
            sources.push(self.source(port.kind, text).map_err(|error| error.context(name))?);
        }
        Ok(sources)
    }

    fn source(&mut self, wanted: PortKind, text: &str) -> Result<Source> {
        if wanted == PortKind::Records {
            return self.records(text);
        }
        let takes_numbers = wanted == PortKind::Operand;
        let Some(name) = text.strip_prefix('@').map(canonical) else {
            ensure!(takes_numbers, "`{text}` is not an image's name; write @NAME");
            let hint = |error| invalid!("{error}; an image is written @NAME");
            return text.parse().map(Source::Constant).map_err(hint);
        };
        ensure!(
            !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_'),
            "`{text}` is not a name; after the @ come letters, digits and `_`"
        );
        if name == INPUT_NAME {
            return Ok(Source::Input);
        }
        if let Some(index) = self.result_index(&name) {
            let kind = self.results[index].1;
            ensure!(
                [PortKind::Image, wanted].contains(&kind)
                    || (kind == PortKind::Scalars && takes_numbers),
                "@{name} is not an image"
            );
            return Ok(Source::Result(index));
        }
        let index = self.input_names.iter().position(|known| *known == name);
        Ok(Source::Bound(index.unwrap_or_else(|| {
            self.input_names.push(name);
            self.input_names.len() - 1
        })))
    }

    fn records(&mut self, text: &str) -> Result<Source> {
        let Some(name) = text.strip_prefix('@').map(canonical) else {
            ensure!(self.result_index(&canonical(text)).is_none(), "a result is written @{text}");
            self.lists.push(Records::try_from(&text.parse::<Matrix>()?)?);
            return Ok(Source::List(self.lists.len() - 1));
        };
        let is_list = |&index: &usize| self.results[index].1 == PortKind::Records;
        let source = |index: usize| match self.results[index].1 {
            PortKind::Records => Some(Source::Result(index)),
            PortKind::Scalars => Some(Source::Row(index)),
            _ => None,
        };
        self.result_index(&name).and_then(source).ok_or_else(|| {
            let lists = (0..self.results.len()).filter(is_list).map(|it| &*self.results[it].0);
            match lists.collect::<Vec<_>>().join(", @").as_str() {
                "" => invalid!("no earlier step gives @{name}, nor any other records"),
                names => invalid!("no earlier step gives the records @{name}, only @{names}"),
            }
        })
    }

    /// Names a result after its port. The second of a name is `name_2`, and so on.
    fn add_result(&mut self, port: &Port) -> Result<usize> {
        let (mut name, mut count) = (port.name.to_owned(), 1);
        while self.result_index(&name).is_some() {
            count += 1;
            name = format!("{}_{count}", port.name);
        }
        ensure!(
            !self.input_names.contains(&name),
            "it gives @{name}, which is used before it exists; move this step ahead of that use"
        );
        self.results.push((name, port.kind));
        Ok(self.results.len() - 1)
    }

    pub(super) fn result_index(&self, name: &str) -> Option<usize> {
        self.results.iter().position(|(known, _)| known == name)
    }
}

fn check_keywords(call: &Call, entry: Entry) -> Result<()> {
    let operands = entry.operands().iter().map(|port| port.name);
    let known: Vec<_> = operands.chain(entry.options().iter().map(|option| option.name)).collect();
    for (index, (name, _)) in call.settings.iter().enumerate() {
        if !known.contains(&name.as_str()) {
            let remedy = match nearest(name, known.iter().copied()) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None if known.is_empty() => "it takes none".into(),
                None => format!("there are: {}", known.join(", ")),
            };
            return Err(invalid!("there is no option `{name}`; {remedy}"));
        }
        let is_repeated = call.settings[..index].iter().any(|(earlier, _)| earlier == name);
        ensure!(!is_repeated, "`{name}` is given twice; keep one");
    }
    Ok(())
}

/// Options are fixed before any image is seen, so a result cannot be one.
fn check_no_names(entry: Entry, settings: &[Setting<'_>]) -> Result<()> {
    use OptionKind::{Integer, Matrix, Number, PerChannel, Size, WindowSize};
    for (name, value) in settings.iter().filter(|(_, value)| value.starts_with('@')) {
        let kind = entry.options().iter().find(|it| it.name == *name).map(|it| it.kind);
        ensure!(
            !matches!(kind, Some(Integer | Matrix | Number | PerChannel | Size | WindowSize)),
            "`{name}` is an option, and takes numbers; only an input, such as `other` of \
             `compare`, can be {value}"
        );
    }
    Ok(())
}

/// Puts the step's number, counted from 1, in front of an error.
pub(super) fn at_step(index: usize, error: Error) -> Error {
    error.context(format_args!("step {}", index + 1))
}
