//! The `mcp-verdict` command.

fn main() -> std::process::ExitCode {
    mcp_verdict_cli::main()
}
