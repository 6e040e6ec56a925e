//! The `claimc` command.

fn main() -> std::process::ExitCode {
    claimc::main()
}
