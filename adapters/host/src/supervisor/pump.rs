//! A session's thread. It gives the driver what happens, does what the driver says, and decides
//! nothing.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant, SystemTime};

use super::activity::Activity;
use super::context::{HostContext, Program};
use super::event::EventKind;
use super::mailboxes::{Inbox, Mailboxes, Message};
use super::process::AgentProcess;
use super::settling::look_for;
use crate::agents::Response;
use crate::agents::driver::{Completion, Context, Driver, Input, Now, Output, StoreFailure};
use crate::command::StartFailed;
use crate::{Action, Answer, By, Command, Data, Error, Found, Request, SessionId};

/// How long a close, an eviction or a host stop waits for what the agent has already written.
const CATCH_UP: Duration = Duration::from_secs(1);
/// An agent is held back while a reader has this much of its events unread.
const MAX_UNREAD_BYTES: usize = 1 << 20;
/// The same while it is being stopped, when its answer lies behind what it wrote before.
const MAX_UNREAD_BYTES_IN_A_STOP: usize = 32 << 20;
/// How often the rules hear that an agent which is held back has not stalled.
const HELD_BACK_HEARTBEAT: Duration = Duration::from_secs(1);
const NOBODY_TO_ASK: &str = "Nobody is there to ask, so this is not allowed.";

/// The pumps of all sessions.
#[derive(Clone)]
pub(super) struct Pumps {
    pub context: Arc<HostContext>,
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

    /// A description can let the session's agent start, and those of its workers.
    pub fn wake_team(&self, leader: &SessionId) {
        let members = self.workers(leader).chain([leader.clone()]);
        members.for_each(|session| self.mailboxes.wake(&session));
    }

    /// Those that have a pump, at any depth.
    pub fn workers(&self, leader: &SessionId) -> impl Iterator<Item = SessionId> + use<> {
        let prefix = format!("{leader}/");
        self.sessions().into_iter().filter(move |session| session.starts_with(&prefix))
    }

    /// Submits a command, and gives the wait for its answer.
    ///
    /// All stops but a person's or an orchestrator's are judged on what the agent has already written.
    /// If a stop cannot be stored, the agent is ended all the same.
    pub fn submit(
        &self,
        request: Request,
    ) -> impl FnOnce() -> Result<Answer, Error> + Send + use<> {
        let (needs_catch_up, reach) = match &request.command {
            Command::Stop(stop) => (stop.by == By::Host, Some(stop.all)),
            Command::Close(_) | Command::Evict(_) | Command::TimeOut(_) => (true, Some(false)),
            _ => (false, None),
        };
        let stopped = request.command.session().cloned().zip(reach);
        if let Some((session, _)) = stopped.as_ref().filter(|_| needs_catch_up) {
            self.catch_up(session);
        }
        let (ticket, pumps) = (self.context.host.submit(request), self.clone());
        move || {
            let result = ticket.wait();
            let is_unstored = result.as_ref().is_err_and(|error| error.reason().is_none());
            if let Some((session, descendants_too)) = stopped.filter(|_| is_unstored) {
                pumps.end_agents(&session, descendants_too);
            }
            result
        }
    }

    /// Waits until the store has all that the session's agent has written so far.
    fn catch_up(&self, session: &SessionId) {
        let (done, caught_up) = sync_channel::<()>(0);
        self.post(session, Message::CatchUp(done));
        // Nothing is ever sent: the pump drops its end.
        let _ = caught_up.recv_timeout(CATCH_UP);
    }

