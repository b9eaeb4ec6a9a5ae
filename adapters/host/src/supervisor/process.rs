//! One agent process, from its spawn until it is reaped.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::{Duration, Instant, SystemTime};

use rustix::event::PollFd;
use rustix::process::{Pid, WaitId as Waitable, WaitIdOptions, waitid};

use super::family::{ENDING_POLL, Ending, Identity, random};
use super::notes::{Conversation, Note};
use super::pipes::Pipes;
use super::recording::Traffic;
use super::relay::ToolSocket;
use super::role::Role;
use crate::agents::{Launch, Translator};
use crate::{AgentNumber, Host, SendId, Timestamp, View, WaitId};

/// The end of its output usually tells of its exit, but a grandchild can hold the pipe open.
const EXIT_POLL: Duration = Duration::from_millis(250);
/// How long an agent whose output has ended may take to exit.
const EXIT_GRACE: Duration = Duration::from_secs(5);

pub(super) struct Process {
    pub number: AgentNumber,
    pub identity: Identity,
    pub role: Role,
    pub pipes: Pipes,
    pub tool_socket: Option<ToolSocket>,
    pub translator: Box<dyn Translator>,
    pub folder: String,
    pub start_up: StartUp,
    pub open_prompts: BTreeSet<WaitId>,
    /// The number of the session's latest stop before it started.
    pub stops_before: u64,
    pub asked_to_end: bool,
    /// It is being ended so that it opens no turn of its own after a person's Stop.
    pub silenced: bool,
    /// The latest that it was handed, until its turn shows whether it was heard.
    pub briefing: Option<SendId>,
    pub exited_at: Option<Timestamp>,
    output_ended_at: Option<Instant>,
    child: Child,
    ending: Option<Ending>,
}

#[derive(PartialEq)]
pub(super) enum StartUp {
    Since(Instant),
    Ready,
    ConversationLost,
    Unusable(String),
}

impl Process {
    pub fn spawn(
        host: &Host,
        view: &View,
        role: Role,
        number: AgentNumber,
        identity: Identity,
    ) -> io::Result<Self> {
        let folder = role.agent.folder();
        let mut launch = Launch::new(&view.session, number, random());
        launch.folder.clone_from(&folder);
        launch.conversation = Conversation::of(view).map(|it| it.id);
        let mut tool_socket = None;
        if !role.tools().is_empty() {
            let (_, arguments) =
                launch.tools.insert(role.agent.tool_relay.clone().unwrap_or_default());
            if role.agent.tool_relay.is_some() {
                let socket = tool_socket.insert(ToolSocket::bind(host.socket_folder())?);
                arguments.push(socket.path.to_string_lossy().into());
            }
        }
        let translator = (role.agent.translator)(launch);

        let mut child = role.agent.command(&*translator, &identity).spawn()?;
        let pipes = Pipes::take_from(&mut child).inspect_err(|_| {
            let _ = child.kill().and_then(|()| child.wait());
        })?;
        Ok(Self {
            number,
            identity: identity.with_pid(child.id()),
            role,
            pipes,
            tool_socket,
            translator,
            folder,
            start_up: StartUp::Since(Instant::now()),
            open_prompts: BTreeSet::new(),
            stops_before: view.stops.last().map_or(0, |stop| stop.number),
            asked_to_end: false,
            silenced: false,
            briefing: None,
            exited_at: None,
            output_ended_at: None,
            child,
            ending: None,
        })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn takes_message(&self) -> bool {
        self.start_up == StartUp::Ready && !self.is_ending() && self.translator.takes_message()
    }

    pub fn is_ending(&self) -> bool {
        self.ending.is_some()
    }

    pub fn end(&mut self) {
        self.asked_to_end |= self.exited_at.is_none();
        self.begin_ending();
    }

    /// Ends an agent that will never take a message.
    pub fn give_up(&mut self, why: StartUp) {
        self.start_up = why;
        self.begin_ending();
    }

    fn begin_ending(&mut self) {
        self.ending.get_or_insert_with(|| Ending::begin(self.identity.clone()));
    }

    /// What its keeper polls for.
    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        self.pipes.interests().chain(self.tool_socket.iter().flat_map(ToolSocket::interests))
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
            self.begin_ending();
        }
        let limit = self.role.agent.start_timeout;
        if matches!(self.start_up, StartUp::Since(it) if it.elapsed() > limit) && !self.is_ending()
        {
            let protocol = &self.role.agent.protocol;
            let problem =
                format!("the agent did not answer in {limit:?}; does it speak {protocol}?");
            self.give_up(StartUp::Unusable(problem));
        }
        if self.pipes.output_has_ended()
            && self.output_ended_at.get_or_insert_with(Instant::now).elapsed() > EXIT_GRACE
            && !self.is_ending()
        {
            self.give_up(StartUp::Unusable("the agent closed its output".into()));
        }
        let Some(ending) = &mut self.ending else { return false };
        if ending.grace_is_over() && self.exited_at.is_none() {
            // Even if the system's list of processes cannot be read.
            let _ = self.child.kill();
        }
        ending.advance() && self.exited_at.is_some()
    }

    /// Reaps it, and says how it ended: in words, and for a recording.
    pub fn reap(&mut self) -> (String, Traffic<'static>) {
        match self.child.wait() {
            Ok(it) => (it.to_string(), Traffic::Exit { code: it.code(), signal: it.signal() }),
            Err(error) => (error.to_string(), Traffic::Exit { code: None, signal: None }),
        }
    }
}

impl Drop for Process {
    /// Only a panic in the host's own code drops a process that still runs.
    fn drop(&mut self) {
        if self.exited_at.is_none() {
            self.identity.end();
        }
        let _ = self.child.try_wait();
    }
}
