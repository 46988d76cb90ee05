//! Checking that the user's text is expressions and no more, and finding the names in it.

use lumat_core::operation::OptionValue;
use lumat_core::{Result, ensure, invalid};

use super::scope::is_reserved;

pub(super) const MAX_BYTES: usize = 2048;
pub(super) const MAX_DEPTH: usize = 64;
/// `MAX_VALUES` in `expression.cu`.
pub(super) const MAX_VALUES: usize = 8;

/// What would reach past the expression: comments, pragmas, and other spellings of `{}[]#\`.
const ESCAPES: [&str; 10] = ["//", "/*", "*/", "<%", "%>", "<:", ":>", "%:", "??", "_Pragma"];

/// One line of C++ expressions with commas between, which can stand between a call's brackets.
pub(super) struct Text {
    pub(super) line: String,
    pub(super) count: usize,
    /// Each name in it once, with the highest literal index that follows it, as in `p[2]`.
    pub(super) names: Vec<(String, Option<usize>)>,
}

impl Text {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let line = text.trim();
        ensure!(
            line.len() <= MAX_BYTES,
            "it has {} bytes, and the most is {MAX_BYTES}; use the `kernel` step for more",
            line.len()
        );
        refuse_escapes(line)?;
        Ok(Self { line: line.into(), count: count_expressions(line)?, names: names_in(line) })
    }

    pub(super) fn uses(&self, name: &str) -> bool {
        self.names.iter().any(|(used, _)| used == name)
    }
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn refuse_escapes(line: &str) -> Result<()> {
    for (index, character) in line.char_indices() {
        let column = index + 1;
        if is_in_word(character) && character != '_' {
            continue;
        }
        ensure!(
            !matches!(character, '\n' | '\r'),
            "there is a line break at column {column}; write it on one line"
        );
        let rest = &line[index..];
        let is_allowed = "_ \t()[],.+-*/%<>=!&|^~?:".contains(character);
        let escape = ESCAPES
            .into_iter()
            .find(|escape| rest.as_bytes()[0] == escape.as_bytes()[0] && rest.starts_with(escape));
        if let Some(found) = escape.or((!is_allowed).then(|| &rest[..character.len_utf8()])) {
            return Err(invalid!(
                "{found:?} at column {column} has no place in an expression; leave out statements, \
                 comments, strings and directives, or use the `kernel` step"
            ));
        }
    }
    Ok(())
}

/// Checks the brackets, and counts what the commas outside them separate.
fn count_expressions(line: &str) -> Result<usize> {
    let (mut open, mut count, mut is_empty) = (Vec::new(), 1, true);
    for (mark, column) in line.chars().zip(1..) {
        match mark {
            '(' | '[' => {
                ensure!(open.len() < MAX_DEPTH, "brackets nest at most {MAX_DEPTH} deep");
                open.push((mark, column));
            }
            ')' | ']' => {
                let opener = if mark == ')' { '(' } else { '[' };
                ensure!(
                    open.pop().is_some_and(|(last, _)| last == opener),
                    "the `{mark}` at column {column} closes no `{opener}`"
                );
            }
            ',' if open.is_empty() => {
                ensure!(!is_empty, "no expression comes before the comma at column {column}");
                (count, is_empty) = (count + 1, true);
                continue;
            }
            _ => {}
        }
        is_empty &= mark.is_whitespace();
    }
    if let Some((mark, column)) = open.pop() {
        return Err(invalid!("the `{mark}` at column {column} is never closed"));
    }
    ensure!(!is_empty, "an expression is missing at the end; write one, as in code='255 - v'");
    ensure!(count <= 4, "there are {count} expressions, and a pixel has at most 4 channels");
    Ok(count)
}

fn names_in(line: &str) -> Vec<(String, Option<usize>)> {
    let (mut names, mut rest) = (Vec::<(String, _)>::new(), line);
    while let Some(start) = rest.find(is_in_word) {
        // After a dot comes a member, or the rest of a number such as `1.f`.
        let follows_dot = rest[..start].ends_with('.');
        let (word, after) = rest[start..].split_at(word_length(&rest[start..]));
        rest = after;
        if follows_dot || word.starts_with(|first: char| first.is_ascii_digit()) {
            continue;
        }
        let inside = rest.trim_start().strip_prefix('[').and_then(|it| it.split_once(']'));
        let index = inside.and_then(|(index, _)| index.trim().parse().ok());
        match names.iter_mut().find(|(name, _)| name == word) {
            Some((_, highest)) => *highest = index.max(*highest),
            None => names.push((word.into(), index)),
        }
    }
    names
}

fn word_length(text: &str) -> usize {
    text.find(|it| !is_in_word(it)).unwrap_or(text.len())
}

/// Reads `gain=1.5,level=200`.
pub(super) fn parse_values(text: &str) -> Result<Vec<(String, f64)>> {
    let mut values: Vec<(String, f64)> = Vec::new();
    for pair in text.split(',').map(str::trim).filter(|pair| !pair.is_empty()) {
        ensure!(values.len() < MAX_VALUES, "there can be at most {MAX_VALUES}");
        let (name, number) =
            pair.split_once('=').ok_or_else(|| invalid!("`{pair}` is not NAME=NUMBER"))?;
        let name = name.trim_end();
        ensure!(
            name.starts_with(|first: char| first.is_ascii_alphabetic())
                && name.chars().all(is_in_word),
            "`{name}` is not a name: a letter, and then letters, digits and `_`"
        );
        ensure!(!is_reserved(name), "`{name}` already has a meaning; choose another name");
        ensure!(values.iter().all(|(other, _)| other != name), "`{name}` is given twice");
        values.push((name.into(), f64::parse(number)?));
    }
    Ok(values)
}
