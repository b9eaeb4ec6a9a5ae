//! What goes into a driver, what comes out, and what it reads.

use std::sync::Arc;
use std::time::Duration;

use lastword_core::command::ConfigureAgent;
use lastword_core::{
    Answer, Command, Data, Effect, Found, Labels, Refusal, Request, Session, Timestamp, View,
    WaitId,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::update::Update;
use crate::{Launch, Prompt, Response, Translator};

/// The time, by two clocks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// Dates the facts. It can step.
    pub clock: Timestamp,
    /// Measures the driver's own delays, from any fixed moment. It never steps.
    pub uptime: Duration,
}

/// Something that has happened.
#[derive(Debug)]
pub enum Input {
    /// The rules have listed this.
    Effect(Effect),
    /// The agent wrote a line.
    Line { line: String, at: Timestamp },
    /// The same, for a line that has been parsed already.
    Frames { frames: super::Frames, at: Timestamp },
    /// Someone else wrote this frame to an agent that is only observed.
    Overheard(Value),
    /// The agent wrote a line to its tool socket.
    ToolMessage { connection: u64, line: String },
    /// The agent is about to be signalled. The lines after this may be mere answers to that.
    Ending { cause: EndCause, at: Timestamp },
    /// The agent and all that it started are gone, and its last line has been given.
    Gone(Exit),
    /// The agent's host died, and its holder closed its input. As with [`Input::Ending`], the lines
    /// after this may be mere answers to that.
    InputClosed,
    /// One of the link's inputs, which came at this time, before this host was there.
    Missed { at: Timestamp, input: Box<Input> },
    /// A person has answered a prompt.
    Respond { prompt: WaitId, response: Response },
    /// The agent's output waits for the host's own reader, so its silence is not the agent's.
    HeldBack,
    /// The host wants a new agent in place of a lost one.
    Replace,
    /// The host wants the agent ended, whatever the store says.
    EndAgent,
    /// As [`Input::EndAgent`], for a stop that the store could not take. It is stored before the
    /// agent's death, which would otherwise pass for a crash and be carried on.
    UnstoredStop(Box<Command>),
    /// As [`Input::EndAgent`], and no agent is started afterwards.
    Quit,
    /// The host's own code panicked, and its agent was dropped. Give this to a new driver.
    HostPanicked,
    /// The latest request has been carried out.
    Completed(Completion),
}

impl Input {
    /// Whether it is one of the numbered items that a link gives.
    pub(super) fn is_from_link(&self) -> bool {
        use Input::*;
        matches!(
            self,
            Line { .. }
                | Frames { .. }
                | ToolMessage { .. }
                | InputClosed
                | Ending { .. }
                | Gone(_)
        )
    }
}

/// Something to do. The first three are requests: each is answered with a [`Completion`].
#[derive(Debug)]
pub enum Output<Program> {
    /// Store these as one unit.
    Submit(Vec<Request>),
    /// Make a translator, and start the agent. If the launch has tools, fill in how they are reached.
    Spawn { program: Program, launch: Launch },
    /// Look for an agent to which there is no link, perhaps after trying to end it.
    Probe { process: Option<Data>, end_first: bool },
    /// Write a line to the agent.
    Write(String),
    /// Answer a message from its tool socket. A notification's answer has no line.
    ReplyToTool { connection: u64, line: Option<String> },
    /// End the agent. [`Input::Ending`] and [`Input::Gone`] follow.
    End,
    /// As [`Output::End`], for an agent at rest: it gets longer to run its exit hooks.
    EndAtRest,
    /// Tell the host.
    Tell(Activity),
}

/// What came of a request.
#[derive(Debug)]
pub enum Completion {
    Stored(Stored),
    /// The translator and the agent's `process`, or why it could not be started.
    Spawned(Result<(Box<dyn Translator>, Data), String>),
    Probed(Found),
}

/// What came of a unit of commands.
pub type Stored = Result<Vec<Answer>, StoreFailure>;

/// Why a unit of commands was not stored.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreFailure {
    #[error(transparent)]
    Refused(Refusal),
    /// The same commands may be stored later, as when the disk is full.
    #[error("{0}")]
    Transient(String),
    /// The store takes no more commands.
    #[error("{0}")]
    Fatal(String),
}

/// Why an agent's end began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EndCause {
    /// [`Output::End`] asked for it.
    Asked,
    /// Its own process had exited.
    Exited,
    /// It closed its output, and did not exit.
    OutputClosed,
    /// Its holder ended it, since a stop was outstanding and there was no host.
    StopWithoutHost,
    /// Its holder ended it, since no host came in time.
    NoHost,
    /// Its holder died, or was told to end.
    HolderEnded,
}

/// How an agent's process ended.
#[derive(Clone, Debug, Default)]
pub struct Exit {
    /// In words, such as `exit status: 1`.
    pub status: String,
    /// The end of what it wrote to its standard error.
    pub last_errors: String,
    /// It was still running when its time to exit was over.
    pub was_killed: bool,
}

/// What the host should know, and no view shows.
#[derive(Clone, Debug, PartialEq)]
pub enum Activity {
    Text(String),
    Active(bool),
    Prompt(Prompt),
    PromptWithdrawn(WaitId),
    /// The effect `wake`, for an orchestrator that leads no team.
    Wake,
    Trouble(String),
    Notice(String),
    Update(Update),
}

/// What a driver reads. None of it blocks.
pub trait Context<Program> {
    /// A session, as far as it is durable.
    fn session(&self, id: &str) -> Option<Arc<Session>>;

    /// The wording of views.
    fn labels(&self) -> &Labels;

    /// The workers that this session started through its tools, and theirs.
    fn workers(&self, orchestrator: &str) -> Vec<View>;

    /// How to start this session's next agent, or why none can be.
    fn plan(&self, view: &View) -> Result<Plan<Program>, String>;

    /// Whether the host has said how to start it. Until then its messages wait.
    fn is_described(&self, _view: &View) -> bool {
        true
    }

    /// The session's place in a team, if it has one.
    fn seat(&self, view: &View) -> Option<Seat>;

    /// New random bits, for ids.
    fn random(&self) -> u128;

    /// A session's view.
    fn view(&self, id: &str) -> Option<View> {
        Some(self.session(id)?.view(self.labels()))
    }
}

/// How to start one agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan<Program> {
    /// Comes back in [`Output::Spawn`].
    pub program: Program,
    /// What is stored of it.
    pub config: ConfigureAgent,
    /// Identifies the process before it exists, so that a crash at any later point can find it.
    pub process: Data,
    /// How long it may take to start up.
    pub start_timeout: Duration,
    /// It runs on another machine, so the exit of the local process proves nothing.
    pub is_remote: bool,
    /// It reaches tools only through a program that it starts, and not over its own pipes.
    pub needs_tool_relay: bool,
    /// A holder keeps its pipes, and the driver's checkpoints, for the next host.
    pub is_held: bool,
}

impl<Program> Plan<Program> {
    pub(super) fn split(self) -> (Program, Plan<()>) {
        let Self { program, config, process, start_timeout, .. } = self;
        let Self { is_remote, needs_tool_relay, is_held, .. } = self;
        (
            program,
            Plan {
                program: (),
                config,
                process,
                start_timeout,
                is_remote,
                needs_tool_relay,
                is_held,
            },
        )
    }
}

/// A session's place in a team.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seat {
    /// The names of the agents that workers can be. The first is the default.
    pub agents: Vec<String>,
    /// The cap on the whole team.
    pub max_workers: u64,
    /// It is not on the lowest level, and so may start workers of its own.
    pub may_lead: bool,
}
