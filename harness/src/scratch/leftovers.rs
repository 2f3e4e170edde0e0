//! Knowing a file of ours in the user's `folder` again, after the run that made it was killed.
//!
//! While such a file exists, a note in the temporary folder says which one it is. So a file that the user has
//! since put in its place is not taken for ours.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use mcp_verdict_core::text::digest;

use crate::unique::has_unique_word;

fn note_path(place: &Path) -> PathBuf {
    env::temp_dir().join(format!("mcpv-{:016x}.made", digest(place.as_os_str().as_encoded_bytes())))
}

fn identity(place: &Path) -> Option<String> {
    let metadata = place.symlink_metadata().ok()?;
    Some(format!("{:?}", metadata.created().or_else(|_| metadata.modified()).ok()?))
}

/// A unique name is in no later run's way, so it needs no note.
pub(super) fn note(place: &Path) {
    if !has_unique_word(&place.to_string_lossy())
        && let Some(identity) = identity(place)
    {
        forget(place);
        // `create_new` follows no link that somebody else has put there.
        let _ = fs::File::create_new(note_path(place))
            .and_then(|mut file| file.write_all(identity.as_bytes()));
    }
}

pub(super) fn is_ours(place: &Path) -> bool {
    fs::read_to_string(note_path(place)).is_ok_and(|noted| Some(noted) == identity(place))
}

pub(super) fn forget(place: &Path) {
    let _ = fs::remove_file(note_path(place));
}
