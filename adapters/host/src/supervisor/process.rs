//! A running agent: its link, in the driver's terms, and the recording of its traffic.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use lastword_process::holder::{Action, HeldLink, Spawn};
use lastword_process::{EndCause, Exit, Identity, Link, Output, Received, ToolSocket, Waker};

use super::agent::Agent;
use super::context::HostContext;
use super::holder::patience;
use super::recording::{Recording, Traffic};
use crate::Data;
use crate::agents::driver::{self, Input};
use crate::agents::{Launch, Translator};

pub(super) struct AgentProcess {
    link: AnyLink,
    is_gone: bool,
    recording: Option<Arc<Recording>>,
    recording_failure: Option<io::Error>,
}

enum AnyLink {
    Direct(Box<Link>),
    Held(Box<Held>),
}

pub(super) struct Held {
    pub link: HeldLink,
    /// They go with the next commit.
    pub actions: Vec<Action>,
    /// That of the agent as it was started.
    pub fingerprint: u32,
    /// The outputs up to this number came before this host.
    pub missed: u64,
}

impl AgentProcess {
    /// Returns it with its translator, or says why it cannot be started.
    pub fn spawn(
        agent: &Agent,
        identity: Identity,
        mut launch: Launch,
        context: &HostContext,
        waker: Waker,
    ) -> Result<(Self, Box<dyn Translator>), String> {
        let cannot_start = |cause: io::Error| format!("cannot start {}: {cause}", agent.describe());
        let (mut tool_socket, mut has_tools) = (None, false);
        if let (Some(tools), Some((relay, leading))) = (&mut launch.tools, &agent.tool_relay) {
            let path = match context.home.tool_socket(&identity).filter(|_| identity.is_held()) {
                Some(holders) => holders,
                None => {
                    let socket =
                        ToolSocket::bind(context.host.socket_folder()).map_err(cannot_start)?;
                    tool_socket.insert(socket).path().to_owned()
                }
            };
            let path = path.to_string_lossy().into();
            *tools = (relay.clone(), leading.iter().cloned().chain([path]).collect());
            has_tools = true;
        }
        let translator = agent.translator(launch);
        let command = agent.command(&*translator, &identity);
        let link = match agent.holder() {
            None => Link::spawn(command, identity, tool_socket, waker)
                .map(Box::new)
                .map(AnyLink::Direct),
            Some(holder) => {
                let spawn = Spawn {
                    holder: holder.command(),
                    agent: command,
                    remote_end: agent.remote_end(&identity),
                    identity,
                    has_tools,
                    keeps_alive: holder.keep_alive.is_some(),
                    patience: patience(holder.keep_alive),
                };
                HeldLink::spawn(spawn, &context.home, waker)
                    .map(|link| AnyLink::held(link, agent.fingerprint(), 0))
            }
        };
        Ok((Self::new(link.map_err(cannot_start)?, agent.recording.clone()), translator))
    }

    /// One that an earlier host started. A recording of it would lack its beginning.
    pub fn adopted(link: HeldLink, fingerprint: u32, missed: u64) -> Self {
        Self::new(AnyLink::held(link, fingerprint, missed), None)
    }

    fn new(link: AnyLink, recording: Option<Arc<Recording>>) -> Self {
        Self { link, is_gone: false, recording, recording_failure: None }
    }

    /// What is stored to find it again.
    pub fn identity(&self) -> Data {
        self.own_identity().to_data()
    }

    pub fn own_identity(&self) -> &Identity {
        match &self.link {
            AnyLink::Direct(link) => link.identity(),
            AnyLink::Held(held) => held.link.identity(),
        }
    }

    /// Whether its last output has been read.
    pub fn is_gone(&self) -> bool {
        self.is_gone
    }

    pub fn held(&mut self) -> Option<&mut Held> {
        match &mut self.link {
            AnyLink::Direct(_) => None,
            AnyLink::Held(held) => Some(held),
        }
    }

    /// An agent with a holder lives on. Any other is ended.
    pub fn leave(self) {
        if let AnyLink::Held(held) = self.link {
            held.link.leave();
        }
    }

    pub fn act(&mut self, action: Action) {
        if let Action::Write(line) = &action {
            self.record(Traffic::ToAgent(line));
        }
        match &mut self.link {
            AnyLink::Direct(link) => action.apply_to(link),
            AnyLink::Held(held) => held.actions.push(action),
        }
    }

    pub fn pause(&mut self, is_paused: bool) {
        match &mut self.link {
            AnyLink::Direct(link) => link.pause(is_paused),
            AnyLink::Held(held) => held.link.pause(is_paused),
        }
    }

    /// Its next outputs, all that came together. There are none at the deadline or on a wake.
    pub fn read(&mut self, deadline: Option<Instant>) -> Vec<Input> {
        let mut inputs = Vec::new();
        let mut next = match &mut self.link {
            AnyLink::Direct(link) => link.next(deadline),
            AnyLink::Held(held) => held.link.next(deadline),
        };
        while let Some(received) = next {
            let (number, at) = (received.number, received.at);
            let input = self.take_in(received);
            let is_missed = self.held().is_some_and(|held| number <= held.missed);
            inputs.push(if is_missed { Input::Missed { at, input: input.into() } } else { input });
            next = match &mut self.link {
                AnyLink::Direct(link) => link.next_buffered(),
                AnyLink::Held(held) => held.link.next_buffered(),
            };
        }
        inputs
    }

    fn take_in(&mut self, Received { at, output, .. }: Received) -> Input {
        match output {
            Output::Line(line) => {
                self.record(Traffic::FromAgent(&line));
                Input::Line { line, at }
            }
            Output::ToolMessage { connection, line } => Input::ToolMessage { connection, line },
            Output::InputClosed => Input::InputClosed,
            Output::Ending(cause) => {
                let cause = match cause {
                    EndCause::Asked => driver::EndCause::Asked,
                    EndCause::Exited => driver::EndCause::Exited,
                    EndCause::OutputClosed => driver::EndCause::OutputClosed,
                    EndCause::StopWithoutHost => driver::EndCause::StopWithoutHost,
                    EndCause::NoHost => driver::EndCause::NoHost,
                    EndCause::HolderEnded => driver::EndCause::HolderEnded,
                };
                Input::Ending { cause, at }
            }
            Output::Gone(Exit { code, signal, status, last_errors, was_killed }) => {
                self.is_gone = true;
                self.record(Traffic::Exit { code, signal });
                Input::Gone(driver::Exit { status, last_errors, was_killed })
            }
        }
    }

    pub fn take_recording_failure(&mut self) -> Option<io::Error> {
        self.recording_failure.take()
    }

    fn record(&mut self, traffic: Traffic) {
        if let Some(Err(cause)) = self.recording.as_ref().map(|recording| recording.add(traffic)) {
            self.recording_failure = Some(cause);
        }
    }
}

impl AnyLink {
    fn held(link: HeldLink, fingerprint: u32, missed: u64) -> Self {
        Self::Held(Held { link, actions: Vec::new(), fingerprint, missed }.into())
    }
}
