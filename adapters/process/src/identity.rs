//! What a host stores to know an agent's process again after a restart.

use std::env;

use lastword_core::{Data, Found};
use serde::{Deserialize, Serialize};

use crate::family::Family;
use crate::mark;
use crate::process::Process;
use crate::system::{self, machine_name};

/// An agent's `process`. Its JSON is stored, so fields may only be added, and must be optional.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    machine: String,
    boot: String,
    pid_space: String,
    /// The name of the variable that its family inherits.
    mark: Option<String>,
    /// This and `started` are missing until it has been spawned.
    pid: Option<u32>,
    started: Option<String>,
    /// Set if the agent is on another machine. All else is then about its transport.
    #[serde(rename = "far", skip_serializing_if = "Option::is_none")]
    remote: Option<RemoteMark>,
    /// The process that started it. Version 0.1.0 stored none.
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<Process>,
    /// Set if a holder has its pipes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) holder: Option<HolderMark>,
}

/// How to find an agent's holder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HolderMark {
    /// Tells the store that it serves from a copy.
    pub store: String,
    /// Where its host kept its sockets.
    pub folder: String,
    /// Missing until it has been spawned.
    pub process: Option<Process>,
}

/// How to find an agent that runs on another machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RemoteMark {
    /// The host's name for that machine.
    pub machine: String,
    /// The name of a variable that the host must put in the agent's environment there.
    pub mark: String,
}

impl Identity {
    /// For an agent that is about to be spawned. Store it first: its mark finds the process after a
    /// crash at any later point.
    pub fn for_agent(remote_machine: Option<String>) -> Self {
        let remote = remote_machine.map(|machine| RemoteMark { machine, mark: mark::new_name() });
        Self { mark: Some(mark::new_name()), remote, ..Self::unmarked() }
    }

    /// For a process that the host has spawned itself, with no mark.
    pub fn of_process(pid: u32) -> Self {
        Self::unmarked().with_pid(pid)
    }

    /// Reads what [`Identity::to_data`] wrote, in this or an earlier version.
    pub fn from_data(data: &Data) -> Option<Self> {
        let identity: Self = serde_json::from_str(data).ok()?;
        let is_valid = identity.marks().all(mark::is_valid_name);
        is_valid.then_some(identity)
    }

    /// The form in which it is stored.
    pub fn to_data(&self) -> Data {
        serde_json::json!(self).to_string().into()
    }

    /// Whether it comes from [`Identity::for_agent`].
    pub fn is_marked(&self) -> bool {
        self.mark.is_some()
    }

    /// Where the agent runs, if that is another machine.
    pub fn remote(&self) -> Option<&RemoteMark> {
        self.remote.as_ref()
    }

    /// Looks for the process, and signals nothing. One that runs is orphaned, unless it
    /// [has another host](Identity::has_another_host). For a remote agent this finds the transport.
    pub fn probe(&self) -> Found {
        if !self.is_from_here() {
            let boot = system::boot();
            let boots_differ = !self.boot.is_empty() && !boot.is_empty() && self.boot != boot;
            let has_rebooted = boots_differ && self.machine == machine_name();
            return if has_rebooted { Found::Absent } else { Found::Unknown };
        }
        let is_running = match self.process() {
            Some(process) => process.is_running(),
            // Another host may be just about to spawn it.
            None if self.mark.is_none() || self.has_another_host() => return Found::Unknown,
            None => self.family().members().map(|members| !members.is_empty()),
        };
        match is_running {
            Ok(false) => Found::Absent,
            Ok(true) if !self.has_another_host() => Found::Orphaned,
            _ => Found::Unknown,
        }
    }

