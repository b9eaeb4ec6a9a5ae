//! Runs agent processes for a host. It only carries out effects and reports facts.
//!
//! ```no_run
//! use lastword::supervisor::{Activity, Agent, Supervisor};
//! use lastword::{By, Host};
//!
//! let host = Host::open("state")?;
//! let supervisor = Supervisor::start(&host, |_view| Agent::claude(), |_session, activity| {
//!     if let Activity::Text(words) = activity {
//!         print!("{words}");
//!     }
//! })?;
//! host.session("chat")?.send("m1", By::Person, "Fix the build.")?;
//! # supervisor.quit()?;
//! # Ok::<(), lastword::Error>(())
//! ```

mod agent;
mod family;
mod keeper;
mod lines;
mod mailboxes;
mod notes;
mod pipes;
mod process;
mod recorder;
mod recording;
mod relay;
mod remote;
mod role;
mod settling;
mod sockets;
mod table;
mod team;

use std::fmt;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use lastword_store::Watch;
use parking_lot::Mutex;

use crate::agents::{Prompt, Response};
use crate::command::{Close, Evict, Quit, Stop};
use crate::*;
pub use agent::Agent;
use mailboxes::{Mailboxes, Order};
pub use remote::Remote;
pub use settling::{end_orphans, identify, probe_local, relaunch, settle, settle_remote};
pub use sockets::{is_from_an_agent, relay_tools};
pub use team::Team;

/// How long a close, an eviction or a host stop waits for what the agent has already written.
const CATCH_UP: Duration = Duration::from_secs(1);

/// What a supervised session wants its host to know.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Activity {
    /// The agent said this. Pieces join up without separators.
    Text(String),
    /// Whether the agent has more to do. While it has, another turn may follow the one that ended.
    Active(bool),
    /// The agent waits for [`Supervisor::respond`]. Nothing is granted without it.
    Prompt(Prompt),
    /// This prompt needs no response any more.
    PromptWithdrawn(WaitId),
    /// The effect `wake`: this orchestrator's digest has unread entries. One that leads a [`Team`]
    /// is sent them instead.
    Wake,
    /// Something went wrong that no view shows, such as the last words of an agent that crashed.
    Trouble(String),
}

/// Starts, feeds, interrupts and ends the agents of one [`Host`], with a thread for each process.
///
/// Send messages through the host as usual. Dropping the supervisor is [`Supervisor::quit`].
///
/// ```
/// use lastword::supervisor::{Activity, Agent, Supervisor};
/// use lastword::{By, Host};
///
/// # let folder = tempfile::tempdir()?;
/// let host = Host::open(&folder)?;
/// let agent = Agent::claude().program("/no/such/claude", &[] as &[&str]);
/// let supervisor = Supervisor::start(&host, move |_view| agent.clone(), |session, activity| {
///     if let Activity::Text(words) = activity {
///         println!("{session}: {words}");
///     }
/// })?;
/// let mut changes = host.subscribe();
/// host.session("chat")?.send("m1", By::Person, "Fix the build.")?;
/// changes.find(|it| it.view.as_ref().is_some_and(|view| view.hold.is_some())); // It cannot start.
/// supervisor.quit()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Supervisor {
    shared: Arc<Shared>,
    /// Taken by the first quit, which the others then wait for.
    dispatcher: Mutex<Option<(Arc<Watch>, JoinHandle<()>)>>,
}

type AgentFor = dyn Fn(&View) -> Agent + Send + Sync;
type Observer = dyn Fn(&SessionId, Activity) + Send + Sync;

struct Shared {
    host: Host,
    agent_for: Box<AgentFor>,
    observer: Box<Observer>,
    mailboxes: Mailboxes,
    /// Held while a stop is stored, and from checking an orchestrator's order until it is stored.
    /// So no order overtakes a stop or the cap on workers.
    ordering: Mutex<()>,
}

impl Shared {
    /// The session, its orchestrator, and so on upwards.
    fn lineage(&self, session: &SessionId) -> impl Iterator<Item = SessionId> {
        let parent = |id: &SessionId| self.host.view(id).ok()?.parent;
        // In a salvaged store, parents can form a ring.
        std::iter::successors(Some(session.clone()), parent).take(limits::MAX_DEPTH + 1)
    }
}

impl Supervisor {
    /// Becomes the consumer of the host's effects, after a [`relaunch`].
    ///
    /// `agent_for` says what to run for a session, unless a [`Team`] does. It and `observer` are called
    /// on the supervisor's threads: they must return quickly, and leave calls to the supervisor to
    /// another thread.
    pub fn start(
        host: &Host,
        agent_for: impl Fn(&View) -> Agent + Send + Sync + 'static,
        observer: impl Fn(&SessionId, Activity) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::launch(host, None, Box::new(agent_for), Box::new(observer))
    }

    /// As [`Supervisor::start`], for one session and its team. The effects of all others stay listed.
    pub fn start_for(
        host: &Host,
        session: impl Into<SessionId>,
        agent: Agent,
        observer: impl Fn(&SessionId, Activity) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let agent_for = Box::new(move |_: &View| agent.clone());
        Self::launch(host, Some(session.into()), agent_for, Box::new(observer))
    }

