//! The launches of a network. `conv.cuh` lists them.

mod form;
mod packing;
mod tuning;

use lumat_core::gpu::{Source, Table, WARP};
use lumat_core::kernel::{BuiltIn, Constant};
use lumat_core::{
    Image, ImageView, ImageViewMut, Launch, PixelFormat, Result, SampleType, Size, arguments,
    cuda_source,
};

pub(crate) use self::form::{Form, Gpu};
use self::tuning::{TILE_WIDTH, Tuning};
use super::{Blend, Region};
use crate::model::{HALO, Layer, Matrix, Model};

static SHARED: Source = cuda_source!("conv.cuh");
static FRAGMENTS: Source = cuda_source!("conv_fragments.cuh", includes: [SHARED]);
static SCHEDULE: Source = cuda_source!("conv_schedule.cuh", includes: [FRAGMENTS]);
static HOPPER: Source = cuda_source!("conv_hopper.cuh", includes: [SHARED]);
static FIRST_SOURCE: Source = cuda_source!("conv_first.cu", includes: [FRAGMENTS]);
static MMA_SOURCE: Source = cuda_source!("conv_mma.cu", includes: [SCHEDULE]);
static WGMMA_SOURCE: Source = cuda_source!("conv_wgmma.cu", includes: [SCHEDULE, HOPPER]);
static FLOAT_SOURCE: Source = cuda_source!("conv_float.cu", includes: [SHARED]);
static LAST_SOURCE: Source = cuda_source!("conv_last.cu", includes: [SHARED]);

static FIRST: BuiltIn = BuiltIn::new(&FIRST_SOURCE, "lumat::conv::first_layer");
static FIRST_FLOAT: BuiltIn = BuiltIn::new(&FLOAT_SOURCE, "lumat::conv::first_layer_float");
static MMA: BuiltIn = BuiltIn::new(&MMA_SOURCE, "lumat::conv::convolve_mma").sized_for_each_gpu();
static WGMMA: BuiltIn = BuiltIn::new(&WGMMA_SOURCE, "lumat::conv::convolve_wgmma")
    .sized_for_each_gpu()
    .for_one_architecture();
static FLOAT: BuiltIn = BuiltIn::new(&FLOAT_SOURCE, "lumat::conv::convolve_float");
static LAST: BuiltIn = BuiltIn::new(&LAST_SOURCE, "lumat::conv::last_layer");

/// As in `conv_first.cu`.
const FIRST_TILE: Size = Size::new(64, 32);
const FIRST_THREADS: usize = 256;
/// As in `conv_float.cu`.
const FLOAT_TILE: usize = 16;
const FLOAT_COLUMNS: usize = 64;

