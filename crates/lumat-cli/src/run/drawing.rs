//! Drawing what the last step finds, where the output is a picture.

use lumat::catalogue::PortKind;
use lumat::{FileFormat, Pipeline};

/// For results with these names, the step that draws them, up to its operand's value.
const DRAWINGS: [(&[&str], &str); 4] = [
    (&["boxes"], "draw_boxes thickness=2 boxes"),
    (&["corners", "keypoints", "points"], "draw_points points"),
    (&["tracks", "matches", "inliers", "segments", "lines"], "draw_lines thickness=3 lines"),
    (&["circles"], "draw_circles thickness=2 circles"),
];

/// The steps to add, if any, for an output of `format`. A window or a video has none.
pub(super) fn steps_for(pipeline: &Pipeline, format: Option<FileFormat>) -> Option<String> {
    use FileFormat::*;
    let outputs = pipeline.steps().last()?.outputs();
    let text = pipeline.to_string();
    if outputs.iter().any(|port| port.kind == PortKind::Image) {
        let holds_flow = matches!(format, Some(Flo | Npy | Tiff));
        let is_carried = !text.rsplit('|').next()?.trim().starts_with('@');
        return (outputs[0].name == "flow" && is_carried && !holds_flow)
            .then(|| "color_flow".into());
    }
    let name =
        Some(outputs[0].name).filter(|&it| it != "matches" || text.contains("query_points="))?;
    let (_, step) = DRAWINGS.iter().find(|(names, _)| names.contains(&name))?;
    let count = pipeline.steps().flat_map(|it| it.outputs()).filter(|it| it.name == name).count();
    let suffix = if count > 1 { format!("_{count}") } else { String::new() };
    let in_color = if matches!(format, Some(Pgm | Pbm)) { "" } else { "color to=rgb | " };
    Some(format!("{in_color}{step}=@{name}{suffix}"))
}
