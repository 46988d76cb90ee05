//! Each parser that Lumat has of its own, fed any bytes. Errors are fine; panics are findings.

use std::path::PathBuf;
use std::sync::LazyLock;

use lumat::{
    Cascade, CascadeOptions, FileFormat, Hog, HogOptions, Image, Kernel, Pipeline, ReadOptions,
    Rectifier, Upscale, UpscaleOptions,
};

type Parser = fn(&[u8]);

/// Their names, as `scripts/fuzz.sh` takes them.
pub const PARSERS: [(&str, Parser); 7] = [
    ("pipeline", pipeline),
    ("kernel", kernel),
    ("calibration", calibration),
    ("upscaler", upscaler),
    ("hog", hog),
    ("cascade", cascade),
    ("picture", picture),
];

static PICTURE: LazyLock<Image> = LazyLock::new(|| lumat::sample_picture((40, 30)).unwrap());

/// A folder with a file for each name, which holds `bytes`.
fn files<const COUNT: usize>(
    contents: [(&str, &[u8]); COUNT],
) -> (tempfile::TempDir, [PathBuf; COUNT]) {
    let folder = tempfile::tempdir().unwrap();
    let paths = contents.map(|(name, bytes)| {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path
    });
    (folder, paths)
}

/// The bytes before the first form feed and after it, for what comes as two files.
fn halves(bytes: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = bytes.splitn(2, |&byte| byte == b'\x0c');
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

fn pipeline(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    // These would read other files, or download one.
    if ["upscale", "model", "file"].iter().any(|word| text.to_lowercase().contains(word)) {
        return;
    }
    // SAFETY: the picture is on the CPU, where no CUDA runs.
    let Ok(mut pipeline) = (unsafe { Pipeline::parse_with_user_code(&text) }) else { return };
    let printed = pipeline.to_string();
    // SAFETY: this one is not run.
    assert_eq!(unsafe { Pipeline::parse_with_user_code(&printed) }.unwrap().to_string(), printed);
    // Large numbers may rightly ask for hours of work.
    if !bytes.windows(3).any(|it| it[0].is_ascii_digit() && it.iter().all(u8::is_ascii_hexdigit)) {
        drop(pipeline.run(&*PICTURE));
    }
}

fn kernel(bytes: &[u8]) {
    let (_folder, [path]) = files([("kernel.cu", bytes)]);
    // SAFETY: it is not run.
    drop(unsafe { Pipeline::parse_with_user_code(&format!("kernel file='{}'", path.display())) });
    drop(Kernel::from_file(path, "invert").and_then(|kernel| kernel.compile(90)));
}

fn calibration(bytes: &[u8]) {
    let (first, second) = halves(bytes);
    let (_folder, paths) = files([("left_depth.yml", first), ("right.yml", second)]);
    let paths = &paths[..if second.is_empty() { 1 } else { 2 }];
    if let Ok(camera) = lumat::read_camera(&paths[0], &Default::default()) {
        camera.project(camera.unproject([3.0, 4.0], 1.0));
    }
    drop(lumat::read_rgbd_calibration(paths, &Default::default()));
    let rig = lumat::read_stereo_calibration(paths, &Default::default());
    drop(rig.and_then(|rig| Rectifier::new(&rig, PICTURE.size(), &Default::default())));
}

fn upscaler(bytes: &[u8]) {
    let (param, bin) = halves(bytes);
    let (_folder, paths) =
        files([("a.json", bytes), ("a.safetensors", bytes), ("a.param", param), ("a.bin", bin)]);
    paths[..3].iter().for_each(|path| drop(Upscale::new(&UpscaleOptions::default().model(path))));
}

fn hog(bytes: &[u8]) {
    let (_folder, [path]) = files([("model", bytes)]);
    drop(Hog::new(&HogOptions::default().model(path)).and_then(|mut hog| hog.detect(&*PICTURE)));
}

fn cascade(bytes: &[u8]) {
    let (_folder, [path]) = files([("model.xml", bytes)]);
    let cascade = Cascade::new(&CascadeOptions::default().model(path).scale(1.5));
    drop(cascade.and_then(|mut cascade| cascade.detect(&*PICTURE)));
}

/// PFM, .flo, .npy, PNM and BMP. The other formats have libraries, whose panics are caught.
fn picture(bytes: &[u8]) {
    if let [b'P' | b'B' | 0x93, ..] = bytes
        && let Ok(image) = lumat::imdecode(bytes, &ReadOptions::default().max_pixels(1 << 20))
    {
        lumat::imencode(&image, FileFormat::Npy, &Default::default()).unwrap();
    }
}
