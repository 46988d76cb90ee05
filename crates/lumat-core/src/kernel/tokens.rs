//! CUDA C++ cut into words and signs. This is for finding names; the compiler judges the code.

/// A word, a literal or one sign, and where it starts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) start: usize,
}

impl Token<'_> {
    pub(super) fn is_name(&self) -> bool {
        self.text.starts_with(|first: char| first.is_alphabetic() || first == '_')
    }
}

/// The tokens of `source` outside comments and directives, and the files that it includes.
pub(super) fn tokens(source: &str) -> (Vec<Token<'_>>, Vec<&str>) {
    let (mut tokens, mut includes) = (Vec::new(), Vec::new());
    let (mut start, mut in_directive) = (0, false);
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        let (length, is_token) = match first {
            '/' if rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), false),
            '/' if rest.starts_with("/*") => {
                (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), false)
            }
            '\\' if rest.starts_with("\\\n") => (2, false),
            '\\' if rest.starts_with("\\\r\n") => (3, false),
            '"' | '\'' => (literal_length(rest), true),
            // A number may hold digit separators.
            '0'..='9' => (run_length(rest, |next| is_in_word(next) || next == '\''), true),
            _ if is_in_word(first) => (run_length(rest, is_in_word), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        if first == '#' && !in_directive {
            includes.extend(included_file(&rest[1..]));
        }
        in_directive = first == '#' || (in_directive && first != '\n');
        if is_token && !in_directive {
            tokens.push(Token { text: &rest[..length], start });
        }
        start += length;
    }
    (tokens, includes)
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn run_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|letter| !belongs(letter)).unwrap_or(text.len())
}

/// A literal that is never closed ends with its line.
fn literal_length(text: &str) -> usize {
    let (bytes, mut is_escaped) = (text.as_bytes(), false);
    for (index, &byte) in bytes.iter().enumerate().skip(1) {
        match byte {
            b'\n' if !is_escaped => return index,
            _ if byte == bytes[0] && !is_escaped => return index + 1,
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    text.len()
}

fn included_file(directive: &str) -> Option<&str> {
    let line = directive.lines().next()?.trim_start().strip_prefix("include")?;
    line.trim_start().strip_prefix(['<', '"'])?.split(['>', '"']).next()
}
