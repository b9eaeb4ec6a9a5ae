//! The threads of all sessions, and the calls that have to reach them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel, sync_channel};
use std::thread;
use std::time::{Duration, SystemTime};

use super::activity::Activity;
use super::context::HostContext;
use super::mailboxes::{Attach, Mailboxes, Message};
use super::pump::{CATCH_UP, Pump};
use super::unstored::{end_unrecorded, leave_stop};
use crate::agents::driver::Input;
use crate::command::{StartFailed, Stop};
use crate::{Answer, By, Command, Error, Found, Request, SessionId, TurnId, View};

/// A database that has not stored a Stop or a quit in this time is taken to be down.
const OUTAGE: Duration = Duration::from_millis(800);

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
    /// If a stop cannot be stored, the agent is ended all the same, and the stop is tried again.
    pub fn submit(
        &self,
        mut request: Request,
    ) -> impl FnOnce() -> Result<Answer, Error> + Send + use<> {
        let (needs_catch_up, reach) = match &request.command {
            Command::Stop(stop) => (stop.by == By::Host, Some(stop.all)),
            Command::Close(_) | Command::Evict(_) | Command::TimeOut(_) => (true, Some(false)),
            _ => (false, None),
        };
        let stopped = request.command.session().cloned().zip(reach);
        let stop = reach.map(|_| request.command.clone());
        if let Some((session, _)) = stopped.as_ref().filter(|_| needs_catch_up) {
            self.catch_up(session);
        }
        let (host, now) = (&self.context.host, SystemTime::now().into());
        let urgent = self.is_urgent(&request).then(|| request.command.clone());
        let is_watched = urgent.is_some() && host.location().folder().is_none();
        // Dated now, since the agent may be ended long before a database answers (T4).
        request.at = request.at.or(is_watched.then_some(now));
        let (ticket, pumps) = (host.submit(request), self.clone());
        // The caller may first wait for earlier commands, which a database that is down holds up too.
        run_at_once_if(is_watched, move || {
            let leave = |command| leave_stop(pumps.context.host.location(), command, now);
            let overdue = urgent.as_ref().filter(|_| is_watched && !ticket.is_ready_within(OUTAGE));
            let left = overdue.and_then(leave);
            overdue.into_iter().for_each(|command| pumps.end_agents_at_once(command));
            let result = ticket.wait();
            let is_unstored = result.as_ref().is_err_and(|error| error.reason().is_none());
            match is_unstored {
                true => drop(urgent.as_ref().and_then(leave)),
                false => drop(left.map(std::fs::remove_file)),
            }
            if let Some(((session, descendants_too), stop)) =
                stopped.zip(stop).filter(|_| is_unstored)
            {
                pumps.post(&session, Input::UnstoredStop(stop.into()));
                let workers = pumps.sessions().into_iter().filter(|_| descendants_too);
                for worker in workers.filter(|running| pumps.context.is_below(running, &session)) {
                    pumps.post(&worker, Input::EndAgent);
                }
            }
            result
        })
    }

    /// Whether it is a quit, or a person's stop that the rules would act on.
    fn is_urgent(&self, Request { command, key, .. }: &Request) -> bool {
        let host = &self.context.host;
        let state = command.session().and_then(|session| host.state(session));
        let is_repeat =
            state.zip(key.as_ref()).is_some_and(|(state, key)| state.remembers_key(key));
        let is_running = |session: &SessionId, turn: &TurnId| {
            host.view(session).is_ok_and(|view| {
                view.working && view.turns.last().is_some_and(|it| it.turn == *turn)
            })
        };
        !is_repeat
            && match command {
                Command::Stop(Stop { by: By::Person, session, turn, .. }) => {
                    turn.as_ref().is_none_or(|turn| is_running(session, turn))
                }
                other => matches!(other, Command::Close(_) | Command::Quit(_)),
            }
    }

    /// Their pumps may be waiting for the database too, so this goes round them.
    fn end_agents_at_once(&self, command: &Command) {
        let is_reached = |running: &SessionId| match (command, command.session()) {
            (Command::Stop(Stop { all: false, .. }) | Command::Close(_), named) => {
                named == Some(running)
            }
            (_, Some(named)) => named == running || self.context.is_below(running, named),
            (_, None) => true,
        };
        let host = &self.context.host;
        let views = self.sessions().into_iter().filter(is_reached).flat_map(|it| host.view(&it));
        // A Stop leaves an agent that is at rest alone.
        let is_meant = |view: &View| view.busy || !matches!(command, Command::Stop(_));
        let views = Vec::from_iter(views.filter(is_meant));
        let remote = views.iter().find_map(|view| self.context.agent(view).ok()?.remote);
        end_unrecorded(
            (host.location(), host.socket_folder()),
            &Vec::from_iter(&views),
            remote.as_deref(),
        );
    }

    /// Waits until the store has all that the session's agent has written so far.
    fn catch_up(&self, session: &SessionId) {
        let (done, caught_up) = sync_channel::<()>(0);
        self.post(session, Message::CatchUp(done));
        // Nothing is ever sent: the pump drops its end.
        let _ = caught_up.recv_timeout(CATCH_UP);
    }

    /// Has these sessions' pumps take up their agents' holders, and store what those have kept.
    /// `is_own` says which of them this host is going to run.
    pub fn attach(
        &self,
        sessions: Vec<SessionId>,
        is_own: impl Fn(&SessionId) -> bool,
    ) -> Attached {
        let (mut answers, mut waiting) = (Vec::new(), Vec::new());
        for session in sessions {
            let ((found, answer), (go_on, settled)) = (channel(), channel());
            self.post(
                &session,
                Message::Attach(Attach { is_own: is_own(&session), found, settled }),
            );
            answers.push((session, answer));
            waiting.push(go_on);
        }
        let found = answers
            .into_iter()
            .filter_map(|(session, answer)| Some((session, answer.recv().ok()?)));
        Attached { found: found.collect(), _waiting: waiting }
    }

    /// Has these sessions' agents ended, all at once, and waits until that is stored.
    pub fn end_and_wait(&self, sessions: impl Iterator<Item = SessionId>) {
        let (done, all_done) = channel::<()>();
        for session in sessions {
            self.post(&session, Input::EndAgent);
            self.post(&session, Message::AwaitEnd(done.clone()));
        }
        drop(done);
        // Nothing is ever sent: each pump drops its end.
        let _ = all_done.recv();
    }

    /// Has every agent ended, and starts no more.
    pub fn quit(&self) {
        self.mailboxes.close(|| Input::Quit.into());
    }

    /// As [`Pumps::quit`], but an agent that has a holder is left to it.
    pub fn leave(&self) {
        self.mailboxes.close(|| Message::Leave);
    }

    /// After [`Pumps::quit`], waits until the agents are gone.
    pub fn join(&self) {
        self.mailboxes.join();
    }
}

/// Gives the wait for the work's result. The work begins now, on a thread of its own, or else in that wait.
fn run_at_once_if<W: FnOnce() -> Result<Answer, Error> + Send + 'static>(
    is_wanted: bool,
    work: W,
) -> impl FnOnce() -> Result<Answer, Error> + Send {
    let (give, given) = channel::<W>();
    let start = || {
        thread::Builder::new()
            .name("lastword-stop".into())
            .spawn(move || given.recv().map(|work| work()))
    };
    let begun = match is_wanted.then(start).and_then(Result::ok) {
        Some(thread) => give.send(work).map(|()| thread).map_err(|unsent| unsent.0),
        None => Err(work),
    };
    move || match begun {
        Ok(thread) => thread.join().ok().and_then(Result::ok).unwrap_or(Err(Error::Closed)),
        Err(work) => work(),
    }
}

/// What holders have said of their agents. The pumps do nothing more until this is dropped, so that
/// what they found is still true when it is stored.
pub(super) struct Attached {
    pub found: HashMap<SessionId, Found>,
    _waiting: Vec<Sender<()>>,
}
