//! What the user types to start the command line.

use std::env;
use std::path::Path;
use std::sync::LazyLock;

/// The start of a command that can be pasted. A project's own copy is on the path only under its package manager.
pub fn program() -> &'static str {
    static PROGRAM: LazyLock<&str> = LazyLock::new(|| {
        program_at(&env::current_exe().unwrap_or_default(), |name| env::var_os(name).is_some())
    });
    *PROGRAM
}

fn program_at(binary: &Path, is_set: impl Fn(&str) -> bool) -> &'static str {
    if is_set("npm_execpath") && binary.iter().any(|folder| folder == "node_modules") {
        "npx mcp-verdict"
    } else if is_set("UV_RUN_RECURSION_DEPTH") {
        "uv run mcp-verdict"
    } else {
        "mcp-verdict"
    }
}

#[cfg(test)]
mod tests {
    use super::program_at;

    #[test]
    fn a_command_starts_as_the_user_s_did() {
        let of_npm = "/a/node_modules/mcp-verdict-linux-x64/mcp-verdict";
        for (binary, variable, expected) in [
            (of_npm, "npm_execpath", "npx mcp-verdict"),
            (of_npm, "", "mcp-verdict"),
            ("/a/.cargo/bin/mcp-verdict", "npm_execpath", "mcp-verdict"),
            ("/a/.venv/bin/mcp-verdict", "UV_RUN_RECURSION_DEPTH", "uv run mcp-verdict"),
        ] {
            assert_eq!(program_at(binary.as_ref(), |name| name == variable), expected);
        }
    }
}
