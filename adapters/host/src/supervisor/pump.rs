//! A session's thread. It gives the driver what happens, does what the driver says, and decides
//! nothing.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::{Duration, Instant, SystemTime};

use super::activity::Activity;
use super::context::{HostContext, Program};
use super::mailboxes::{Inbox, Mailboxes, Message};
use super::process::AgentProcess;
use super::settling::look_for;
use crate::agents::driver::{Completion, Context, Driver, Input, Now, Output, StoreFailure};
use crate::command::StartFailed;
use crate::{Data, Error, Found, SessionId};

/// How long a close, an eviction or a host stop waits for what the agent has already written.
pub(super) const CATCH_UP: Duration = Duration::from_secs(1);

/// The pumps of all sessions.
#[derive(Clone)]
pub(super) struct Pumps {
    context: Arc<HostContext>,
    mailboxes: Mailboxes,
}

impl Pumps {
    pub fn new(context: Arc<HostContext>) -> Self {
        Self { context, mailboxes: Mailboxes::default() }
    }

    /// Starts the session's pump if it has none.
    pub fn post(&self, session: &SessionId, message: impl Into<Message>) {
        let context = self.context.clone();
        let serve = |inbox| Pump::new(context, inbox).run();
        if let Err(cause) = self.mailboxes.post(session, message.into(), serve) {
            let problem = format!("cannot start a thread for the agent: {cause}");
            drop(self.context.host.submit(StartFailed::new(session).detail(problem.as_str())));
            self.context.tell(session, Activity::Trouble(problem));
        }
    }

    pub fn sessions(&self) -> Vec<SessionId> {
        self.mailboxes.sessions()
    }

    /// Has every agent ended, and starts no more.
    pub fn quit(&self) {
        self.mailboxes.quit();
    }

    /// After [`Pumps::quit`], waits until the agents are gone.
    pub fn join(&self) {
        self.mailboxes.join();
    }
}

struct Pump {
    context: Arc<HostContext>,
    inbox: Inbox,
    driver: Driver<Program>,
    process: Option<AgentProcess>,
    /// The driver's uptime counts from here.
    began: Instant,
    /// Dropped once the store has caught up with the agent.
    catching_up: Vec<SyncSender<()>>,
}

impl Pump {
    fn new(context: Arc<HostContext>, inbox: Inbox) -> Self {
        let (driver, began) = (Driver::new(inbox.session.clone()), Instant::now());
        Self { context, inbox, driver, process: None, began, catching_up: Vec::new() }
    }

    fn run(mut self) {
        let mut was_panicking = false;
        while let Some(messages) = self.inbox.take(self.driver.is_idle()) {
            // The host's own translator, observer and transport are called in here.
            let has_panicked = catch_unwind(AssertUnwindSafe(|| self.go_round(messages))).is_err();
            if has_panicked {
                (self.driver, self.process) = (Driver::new(self.inbox.session.clone()), None);
                if self.inbox.is_quitting() {
                    self.driver.handle(Input::Quit);
                }
                // If reporting a panic panics too, trying again would never end.
                if !was_panicking {
                    self.driver.handle(Input::HostPanicked);
                }
            }
            was_panicking = has_panicked;
        }
    }

    /// Acts on the messages, then waits for output from the agent, a message or a deadline.
    fn go_round(&mut self, messages: Vec<Message>) {
        for message in messages {
            match message {
                Message::Input(input) => self.driver.handle(input),
                Message::CatchUp(done) => {
                    self.read_what_is_written();
                    self.catching_up.push(done);
                }
            }
        }
        // The agent may have opened a turn or exited while the last facts were being stored. The
        // driver must know of that before it hands a message over.
        self.read(Some(Instant::now()));
        if !self.driver.has_unreported_exit() {
            self.catching_up.clear();
        }
        let deadline = self.driver.deadline().and_then(|uptime| self.began.checked_add(uptime));
        if self.process.is_some() {
            self.read(deadline);
        } else if !self.driver.is_idle() {
            self.inbox.waker.wait(deadline);
        }
    }

    /// Bounded, since the agent or a grandchild may write without end.
    fn read_what_is_written(&mut self) {
        let began = Instant::now();
        while began.elapsed() < CATCH_UP && self.read(Some(began)) {}
    }

    /// Gives the driver the agent's next outputs, if any come in time. It gets them together, so
    /// that it delivers no message between the end of one turn and the start of the next.
    fn read(&mut self, deadline: Option<Instant>) -> bool {
        let inputs =
            self.process.as_mut().map(|process| process.read(deadline)).unwrap_or_default();
        let has_read = !inputs.is_empty();
        self.report_recording_failure();
        for input in inputs {
            if matches!(input, Input::Gone(_)) {
                self.process = None;
            }
            self.driver.handle(input);
        }
        self.drive();
        has_read
    }

    /// Does what the driver says, until it has nothing more to say.
    fn drive(&mut self) {
        while let Some(output) = self.driver.poll(self.now(), &*self.context) {
            if let Some(completion) = self.carry_out(output) {
                self.driver.handle(Input::Completed(completion));
            }
        }
        self.report_recording_failure();
    }

    fn carry_out(&mut self, output: Output<Program>) -> Option<Completion> {
        let host = &self.context.host;
        match output {
            Output::Submit(unit) => {
                return Some(Completion::Stored(host.submit_all(unit).wait().map_err(classify)));
            }
            Output::Spawn { program: (agent, identity), launch } => {
                let (sockets, waker) = (host.socket_folder(), self.inbox.waker.clone());
                let spawned = AgentProcess::spawn(&agent, identity, launch, sockets, waker);
                return Some(Completion::Spawned(spawned.map(|(process, translator)| {
                    (translator, self.process.insert(process).identity())
                })));
            }
            Output::Probe { process, end_first } => {
                return Some(Completion::Probed(self.probe(process.as_ref(), end_first)));
            }
            Output::Write(line) => self.process.as_mut()?.write(&line),
            Output::ReplyToTool { connection, line } => {
                self.process.as_mut()?.reply_to_tool(connection, &line);
            }
            Output::End => self.process.as_mut()?.end(),
            Output::EndAtRest => self.process.as_mut()?.end_at_rest(),
            Output::Tell(activity) => self.tell(Activity::of(activity)),
        }
        None
    }

    fn probe(&self, process: Option<&Data>, end_first: bool) -> Found {
        let view = self.context.view(&self.inbox.session);
        let remote = view.and_then(|view| self.context.agent(&view).ok()?.remote);
        look_for(process, remote.as_deref(), end_first)
    }

    fn report_recording_failure(&mut self) {
        if let Some(cause) = self.process.as_mut().and_then(AgentProcess::take_recording_failure) {
            self.tell(Activity::Trouble(format!("the recording ends here: {cause}")));
        }
    }

    fn tell(&self, activity: Activity) {
        self.context.tell(&self.inbox.session, activity);
    }

    fn now(&self) -> Now {
        Now { clock: SystemTime::now().into(), uptime: self.began.elapsed() }
    }
}

fn classify(error: Error) -> StoreFailure {
    match error {
        Error::Refused(refusal) => StoreFailure::Refused(refusal),
        Error::Io { .. } => StoreFailure::Transient(error.to_string()),
        _ => StoreFailure::Fatal(error.to_string()),
    }
}
