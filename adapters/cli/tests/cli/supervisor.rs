//! The supervisor's own interface, with this program as its scripted agent.

mod cases;
mod feeds;
mod serve;

use std::path::Path;

use lastword::Host;
use lastword::supervisor::Supervisor;

fn open(folder: &Path) -> Supervisor {
    Supervisor::new(&Host::open(folder).unwrap(), env!("CARGO_BIN_EXE_lastword")).unwrap()
}