    fn launch(
        host: &Host,
        only: Option<SessionId>,
        agent_for: Box<AgentFor>,
        observer: Box<Observer>,
    ) -> Result<Self, Error> {
        // First, or a second supervisor would take the agents of the first for orphans.
        let mut effects = host.effects()?;
        relaunch(host)?;
        relay::clear(host.socket_folder());
        let (mailboxes, ordering) = Default::default();
        let shared =
            Arc::new(Shared { host: host.clone(), agent_for, observer, mailboxes, ordering });
        let (watch, posting) = (effects.watch.clone(), shared.clone());
        let dispatch = move || {
            let is_led_by = |session: &SessionId, leader: &SessionId| {
                let view = posting.host.view(session);
                view.is_ok_and(|view| team::leader(&posting.host, view).0.session == *leader)
            };
            for effect in effects.by_ref() {
                let session = effect.session.clone();
                if only.as_ref().is_none_or(|id| session == *id || is_led_by(&session, id)) {
                    mailboxes::post(&posting, &session, Order::CarryOut(effect));
                }
            }
            // Another host may start agents for these sessions now.
            if let Some(why) = effects.failure() {
                posting.mailboxes.begin_quitting();
                for session in posting.mailboxes.sessions() {
                    mailboxes::post(&posting, &session, Order::End);
                    (posting.observer)(&session, Activity::Trouble(why.to_string()));
                }
            }
        };
        let name = "lastword-effects";
        let thread = thread::Builder::new().name(name.into()).spawn(dispatch);
        let thread = thread.map_err(|cause| Error::io("start the thread", name, cause))?;
        Ok(Self { shared, dispatcher: Mutex::new(Some((watch, thread))) })
    }

    /// Stops a session's work. If the stop cannot be stored, its agent is ended all the same, and
    /// the error says that nothing was recorded.
    pub fn stop(&self, stop: Stop) -> Result<Answer, Error> {
        if stop.by == By::Host {
            self.catch_up(&stop.session);
        }
        let (session, all) = (stop.session.clone(), stop.all);
        self.record_or_end(stop, &session, all)
    }

    /// Closes a session, judged on all that its agent has written.
    pub fn close(&self, close: Close) -> Result<Answer, Error> {
        let session = close.session.clone();
        self.catch_up(&session);
        self.record_or_end(close, &session, false)
    }

    /// Evicts a session's agent, judged on all that it has written.
    pub fn evict(&self, evict: Evict) -> Result<Answer, Error> {
        let session = evict.session.clone();
        self.catch_up(&session);
        self.record_or_end(evict, &session, false)
    }

    /// A worker's time is up. Ends its background work and those waits, which would put off its
    /// wrap-up, then stops it as its own orchestrator. A wrap-up under way is left to finish.
    pub fn cut_short(&self, session: impl Into<SessionId>) -> Result<Answer, Error> {
        let (reply, answer) = sync_channel(1);
        mailboxes::post(&self.shared, &session.into(), Order::CutShort(reply));
        answer.recv().unwrap_or(Err(Error::Closed))
    }

    /// Passes on a person's response to a prompt. To deny and also abort, use [`Supervisor::stop`].
    pub fn respond(&self, session: impl Into<SessionId>, prompt: WaitId, response: Response) {
        mailboxes::post(&self.shared, &session.into(), Order::Respond(prompt, response));
    }

    /// Starts a new agent in place of a lost one, whose turn stays unconfirmed (G5).
    pub fn replace(&self, session: impl Into<SessionId>) {
        mailboxes::post(&self.shared, &session.into(), Order::Replace);
    }

    /// Records that the host is quitting, ends every agent, and waits until they are gone.
    pub fn quit(&self) -> Result<(), Error> {
        let mut dispatcher = self.dispatcher.lock();
        let Some((watch, thread)) = dispatcher.take() else { return Ok(()) };
        self.shared.mailboxes.begin_quitting();
        let recorded = self.shared.host.call(Quit::new());
        watch.close();
        let _ = thread.join();
        self.shared.mailboxes.end_all();
        recorded.map(drop)
    }

    fn catch_up(&self, session: &SessionId) {
        let (done, caught_up) = sync_channel::<()>(0);
        mailboxes::post(&self.shared, session, Order::CatchUp(done));
        // Nothing is sent: the keeper drops its end.
        let _: Result<(), RecvTimeoutError> = caught_up.recv_timeout(CATCH_UP);
    }

    fn record_or_end(
        &self,
        stop: impl Into<Request>,
        session: &SessionId,
        descendants_too: bool,
    ) -> Result<Answer, Error> {
        let ordering = self.shared.ordering.lock();
        let result = self.shared.host.call(stop);
        drop(ordering);
        if result.as_ref().is_err_and(|error| error.reason().is_none()) {
            for running in self.shared.mailboxes.sessions() {
                let is_below = || self.shared.lineage(&running).any(|id| id == *session);
                if running == *session || descendants_too && is_below() {
                    mailboxes::post(&self.shared, &running, Order::End);
                }
            }
        }
        result
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // The agents are ended even if the quit cannot be recorded.
        let _ = self.quit();
    }
}

impl fmt::Debug for Supervisor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Supervisor").field(&self.shared.host).finish()
    }
}
