use std::fmt;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::task::{Context, Poll};
use std::time::SystemTime;

use lastword_core::Session as SessionState;
use lastword_store::{Archive, UpkeepFailure, Writer};
use serde::Serialize;

use crate::command::{Evidence, Open, Relaunch};
use crate::history::{Explanation, Page, Query, TurnPage};
use crate::*;

/// How many sessions a reader copies under one hold of the lock.
const PAGE: usize = 256;

/// An open store. Clones share it, and dropping the last finishes what was submitted and closes it.
///
/// Every result is released only once it is durable. Commands from all threads take effect in the
/// order of their submission, and those that wait together share one sync.
///
/// ```
/// use lastword::command::SendMessage;
/// use lastword::{Answer, By, Host};
///
/// # let folder = tempfile::tempdir()?;
/// let host = Host::open(&folder)?;
/// host.session("chat")?;
/// let tickets = ["m1", "m2"].map(|id| host.submit(SendMessage::new("chat", id, By::Person)));
/// for ticket in tickets {
///     assert_eq!(ticket.wait()?, Answer::Ok);
/// }
/// assert_eq!(host.view("chat")?.sends.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub writer: Writer,
    pub location: Location,
    pub archive: Arc<dyn Archive>,
    pub socket_folder: PathBuf,
    pub labels: Arc<Labels>,
    pub recovery: Recovery,
    pub upkeep_failure: UpkeepFailure,
    pub effects_taken: Arc<AtomicBool>,
}

/// An agent that is not proven gone, as `relaunch` shows it to a probe.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct UnsettledAgent {
    /// Its session.
    pub session: SessionId,
    /// Its number.
    pub agent: AgentNumber,
    /// What the host gave to identify it.
    pub process: Option<Data>,
}

impl UnsettledAgent {
    /// For the bindings, whose probe is given only the process.
    #[doc(hidden)]
    pub fn of_process(process: Data) -> Self {
        Self { session: "".into(), agent: 0.into(), process: Some(process) }
    }
}

impl Host {
    /// Where the store is.
    pub fn location(&self) -> &Location {
        &self.0.location
    }

    /// See [`Options::socket_folder`].
    pub fn socket_folder(&self) -> &Path {
        &self.0.socket_folder
    }

    /// The writer's counters.
    pub fn metrics(&self) -> Metrics {
        self.0.writer.metrics()
    }

    /// What opening found out of order and worked around, for the host's own log.
    pub fn recovery(&self) -> &Recovery {
        &self.0.recovery
    }

    /// The latest failure to take a snapshot or to drop history since the last call, for the host's
    /// own log. It loses nothing and is tried again, but meanwhile the store grows.
    pub fn take_upkeep_failure(&self) -> Option<Error> {
        self.0.upkeep_failure.take()
    }

    /// Settles what the last run left, by what `probe` finds of each agent that is not proven gone.
    ///
    /// To say when an agent exited, submit a [`Relaunch`] yourself.
    pub fn relaunch(&self, mut probe: impl FnMut(&UnsettledAgent) -> Found) -> Result<(), Error> {
        let evidence = |it: UnsettledAgent| Evidence::new(&it.session, it.agent, probe(&it));
        let evidence: Vec<_> = self.unsettled_agents().into_iter().map(evidence).collect();
        self.call(Relaunch::new().evidence(evidence)).map(drop)
    }

    /// The agents that are not proven gone.
    pub fn unsettled_agents(&self) -> Vec<UnsettledAgent> {
        let mut agents = Vec::new();
        for state in self.states(None) {
            agents.extend(state.unsettled_agents().map(|it| UnsettledAgent {
                session: state.id().clone(),
                agent: it.number,
                process: it.process,
            }));
        }
        agents
    }

    /// A handle on one session, which is created if it is new. A closed one stays closed.
    pub fn session(&self, id: impl Into<SessionId>) -> Result<Session, Error> {
        let id = id.into();
        if self.state(&id).is_none() {
            self.call(Open::new(&id))?;
        }
        Ok(Session::new(self.clone(), id))
    }

    /// Carries out a command, and blocks until it is durable.
    pub fn call(&self, request: impl Into<Request>) -> Result<Answer, Error> {
        self.submit(request).wait()
    }

    /// Queues a command. This blocks only while 1,024 others are queued.
    pub fn submit(&self, request: impl Into<Request>) -> Ticket<Answer> {
        self.0.writer.submit(request.into())
    }

    /// As [`Host::submit`], unless that would block.
    #[doc(hidden)]
    pub fn try_submit(&self, request: Request) -> Option<Ticket<Answer>> {
        self.0.writer.try_submit(request)
    }

    /// Whether it is a heartbeat that follows the last one too closely to be worth a sync.
    #[doc(hidden)]
    pub fn is_needless_heartbeat(&self, request: &Request) -> bool {
        let Command::Heartbeat(beat) = &request.command else { return false };
        let at = request.at.unwrap_or_else(|| SystemTime::now().into());
        self.state(&beat.session).is_some_and(|state| !state.needs_heartbeat(beat.agent, at))
    }

    /// Queues commands as one unit: all are stored, or, after a refusal or a crash, none.
    pub fn submit_all(&self, requests: impl IntoIterator<Item = Request>) -> Ticket<Vec<Answer>> {
        self.0.writer.submit_unit(requests.into_iter().collect())
    }

    /// A session as of the last sync. It does not wait for the writer.
    pub fn view(&self, session: &str) -> Result<View, Error> {
        view_of(self.state(session), session, self.labels())
    }

