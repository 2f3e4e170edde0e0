//! The files and folders that a command names, and which of them are data and not the server's own code.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Scratch;
use crate::project_folder;

const SCRIPTS: [&str; 14] =
    ["js", "mjs", "cjs", "ts", "mts", "py", "pyz", "rb", "php", "pl", "sh", "jar", "dll", "exs"];
/// By program, the options and commands after which the place of the server's code follows.
const BEFORE_CODE: [(&str, &[&str]); 7] = [
    ("node", &["node"]),
    ("uv", &["--directory", "--project", "--from", "--python"]),
    ("npm", &["--prefix"]),
    ("npx", &["--prefix"]),
    ("cargo", &["--manifest-path"]),
    ("java", &["-cp", "-classpath", "--class-path", "--module-path"]),
    ("dotnet", &["--project"]),
];
/// The variables that lead to programs, libraries and certificates.
const FOR_CODE: [&str; 12] = [
    "PATH",
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "PYTHONHOME",
    "VIRTUAL_ENV",
    "NODE_PATH",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
    "CLASSPATH",
    "JAVA_HOME",
    "DOTNET_ROOT",
    "GEM_PATH",
];

pub(super) fn is_script(path: &Path) -> bool {
    SCRIPTS.iter().any(|ending| path.extension() == Some(OsStr::new(ending))) && path.is_file()
}

/// The files and folders that exist, as the command spells them.
pub(super) fn data_in(
    words: &[OsString],
    environment: &[(OsString, Option<OsString>)],
) -> Vec<PathBuf> {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let stem =
        |word: &str| Path::new(word).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    // `uvx` takes the options of `uv`.
    let marks = BEFORE_CODE.iter().filter(|(program, _)| {
        stem(&words[0]).trim_end_matches('x') == program.trim_end_matches('x')
    });
    let marks: Vec<_> = marks.flat_map(|(_, marks)| *marks).collect();
    let is_mark = |word: &str| marks.iter().any(|mark| stem(word) == **mark);
    let mut texts = Vec::new();
    for (before, word) in words.iter().zip(&words[1..]) {
        let name = word.split_once('=').map_or("", |(name, _)| name);
        if !is_mark(before) && !is_mark(name) && !FOR_CODE.contains(&name) {
            texts.push(word.clone());
        }
    }
    for (name, value) in
        environment.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)))
    {
        let is_coverage = super::coverage::VARIABLES.iter().any(|(variable, _)| name == variable);
        if !FOR_CODE.iter().any(|variable| name == variable) && !is_coverage {
            texts.push(value.to_string_lossy());
        }
    }
    let paths = texts.iter().flat_map(|text| spellings(text));
    paths.filter(|path| path.is_dir() || path.is_file() && !is_program(path)).collect()
}

/// A path may be all of a word, or a part of an option, a list, a URL, a shell's line or JSON.
fn spellings(text: &str) -> Vec<PathBuf> {
    let (home, mut paths) = (env::home_dir().unwrap_or_default(), Vec::new());
    let after_name = text.split_once('=').map(|(_, value)| value);
    let parts = text.split(|mark: char| "=,;:?\"'".contains(mark) || mark.is_whitespace());
    // What follows `${scratch}` or `$HOME` is no path by itself.
    let parts = parts.filter(|part| !part.starts_with('$'));
    for part in [text].into_iter().chain(after_name).chain(parts) {
        let path = match part.strip_prefix('~') {
            Some(below) => home.join(below.trim_start_matches('/')),
            None => PathBuf::from(part),
        };
        // Of `http://host`, nothing is left that could be a path.
        if !part.trim_matches('/').is_empty() || part == text && part == "/" {
            paths.push(path);
        }
    }
    paths.dedup();
    paths
}

/// The mode alone does not tell, since on some drives every file is marked as a program.
fn is_program(path: &Path) -> bool {
    let mut start = [0; 4];
    let read =
        fs::File::open(path).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start));
    let is_executable = matches!(
        &start,
        [b'#', b'!', ..]
            | b"\x7fELF"
            | [b'M', b'Z', ..]
            | [0xcf, 0xfa, 0xed, 0xfe]
            | [0xca, 0xfe, 0xba, 0xbe]
    );
    is_script(path) || read.is_ok() && is_executable
}

pub(super) fn is_outside(path: &Path, scratch: &Scratch) -> bool {
    fs::canonicalize(path).is_ok_and(|real| {
        !real.starts_with(project_folder::root()) && !real.starts_with(scratch.path())
    })
}

#[cfg(all(test, unix))]
mod tests {
    use std::{env, fs};

    #[test]
    fn data_is_found_however_it_is_spelled_and_code_is_not() {
        let folder = env::temp_dir().join(format!("mcpv-{}", crate::unique::unique_word()));
        fs::create_dir(&folder).unwrap();
        for (name, text) in
            [("a b.csv", "x"), ("a.db", "x"), ("server.py", ""), ("server", "#!/bin/sh")]
        {
            fs::write(folder.join(name), text).unwrap();
        }
        let names_data = |line: &str| {
            let word = |word: &str| word.replace('@', folder.to_str().unwrap()).into();
            !super::data_in(&line.split('|').map(word).collect::<Vec<_>>(), &[]).is_empty()
        };
        let found = [
            "s|@/a b.csv",
            "s|--file=@/a b.csv",
            "s|sqlite:///@/a.db?mode=ro",
            "s|--roots|nowhere,@",
            r#"s|{"db":"@/a.db"}"#,
            "sh|-c|exec s --db @/a.db",
            "env|DB=@/a.db|s",
            "s|--directory|@",
            "s|/",
        ]
        .map(names_data);
        let not_found = [
            "@/server",
            "python|@/server.py|/dev/null|@/missing|${scratch}/tmp|http://localhost/",
            "env|PYTHONPATH=@|@/server",
            "uv|--directory|@|run|s",
            "uvx|--from=@|s",
            "/usr/bin/node|@",
        ]
        .map(names_data);
        fs::remove_dir_all(&folder).unwrap();
        assert_eq!((found, not_found), ([true; 9], [false; 6]));
    }
}
