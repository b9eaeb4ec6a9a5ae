//! A disk that keeps what is written apart from what is durable, and does its worst in between.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::panic::Location;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::{Mutex, MutexGuard};

use super::file::File;
use crate::{Disk, DiskFile};

/// A line of the store's code that syncs something.
pub type SyncSite = (&'static str, u32);

/// A simulated folder. Clones share it.
#[derive(Clone)]
pub struct SimDisk(Arc<Mutex<Machine>>);

const LOCK: &str = "lock";

#[derive(Default)]
struct Machine {
    luck: Rng,
    files: BTreeMap<u64, File>,
    names: Names,
    durable_names: Names,
    /// Each is atomic, but any of them can be lost without the others.
    unsynced_names: Vec<NameChange>,
    created: u64,
    folder_is_durable: bool,
    locked: bool,
    has_lost_lock: bool,
    capacity: Option<usize>,
    /// Operations that succeed before the fault.
    countdown: Option<(u32, Fault)>,
    dead: bool,
    syncs: Arc<Mutex<Syncs>>,
}

type Names = BTreeMap<String, u64>;
type NameChange = Vec<(String, Option<u64>)>;

#[derive(Default)]
struct Syncs {
    seen: BTreeSet<SyncSite>,
    ignored: Option<SyncSite>,
}

/// What can go wrong with an operation. A write that fails may be done in part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The process dies: this operation and all later ones fail, until a restart.
    Crash,
    /// The next sync fails.
    FailedSync,
    /// This one operation fails.
    Transient,
}

