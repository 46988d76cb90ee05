//! OpenCV's two forms of a cascade's file.

use lumat_core::{Result, unreadable};

use super::model::{Branch, Builder, Kind, Model, Node, Tree};
use super::xml::{self, Element};

pub(super) fn parse(text: &str) -> Result<Model> {
    let document = xml::parse(text)?;
    let cascade = document
        .find("opencv_storage")
        .and_then(|it| it.children.iter().find(|it| it.find("stages").is_some()));
    let cascade = cascade.ok_or_else(|| {
        unreadable!("it is not a cascade's XML file, which has <opencv_storage> and <stages>")
    })?;
    let (mut builder, features) = match cascade.find("size") {
        Some(size) => (Builder::new(Kind::Haar, size.exactly()?)?, None),
        None => {
            let builder = Builder::new(
                kind_of(cascade)?,
                [cascade.number("width")?, cascade.number("height")?],
            )?;
            let feature = |(index, it)| {
                feature(&builder, it)
                    .map_err(|error| error.context(format_args!("feature {index}")))
            };
            let features = cascade
                .child("features")?
                .children
                .iter()
                .enumerate()
                .map(feature)
                .collect::<Result<Vec<_>>>()?;
            (builder, Some(features))
        }
    };
    for (index, stage) in cascade.child("stages")?.children.iter().enumerate() {
        let added = match &features {
            Some(features) => add_stage(&mut builder, stage, features),
            None => add_old_stage(&mut builder, stage),
        };
        added.map_err(|error| error.context(format_args!("stage {index}")))?;
    }
    builder.finish()
}

fn kind_of(cascade: &Element<'_>) -> Result<Kind> {
    match cascade.child("featureType")?.words().next().unwrap_or_default().trim_matches('"') {
        word if word.eq_ignore_ascii_case("haar") => Ok(Kind::Haar),
        word if word.eq_ignore_ascii_case("lbp") => Ok(Kind::Lbp),
        word => {
            Err(unreadable!("its features are `{word:.40}`, and only HAAR and LBP are supported"))
        }
    }
}

fn feature(builder: &Builder, element: &Element<'_>) -> Result<Node> {
    if builder.kind == Kind::Lbp {
        return builder.lbp(element.child("rect")?.exactly()?);
    }
    let rects = element
        .child("rects")?
        .children
        .iter()
        .map(Element::exactly)
        .collect::<Result<Vec<_>>>()?;
    builder.haar(&rects, element.find("tilted").is_some() && element.number("tilted")? != 0.0)
}

fn item<T: Copy>(items: &[T], index: f64, what: &str) -> Result<T> {
    let found = items.get(index as usize).filter(|_| index >= 0.0 && index.fract() == 0.0);
    found.copied().ok_or_else(|| unreadable!("there is no {what} {index} among {}", items.len()))
}

fn add_stage(builder: &mut Builder, stage: &Element<'_>, features: &[Node]) -> Result<()> {
    let length = if builder.kind == Kind::Lbp { 11 } else { 4 };
    let tree = |tree: &Element<'_>| {
        let (numbers, leaves) =
            (tree.child("internalNodes")?.numbers()?, tree.child("leafValues")?.numbers()?);
        if numbers.len() % length != 0 {
            return Err(unreadable!(
                "<internalNodes> has {} number(s), and a node takes {length}",
                numbers.len()
            ));
        }
        let branch = |it: f64| {
            if it > 0.0 {
                Ok(Branch::Node(it as usize))
            } else {
                item(&leaves, it.abs(), "leaf").map(Branch::Leaf)
            }
        };
        let node = |numbers: &[f64]| {
            let mut node =
                Node { threshold: numbers[3] as f32, ..item(features, numbers[2], "feature")? };
            node.subset
                .iter_mut()
                .zip(&numbers[3..])
                .for_each(|(bits, &it)| *bits = it as i64 as u32);
            Ok((node, [branch(numbers[0])?, branch(numbers[1])?]))
        };
        numbers.chunks(length).map(node).collect::<Result<Tree>>()
    };
    let trees =
        stage.child("weakClassifiers")?.children.iter().map(tree).collect::<Result<Vec<_>>>()?;
    builder.add_stage(&trees, stage.number("stageThreshold")?)
}

fn add_old_stage(builder: &mut Builder, stage: &Element<'_>) -> Result<()> {
    if stage.find("next").is_some() && stage.number("next")? >= 0.0 {
        return Err(unreadable!("stages that branch are not supported"));
    }
    let node = |node: &Element<'_>| {
        let branch = |leaf: &str, child: &str| match node.find(child) {
            Some(_) => node.number(child).map(|it| Branch::Node(it as usize)),
            None => node.number(leaf).map(Branch::Leaf),
        };
        let split = Node {
            threshold: node.number("threshold")? as f32,
            ..feature(builder, node.child("feature")?)?
        };
        Ok((split, [branch("left_val", "left_node")?, branch("right_val", "right_node")?]))
    };
    let tree = |tree: &Element<'_>| tree.children.iter().map(node).collect::<Result<Tree>>();
    let trees = stage.child("trees")?.children.iter().map(tree).collect::<Result<Vec<_>>>()?;
    builder.add_stage(&trees, stage.number("stage_threshold")?)
}
