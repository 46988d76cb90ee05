//! YAML, XML and lines of `key=value`, all read as one flat list of keys and values.

use std::collections::HashMap;
use std::ops::Range;

use lumat_core::{Result, unreadable};
use xmlparser::{ElementEnd, Token, Tokenizer};
use yaml_rust2::parser::{Event, Parser};

use super::{enumeration, pasted};

const MAX_DEPTH: usize = 32;
/// What a file may grow to, as YAML's aliases and nested keys are spelled out.
const MAX_BYTES: usize = 32 << 20;

/// A value of a file.
#[derive(Clone)]
pub(super) struct Pair {
    /// With the keys that it lies under, as in `cam0.intrinsics`.
    pub(super) key: String,
    /// A list, however nested, is its items with spaces between them.
    pub(super) value: String,
}

#[derive(Default)]
struct Pairs {
    list: Vec<Pair>,
    bytes: usize,
}

impl Pairs {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes + size_of::<Pair>();
        match self.bytes <= MAX_BYTES {
            true => Ok(()),
            false => Err(unreadable!(
                "its keys and aliases expand to over {} MiB; keep only the calibration in it",
                MAX_BYTES >> 20
            )),
        }
    }

    fn add(&mut self, key: &str, value: &str) -> Result<()> {
        self.spend(key.len() + value.len())?;
        if !value.trim().is_empty() {
            self.list.push(Pair { key: key.into(), value: value.trim().into() });
        }
        Ok(())
    }
}

fn check_depth(depth: usize) -> Result<()> {
    match depth <= MAX_DEPTH {
        true => Ok(()),
        false => Err(unreadable!("it nests over {MAX_DEPTH} levels deep, as no calibration does")),
    }
}

fn nested(outer: &str, key: &str) -> String {
    if outer.is_empty() { key.into() } else { format!("{outer}.{key}") }
}

pub(super) fn parse(text: &str) -> Result<Vec<Pair>> {
    let tab_hint = if text.contains("\n\t") { "; indent with spaces, not tabs" } else { "" };
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace(['\t', '\u{a0}'], " ");
    let is_assignment = |line: &str| {
        let key = line.split_once('=').map(|(key, _)| key.trim());
        key.is_some_and(|key| !key.is_empty() && key.chars().all(char::is_alphanumeric))
    };
    let mut pairs = Pairs::default();
    if enumeration::is_printout(&text) {
        for Pair { key, value } in enumeration::pairs(&text) {
            pairs.add(&key, &value)?;
        }
    } else if let Some(text) = pasted::as_yaml(&text) {
        yaml(&text, &mut pairs)?;
    } else if text.trim_start().starts_with('<') {
        xml(&text, &mut pairs)?;
    } else if text.lines().any(is_assignment) || !text.contains(['[', '{']) && !text.contains("- ")
    {
        // Middlebury and KITTI. YAML cannot hold a matrix without a list.
        for line in text.lines().filter_map(|line| line.split('#').next()) {
            line.split_once(['=', ':'])
                .map_or(Ok(()), |(key, value)| pairs.add(key.trim(), value))?;
        }
    } else {
        yaml(&text, &mut pairs).map_err(|error| unreadable!("{error}{tab_hint}"))?;
    }
    Ok(pairs.list)
}

fn xml(text: &str, pairs: &mut Pairs) -> Result<()> {
    // The name, key and text of each open element. The root has no part in keys.
    let mut open: Vec<(&str, String, String)> = Vec::new();
    for token in Tokenizer::from(text.trim_start()) {
        match token.map_err(|error| unreadable!("damaged XML: {error}"))? {
            Token::ElementStart { local, .. } => {
                check_depth(open.len())?;
                let key = open.last().map(|outer| nested(&outer.1, &local)).unwrap_or_default();
                pairs.spend(key.len())?;
                open.push((local.as_str(), key, String::new()));
            }
            Token::Text { text } | Token::Cdata { text, .. } => {
                open.last_mut().into_iter().for_each(|element| element.2.push_str(&text));
            }
            Token::ElementEnd { end: ElementEnd::Empty, .. } => drop(open.pop()),
            Token::ElementEnd { end: ElementEnd::Close(_, closed), .. } => {
                let (name, key, value) = open.pop().unwrap_or_default();
                if name != closed.as_str() {
                    return Err(unreadable!("damaged XML: <{name}> ends with </{closed}>"));
                }
                pairs.add(&key, &value)?;
            }
            _ => {}
        }
    }
    open.last().map_or(Ok(()), |(name, ..)| Err(unreadable!("it is cut short, within <{name}>")))
}

