//! A running agent: its link, in the driver's terms, and the recording of its traffic.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use lastword_process::{EndCause, Exit, Identity, Link, Output, Received, ToolSocket, Waker};

use super::agent::Agent;
use super::recording::{Recording, Traffic};
use crate::Data;
use crate::agents::driver::{self, Input};
use crate::agents::{Launch, Translator};

pub(super) struct AgentProcess {
    link: Link,
    recording: Option<Arc<Recording>>,
    recording_failure: Option<io::Error>,
}

impl AgentProcess {
    /// Returns it with its translator, or says why it cannot be started.
    pub fn spawn(
        agent: &Agent,
        identity: Identity,
        mut launch: Launch,
        socket_folder: &Path,
        waker: Waker,
    ) -> Result<(Self, Box<dyn Translator>), String> {
        let cannot_start = |cause: io::Error| format!("cannot start {}: {cause}", agent.describe());
        let mut tool_socket = None;
        if let (Some(tools), Some((relay, leading))) = (&mut launch.tools, &agent.tool_relay) {
            let socket = tool_socket.insert(ToolSocket::bind(socket_folder).map_err(cannot_start)?);
            let path = socket.path().to_string_lossy().into();
            *tools = (relay.clone(), leading.iter().cloned().chain([path]).collect());
        }
        let translator = agent.translator(launch);
        let command = agent.command(&*translator, &identity);
        let link = Link::spawn(command, identity, tool_socket, waker).map_err(cannot_start)?;
        Ok((Self { link, recording: agent.recording.clone(), recording_failure: None }, translator))
    }

    /// What is stored to find it again.
    pub fn identity(&self) -> Data {
        self.link.identity().to_data()
    }

    pub fn write(&mut self, line: &str) {
        self.link.write(line);
        self.record(Traffic::ToAgent(line));
    }

    pub fn reply_to_tool(&mut self, connection: u64, line: &str) {
        self.link.reply_to_tool(connection, line);
    }

    pub fn pause(&mut self, is_paused: bool) {
        self.link.pause(is_paused);
    }

    pub fn end(&mut self) {
        self.link.end();
    }

    pub fn end_at_rest(&mut self) {
        self.link.end_at_rest();
    }

    /// Its next outputs, all that came together. There are none at the deadline or on a wake.
    pub fn read(&mut self, deadline: Option<Instant>) -> Vec<Input> {
        let mut inputs = Vec::new();
        let mut next = self.link.next(deadline);
        while let Some(received) = next {
            inputs.push(self.take_in(received));
            next = self.link.next_buffered();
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
            Output::Ending(cause) => {
                let cause = match cause {
                    EndCause::Asked => driver::EndCause::Asked,
                    EndCause::Exited => driver::EndCause::Exited,
                    EndCause::OutputClosed => driver::EndCause::OutputClosed,
                };
                Input::Ending { cause, at }
            }
            Output::Gone(Exit { code, signal, status, last_errors, was_killed }) => {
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