    /// Queues a view: it shows every command submitted before it, and none after it.
    pub fn submit_view(&self, session: impl Into<SessionId>) -> ViewTicket {
        let session = session.into();
        let bytes = self.state(&session).map_or(0, |state| state.bytes_of_a_copy());
        let state = self.0.writer.read(session.clone());
        ViewTicket { state, session, bytes, labels: self.0.labels.clone() }
    }

    /// The sessions in the order of their ids, from the first or from the one after `after`.
    pub fn views(&self, after: Option<&str>) -> impl Iterator<Item = View> + use<'_> {
        self.states(after.map(Into::into)).map(|state| state.view(&self.0.labels))
    }

    /// A page of the log, as far as it is durable. It is read on the caller's thread.
    pub fn history(&self, query: &Query) -> Result<Page, Error> {
        history::page(&*self.0.archive, query, self.0.writer.published().position())
    }

    /// Why this turn, or the latest, reads as it does; why it did or did not earn a wrap-up; and
    /// why the session's queue is held. It reads the log back to that turn, on the caller's thread.
    pub fn explain(&self, session: &str, turn: Option<&str>) -> Result<Explanation, Error> {
        let (state, position) = self.0.writer.published().session_and_position(session);
        let state = state.ok_or_else(|| Refusal::unknown_session(session))?;
        history::explain(&*self.0.archive, (&state, position), turn, &self.0.labels)
    }

    /// The last `limit` turns of a session that began before the turn `before`, or before now, with
    /// their messages. It goes as far back as history is kept, and reads the log on the caller's thread.
    pub fn turns(
        &self,
        session: &str,
        before: Option<&str>,
        limit: usize,
    ) -> Result<TurnPage, Error> {
        let (state, position) = self.0.writer.published().session_and_position(session);
        let state = state.ok_or_else(|| Refusal::unknown_session(session))?;
        history::turns(&*self.0.archive, (&state, position), (before, limit), &self.0.labels)
    }

    /// What became of a message that has left its session's window.
    #[cfg(feature = "supervisor")]
    pub(crate) fn past_result(
        &self,
        session: &SessionId,
        send: SendId,
    ) -> Result<view::SendResult, Error> {
        let unknown = Refusal::new(
            Reason::UnknownSend,
            format!("session {session:?} has no send {send:?}; check its id"),
        );
        let mut reader = lastword_core::history::TurnReader::for_send(session, send, self.labels());
        history::read_turns(
            &*self.0.archive,
            session,
            (0, self.0.writer.published().position()),
            &mut reader,
        )?;
        Ok(reader.into_result().ok_or(unknown)?)
    }

    /// What the host must do: each listing of an effect once, beginning with those outstanding.
    ///
    /// An effect waits for as long as it is listed, however slow the consumer. One that is no
    /// longer listed when its turn comes is left out, since acting on it could hit later work.
    /// There is one consumer at a time.
    pub fn effects(&self) -> Result<Feed<Effect>, Error> {
        let feed = Feed::effects(self.0.writer.published(), &self.0.effects_taken)?;
        self.mark_all(&feed);
        Ok(feed)
    }

    /// The sessions that change from now on, by more than a heartbeat. A slow subscriber gets only each
    /// one's latest view.
    pub fn subscribe(&self) -> Feed<Update> {
        Feed::updates(self.0.writer.published(), self.0.labels.clone())
    }

    /// Every session, and from then on each one whose view has changed.
    pub fn watch(&self) -> Feed<Update> {
        let feed = Feed::changed_views(self.0.writer.published(), self.0.labels.clone());
        self.mark_all(&feed);
        feed
    }

    fn mark_all<T>(&self, feed: &Feed<T>) {
        for state in self.states(None) {
            feed.watch.mark(std::slice::from_ref(state.id()));
        }
    }

    pub(crate) fn state(&self, session: &str) -> Option<Arc<SessionState>> {
        self.0.writer.published().session(session)
    }

    pub(crate) fn labels(&self) -> &Labels {
        &self.0.labels
    }

    pub(crate) fn states(
        &self,
        mut after: Option<SessionId>,
    ) -> impl Iterator<Item = Arc<SessionState>> {
        let pages = std::iter::from_fn(move || {
            let page = self.0.writer.published().page(after.as_deref(), PAGE);
            after = Some(page.last()?.id().clone());
            Some(page)
        });
        pages.flatten()
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Host").field(&self.0.location).finish()
    }
}

pub(crate) fn view_of(
    state: Option<Arc<SessionState>>,
    session: &str,
    labels: &Labels,
) -> Result<View, Error> {
    Ok(state.ok_or_else(|| Refusal::unknown_session(session))?.view(labels))
}

/// A [`Ticket`] for a view. The view is worded by whoever takes it, not on the writer's time.
#[derive(Debug)]
#[must_use]
pub struct ViewTicket {
    state: Ticket<Option<Arc<SessionState>>>,
    session: SessionId,
    bytes: usize,
    labels: Arc<Labels>,
}

impl ViewTicket {
    /// Blocks until the commands before it are durable.
    pub fn wait(self) -> Result<View, Error> {
        view_of(self.state.wait()?, &self.session, &self.labels)
    }

    /// Whether [`ViewTicket::wait`] would return at once.
    pub fn is_ready(&self) -> bool {
        self.state.is_ready()
    }

    /// About how much memory it keeps until it is taken, apart from texts.
    #[doc(hidden)]
    pub fn bytes_kept(&self) -> usize {
        self.bytes
    }
}

impl Future for ViewTicket {
    type Output = Result<View, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let state = Pin::new(&mut self.state).poll(context);
        state.map(|state| view_of(state?, &self.session, &self.labels))
    }
}
