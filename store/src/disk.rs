//! The few file operations that the log needs, and the real folder that does them. All of the
//! store's platform code is here.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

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
    /// Releases the lock, if this holds it.
    fn unlock(&self);
    /// The names in the folder.
    fn list(&self) -> io::Result<Vec<String>>;
    /// A whole file. One that is longer than `limit` is an error.
    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>>;
    /// Up to this many bytes from the start of a file, and the length of that same file.
    fn read_start(&self, name: &str, count: u64) -> io::Result<(Vec<u8>, u64)>;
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
    /// Makes the file's bytes and length durable.
    #[track_caller]
    fn sync(&mut self) -> io::Result<()>;
}

/// A folder of the real file system. What it creates is private to its user.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    lock: Mutex<Option<File>>,
}

impl Folder {
    /// Touches nothing yet. The path is made absolute, since a host may change its directory.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().into());
        Self { path, lock: Mutex::new(None) }
    }
}

impl Disk for Folder {
    fn path(&self) -> &Path {
        &self.path
    }

    fn create_folder(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.path)
    }

    /// Any of them may be new, made by a run that died before it could sync.
    fn sync_parents(&self) -> io::Result<()> {
        use io::ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem, Unsupported};
        for parent in self.path.ancestors().skip(1) {
            match sync_folder(parent).as_ref().map_err(io::Error::kind) {
                // Nothing of ours was created in such a folder.
                Ok(())
                | Err(PermissionDenied | ReadOnlyFilesystem | InvalidInput | Unsupported) => {}
                Err(kind) => return Err(kind.into()),
            }
        }
        Ok(())
    }

    fn try_lock(&self) -> io::Result<bool> {
        let file = private().create(true).open(self.path.join("lock"))?;
        match file.try_lock() {
            Ok(()) => {
                // Only for the next host's error message, so a full disk may leave it out.
                let _ = (&file).write_all(format!("{:<10}\n", std::process::id()).as_bytes());
                *self.lock.lock() = Some(file);
            }
            Err(TryLockError::WouldBlock) => return Ok(false),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        Ok(true)
    }

    fn lock_holder(&self) -> Option<String> {
        let pid: u32 = fs::read_to_string(self.path.join("lock")).ok()?.trim().parse().ok()?;
        Some(format!("process {pid}"))
    }

    fn unlock(&self) {
        // Closing is not enough: a child that another thread is spawning shares the lock until
        // it execs. If this fails, closing is all that is left.
        if let Some(file) = self.lock.lock().take() {
            let _ = file.set_len(0);
            let _ = file.unlock();
        }
    }

    fn list(&self) -> io::Result<Vec<String>> {
        let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
        fs::read_dir(&self.path)?.map(|entry| entry.map(name)).collect()
    }

    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        let file = File::open(self.path.join(name))?;
        let length = file.metadata()?.len();
        if length > limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length as usize)?;
        file.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn read_start(&self, name: &str, count: u64) -> io::Result<(Vec<u8>, u64)> {
        let (file, mut bytes) = (File::open(self.path.join(name))?, Vec::new());
        (&file).take(count).read_to_end(&mut bytes)?;
        Ok((bytes, file.metadata()?.len()))
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(private().open(self.path.join(name))?))
    }

    fn create(&self, name: &str) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(private().create(true).truncate(true).open(self.path.join(name))?))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.path.join(from), self.path.join(to))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        fs::remove_file(self.path.join(name))
    }

    fn sync_names(&self) -> io::Result<()> {
        sync_folder(&self.path)
    }
}

impl DiskFile for File {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::write_all_at(self, bytes, offset);
        #[cfg(not(unix))]
        io::Seek::seek(self, io::SeekFrom::Start(offset))
            .and_then(|_| io::Write::write_all(self, bytes))
    }

    /// On macOS this is `F_FULLFSYNC`, which survives a power cut.
    fn sync(&mut self) -> io::Result<()> {
        self.sync_data()
    }
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

fn sync_folder(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    options.read(true);
    // Windows opens a folder only with FILE_FLAG_BACKUP_SEMANTICS, and flushes only for writers.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::custom_flags(options.write(true), 0x0200_0000);
    options.open(path)?.sync_all()
}
