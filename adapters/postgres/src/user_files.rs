//! The files that libpq looks for in a user's home, and its rules for those that hold secrets.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// `~/.pgpass`
pub(crate) fn passfile() -> Option<PathBuf> {
    if cfg!(windows) { for_tls("pgpass.conf") } else { Some(env::home_dir()?.join(".pgpass")) }
}

/// A file in `~/.postgresql`.
pub(crate) fn for_tls(name: &str) -> Option<PathBuf> {
    Some(match cfg!(windows) {
        true => PathBuf::from(env::var_os("APPDATA")?).join("postgresql").join(name),
        false => env::home_dir()?.join(".postgresql").join(name),
    })
}

/// Without the byte-order mark that some editors add.
pub(crate) fn read(file: &Path) -> io::Result<Vec<u8>> {
    let bytes = fs::read(file)?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Secret {
    Passwords,
    /// Its group may read one that root owns.
    Key,
}

pub(crate) fn read_secret(file: &Path, kind: Secret) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(file)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    if is_exposed(&metadata, kind) {
        return Err(io::Error::other("other users have access to it, which `chmod 600` ends"));
    }
    read(file)
}

#[cfg(unix)]
fn is_exposed(metadata: &fs::Metadata, kind: Secret) -> bool {
    use std::os::unix::fs::MetadataExt;
    let forbidden = if kind == Secret::Key && metadata.uid() == 0 { 0o037 } else { 0o077 };
    metadata.mode() & forbidden != 0
}

#[cfg(not(unix))]
fn is_exposed(_: &fs::Metadata, _: Secret) -> bool {
    false
}
