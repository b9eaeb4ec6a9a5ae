//! A folder's calls on Unix.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::Path;

/// No other file can get it while this one is open.
pub type FileId = (u64, u64);

pub fn id_of(file: &File) -> io::Result<FileId> {
    file.metadata().map(|found| (found.dev(), found.ino()))
}

pub fn id_at(path: &Path) -> io::Result<FileId> {
    // Once Linux has been asked for a file's times, it stores new ones with the next write. That
    // makes the next sync half as slow again, so this asks for the inode's number alone.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxFlags, makedev, statx};
        // An old kernel or a sandbox may lack the call.
        if let Ok(found) = statx(CWD, path, AtFlags::empty(), StatxFlags::INO) {
            return Ok((makedev(found.stx_dev_major, found.stx_dev_minor), found.stx_ino));
        }
    }
    path.metadata().map(|found| (found.dev(), found.ino()))
}

pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).mode(0o600);
    options
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

/// Only root can do that, and only root needs to.
pub fn give_to_owner_of(folder: &Path, file: &File) {
    if let (Ok(own), Ok(folder)) = (file.metadata(), folder.metadata())
        && own.uid() == 0
    {
        let _ = fchown(file, Some(folder.uid()), Some(folder.gid()));
    }
}

pub fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

pub fn read_at(file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

pub fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// No other program's use of a file stands in the way here.
pub fn when_free<T>(act: impl Fn() -> io::Result<T>) -> io::Result<T> {
    act()
}
