//! Gets orders to each session's keeper thread, which exists only while it has something to do.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;

use super::keeper::Keeper;
use super::{Activity, Shared};
use crate::agents::Response;
use crate::command::StartFailed;
use crate::{Answer, Effect, Error, SessionId, WaitId};

pub(super) enum Order {
    CarryOut(Effect),
    Respond(WaitId, Response),
    /// Feed in what the agent has written, then drop the sender.
    CatchUp(SyncSender<()>),
    CutShort(SyncSender<Result<Answer, Error>>),
    EndBackgroundWork,
    Replace,
    /// End the agent, whatever the store says.
    End,
}

#[derive(Default)]
pub(super) struct Mailboxes {
    inner: Mutex<Inner>,
}

#[derive(Default)]
struct Inner {
    boxes: HashMap<SessionId, Mailbox>,
    threads: Vec<JoinHandle<()>>,
    quitting: bool,
}

struct Mailbox {
    orders: Vec<Order>,
    /// Wakes the keeper from its poll.
    bell: UnixStream,
}

impl Mailbox {
    fn post(&mut self, order: Order) {
        self.orders.push(order);
        // If the socket is full, the bell is ringing already.
        let _ = self.bell.write(&[0]);
    }
}

pub(super) fn post(shared: &Arc<Shared>, session: &SessionId, order: Order) {
    let mut inner = shared.mailboxes.inner.lock();
    if let Some(mailbox) = inner.boxes.get_mut(session) {
        return mailbox.post(order);
    }
    if inner.quitting {
        return;
    }
    match start_keeper(shared, session) {
        Ok((bell, thread)) => {
            inner.boxes.insert(session.clone(), Mailbox { orders: vec![order], bell });
            inner.threads.retain(|thread| !thread.is_finished());
            inner.threads.push(thread);
        }
        Err(cause) => {
            drop(inner);
            let problem = format!("cannot start a thread for the agent: {cause}");
            drop(shared.host.submit(StartFailed::new(session).detail(problem.as_str())));
            (shared.observer)(session, Activity::Trouble(problem));
        }
    }
}

fn start_keeper(
    shared: &Arc<Shared>,
    session: &SessionId,
) -> io::Result<(UnixStream, JoinHandle<()>)> {
    let (bell, ear) = UnixStream::pair()?;
    bell.set_nonblocking(true)?;
    ear.set_nonblocking(true)?;
    let (shared, session) = (shared.clone(), session.clone());
    let keep = move || Keeper::new(Inbox { shared, session, ear }).run();
    Ok((bell, thread::Builder::new().name("lastword-agent".into()).spawn(keep)?))
}

impl Mailboxes {
    pub fn sessions(&self) -> Vec<SessionId> {
        self.inner.lock().boxes.keys().cloned().collect()
    }

    /// From now on, no agent is started.
    pub fn begin_quitting(&self) {
        self.inner.lock().quitting = true;
    }

    pub fn is_quitting(&self) -> bool {
        self.inner.lock().quitting
    }

    /// Ends every agent, and waits for their keepers.
    pub fn end_all(&self) {
        let mut inner = self.inner.lock();
        inner.boxes.values_mut().for_each(|mailbox| mailbox.post(Order::End));
        let threads = std::mem::take(&mut inner.threads);
        drop(inner);
        for thread in threads {
            let _ = thread.join();
        }
    }
}

/// A keeper's end of its mailbox.
pub(super) struct Inbox {
    pub shared: Arc<Shared>,
    pub session: SessionId,
    pub ear: UnixStream,
}

impl Inbox {
    /// The orders that wait. With none, an idle keeper is retired, and gets `None`.
    pub fn take(&mut self, idle: bool) -> Option<Vec<Order>> {
        while self.ear.read(&mut [0; 64]).is_ok_and(|count| count > 0) {}
        let mut inner = self.shared.mailboxes.inner.lock();
        let orders = std::mem::take(&mut inner.boxes.get_mut(&self.session)?.orders);
        if idle && orders.is_empty() {
            inner.boxes.remove(&self.session);
            return None;
        }
        Some(orders)
    }
}
