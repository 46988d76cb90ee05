//! Preparing the images and launching.

use std::sync::Arc;

use lumat_core::engine::Chain;
use lumat_core::kernel::{Passing, Signature, only_kernel_in, rehearse_launch, signature_of};
use lumat_core::operation::{ChainOperation, Operation, Value};
use lumat_core::{
    Argument, Device, Image, ImageView, Kernel, Launch, Operand, Result, ensure, fill, invalid,
    plain_operation,
};

use super::options::KernelOptions;
use super::wiring::{Number, Wiring, parse_values};
use crate::ConvertColor;

plain_operation! {
    "kernel": KernelOptions => KernelStep::new, {
        runs_user_code: true,
        samples: &["gray u8: file=negative.cu"],
    }
    /// Runs your own CUDA kernel, with one thread for each pixel of its output.
    ///
    /// The kernel takes an input and an output image, or one image that it changes, as pointers,
    /// `lumat::Image`s or OpenCV's `PtrStepSz`s. Pointers get packed rows, and the output starts as
    /// zeros. Integer parameters named like `width`, `height`, `step` or `channels` are filled in;
    /// others come from `values`. It needs a GPU, and exists only in pipelines.
    pub struct KernelStep {
        options: KernelOptions,
        kernel: Kernel,
        values: Vec<(String, Number)>,
        /// For the signature of the latest launch.
        wiring: Option<Wiring>,
    }
}

impl KernelStep {
    fn new(options: KernelOptions) -> Result<Self> {
        let file = options.file.as_ref();
        let file = file.ok_or_else(|| invalid!("name the CUDA source, as in `file=mine.cu`"))?;
        let kernel = match &options.name {
            Some(name) => Kernel::from_file(file, name),
            None => only_kernel_in(file),
        }?;
        let values = parse_values(options.values.as_deref().unwrap_or_default())?;
        Ok(Self { options, kernel, values, wiring: None })
    }

    fn apply(&self, image: ImageView<'_>, wiring: &Wiring) -> Result<Image> {
        let in_step = |error: lumat_core::Error| error.context("kernel");
        let mut copy = self.prepare_input(image, wiring).map_err(in_step)?;
        let input = copy.as_ref().map_or(image, Image::view);
        let mut output = self.prepare_output(input, wiring).map_err(in_step)?;
        let input_layout = *input;
        let output_layout = output.as_deref().copied().unwrap_or(input_layout);

        let mut launch = Launch::default().shared_bytes(self.options.shared as usize);
        if let Some(block) = self.options.block {
            launch = launch.block([block.width, block.height, 1]);
        }
        let written = wiring.output().unwrap_or(wiring.input());
        launch = launch.covering(wiring.signature.threads_for(written, &output_layout));
        let input = match &mut copy {
            Some(copy) if !wiring.input().takes_read_only() || output.is_none() => copy.into(),
            Some(copy) => Argument::from(&*copy),
            None => image.into(),
        };
        let images = [Some(input), output.as_mut().map(Argument::from)];
        let arguments = wiring.arguments(images, [input_layout, output_layout]);
        match image.device() {
            // Only a rehearsal gets this far on the CPU.
            Device::Cpu => rehearse_launch(&self.kernel, &launch, &arguments),
            // SAFETY: the step is declared to run the user's code, so whoever built it vouched for
            // the kernel.
            _ => unsafe { self.kernel.launch_with(&launch, &arguments) },
        }?;
        drop(arguments);
        let mut result = output.or(copy).ok_or_else(|| invalid!("kernel: it wrote no image"))?;
        if let Some(color) = self.options.output {
            result.set_color(color).map_err(in_step)?;
        }
        Ok(result)
    }

    /// A copy of the input, if it must be converted or packed, or the kernel may write it.
    fn prepare_input(&self, image: ImageView<'_>, wiring: &Wiring) -> Result<Option<Image>> {
        let color = self.options.input.filter(|&color| color != image.color());
        let parameter = wiring.input();
        let is_packed = parameter.passing != Passing::Pointer || image.is_continuous();
        let is_aligned =
            (image.address() as usize | image.pitch()).is_multiple_of(parameter.element.alignment);
        let is_only_read = parameter.takes_read_only() && wiring.output().is_some();
        let mut chain = Chain::new(image);
        match color {
            Some(color) => ConvertColor::default().to(color).extend(&mut chain, &[])?,
            None if is_packed && is_aligned && is_only_read => return Ok(None),
            None => {}
        }
        chain.finish().map(Some)
    }

    /// The output, unless the kernel works in place. It is cleared, as kernels often skip borders.
    fn prepare_output(&self, input: ImageView<'_>, wiring: &Wiring) -> Result<Option<Image>> {
        let KernelOptions { output: color, r#type: sample, size, .. } = self.options;
        let format = color.map_or(input.format(), |color| input.format().with_color(color));
        let size = size.unwrap_or(input.size());
        let Some(parameter) = wiring.output() else {
            ensure!(
                (size, format.channels(), sample.unwrap_or(input.sample()))
                    == (input.size(), input.channels(), input.sample()),
                "the kernel takes one image and changes it in place, so `output`, `type` and `size` \
                 must fit {}",
                *input
            );
            return Ok(None);
        };
        let sample = sample.or(parameter.element.sample()).unwrap_or(input.sample());
        let mut output = Image::empty_beside(input, size, format.with_sample(sample))?;
        fill(&mut output, 0.0)?;
        Ok(Some(output))
    }

    fn wiring_for(&mut self, signature: Arc<Signature>) -> Result<Wiring> {
        match self.wiring.take() {
            Some(wiring) if Arc::ptr_eq(&wiring.signature, &signature) => Ok(wiring),
            _ => Wiring::new(signature, &self.values).map_err(|error| error.context("kernel")),
        }
    }
}

impl Operation for KernelStep {
    fn run(&mut self, image: ImageView<'_>, _: &[Operand<'_>]) -> Result<Vec<Value>> {
        let wiring = self.wiring_for(signature_of(&self.kernel, image.device())?)?;
        let result = self.apply(image, &wiring);
        self.wiring = Some(wiring);
        Ok(vec![Value::Image(result?)])
    }
}
