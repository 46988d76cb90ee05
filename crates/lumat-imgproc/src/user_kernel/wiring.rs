//! What goes into each of a kernel's parameters.

use std::sync::Arc;

use lumat_core::kernel::{Parameter, Passing, Signature};
use lumat_core::{Argument, Layout, Result, ensure, invalid};

use super::names::{Quantity, Side, Unit, meaning, side_of_image};

/// A number as it was typed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

/// Reads `gain=1.5,level=200`.
pub(super) fn parse_values(text: &str) -> Result<Vec<(String, Number)>> {
    let mut values: Vec<(String, Number)> = Vec::new();
    for pair in text.split(',').map(str::trim).filter(|pair| !pair.is_empty()) {
        let parsed = pair.split_once('=').and_then(|(name, text)| {
            let text = text.trim().to_lowercase();
            let number = (text.parse().map(Number::Signed).ok())
                .or(text.parse().map(Number::Unsigned).ok())
                .or(text.parse().map(Number::Float).ok())
                .or(text.parse::<bool>().map(|flag| Number::Signed(flag.into())).ok());
            Some((name.trim().to_owned(), number?))
        });
        let (name, number) =
            parsed.ok_or_else(|| invalid!("values: `{pair}` is not NAME=NUMBER"))?;
        ensure!(values.iter().all(|(other, _)| *other != name), "values: `{name}` is given twice");
        values.push((name, number));
    }
    Ok(values)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wire {
    /// 0 for the input, and 1 for the output.
    Image(usize),
    Given(Number),
    Measure(Quantity, Option<Side>),
}

pub(super) struct Wiring {
    pub(super) signature: Arc<Signature>,
    /// The parameters of the input and the output, which are the same for work in place.
    images: [usize; 2],
    wires: Vec<Wire>,
}

impl Wiring {
    pub(super) fn new(signature: Arc<Signature>, values: &[(String, Number)]) -> Result<Self> {
        let parameters = &signature.parameters;
        let images = find_images(&signature)?;
        for (name, _) in values {
            ensure!(
                parameters.iter().any(|it| it.name == *name && it.passing == Passing::Value),
                "values: `{name}` is not a number among the parameters {signature}"
            );
        }
        let [input, output] = images.map(|index| parameters[index].name.as_str());
        let wire = |(index, parameter): (usize, &Parameter)| {
            let name = &parameter.name;
            let measure = meaning(name, &[(Side::Input, input), (Side::Output, output)]);
            let measure = measure.filter(|_| parameter.element.is_integer());
            (images.iter().position(|&image| image == index).map(Wire::Image))
                .or(values.iter().find(|(given, _)| given == name).map(|it| Wire::Given(it.1)))
                .or(measure.map(|(quantity, side)| Wire::Measure(quantity, side)))
                .ok_or_else(|| match name.as_str() {
                    "" => invalid!("parameter {} of {signature} needs a name", index + 1),
                    _ => invalid!(
                        "`{parameter}` is not named like width, height, step or channels; give it \
                         a number, as in values={name}=1"
                    ),
                })
        };
        let wires = parameters.iter().enumerate().map(wire).collect::<Result<_>>()?;
        let mut wiring = Self { signature, images, wires };
        wiring.share_out_pitches();
        Ok(wiring)
    }

    /// Pitches whose names give no side go to the pointers that have none, in order. A single one
    /// for two pointers is the input's.
    fn share_out_pitches(&mut self) {
        let is_taken = |side| {
            self.wires.iter().any(
                |wire| matches!(wire, Wire::Measure(Quantity::Pitch(_), it) if *it == Some(side)),
            )
        };
        let mut open: Vec<_> = (self.images.into_iter().zip([Side::Input, Side::Output]))
            .filter(|&(index, side)| {
                self.signature.parameters[index].passing == Passing::Pointer && !is_taken(side)
            })
            .collect();
        let sideless: Vec<_> = (self.wires.iter_mut())
            .filter_map(|wire| match wire {
                Wire::Measure(Quantity::Pitch(_), side @ None) => Some(side),
                _ => None,
            })
            .collect();
        if sideless.len() > 1 {
            open.sort_by_key(|&(index, _)| index);
        }
        sideless.into_iter().zip(open).for_each(|(side, (_, of_image))| *side = Some(of_image));
    }

    pub(super) fn input(&self) -> &Parameter {
        &self.signature.parameters[self.images[0]]
    }

    /// `None` if the kernel works in place.
    pub(super) fn output(&self) -> Option<&Parameter> {
        (self.images[1] != self.images[0]).then(|| &self.signature.parameters[self.images[1]])
    }

    /// The arguments for an input and an output with these layouts.
    pub(super) fn arguments<'a>(
        &self,
        mut images: [Option<Argument<'a>>; 2],
        layouts: [Layout; 2],
    ) -> Vec<Argument<'a>> {
        let argument = |wire: &Wire| match *wire {
            Wire::Image(index) => images[index].take(),
            Wire::Given(Number::Signed(value)) => Some(value.into()),
            Wire::Given(Number::Unsigned(value)) => Some(value.into()),
            Wire::Given(Number::Float(value)) => Some(value.into()),
            Wire::Measure(quantity, side) => Some(self.measure(quantity, side, layouts).into()),
        };
        self.wires.iter().filter_map(argument).collect()
    }

    fn measure(&self, quantity: Quantity, side: Option<Side>, layouts: [Layout; 2]) -> usize {
        let gray = usize::from(layouts[1].channels() <= layouts[0].channels());
        let index = match (side, quantity) {
            (Some(Side::Input), _) | (None, Quantity::Channels | Quantity::Pitch(_)) => 0,
            (Some(Side::Output) | None, _) => 1,
            (Some(Side::Gray), _) => gray,
            (Some(Side::Color), _) => 1 - gray,
        };
        let (image, parameter) = (layouts[index], &self.signature.parameters[self.images[index]]);
        match quantity {
            Quantity::Width => image.width(),
            Quantity::Height => image.height(),
            Quantity::Channels => image.channels(),
            Quantity::Area => image.size().area(),
            Quantity::Pitch(Unit::Bytes) => image.pitch(),
            Quantity::Pitch(Unit::Elements) => image.pitch() / parameter.element.bytes,
            Quantity::Pitch(Unit::Pixels) => image.pitch() / image.format().pixel_bytes(),
        }
    }

    /// The numbers among the arguments.
    #[cfg(test)]
    pub(super) fn measures(&self, layouts: [Layout; 2]) -> Vec<usize> {
        let number = |wire: &Wire| match *wire {
            Wire::Measure(quantity, side) => Some(self.measure(quantity, side, layouts)),
            _ => None,
        };
        self.wires.iter().filter_map(number).collect()
    }
}

/// The input comes first, unless const or the names say otherwise.
fn find_images(signature: &Signature) -> Result<[usize; 2]> {
    let parameters = signature.parameters.iter().enumerate();
    let images: Vec<_> = parameters.filter(|(_, it)| it.passing != Passing::Value).collect();
    let reads = |parameter: &Parameter| match side_of_image(&parameter.name) {
        _ if parameter.is_const => 3,
        Some(Side::Input) => 2,
        Some(Side::Output) => 0,
        _ => 1,
    };
    let (input, output) = match images[..] {
        [only] => (only, only),
        [first, second] if reads(second.1) > reads(first.1) => (second, first),
        [first, second] => (first, second),
        _ => {
            return Err(invalid!(
                "the step passes an input and an output, or one image, and the kernel takes {} \
                 {signature}",
                images.len()
            ));
        }
    };
    ensure!(!output.1.is_const, "the kernel can write none of its images {signature}");
    Ok([input.0, output.0])
}
