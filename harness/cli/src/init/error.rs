//! Why `init` did nothing.

use std::path::PathBuf;
use std::{fmt, io};

use mcp_verdict::__cli::WriteError;

#[derive(Debug)]
pub(super) enum Error {
    NoManifest(io::Error),
    BadManifest(String),
    /// With the key, and what it should be.
    WrongShape(&'static str, &'static str),
    WorkspaceRoot {
        members: Vec<String>,
    },
    NoBinary,
    SeveralBinaries(Vec<String>),
    NoSuchBinary {
        wanted: String,
        all: Vec<String>,
    },
    NoSource,
    NotACheckout(PathBuf),
    FileInTheWay(PathBuf),
    FolderInTheWay(PathBuf),
    TestInTheWay(String),
    DependencyInTheWay(String),
    /// With what cargo said.
    CannotResolve(String),
    /// With the packages, as `cargo update` takes them.
    VersionsMustMove(Vec<String>),
    /// The same, where no `cargo update` before `init` moves them far enough.
    OnlyInitCanMove(Vec<String>),
    /// With what could not be done to the file.
    Io(&'static str, PathBuf, io::Error),
    Write(WriteError),
    /// The error came after the first change. `left` are those of putting the files back.
    Undone {
        cause: Box<Error>,
        left: Vec<Error>,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const RENAME: &str = "rename it, and run `init` again";
        match self {
            Self::NoManifest(cause) => write!(out, "cannot read Cargo.toml: {cause}; run `init` in the server's crate, or for any other server `init -- COMMAND`"),
            Self::BadManifest(cause) => write!(out, "cargo cannot read this crate:\n{cause}"),
            Self::WrongShape(key, wanted) => write!(out, "in Cargo.toml, `{key}` is not {wanted}"),
            Self::WorkspaceRoot { members } => write!(
                out,
                "this is the root of a workspace; run `init` in the folder of the server's crate: {}",
                members.join(", ")
            ),
            Self::NoBinary => out.write_str(
                "this crate has no binary; run `init` in the one that has, or set up `Server::in_process` by hand",
            ),
            Self::SeveralBinaries(all) => {
                write!(out, "this crate has several binaries; say which is the server with `--bin`: {}", all.join(", "))
            }
            Self::NoSuchBinary { wanted, all } => write!(out, "there is no binary `{wanted}`; there are: {}", all.join(", ")),
            Self::NoSource => out.write_str("say where mcp-verdict comes from, with `--git URL` or `--path DIR`"),
            Self::NotACheckout(folder) => write!(out, "{} is not a checkout of mcp-verdict", folder.display()),
            Self::FileInTheWay(file) => write!(out, "{} exists and is another test; {RENAME}", file.display()),
            Self::FolderInTheWay(folder) => write!(out, "{} exists and holds something else; {RENAME}", folder.display()),
            Self::TestInTheWay(name) => write!(out, "there is another test named `{name}`; {RENAME}"),
            Self::DependencyInTheWay(name) => write!(out, "there is a dev-dependency named `{name}`; {RENAME}"),
            Self::CannotResolve(said) => write!(out, "cargo cannot resolve the new dependencies:\n{said}"),
            Self::VersionsMustMove(packages) => write!(
                out,
                "mcp-verdict needs newer versions than Cargo.lock holds. To move them, run `init` again with \
                 `--update`. Or run this first:\n\n    cargo update {}",
                packages.join(" ")
            ),
            Self::OnlyInitCanMove(packages) => write!(
                out,
                "mcp-verdict needs newer versions than Cargo.lock holds, of {}. To move them, run `init` again with `--update`",
                packages.join(", ")
            ),
            Self::Io(verb, path, cause) => write!(out, "cannot {verb} {}: {cause}", path.display()),
            Self::Write(error) => error.fmt(out),
            Self::Undone { cause, left } if left.is_empty() => write!(out, "nothing was changed: {cause}"),
            Self::Undone { cause, left } => {
                write!(out, "{cause}\nand not everything could be put back:")?;
                left.iter().try_for_each(|error| write!(out, "\n  {error}"))
            }
        }
    }
}

impl std::error::Error for Error {}

impl From<WriteError> for Error {
    fn from(error: WriteError) -> Self {
        Self::Write(error)
    }
}
