//! The handles that a chat needs: a session, and a message that has been sent to it.

use std::fmt;
use std::future::poll_fn;

use super::blocking::block_on;
use super::event::{Event, EventFilter};
use super::events::Events;
use super::pumps::Pumps;
use super::spec::AgentSpec;
use crate::agents::Response;
use crate::agents::driver::Input;
use crate::command::{CarryOn, Close, Open, Resume, SendMessage, Stop, Withdraw};
use crate::view::SendResult;
use crate::{
    Answer, By, CarryOnPolicy, Error, Host, Reason, Refusal, SendId, SessionId, Text, View, WaitId,
};

/// A session whose agent a [`Supervisor`](super::Supervisor) runs. Its commands are a person's, and
/// each blocks until it is durable. Like a [`Host`], it keeps the store open.
#[derive(Clone)]
pub struct AgentSession {
    pub(super) pumps: Pumps,
    pub(super) id: SessionId,
}

/// A message that is stored. Iterate over it for its events, or wait for its result.
#[derive(Debug)]
pub struct Sent {
    session: AgentSession,
    id: SendId,
    events: Events,
}

impl AgentSession {
    /// The session's name.
    pub fn id(&self) -> &SessionId {
        &self.id
    }

    /// How it looks as of the last sync. That includes its open prompts and its queue.
    pub fn view(&self) -> Result<View, Error> {
        self.host().view(&self.id)
    }

    /// Says how its agent is started from now on. If that is a change, an agent that is running
    /// finishes its turn and is ended, and the next one resumes the conversation.
    pub fn describe(&self, agent: AgentSpec) -> Result<(), Error> {
        let view = self.view()?;
        let parent = view.parent.as_ref().and_then(|parent| self.host().view(parent).ok());
        let leaders_folder = parent.and_then(|parent| parent.agent_config?.folder);
        let spec = agent.prepare(leaders_folder.as_deref().unwrap_or("."));
        let spec = spec.map_err(|problem| Refusal::new(Reason::Invalid, problem))?;
        let workers = self.pumps.workers(&self.id).filter_map(|id| self.host().view(&id).ok());
        self.pumps.context.describe(&view, spec, &Vec::from_iter(workers))?;
        self.pumps.wake_team(&self.id);
        Ok(())
    }

    /// Says when it, and its workers, carry on by themselves after work that nobody stopped.
    pub fn carry_on(&self, policy: CarryOnPolicy) -> Result<(), Error> {
        let command =
            CarryOn::new(&self.id).retries(policy.retries).after_limit(policy.after_limit);
        self.host().call(command).map(drop)
    }

    /// Sends a message now. An agent that is at work takes it into its turn if it can.
    pub fn send(&self, text: impl Into<Text>) -> Result<Sent, Error> {
        self.submit(self.message(text))
    }

    /// Sends a message once the session is at rest.
    pub fn queue(&self, text: impl Into<Text>) -> Result<Sent, Error> {
        self.submit(self.message(text).queue(true))
    }

    /// A person's message with a new id, to add images or data to. Give it to [`AgentSession::submit`].
    pub fn message(&self, text: impl Into<Text>) -> SendMessage {
        let id = format!("{:032x}", lastword_process::random());
        SendMessage::new(&self.id, id, By::Person).text(text)
    }

    /// Sends this message to this session. If its id is known, it gives the earlier message.
    pub fn submit(&self, mut message: SendMessage) -> Result<Sent, Error> {
        message.session = self.id.clone();
        let (session, id) = (self.clone(), message.send.clone());
        let filter = EventFilter { send: Some(id.clone()), ..self.filter() };
        let events = self.pumps.context.narrator.subscribe(filter);
        self.host().call(message)?;
        Ok(Sent { session, id, events })
    }

    /// Takes back a message that the agent does not have yet.
    pub fn withdraw(&self, send: impl Into<SendId>) -> Result<Answer, Error> {
        self.host().call(Withdraw::new(&self.id, send))
    }

    /// Blocks until the message has its result. It may have been sent before a restart.
    pub fn result(&self, send: impl Into<SendId>) -> Result<SendResult, Error> {
        block_on(self.result_async(send.into()))
    }

    /// As [`AgentSession::result`]. For a message that has left the view, this reads the log.
    pub async fn result_async(&self, send: SendId) -> Result<SendResult, Error> {
        let (narrator, labels) = (&self.pumps.context.narrator, self.host().labels());
        let found = poll_fn(|context| {
            narrator.poll(&self.id, context, |books, story| {
                let mut result = books.result_of(&send, labels);
                if let Some(result) = &mut result {
                    result.answer = story.answer_in(result.turn.as_ref()).or(result.answer.take());
                }
                (books.awaits_result_of(&send) != Some(true)).then_some(result)
            })
        });
        found.await?.map_or_else(|| self.host().past_result(&self.id, send), Ok)
    }

    /// A person's Stop. It also stops the session's workers, and holds its queue.
    pub fn stop(&self) -> Result<Answer, Error> {
        self.pumps.submit(Stop::new(&self.id, By::Person).all(true).into())()
    }

    /// A person closes it: its work is stopped and its agent ended.
    pub fn close(&self) -> Result<Answer, Error> {
        self.pumps.submit(Close::new(&self.id).into())()
    }

    /// Lets it work again after a Stop, a failure, a limit or a close. Its queue then moves on.
    pub fn resume(&self) -> Result<(), Error> {
        let unit = [Open::new(&self.id).into(), Resume::new(&self.id).into()];
        self.host().submit_all(unit).wait().map(drop)
    }

    /// Stores a person's response, and passes it on. It is refused if the prompt has gone, or if the
    /// agent could not take it.
    pub fn respond(&self, prompt: impl Into<WaitId>, response: Response) -> Result<(), Error> {
        self.begin_response(prompt.into(), response)()
    }

    /// As [`AgentSession::respond`], for a caller that must not wait: the result does.
    #[doc(hidden)]
    pub fn begin_response(
        &self,
        prompt: WaitId,
        response: Response,
    ) -> impl FnOnce() -> Result<(), Error> + Send + use<> {
        let (ticket, this) =
            (self.host().submit(response.to_command(&self.id, &prompt)), self.clone());
        move || {
            ticket.wait()?;
            this.pumps.post(&this.id, Input::Respond { prompt, response });
            Ok(())
        }
    }

    /// All of its events from now on.
    pub fn events(&self) -> Events {
        self.pumps.context.narrator.subscribe(self.filter())
    }

    fn filter(&self) -> EventFilter {
        EventFilter { session: Some(self.id.clone()), ..EventFilter::default() }
    }

    pub(super) fn host(&self) -> &Host {
        &self.pumps.context.host
    }
}

impl Sent {
    /// The message's id.
    pub fn id(&self) -> &SendId {
        &self.id
    }

    /// The events of the turn that it opens or joins, up to that turn's end.
    pub fn events(&mut self) -> &mut Events {
        &mut self.events
    }

    /// Gives up its unread events, and blocks until it has its result.
    pub fn result(self) -> Result<SendResult, Error> {
        block_on(self.result_async())
    }

    /// As [`Sent::result`].
    pub async fn result_async(self) -> Result<SendResult, Error> {
        drop(self.events);
        self.session.result_async(self.id).await
    }
}

impl Iterator for Sent {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        self.events.next()
    }
}

impl fmt::Debug for AgentSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AgentSession").field(&self.id).finish()
    }
}