/// A kernel with its template arguments.
pub(crate) type Instance = (&'static BuiltIn, Vec<Constant>);

fn numbers(values: &[usize]) -> Vec<Constant> {
    values.iter().map(|&value| Constant::from(value as i32)).collect()
}

/// One of the launches between the first and the last.
struct Step {
    instance: Instance,
    weights: Table<u32>,
    bias: Table<f32>,
    shape: Shape,
}

enum Shape {
    Tensor { tuning: Tuning, tail: Option<Table<u32>> },
    Float { side: usize, passes: usize, threads: usize },
}

impl Step {
    fn tensor(form: Form, layer: &Layer, tail: Option<&Matrix>) -> Self {
        let tail_columns = tail.map_or(0, |tail| tail.columns);
        let tuning = Tuning::new(form, layer.inputs, layer.outputs, tail_columns);
        let tail = tail.map(|tail| Table::new(packing::tail_slabs(tail)));
        Self {
            instance: (if form == Form::Hopper { &WGMMA } else { &MMA }, tuning.constants()),
            weights: Table::new(packing::layer_slabs(layer, tuning.columns)),
            bias: Table::new(layer.bias.clone()),
            shape: Shape::Tensor { tuning, tail },
        }
    }

    fn float(matrix: &Matrix, side: usize, bias: &[f32]) -> Self {
        let (inputs, outputs) = (matrix.rows / (side * side), matrix.columns);
        let columns = outputs.min(FLOAT_COLUMNS);
        Self {
            instance: (&FLOAT, numbers(&[inputs, outputs, side, columns])),
            weights: Table::new(packing::floats(matrix)),
            bias: Table::new(bias.to_vec()),
            shape: Shape::Float { side, passes: outputs / columns, threads: WARP * columns / 8 },
        }
    }

    /// Gives the size of the output.
    ///
    /// # Safety
    /// `input` holds this step's input at `size`, and `output` has room for its output.
    unsafe fn run(&self, gpu: Gpu, input: &Image, size: Size, output: &mut Image) -> Result<Size> {
        let Self { instance: (kernel, constants), weights, bias, shape } = self;
        let margin = if let Shape::Float { side, .. } = shape { side - 1 } else { 2 };
        let (width, height) = (size.width - margin, size.height - margin);
        match *shape {
            Shape::Tensor { tuning, ref tail } => {
                let tiles = width.div_ceil(TILE_WIDTH) * height.div_ceil(tuning.tile_height());
                let blocks = gpu.resident_blocks(tuning.blocks, tuning.shared_bytes()).min(tiles);
                let launch = (Launch::default().grid([blocks, 1, 1]))
                    .block([tuning.threads(), 1, 1])
                    .shared_bytes(tuning.shared_bytes());
                // A layer without a tail reads none.
                let tail = tail.as_ref().unwrap_or(weights);
                let arguments = arguments![input, weights, bias, tail, output, width, height];
                // SAFETY: the weights were packed for this tuning, and the rest is the caller's.
                unsafe { kernel.launch(constants, &launch, &arguments) }?;
            }
            Shape::Float { passes, threads, .. } => {
                let grid = [width.div_ceil(FLOAT_TILE) * passes, height.div_ceil(FLOAT_TILE), 1];
                let launch = Launch::default().grid(grid).block([threads, 1, 1]);
                let arguments = arguments![input, weights, bias, output, width, height];
                // SAFETY: likewise.
                unsafe { kernel.launch(constants, &launch, &arguments) }?;
            }
        }
        Ok(Size::new(width, height))
    }
}

/// A model's weights, packed for one form.
pub(crate) struct Network {
    form: Form,
    first_weights: Table<u32>,
    first_bias: Table<f32>,
    steps: Vec<Step>,
    last_bias: Table<f32>,
    tail_columns: usize,
    stride: usize,
    pixel_bytes: [usize; 2],
}

impl Network {
    pub(crate) fn new(model: &Model, form: Form) -> Self {
        let (first, tail, middle) = (model.first(), model.tail(), model.middle());
        let (first_weights, steps) = if form == Form::Float {
            let layers = middle.iter().map(|layer| Step::float(&layer.matrix(), 3, &layer.bias));
            (
                packing::floats(&first.matrix()),
                layers.chain([Step::float(&tail, 1, &[0.0])]).collect(),
            )
        } else {
            let tail_of = |index: usize| (index + 1 == middle.len()).then_some(&tail);
            let step = |(index, layer)| Step::tensor(form, layer, tail_of(index));
            (packing::first_slabs(&first.matrix()), middle.iter().enumerate().map(step).collect())
        };
        Self {
            form,
            first_weights: Table::new(first_weights),
            first_bias: Table::new(first.bias.clone()),
            steps,
            last_bias: Table::new(model.last().bias.clone()),
            tail_columns: tail.columns,
            stride: model.stride(),
            pixel_bytes: super::pixel_bytes(model, form.sample()),
        }
    }

    pub(crate) fn pixel_bytes(&self) -> [usize; 2] {
        self.pixel_bytes
    }

    pub(crate) fn weight_bytes(&self) -> usize {
        self.steps.iter().map(|step| size_of_val(&*step.weights)).sum()
    }

    /// The kernels of a run between pictures of these formats.
    pub(crate) fn instances(&self, source: PixelFormat, target: PixelFormat) -> Vec<Instance> {
        let steps = self.steps.iter().map(|step| step.instance.clone());
        steps.chain([self.first(source), self.last(target)]).collect()
    }

    fn first(&self, source: PixelFormat) -> Instance {
        let kernel = if self.form == Form::Float { &FIRST_FLOAT } else { &FIRST };
        (kernel, vec![source.into(), (self.first_bias.len() as i32).into()])
    }

    fn last(&self, target: PixelFormat) -> Instance {
        let mut constants = vec![target.into(), self.form.sample().into()];
        constants.extend(numbers(&[self.tail_columns, self.stride, self.last_tile_height()]));
        (&LAST, constants)
    }

    /// The most whose patch fits the shared memory of every GPU.
    fn last_tile_height(&self) -> usize {
        if self.form.sample() == SampleType::F32 { 4 } else { 8 }
    }

    pub(crate) fn run(
        &self,
        gpu: Gpu,
        scratch: &mut [Image; 2],
        source: ImageView<'_>,
        region: Region,
        blend: Blend,
        target: &mut ImageViewMut<'_>,
    ) -> Result<()> {
        let room = scratch.each_ref().map(|buffer| buffer.size().area());
        assert!((0..2).all(|side| region.padded_area() * self.pixel_bytes[side] <= room[side]));
        let [mut input, mut output] = scratch.each_mut();
        let margin = 2 * HALO - 2;
        let mut size = Size::new(region.size.width + margin, region.size.height + margin);
        let launch = match self.form {
            Form::Float => {
                Launch::default().covering((size.width * self.first_bias.len() / 4, size.height))
            }
            _ => tiled(size, FIRST_TILE).block([FIRST_THREADS, 1, 1]),
        };
        let ([left, top], [skip_x, skip_y]) = (region.corner, region.skip);
        let (first, last) = (self.first(source.format()), self.last(target.format()));
        let (cells, rows) = (self.stride - 1, self.last_tile_height());
        let Size { width, height } = region.size;
        // SAFETY: the buffers have room for every layer, each kernel reads what the one before it
        // wrote, and both pictures are bounded by their own sizes.
        unsafe {
            first.0.launch(
                &first.1,
                &launch,
                &arguments![
                    source,
                    region.zoom.ilog2(),
                    left,
                    top,
                    &self.first_weights,
                    &self.first_bias,
                    &mut *input,
                    size.width,
                    size.height
                ],
            )?;
            for step in &self.steps {
                size = step.run(gpu, input, size, output)?;
                (input, output) = (output, input);
            }
            last.0.launch(
                &last.1,
                &tiled(Size::new(width + cells, height + cells), Size::new(WARP, rows)).block([
                    WARP * rows,
                    1,
                    1,
                ]),
                &arguments![
                    &*input,
                    width,
                    height,
                    &self.last_bias,
                    skip_x,
                    skip_y,
                    blend.share,
                    blend.adds,
                    target
                ],
            )
        }
    }
}

fn tiled(size: Size, tile: Size) -> Launch {
    Launch::default().grid([size.width.div_ceil(tile.width), size.height.div_ceil(tile.height), 1])
}
