//! The description of a chain's kernel, which is cheap enough to make for every launch.

use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::Pod;
use smallvec::SmallVec;

use crate::gpu::{Source, Table, Work};
use crate::{PixelFormat, Result, Sample, SampleType, ensure, with_sample_type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Load,
    /// A pointer to one load for each item.
    BatchLoad,
    /// A load for the stage that follows.
    Operand,
    Stage,
    Schedule,
    Store,
}

/// The sample type and channel count, which are all that a kernel knows of a format.
pub(super) type PixelType = (SampleType, u8);

/// One parameter of the kernel, apart from its value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Part {
    pub(super) role: Role,
    pub(super) input: PixelType,
    pub(super) output: PixelType,
    pub(super) source: Option<&'static Source>,
    pub(super) name: &'static str,
    pub(super) constants: SmallVec<[i32; 4]>,
    /// See [`Code::formula`].
    pub(super) formula: Option<Arc<str>>,
    pub(super) reads_place: bool,
    /// The end of its last field, and the alignment of its most aligned one.
    pub(super) field_bytes: usize,
    pub(super) alignment: usize,
}

pub(super) type Parts = SmallVec<[Part; 6]>;

/// The values of the parts, each from a word of its own.
#[derive(Default)]
pub(super) struct Fields {
    words: SmallVec<[u64; 32]>,
    starts: SmallVec<[usize; 12]>,
}

impl Fields {
    pub(super) fn addresses(&self) -> SmallVec<[*const c_void; 12]> {
        self.starts.iter().map(|&start| self.words[start..].as_ptr().cast()).collect()
    }
}

/// Where a stage or sampler names its CUDA functor and fills in that functor's fields.
///
/// Constants choose the code, and so cause a compilation each; whatever may change from call to
/// call is a field.
pub struct Code<'a> {
    /// `None` if the kernel is only to be compiled.
    work: Option<Work<'a>>,
    parts: Parts,
    fields: Fields,
    pub(super) warp_shared_bytes: usize,
}

impl<'a> Code<'a> {
    /// The most shared memory that a warp can have on every GPU, beside that of the store.
    pub const MAX_SHARED_BYTES: usize = 24 << 10;

    pub(super) fn new(work: Option<Work<'a>>) -> Self {
        Self { work, parts: Parts::new(), fields: Fields::default(), warp_shared_bytes: 0 }
    }

    pub(super) fn finish(self) -> (Parts, Fields, Option<Work<'a>>) {
        (self.parts, self.fields, self.work)
    }

    pub(super) fn begin(&mut self, role: Role, input: PixelFormat, output: PixelFormat) {
        let [input, output] =
            [input, output].map(|format| (format.sample(), format.channels() as u8));
        let constants = SmallVec::new();
        let (source, name) = (None, "");
        self.parts.push(Part {
            role,
            input,
            output,
            source,
            name,
            constants,
            formula: None,
            reads_place: false,
            field_bytes: 0,
            alignment: 1,
        });
        self.fields.starts.push(self.fields.words.len());
        // An empty struct has a byte too.
        self.fields.words.push(0);
    }

    pub(super) fn part(&mut self) -> &mut Part {
        let last = self.parts.len() - 1;
        &mut self.parts[last]
    }

    /// Chooses the struct `lumat::name<In, Out, constants...>` of `source`.
    pub fn functor(&mut self, source: &'static Source, name: &'static str, constants: &[i32]) {
        self.built_in(name, constants);
        self.part().source = Some(source);
    }

    /// Gives source that was written at run time, and defines `struct Formula`. That becomes the
    /// functor's template argument after `Out`. Each has a namespace to itself, outside `lumat`, and
    /// is kept only as long as a kernel that was compiled from it.
    pub fn formula(&mut self, source: &Arc<str>) {
        self.part().formula = Some(source.clone());
    }

    pub(in crate::engine) fn built_in(&mut self, name: &'static str, constants: &[i32]) {
        let part = self.part();
        (part.name, part.constants) = (name, SmallVec::from_slice(constants));
    }

    /// Gives each warp of a sampler so much shared memory, its `warp_memory()`.
    pub fn shared_bytes(&mut self, bytes: usize) -> Result<()> {
        ensure!(
            bytes <= Self::MAX_SHARED_BYTES,
            "a warp cannot have {bytes} bytes of shared memory"
        );
        self.warp_shared_bytes = bytes.next_multiple_of(16);
        Ok(())
    }

    /// Gives the functor's next field: a number, an array, or a `repr(C)` struct.
    pub fn field<T: Pod>(&mut self, value: T) {
        self.bytes(bytemuck::bytes_of(&value), align_of::<T>());
    }

    /// Gives a field of type `sample`, rounded and saturated from `value`.
    pub fn sample(&mut self, sample: SampleType, value: f64) {
        with_sample_type!(sample, T => self.field(<T as Sample>::from_f64(value)));
    }

    /// Gives a field that points at the values of `table`.
    pub fn table<T: Pod>(&mut self, table: &'a Table<T>) -> Result<()> {
        let address = self.work.as_mut().map_or(Ok(0), |work| table.address(work))?;
        self.field(address);
        Ok(())
    }

    /// Gives a field that points at `values`, which are uploaded for this launch alone.
    pub fn upload<T: Pod>(&mut self, values: &[T]) -> Result<()> {
        let bytes = bytemuck::cast_slice(values);
        let address = self.work.as_mut().map_or(Ok(0), |work| work.upload(bytes))?;
        self.field(address);
        Ok(())
    }

    pub(in crate::engine) fn bytes(&mut self, bytes: &[u8], alignment: usize) {
        let part = self.part();
        let offset = part.field_bytes.next_multiple_of(alignment);
        part.field_bytes = offset + bytes.len();
        part.alignment = part.alignment.max(alignment);
        let Fields { words, starts } = &mut self.fields;
        let start = starts[starts.len() - 1];
        words.resize(start + (offset + bytes.len()).div_ceil(8).max(1), 0);
        bytemuck::cast_slice_mut(&mut words[start..])[offset..][..bytes.len()]
            .copy_from_slice(bytes);
    }
}
