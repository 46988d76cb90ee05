//! libFuzzer's entry to the parser that `LUMAT_FUZZ` names. `scripts/fuzz.sh` builds and runs it.

#![no_main]

use std::sync::LazyLock;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("LUMAT_FUZZ").unwrap_or_default();
    let found = lumat_checks::PARSERS.iter().find(|parser| parser.0 == name);
    found.unwrap_or_else(|| panic!("choose among {:?}", lumat_checks::PARSERS.map(|it| it.0))).1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));
