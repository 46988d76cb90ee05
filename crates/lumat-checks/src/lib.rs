//! Uses Lumat from outside: the manual's Rust snippets, and the fuzzer of its parsers.

#[cfg(test)]
mod manual;
mod parsers;

pub use parsers::PARSERS;
