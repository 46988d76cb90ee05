//! Drawing boxes, lines, circles and points, from records that may never have left the device.

mod spans;
#[cfg(test)]
mod tests;

use lumat_core::cpu::repeat;
use lumat_core::engine::Chain;
use lumat_core::gpu::Source;
use lumat_core::kernel::{BuiltIn, on_device};
use lumat_core::operation::{ChainOperation, Declaration};
use lumat_core::{
    Argument, Device, ImageViewMut, Launch, Operand, PerChannel, PixelFormat, Records, Result,
    Sample, arguments, chain_operation, copy_into, cuda_source, ensure, invalid, with_sample_type,
};

use self::spans::{Figure, Pen};

pub(crate) const DECLARATIONS: &[Declaration] = &[
    DrawBoxes::DECLARATION,
    DrawLines::DECLARATION,
    DrawCircles::DECLARATION,
    DrawPoints::DECLARATION,
];

static SOURCE: Source = cuda_source!("draw.cu");
static KERNEL: BuiltIn = BuiltIn::new(&SOURCE, "lumat::draw");
const MAX_BLOCKS: usize = 512;
/// The blocks that share the rows of one figure.
const BLOCKS_DOWN: usize = 8;

chain_operation! {
    /// Draws a box for each record, from its `x`, `y`, `width` and `height`.
    ///
    /// In all drawing, rows without column names have just those numbers, in that order. Places are
    /// rounded to pixels, and nothing is smoothed. What lies outside the image, or is not finite,
    /// is left out, and so is a row whose `found` is 0. Records on the host are uploaded for an image
    /// on a GPU. With a thickness of 1, or filled, this equals OpenCV's `rectangle`; thicker outlines
    /// have square corners.
    pub fn draw_boxes(image, boxes: Records), draw_boxes_into, draw_boxes_in_place;
    samples [
        "rgb u8: boxes=2,1,9,5;-3,4,20,900;7,7,1,1 thickness=2",
        "gray f32: boxes=0,0,3,2;5,-5,1e30,9 fill=true",
    ];
    pub struct DrawBoxes {
        /// In the image's channel order; alpha may be left out. Unset, it is green in RGB or BGR,
        /// and white in gray.
        color: Option<PerChannel> = None,
        /// The width of the outline, in pixels.
        thickness: u32 = 1,
        /// Whether to fill the inside.
        fill: bool = false,
    }
}

chain_operation! {
    /// Draws a line for each record, from its `x1` and `y1` to its `x2` and `y2`.
    ///
    /// See [`draw_boxes()`] for the rules of drawing. A thickness of 1 equals OpenCV's `line` where
    /// both ends are in the image. Thicker lines have round ends.
    pub fn draw_lines(image, lines: Records), draw_lines_into, draw_lines_in_place;
    samples [
        "rgb u8: lines=0,0,40,17;30,2,3,90;-9,5,200,5;4,4,4,4;9,1e30,3,0",
        "rgb u8: lines=0,0,40,17;30,2,3,90;-9,5,200,5;4,4,4,4;9,0,9,50 thickness=4",
    ];
    pub struct DrawLines {
        /// In the image's channel order; alpha may be left out. Unset, it is green in RGB or BGR,
        /// and white in gray.
        color: Option<PerChannel> = None,
        /// The width of the line, in pixels.
        thickness: u32 = 1,
    }
}

chain_operation! {
    /// Draws a circle for each record, from its `x`, `y` and `radius`.
    ///
    /// See [`draw_boxes()`] for the rules of drawing. With a thickness of 1, or filled, this equals
    /// OpenCV's `circle`.
    pub fn draw_circles(image, circles: Records), draw_circles_into, draw_circles_in_place;
    samples ["rgb u8: circles=9,8,7;0,0,30;3,3,0", "rgb u8: circles=9,8,7;0,0,30 thickness=3"];
    pub struct DrawCircles {
        /// In the image's channel order; alpha may be left out. Unset, it is green in RGB or BGR,
        /// and white in gray.
        color: Option<PerChannel> = None,
        /// The width of the outline, in pixels.
        thickness: u32 = 1,
        /// Whether to fill the inside.
        fill: bool = false,
    }
}

chain_operation! {
    /// Draws a dot for each record, at its `x` and `y`.
    ///
    /// See [`draw_boxes()`] for the rules of drawing. Equal to a filled `circle` in OpenCV.
    pub fn draw_points(image, points: Records), draw_points_into, draw_points_in_place;
    samples ["rgba i16: points=1,1;20.5,9.4;-1,3 color=-5,0,900"];
    pub struct DrawPoints {
        /// In the image's channel order; alpha may be left out. Unset, it is green in RGB or BGR,
        /// and white in gray.
        color: Option<PerChannel> = None,
        /// The radius of a dot. With 0 it is one pixel.
        radius: u32 = 2,
    }
}

impl ChainOperation for DrawBoxes {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        draw(chain, operands[0], Pen::new(Figure::Box, self.thickness, self.fill)?, self.color)
    }
}

impl ChainOperation for DrawLines {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        draw(chain, operands[0], Pen::new(Figure::Line, self.thickness, false)?, self.color)
    }
}

