//! `mcp-verdict init`: the whole set-up in a server's crate, or no change at all.

mod cargo;
mod error;
mod features;
mod journal;
mod lock;
mod manifest;
mod package;
mod scaffold;
mod source;

use std::fs;
use std::path::Path;

use self::error::Error;
use self::features::Adjustments;
use self::journal::Journal;
use self::package::{Binary, Package};
use self::scaffold::Layout;
use self::source::Source;
use crate::args::InitArgs;
use crate::{Exit, exit_with, print};

const MANIFEST: &str = "Cargo.toml";

pub(crate) fn init(args: &InitArgs) -> Exit {
    let text = fs::read_to_string(MANIFEST).map_err(Error::NoManifest)?;
    let package = Package::of_current_folder()?;
    let message = if package.has_own_generator {
        "already set up, in this crate's own build.rs; nothing was changed".to_owned()
    } else if package.has_test_for(args.bin.as_deref()) {
        "already set up; nothing was changed".to_owned()
    } else {
        let server = package.server(args.bin.as_deref())?;
        let layout = Layout::new(&package, server)?;
        set_up(&text, &package, server, &layout, args)?;
        next_steps(server, &layout, args)
    };
    print(|out| writeln!(out, "{message}"))?;
    exit_with(false)
}

fn set_up(
    text: &str,
    package: &Package,
    server: &Binary,
    layout: &Layout,
    args: &InitArgs,
) -> Result<(), Error> {
    let source = Source::choose(args, text, &package.workspace_root)?;
    let edited = manifest::with_set_up(text, layout, &source, &server.required_features)?;
    let manifest_with =
        |adjustments: &Adjustments| scaffold::manifest(layout, &source, adjustments);
    let cases_manifest = manifest_with(&Adjustments::default());

    let mut journal = Journal::default();
    let mut write_all = || {
        for (file, text) in [
            (MANIFEST, cases_manifest.as_str()),
            ("build.rs", scaffold::BUILD_SCRIPT),
            ("lib.rs", scaffold::LIBRARY),
        ] {
            journal.write(&layout.folder.join(file), text)?;
        }
        let settings = layout.folder.join("verdict.toml");
        if !settings.exists() {
            journal.write(&settings, &scaffold::settings())?;
        }
        journal
            .write(&layout.test_file(), &scaffold::test(layout, &server.name, &args.arguments))?;
        journal.write(Path::new(MANIFEST), &edited)?;
        let (lock_file, manifest) = (package.lock_file(), layout.folder.join(MANIFEST));
        journal.remember(&lock_file)?;
        lock::resolve(&lock_file, &manifest, &cases_manifest)?;
        features::share_with_build_script(package, server, &manifest, manifest_with)
    };
    write_all().map_err(|cause| Error::Undone { cause: Box::new(cause), left: journal.undo() })
}

fn next_steps(server: &Binary, layout: &Layout, args: &InitArgs) -> String {
    let mut test = format!("cargo test --test {}", layout.test);
    if !server.required_features.is_empty() {
        test += &format!(" --features {}", server.required_features.join(","));
    }
    let command = if cfg!(windows) {
        format!("cmd /C \"set MCP_VERDICT=learn&& {test}\"")
    } else {
        format!("MCP_VERDICT=learn {test}")
    };
    let (folder, test_file) = (layout.folder.display(), layout.test_file());
    let test_file = test_file.display();
    let start = if args.arguments.is_empty() {
        "Its arguments and environment go"
    } else {
        "Its command is"
    };
    format!(
        "created {folder}/ and {test_file}\nupdated {MANIFEST} and Cargo.lock; no locked version moved\n\n\
         The tests really call your tools, except those that remove things, so point the server at\n\
         scratch data: `${{scratch}}` is a temporary folder, and by default its working folder and HOME.\n\
         {start} in {test_file}. Next, run:\n\n    {command}"
    )
}
