//! A person's Stop when the store takes nothing: it is left for the next host, and the agent is
//! ended all the same.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use lastword_process::holder::Home;
use lastword_process::{Identity, end_regardless, end_together};

use super::holder::home_of;
use super::probing::identity_of;
use super::remote::Remote;
use crate::command::{Close, Stop};
use crate::{
    AgentState, By, Command, Error, Found, Host, Location, Request, SessionId, Timestamp, View,
};

/// A Stop is left as an empty file, for which even a full disk has room. Its name is
/// `TIME.KIND.CHECKSUM.stop`, with the checksum of the session's name.
const EXTENSION: &str = ".stop";

/// Leaves a person's Stop or close in this folder. Returns the file.
pub fn leave_stop(folder: &Path, command: &Command, at: Timestamp) -> io::Result<PathBuf> {
    let (session, kind) = match command {
        Command::Stop(Stop { session, by: By::Person, all, .. }) => {
            (session, if *all { "all" } else { "one" })
        }
        Command::Close(Close { session, .. }) => (session, "shut"),
        _ => return Err(io::ErrorKind::InvalidInput.into()),
    };
    let path = folder.join(format!("{}.{kind}.{}{EXTENSION}", at.get(), checksum(session)));
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    File::create(&path)?;
    // Without this it still survives all but a power cut.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(path)
}

/// Stores the Stops that were left in this folder, each at its own time.
pub fn store_left_stops(host: &Host, folder: &Path) -> Result<(), Error> {
    for name in left_stops(folder) {
        match request_of(host, &name).map(|request| host.call(request)) {
            Some(Err(error)) if error.reason().is_none() => return Err(error),
            _ => drop(fs::remove_file(folder.join(name))),
        }
    }
    Ok(())
}

/// Whether a host has left a Stop or a holder in this socket folder.
pub fn has_leftovers(folder: &Path) -> bool {
    !left_stops(folder).is_empty() || !Home::named(String::new(), folder).is_empty()
}

/// Ends these sessions' agents for a Stop that cannot be stored. Says whether none is left.
pub fn end_unrecorded(
    (store, socket_folder): (&Location, &Path),
    views: &[&View],
    remote: Option<&dyn Remote>,
) -> bool {
    let (home, identities) = (home_of(store, socket_folder), identities(views.iter().copied()));
    // Any other belongs to the store of which this one is a copy.
    let is_ours = |identity: &&Identity| home.serves(identity) || !identity.has_another_host();
    let ours = Vec::from_iter(identities.iter().filter(is_ours).cloned());
    end_regardless(&ours);
    let is_ended_afar = |identity: &Identity| {
        identity.remote().is_none_or(|place| {
            remote.filter(|remote| remote.name() == place.machine).is_some_and(|remote| {
                remote.end(&place.mark);
                remote.probe(&place.mark) == Found::Absent
            })
        })
    };
    let ended = ours.iter().filter(|it| is_ended_afar(it) && it.probe() == Found::Absent);
    ended.count() == identities.len()
}

/// Ends the agents that have neither a host nor a holder, although that cannot be stored.
pub fn end_unrecorded_orphans(views: &[View]) {
    end_together(&identities(views.iter()));
}

fn identities<'v>(views: impl Iterator<Item = &'v View>) -> Vec<Identity> {
    let agents = views.flat_map(|view| &view.agent).filter(|agent| agent.state != AgentState::Gone);
    agents.filter_map(|agent| identity_of(agent.process.as_ref())).collect()
}

/// Oldest first. A team's Stop comes before its close.
fn left_stops(folder: &Path) -> Vec<String> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = files.filter_map(|file| file.file_name().into_string().ok());
    let mut names = Vec::from_iter(names.filter(|name| parse(name).is_some()));
    names.sort();
    names
}

fn parse(name: &str) -> Option<(Timestamp, &str, &str)> {
    let (at, rest) = name.strip_suffix(EXTENSION)?.split_once('.')?;
    let (kind, session) = rest.split_once('.')?;
    Some((at.parse::<u64>().ok()?.into(), kind, session))
}

/// None if it was stored after all, or if another host has since given the session other work.
fn request_of(host: &Host, name: &str) -> Option<Request> {
    let (at, kind, session) = parse(name)?;
    let view = host.view(host.states(None).find(|it| checksum(it.id()) == session)?.id()).ok()?;
    let command = match kind {
        "shut" => Command::from(Close::new(&view.session)),
        _ if view.stops.iter().any(|stop| stop.at >= at) => return None,
        _ => Stop::new(&view.session, By::Person).all(kind == "all").into(),
    };
    view.turns.iter().all(|turn| turn.started_at <= at).then(|| Request::new(command).at(at))
}

fn checksum(session: &SessionId) -> String {
    format!("{:x}-{:08x}", session.len(), crc32fast::hash(session.as_bytes()))
}
