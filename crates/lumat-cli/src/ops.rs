//! `lumat ops`: the catalogue as text, as JSON, and as the reference page.

use lumat::Result;
use lumat::catalogue::{self, Entry, OptionKind, Port, PortKind};
use serde_json::json;

use crate::console;

const REFERENCE_HEAD: &str = "\
# Operations

Each operation has the same name and options in a [pipeline](command-line.md#pipeline-text), in Rust
and in [Python](python.md). OpenCV here means 5.1 on the CPU; 5.0 differs where a result passes 31 bits, and
in fractional constants. This page is generated: `lumat ops --markdown > docs/operations.md`.";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The operation to describe in full.
    name: Option<String>,
    /// Print a JSON list.
    #[arg(long)]
    json: bool,
    /// Print the reference page.
    #[arg(long, conflicts_with_all = ["json", "name"])]
    markdown: bool,
}

pub(crate) fn main(arguments: &Arguments) -> Result<()> {
    let entries = match &arguments.name {
        Some(name) => vec![catalogue::find(name)?],
        None => catalogue::entries(),
    };
    if arguments.json {
        console::print_json(entries.into_iter().map(to_json).collect::<Vec<_>>())
    } else if arguments.markdown {
        console::print(reference(&entries))
    } else if arguments.name.is_some() {
        console::print(page(entries[0]))
    } else {
        let width = entries.iter().map(|entry| entry.name().len()).max().unwrap_or(0);
        let line = |entry: Entry| format!("{:width$}  {}", entry.name(), summary(entry));
        entries.into_iter().map(line).try_for_each(console::print)
    }
}

/// An option or an operand: what can follow an operation's name.
struct Keyword {
    name: &'static str,
    values: String,
    default: Option<String>,
    meaning: String,
}

fn keywords(entry: Entry) -> Vec<Keyword> {
    let operands = entry.operands().iter().map(|port| Keyword {
        name: port.name,
        values: match port.kind {
            PortKind::Operand => "@NAME or N[,N...]",
            PortKind::Records => "@NAME or N,N...[;N,N...]",
            _ => "@NAME",
        }
        .into(),
        default: None,
        meaning: if port.optional { "An optional input." } else { "A required input." }.into(),
    });
    let options = entry.options().iter().map(|option| Keyword {
        name: option.name,
        values: match option.kind {
            OptionKind::Choice(words) => words.join(", "),
            kind => option_kind(kind).1.into(),
        },
        default: option.default_text(),
        meaning: one_line(&option.description()),
    });
    operands.chain(options).collect()
}

/// The name in JSON, and the form of a value.
fn option_kind(kind: OptionKind) -> (&'static str, &'static str) {
    match kind {
        OptionKind::Flag => ("flag", "true, false"),
        OptionKind::Integer => ("integer", "INTEGER"),
        OptionKind::Number => ("number", "N"),
        OptionKind::PerChannel => ("per_channel", "N[,N...]"),
        OptionKind::Size => ("size", "WxH"),
        OptionKind::WindowSize => ("window_size", "N or WxH"),
        OptionKind::Matrix => ("matrix", "N,N...[;N,N...]"),
        OptionKind::Point => ("point", "X,Y"),
        OptionKind::Rect => ("rect", "X,Y,W,H"),
        OptionKind::Path => ("path", "FILE"),
        OptionKind::Choice(_) => ("choice", "WORD"),
        _ => ("text", "TEXT"),
    }
}

fn port_kind(port: &Port) -> String {
    format!("{:?}", port.kind).to_lowercase()
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The description without rustdoc's links to Rust items, which lead nowhere here.
fn description(entry: Entry) -> String {
    let text = entry.description();
    let mut parts = text.split("[`");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| match part.split_once("`]") {
        Some((item, rest)) => {
            let target = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
            format!("{done}`{item}`{}", target.map_or(rest, |(_, rest)| rest))
        }
        None => format!("{done}[`{part}"),
    })
}

fn summary(entry: Entry) -> String {
    one_line(description(entry).split("\n\n").next().unwrap_or_default())
}

/// The description, and what the declaration adds to it.
fn paragraphs(entry: Entry) -> Vec<String> {
    let mut paragraphs = vec![description(entry)];
    if !matches!(entry.outputs(), [only] if only.kind == PortKind::Image) {
        let output = |port: &Port| {
            let optional = if port.optional { ", optional" } else { "" };
            format!("`{}` ({}{optional})", port.name, port_kind(port))
        };
        let outputs: Vec<_> = entry.outputs().iter().map(output).collect();
        paragraphs.push(format!("Outputs: {}.", outputs.join(", ")));
    }
    if !entry.reads_image() {
        paragraphs.push("It reads no image, and in a pipeline leaves that as it is.".into());
    }
    if entry.remembers_frames() {
        paragraphs.push("It remembers earlier frames, so a pipeline takes them in order.".into());
    }
    paragraphs
}

fn page(entry: Entry) -> String {
    let mut parts = vec![entry.name().to_owned()];
    parts.extend(paragraphs(entry));
    parts.extend(keywords(entry).into_iter().map(|Keyword { name, values, default, meaning }| {
        let default = default.map(|value| format!(" [default: {value}]")).unwrap_or_default();
        format!("  {name}={values}{default}\n      {meaning}")
    }));
    parts.join("\n\n")
}

fn table(head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| {
        let cells: Vec<_> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
        format!("\n| {} |", cells.join(" | "))
    };
    let body: String = rows.map(line).collect();
    format!("| {} |\n|{}{body}", head.join(" | "), "---|".repeat(head.len()))
}

fn reference(entries: &[Entry]) -> String {
    let contents = entries.iter().map(|&it| vec![format!("[`{0}`](#{0})", it.name()), summary(it)]);
    let mut parts = vec![REFERENCE_HEAD.to_owned(), table(&["Operation", "Summary"], contents)];
    for &entry in entries {
        parts.push(format!("## {}", entry.name()));
        // Rustdoc's own headings go below the operation's.
        parts.extend(paragraphs(entry).iter().map(|text| text.replace("\n# ", "\n### ")));
        let row = |Keyword { name, values, default, meaning }| {
            vec![format!("`{name}`"), values, default.unwrap_or_default(), meaning]
        };
        let rows = keywords(entry).into_iter().map(row);
        if rows.len() > 0 {
            parts.push(table(&["Option", "Values", "Default", "Meaning"], rows));
        }
    }
    parts.join("\n\n")
}

fn to_json(entry: Entry) -> serde_json::Value {
    let ports = |ports: &[Port]| -> Vec<_> {
        let port =
            |it: &Port| json!({"name": it.name, "kind": port_kind(it), "optional": it.optional});
        ports.iter().map(port).collect()
    };
    let options = entry.options().iter().map(|option| {
        json!({
            "name": option.name,
            "kind": option_kind(option.kind).0,
            "choices": if let OptionKind::Choice(words) = option.kind { Some(words) } else { None },
            "default": option.default_text(),
            "description": option.description(),
        })
    });
    json!({
        "name": entry.name(),
        "description": description(entry),
        "options": options.collect::<Vec<_>>(),
        "operands": ports(entry.operands()),
        "outputs": ports(entry.outputs()),
        "reads_image": entry.reads_image(),
        "remembers_frames": entry.remembers_frames(),
        "runs_user_code": entry.runs_user_code(),
    })
}
