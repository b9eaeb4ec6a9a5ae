//! Files, which here have the permissions of the folder that they are in.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;

use winapi_util::Handle;

/// Options for writing a file.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true);
    options
}

/// Creates the folder and those above it, if they are missing.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// It survives a move within its disk, and a copy has another.
pub fn file_id(path: &Path) -> io::Result<(u64, u64)> {
    id_of(Handle::from_path_any(path)?.as_file())
}

pub(super) fn id_of(file: &File) -> io::Result<(u64, u64)> {
    let found = winapi_util::file::information(file)?;
    Ok((found.volume_serial_number(), found.file_index()))
}
