//! One agent process, from its spawn until it is reaped.

use std::collections::BTreeSet;
use std::io;
use std::process::{Child, Command};
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, WaitId as Waitable, WaitIdOptions, waitid};

use super::family::{ENDING_POLL, Ending, Identity, random};
use super::pipes::Pipes;
use crate::agents::Claude;
use crate::{AgentNumber, Timestamp, View, WaitId};

/// The end of its output usually tells of its exit, but a grandchild can hold the pipe open.
const EXIT_POLL: Duration = Duration::from_millis(250);

pub(super) struct Process {
    pub number: AgentNumber,
    pub identity: Identity,
    pub pipes: Pipes,
    pub translator: Claude,
    pub folder: String,
    pub ready: bool,
    pub lost_conversation: bool,
    pub open_prompts: BTreeSet<WaitId>,
    /// The number of the session's latest stop before it started.
    pub stops_before: u64,
    pub asked_to_end: bool,
    pub exited_at: Option<Timestamp>,
    child: Child,
    ending: Option<Ending>,
}

impl Process {
    pub fn spawn(
        mut command: Command,
        view: &View,
        number: AgentNumber,
        identity: Identity,
        folder: String,
    ) -> io::Result<Self> {
        let mut child = command.envs(identity.mark.iter().map(|mark| (mark, "1"))).spawn()?;
        let pipes = Pipes::take_from(&mut child).inspect_err(|_| {
            let _ = child.kill().and_then(|()| child.wait());
        })?;
        Ok(Self {
            number,
            identity: identity.with_pid(child.id()),
            pipes,
            translator: Claude::new(&view.session, number, random()),
            folder,
            ready: false,
            lost_conversation: false,
            open_prompts: BTreeSet::new(),
            stops_before: view.stops.last().map_or(0, |stop| stop.number),
            asked_to_end: false,
            exited_at: None,
            child,
            ending: None,
        })
    }

    pub fn is_ending(&self) -> bool {
        self.ending.is_some()
    }

    pub fn end(&mut self) {
        self.asked_to_end |= self.exited_at.is_none();
        self.ending.get_or_insert_with(|| Ending::begin(self.identity.clone()));
    }

    /// How long its keeper may sleep.
    pub fn poll_interval(&self) -> Duration {
        if self.is_ending() || self.pipes.output_has_ended() { ENDING_POLL } else { EXIT_POLL }
    }

    /// Notices its exit, and moves its end along. Says whether it and its family are gone.
    pub fn advance(&mut self) -> bool {
        // It is not reaped yet, so that its pid, and with it its group, cannot be reused.
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        if self.exited_at.is_none()
            && !matches!(waitid(Waitable::Pid(Pid::from_child(&self.child)), peek), Ok(None))
        {
            self.exited_at = Some(SystemTime::now().into());
            self.end();
        }
        let Some(ending) = &mut self.ending else { return false };
        if ending.grace_is_over() && self.exited_at.is_none() {
            // Even if the system's list of processes cannot be read.
            let _ = self.child.kill();
        }
        ending.advance() && self.exited_at.is_some()
    }

    /// Reaps it, and says how it ended, with the end of its error output.
    pub fn reap(&mut self) -> String {
        let status = self.child.wait().map_or_else(|error| error.to_string(), |it| it.to_string());
        match self.pipes.last_errors() {
            errors if errors.is_empty() => format!("({status})"),
            errors => format!("({status}): {errors}"),
        }
    }
}

impl Drop for Process {
    /// Only a panic in the host's observer drops a process that still runs.
    fn drop(&mut self) {
        if self.exited_at.is_none() {
            self.identity.end();
        }
    }
}
