//! From a kernel's text to its machine code and signature.

use lumat_cuda::nvrtc::{self, Compiled};

use super::includes;
use super::outline::Outline;
use super::signature::{DESCRIBER, Signature};
use crate::gpu::{self, BuildSettings, Source};
use crate::{Error, ErrorKind, Result, ensure};

#[derive(Clone)]
pub(super) enum Text {
    User { file_name: String, source: String },
    BuiltIn(&'static Source),
}

/// Everything that a kernel's author decides about its code.
#[derive(Clone)]
pub(super) struct Recipe {
    pub(super) text: Text,
    /// Perhaps with template arguments, and without its namespaces.
    pub(super) name: String,
    pub(super) options: Vec<String>,
    /// The user's `#define` lines.
    pub(super) defines: String,
    /// See [`nvrtc::Program::is_for_one_architecture`].
    pub(super) is_for_one_architecture: bool,
}

impl Recipe {
    pub(super) fn new(text: Text, name: String) -> Self {
        let (options, defines) = Default::default();
        Self { text, name, options, defines, is_for_one_architecture: false }
    }

    pub(super) fn outline(&self) -> Outline {
        Outline::of(match &self.text {
            Text::User { source, .. } => source,
            Text::BuiltIn(source) => source.text,
        })
    }

    /// The code, whose first linker name is the kernel's, and the signature.
    pub(super) fn compile(
        &self,
        architecture: u32,
        settings: BuildSettings,
    ) -> Result<(Compiled, Signature)> {
        let is_in_name = |letter: char| letter.is_alphanumeric() || "_:<>,*- ".contains(letter);
        ensure!(
            self.name.chars().all(is_in_name) && !self.name.trim().is_empty(),
            "that is not a kernel's name, which is like `invert` or `filters::blur<float, 3>`"
        );
        let outline = self.outline();
        let (stem, instance) = self.name.split_at(self.name.find('<').unwrap_or(self.name.len()));
        let definitions = outline.matching(stem.trim());
        let full_name = definitions.first().map_or(stem, |it| &it.name);
        if let Some(other) = definitions.iter().find(|it| it.name != full_name) {
            return Err(crate::invalid!("it may be {full_name} or {}; say which", other.name));
        }
        let name = format!("{full_name}{instance}");

        let mut program = self.program(&outline, settings)?;
        program.name_expressions = vec![name.clone(), Signature::expression(&name)];
        let compiled = nvrtc::compile(&program, architecture).map_err(|error| match error {
            lumat_cuda::Error::Compile(log) => explain(&log, &outline, definitions.is_empty()),
            other => other.into(),
        })?;
        let signature = Signature::decode(&compiled.lowered_names[1], &definitions);
        Ok((compiled, signature))
    }

    fn program(&self, outline: &Outline, settings: BuildSettings) -> Result<nvrtc::Program> {
        let mut program = match &self.text {
            Text::User { file_name, source } => {
                let headers = [&includes::STAND_INS[..], &[&DESCRIBER]].concat();
                gpu::program(file_name, outline.device_code(source), &headers, settings)
            }
            Text::BuiltIn(source) => {
                let main = format!("#include \"{}\"\n", source.name);
                gpu::program("built_in.cu", main, &[source, &DESCRIBER], settings)
            }
        };
        // Included by an option, so that the text keeps its line numbers.
        program.options.push(format!("--pre-include={}", DESCRIBER.name));
        if self.options.iter().any(|option| option.trim_start_matches('-').starts_with("std")) {
            program.options.retain(|option| !option.starts_with("--std"));
        }
        program.options.extend_from_slice(&self.options);
        program.is_for_one_architecture = self.is_for_one_architecture;
        if let Text::User { .. } = self.text {
            includes::resolve(&mut program, &self.defines)?;
        }
        Ok(program)
    }
}

/// The compiler's log, less its complaints about the name expressions, which are put in words.
fn explain(log: &str, outline: &Outline, is_unknown: bool) -> Error {
    const NAME_EXPRESSIONS: &str = "__nv_name_map";
    let in_source = log.split(NAME_EXPRESSIONS).next().unwrap_or(log).trim_end();
    let message = if in_source.contains("error:") || !log.contains(NAME_EXPRESSIONS) {
        format!("the CUDA source does not compile:\n{in_source}")
    } else if is_unknown {
        let names: Vec<_> = outline.kernels.iter().map(|it| it.name.as_str()).collect();
        format!(
            "the source has no __global__ function of that name; it has: [{}]",
            names.join(", ")
        )
    } else {
        format!(
            "a template needs its arguments, as in `invert<float>`, and overloads need names of their own:\n{log}"
        )
    };
    Error::new(ErrorKind::Compile, message)
}
