//! XML as a tree of names and text.

use lumat_core::{Result, unreadable};
use xmlparser::{ElementEnd, Token, Tokenizer};

use crate::detection::model_file::number;

const MAX_DEPTH: usize = 16;
/// OpenCV's largest cascade has a tenth of this.
const MAX_ELEMENTS: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Element<'a> {
    name: &'a str,
    /// Comments may cut it into pieces.
    text: Vec<&'a str>,
    pub(super) children: Vec<Element<'a>>,
}

/// An element without a name, that holds the document's.
pub(super) fn parse(text: &str) -> Result<Element<'_>> {
    // The licences in OpenCV's own files break XML's rules for comments.
    let mut pieces = text.trim_start().split("<!--");
    let outside = pieces
        .next()
        .into_iter()
        .chain(pieces.map(|it| it.split_once("-->").map_or("", |it| it.1)));
    let (mut parents, mut open, mut count) = (Vec::new(), Element::default(), 0);
    for (index, piece) in outside.enumerate() {
        let piece = piece.split_once("?>").filter(|_| index == 0).map_or(piece, |it| it.1);
        for token in Tokenizer::from_fragment(piece, 0..piece.len()) {
            match token
                .map_err(|_| unreadable!("it is not XML, or is damaged in <{:.40}>", open.name))?
            {
                Token::ElementStart { local, .. } => {
                    count += 1;
                    if parents.len() == MAX_DEPTH || count > MAX_ELEMENTS {
                        return Err(unreadable!(
                            "a cascade has at most {MAX_ELEMENTS} elements, {MAX_DEPTH} deep"
                        ));
                    }
                    parents.push(std::mem::replace(
                        &mut open,
                        Element { name: local.as_str(), ..Element::default() },
                    ));
                }
                Token::ElementEnd { end: ElementEnd::Open, .. } => {}
                Token::ElementEnd { end, .. } => {
                    let is_own = !matches!(end, ElementEnd::Close(_, name) if name != open.name);
                    let parent = parents
                        .pop()
                        .filter(|_| is_own)
                        .ok_or_else(|| unreadable!("<{:.40}> has the wrong end", open.name))?;
                    let child = std::mem::replace(&mut open, parent);
                    open.children.push(child);
                }
                Token::Text { text } if !text.trim().is_empty() => open.text.push(text.as_str()),
                _ => {}
            }
        }
    }
    if parents.is_empty() {
        Ok(open)
    } else {
        Err(unreadable!("the file is cut short, in <{:.40}>", open.name))
    }
}

impl<'a> Element<'a> {
    pub(super) fn find(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn child(&self, name: &str) -> Result<&Self> {
        self.find(name).ok_or_else(|| unreadable!("<{name}> is missing"))
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &'a str> {
        self.text.iter().flat_map(|piece| piece.split_whitespace())
    }

    pub(super) fn numbers(&self) -> Result<Vec<f64>> {
        self.words().map(number).collect()
    }

    pub(super) fn exactly<const COUNT: usize>(&self) -> Result<[f64; COUNT]> {
        let wrong = |found: Vec<_>| {
            unreadable!("<{:.40}> has {} number(s), and needs {COUNT}", self.name, found.len())
        };
        self.numbers()?.try_into().map_err(wrong)
    }

    pub(super) fn number(&self, name: &str) -> Result<f64> {
        Ok(self.child(name)?.exactly::<1>()?[0])
    }
}
