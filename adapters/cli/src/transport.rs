//! `--via`: another machine, reached by a command that runs its last argument in a shell there.

use std::path::Path;
use std::process::Command;
use std::str::FromStr;

use lastword::Found;
use lastword::supervisor::Remote;

#[derive(Clone)]
pub struct Transport(lastword_process::Transport);

impl Transport {
    pub fn run_from(folder: &Path, text: &str) -> Result<Self, String> {
        lastword_process::Transport::run_from(Some(folder), text).map(Self)
    }
}

impl FromStr for Transport {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(Self)
    }
}

impl Remote for Transport {
    fn name(&self) -> String {
        self.0.name()
    }

    fn command(&self, line: &str) -> Command {
        self.0.command(line)
    }

    fn probe(&self, mark: &str) -> Found {
        self.0.probe(mark)
    }

    fn end(&self, mark: &str) {
        self.0.end(mark);
    }
}
