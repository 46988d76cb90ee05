//! A pass as one kernel: its parts, the source that joins them, and the launch.

mod code;
mod compose;
mod tiles;

use std::sync::{LazyLock, Mutex};

use lumat_cuda::{Access, Function, Gpu, Module, lock, nvrtc};
use rustc_hash::FxHashMap;

pub use code::Code;
use code::{Parts, Role};
use tiles::Tiles;

use super::Held;
use super::input::Pixels;
use super::pass::{Link, Pass, Store};
use crate::gpu::{BuildSettings, WARP, Work, starting_early};
use crate::{Color, ImageView, PixelFormat, Result, Size};

/// More than this in one run costs registers, and so warps: at 48, `gray` is 7% slower on an H100.
const MAX_RUN_BYTES: usize = 24;
const VECTOR_BYTES: usize = 16;
/// Kernels count the bytes of a row in an `int`.
const MAX_ROW_BYTES: usize = 1 << 30;

pub(super) fn launch(pass: &Pass<'_>) -> Result<()> {
    let mut work = Work::begin(pass.images().next().unwrap_or(pass.store.images()[0]))?;
    pass.reads().chain(pass.tables()).try_for_each(|image| work.declare(image, Access::Read))?;
    pass.store.images().iter().try_for_each(|&image| work.declare(image, Access::Write))?;
    let mut code = Code::new(Some(work));
    let tiles = describe(pass, &mut code)?;
    let warp_shared_bytes = code.warp_shared_bytes as u32;
    let (parts, fields, Some(work)) = code.finish() else { return Ok(()) };
    let function = function(work.gpu(), parts)?;
    let mut arguments = fields.addresses();
    arguments.push(std::ptr::from_ref(&tiles).cast());
    let shape = tiles.launch_shape(warp_shared_bytes, function.max_shared_bytes());
    // SAFETY: the kernel was composed from these very parts, and asserts their sizes. It stays
    // within the images, which the chain checked and which are declared above.
    Ok(unsafe { work.submission.launch(&function, shape, &arguments) }?)
}

/// Compiles the kernel that a GPU would run.
pub(super) fn rehearse(pass: &Pass<'_>, architecture: u32) -> Result<()> {
    let mut code = Code::new(None);
    describe(pass, &mut code)?;
    nvrtc::compile(&compose::program(&code.finish().0, BuildSettings::current()), architecture)?;
    Ok(())
}

fn function(gpu: &'static Gpu, parts: Parts) -> Result<Function> {
    type Key = (usize, BuildSettings, Parts);
    static LOADED: LazyLock<Mutex<FxHashMap<Key, Function>>> = LazyLock::new(Mutex::default);
    let key = (gpu.ordinal(), BuildSettings::current(), parts);
    if let Some(function) = lock(&LOADED).get(&key) {
        return Ok(function.clone());
    }
    // Compiling takes long, so it is done outside the lock.
    let compiled = nvrtc::compile(&compose::program(&key.2, key.1), gpu.architecture())?;
    let function = Module::load(gpu, &compiled)?.function(&compose::name(&key.2))?;
    // SAFETY: the composed kernel begins with the wait.
    let function = unsafe { starting_early(function) };
    Ok(lock(&LOADED).entry(key).or_insert_with(|| function.clone()).clone())
}

