//! The `claimc` command.

fn main() -> std::process::ExitCode {
    claimc::cli::main(std::env::args_os()).into()
}
