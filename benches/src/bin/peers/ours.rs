//! lastword as a library, with and without polling, and behind `serve`.

use std::io::{self, BufRead, BufReader, BufWriter, PipeReader, PipeWriter, Write};
use std::thread;

use anyhow::{Result, ensure};
use lastword::{Answer, Host, Location, Options, Request, Ticket};
use lastword_benches::workload::{CHATS, command, opening};
use lastword_benches::{pipeline, scratch_folder};
use parking_lot::Mutex;
use serde_json::json;
use tempfile::TempDir;

use crate::race::Store;

pub struct Lastword {
    host: Host,
    folder: Option<TempDir>,
}

impl Lastword {
    pub fn open(warm: u64) -> Result<Self> {
        let folder = scratch_folder()?;
        Self::warmed(Host::open(&folder)?, Some(folder), warm)
    }

    pub fn without_polling(warm: u64) -> Result<Self> {
        let (folder, mut options) = (scratch_folder()?, Options::default());
        options.polling = false;
        Self::warmed(Host::open_with(&folder, options)?, Some(folder), warm)
    }

    pub fn at(store: Location, warm: u64) -> Result<Self> {
        Self::warmed(Host::open(store)?, None, warm)
    }

    fn warmed(host: Host, folder: Option<TempDir>, warm: u64) -> Result<Self> {
        pipeline(&host, opening(CHATS, warm))?;
        Ok(Self { host, folder })
    }
}

impl Store for Lastword {
    type Item = Request;
    type Ticket = Ticket<Answer>;

    fn prepare(&self, chat: u64, step: u64) -> Result<Request> {
        Ok(command(chat, step))
    }

    fn submit(&self, request: Request) -> Result<Self::Ticket> {
        Ok(self.host.submit(request))
    }

    fn wait(&self, ticket: Self::Ticket) -> Result<()> {
        ensure!(matches!(ticket.wait()?, Answer::Ok | Answer::Recorded), "a command did nothing");
        Ok(())
    }
}

/// The loop of `lastword serve`, on the far side of two pipes.
pub struct Serve {
    requests: Mutex<BufWriter<PipeWriter>>,
    replies: Mutex<(BufReader<PipeReader>, String)>,
}

impl Serve {
    pub fn open(warm: u64) -> Result<Self> {
        let Lastword { host, folder } = Lastword::open(warm)?;
        let ((input, requests), (replies, output)) = (io::pipe()?, io::pipe()?);
        thread::spawn(move || {
            let _folder = folder;
            let input = BufReader::with_capacity(64 << 10, input);
            lastword_cli::converse(host, input, &Mutex::new(BufWriter::new(output)))
        });
        let replies = Mutex::new((BufReader::new(replies), String::new()));
        Ok(Self { requests: Mutex::new(BufWriter::new(requests)), replies })
    }
}

impl Store for Serve {
    type Item = String;
    type Ticket = ();

    fn prepare(&self, chat: u64, step: u64) -> Result<String> {
        let mut request = json!(command(chat, step).command);
        (request["jsonrpc"], request["id"]) = (json!("2.0"), json!(step * CHATS + chat));
        Ok(format!("{request}\n"))
    }

    fn submit(&self, line: String) -> Result<()> {
        Ok(self.requests.lock().write_all(line.as_bytes())?)
    }

    fn wait(&self, (): ()) -> Result<()> {
        let (replies, line) = &mut *self.replies.lock();
        if !replies.buffer().contains(&b'\n') {
            self.requests.lock().flush()?;
        }
        line.clear();
        replies.read_line(line)?;
        let was_taken = line.ends_with("\"ok\"}}\n") || line.ends_with("\"recorded\"}}\n");
        ensure!(was_taken, "a command did nothing: {line}");
        Ok(())
    }
}
