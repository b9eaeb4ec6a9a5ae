//! A call that has begun, and whose result has yet to be taken.

use std::marker::PhantomData;

use lastword::history::TurnPage;
use lastword::{Answer, Error, Host, Ticket, View, ViewTicket};
use serde::Serialize;
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::results::{AllAnswered, Answered, Payload, turns_json};

/// Its result is the JSON of a `T`, so a handler cannot give other than what the schema says.
pub struct Pending<T = Value>(Source, PhantomData<T>);

enum Source {
    Ready(Value),
    Answer(Ticket<Answer>),
    Answers(Ticket<Vec<Answer>>),
    View(ViewTicket),
    /// Reads are made when their result is taken, and so after every earlier call.
    Read(Box<dyn FnOnce() -> Value + Send>),
    LogRead(Box<dyn FnOnce() -> Result<Value, Error> + Send>),
    Blocking(Box<dyn FnOnce() -> Result<Value, Failure> + Send>),
    /// It waits for an agent, so the results of later calls do not wait for it.
    Slow(Box<dyn FnOnce() -> Result<Value, Error> + Send>),
}

impl Pending<Answered> {
    pub fn answer(ticket: Ticket<Answer>) -> Self {
        Self(Source::Answer(ticket), PhantomData)
    }
}

impl Pending<AllAnswered> {
    pub fn answers(ticket: Ticket<Vec<Answer>>) -> Self {
        Self(Source::Answers(ticket), PhantomData)
    }
}

impl Pending<View> {
    pub fn view(ticket: ViewTicket) -> Self {
        Self(Source::View(ticket), PhantomData)
    }
}

impl Pending<TurnPage> {
    pub fn turns(read: impl FnOnce() -> Result<TurnPage, Error> + Send + 'static) -> Self {
        Self(Source::LogRead(Box::new(move || Ok(turns_json(&read()?)))), PhantomData)
    }
}

impl<T: Serialize> Pending<T> {
    pub fn ready(result: T) -> Self {
        Self(Source::Ready(json!(result)), PhantomData)
    }

    /// A read of what is in memory.
    pub fn read(host: &Host, read: impl FnOnce(&Host) -> T + Send + 'static) -> Self {
        let host = host.clone();
        Self(Source::Read(Box::new(move || json!(read(&host)))), PhantomData)
    }

    /// A read of the log, which can be long.
    pub fn read_log(
        host: &Host,
        read: impl FnOnce(&Host) -> Result<T, Error> + Send + 'static,
    ) -> Self {
        let host = host.clone();
        Self(Source::LogRead(Box::new(move || Ok(json!(read(&host)?)))), PhantomData)
    }

    /// A call that waits for the writer in a way of its own.
    pub fn blocking(wait: impl FnOnce() -> Result<T, Failure> + Send + 'static) -> Self {
        Self(Source::Blocking(Box::new(move || Ok(json!(wait()?)))), PhantomData)
    }

    pub fn slow(wait: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Self {
        Self(Source::Slow(Box::new(move || Ok(json!(wait()?)))), PhantomData)
    }

    pub fn untyped(self) -> Pending {
        Pending(self.0, PhantomData)
    }
}

impl Pending {
    /// Whether [`Pending::wait`] would return at once.
    pub fn is_ready(&self) -> bool {
        match &self.0 {
            Source::Ready(_) | Source::Read(_) => true,
            Source::Answer(ticket) => ticket.is_ready(),
            Source::Answers(ticket) => ticket.is_ready(),
            Source::View(ticket) => ticket.is_ready(),
            Source::LogRead(_) | Source::Blocking(_) | Source::Slow(_) => false,
        }
    }

    pub fn reads_the_log(&self) -> bool {
        matches!(self.0, Source::LogRead(_))
    }

    pub fn is_slow(&self) -> bool {
        matches!(self.0, Source::Slow(_))
    }

    /// About how much memory it keeps, beyond what its request took.
    pub fn bytes_kept(&self) -> usize {
        if let Source::View(ticket) = &self.0 { ticket.bytes_kept() } else { 0 }
    }

    pub fn wait(self) -> Result<Payload, Failure> {
        Ok(match self.0 {
            Source::Ready(result) => result.into(),
            Source::Answer(ticket) => Payload::Answer(Answered { answer: ticket.wait()? }),
            Source::Answers(ticket) => {
                json!(AllAnswered { answer: Answer::Ok, answers: ticket.wait()? }).into()
            }
            Source::View(ticket) => Payload::View(Box::new(ticket.wait()?.into())),
            Source::Read(read) => read().into(),
            Source::LogRead(read) | Source::Slow(read) => read()?.into(),
            Source::Blocking(wait) => wait()?.into(),
        })
    }
}
