//! `lastword timeline`.

mod axis;
mod lanes;
mod page;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lastword::history::Query;
use lastword::{Error, Location, Reader, SessionId};

use crate::log::Period;
use crate::stores::{self, Chosen};
use lanes::{Lane, Moments};

pub const EXAMPLES: &str = "\
Examples:
  lastword timeline -o timeline.html                 Every session that `run` has made
  lastword timeline port -o port.html                Session `port`, with its workers
  lastword timeline --data ./state --since 1d > day.html";

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this session and its workers
    session: Option<String>,
    #[command(flatten)]
    store: Chosen,
    #[command(flatten)]
    period: Period,
    /// Draw at most the latest N events of each store
    #[arg(long, value_name = "N", default_value = "10000")]
    last: usize,
    /// Write the page to this file, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn main(arguments: Arguments) -> Result<()> {
    let Arguments { session, store, period, last, output } = &arguments;
    ensure!(output.is_some() || !io::stdout().is_terminal(), "name a file for the page with -o");
    let locations = match session {
        Some(session) => vec![store.holding(session)?],
        None => store.all()?,
    };
    let (mut lanes, mut is_whole) = (Vec::new(), true);
    for location in &locations {
        match read(location, session.as_deref(), period.query(), *last) {
            Ok((own, whole)) => {
                lanes.extend(own);
                is_whole &= whole;
            }
            Err(error)
                if !store.is_named()
                    && matches!(error.downcast_ref(), Some(Error::NoStore { .. })) => {}
            Err(error) => return Err(error),
        }
    }
    let page = page::render(&lanes, is_whole)?;
    match output {
        Some(file) => write_private(file, &page).with_context(|| format!("cannot write {file:?}")),
        None => Ok(io::stdout().write_all(page.as_bytes())?),
    }
}

/// The page quotes messages and reports, so only its owner may read it, as with the store.
fn write_private(path: &Path, page: &str) -> io::Result<()> {
    let mut file = lastword_process::private_file().create(true).truncate(true).open(path)?;
    // A file that was there has kept its own mode.
    #[cfg(unix)]
    if file.metadata()?.is_file() {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    file.write_all(page.as_bytes())
}

/// A store's lanes, and whether they show all of its history.
fn read(
    location: &Location,
    leader: Option<&str>,
    mut query: Query,
    last: usize,
) -> Result<(Vec<Lane>, bool)> {
    let reader = Reader::open(location)?;
    let parents = lanes::Parents::from_iter(reader.views().map(|it| (it.session, it.parent)));
    if let Some(leader) = leader.map(SessionId::from) {
        let is_led = |it: &&SessionId| lanes::lineage(&parents, it).contains(&leader);
        query.sessions = parents.keys().filter(is_led).cloned().collect();
        query.sessions.first().ok_or_else(|| stores::unknown(&leader))?;
    }
    let mut moments = Moments::keeping(last, query.since.take());
    loop {
        let page = reader.history(&query)?;
        page.entries.into_iter().for_each(|entry| moments.add(entry));
        let Some(next) = page.next else {
            let is_whole = page.kept_from == 1 && moments.is_whole && query.until.is_none();
            return Ok((moments.into_lanes(&parents), is_whole));
        };
        query.after = next;
    }
}
