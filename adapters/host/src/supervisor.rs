//! Runs agents for a host. It carries out every effect, so the host only sends messages and draws
//! what comes back.
//!
//! ```no_run
//! use lastword::supervisor::{AgentKind, AgentSpec, EventKind, Supervisor};
//!
//! let supervisor = Supervisor::open("state")?;
//! let chat = supervisor.session("fix", Some(AgentSpec::new(AgentKind::Claude)))?;
//! let mut sent = chat.send("Fix the build.")?;
//! for event in &mut sent {
//!     if let EventKind::Text { text, .. } = event.kind {
//!         print!("{text}");
//!     }
//! }
//! println!("{:?}", sent.result()?.label);
//! supervisor.quit()?;
//! # Ok::<(), lastword::Error>(())
//! ```

mod activity;
mod agent;
mod blocking;
mod context;
mod descriptions;
mod event;
mod events;
pub(crate) mod holder;
mod mailboxes;
pub(crate) mod migration;
mod narrator;
mod probing;
mod process;
mod pump;
mod pumps;
mod recording;
mod remote;
mod session;
mod settling;
mod sockets;
mod spec;
mod task;
mod team;
pub(crate) mod unstored;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::task::Poll;
use std::thread::{self, JoinHandle};

use lastword_process::ToolSocket;
use lastword_process::local_socket::Stream;
use lastword_store::Watch;
use parking_lot::Mutex;

use crate::agents::Response;
use crate::agents::driver::Input;
use crate::command::{Close, Evict, Quit, Stop, TimeOut};
use crate::{
    Answer, Effect, Error, Feed, Host, Location, Reason, Refusal, Request, SessionId, View, WaitId,
};
pub use activity::Activity;
pub use agent::Agent;
use context::HostContext;
use descriptions::Descriptions;
pub use event::{Event, EventFilter, EventKind};
pub use events::Events;
#[doc(hidden)]
pub use holder::remove_spent_spools;
pub use holder::{Holder, hold};
use mailboxes::Message;
use narrator::Narrator;
pub use probing::{identify, probe_local};
use pumps::Pumps;
pub use remote::Remote;
pub use session::{AgentSession, Sent};
pub use settling::{end_orphans, relaunch, settle, settle_remote};
pub use sockets::{is_from_an_agent, relay_tools};
pub use spec::{AgentKind, AgentSpec, TeamAgent, TeamSpec};
pub use task::{Task, TaskOptions, TaskResult};
pub use team::Team;
#[doc(hidden)]
pub use unstored::{end_unrecorded, end_unrecorded_orphans, has_leftovers, leave_stop};

const LASTWORD: &str = "lastword";

/// Starts, feeds, interrupts and ends the agents of one [`Host`], with a thread for each process.
///
/// [`Supervisor::open`] runs agents that are described by data. [`Supervisor::start`] takes a function,
/// for an agent with a translator or a transport of your own. Dropping the supervisor is [`Supervisor::quit`].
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
    pumps: Pumps,
    /// Set if it runs just this session and its team.
    only: Option<SessionId>,
    /// Taken by the first quit, which the others then wait for.
    threads: Mutex<Vec<(Arc<Watch>, JoinHandle<()>)>>,
}

impl Supervisor {
    /// Opens a store, settles what the last run left, and carries on with the messages that wait.
    /// It finds the `lastword` command on the `PATH`: Codex and ACP agents need it for their tools.
    pub fn open(store: impl Into<Location>) -> Result<Self, Error> {
        Self::new(&Host::open(store)?, LASTWORD)
    }

    /// As [`Supervisor::open`], for a store that is open, and with the path of the `lastword` command.
    pub fn new(host: &Host, lastword: impl Into<PathBuf>) -> Result<Self, Error> {
        Self::described(host, Descriptions::new(lastword.into(), None))
    }

    /// As [`Supervisor::new`], and each agent that it starts gets a holder.
    pub fn with_holder(
        host: &Host,
        lastword: impl Into<PathBuf>,
        holder: Holder,
    ) -> Result<Self, Error> {
        Self::described(host, Descriptions::new(lastword.into(), Some(holder)))
    }

