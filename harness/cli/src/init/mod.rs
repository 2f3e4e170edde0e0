//! `mcp-verdict init`: the whole set-up in a server's crate. It overwrites no file.

mod manifest;
mod package;

use std::fs;
use std::path::Path;

use mcp_verdict::__private::write_atomically;

use self::package::Package;
use crate::args::InitArgs;
use crate::{Exit, exit_with, print};

const MANIFEST: &str = "Cargo.toml";
const TEST: &str = "tests/verdict.rs";
const BUILD_LINES: &str =
    "    #[cfg(feature = \"verdict\")]\n    mcp_verdict_build::generate(\"tools.json\");\n";

pub(crate) fn init(args: &InitArgs) -> Exit {
    // Everything that can be refused is looked at before the first file is touched.
    let before = fs::read_to_string(MANIFEST).map_err(|error| {
        format!("cannot read {MANIFEST}: {error}; run `init` in the server's crate")
    })?;
    let package = Package::of_current_folder()?;
    let server = match fs::read(TEST).ok() {
        Some(test) if String::from_utf8_lossy(&test).contains("mcp_verdict") => None,
        Some(_) => {
            return Err(format!(
                "{TEST} exists and is another test; rename it, and run `init` again"
            )
            .into());
        }
        None => Some(package.server(args.bin.as_deref())?),
    };
    let after = manifest::with_set_up(
        &before,
        &package.name,
        server.map_or(&[], |server| &server.required_features),
        args,
    )?;

    let mut notes = Vec::new();
    if after != before {
        write_atomically(Path::new(MANIFEST), after)?;
        notes.push(format!("updated {MANIFEST}"));
    }
    if let Some(server) = server {
        fs::create_dir_all("tests").map_err(|error| format!("cannot create tests/: {error}"))?;
        write_atomically(Path::new(TEST), test_source(&server.name))?;
        notes.push(format!("created {TEST}"));
    }
    let script = package.build_script.as_deref().unwrap_or(Path::new("build.rs"));
    match fs::read(script).ok() {
        Some(source) if String::from_utf8_lossy(&source).contains("mcp_verdict_build") => {}
        Some(_) => notes.push(format!(
            "{} exists and was left alone. Add these lines to its `main`:\n\n{BUILD_LINES}",
            script.display()
        )),
        None => {
            write_atomically(script, format!("fn main() {{\n{BUILD_LINES}}}\n"))?;
            notes.push("created build.rs".to_owned());
        }
    }
    if notes.is_empty() {
        notes.push("already set up; nothing was changed".to_owned());
    }
    let next = if cfg!(windows) {
        "cmd /C \"set MCP_VERDICT=overwrite&& cargo test --test verdict\""
    } else {
        "MCP_VERDICT=overwrite cargo test --test verdict"
    };
    let warning = "The tests really call your tools, except those marked destructive, so point the server at scratch data.";
    print(|out| writeln!(out, "{}\n\n{warning}\nNext, run:\n\n    {next}", notes.join("\n")))?;
    exit_with(false)
}

fn test_source(binary: &str) -> String {
    format!(
        "//! One test per rule in the schemas of tools.json. `MCP_VERDICT=overwrite cargo test` updates it.\n\n\
         use std::process::Command;\n\n\
         fn server() -> mcp_verdict::Server {{\n    \
             let command = Command::new(env!({:?}));\n    \
             mcp_verdict::Server::stdio(command)\n\
         }}\n\n\
         mcp_verdict::main!(server());\n",
        format!("CARGO_BIN_EXE_{binary}")
    )
}
