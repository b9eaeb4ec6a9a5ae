//! Folders that hosts and the command must agree on.

use std::path::{Path, PathBuf};
use std::{env, io};

/// Where lastword keeps what belongs to this user, and to no folder that a program has named.
pub fn state_folder() -> Option<PathBuf> {
    let chosen = |variable| env::var_os(variable).map(PathBuf::from).filter(|it| it.is_absolute());
    let (chosen, usual) = match env::consts::OS {
        "windows" => (chosen("LOCALAPPDATA"), r"AppData\Local"),
        "macos" => (None, "Library/Application Support"),
        _ => (chosen("XDG_STATE_HOME"), ".local/state"),
    };
    Some(chosen.or_else(|| Some(env::home_dir()?.join(usual)))?.join("lastword"))
}

/// The absolute path with no link in it. On Windows it has the usual form, which agents understand.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}
