//! The few file operations that the log needs, apart from any real disk.

mod folder;

use std::io;
use std::path::Path;

pub use folder::Folder;

/// One folder of files. Nothing is durable until it is synced: neither bytes nor names.
///
/// The syncs track their callers, so that the simulation can leave each one out in turn.
pub trait Disk: Send + Sync {
    /// Where the folder is, for messages.
    fn path(&self) -> &Path;
    /// Creates the folder if it is missing.
    fn create_folder(&self) -> io::Result<()>;
    /// Makes the folder's own name durable.
    #[track_caller]
    fn sync_parents(&self) -> io::Result<()>;
    /// Takes the folder's lock, which a crash releases. False if another holds it.
    fn try_lock(&self) -> io::Result<bool>;
    /// The process that took the lock last, in words.
    fn lock_holder(&self) -> Option<String> {
        None
    }
    /// Whether this has taken the lock, and the folder no longer has that lock in it.
    fn has_lost_lock(&self) -> io::Result<bool>;
    /// Releases the lock, if this holds it.
    fn unlock(&self);
    /// The names in the folder.
    fn list(&self) -> io::Result<Vec<String>>;
    /// A whole file. One that is longer than `limit` is an error.
    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>>;
    /// Up to this many bytes from the start of a file, and the length of that same file.
    fn read_start(&self, name: &str, count: u64) -> io::Result<(Vec<u8>, u64)>;
    /// Up to this many bytes from this offset.
    fn read_part(&self, name: &str, offset: u64, count: u64) -> io::Result<Vec<u8>> {
        let (start, _) = self.read_start(name, offset.saturating_add(count))?;
        Ok(start.get(offset as usize..).unwrap_or_default().into())
    }
    /// Opens an existing file for writing.
    fn open(&self, name: &str) -> io::Result<Box<dyn DiskFile>>;
    /// Creates a file, or empties an existing one.
    fn create(&self, name: &str) -> io::Result<Box<dyn DiskFile>>;
    /// Renames a file, over any other of that name.
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    /// Removes a file.
    fn remove(&self, name: &str) -> io::Result<()>;
    /// Makes the folder's names durable.
    #[track_caller]
    fn sync_names(&self) -> io::Result<()>;
}

/// A file that is open for writing.
pub trait DiskFile: Send {
    /// Writes all of `bytes`.
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()>;
    /// Fills `bytes` from the file.
    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()>;
    /// Whether this name in its folder leads to it.
    fn is_named(&self, name: &str) -> io::Result<bool>;
    /// Makes the file's bytes and length durable.
    #[track_caller]
    fn sync(&mut self) -> io::Result<()>;
}
