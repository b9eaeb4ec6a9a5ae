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

mod activity;
mod agent;
mod context;
mod mailboxes;
pub(crate) mod migration;
mod process;
mod pump;
mod recording;
mod remote;
mod settling;
mod sockets;
mod team;

use std::fmt;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::thread::{self, JoinHandle};

use lastword_process::ToolSocket;
use lastword_store::Watch;
use parking_lot::Mutex;

use crate::agents::Response;
use crate::agents::driver::Input;
use crate::command::{Close, Evict, Quit, Stop, TimeOut};
use crate::{Answer, By, Effect, Error, Feed, Host, Request, SessionId, View, WaitId};
pub use activity::Activity;
pub use agent::Agent;
use context::{AgentFor, HostContext, Observer};
use mailboxes::Message;
use pump::{CATCH_UP, Pumps};
pub use remote::Remote;
pub use settling::{end_orphans, identify, probe_local, relaunch, settle, settle_remote};
pub use sockets::{is_from_an_agent, relay_tools};
pub use team::Team;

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
/// changes.find(|update| update.view.as_ref().is_some_and(|view| view.hold.is_some())); // It cannot start.
/// supervisor.quit()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Supervisor {
    context: Arc<HostContext>,
    pumps: Pumps,
    /// Taken by the first quit, which the others then wait for.
    dispatcher: Mutex<Option<(Arc<Watch>, JoinHandle<()>)>>,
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
        let effects = host.effects()?;
        relaunch(host)?;
        ToolSocket::remove_stale(host.socket_folder());
        let context = Arc::new(HostContext::new(host.clone(), agent_for, observer));
        let (pumps, watch) = (Pumps::new(context.clone()), effects.watch.clone());
        let name = "lastword-effects";
        let thread = thread::Builder::new().name(name.into()).spawn({
            let (context, pumps) = (context.clone(), pumps.clone());
            move || dispatch(effects, only, &context, &pumps)
        });
        let thread = thread.map_err(|cause| Error::io("start the thread", name, cause))?;
        Ok(Self { context, pumps, dispatcher: Mutex::new(Some((watch, thread))) })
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
    /// wrap-up, then stops it with the reason `timeout`. A wrap-up under way is left to finish.
    pub fn cut_short(&self, session: impl Into<SessionId>) -> Result<Answer, Error> {
        let session = session.into();
        self.catch_up(&session);
        self.record_or_end(TimeOut::new(&session), &session, false)
    }

    /// Passes on a person's response to a prompt. To deny and also abort, use [`Supervisor::stop`].
    pub fn respond(&self, session: impl Into<SessionId>, prompt: WaitId, response: Response) {
        self.pumps.post(&session.into(), Input::Respond { prompt, response });
    }

    /// Starts a new agent in place of a lost one, whose turn stays unconfirmed (G5).
    pub fn replace(&self, session: impl Into<SessionId>) {
        self.pumps.post(&session.into(), Input::Replace);
    }

    /// Records that the host is quitting, ends every agent, and waits until they are gone.
    pub fn quit(&self) -> Result<(), Error> {
        let mut dispatcher = self.dispatcher.lock();
        let Some((watch, thread)) = dispatcher.take() else { return Ok(()) };
        let recorded = self.context.host.call(Quit::new());
        self.pumps.quit();
        watch.close();
        let _ = thread.join();
        self.pumps.join();
        recorded.map(drop)
    }

    /// Waits until the store has all that the session's agent has written so far.
    fn catch_up(&self, session: &SessionId) {
        let (done, caught_up) = sync_channel::<()>(0);
        self.pumps.post(session, Message::CatchUp(done));
        // Nothing is ever sent: the pump drops its end.
        let _ = caught_up.recv_timeout(CATCH_UP);
    }

    fn record_or_end(
        &self,
        stop: impl Into<Request>,
        session: &SessionId,
        descendants_too: bool,
    ) -> Result<Answer, Error> {
        let result = self.context.host.call(stop);
        if result.as_ref().is_err_and(|error| error.reason().is_none()) {
            for running in self.pumps.sessions() {
                if running == *session
                    || descendants_too && self.context.is_below(&running, session)
                {
                    self.pumps.post(&running, Input::EndAgent);
                }
            }
        }
        result
    }
}

/// Gives each effect to its session's pump, until the supervisor quits or the store is lost.
fn dispatch(
    mut effects: Feed<Effect>,
    only: Option<SessionId>,
    context: &HostContext,
    pumps: &Pumps,
) {
    for effect in effects.by_ref() {
        let session = effect.session.clone();
        if only.as_ref().is_none_or(|leader| context.is_in_team_of(&session, leader)) {
            pumps.post(&session, Input::Effect(effect));
        }
    }
    // Another host may start agents for these sessions now.
    if let Some(why) = effects.failure() {
        let running = pumps.sessions();
        pumps.quit();
        for session in running {
            context.tell(&session, Activity::Trouble(why.to_string()));
        }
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
        f.debug_tuple("Supervisor").field(&self.context.host).finish()
    }
}
