//! One search of the table of processes, for many agents that are ended together.
//!
//! Each agent's link searches for its own family, which on Linux opens two files for every process.
//! Told which processes are strangers to it, a link opens only those of the rest.

use std::time::{Duration, Instant};

use crate::identity::Identity;
use crate::mark;
use crate::system::{self, Entry};

/// How long a search is shared. Processes that have begun since are strangers to nobody.
const SHARED_FOR: Duration = Duration::from_secs(1);

/// The latest search. It makes another when that is too old.
#[derive(Default)]
pub struct Survey {
    ended_at: Option<Instant>,
    /// The names of each process's marks, and the process.
    table: Vec<(Vec<String>, Entry)>,
}

impl Survey {
    /// Running processes that are not of this agent's family. Only Linux needs to know.
    pub fn strangers_to(&mut self, agent: &Identity) -> Vec<u32> {
        let family = agent.family();
        if !cfg!(target_os = "linux") || !family.marks.iter().all(|name| mark::is_ours(name)) {
            return Vec::new();
        }
        if self.ended_at.is_none_or(|at| at.elapsed() > SHARED_FOR) {
            let entries = system::entries(&[], &[]).unwrap_or_default().into_iter();
            self.table = entries.map(|(entry, _)| (mark::all_of(entry.pid), entry)).collect();
            self.ended_at = Some(Instant::now());
        }
        let is_marked = |marks: &[String]| marks.iter().any(|name| family.marks.contains(name));
        let table =
            Vec::from_iter(self.table.iter().map(|(marks, entry)| (entry, is_marked(marks))));
        let members = family.pids_in(&table);
        table.iter().map(|(entry, _)| entry.pid).filter(|pid| !members.contains(pid)).collect()
    }
}
