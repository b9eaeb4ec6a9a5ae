//! A TCP relay to the test's server, which can break one commit in a chosen way.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use parking_lot::Mutex;

use super::server::url;
use crate::support::wait_for;

/// The message that ends a statement, and has the server commit it.
const SYNC: &[u8] = b"S\0\0\0\x04";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    /// The connection closes, and the server never sees the commit.
    Request,
    /// The server commits, and then the connection closes.
    Answer,
    /// The server commits, and the connection goes silent.
    AnswerSilently,
    /// The server runs the statement, and is left waiting to commit it.
    Halfway,
}

#[derive(Clone)]
pub struct Relay {
    pub url: String,
    next_cut: Arc<Mutex<Option<Cut>>>,
    /// No new connection gets through.
    is_down: Arc<AtomicBool>,
}

impl Relay {
    pub fn to(port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = url(listener.local_addr().unwrap().port());
        let relay = Self { url, next_cut: Arc::default(), is_down: Arc::default() };
        let own = relay.clone();
        thread::spawn(move || {
            for client in
                listener.incoming().flatten().filter(|_| !own.is_down.load(Ordering::SeqCst))
            {
                let (own, Ok(server)) = (own.clone(), TcpStream::connect(("127.0.0.1", port)))
                else {
                    return;
                };
                thread::spawn(move || own.carry(&client, &server));
            }
        });
        relay
    }

    /// Returns once a commit has met with this.
    pub fn cut(&self, how: Cut) {
        *self.next_cut.lock() = Some(how);
        wait_for("a commit to cut", || self.next_cut.lock().is_none().then_some(()));
    }

    pub fn set_down(&self, is_down: bool) {
        self.is_down.store(is_down, Ordering::SeqCst);
    }

    fn carry(&self, client: &TcpStream, server: &TcpStream) {
        [client, server].iter().for_each(|it| it.set_nodelay(true).unwrap());
        let cut = Mutex::new(None);
        let close = || [client, server].map(|it| it.shutdown(Shutdown::Both).ok());
        thread::scope(|scope| {
            scope.spawn(|| {
                each_read(server, |bytes| match *cut.lock() {
                    None => drop({ client }.write_all(bytes)),
                    Some(Cut::Answer) => drop(close()),
                    Some(_) => {}
                });
                cut.lock().is_none().then(close);
            });
            each_read(client, |bytes| {
                let mut cut = cut.lock();
                if cut.is_some() {
                    return;
                }
                if bytes.ends_with(SYNC) && bytes.windows(6).any(|it| it == b"\"note\"") {
                    *cut = self.next_cut.lock().take();
                }
                match *cut {
                    Some(Cut::Request) => drop(close()),
                    Some(Cut::Halfway) => {
                        drop({ server }.write_all(&bytes[..bytes.len() - SYNC.len()]))
                    }
                    _ => drop({ server }.write_all(bytes)),
                }
            });
            cut.lock().is_none().then(close);
        });
    }
}

fn each_read(mut from: &TcpStream, mut take: impl FnMut(&[u8])) {
    let mut buffer = vec![0; 1 << 20];
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        take(&buffer[..count]);
    }
}
