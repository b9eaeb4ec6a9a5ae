//! Writes an agent's traffic in the form that `Trace` reads.

use std::io::{self, Write};
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::json;

pub(super) enum Traffic<'a> {
    ToAgent(&'a str),
    FromAgent(&'a str),
    Exit { code: Option<i32>, signal: Option<i32> },
}

pub(super) struct Recording {
    began: Instant,
    /// Dropped after a failure, since a recording with a gap would mislead.
    to: Mutex<Option<Box<dyn Write + Send>>>,
}

impl Recording {
    pub fn new(to: impl Write + Send + 'static) -> Self {
        Self { began: Instant::now(), to: Mutex::new(Some(Box::new(to))) }
    }

    /// Each line is written at once, so that a crash leaves all that came before it.
    pub fn add(&self, traffic: Traffic) -> io::Result<()> {
        let line = |dir, line| match crate::agents::parse_line(line) {
            Ok(frame) => json!({"dir": dir, "frame": frame}),
            Err(_) => json!({"dir": dir, "raw": line.trim_end()}),
        };
        let mut entry = match traffic {
            Traffic::ToAgent(text) => line("in", text),
            Traffic::FromAgent(text) => line("out", text),
            Traffic::Exit { code, signal } => json!({"exit": {"code": code, "signal": signal}}),
        };
        entry["t_ms"] = json!(self.began.elapsed().as_millis());

        let mut to = self.to.lock();
        let Some(writer) = to.as_mut() else { return Ok(()) };
        let written = writer.write_all(format!("{entry}\n").as_bytes());
        written.and_then(|()| writer.flush()).inspect_err(|_| *to = None)
    }
}
