//! A list of things that an operation found.

use std::sync::Arc;

use super::counted::{COUNT, Counted};
use crate::{
    Color, Device, Image, ImageView, Matrix, PixelFormat, Result, SampleType, Size, ensure, invalid,
};

const NUMBERS: PixelFormat = PixelFormat::new(Color::None, SampleType::F64);

/// Rows of numbers with named columns, such as corners or boxes. The rows and their count stay on
/// their device, so that nobody waits for them until they are read.
#[derive(Debug)]
pub struct Records {
    names: Arc<[String]>,
    list: Counted,
}

impl Records {
    /// Host records with no column names, from `values` row after row. There may be none.
    pub fn new(columns: usize, values: &[f64]) -> Result<Self> {
        ensure!(
            columns > 0 && values.len().is_multiple_of(columns),
            "{} number(s) do not make rows of {columns}",
            values.len()
        );
        let count = values.len() / columns;
        // An image has at least one row.
        let values = if count == 0 { vec![0.0; columns] } else { values.to_vec() };
        let rows = Image::from_vec((columns, count.max(1)), NUMBERS, values)?;
        let found = Image::from_vec((1, 1), COUNT, vec![count as i32])?.into();
        Ok(Self { names: Arc::default(), list: Counted { rows, found } })
    }

    /// Room for `capacity` rows, at least one, beside `input`. Both [parts](Self::parts_mut) are
    /// unspecified.
    #[doc(hidden)]
    pub fn empty_beside(input: ImageView<'_>, names: &[&str], capacity: usize) -> Result<Self> {
        Ok(Self {
            names: names.iter().map(|&name| name.into()).collect(),
            list: Counted::empty_beside(input, Size::new(names.len(), capacity), SampleType::F64)?,
        })
    }

    /// The packed f64 rows, and one i32: how many were found, whether or not all had room.
    #[doc(hidden)]
    pub fn parts_mut(&mut self) -> (&mut Image, &mut Image) {
        (&mut self.list.rows, &mut self.list.found)
    }

    /// Sets host records to `values`, row after row, as far as there is room.
    #[doc(hidden)]
    pub fn set(&mut self, values: &[f64]) -> Result<()> {
        let given = values.chunks_exact(self.list.rows.width());
        self.list.found.rows_mut::<i32>()?[0][0] = given.len().try_into().unwrap_or(i32::MAX);
        self.list
            .rows
            .rows_mut::<f64>()?
            .zip(given)
            .for_each(|(row, given)| row.copy_from_slice(given));
        Ok(())
    }

    /// Host records that were read before, as they were.
    #[doc(hidden)]
    pub fn restored(names: Vec<String>, values: &[f64], omitted: u32) -> Result<Self> {
        let mut records =
            Self { names: names.as_slice().into(), ..Self::new(names.len(), values)? };
        let found = &mut records.list.found.rows_mut::<i32>()?[0][0];
        *found = if values.is_empty() { 0 } else { found.saturating_add_unsigned(omitted) };
        Ok(records)
    }

    /// For kernels: an f64 image with a row for each record that there is room for, and an i32 image
    /// of one pixel. The rows in use are the smaller of that pixel and the first image's height.
    pub fn views(&self) -> (ImageView<'_>, ImageView<'_>) {
        (self.list.rows.view(), self.list.found.view())
    }

    /// The name of each column, unless they have none.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Where each of `wanted` is in a row. Rows without names must be just those numbers.
    #[doc(hidden)]
    pub fn find_columns(&self, wanted: &[&str]) -> Result<Vec<usize>> {
        if self.names.is_empty() {
            // Spare numbers mean a flat list, a transposed one, or columns in another order.
            ensure!(
                self.columns() == wanted.len() || self.count()? == 0,
                "each row is {} and nothing more, but these have {} number(s)",
                wanted.join(", "),
                self.columns()
            );
            return Ok((0..wanted.len()).collect());
        }
        let find = |name: &&str| {
            (self.names.iter().position(|known| known == name)).ok_or_else(|| {
                invalid!("the records have no `{name}`, only: {}", self.names.join(", "))
            })
        };
        wanted.iter().map(find).collect()
    }

    /// The numbers in a row.
    pub fn columns(&self) -> usize {
        self.list.rows.width()
    }

    /// Where they lie.
    pub fn device(&self) -> Device {
        self.list.rows.device()
    }

    /// A copy on `device`.
    pub fn to(&self, device: Device) -> Result<Self> {
        Ok(Self { names: self.names.clone(), list: self.list.to(device)? })
    }

    /// Waits for the number of rows.
    pub fn count(&self) -> Result<usize> {
        self.list.count()
    }

    /// Waits for the number of rows that were found but left out, as they were past the limit that
    /// the operation was given.
    pub fn omitted(&self) -> Result<usize> {
        Ok(self.list.found()?.saturating_sub(self.list.rows.height()))
    }

    /// Waits for the rows and reads them, one after another.
    pub fn read_flat(&self) -> Result<Vec<f64>> {
        self.list.used()?.map_or(Ok(Vec::new()), ImageView::to_vec)
    }

    /// Waits for the rows and reads them.
    pub fn read(&self) -> Result<Vec<Vec<f64>>> {
        Ok(self.read_flat()?.chunks(self.columns()).map(<[f64]>::to_vec).collect())
    }
}

impl TryFrom<&Matrix> for Records {
    type Error = crate::Error;

    fn try_from(matrix: &Matrix) -> Result<Self> {
        Self::new(matrix.columns(), matrix.as_slice())
    }
}