impl SimDisk {
    /// An empty disk, whose luck follows from the seed.
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Machine { luck: Rng::with_seed(seed), ..Machine::default() })))
    }

    /// An empty disk whose syncs are noted and ignored together with this one's.
    pub fn sibling(&self) -> Self {
        let mut machine = self.0.lock();
        let (luck, syncs) = (machine.luck.fork(), machine.syncs.clone());
        Self(Arc::new(Mutex::new(Machine { luck, syncs, ..Machine::default() })))
    }

    /// A disk on which these files are durable.
    pub fn with_files(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        let disk = Self::new(0);
        let mut machine = disk.0.lock();
        for (name, bytes) in files {
            machine.create(&name, File::durable(bytes));
        }
        machine.sync_names();
        machine.folder_is_durable = true;
        drop(machine);
        disk
    }

    /// Every file, as a reader would see it.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let Machine { names, files, .. } = &*self.0.lock();
        names.iter().map(|(name, id)| (name.clone(), files[id].cached.clone())).collect()
    }

    /// Somebody deletes these files, or with `put_back` replaces each with a copy, as git does.
    pub fn displace(&self, is_chosen: impl Fn(&str) -> bool, put_back: bool) {
        let machine = &mut *self.0.lock();
        machine.has_lost_lock |= is_chosen(LOCK);
        for (name, id) in machine.names.clone().into_iter().filter(|(name, _)| is_chosen(name)) {
            let copy = File::durable(machine.files[&id].cached.clone());
            match put_back {
                true => drop(machine.create(&name, copy)),
                false => machine.change_names(vec![(name, None)]),
            }
        }
        machine.sync_names();
    }

    /// Somebody writes these files over those of the same names, as `cp` does.
    pub fn overwrite(&self, files: BTreeMap<String, Vec<u8>>) {
        let machine = &mut *self.0.lock();
        for (name, bytes) in files {
            match machine.id(&name) {
                Ok(id) => drop(machine.files.insert(id, File::durable(bytes))),
                Err(_) => drop(machine.create(&name, File::durable(bytes))),
            }
        }
        machine.sync_names();
    }

    /// Lets this many operations succeed, and then has the fault.
    pub fn fail_after(&self, operations: u32, fault: Fault) {
        self.0.lock().countdown = Some((operations, fault));
    }

    /// Leaves only this many bytes free, or with `None` makes room again.
    pub fn set_room(&self, bytes: Option<usize>) {
        let mut machine = self.0.lock();
        machine.capacity = bytes.map(|bytes| machine.used() + bytes);
    }

    /// Blocks every operation until the result is dropped.
    pub fn stall(&self) -> impl Sized {
        self.0.lock()
    }

    /// Whether the process has died since the last restart.
    pub fn is_dead(&self) -> bool {
        self.0.lock().dead
    }

    /// The process starts again, with no fault pending. The cache has outlived it.
    pub fn restart(&self) {
        let machine = &mut *self.0.lock();
        (machine.dead, machine.locked, machine.countdown) = (false, false, None);
        machine.files.values_mut().filter(|_| machine.luck.bool()).for_each(File::evict);
    }

    /// The machine starts again, with only what was durable, and some of what was not.
    pub fn cut_power(&self) {
        let machine = &mut *self.0.lock();
        (machine.dead, machine.locked, machine.countdown) = (false, false, None);
        for change in machine.unsynced_names.drain(..).filter(|_| machine.luck.bool()) {
            apply(&mut machine.durable_names, &change);
        }
        if !machine.folder_is_durable && machine.luck.bool() {
            machine.durable_names.clear();
        }
        machine.names = machine.durable_names.clone();
        machine.files.retain(|id, _| machine.names.values().any(|named| named == id));
        machine.files.values_mut().for_each(|file| file.cut_power(&mut machine.luck));
    }

    /// The lines that have synced something so far.
    pub fn sync_sites(&self) -> BTreeSet<SyncSite> {
        self.0.lock().syncs.lock().seen.clone()
    }

    /// Acts as if the sync on this line were not there.
    pub fn ignore_sync(&self, site: SyncSite) {
        self.0.lock().syncs.lock().ignored = Some(site);
    }

    fn operate(&self) -> io::Result<MutexGuard<'_, Machine>> {
        let mut machine = self.0.lock();
        if machine.strikes(false) { Err(failure()) } else { Ok(machine) }
    }

    /// `outcome` gets whether the sync works.
    #[track_caller]
    fn sync(&self, outcome: impl FnOnce(&mut Machine, bool)) -> io::Result<()> {
        let (mut machine, site) = (self.0.lock(), Location::caller());
        let site = (site.file(), site.line());
        machine.syncs.lock().seen.insert(site);
        let works = !machine.strikes(true);
        if !machine.dead && machine.syncs.lock().ignored != Some(site) {
            outcome(&mut machine, works);
        }
        if works { Ok(()) } else { Err(failure()) }
    }
}

impl Machine {
    /// Counts an operation, and says whether it fails.
    fn strikes(&mut self, is_sync: bool) -> bool {
        match &mut self.countdown {
            Some((left @ 1.., _)) => *left -= 1,
            Some((0, Fault::FailedSync)) if !is_sync => {}
            Some((0, fault)) => {
                self.dead |= *fault == Fault::Crash;
                self.countdown = None;
                return true;
            }
            None => {}
        }
        self.dead
    }

    fn used(&self) -> usize {
        self.names.values().map(|id| self.files[id].cached.len()).sum()
    }

    fn id(&self, name: &str) -> io::Result<u64> {
        self.names.get(name).copied().ok_or(ErrorKind::NotFound.into())
    }

    fn create(&mut self, name: &str, file: File) -> u64 {
        self.created += 1;
        self.files.insert(self.created, file);
        self.change_names(vec![(name.into(), Some(self.created))]);
        self.created
    }

    fn change_names(&mut self, change: NameChange) {
        apply(&mut self.names, &change);
        self.unsynced_names.push(change);
    }

    fn sync_names(&mut self) {
        self.unsynced_names.drain(..).for_each(|change| apply(&mut self.durable_names, &change));
    }
}