fn yaml(text: &str, pairs: &mut Pairs) -> Result<()> {
    // Before version 5, OpenCV starts with `%YAML:1.0`, which is not YAML. Lines keep their numbers.
    let is_header = |line: &str| line.trim_start().starts_with('%');
    let lines: Vec<_> = text.lines().map(|line| if is_header(line) { "" } else { line }).collect();
    let text = lines.join("\n");
    let mut reader = Yaml { parser: Parser::new_from_str(&text), pairs, anchors: HashMap::new() };
    loop {
        match reader.next()? {
            Event::StreamEnd => return Ok(()),
            event => drop(reader.node(event, "", 0)?),
        }
    }
}

/// A node that aliases may repeat: its key, its own value, and the pairs under it.
#[derive(Clone)]
struct Anchored(String, String, Range<usize>);

struct Yaml<'a> {
    parser: Parser<std::str::Chars<'a>>,
    pairs: &'a mut Pairs,
    anchors: HashMap<usize, Anchored>,
}

impl Yaml<'_> {
    fn next(&mut self) -> Result<Event> {
        self.parser.next_token().map(|(event, _)| event).map_err(|error| {
            unreadable!("damaged YAML or JSON at line {}: {}", error.marker().line(), error.info())
        })
    }

    /// Reads the node that starts with `event`. Gives its value, and adds the pairs of its mappings.
    fn node(&mut self, event: Event, key: &str, depth: usize) -> Result<String> {
        check_depth(depth)?;
        let (first, mut value) = (self.pairs.list.len(), String::new());
        let anchor = match event {
            Event::Scalar(text, _, anchor, _) => {
                value = text;
                anchor
            }
            Event::SequenceStart(anchor, _) => {
                while let Some(item) = Some(self.next()?).filter(|it| *it != Event::SequenceEnd) {
                    value += &self.node(item, key, depth + 1)?;
                    value.push(' ');
                }
                anchor
            }
            Event::MappingStart(anchor, _) => {
                while let Some(name) = Some(self.next()?).filter(|it| *it != Event::MappingEnd) {
                    let inner = nested(key, &self.node(name, key, depth + 1)?);
                    let event = self.next()?;
                    let value = self.node(event, &inner, depth + 1)?;
                    self.pairs.add(&inner, &value)?;
                }
                anchor
            }
            Event::Alias(anchor) => return self.repeat(anchor, key),
            _ => 0,
        };
        if anchor != 0 {
            self.pairs.spend(key.len() + value.len())?;
            let pairs = first..self.pairs.list.len();
            self.anchors.insert(anchor, Anchored(key.into(), value.clone(), pairs));
        }
        Ok(value)
    }

    fn repeat(&mut self, anchor: usize, key: &str) -> Result<String> {
        let anchored = self.anchors.get(&anchor).cloned();
        let Anchored(outer, value, pairs) = anchored
            .ok_or_else(|| unreadable!("damaged YAML: the alias at `{key}` holds itself"))?;
        self.pairs.spend(outer.len() + value.len())?;
        for index in pairs {
            let pair = self.pairs.list[index].clone();
            let inner = pair.key[outer.len()..].trim_start_matches('.');
            self.pairs.add(&nested(key, inner), &pair.value)?;
        }
        Ok(value)
    }
}
