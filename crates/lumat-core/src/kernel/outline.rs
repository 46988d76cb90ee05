//! What only the text of a source file tells: the names of its kernels and of their parameters.

use std::ops::Range;

use super::tokens::{Token, tokens};

/// Words that are followed by parentheses ahead of a kernel's name.
const ATTRIBUTES: [&str; 6] =
    ["__launch_bounds__", "__attribute__", "__maxnreg__", "__cluster_dims__", "decltype", "sizeof"];
/// Outside device code, these mark a function that launches kernels.
const HOST_WORDS: [&str; 3] = ["GpuMat", "cudaStream_t", "main"];
/// Deeper namespaces are passed over, like any other braces.
const MAX_NAMESPACE_DEPTH: usize = 32;

/// A `__global__` function with a body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Definition {
    /// With its namespaces.
    pub(super) name: String,
    /// Empty for a parameter without a name.
    pub(super) parameters: Vec<String>,
    /// Whether it reads `blockIdx.x` and no other block index, and so expects a flat grid.
    pub(super) is_flat: bool,
}

#[derive(Debug, Default)]
pub(super) struct Outline {
    pub(super) kernels: Vec<Definition>,
    /// The bytes of the functions that launch kernels, which NVRTC cannot compile.
    host_code: Vec<Range<usize>>,
}

impl Outline {
    pub(super) fn of(source: &str) -> Self {
        let (tokens, _) = tokens(source);
        let (mut outline, mut scopes) = (Self::default(), Vec::<String>::new());
        let (mut start, mut index) = (0, 0);
        while let Some(token) = tokens.get(index) {
            let head = &tokens[start..index];
            index += 1;
            match token.text {
                "{" => match scope_name(head).filter(|_| scopes.len() < MAX_NAMESPACE_DEPTH) {
                    Some(name) => scopes.push(name),
                    None => {
                        index += closed_length(&tokens[index - 1..], "{", "}") - 1;
                        outline.add(&tokens[start..index], head.len(), &scopes);
                    }
                },
                "}" => drop(scopes.pop()),
                ";" => outline.add(&tokens[start..index], head.len(), &scopes),
                _ => continue,
            }
            start = index;
        }
        outline
    }

    /// Notes a declaration, whose body or semicolon follows `head_length` tokens.
    fn add(&mut self, item: &[Token<'_>], head_length: usize, scopes: &[String]) {
        let (head, body) = item.split_at(head_length);
        let has = |words: &[&str]| find(item, words).is_some();
        if let Some(marker) = find(head, &["__global__"]) {
            let definition = definition(&head[marker..], body, scopes);
            self.kernels.extend(definition.filter(|_| body[0].text == "{"));
        } else if !has(&["__device__"])
            && !has(&["__global__"])
            && find(head, &["("]).is_some()
            && (has(&["<", "<", "<"]) || HOST_WORDS.iter().any(|word| has(&[word])))
        {
            let last = item[item.len() - 1];
            self.host_code.push(item[0].start..last.start + last.text.len());
        }
    }

    /// The definitions that `name`, which may lack its namespaces, can mean.
    pub(super) fn matching(&self, name: &str) -> Vec<&Definition> {
        let mut found: Vec<_> = self.kernels.iter().filter(|it| it.name == name).collect();
        if found.is_empty() {
            let ending = format!("::{name}");
            found.extend(self.kernels.iter().filter(|it| it.name.ends_with(&ending)));
        }
        found
    }

    /// `source` without the host's functions, and with every other line where it was.
    pub(super) fn device_code(&self, source: &str) -> String {
        let (mut code, mut done) = (String::new(), 0);
        for range in &self.host_code {
            code += &source[done..range.start];
            // Directives stay, since an #if may open inside a function and close outside it.
            for line in source[range.clone()].split_inclusive('\n') {
                match line.trim_start().starts_with('#') {
                    true => code += line,
                    false => code.extend(line.ends_with('\n').then_some('\n')),
                }
            }
            done = range.end;
        }
        code + &source[done..]
    }
}

fn find(tokens: &[Token<'_>], words: &[&str]) -> Option<usize> {
    tokens.windows(words.len()).position(|run| run.iter().map(|it| &it.text).eq(words))
}

/// The tokens from an opening bracket to its partner, or to the end.
fn closed_length(tokens: &[Token<'_>], open: &str, close: &str) -> usize {
    let mut depth = 0;
    let closes = |token: &Token<'_>| {
        depth += i32::from(token.text == open) - i32::from(token.text == close);
        depth == 0
    };
    tokens.iter().position(closes).map_or(tokens.len(), |last| last + 1)
}

/// What the names within get in front, if `head` opens a namespace or an `extern "C"` block.
fn scope_name(head: &[Token<'_>]) -> Option<String> {
    if matches!(head, [.., first, second] if first.text == "extern" && second.text.starts_with('"'))
    {
        return Some(String::new());
    }
    let name: String = head[find(head, &["namespace"])? + 1..].iter().map(|it| it.text).collect();
    Some(if name.is_empty() { name } else { name + "::" })
}

fn definition(mut head: &[Token<'_>], body: &[Token<'_>], scopes: &[String]) -> Option<Definition> {
    loop {
        let open = find(head, &["("])?;
        let (list, rest) = head[open..].split_at(closed_length(&head[open..], "(", ")"));
        // An explicit specialisation has template arguments after its name.
        let name = head[..find(&head[..open], &["<"]).unwrap_or(open)].last()?;
        if !ATTRIBUTES.contains(&name.text) {
            let uses = find_all(body, "blockIdx");
            return Some(Definition {
                name: scopes.concat() + name.text,
                parameters: parameter_names(list.get(1..list.len() - 1)?),
                is_flat: !uses.is_empty() && uses.iter().all(|&member| member == Some("x")),
            });
        }
        head = rest;
    }
}

/// The member that follows each use of `variable`, if one does.
fn find_all<'a>(body: &[Token<'a>], variable: &str) -> Vec<Option<&'a str>> {
    let uses = body.windows(3).filter(|run| run[0].text == variable);
    uses.map(|run| (run[1].text == ".").then_some(run[2].text)).collect()
}