impl ChainOperation for DrawCircles {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        draw(chain, operands[0], Pen::new(Figure::Circle, self.thickness, self.fill)?, self.color)
    }
}

impl ChainOperation for DrawPoints {
    fn extend<'a>(&self, chain: &mut Chain<'a>, operands: &[Operand<'a>]) -> Result<()> {
        draw(chain, operands[0], Pen::dot(self.radius), self.color)
    }
}

fn draw<'a>(
    chain: &mut Chain<'a>,
    records: Operand<'a>,
    pen: Pen,
    color: Option<PerChannel>,
) -> Result<()> {
    let Operand::Records(records) = records else { return Err(invalid!("it draws records")) };
    let (format, device) = (chain.format(), chain.device());
    ensure!(
        [Device::Cpu, device].contains(&records.device()),
        "the records are on {}, and the image on {device}; copy one of them",
        records.device()
    );
    let columns = find_columns(records, pen.figure.columns())?;
    let pixel = pixel_of(color, format).map_err(|error| error.context("color"))?;
    chain.transform(chain.size(), format, move |image, target| {
        let mut target = target.with_color(image.color())?;
        copy_into(image, &mut target)?;
        let pixel = &bytemuck::bytes_of(&pixel)[..format.pixel_bytes()];
        on_device(
            device,
            &mut target,
            |target| draw_on_gpu(target, records, columns, pen, pixel),
            |target| draw_on_cpu(target, records, columns, pen, pixel),
        )
    })
}

/// Where a row has its numbers. As in draw.cu.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Columns {
    /// Those that a figure lacks repeat its last.
    places: [i32; 4],
    /// Negative if there is none.
    is_found: i32,
}

fn find_columns(records: &Records, wanted: &[&str]) -> Result<Columns> {
    let columns = records.find_columns(wanted)?;
    let places = [0, 1, 2, 3].map(|index: usize| columns[index.min(wanted.len() - 1)] as i32);
    let is_found = records.names().iter().position(|name| name == "found");
    Ok(Columns { places, is_found: is_found.map_or(-1, |column| column as i32) })
}

/// The colour as it lies in memory.
fn pixel_of(color: Option<PerChannel>, format: PixelFormat) -> Result<[u64; 4]> {
    let (full, channels) = (format.sample().full_scale(), format.channels());
    let colors = format.color_channels();
    let color = color.unwrap_or(if colors == 3 { [0.0, full, 0.0].into() } else { full.into() });
    let given = if color.as_slice().len() == channels { channels } else { colors };
    let (mut values, mut pixel) = (color.for_channels(given)?, [0; 4]);
    values[given..].fill(full);
    with_sample_type!(format.sample(), T => {
        bytemuck::cast_slice_mut(&mut pixel)[..4].copy_from_slice(&values.map(T::from_f64));
    });
    Ok(pixel)
}

fn draw_on_gpu(
    target: &mut ImageViewMut<'_>,
    records: &Records,
    columns: Columns,
    pen: Pen,
    pixel: &[u8],
) -> Result<()> {
    let uploaded = (records.device() != target.device()).then(|| records.to(target.device()));
    let uploaded = uploaded.transpose()?;
    let (rows, found) = uploaded.as_ref().unwrap_or(records).views();
    let grid = [rows.height().min(MAX_BLOCKS), BLOCKS_DOWN, 1];
    let launch = Launch::default().grid(grid).block([32, 8, 1]);
    let constants = [target.format().into()];
    let [columns, pixel] = [bytemuck::bytes_of(&columns), pixel].map(Argument::bytes);
    let (figure, size, fills) = (pen.figure as i32, pen.size, pen.fills);
    let arguments = arguments![rows, found, columns, figure, size, fills, pixel, target];
    // SAFETY: the kernel reads columns that the rows in use have, and clips to the target.
    unsafe { KERNEL.launch(&constants, &launch, &arguments) }
}

fn draw_on_cpu(
    target: &mut ImageViewMut<'_>,
    records: &Records,
    columns: Columns,
    pen: Pen,
    pixel: &[u8],
) -> Result<()> {
    let (size, mut rows) = (target.size(), target.view_mut().byte_rows_mut()?);
    let within = |[first, last]: [f64; 2], length: usize| {
        first.max(0.0) as usize..(last + 1.0).min(length as f64) as usize
    };
    for record in records.read_flat()?.chunks_exact(records.columns()) {
        let is_lost = record.get(columns.is_found as usize) == Some(&0.0);
        let numbers = columns.places.map(|column| record[column as usize]);
        let Some(shape) = pen.shape(numbers).filter(|_| !is_lost) else {
            continue;
        };
        for y in within(shape.rows(), size.height) {
            for span in shape.spans(y as f64).into_iter().filter(|[first, last]| first <= last) {
                let span = within(span, size.width);
                let bytes = span.start.saturating_mul(pixel.len())..span.end * pixel.len();
                rows[y].get_mut(bytes).into_iter().for_each(|row| repeat(pixel, row));
            }
        }
    }
    Ok(())
}
