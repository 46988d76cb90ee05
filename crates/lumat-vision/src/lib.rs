//! Motion, features and detection. This crate is unstable: depend on `lumat`.

mod background;
mod checks;
mod common;
mod detection;
mod features;
mod flow;
mod frames;
mod lanes;
mod launches;
mod reduce;
#[cfg(test)]
mod testing;
mod tracking;

lumat_core::families! {
    background,
    detection,
    features,
    flow,
    tracking,
}

#[cfg(test)]
mod tests {
    use lumat_core::testing::{check_samples, compile_samples};

    #[test]
    fn samples_agree_on_every_device() {
        super::FAMILIES.iter().for_each(|family| check_samples(family));
    }

    #[test]
    fn samples_compile() {
        super::FAMILIES.iter().for_each(|family| compile_samples(family));
    }
}