    fn described(host: &Host, descriptions: Descriptions) -> Result<Self, Error> {
        Self::launch(None, HostContext::new(host.clone(), descriptions, None, Box::new(|_, _| {})))
    }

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
        let (agent_for, observer) = (Box::new(agent_for), Box::new(observer));
        Self::launch(
            None,
            HostContext::new(
                host.clone(),
                Descriptions::new(LASTWORD.into(), None),
                Some(agent_for),
                observer,
            ),
        )
    }

    /// As [`Supervisor::start`], for one session and its team. The effects of all others stay listed.
    pub fn start_for(
        host: &Host,
        session: impl Into<SessionId>,
        agent: Agent,
        observer: impl Fn(&SessionId, Activity) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        Self::launch(
            Some(session.into()),
            HostContext::of_one_agent(host, agent, Box::new(observer)),
        )
    }

    /// As [`Supervisor::start_for`], with a feed that has every event in place of an observer. The
    /// session's answers are stored.
    #[doc(hidden)]
    pub fn start_with_events(
        host: &Host,
        session: impl Into<SessionId>,
        agent: Agent,
    ) -> Result<(Self, Events), Error> {
        let mut context = HostContext::of_one_agent(host, agent, Box::new(|_, _| {}));
        let session = session.into();
        (context.has_observer, context.keeps_answers_of) = (false, Some(session.clone()));
        let subscribe = |narrator: &Narrator| narrator.subscribe(EventFilter::default());
        Self::launch_with(Some(session), context, subscribe)
    }

    fn launch(only: Option<SessionId>, context: HostContext) -> Result<Self, Error> {
        Self::launch_with(only, context, |_| ()).map(|(this, ())| this)
    }

    /// `before_effects` runs once the last host's agents are settled or taken up.
    fn launch_with<T>(
        only: Option<SessionId>,
        context: HostContext,
        before_effects: impl FnOnce(&Narrator) -> T,
    ) -> Result<(Self, T), Error> {
        let (host, narrator) = (context.host.clone(), context.narrator.clone());
        // First, or a second supervisor would take the agents of the first for orphans.
        let effects = host.effects()?;
        let this = Self {
            pumps: Pumps::new(context.into()),
            only: only.clone(),
            threads: Mutex::default(),
        };
        this.settle().inspect_err(|_| {
            this.pumps.leave();
            this.pumps.join();
        })?;
        ToolSocket::remove_stale(host.socket_folder());
        let result = before_effects(&narrator);

        let changes = host.0.writer.published().watch();
        this.spawn("lastword-changes", changes.clone(), move || {
            while let Poll::Ready(Some(session)) = changes.wait(None) {
                narrator.note_change(&session);
            }
            narrator.close();
        })?;
        let pumps = this.pumps.clone();
        this.spawn("lastword-effects", effects.watch.clone(), move || {
            dispatch(effects, only, &pumps)
        })?;
        Ok((this, result))
    }

    fn settle(&self) -> Result<(), Error> {
        let (context, only) = (&self.pumps.context, self.only.as_ref());
        settling::require_outside_of_held_agents(&context.host)?;
        let is_own =
            |session: &SessionId| only.is_none_or(|leader| context.is_in_team_of(session, leader));
        let held = settling::relaunch_with(&self.pumps, is_own)?;
        for others in held.iter().filter(|session| !is_own(session)) {
            self.pumps.post(others, Message::Leave);
        }
        // So that the first view has each turn's outcome. A host that chooses its agents may have
        // a Stop to store first, and leaves the orphans to their effects.
        if context.has_chooser() { Ok(()) } else { settling::end_orphans_with(&self.pumps, held) }
    }

    /// `work` must end when `watch` is closed.
    fn spawn(
        &self,
        name: &str,
        watch: Arc<Watch>,
        work: impl FnOnce() + Send + 'static,
    ) -> Result<(), Error> {
        let thread = thread::Builder::new().name(name.into()).spawn(work);
        let thread = thread.map_err(|cause| Error::io("start the thread", name, cause))?;
        self.threads.lock().push((watch, thread));
        Ok(())
    }

    /// The store, for its lists, history and other commands.
    pub fn host(&self) -> &Host {
        &self.pumps.context.host
    }

    /// A session, which is created if it is new. Without `agent`, it keeps the one that it has.
    pub fn session(
        &self,
        name: impl Into<SessionId>,
        agent: Option<AgentSpec>,
    ) -> Result<AgentSession, Error> {
        // A slip must not leave a new session behind.
        if let Some(Err(problem)) = agent.clone().map(|agent| agent.prepare(".")) {
            return Err(Refusal::new(Reason::Invalid, problem).into());
        }
        let session = self.handle(self.host().session(name)?.id().clone());
        agent.map_or(Ok(()), |agent| session.describe(agent))?;
        Ok(session)
    }

    /// As [`Supervisor::session`], for one that must exist already.
    #[doc(hidden)]
    pub fn handle(&self, id: SessionId) -> AgentSession {
        AgentSession { pumps: self.pumps.clone(), id }
    }

    /// Gives a worker of this name a task, and blocks until there is a report or a reason why there
    /// is none. With the same name and text, as after a crash, it takes up the same task.
    pub fn run_task(
        &self,
        name: impl Into<SessionId>,
        text: &str,
        options: TaskOptions,
    ) -> Result<TaskResult, Error> {
        self.start_task(name, text, options)?.result()
    }

    /// As [`Supervisor::run_task`], but it returns once the task is stored.
    pub fn start_task(
        &self,
        name: impl Into<SessionId>,
        text: &str,
        options: TaskOptions,
    ) -> Result<Task, Error> {
        Task::start(&self.pumps, name.into(), text, options)
    }

    /// The events from now on.
    pub fn events(&self, filter: EventFilter) -> Result<Events, Error> {
        if filter.send.is_some() && filter.session.is_none() {
            return Err(Refusal::new(Reason::Invalid, "`send` needs its `session`").into());
        }
        Ok(self.pumps.context.narrator.subscribe(filter))
    }

    /// Stops a session's work. If the stop cannot be stored, the error says so. Its agent is ended all
    /// the same, and the stop is stored once that is possible.
    pub fn stop(&self, stop: Stop) -> Result<Answer, Error> {
        self.submit(stop.into())()
    }

    /// Closes a session, judged on all that its agent has written.
    pub fn close(&self, close: Close) -> Result<Answer, Error> {
        self.submit(close.into())()
    }

    /// Evicts a session's agent, judged on all that it has written.
    pub fn evict(&self, evict: Evict) -> Result<Answer, Error> {
        self.submit(evict.into())()
    }

    /// A worker's time is up. Ends its background work and those waits, which would put off its
    /// wrap-up, then stops it with the reason `timeout`. A wrap-up under way is left to finish.
    pub fn cut_short(&self, session: impl Into<SessionId>) -> Result<Answer, Error> {
        self.submit(TimeOut::new(session).into())()
    }

    /// Submits any command, with the care that a stop needs, and gives the wait for its answer.
    #[doc(hidden)]
    pub fn submit(
        &self,
        request: Request,
    ) -> impl FnOnce() -> Result<Answer, Error> + Send + use<> {
        self.pumps.submit(request)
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
        self.shut_down(|| {
            let mut quit = Quit::new();
            quit.session = self.only.clone();
            let recorded = self.pumps.submit(quit.into())();
            self.pumps.quit();
            recorded.map(drop)
        })
    }

    /// Leaves the agents running, for the next host to re-attach to, as before an update. Afterwards
    /// this supervisor does nothing more.
    ///
    /// An agent that is not [kept alive](Holder::keep_alive) fares as if this host had died. So this
    /// is refused if the supervisor was opened to keep none alive.
    pub fn detach(&self) -> Result<(), Error> {
        if !self.pumps.context.has_chooser() && !self.keeps_alive() {
            let problem =
                "this supervisor keeps no agent alive; open it with a time to do so, or quit";
            return Err(Refusal::new(Reason::Invalid, problem).into());
        }
        self.shut_down(|| {
            self.pumps.leave();
            Ok(())
        })
    }

    /// Whether its holder has a time for which it keeps agents alive.
    #[doc(hidden)]
    pub fn keeps_alive(&self) -> bool {
        let holder = self.pumps.context.descriptions.holder.as_ref();
        holder.is_some_and(|holder| holder.keep_alive.is_some())
    }

    /// As the function [`is_from_an_agent`], which does not know the agents that an earlier host started.
    pub fn is_from_an_agent(&self, stream: &Stream) -> bool {
        is_from_an_agent(stream) || self.pumps.context.home.has_agent_behind(stream)
    }

    /// `end_pumps` must give each pump its last message.
    fn shut_down(&self, end_pumps: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        let mut threads = self.threads.lock();
        if threads.is_empty() {
            return Ok(());
        }
        let result = end_pumps();
        // The feeds end only now, so that they have each turn's end.
        self.pumps.join();
        for (watch, thread) in threads.drain(..) {
            watch.close();
            let _ = thread.join();
        }
        self.pumps.context.home.remove_if_empty();
        result
    }
}

/// Gives each effect to its session's pump, until the supervisor quits or the store is lost.
fn dispatch(mut effects: Feed<Effect>, only: Option<SessionId>, pumps: &Pumps) {
    let context = &pumps.context;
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
        f.debug_tuple("Supervisor").field(self.host()).finish()
    }
}
