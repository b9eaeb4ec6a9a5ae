//! Gets messages to each session's thread, which exists only while it has something to do.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::{io, mem};

use lastword_process::Waker;
use parking_lot::Mutex;

use crate::agents::driver::Input;
use crate::{Action, Found, SessionId};

pub(super) enum Message {
    Input(Input),
    /// Store what the agent has written, then drop the sender.
    CatchUp(SyncSender<()>),
    Attach(Attach),
    /// Drop the sender once the agent is gone.
    AwaitEnd(Sender<()>),
    /// Leave the agent to its holder.
    Leave,
}

/// Take up the holder of the session's agent.
pub(super) struct Attach {
    /// This host is going to run the session. Otherwise it is only a visitor.
    pub is_own: bool,
    /// Gets what the holder shows of an agent that is not gone.
    pub found: Sender<Found>,
    /// Ends once that has been stored.
    pub settled: Receiver<()>,
}

impl Message {
    pub fn is_interrupt(&self) -> bool {
        matches!(self, Self::Input(Input::Effect(it)) if matches!(it.action, Action::Interrupt { .. }))
    }
}

impl From<Input> for Message {
    fn from(input: Input) -> Self {
        Self::Input(input)
    }
}

#[derive(Clone, Default)]
pub(super) struct Mailboxes(Arc<Mutex<Inner>>);

#[derive(Default)]
struct Inner {
    open: HashMap<SessionId, Mailbox>,
    threads: Vec<JoinHandle<()>>,
    /// No thread is started any more.
    quitting: bool,
}

struct Mailbox {
    messages: Vec<Message>,
    waker: Waker,
}

impl Mailbox {
    fn post(&mut self, message: Message) {
        self.messages.push(message);
        self.waker.wake();
    }
}

impl Mailboxes {
    /// If the session has no thread, this starts one that runs `serve`.
    pub fn post(
        &self,
        session: &SessionId,
        message: Message,
        serve: impl FnOnce(Inbox) + Send + 'static,
    ) -> io::Result<()> {
        let mut inner = self.0.lock();
        if let Some(mailbox) = inner.open.get_mut(session) {
            mailbox.post(message);
        } else if !inner.quitting {
            let waker = Waker::new()?;
            let inbox =
                Inbox { session: session.clone(), waker: waker.clone(), mailboxes: self.clone() };
            let thread = thread::Builder::new().name("lastword-agent".into());
            let thread = thread.spawn(|| serve(inbox))?;
            inner.open.insert(session.clone(), Mailbox { messages: vec![message], waker });
            inner.threads.retain(|thread| !thread.is_finished());
            inner.threads.push(thread);
        }
        Ok(())
    }

    /// Has a session's thread look again at what it waits for.
    pub fn wake(&self, session: &SessionId) {
        if let Some(mailbox) = self.0.lock().open.get(session) {
            mailbox.waker.wake();
        }
    }

    /// The sessions that have a thread.
    pub fn sessions(&self) -> Vec<SessionId> {
        self.0.lock().open.keys().cloned().collect()
    }

    /// Gives every thread its last message, and starts no more.
    pub fn close(&self, last: impl Fn() -> Message) {
        let mut inner = self.0.lock();
        inner.quitting = true;
        for mailbox in inner.open.values_mut() {
            mailbox.post(last());
        }
    }

    pub fn join(&self) {
        let threads = mem::take(&mut self.0.lock().threads);
        for thread in threads {
            let _ = thread.join();
        }
    }
}

/// A thread's end of its mailbox.
pub(super) struct Inbox {
    pub session: SessionId,
    /// Is woken by each message.
    pub waker: Waker,
    mailboxes: Mailboxes,
}

impl Inbox {
    /// The messages that wait. If there are none and the thread is idle, the mailbox is closed, and
    /// the thread must end.
    pub fn take(&self, is_idle: bool) -> Option<Vec<Message>> {
        let mut inner = self.mailboxes.0.lock();
        let messages = mem::take(&mut inner.open.get_mut(&self.session)?.messages);
        if is_idle && messages.is_empty() {
            inner.open.remove(&self.session);
            return None;
        }
        Some(messages)
    }

    /// The interrupts that wait, unless another message is ahead of them.
    pub fn take_interrupts(&self) -> Vec<Message> {
        let mut inner = self.mailboxes.0.lock();
        let Some(Mailbox { messages, .. }) = inner.open.get_mut(&self.session) else {
            return Vec::new();
        };
        let count = messages.iter().take_while(|message| message.is_interrupt()).count();
        messages.drain(..count).collect()
    }

    /// How many sessions have a thread.
    pub fn count_all(&self) -> usize {
        self.mailboxes.0.lock().open.len()
    }

    pub fn is_quitting(&self) -> bool {
        self.mailboxes.0.lock().quitting
    }
}