fn apply(names: &mut Names, change: &NameChange) {
    for (name, id) in change {
        match id {
            Some(id) => names.insert(name.clone(), *id),
            None => names.remove(name),
        };
    }
}

fn failure() -> io::Error {
    io::Error::other("the simulated disk failed")
}

impl Disk for SimDisk {
    fn path(&self) -> &Path {
        Path::new("simulated")
    }

    fn create_folder(&self) -> io::Result<()> {
        self.operate().map(drop)
    }

    fn sync_parents(&self) -> io::Result<()> {
        self.sync(|machine, works| machine.folder_is_durable |= works)
    }

    fn try_lock(&self) -> io::Result<bool> {
        let mut machine = self.operate()?;
        machine.has_lost_lock &= machine.locked;
        Ok(!std::mem::replace(&mut machine.locked, true))
    }

    fn has_lost_lock(&self) -> io::Result<bool> {
        let machine = self.0.lock();
        Ok(machine.locked && machine.has_lost_lock)
    }

    fn unlock(&self) {
        self.0.lock().locked = false;
    }

    fn list(&self) -> io::Result<Vec<String>> {
        Ok(self.operate()?.names.keys().cloned().collect())
    }

    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        let (bytes, length) = self.read_start(name, u64::MAX)?;
        if length > limit { Err(ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
    }

    fn read_start(&self, name: &str, count: u64) -> io::Result<(Vec<u8>, u64)> {
        let machine = self.operate()?;
        let bytes = &machine.files[&machine.id(name)?].cached;
        let length = bytes.len() as u64;
        Ok((bytes[..count.min(length) as usize].to_vec(), length))
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(Handle { disk: self.clone(), id: self.operate()?.id(name)? }))
    }

    fn create(&self, name: &str) -> io::Result<Box<dyn DiskFile>> {
        Ok(Box::new(Handle {
            disk: self.clone(),
            id: self.operate()?.create(name, File::default()),
        }))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let mut machine = self.operate()?;
        let id = machine.id(from)?;
        machine.change_names(vec![(from.into(), None), (to.into(), Some(id))]);
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        let mut machine = self.operate()?;
        machine.id(name)?;
        machine.change_names(vec![(name.into(), None)]);
        Ok(())
    }

    fn sync_names(&self) -> io::Result<()> {
        self.sync(|machine, works| {
            if works {
                machine.sync_names()
            }
        })
    }
}

struct Handle {
    disk: SimDisk,
    id: u64,
}

impl DiskFile for Handle {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let (machine, offset) = (&mut *self.disk.0.lock(), offset as usize);
        let free =
            machine.capacity.map_or(usize::MAX, |capacity| capacity.saturating_sub(machine.used()));
        let room = machine.files[&self.id].cached.len().saturating_add(free).saturating_sub(offset);
        let (count, result) = if machine.dead {
            (0, Err(failure()))
        } else if machine.strikes(false) {
            (machine.luck.usize(..=bytes.len().min(room)), Err(failure()))
        } else if room < bytes.len() {
            (room, Err(ErrorKind::StorageFull.into()))
        } else {
            (bytes.len(), Ok(()))
        };
        machine.files.get_mut(&self.id).unwrap().write(offset, &bytes[..count]);
        result
    }

    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let machine = self.disk.operate()?;
        let found =
            machine.files[&self.id].cached.get(offset as usize..offset as usize + bytes.len());
        found.map(|found| bytes.copy_from_slice(found)).ok_or(ErrorKind::UnexpectedEof.into())
    }

    fn is_named(&self, name: &str) -> io::Result<bool> {
        Ok(self.disk.0.lock().names.get(name) == Some(&self.id))
    }

    fn sync(&mut self) -> io::Result<()> {
        self.disk.sync(|machine, works| {
            let file = machine.files.get_mut(&self.id).unwrap();
            if works { file.sync() } else { file.fail_sync(&mut machine.luck) }
        })
    }
}
