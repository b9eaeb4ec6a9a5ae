//! JSON-RPC, one message to a line. One thread submits requests as fast as it can read them, so
//! that they share syncs. Another answers them in order, apart from those that wait for an agent.

mod notifier;
pub(crate) mod replies;
pub(crate) mod requests;

use std::io::{self, BufRead};
use std::thread::{self, Scope};

use crossbeam_channel::Receiver;
use lastword::{Error, Host};

use crate::lines::{Line, Lines};
use crate::methods::{self, define::Context};
use crate::served::Served;
use notifier::Notifier;
use replies::Message;
pub use replies::Output;

/// The longest text fits even if every character is escaped.
pub(crate) const MAX_LINE_BYTES: usize = 32 << 20;
/// Replies that may wait for the client to read. Past this, no more requests are read.
const MAX_UNREAD_REPLIES: usize = 16 << 10;
/// A reply counts once more for each this many bytes of its request and its view. So all that
/// are unread keep about 64 MiB at most.
const BYTES_PER_REPLY: usize = 4 << 10;

/// Answers requests until the input ends. A supervisor then quits, or detaches if it keeps its agents alive.
///
/// `served` must have the store's last handle, since the notifications end only when it closes.
/// `on_upkeep_failure` gets what [`Host::take_upkeep_failure`] gives after each reply.
pub fn serve(
    served: impl Into<Served>,
    input: impl BufRead,
    output: &Output,
    on_upkeep_failure: impl FnMut(Error) + Send,
) -> io::Result<()> {
    let served = served.into();
    thread::scope(|scope| {
        let (sender, receiver) = crossbeam_channel::bounded(MAX_UNREAD_REPLIES);
        let responder = thread::Builder::new().spawn_scoped(scope, {
            let host = served.host.clone();
            move || respond(scope, &host, &receiver, output, on_upkeep_failure)
        });
        let responder = responder.map_err(|it| io::Error::other(no_thread(it)))?;
        // Moved in, so that it is dropped before the scope waits for the notifier's threads.
        let served = served;
        let mut notifier = Notifier::new(scope, output);

        let mut lines = Lines::new(input, MAX_LINE_BYTES);
        while let Some(line) =
            lines.read().map_err(unreadable).inspect_err(|_| drop(served.lose_host()))?
        {
            let length = if let Line::Whole(bytes) = line { bytes.len() } else { 0 };
            let messages = requests::begin_line(line, |method, params| {
                let context = Context { served: &served, subscriptions: Some(&mut notifier) };
                methods::find(method)?.begin(context, params)
            });
            let bytes = length + messages.iter().map(Message::bytes_kept).sum::<usize>();
            let padding = (0..bytes / BYTES_PER_REPLY).map(|_| Message::Padding);
            if messages.into_iter().chain(padding).any(|message| sender.send(message).is_err()) {
                break;
            }
        }
        drop(sender);
        let responded =
            responder.join().map_err(|_| io::Error::other("the thread that answers has failed"))?;
        responded.and(served.lose_host().map_err(io::Error::other))
    })
}

fn respond<'scope>(
    scope: &'scope Scope<'scope, '_>,
    host: &Host,
    messages: &Receiver<Message>,
    output: &'scope Output,
    mut on_upkeep_failure: impl FnMut(Error),
) -> io::Result<()> {
    for message in messages {
        // Replies that are ready together leave together, but none waits for a later one's sync.
        if !message.is_ready() {
            output.lock().flush()?;
        }
        if message.is_slow() {
            let write =
                move || message.write(std::iter::empty(), output).and(output.lock().flush());
            thread::Builder::new().spawn_scoped(scope, write)?;
        } else {
            message.write(messages.iter(), output)?;
        }
        if messages.is_empty() {
            output.lock().flush()?;
        }
        if let Some(failure) = host.take_upkeep_failure() {
            on_upkeep_failure(failure);
        }
    }
    Ok(())
}

fn unreadable(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot read the input: {error}"))
}

fn no_thread(cause: io::Error) -> Error {
    Error::io("start the thread", "lastword-server", cause)
}