fn describe<'a>(pass: &'a Pass<'_>, code: &mut Code<'a>) -> Result<Tiles> {
    let loaded = pass.sources[0].format();
    if let [source] = &pass.sources[..] {
        code.begin(Role::Load, loaded, loaded);
        load(source, code);
    } else {
        code.begin(Role::BatchLoad, loaded, loaded);
        load_batch(&pass.sources, code)?;
    }
    stages(pass.on_taps, code)?;
    let (size, tile) = if let Some(sampling) = pass.sampling {
        code.begin(Role::Schedule, sampling.input, sampling.output);
        for side in sampling.sides.iter().map(Held::view) {
            code.field([side.address(), side.pitch() as u64]);
        }
        (pass.size, sampling.sampler.cuda(code)?)
    } else {
        let run = pixels_per_lane(pass);
        code.begin(Role::Schedule, loaded, loaded);
        code.built_in("PerPixel", &[run as i32]);
        let is_one_row =
            pass.is_flat() && pass.images().all(|image| image.byte_count() <= MAX_ROW_BYTES);
        (
            if is_one_row { Size::new(pass.size.area(), 1) } else { pass.size },
            Size::new(WARP * run, 1),
        )
    };
    stages(pass.after, code)?;
    code.begin(Role::Store, pass.format, pass.format);
    match pass.store {
        Store::Image(image) => access(image, "StoreInterleaved", code),
        Store::Planar(planes, item_bytes) => {
            code.built_in("StorePlanar", &[]);
            planes.iter().for_each(|plane| code.field([plane.address(), plane.pitch() as u64]));
            code.field(item_bytes as u64);
        }
    }
    Tiles::new(size, tile, pass.sources.len())
}

fn stages<'a>(links: &'a [Link<'_>], code: &mut Code<'a>) -> Result<()> {
    for link in links {
        for operand in &link.operands {
            code.begin(Role::Operand, operand.pixels.format(), operand.seen);
            load(&operand.pixels, code);
        }
        code.begin(Role::Stage, link.input, link.output);
        code.part().reads_place = link.stage.reads_place();
        link.table.iter().for_each(|table| code.field(table.view().address()));
        link.stage.cuda(code)?;
    }
    Ok(())
}

fn load(pixels: &Pixels<'_>, code: &mut Code<'_>) {
    match pixels {
        Pixels::Image(image) => access(*image, "Interleaved", code),
        Pixels::Constant(pixel) => {
            code.built_in("Constant", &[]);
            code.bytes(pixel.bytes(), pixel.format.sample().bytes());
        }
    }
}

fn load_batch(sources: &[Pixels<'_>], code: &mut Code<'_>) -> Result<()> {
    let images = || sources.iter().filter_map(Pixels::image);
    let mut planes = Vec::new();
    for image in images() {
        planes.extend(image.raw_planes().iter().map(|plane| [plane.address, plane.pitch as u64]));
    }
    images().take(1).for_each(|first| name_access(first.format(), "Interleaved", code));
    code.upload(&planes)
}

/// The load or store of an image, which is called `plain` unless the image is subsampled.
fn access(image: ImageView<'_>, plain: &'static str, code: &mut Code<'_>) {
    name_access(image.format(), plain, code);
    image.raw_planes().iter().for_each(|plane| code.field([plane.address, plane.pitch as u64]));
}

fn name_access(format: PixelFormat, plain: &'static str, code: &mut Code<'_>) {
    match format.color() {
        Color::Yuyv => code.built_in("Packed422", &[0]),
        Color::Uyvy => code.built_in("Packed422", &[1]),
        Color::Nv12 => code.built_in("Planar420", &[0]),
        Color::Nv21 => code.built_in("Planar420", &[1]),
        Color::I420 => code.built_in("Planar420", &[-1]),
        _ => code.built_in(plain, &[]),
    }
}

/// Enough pixels for whole vectors of every image, if the widest one allows.
fn pixels_per_lane(pass: &Pass<'_>) -> usize {
    let (mut run, mut widest, mut fewest) = (1, pass.format.pixel_bytes(), 4);
    for image in pass.images() {
        let bytes = image.format().pixel_bytes();
        run = run.max(VECTOR_BYTES >> bytes.trailing_zeros());
        widest = widest.max(bytes);
        if image.color().is_subsampled() {
            // A run's chroma must fill a word.
            fewest = 8;
        }
    }
    while run * widest > MAX_RUN_BYTES {
        run /= 2;
    }
    run.max(fewest)
}
