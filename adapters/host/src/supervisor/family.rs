//! Knows an agent's process again after a restart, and ends it with all that it started.
//!
//! Its process group is not enough, since agents run commands in groups of their own. Those are
//! found by descent, or by a mark in the environment that they inherit; never by name.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use super::table::{self, Process};
use crate::{Data, Found};

/// From SIGTERM to SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
/// After SIGKILL. A process can be stuck in the kernel, or belong to another user.
const PATIENCE: Duration = Duration::from_secs(5);
pub(super) const ENDING_POLL: Duration = Duration::from_millis(10);

pub(super) fn random() -> u128 {
    let half = || u128::from(RandomState::new().hash_one(()));
    half() << 64 | half()
}

/// An agent's `process`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Identity {
    machine: String,
    boot: String,
    pid_space: String,
    /// The name of an environment variable. Each agent has its own, so that nested ones add up.
    pub mark: Option<String>,
    /// Both are missing until it has been spawned.
    pid: Option<u32>,
    started: Option<String>,
    /// Set if the agent is on another machine. All else is then about its transport.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub far: Option<Far>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Far {
    pub machine: String,
    pub mark: String,
}

impl Identity {
    pub fn unmarked() -> Self {
        Self {
            machine: rustix::system::uname().nodename().to_string_lossy().into(),
            boot: table::boot(),
            pid_space: table::pid_space(),
            mark: None,
            pid: None,
            started: None,
            far: None,
        }
    }

    pub fn marked(far_machine: Option<String>) -> Self {
        let mark = || format!("LASTWORD_AGENT_{:032X}", random());
        let far = far_machine.map(|machine| Far { machine, mark: mark() });
        Self { mark: Some(mark()), far, ..Self::unmarked() }
    }

    pub fn with_pid(self, pid: u32) -> Self {
        let started = table::one(pid).ok().flatten().map(|process| process.started);
        Self { pid: Some(pid), started, ..self }
    }

    pub fn to_data(&self) -> Data {
        serde_json::json!(self).to_string().into()
    }

    pub fn probe(&self) -> Found {
        if !self.is_from_here() {
            let here = Self::unmarked();
            let rebooted = self.machine == here.machine && self.boot != here.boot;
            let boots_are_known = !self.boot.is_empty() && !here.boot.is_empty();
            return if rebooted && boots_are_known { Found::Absent } else { Found::Unknown };
        }
        let survives = match (self.pid, &self.started, &self.mark) {
            (Some(pid), Some(started), _) => is_running(pid, started),
            (_, _, Some(_)) => self.family().map(|family| !family.is_empty()),
            _ => return Found::Unknown,
        };
        survives.map_or(Found::Unknown, |it| if it { Found::Orphaned } else { Found::Absent })
    }

    /// Ends it and its family, and says whether it is gone.
    pub fn end(&self) -> bool {
        let mut ending = Ending::begin(self.clone());
        while !ending.advance() {
            thread::sleep(ENDING_POLL);
        }
        self.probe() == Found::Absent
    }

    /// Whether its pid means anything to this process.
    fn is_from_here(&self) -> bool {
        let here = Self::unmarked();
        // A machine can be renamed while it runs, so its name counts only without a boot id.
        let same_machine = !self.boot.is_empty() || self.machine == here.machine;
        same_machine && self.boot == here.boot && self.pid_space == here.pid_space
    }

    /// The running processes among it and those that it started.
    fn family(&self) -> io::Result<Vec<Process>> {
        if !self.is_from_here() {
            return Ok(Vec::new());
        }
        let all = table::all(self.mark.as_deref())?;
        let is_agent =
            |it: &Process| (Some(it.pid), Some(&it.started)) == (self.pid, self.started.as_ref());
        // The group's number is the agent's only while the agent's pid is.
        let group = all.iter().find(|(it, _)| is_agent(it)).map(|(it, _)| it.pid);
        let founders =
            all.iter().filter(|(it, marked)| *marked || is_agent(it) || Some(it.group) == group);
        let mut pids: HashSet<_> = founders.map(|(it, _)| it.pid).collect();
        while let Some((child, _)) =
            all.iter().find(|(it, _)| pids.contains(&it.parent) && !pids.contains(&it.pid))
        {
            pids.insert(child.pid);
        }
        pids.remove(&std::process::id());
        Ok(all
            .into_iter()
            .map(|(it, _)| it)
            .filter(|it| pids.contains(&it.pid) && !it.zombie)
            .collect())
    }
}

/// An agent's end, in steps, so that its output can be read meanwhile.
pub(super) struct Ending {
    identity: Identity,
    /// Remembered, since descent is lost once a parent has exited.
    members: Vec<Process>,
    kill_at: Instant,
}

impl Ending {
    pub fn begin(identity: Identity) -> Self {
        let members = identity.family().unwrap_or_default();
        for member in &members {
            signal(member, Signal::TERM);
            // A frozen process acts on SIGTERM only once it runs.
            signal(member, Signal::CONT);
        }
        Self { identity, members, kill_at: Instant::now() + GRACE }
    }

    pub fn grace_is_over(&self) -> bool {
        Instant::now() >= self.kill_at
    }

    /// Says whether there is nothing more to wait for.
    pub fn advance(&mut self) -> bool {
        self.members.retain(|it| is_running(it.pid, &it.started).unwrap_or(false));
        if !self.members.is_empty() && !self.grace_is_over() {
            return false;
        }
        // They may have started others as they ended.
        for process in self.identity.family().unwrap_or_default() {
            if !self.members.iter().any(|member| member.pid == process.pid) {
                self.members.push(process);
            }
        }
        self.members.iter().for_each(|member| signal(member, Signal::KILL));
        self.members.is_empty() || Instant::now() >= self.kill_at + PATIENCE
    }
}

fn is_running(pid: u32, started: &str) -> io::Result<bool> {
    Ok(table::one(pid)?.is_some_and(|process| process.started == started && !process.zombie))
}

/// Looks once more, so that a reused pid is not signalled.
fn signal(process: &Process, signal: Signal) {
    if is_running(process.pid, &process.started).unwrap_or(false)
        && let Some(pid) = process.pid.try_into().ok().and_then(Pid::from_raw)
    {
        // It may have exited since, which is what is wanted.
        let _ = kill_process(pid, signal);
    }
}
