//! A [`Disk`] whose errors name the file, and the steps by which a file is replaced.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crate::{Disk, DiskFile, Error, Unreadable};

/// Marks a copy that is not yet whole.
pub(super) const UNFINISHED: &str = "unfinished";

#[derive(Clone)]
pub(super) struct StoreFolder {
    pub disk: Arc<dyn Disk>,
}

/// Holds the folder's lock until it is dropped.
pub(super) struct Lock(Arc<dyn Disk>);

impl Drop for Lock {
    fn drop(&mut self) {
        self.0.unlock();
    }
}

impl StoreFolder {
    pub fn new(disk: Arc<dyn Disk>) -> Self {
        Self { disk }
    }

    pub fn lock(&self) -> Result<Lock, Error> {
        let path = self.disk.path();
        self.disk.create_folder().map_err(|cause| Error::io("create", path, cause))?;
        match self.disk.try_lock().map_err(|cause| Error::io("lock", path, cause))? {
            true => Ok(Lock(self.disk.clone())),
            false => Err(Error::locked(path, self.disk.lock_holder())),
        }
    }

    pub fn list(&self) -> Result<Vec<String>, Error> {
        self.disk.list().map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => self.no_store(),
            _ => Error::io("list", self.disk.path(), cause),
        })
    }

    pub fn require_finished(&self) -> Result<(), Error> {
        match self.list()?.iter().any(|name| name == UNFINISHED) {
            true => Err(Error::Unfinished { path: self.disk.path().into() }),
            false => Ok(()),
        }
    }

    /// A whole file, or `None` if there is none.
    pub fn read(&self, name: &str, limit: u64) -> Result<Option<Vec<u8>>, Error> {
        match self.disk.read(name, limit) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(cause) => match cause.kind() {
                io::ErrorKind::NotFound => Ok(None),
                io::ErrorKind::FileTooLarge => {
                    Err(self.damaged(name, limit, "the file is too long"))
                }
                _ => Err(self.io("read", name, cause)),
            },
        }
    }

    /// Fails if the folder is no longer the one that was locked. Its name may now be another store's.
    pub fn require_lock(&self) -> io::Result<()> {
        if self.disk.has_lost_lock()? { Err(displaced()) } else { Ok(()) }
    }

    pub fn create(&self, name: &str) -> io::Result<Box<dyn DiskFile>> {
        self.require_lock().and_then(|()| self.disk.create(name))
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        self.require_lock().and_then(|()| self.disk.remove(name))
    }

    /// Durably writes a file's next contents beside it. Nothing has changed if this fails.
    pub fn stage(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        self.stage_with(name, |file| file.write_at(0, bytes))
    }

    /// As [`StoreFolder::stage`], for contents that are written in pieces.
    pub fn stage_with(
        &self,
        name: &str,
        write: impl FnOnce(&mut dyn DiskFile) -> io::Result<()>,
    ) -> Result<(), Error> {
        let staged = staged(name);
        let written = self.create(&staged).and_then(|mut file| {
            write(&mut *file)?;
            file.sync()
        });
        written.map_err(|cause| self.abandon(&staged, cause))
    }

    /// Durably puts what was staged in the file's place.
    pub fn publish(&self, name: &str) -> Result<(), Error> {
        self.rename(&staged(name), name)
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<(), Error> {
        let renamed = self.require_lock().and_then(|()| self.disk.rename(from, to));
        renamed.map_err(|cause| self.io("create", to, cause))?;
        self.sync_names()
    }

    pub fn replace(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        self.stage(name, bytes)?;
        self.publish(name)
    }

    /// Durably removes the files with such names.
    pub fn remove_all(&self, unwanted: impl Fn(&str) -> bool) -> Result<(), Error> {
        for name in self.list()?.iter().filter(|name| unwanted(name)) {
            self.remove(name).map_err(|cause| self.io("remove", name, cause))?;
        }
        self.sync_names()
    }

    #[track_caller]
    pub fn sync_parents(&self) -> Result<(), Error> {
        self.disk.sync_parents().map_err(|cause| Error::io("sync", self.disk.path(), cause))
    }

    #[track_caller]
    pub fn sync_names(&self) -> Result<(), Error> {
        self.disk.sync_names().map_err(|cause| Error::io("sync", self.disk.path(), cause))
    }

    /// Removes a file that could not be written, so that it does not keep a full disk full.
    pub fn abandon(&self, name: &str, cause: io::Error) -> Error {
        let _ = self.remove(name);
        self.io("write", name, cause)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.disk.path().join(name)
    }

    pub fn io(&self, action: &'static str, name: &str, cause: io::Error) -> Error {
        Error::io(action, self.path(name), cause)
    }

    pub fn no_store(&self) -> Error {
        Error::NoStore { path: self.disk.path().into() }
    }

    pub fn damaged(&self, name: &str, offset: u64, problem: impl Into<String>) -> Error {
        Error::Damaged { path: self.path(name), offset, problem: problem.into() }
    }

    pub fn missing(&self, name: &str) -> Error {
        self.damaged(name, 0, "the file is missing")
    }

    pub fn unreadable(&self, name: &str, offset: u64, why: Unreadable) -> Error {
        match why {
            Unreadable::NeedsNewer(version) => Error::NeedsNewer { path: self.path(name), version },
            Unreadable::Malformed(problem) => self.damaged(name, offset, problem),
        }
    }
}

pub(super) fn displaced() -> io::Error {
    io::Error::other("the store's files were deleted, moved or replaced while it was open")
}

fn staged(name: &str) -> String {
    format!("{name}.tmp")
}
