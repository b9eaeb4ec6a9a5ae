//! Finds and ends an agent's family: its process, and all that it started.
//!
//! Its process group is not enough, since agents run commands in groups of their own. Those are
//! found by descent, by its session, or by the mark that they inherit; never by name.

use std::collections::HashSet;
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::process::Process;
use crate::system::{self, Entry};

/// From SIGTERM to SIGKILL.
pub(crate) const GRACE: Duration = Duration::from_secs(2);
/// How long to wait after SIGKILL. A process can be stuck in the kernel, or belong to another user.
const KILL_TIMEOUT: Duration = Duration::from_secs(5);
pub(crate) const TERMINATION_POLL: Duration = Duration::from_millis(10);

/// The family of one agent, or those of several taken as one.
#[derive(Debug, Default)]
pub(crate) struct Family {
    pub agents: Vec<Process>,
    pub marks: Vec<String>,
    /// Processes that need not be looked at, and until when: a pid can be used again.
    pub strangers: Option<(Vec<u32>, Instant)>,
}

impl Family {
    /// Its running processes, other than the calling one.
    pub fn members(&self) -> io::Result<Vec<Process>> {
        let mut entries = self.entries()?;
        entries.retain(|entry| !entry.is_zombie && entry.pid != std::process::id());
        Ok(entries.into_iter().map(|Entry { pid, started, .. }| Process { pid, started }).collect())
    }

    pub fn includes_this_process(&self) -> bool {
        self.entries().unwrap_or_default().iter().any(|entry| entry.pid == std::process::id())
    }

    /// Ends it, and waits for that.
    pub fn end(self) {
        let mut termination = Termination::prepare(self);
        termination.ask_to_exit();
        termination.finish();
    }

    fn entries(&self) -> io::Result<Vec<Entry>> {
        if self.agents.is_empty() && self.marks.is_empty() {
            return Ok(Vec::new());
        }
        let strangers = self.strangers.as_ref().filter(|(_, until)| Instant::now() < *until);
        let table = system::entries(&self.marks, strangers.map_or(&[], |(pids, _)| pids))?;
        let pids = self
            .pids_in(&Vec::from_iter(table.iter().map(|(entry, is_marked)| (entry, *is_marked))));
        let entries = table.into_iter().map(|(entry, _)| entry);
        Ok(entries.filter(|entry| pids.contains(&entry.pid)).collect())
    }

    /// The table says of each process whether it has one of the marks.
    pub fn pids_in(&self, table: &[(&Entry, bool)]) -> HashSet<u32> {
        // A group's or a session's number is an agent's only while the agent's pid is.
        let agents: HashSet<u32> = table
            .iter()
            .filter(|(entry, _)| self.agents.iter().any(|agent| agent.matches(entry)))
            .map(|(entry, _)| entry.pid)
            .collect();
        let mut pids = agents.clone();
        for (entry, is_marked) in table {
            if *is_marked || agents.contains(&entry.group) || agents.contains(&entry.session) {
                pids.insert(entry.pid);
            }
        }
        while let Some((child, _)) = table
            .iter()
            .find(|(entry, _)| pids.contains(&entry.parent) && !pids.contains(&entry.pid))
        {
            pids.insert(child.pid);
        }
        pids
    }
}

/// A request to exit, a grace period and a kill, in steps, so that an agent's output can be read meanwhile.
#[derive(Debug)]
pub(crate) struct Termination {
    family: Family,
    /// Remembered, since descent is lost once a parent has exited.
    members: Vec<Process>,
    kill_at: Instant,
}

impl Termination {
    /// Searches for the members, which is slow, and signals nothing. The grace period begins.
    pub fn prepare(family: Family) -> Self {
        let members = family.members().unwrap_or_default();
        Self { family, members, kill_at: Instant::now() + GRACE }
    }

    pub fn ask_to_exit(&self) {
        self.members.iter().for_each(Process::ask_to_exit);
    }

    /// Puts the SIGKILL off, or brings it forward.
    pub fn kill_by(&mut self, deadline: Instant) {
        self.kill_at = deadline;
    }

    pub fn grace_is_over(&self) -> bool {
        Instant::now() >= self.kill_at
    }

    /// Says whether there is nothing more to wait for.
    pub fn advance(&mut self) -> bool {
        self.members.retain(|member| member.is_running().unwrap_or(false));
        if !self.members.is_empty() && !self.grace_is_over() {
            return false;
        }
        // They may have started others as they ended.
        for process in self.family.members().unwrap_or_default() {
            if !self.members.contains(&process) {
                self.members.push(process);
            }
        }
        for member in &self.members {
            member.kill();
        }
        self.members.is_empty() || Instant::now() >= self.kill_at + KILL_TIMEOUT
    }

    pub fn finish(&mut self) {
        while !self.advance() {
            thread::sleep(TERMINATION_POLL);
        }
    }
}
