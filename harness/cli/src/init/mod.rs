//! `mcp-verdict init`: the whole set-up in a server's crate or beside any other server, or no change at all.

mod any_language;
mod cargo;
mod config;
mod error;
mod features;
mod journal;
mod lock;
mod made_up;
mod manifest;
mod package;
mod scaffold;
mod settings;
mod source;

use std::fs;
use std::path::Path;

use mcp_verdict::__cli::Shell;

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
    let is_command = !args.arguments.is_empty() && !Path::new(MANIFEST).exists();
    if is_command || args.config.is_some() || args.url.is_some() {
        let message = any_language::init(args)?;
        print(|out| writeln!(out, "{message}"))?;
        return exit_with(false);
    }
    let text = fs::read_to_string(MANIFEST).map_err(Error::NoManifest)?;
    let package = Package::of_current_folder()?;
    let message = if package.has_own_generator {
        "already set up, in this crate's own build.rs; nothing was changed".to_owned()
    } else if package.has_test_for(args.bin.as_deref()) {
        "already set up; nothing was changed".to_owned()
    } else {
        settings::check_for_secrets(&args.arguments)?;
        let server = package.server(args.bin.as_deref())?;
        let layout = Layout::new(&package, server)?;
        let moved = set_up(&text, &package, server, &layout, args)?;
        next_steps(server, &layout, args, &moved)
    };
    print(|out| writeln!(out, "{message}"))?;
    exit_with(false)
}

/// Gives the locked packages that have moved.
fn set_up(
    text: &str,
    package: &Package,
    server: &Binary,
    layout: &Layout,
    args: &InitArgs,
) -> Result<Vec<String>, Error> {
    let source = Source::choose(args, text, &package.workspace_root)?;
    let edited = manifest::with_set_up(text, layout, &source, &server.required_features)?;
    let manifest_with =
        |adjustments: &Adjustments| scaffold::manifest(layout, &source, adjustments);
    let cases_manifest = manifest_with(&Adjustments::default());

    let (lock_file, manifest) = (package.lock_file(), layout.folder.join(MANIFEST));
    let write_all = |journal: &mut Journal| {
        for (file, text) in [
            (MANIFEST, cases_manifest.as_str()),
            ("build.rs", scaffold::BUILD_SCRIPT),
            ("lib.rs", scaffold::LIBRARY),
            (scaffold::TEST_ROOT, &scaffold::test_root(layout)),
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
        journal.remember(&lock_file)?;
        lock::resolve(&lock_file, &manifest, &cases_manifest)
    };
    let mut journal = Journal::default();
    let outcome = write_all(&mut journal).and_then(|moved| match &moved[..] {
        [_, ..] if !args.update => Err(Error::VersionsMustMove(moved)),
        _ => features::share_with_build_script(package, server, &manifest, manifest_with)
            .map(|()| moved),
    });
    outcome.map_err(|cause| match (cause, journal.undo()) {
        (Error::VersionsMustMove(moved), left) if left.is_empty() => {
            complete_update(moved, &lock_file, &write_all)
        }
        (cause, left) => Error::Undone { cause: Box::new(cause), left },
    })
}

/// The user's `cargo update` runs without our crates, and so can move other packages than ours did, or too few.
/// So it is tried here, and added to until `init` would succeed after it.
fn complete_update(
    mut packages: Vec<String>,
    lock_file: &Path,
    write_all: &dyn Fn(&mut Journal) -> Result<Vec<String>, Error>,
) -> Error {
    loop {
        let mut journal = Journal::default();
        let still_to_move = journal
            .remember(lock_file)
            .and_then(|()| lock::let_move(&packages))
            .and_then(|()| write_all(&mut journal));
        let left = journal.undo();
        let cause = match still_to_move {
            Ok(more) if more.is_empty() => Error::VersionsMustMove(packages),
            Ok(more)
                if left.is_empty() && more.iter().any(|package| !packages.contains(package)) =>
            {
                packages.extend(more);
                packages.sort();
                packages.dedup();
                continue;
            }
            _ => Error::OnlyInitCanMove(packages),
        };
        return Error::Undone { cause: Box::new(cause), left };
    }
}

fn next_steps(server: &Binary, layout: &Layout, args: &InitArgs, moved: &[String]) -> String {
    let mut test = format!("cargo test --test {}", layout.test);
    if !server.required_features.is_empty() {
        test += &format!(" --features {}", server.required_features.join(","));
    }
    let command = Shell::of_user().in_mode("learn", &test);
    let moved = if moved.is_empty() {
        "no locked version moved".to_owned()
    } else {
        format!("these moved: {}", moved.join(", "))
    };
    let (folder, test_file) = (layout.folder.display(), layout.test_file());
    let test_file = test_file.display();
    let start = if args.arguments.is_empty() {
        "Its arguments and environment go"
    } else {
        "Its command is"
    };
    format!(
        "created {folder}/ and {test_file}\nupdated {MANIFEST} and Cargo.lock; {moved}\n\n\
         The tests really call your tools, so the server is sealed where this system can: it writes only to a\n\
         scratch folder, which is `${{scratch}}` and its home, and reaches no service.\n\
         {start} in {test_file}. Next, run:\n\n    {command}"
    )
}
