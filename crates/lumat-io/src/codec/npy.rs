//! NumPy's `.npy`: a Python dictionary that describes an array, then its elements.

use lumat_core::{ImageView, PixelFormat, Result, SampleType, Size, ensure, unreadable};

use super::{Decoded, Sink, write_samples};
use crate::input::{Limits, Source, io_error};
use crate::pixels::{self, ByteOrder, Walk, bytes, bytes_mut};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 1 << 16;
/// NumPy starts the elements on a multiple of this.
const ALIGNMENT: usize = 64;
const BOOL: &str = "b1";

/// A dtype's kind and size in bytes.
fn type_code(sample: SampleType) -> String {
    format!("{}{}", &sample.name()[..1], sample.bytes())
}

pub(super) fn decode(source: &mut dyn Source, limits: Limits) -> Result<Decoded> {
    let header = read_header(source)?;
    let descr = value_of(&header, "descr")?;
    if descr.starts_with('[') {
        return Err(unreadable!("a structured array is no image; save one of its fields"));
    }
    let descr = descr.split(['\'', '"']).nth(1).unwrap_or_default();
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let order = match descr.chars().next() {
        Some('<') => ByteOrder::Little,
        Some('>') => ByteOrder::Big,
        _ => ByteOrder::NATIVE,
    };
    let sample = sample_type(code)?;
    let (size, channels) = parse_shape(value_of(&header, "shape")?)?;
    let is_fortran_order = value_of(&header, "fortran_order")?.starts_with("True");

    let format = PixelFormat::from_channels(channels, sample)?;
    let mut image = limits.allocate_raw(size, format)?;
    let samples = bytes_mut(&mut image)?;
    source.read_exact(samples).map_err(io_error)?;
    order.convert(samples, sample.bytes());
    if code == BOOL {
        samples.iter_mut().for_each(|sample| *sample = if *sample == 0 { 0 } else { 255 });
    }
    if is_fortran_order {
        let starts: Vec<_> = (0..channels).map(|channel| channel * size.area()).collect();
        let walk = Walk { starts: &starts, across: size.height as isize, down: 1 };
        image = pixels::gather(samples, &walk, size, format)?;
    }
    Ok(image.into())
}

fn read_header(source: &mut dyn Source) -> Result<String> {
    let mut read = |count: usize| {
        let mut bytes = vec![0; count];
        source.read_exact(&mut bytes).map(|()| bytes).map_err(io_error)
    };
    let length_bytes = match read(MAGIC.len() + 2)?[MAGIC.len()] {
        1 => 2,
        2 | 3 => 4,
        version => return Err(unreadable!(".npy version {version} is not supported; 1 to 3 are")),
    };
    match ByteOrder::Little.number(&read(length_bytes)?) {
        length @ ..=MAX_HEADER_BYTES => Ok(String::from_utf8_lossy(&read(length as usize)?).into()),
        length => Err(unreadable!("damaged .npy file: a header of {length} bytes")),
    }
}

/// The header's text from the value of `key` on.
fn value_of<'a>(header: &'a str, key: &str) -> Result<&'a str> {
    let value = header.split_once(key).and_then(|(_, rest)| rest.split_once(':'));
    let (_, value) = value.ok_or_else(|| unreadable!("damaged .npy file: it states no {key}"))?;
    Ok(value.trim_start())
}

fn sample_type(code: &str) -> Result<SampleType> {
    let code_of_samples = if code == BOOL { "u1" } else { code };
    let known =
        SampleType::ALL.iter().copied().find(|&sample| type_code(sample) == code_of_samples);
    known.ok_or_else(|| {
        let (kind, bytes) = code.split_at_checked(1).unwrap_or_default();
        let bits = bytes.parse::<u8>().map(|bytes| u32::from(bytes) * 8);
        let name = match (kind, bits) {
            ("i", Ok(bits)) => format!("int{bits}"),
            ("u", Ok(bits)) => format!("uint{bits}"),
            ("f", Ok(bits)) => format!("float{bits}"),
            ("c", Ok(bits)) => format!("complex{bits}"),
            ("O", _) => "object".into(),
            _ => format!("{code:?}"),
        };
        unreadable!(
            "an image cannot hold dtype {name}; save the array with `astype` of uint8, int8, \
             uint16, int16, int32, float16, float32 or float64"
        )
    })
}

/// The size and channels that a tuple such as `(480, 640, 3)` stands for.
fn parse_shape(text: &str) -> Result<(Size, usize)> {
    let damaged = || unreadable!("damaged .npy file: its shape is no tuple of whole numbers");
    let (tuple, _) =
        text.strip_prefix('(').and_then(|rest| rest.split_once(')')).ok_or_else(damaged)?;
    // Python 2 put an L after long integers.
    let sides = tuple.split(',').map(|side| side.trim().trim_end_matches('L'));
    let sides =
        sides.filter(|side| !side.is_empty()).map(|side| side.parse().map_err(|_| damaged()));
    match sides.collect::<Result<Vec<usize>>>()?[..] {
        [width] => Ok((Size::new(width, 1), 1)),
        [height, width] => Ok((Size::new(width, height), 1)),
        [height, width, channels @ 1..=4] => Ok((Size::new(width, height), channels)),
        _ => Err(unreadable!(
            "an array of shape ({tuple}) is no image; reshape or transpose it to (height, width) \
             or (height, width, channels), with 1 to 4 channels"
        )),
    }
}

pub(super) fn encode(sink: &mut dyn Sink, image: ImageView<'_>) -> Result<()> {
    let planes = image.color().planes();
    let Size { width, height } = image.size();
    let splits_chroma = !width.is_multiple_of(2) || (planes > 1 && !height.is_multiple_of(2));
    ensure!(
        !(image.color().is_subsampled() && splits_chroma),
        "{} {} has an odd side, and so is no rectangular array; add the step `color to=yuv444`",
        image.size(),
        image.color()
    );
    let shape = match image.channels() {
        // As in OpenCV, the chroma planes are more rows.
        _ if planes > 1 => format!("{}, {width}", height / 2 * 3),
        1 => format!("{height}, {width}"),
        channels => format!("{height}, {width}, {channels}"),
    };
    write_array(sink, image, &shape)
}

/// Writes the samples of a packed host image as an array of `shape`, the inside of a tuple.
pub(crate) fn write_array(sink: &mut dyn Sink, image: ImageView<'_>, shape: &str) -> Result<()> {
    let (sample, planes) = (image.sample(), image.color().planes());
    let (order, code) = (if sample.bytes() == 1 { '|' } else { '<' }, type_code(sample));
    let text =
        format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape}), }}");
    let prefix_bytes = MAGIC.len() + 4;
    let length = (prefix_bytes + text.len() + 1).next_multiple_of(ALIGNMENT) - prefix_bytes;
    let text = format!("{text:0$}\n", length - 1);
    let header = [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), text.as_bytes()].concat();
    sink.write_all(&header).map_err(io_error)?;
    (0..planes).try_for_each(|plane| {
        write_samples(sink, bytes(image.plane(plane)?)?, sample.bytes(), ByteOrder::Little)
    })
}
