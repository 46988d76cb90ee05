//! The text of PNM and PFM files: words between white space and `#` comments.

use std::str::FromStr;

use lumat_core::{Result, unreadable};

use crate::input::{Limits, Source, cut_short, io_error};

const MAX_WORD_BYTES: usize = 64;

pub(super) struct Words<'a> {
    source: &'a mut dyn Source,
    word: String,
}

impl<'a> Words<'a> {
    pub(super) fn new(source: &'a mut dyn Source) -> Self {
        Self { source, word: String::new() }
    }

    fn peek(&mut self) -> Result<Option<u8>> {
        Ok(self.source.fill_buf().map_err(io_error)?.first().copied())
    }

    /// The next byte that is neither white space nor in a comment.
    pub(super) fn character(&mut self) -> Result<u8> {
        let mut in_comment = false;
        loop {
            let byte = self.peek()?.ok_or_else(cut_short)?;
            self.source.consume(1);
            in_comment = byte == b'#' || (in_comment && !matches!(byte, b'\n' | b'\r'));
            if !in_comment && !byte.is_ascii_whitespace() {
                return Ok(byte);
            }
        }
    }

    pub(super) fn word(&mut self) -> Result<&str> {
        let first = self.character()?;
        self.word.clear();
        self.word.push(first.into());
        while let Some(byte) =
            self.peek()?.filter(|byte| !byte.is_ascii_whitespace() && *byte != b'#')
        {
            if self.word.len() >= MAX_WORD_BYTES {
                return Err(unreadable!("damaged file: a word of over {MAX_WORD_BYTES} bytes"));
            }
            self.word.push(byte.into());
            self.source.consume(1);
        }
        Ok(&self.word)
    }

    /// The next word as a number, which errors call `what`.
    pub(super) fn number<T: FromStr>(&mut self, what: &str) -> Result<T> {
        let word = self.word()?;
        word.parse().map_err(|_| unreadable!("damaged file: its {what} is {word:?}"))
    }

    /// Fills `raster` with the binary data that follows the last word.
    pub(super) fn raster(self, raster: &mut [u8], limits: Limits) -> Result<()> {
        let remaining =
            limits.file_bytes.saturating_sub(self.source.stream_position().map_err(io_error)?);
        // White space comes first. Only the length tells CRLF from CR and a sample of 10.
        let mut separator = [0];
        self.source.read_exact(&mut separator).map_err(io_error)?;
        let next = self.source.fill_buf().map_err(io_error)?.first();
        if separator == *b"\r" && next == Some(&b'\n') && remaining >= raster.len() as u64 + 2 {
            self.source.consume(1);
        }
        self.source.read_exact(raster).map_err(io_error)
    }
}
