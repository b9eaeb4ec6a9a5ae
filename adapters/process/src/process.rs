//! Names one process in a way that a reused pid cannot match.

use std::io;

use serde::{Deserialize, Serialize};

use crate::system::{self, Entry};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Process {
    pub pid: u32,
    pub started: String,
}

impl Process {
    pub fn find(pid: u32) -> Option<Self> {
        Some(Self { pid, started: system::entry(pid).ok()??.started })
    }

    pub fn current() -> Option<Self> {
        Self::find(std::process::id())
    }

    pub fn matches(&self, entry: &Entry) -> bool {
        self.pid == entry.pid && self.started == entry.started
    }

    /// Its row in the system's table, unless it has exited.
    pub fn entry(&self) -> io::Result<Option<Entry>> {
        Ok(system::entry(self.pid)?.filter(|entry| self.matches(entry) && !entry.is_zombie))
    }

    pub fn is_running(&self) -> io::Result<bool> {
        Ok(self.entry()?.is_some())
    }

    pub fn ask_to_exit(&self) {
        self.running_pid().into_iter().for_each(system::ask_to_exit);
    }

    pub fn kill(&self) {
        self.running_pid().into_iter().for_each(system::kill);
    }

    /// Looks once more, so that a reused pid is not signalled.
    fn running_pid(&self) -> Option<u32> {
        self.is_running().unwrap_or(false).then_some(self.pid)
    }
}