    fn end_agents(&self, session: &SessionId, descendants_too: bool) {
        for running in self.sessions() {
            if running == *session || descendants_too && self.context.is_below(&running, session) {
                self.post(&running, Input::EndAgent);
            }
        }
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
    /// The agent has been interrupted, and still has work.
    is_stopping: bool,
    /// When the next heartbeat is due, while the agent is held back.
    held_back_until: Option<Instant>,
}

impl Pump {
    fn new(context: Arc<HostContext>, inbox: Inbox) -> Self {
        let (driver, began) = (Driver::new(inbox.session.clone()), Instant::now());
        Self {
            context,
            inbox,
            driver,
            process: None,
            began,
            catching_up: Vec::new(),
            is_stopping: false,
            held_back_until: None,
        }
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
        self.context.narrator.catch_up(&self.inbox.session);
        for message in messages {
            match message {
                Message::Input(input) => {
                    self.is_stopping |= matches!(&input, Input::Effect(it) if matches!(it.action, Action::Interrupt { .. }));
                    self.driver.handle(input);
                }
                Message::CatchUp(done) => {
                    self.catching_up.push(done);
                    self.read_what_is_written();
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
        let deadline = deadline.into_iter().chain(self.hold_back()).min();
        let inputs =
            self.process.as_mut().map(|process| process.read(deadline)).unwrap_or_default();
        let wants_frames =
            !inputs.is_empty() && self.context.narrator.wants_frames(&self.inbox.session);
        let has_read = !inputs.is_empty();
        self.report_recording_failure();
        for input in inputs {
            match &input {
                Input::Gone(_) => self.process = None,
                Input::Line { line, .. } if wants_frames => self.tell_frame(true, line),
                _ => {}
            }
            self.driver.handle(input);
        }
        self.drive();
        has_read
    }

    /// Pauses the agent's output while a reader of its events is behind. Says when to come back.
    fn hold_back(&mut self) -> Option<Instant> {
        let (process, Inbox { session, waker, .. }) = (self.process.as_mut()?, &self.inbox);
        self.is_stopping =
            self.is_stopping && self.context.view(session).is_some_and(|view| view.working);
        let is_urgent = self.is_stopping || !self.catching_up.is_empty();
        let limit = if is_urgent { MAX_UNREAD_BYTES_IN_A_STOP } else { MAX_UNREAD_BYTES };
        let is_held_back = self.context.narrator.is_behind(session, limit, waker);
        process.pause(is_held_back);

        let now = Instant::now();
        if self.held_back_until.take_if(|due| !is_held_back || *due <= now).is_some()
            && is_held_back
        {
            self.driver.handle(Input::HeldBack);
        }
        is_held_back.then(|| *self.held_back_until.get_or_insert(now + HELD_BACK_HEARTBEAT))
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
                let (narrator, session) = (&self.context.narrator, &self.inbox.session);
                if unit.iter().any(|request| matches!(request.command, Command::Ask(_))) {
                    narrator.hide_prompts(session, self.context.denies_prompts(session));
                }
                let stored = host.submit_all(unit).wait();
                narrator.catch_up(session);
                return Some(Completion::Stored(stored.map_err(classify)));
            }
            Output::Spawn { program: (agent, identity), launch } => {
                self.context.recheck_description(&self.inbox.session, &agent);
                let (sockets, waker) = (host.socket_folder(), self.inbox.waker.clone());
                let spawned = AgentProcess::spawn(&agent, identity, launch, sockets, waker);
                return Some(Completion::Spawned(spawned.map(|(process, translator)| {
                    (translator, self.process.insert(process).identity())
                })));
            }
            Output::Probe { process, end_first } => {
                return Some(Completion::Probed(self.probe(process.as_ref(), end_first)));
            }
            Output::Write(line) => {
                self.process.as_mut()?.write(&line);
                if self.context.narrator.wants_frames(&self.inbox.session) {
                    self.tell_frame(false, &line);
                }
            }
            Output::ReplyToTool { connection, line } => {
                self.process.as_mut()?.reply_to_tool(connection, &line);
            }
            Output::End => self.process.as_mut()?.end(),
            Output::EndAtRest => self.process.as_mut()?.end_at_rest(),
            Output::Tell(activity) => self.pass_on(Activity::of(activity)),
        }
        None
    }

    fn pass_on(&mut self, activity: Activity) {
        match activity {
            Activity::Prompt(asked) if self.context.denies_prompts(&self.inbox.session) => {
                self.tell(Activity::Notice(format!(
                    "denied {}, since nobody is asked",
                    asked.tool
                )));
                let response = Response::Deny(NOBODY_TO_ASK.into());
                self.driver.handle(Input::Respond { prompt: asked.id, response });
            }
            activity => self.tell(activity),
        }
    }

    fn tell_frame(&self, from_agent: bool, line: &str) {
        let frame = EventKind::Frame { from_agent, line: line.into() };
        self.context.narrator.tell(&self.inbox.session, frame);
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
