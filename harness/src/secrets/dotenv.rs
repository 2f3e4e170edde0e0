//! The variables in the project's `.env` files, which a server may read by itself.

use std::fs;
use std::path::Path;

use mcp_verdict_core::{files, text};

use crate::project_folder;

/// A file with such an ending is committed, and has made-up values.
const PUBLIC: [&str; 4] = ["example", "sample", "template", "dist"];

/// Those from the working folder up to the project's root, and in the folders just below the working one.
pub(super) fn variables() -> Vec<(String, String)> {
    let here = fs::canonicalize(".").unwrap_or_default();
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let above = here.ancestors().take_while(|folder| folder.starts_with(project_folder::root()));
    let below = entries(&here).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let paths = above.flat_map(entries).map(|entry| entry.path()).filter(|path| is_dotenv(path));
    let paths = paths.chain(below.map(|folder| folder.path().join(".env")));
    let mut variables = Vec::new();
    // A pipe would block, and a virtual environment may have the name too.
    for path in paths.filter(|path| path.is_file()) {
        let bytes = files::read_if_present(&path).ok().flatten().unwrap_or_default();
        variables.extend(parse(
            &text::decode_any_size(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes)),
        ));
    }
    variables
}

fn is_dotenv(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_part = |wanted: &[&str]| name.split('.').any(|part| wanted.contains(&part));
    (name.starts_with(".env.") || name.ends_with(".env") || name == ".envrc") && !has_part(&PUBLIC)
}

fn parse(text: &str) -> Vec<(String, String)> {
    let (mut variables, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let line = rest.split_inclusive('\n').next().unwrap_or_default();
        let mut used = line.len();
        if let Some((name, after)) =
            line.split_once('=').filter(|_| !line.trim_start().starts_with('#'))
        {
            let start = line.len() - after.trim_start_matches([' ', '\t']).len();
            let value = match quoted(&rest[start..]) {
                Some(value) => {
                    used = used.max(start + value.len() + 2);
                    value
                }
                None => after.split(" #").next().unwrap_or_default().trim(),
            };
            let name = name.split_whitespace().last().unwrap_or_default();
            variables.push((name.to_owned(), value.replace("\r\n", "\n").replace("\\n", "\n")));
        }
        rest = &rest[used..];
    }
    variables
}

/// What stands between the quotes that the text starts with. It may run over several lines.
fn quoted(text: &str) -> Option<&str> {
    let inner = text.strip_prefix(['"', '\'', '`'])?;
    let mut ends = inner.match_indices(&text[..1]).map(|(end, _)| &inner[..end]);
    ends.find(|value| !value.ends_with('\\'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_are_read_as_people_write_them() {
        let text =
            "# A=no\r\nexport B = b=1 # why\r\nC='c #1'\nD=\"d\r\nE=e\" # why\nF=\nG=\"g\nH=h";
        let read: Vec<_> =
            super::parse(text).into_iter().map(|(name, value)| format!("{name}:{value}")).collect();
        assert_eq!(read, ["B:b=1", "C:c #1", "D:d\nE=e", "F:", "G:\"g", "H:h"]);
    }
}
