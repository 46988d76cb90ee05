//! The syntax of pipeline text, apart from what its names mean.

use std::fmt;

use lumat_core::{Result, ensure, invalid};

use super::Pipeline;
use crate::catalogue::canonical;

const SEPARATORS: [char; 2] = [',', ';'];
const QUOTES: [char; 2] = ['"', '\''];

/// A step as it was written, with its names made [`canonical`].
#[derive(Debug, PartialEq)]
pub(super) struct Call {
    pub(super) name: String,
    pub(super) settings: Vec<(String, String)>,
}

pub(super) fn parse(text: &str) -> Result<Vec<Call>> {
    ensure!(
        text.len() <= Pipeline::MAX_TEXT_BYTES,
        "a pipeline's text has at most {} bytes, and this has {}",
        Pipeline::MAX_TEXT_BYTES,
        text.len()
    );
    let mut reader = Reader(text.trim_start_matches('\u{feff}').trim());
    let mut calls = Vec::new();
    let mut has_more = !reader.0.is_empty();
    while has_more {
        ensure!(
            calls.len() < Pipeline::MAX_STEPS,
            "a pipeline has at most {} steps",
            Pipeline::MAX_STEPS
        );
        let number = calls.len() + 1;
        calls.push(reader.call().map_err(|error| error.context(format_args!("step {number}")))?);
        has_more = reader.skip('|');
    }
    Ok(calls)
}

/// The text that is left.
#[derive(Clone, Copy)]
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn call(&mut self) -> Result<Call> {
        let name = canonical(self.word(&['=']));
        ensure!(!self.skip('='), "a step starts with an operation's name, not with `{name}=`");
        ensure!(!name.is_empty(), "it is empty; remove the spare `|`");
        let mut settings = Vec::new();
        while !self.0.is_empty() && !self.0.starts_with('|') {
            settings.push(self.setting().map_err(|error| error.context(&name))?);
        }
        Ok(Call { name, settings })
    }

    fn setting(&mut self) -> Result<(String, String)> {
        let name = self.word(&['=']);
        ensure!(
            self.skip('='),
            "`{name}` stands alone; write an option as name=value, put `|` between steps, and \
             quote a value that has spaces"
        );
        let value = self.value().map_err(|error| error.context(name))?;
        self.0 = self.0.trim_start();
        Ok((canonical(name), value))
    }

    fn value(&mut self) -> Result<String> {
        let is_spaced = self.0.starts_with(char::is_whitespace);
        self.0 = self.0.trim_start();
        if let Some(quote) = self.0.chars().next().filter(|first| QUOTES.contains(first)) {
            return self.quoted(quote);
        }
        if let Some(length) = bracketed_length(self.0) {
            let value;
            (value, self.0) = self.0.split_at(length);
            return Ok(value.into());
        }
        let mut value =
            if is_spaced && self.is_at_setting() { "" } else { self.word(&[]) }.to_owned();
        ensure!(!value.is_empty(), "the value is missing");
        // A list may have spaces around its commas and semicolons.
        while (value.ends_with(SEPARATORS) || self.0.trim_start().starts_with(SEPARATORS))
            && !self.is_at_setting()
        {
            match self.word(&[]) {
                "" => break,
                more => value.push_str(more),
            }
        }
        Ok(value)
    }

    /// A doubled quote stands for itself, so that backslashes in paths and code need no escape.
    fn quoted(&mut self, quote: char) -> Result<String> {
        let mut value = String::new();
        loop {
            let (part, rest) = (self.0[1..].split_once(quote))
                .ok_or_else(|| invalid!("the closing {quote} is missing"))?;
            value.push_str(part);
            self.0 = rest;
            if !rest.starts_with(quote) {
                return Ok(value);
            }
            value.push(quote);
        }
    }

    fn is_at_setting(mut self) -> bool {
        self.word(&['=']);
        self.skip('=')
    }

    /// Skips spaces, then takes everything up to a space, a `|` or one of `stops`.
    fn word(&mut self, stops: &[char]) -> &'a str {
        let text = self.0.trim_start();
        let end = text.find(|it: char| it.is_whitespace() || it == '|' || stops.contains(&it));
        let word;
        (word, self.0) = text.split_at(end.unwrap_or(text.len()));
        word
    }

    /// Skips spaces, then `mark` if it comes next.
    fn skip(&mut self, mark: char) -> bool {
        self.0 = self.0.trim_start();
        self.0.strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }
}

/// The length of the value that `text` starts with, if it is all in brackets, as `[1 2; 3 4]` is.
fn bracketed_length(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    for (index, letter) in text.char_indices() {
        match letter {
            '[' | '(' => depth += 1,
            '|' | '=' => return None,
            _ if depth == 0 => return None,
            ']' | ')' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            let next = text[index + 1..].chars().next();
            return next.is_none_or(|it| it.is_whitespace() || it == '|').then_some(index + 1);
        }
    }
    None
}

impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)?;
        for (name, value) in &self.settings {
            let needs_quotes = value.is_empty()
                || value.starts_with(QUOTES)
                || (value.contains(|it: char| it.is_whitespace() || it == '|')
                    && bracketed_length(value) != Some(value.len()));
            // Whichever quote is rarer keeps the text within the length of any that it came from.
            let quote = QUOTES.into_iter().min_by_key(|&quote| value.matches(quote).count());
            match quote.filter(|_| needs_quotes) {
                Some(quote) => {
                    let doubled = value.replace(quote, &format!("{quote}{quote}"));
                    write!(formatter, " {name}={quote}{doubled}{quote}")?;
                }
                None => write!(formatter, " {name}={value}")?,
            }
        }
        Ok(())
    }
}
