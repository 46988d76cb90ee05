//! The `lumat` command.

fn main() -> std::process::ExitCode {
    lumat_cli::main(std::env::args_os()).into()
}
