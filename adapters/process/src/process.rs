//! Names one process in a way that a reused pid cannot match.

use std::io;

use rustix::process::{Pid, Signal, kill_process};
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

    /// Looks once more, so that a reused pid is not signalled.
    pub fn signal(&self, signal: Signal) {
        if self.is_running().unwrap_or(false)
            && let Some(pid) = self.pid.try_into().ok().and_then(Pid::from_raw)
        {
            // It may have exited since, which is what is wanted.
            let _ = kill_process(pid, signal);
        }
    }
}
