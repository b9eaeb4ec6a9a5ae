//! A folder's calls on Windows, where a new file has the permissions of its folder.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::thread;
use std::time::Duration;

const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
/// Access is denied, the file is being shared, or its deletion is pending.
const IN_USE: [i32; 3] = [5, 32, 303];
/// How a network share refuses to flush a folder.
const UNSUPPORTED: [i32; 2] = [1, 50];
/// The pauses grow by a millisecond each, and add up to about 2 s.
const TRIES: u64 = 64;

/// No other file can get it while this one is open.
pub type FileId = (u64, u64);

pub fn id_of(file: &File) -> io::Result<FileId> {
    let found = winapi_util::file::information(file)?;
    Ok((found.volume_serial_number(), found.file_index()))
}

/// It asks for no access, which no other program can keep from it and which starts no virus scan.
pub fn id_at(path: &Path) -> io::Result<FileId> {
    id_of(&File::options().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?)
}

pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true);
    options
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn give_to_owner_of(_folder: &Path, _file: &File) {}

pub fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes))
}

pub fn read_at(mut file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(bytes))
}

/// A folder opens only with that flag, and is flushed only for a writer.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    let synced = private().custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?.sync_all();
    synced.map_err(|error| match error.raw_os_error().is_some_and(|it| UNSUPPORTED.contains(&it)) {
        true => io::Error::new(ErrorKind::Unsupported, error),
        false => error,
    })
}

/// Waits for a reader or a virus scanner to let go of a file. If it does not, the error is
/// `ResourceBusy`, and nothing has changed.
pub fn when_free<T>(act: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let is_in_use = |error: &io::Error| error.raw_os_error().is_some_and(|it| IN_USE.contains(&it));
    for pause in 0..TRIES {
        match act() {
            Err(error) if is_in_use(&error) => thread::sleep(Duration::from_millis(pause)),
            result => return result,
        }
    }
    act().map_err(|error| match is_in_use(&error) {
        true => io::Error::new(ErrorKind::ResourceBusy, error),
        false => error,
    })
}
