//! The source of the kernel that joins a chain's parts.

use lumat_cuda::nvrtc::Program;

use super::code::{Part, PixelType, Role};
use crate::gpu::{self, BuildSettings};

const FILE: &str = "chain.cu";

/// The kernel's name, which tells a profiler's reader what was fused.
pub(super) fn name(parts: &[Part]) -> String {
    let steps = parts.iter().filter(|part| matches!(part.role, Role::Stage | Role::Schedule));
    steps.fold("lumat".to_owned(), |name, part| format!("{name}_{}", part.name))
}

pub(super) fn program(parts: &[Part], settings: BuildSettings) -> Program {
    let sources: Vec<_> = parts.iter().filter_map(|part| part.source).collect();
    let mut text = "#include \"lumat/subsampled.cuh\"\n".to_owned();
    for (index, source) in sources.iter().enumerate() {
        if !sources[..index].contains(source) {
            text += &format!("#include \"{}\"\n", source.name);
        }
    }
    for (index, part) in parts.iter().enumerate() {
        let Some(formula) = &part.formula else { continue };
        text += &format!("namespace written{index} {{\n{formula}\n}}\n");
        // The formula may have given its lines another file's name.
        text += &format!("#line {} \"{FILE}\"\n", text.lines().count() + 2);
    }
    text += "namespace lumat {\n";
    let mut parameters = String::new();
    for (index, part) in parts.iter().enumerate() {
        let bytes = part.field_bytes.next_multiple_of(part.alignment).max(1);
        text += &format!(
            "using Part{index} = {};\n\
             static_assert(sizeof(Part{index}) == {bytes}, \"the host gives {} other fields\");\n",
            type_name(index, part),
            part.name
        );
        parameters += &format!("const Part{index} part{index}, ");
    }
    let schedule = parts.iter().position(|part| part.role == Role::Schedule).unwrap_or_default();
    let store = parts.len() - 1;
    let (on_taps, tapped) = stages(parts, 1..schedule);
    let (after, result) = stages(parts, schedule + 1..store);
    let (warm_up, load) = match parts[0].role {
        Role::BatchLoad => (String::new(), "part0[corner.item]"),
        _ => (format!("if (tile < FIRST_WAVE) part{schedule}.warm_up(corner, part0);"), "part0"),
    };
    text += &format!(
        "extern \"C\" __global__ void __launch_bounds__(BLOCK_WARPS * WARP)
{name}({parameters}const Tiles tiles) {{
    const u32 tile = blockIdx.x * (blockDim.x / WARP) + warp_in_block();
    const Place corner = tiles.corner(tile);
    {warm_up}
    wait_for_earlier_kernels();
    if (tile >= tiles.count) return;
    const auto load = {load};
    const auto on_taps = [&](const auto& run) {{
        [[maybe_unused]] const Place at = corner;
{on_taps}        return {tapped};
    }};
    const auto finish = [&](const auto& run, Place at) {{
{after}        part{store}({result}, at);
    }};
    part{schedule}(corner, Taps<decltype(load), decltype(on_taps)>{{load, on_taps}}, finish);
}}
}}
",
        name = name(parts)
    );
    let mut program = gpu::program(FILE, text, &sources, settings);
    // The CPU does not fuse a multiplication with an addition either.
    program.options.push("--fmad=false".into());
    program
}

/// Statements that take `run` through the stages among `range`, and the name of their result.
fn stages(parts: &[Part], range: std::ops::Range<usize>) -> (String, String) {
    let (mut text, mut operands, mut run) = (String::new(), String::new(), "run".to_owned());
    for index in range {
        if parts[index].role == Role::Operand {
            operands += &format!(", beside<{}>(part{index}, run, at)", pixel(parts[index].output));
        } else {
            let apply = if parts[index].reads_place { "apply_at(at, " } else { "apply(" };
            text +=
                &format!("        const auto run{index} = {apply}part{index}, {run}{operands});\n");
            (operands, run) = (String::new(), format!("run{index}"));
        }
    }
    (text, run)
}

fn type_name(index: usize, part: &Part) -> String {
    let mut arguments = vec![pixel(part.input)];
    if matches!(part.role, Role::Stage | Role::Schedule) {
        arguments.push(pixel(part.output));
    }
    arguments.extend(part.formula.iter().map(|_| format!("written{index}::Formula")));
    arguments.extend(part.constants.iter().map(i32::to_string));
    let pointer = if part.role == Role::BatchLoad { " const*" } else { "" };
    format!("{}<{}>{pointer}", part.name, arguments.join(", "))
}

fn pixel((sample, channels): PixelType) -> String {
    format!("Pixel<{sample}, {channels}>")
}
