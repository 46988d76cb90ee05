//! Work being queued on a GPU.

use lumat_cuda::{Access, Buffer, Direction, Gpu, RowCopy, Submission};

use crate::runtime::current_stream;
use crate::{ImageView, ImageViewMut, Result, Stream, ensure};

/// The thread's current stream on `gpu`, or else that of `input`, or else the default one.
pub(crate) fn stream_for(gpu: &'static Gpu, input: Option<&Buffer>) -> Result<lumat_cuda::Stream> {
    match current_stream(gpu).or_else(|| input?.stream_on(gpu)) {
        Some(stream) => Ok(stream),
        None => Ok(gpu.default_stream()?.clone()),
    }
}

/// One operation's work on one stream: declare each image, queue the work, then drop this.
pub struct Work<'a> {
    pub(crate) submission: Submission<'a>,
    /// Uploads that are freed behind the work.
    temporaries: Vec<Buffer>,
}

impl<'a> Work<'a> {
    /// Starts work on the GPU and stream that suit an operation's first input. Declares nothing.
    pub fn begin(first: ImageView<'_>) -> Result<Self> {
        let stream = stream_for(first.device().require_gpu()?, first.reach.buffer())?;
        Ok(Self { submission: Submission::new(stream)?, temporaries: Vec::new() })
    }

    /// The stream that the work goes on.
    pub fn stream(&self) -> Stream {
        Stream(Some(self.submission.stream().clone()))
    }

    /// What NVIDIA's libraries queue their part of the work on.
    pub fn submission(&self) -> &Submission<'a> {
        &self.submission
    }

    pub(crate) fn gpu(&self) -> &'static Gpu {
        self.submission.stream().gpu()
    }

    /// Declares that the work reads `image`.
    pub fn read(&mut self, image: ImageView<'a>) -> Result<()> {
        self.declare(image, Access::Read)
    }

    /// Declares that the work writes `image`, and may read it.
    pub fn write(&mut self, image: &ImageViewMut<'a>) -> Result<()> {
        self.declare(image.view, Access::Write)
    }

    pub(crate) fn declare(&mut self, image: ImageView<'a>, access: Access) -> Result<()> {
        let device = crate::Device::Cuda(self.gpu().ordinal());
        ensure!(image.device() == device, "{} is not on {device}; copy it there", image.layout);
        Ok(image.reach.buffer().map_or(Ok(()), |buffer| self.submission.declare(buffer, access))?)
    }

    /// Queues an upload of `bytes` for this work alone, and gives their address on the GPU.
    pub fn upload(&mut self, bytes: &[u8]) -> Result<u64> {
        let buffer = upload(bytes, self.submission.stream())?;
        let address = buffer.address();
        self.temporaries.push(buffer);
        Ok(address)
    }
}

/// Queues the driver's own copy of one plane within a GPU, as a yardstick for the engine's.
pub fn driver_copy<'a>(source: ImageView<'a>, target: ImageViewMut<'a>) -> Result<()> {
    let (row_bytes, rows) = source.extent(0);
    ensure!(target.extent(0) == (row_bytes, rows), "{} does not fit {}", *source, *target);
    let mut work = Work::begin(source)?;
    work.read(source)?;
    work.write(&target)?;
    let [source, target] = [source, target.view].map(|view| (view.address(), view.pitch()));
    let copy = RowCopy { source, target, row_bytes, rows };
    // SAFETY: both planes are declared, and have this extent.
    Ok(unsafe { work.submission.copy(Direction::Within, copy) }?)
}

/// Queues an upload on `stream`, without waiting for it.
pub(super) fn upload(bytes: &[u8], stream: &lumat_cuda::Stream) -> Result<Buffer> {
    let length = bytes.len();
    let staging = Buffer::pinned(length, stream.gpu())?;
    let buffer = Buffer::on_device(length, stream)?;
    let mut submission = Submission::new(stream.clone())?;
    submission.declare(&staging, Access::Read)?;
    submission.declare(&buffer, Access::Write)?;
    let (source, target) = ((staging.address(), length), (buffer.address(), length));
    // SAFETY: both buffers are new, declared, and `length` bytes long.
    unsafe {
        std::ptr::copy_nonoverlapping(bytes.as_ptr(), staging.address() as *mut u8, length);
        submission
            .copy(Direction::Upload, RowCopy { source, target, row_bytes: length, rows: 1 })?;
    }
    drop(submission);
    Ok(buffer)
}
