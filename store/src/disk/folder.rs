//! A real folder. All of the store's platform code is here, and in the two modules below.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{Disk, DiskFile};
use system::{FileId, private, sync_folder, when_free};
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

const LOCK: &str = "lock";

/// A folder of the real file system. What it creates is private to its user.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    lock: Mutex<Option<Lock>>,
}

#[derive(Debug)]
struct Lock {
    file: OpenFile,
    /// The folder itself is locked too where that works, since anyone can delete the file.
    folder: Option<File>,
}

#[derive(Debug)]
struct OpenFile {
    file: File,
    id: FileId,
    folder: PathBuf,
}

impl Folder {
    /// Touches nothing yet. The path is made absolute, since a host may change its directory.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().into());
        Self { path, lock: Mutex::new(None) }
    }

    fn opened(&self, file: File) -> io::Result<OpenFile> {
        Ok(OpenFile { id: system::id_of(&file)?, file, folder: self.path.clone() })
    }

    fn open_to_read(&self, name: &str) -> io::Result<File> {
        when_free(|| File::open(self.path.join(name)))
    }

    /// It belongs to the folder's owner, whom a file of root's would lock out.
    fn create_new(&self, name: &str) -> io::Result<File> {
        let file = private().create_new(true).open(self.path.join(name))?;
        system::give_to_owner_of(&self.path, &file);
        Ok(file)
    }
}

impl Disk for Folder {
    fn path(&self) -> &Path {
        &self.path
    }

    fn create_folder(&self) -> io::Result<()> {
        system::create_private_folder(&self.path)
    }

    /// Any of them may be new, made by a run that died before it could sync.
    fn sync_parents(&self) -> io::Result<()> {
        use ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem, Unsupported};
        for parent in self.path.ancestors().skip(1) {
            let synced = sync_folder(parent);
            match synced.as_ref().map_err(io::Error::kind) {
                // Nothing of ours was created in such a folder.
                Ok(())
                | Err(PermissionDenied | ReadOnlyFilesystem | InvalidInput | Unsupported) => {}
                Err(_) => return synced,
            }
        }
        Ok(())
    }

    fn try_lock(&self) -> io::Result<bool> {
        let mut folder = File::open(&self.path).ok();
        match folder.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => return Ok(false),
            Some(Err(TryLockError::Error(_))) => folder = None,
            _ => {}
        }
        let file = match self.create_new(LOCK) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                private().open(self.path.join(LOCK))
            }
            file => file,
        };
        let locked = file.and_then(|file| match file.try_lock() {
            Ok(()) => self.opened(file).map(Some),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        });
        let Ok(Some(file)) = locked else {
            folder.iter().for_each(|folder| drop(folder.unlock()));
            return locked.map(|_| false);
        };
        // Only for the next host's error message, so a full disk may leave it out.
        let _ = (&file.file).write_all(format!("{:<10}\n", std::process::id()).as_bytes());
        *self.lock.lock() = Some(Lock { file, folder });
        Ok(true)
    }

    fn lock_holder(&self) -> Option<String> {
        let pid: u32 = fs::read_to_string(self.path.join(LOCK)).ok()?.trim().parse().ok()?;
        Some(format!("process {pid}"))
    }

    fn has_lost_lock(&self) -> io::Result<bool> {
        self.lock.lock().as_ref().map_or(Ok(false), |lock| Ok(!lock.file.is_named(LOCK)?))
    }

    fn unlock(&self) {
        // Closing is not enough: a child that another thread is spawning shares the lock until
        // it execs. If this fails, closing is all that is left.
        if let Some(Lock { file: OpenFile { file, .. }, folder }) = self.lock.lock().take() {
            let _ = file.set_len(0);
            [file].into_iter().chain(folder).for_each(|locked| drop(locked.unlock()));
        }
    }

    fn list(&self) -> io::Result<Vec<String>> {
        let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
        fs::read_dir(&self.path)?.map(|entry| entry.map(name)).collect()
    }

    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        let file = self.open_to_read(name)?;
        let length = file.metadata()?.len();
        if length > limit {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length as usize)?;
        file.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn read_start(&self, name: &str, count: u64) -> io::Result<(Vec<u8>, u64)> {
        let (file, mut bytes) = (self.open_to_read(name)?, Vec::new());
        (&file).take(count).read_to_end(&mut bytes)?;
        Ok((bytes, file.metadata()?.len()))
    }

    fn read_part(&self, name: &str, offset: u64, count: u64) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (self.open_to_read(name)?, Vec::with_capacity(count as usize));
        file.seek(SeekFrom::Start(offset))?;
        file.take(count).read_to_end(&mut bytes).map(|_| bytes)
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(self.opened(when_free(|| private().open(self.path.join(name)))?)?))
    }

    fn create(&self, name: &str) -> io::Result<Box<dyn DiskFile>> {
        let file = match self.create_new(name) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                self.remove(name).and_then(|()| self.create_new(name))
            }
            file => file,
        };
        Ok(Box::new(self.opened(file?)?))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        when_free(|| fs::rename(self.path.join(from), self.path.join(to)))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        when_free(|| fs::remove_file(self.path.join(name)))
    }

    fn sync_names(&self) -> io::Result<()> {
        sync_folder(&self.path)
    }
}

impl DiskFile for OpenFile {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        system::write_at(&self.file, offset, bytes)
    }

    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        system::read_at(&self.file, offset, bytes)
    }

    fn is_named(&self, name: &str) -> io::Result<bool> {
        match system::id_at(&self.folder.join(name)) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(false)
            }
            found => Ok(found? == self.id),
        }
    }

    /// On macOS this is `F_FULLFSYNC`, which survives a power cut.
    fn sync(&mut self) -> io::Result<()> {
        // A plain `fsync` in its place would acknowledge what a power cut can still take.
        const ENOTSUP_ON_MACOS: i32 = 45;
        self.file.sync_data().map_err(|cause| match cause.raw_os_error() {
            Some(ENOTSUP_ON_MACOS) if cfg!(target_os = "macos") => {
                io::Error::new(ErrorKind::Unsupported, cause)
            }
            _ => cause,
        })
    }
}