fn parameter_names(list: &[Token<'_>]) -> Vec<String> {
    let mut depth = 0;
    let is_outermost = |token: &&Token<'_>| {
        depth += i32::from(matches!(token.text, "(" | "<" | "[" | "{"));
        depth -= i32::from(matches!(token.text, ")" | ">" | "]" | "}"));
        depth == 0
    };
    let outermost: Vec<_> = list.iter().filter(is_outermost).collect();
    if matches!(outermost[..], [] | [Token { text: "void", .. }]) {
        return Vec::new();
    }
    let name = |parameter: &[&Token<'_>]| {
        let declarator = parameter.iter().skip(1).take_while(|token| token.text != "=");
        let last = declarator.filter(|token| token.text != "]").last();
        last.filter(|token| token.is_name()).map_or("", |token| token.text).to_owned()
    };
    outermost.split(|token| token.text == ",").map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(source: &str) -> Vec<String> {
        let line = |it: &Definition| format!("{}({})", it.name, it.parameters.join(","));
        Outline::of(source).kernels.iter().map(line).collect()
    }

    #[test]
    fn names_are_found_behind_comments_attributes_and_namespaces() {
        let source = r#"
            // __global__ void commented(int a) {}
            /* __global__ void hidden(int a) { */
            #define MAKE(name) \
                __global__ void name(int a) {}
            const char* text = "__global__ void quoted() {\"";
            __global__ void declared(int a);
            using namespace cv;
            namespace a::b { namespace { extern "C" {
            template <class T, int N = 3>
            __global__ void __launch_bounds__(256, (2)) first(
                const Image<Pixel<T, N>> in, T* __restrict__ out, int, float w[3], int n = f(1, 2)) {
                if (n > 1'000) { out[0] = '}'; }
            }
            } } }
            struct S { int x; };
            static void __global__ second(void) {}"#;
        let expected = ["a::b::first(in,out,,w,n)", "second()"];
        assert_eq!(summary(source), expected);
        assert_eq!(summary(&source.replace('\n', "\r\n")), expected);
    }

    #[test]
    fn launchers_go_and_lines_stay() {
        let source = "__global__ void k() {}\nvoid run(int n) {\n k<<<n, 1>>>();\n} int kept;\n\
                      void declared(GpuMat& m);\n__device__ int f() { return 1; }";
        assert_eq!(
            Outline::of(source).device_code(source),
            "__global__ void k() {}\n\n\n int kept;\n\n__device__ int f() { return 1; }"
        );
    }

    #[test]
    fn broken_text_never_panics() {
        let pieces = [
            "__global__",
            "namespace",
            "extern",
            "\"",
            "'",
            "(",
            ")",
            "{",
            "}",
            "<",
            ">",
            ",",
            ";",
            "#",
            "\\",
            "\n",
            "/*",
            "//",
            "é",
            " k ",
            "GpuMat",
            "include",
            "blockIdx",
            "=",
        ];
        let mut random = crate::testing::Random::new(1);
        for _ in 0..20_000 {
            let source: String = (0..random.below(14)).map(|_| random.pick(&pieces)).collect();
            let code = Outline::of(&source).device_code(&source);
            assert_eq!(code.matches('\n').count(), source.matches('\n').count(), "{source:?}");
        }
    }
}
