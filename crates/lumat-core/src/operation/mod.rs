//! Declaring an operation once, so that Rust, pipelines, the command line and the reference agree.

mod declaration;
mod forms;
mod operand;
mod options;
mod plain;

pub use declaration::{
    ChainOperation, Declaration, Operation, Port, PortKind, Setting, Step, Value, doc_text,
};
pub use forms::{allocating, in_place, into, present};
pub use operand::Operand;
pub use options::{
    OptionInfo, OptionKind, OptionValue, Options, option_name, parse_choice, parse_options,
};
pub use plain::{check_mask, optional_image, required_image, required_records};