    /// Whether it runs under a holder on this machine, or the host that started it still runs and is not
    /// the calling process. That is so when the caller has opened a copy of a live store.
    pub fn has_another_host(&self) -> bool {
        if !self.is_from_here() {
            return false;
        }
        let is_running = |agent: Process| agent.is_running().unwrap_or(true);
        if let Some(holder) =
            self.holder_process().filter(|_| self.process().is_some_and(is_running))
        {
            return matches!(holder.entry(), Ok(Some(entry)) if !entry.is_exiting);
        }
        let Some(host) = self.host.clone().or_else(|| self.infer_host()) else { return false };
        // A host that is exiting may have released its store already.
        let is_live = || matches!(host.entry(), Ok(Some(entry)) if !entry.is_exiting);
        host.pid != std::process::id() && is_live()
    }

    /// Whether the calling process belongs to this agent's family.
    pub fn includes_this_process(&self) -> bool {
        // A sandbox may hide the rest of the family, but not the caller's own environment.
        self.has_marked_this_process() || self.family().includes_this_process()
    }

    /// Whether the calling process has inherited this agent's mark. It looks at no other process.
    pub fn has_marked_this_process(&self) -> bool {
        self.marks().any(|mark| env::var_os(mark).is_some())
    }

    /// Whether a holder has its pipes, or had them.
    pub fn is_held(&self) -> bool {
        self.holder.is_some()
    }

    pub(crate) fn holder_process(&self) -> Option<&Process> {
        self.holder.as_ref()?.process.as_ref().filter(|_| self.is_from_here())
    }

    pub(crate) fn short_name(&self) -> Option<&str> {
        self.mark.as_deref().map(mark::short_name)
    }

    pub(crate) fn with_pid(self, pid: u32) -> Self {
        Self { pid: Some(pid), started: Process::find(pid).map(|process| process.started), ..self }
    }

    /// The name and the value of its mark on this machine.
    pub(crate) fn variable(&self) -> Option<(&str, String)> {
        Some((self.mark.as_deref()?, self.host.as_ref().map_or("1".into(), mark::value)))
    }

    pub(crate) fn family(&self) -> Family {
        if !self.is_from_here() {
            return Family::default();
        }
        Family {
            agents: Vec::from_iter(self.process()),
            marks: Vec::from_iter(self.mark.clone()),
            strangers: None,
        }
    }

    fn unmarked() -> Self {
        Self {
            machine: machine_name(),
            boot: system::boot(),
            pid_space: system::pid_space(),
            mark: None,
            pid: None,
            started: None,
            remote: None,
            host: Process::current(),
            holder: None,
        }
    }

    fn marks(&self) -> impl Iterator<Item = &str> {
        self.mark.iter().chain(self.remote.iter().map(|remote| &remote.mark)).map(String::as_str)
    }

    fn process(&self) -> Option<Process> {
        Some(Process { pid: self.pid?, started: self.started.clone()? })
    }

    /// A marked agent got a new pipe as its input. The parent that spawned it holds the other end,
    /// and a parent that adopted it does not.
    fn infer_host(&self) -> Option<Process> {
        let agent = self.process().filter(|_| self.mark.is_some())?.entry().ok()??;
        Process::find(agent.parent).filter(|parent| system::holds_input_of(parent.pid, agent.pid))
    }

    /// Whether its pids mean anything to this process.
    fn is_from_here(&self) -> bool {
        // A machine can be renamed while it runs, so its name counts only without a boot id.
        let is_same_machine = !self.boot.is_empty() || self.machine == machine_name();
        is_same_machine && self.boot == system::boot() && self.pid_space == system::pid_space()
    }
}

/// Ends these agents' families in one shared grace period, and waits for that. It spares those that
/// [have another host](Identity::has_another_host). Only a probe says whether it worked.
pub fn end_together(identities: &[Identity]) {
    end_regardless(&Vec::from_iter(identities.iter().filter(|it| !it.has_another_host()).cloned()));
}

/// As [`end_together`], for a caller who knows that they are its own store's.
pub fn end_regardless(identities: &[Identity]) {
    let mut all = Family::default();
    for identity in identities {
        let family = identity.family();
        all.agents.extend(family.agents);
        all.marks.extend(family.marks);
    }
    all.end();
}
