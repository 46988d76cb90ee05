//! Sources, names and messages, with NVRTC and no GPU.

use std::fs;

use super::*;
use crate::{ErrorKind, KernelDebug};

fn signature(kernel: &Kernel) -> String {
    signature_of(kernel, Device::Cpu).unwrap().to_string()
}

#[test]
fn files_for_other_tools_compile_unchanged() {
    with_compiler(|_| {
        assert_eq!(
            signature(&tutorial("to_gray")),
            "(u8* input, u8* output, i32 height, i32 width)"
        );
        assert_eq!(signature(&tutorial("scale<short>")), "(i16* values, f32 factor, u64 count)");
        let saved_on_windows = format!("\u{feff}{}", GPU_MAT.replace('\n', "\r\n"));
        for (source, name) in [(GPU_MAT, "brighten"), (&saved_on_windows, "project::brighten")] {
            let expected = "(PtrStepSz<u8x3> src, PtrStep<u8> dst, f32 gain)";
            assert_eq!(signature(&Kernel::new(source, name)), expected);
        }
    });
}

#[test]
fn types_are_seen_through_typedefs_and_macros() {
    let source = "#include \"lumat/image.cuh\"
        typedef const float4* __restrict__ Input;
        enum class Mode : short { A };
        struct Rgb { uchar r, g, b; };
        struct Box { float x, y; int label; };
        #define MAKE(name) __global__ void name(Input a, Mode b, bool c, Rgb* d, const void* e, \\
            lumat::Image<const lumat::Pixel<lumat::f16, 2>> f, volatile int* g, char** h, Box i) {}
        MAKE(made)";
    with_compiler(|_| {
        assert_eq!(
            signature(&Kernel::new(source, "made").option("-std=c++17")),
            "(const f32x4*, i16, bool, struct of 3 bytes*, const void*, Image<const f16x2>, i32*, \
             struct of 8 bytes*, f32x3)"
        );
    });
}

#[test]
fn the_users_macros_do_not_reach_our_headers() {
    let source = "#define P 1\n#include <opencv2/core.hpp>\n#include \"lumat/image.cuh\"
        #include <assert.h>\n#include <math.h>\n#include <stdio.h>\n#define M_PI 3.14f
        __global__ void k(lumat::Image<T> a) {
            assert(a.data != NULL);
            printf(\"%f\", a.clamped(N, P) + M_PI + INFINITY + std::min(FLOAT, 2));
        }";
    with_compiler(|_| {
        let kernel = Kernel::new(source, "k").define("T", "float").define("N", "1 +\n2");
        assert_eq!(signature(&kernel.define("FLOAT", 1)), "(Image<f32> a)");
    });
}

#[test]
fn errors_carry_the_users_lines() {
    with_compiler(|architecture| {
        let source = "void run(GpuMat m) {\n}\n__global__ void k(int* a) {\n  a[0] = missing;\n}";
        let error = Kernel::new(source, "k").compile(architecture).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Compile);
        assert_refused::<()>(Err(error), "kernel.cu(4): error: identifier \"missing\"");
        let unclosed = Kernel::new("__global__ void k(int* a) {\n  a[0] = 1\n", "k");
        assert_refused(unclosed.compile(architecture), "error");
    });
}

#[test]
fn wrong_names_are_explained() {
    with_compiler(|architecture| {
        let compile = |name| tutorial(name).compile(architecture);
        assert_refused(compile("to_grey"), "it has: [to_gray, scale, reverse_row, stray]");
        assert_refused(compile("scale"), "a template needs its arguments");
        for name in ["", "a\n#error", "a); int b = ("] {
            assert_refused(compile(name), "not a kernel's name");
        }
        let twice = "namespace a { __global__ void k() {} } namespace b { __global__ void k() {} }";
        assert_refused(Kernel::new(twice, "k").compile(architecture), "it may be a::k or b::k");
        assert_eq!(signature(&Kernel::new(twice, "b::k")), "()");
    });
}

#[test]
fn a_changed_header_is_not_served_from_the_cache() {
    with_compiler(|architecture| {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path().join("my \"kernels\"");
        fs::create_dir_all(folder.join("inner")).unwrap();
        let write = |name: &str, text: &[u8]| fs::write(folder.join(name), text).unwrap();
        write("mine.cu", b"#include \"inner/a.h\" // caf\xe9\n__global__ void k(Sample* image) {}");
        write("b.h", b"#error not the one beside a.h");
        write(
            "inner/a.h",
            b"\xef\xbb\xbf#pragma once\n#include \"../inner/a.h\"\n#include \"b.h\"\n",
        );
        for (definition, expected) in [("short", "(i16* image)"), ("float", "(f32* image)")] {
            write(
                "inner/b.h",
                format!("\u{feff}#include <stdint.h>\r\nusing Sample = {definition};").as_bytes(),
            );
            assert_eq!(signature(&only_kernel_in(&folder.join("mine.cu")).unwrap()), expected);
        }
        write("bad.cu", b"\n\n__global__ void k() { oops; }");
        let bad = Kernel::from_file(folder.join("bad.cu"), "k").unwrap();
        assert_refused(bad.compile(architecture), "bad.cu(3): error");
        assert_eq!(
            Kernel::from_file(folder.join("none.cu"), "k").unwrap_err().kind(),
            ErrorKind::Io
        );
    });
}

#[test]
fn a_file_in_utf_16_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wide.cu");
    let text = "\u{feff}__global__ void k() {}".encode_utf16();
    fs::write(&path, text.flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    assert_refused(only_kernel_in(&path), "saved as UTF-8");
}

#[test]
fn the_debug_switch_adds_line_numbers() {
    with_compiler(|architecture| {
        let has_lines = |debug| {
            let compiled =
                tutorial("to_gray").recipe.compile(architecture, BuildSettings { debug });
            compiled.unwrap().0.cubin().windows(11).any(|bytes| bytes == b".debug_line")
        };
        assert!(!has_lines(KernelDebug::Off));
        assert!(has_lines(KernelDebug::Lines) && has_lines(KernelDebug::Device));
    });
}
