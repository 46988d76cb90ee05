mod known;
mod naive;

use lumat_core::testing::{check_samples, compile_samples};

use super::DECLARATIONS;

#[test]
fn samples_agree_and_compile() {
    check_samples(DECLARATIONS);
    compile_samples(DECLARATIONS);
}
