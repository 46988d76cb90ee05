//! The official upconv_7 models for artwork, which are fetched once into the user's cache.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use lumat_core::{Error, ErrorKind, Result, invalid};
use sha2::{Digest, Sha256};

use super::Role;
use super::files::read;

const REPOSITORY: &str = "https://raw.githubusercontent.com/nihui/waifu2x-ncnn-vulkan/\
                          64914665c45893135c9e50c1c296170a121b9f77";
const FOLDER: &str = "models/models-upconv_7_anime_style_art_rgb";
/// SHA-256 of the files. All models have the same `.param`.
const PARAM: &str = "413195ffde05b4d43807792c6c020c916cecdf25dcf002ee83f5e28d5cc246c6";
const SCALE: &str = "27d880903ff81390a3b4a900b67af3381c465279e34297546c9a58781855f7ef";
const NOISE_SCALE: [&str; 4] = [
    "e1d2c4d91be98e72c0d48d08626cbe7d879aa2b80f740133dcc0d860eabb4189",
    "536fd7070b023463d30bd105f675acf301760dce539f2fb974bd06906045514f",
    "435f9082425c4520d3586757411ac409b1d67e428ed37ec571feb06f823e245e",
    "3e783a9117d4564fbd0cc376375b29d7eb05bd2e457f748898e82eefb1ace2f1",
];

/// The model's `.param` in the cache. `announce` hears of each address before it is fetched.
pub(crate) fn fetch(role: Role, announce: &dyn Fn(&str)) -> Result<PathBuf> {
    let weights = match role {
        Role::Scale => SCALE,
        Role::NoiseScale(level) => NOISE_SCALE[level as usize],
        Role::Noise(_) => return Err(invalid!("there is no official {role}")),
    };
    let folder = lumat_cuda::user_cache()
        .ok_or_else(|| invalid!("no model was given, and there is no home folder to keep one in"))?
        .join(FOLDER);
    let mirror = env::var("LUMAT_MODEL_URL").ok().filter(|url| !url.is_empty());
    let base = mirror.as_deref().unwrap_or(REPOSITORY).trim_end_matches('/');
    for (extension, checksum) in [("bin", weights), ("param", PARAM)] {
        let name = format!("{role}.{extension}");
        let (path, url) = (folder.join(&name), format!("{base}/{FOLDER}/{name}"));
        let is_right = |bytes: &[u8]| format!("{:x}", Sha256::digest(bytes)) == checksum;
        if read(&path).is_ok_and(|bytes| is_right(&bytes)) {
            continue;
        }
        announce(&url);
        let fail = |problem: String| {
            let remedy = format!(
                "give a model or a model folder, or save that file in {}",
                folder.display()
            );
            Error::new(ErrorKind::Io, format!("cannot download {url}: {problem}; {remedy}"))
        };
        let bytes = download(&url).map_err(fail)?;
        if !is_right(&bytes) {
            return Err(fail("what came does not have the official file's checksum".into()));
        }
        store(&bytes, &folder, &path).map_err(|error| {
            Error::new(ErrorKind::Io, format!("cannot save the model: {error}"))
                .context(path.display())
        })?;
    }
    Ok(folder.join(format!("{role}.param")))
}

/// Other processes see the whole file or none of it.
fn store(bytes: &[u8], folder: &Path, path: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

#[cfg(feature = "download")]
fn download(url: &str) -> Result<Vec<u8>, String> {
    use std::time::Duration;

    use ureq::tls::{RootCerts, TlsConfig};

    const MAX_BYTES: u64 = 2 << 20;
    #[allow(deprecated, reason = "it lacks post-quantum secrecy, and these files are public")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = (TlsConfig::builder().root_certs(RootCerts::PlatformVerifier))
        .unversioned_rustls_crypto_provider(provider.into());
    let agent = (ureq::Agent::config_builder().tls_config(tls.build()))
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_global(Some(Duration::from_secs(300)))
        .build()
        .new_agent();
    (agent.get(url).call())
        .and_then(|mut response| response.body_mut().with_config().limit(MAX_BYTES).read_to_vec())
        .map_err(|error| error.to_string())
}

#[cfg(not(feature = "download"))]
fn download(_: &str) -> Result<Vec<u8>, String> {
    Err("Lumat was built without its `download` feature".into())
}
