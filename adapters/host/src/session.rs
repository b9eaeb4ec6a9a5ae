use crate::command::{Close, Evict, Open, Resume, SendMessage, Stop, Withdraw};
use crate::{Answer, By, Error, Host, SendId, SessionId, Text, View};

/// One session of a [`Host`], with the commands behind a chat's buttons. Each blocks until it is
/// durable. For the other commands, and for tickets, use the host.
///
/// ```
/// use lastword::{Answer, By, Hold, Host};
///
/// # let folder = tempfile::tempdir()?;
/// let chat = Host::open(&folder)?.session("chat")?;
/// chat.send("m1", By::Person, "Fix the build.")?;
/// chat.queue("m2", By::Person, "Then the docs.")?;
/// assert_eq!(chat.stop(By::Person)?, Answer::Recorded);
/// assert_eq!(chat.view()?.hold, Some(Hold::Stopped)); // So m2 does not fire.
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Session {
    host: Host,
    id: SessionId,
}

impl Session {
    pub(crate) fn new(host: Host, id: SessionId) -> Self {
        Self { host, id }
    }

    /// The session's name.
    pub fn id(&self) -> &SessionId {
        &self.id
    }

    /// How it looks as of the last sync.
    pub fn view(&self) -> Result<View, Error> {
        self.host.view(&self.id)
    }

    /// Opens a worker whose own orchestrator is this session.
    pub fn worker(&self, id: impl Into<SessionId>) -> Result<Self, Error> {
        let id = id.into();
        self.host.call(Open::new(&id).parent(&self.id))?;
        Ok(Self::new(self.host.clone(), id))
    }

    /// Sends a message now, even into a running turn.
    pub fn send(
        &self,
        id: impl Into<SendId>,
        by: By,
        text: impl Into<Text>,
    ) -> Result<Answer, Error> {
        self.host.call(SendMessage::new(&self.id, id, by).text(text))
    }

    /// Queues a message for when the session is at rest.
    pub fn queue(
        &self,
        id: impl Into<SendId>,
        by: By,
        text: impl Into<Text>,
    ) -> Result<Answer, Error> {
        self.host.call(SendMessage::new(&self.id, id, by).text(text).queue(true))
    }

    /// Takes back a message that is not yet handed over.
    pub fn withdraw(&self, id: impl Into<SendId>) -> Result<Answer, Error> {
        self.host.call(Withdraw::new(&self.id, id))
    }

    /// Stops its work. [`By::Orchestrator`] means its own; for another, submit a [`Stop`] that
    /// names the caller.
    pub fn stop(&self, by: By) -> Result<Answer, Error> {
        let mut stop = Stop::new(&self.id, by);
        if by == By::Orchestrator {
            stop.caller = self.view()?.parent;
        }
        self.host.call(stop)
    }

    /// Lets the queue move again after a Stop, a failure or a limit.
    pub fn resume(&self) -> Result<Answer, Error> {
        self.host.call(Resume::new(&self.id))
    }

    /// A person closes it: its work is stopped and its agent ended.
    pub fn close(&self) -> Result<Answer, Error> {
        self.host.call(Close::new(&self.id))
    }

    /// Opens it again after a close.
    pub fn reopen(&self) -> Result<Answer, Error> {
        self.host.call(Open::new(&self.id))
    }

    /// Ends its agent, to get the resources back.
    pub fn evict(&self) -> Result<Answer, Error> {
        self.host.call(Evict::new(&self.id))
    }
}
