//! Compiled kernels on disk.
//!
//! A file is named by the digest of everything that decides its contents. It holds a digest of the
//! rest, the linker names (one a line), a NUL, and the cubin. Files appear by rename, so a reader
//! never sees half of one, and a damaged one fails its digest and is compiled again.

use std::io::Write;
use std::path::PathBuf;
use std::{env, fs, io};

use sha2::{Digest, Sha256};

use crate::nvrtc::{Compiled, Program};

const DIGEST_BYTES: usize = 32;

/// The cache's folder: `LUMAT_CACHE_DIR`, or `lumat/kernels` in the user's cache. `None` if
/// `LUMAT_CACHE_DIR` is empty, which switches the cache off.
pub fn cache_folder() -> Option<PathBuf> {
    if let Some(folder) = env::var_os("LUMAT_CACHE_DIR") {
        return (!folder.is_empty()).then(|| folder.into());
    }
    Some(user_cache()?.join("kernels"))
}

/// Lumat's folder in the user's cache, if the user has a home.
pub fn user_cache() -> Option<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME").filter(|base| !base.is_empty()).map(PathBuf::from);
    Some(base.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("lumat"))
}

pub(crate) struct Entry {
    folder: PathBuf,
    key: String,
}

impl Entry {
    pub(crate) fn new(program: &Program, architecture: u32, version: (u32, u32)) -> Option<Self> {
        // The debug form quotes every string, so different programs never give the same text.
        let key = Sha256::digest(format!("{program:?} {architecture} {version:?}"));
        Some(Self { folder: cache_folder()?, key: format!("{key:x}") })
    }

    fn digest(&self, body: &[u8]) -> [u8; DIGEST_BYTES] {
        Sha256::new_with_prefix(&self.key).chain_update(body).finalize().into()
    }

    pub(crate) fn read(&self) -> Option<Compiled> {
        let file = fs::read(self.folder.join(&self.key)).ok()?;
        let (digest, body) = file.split_first_chunk()?;
        if *digest != self.digest(body) {
            return None;
        }
        let (names, cubin) = body.split_at(body.iter().position(|&byte| byte == 0)?);
        let lowered_names = str::from_utf8(names).ok()?.lines().map(String::from).collect();
        Some(Compiled { cubin: cubin[1..].to_vec(), lowered_names })
    }

    pub(crate) fn write(&self, compiled: &Compiled) -> io::Result<()> {
        let body = [compiled.lowered_names.join("\n").as_bytes(), &[0], &compiled.cubin].concat();
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&self.digest(&body))?;
        file.write_all(&body)?;
        file.persist(self.folder.join(&self.key))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn example(folder: &tempfile::TempDir) -> (Entry, Compiled) {
        let entry = Entry { folder: folder.path().join("new"), key: "key".into() };
        let cubin = (0..50_000u32).map(|index| index as u8).collect();
        (entry, Compiled { cubin, lowered_names: vec!["_Z1av".into(), "b".into()] })
    }

    #[test]
    fn damage_is_a_miss_and_is_mended() {
        let folder = tempfile::tempdir().unwrap();
        let (entry, compiled) = example(&folder);
        assert_eq!(entry.read(), None);
        entry.write(&compiled).unwrap();
        let path = entry.folder.join("key");
        let whole = fs::read(&path).unwrap();
        let mut flipped = whole.clone();
        flipped[20_000] ^= 1;
        for damaged in [&[], &whole[..10], &whole[..whole.len() - 1], &flipped] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(entry.read(), None);
            entry.write(&compiled).unwrap();
            assert_eq!(entry.read().as_ref(), Some(&compiled));
        }
    }

    #[test]
    fn readers_never_see_half_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let (entry, compiled) = example(&folder);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..25 {
                        entry.write(&compiled).unwrap();
                        assert_eq!(entry.read().as_ref(), Some(&compiled));
                    }
                });
            }
        });
        assert_eq!(fs::read_dir(&entry.folder).unwrap().count(), 1);
    }

    #[test]
    fn the_key_covers_source_options_architecture_and_version() {
        let plain = Program::default();
        let source = Program { source: "x".into(), ..Program::default() };
        let option = Program { options: vec!["x".into()], ..Program::default() };
        let cases =
            [(&plain, 90, 0), (&source, 90, 0), (&option, 90, 0), (&plain, 87, 0), (&plain, 90, 1)];
        let keys: Option<std::collections::HashSet<_>> = cases
            .iter()
            .map(|&(program, target, minor)| Some(Entry::new(program, target, (13, minor))?.key))
            .collect();
        assert_eq!(keys.map(|keys| keys.len()), cache_folder().map(|_| cases.len()));
    }
}
