//! A person's Stop when the store takes nothing: it is left for the next host, and the agent is
//! ended all the same.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use lastword_process::{Identity, create_private_folder, end_regardless, end_together};

use super::holder::home_of;
use super::probing::identity_of;
use super::remote::Remote;
use crate::command::{Close, Stop};
use crate::view::StopView;
use crate::{
    AgentState, By, Command, Error, Found, Host, Location, Request, StopReason, Timestamp, View,
};

/// A Stop is left as an empty file, for which even a full disk has room. Its name is
/// `TIME.KIND.CHECKSUM.stop`, with the checksum of the session's name.
const EXTENSION: &str = ".stop";

/// Leaves a person's Stop or close in the store's folder, or else in this user's state folder.
/// Returns the file.
pub fn leave_stop(store: &Location, command: &Command, at: Timestamp) -> Option<PathBuf> {
    let (session, kind) = match command {
        Command::Stop(Stop { session, by: By::Person, all, .. }) => {
            (session, if *all { "all" } else { "one" })
        }
        Command::Close(Close { session, .. }) => (session, "shut"),
        _ => return None,
    };
    let name = format!("{}.{kind}.{}{EXTENSION}", at.get(), checksum(session));
    let leave_in = |folder: &Path| {
        File::create(folder.join(&name)).ok()?;
        // Without this it still survives all but a power cut.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Some(folder.join(&name))
    };
    store.folder().and_then(leave_in).or_else(|| {
        let folder = state_folder(store)?;
        create_private_folder(&folder).ok()?;
        leave_in(&folder)
    })
}

/// Stores the Stops that were left for this store, each at its own time.
pub(crate) fn store_left_stops(host: &Host) -> Result<(), Error> {
    for (name, folder) in left_stops(host.location()) {
        match request_of(host, &name).map(|request| host.call(request)) {
            Some(Err(error)) if error.reason().is_none() => return Err(error),
            _ => drop(fs::remove_file(folder.join(name))),
        }
    }
    Ok(())
}

/// Whether a host on this machine has left a Stop or a holder behind.
pub fn has_leftovers(store: &Location, socket_folder: &Path) -> bool {
    !left_stops(store).is_empty() || !home_of(store, socket_folder).is_empty()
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
fn left_stops(store: &Location) -> Vec<(String, PathBuf)> {
    let mut stops = Vec::new();
    for folder in store.folder().map(PathBuf::from).into_iter().chain(state_folder(store)) {
        let files = fs::read_dir(&folder).into_iter().flatten().flatten();
        let names = files.filter_map(|file| file.file_name().into_string().ok());
        stops.extend(names.filter(|name| parse(name).is_some()).map(|name| (name, folder.clone())));
    }
    stops.sort();
    stops
}

/// Beside the command's own stores, where every host of this user's finds it.
fn state_folder(store: &Location) -> Option<PathBuf> {
    let name = match store.folder() {
        Some(folder) => folder.canonicalize().ok()?.display().to_string(),
        None => store.to_string(),
    };
    Some(lastword_process::state_folder()?.join(format!("@stops-{}", checksum(&name))))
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
    let is_close = kind == "shut";
    let is_it =
        |stop: &StopView| stop.at >= at && (!is_close || stop.reason == StopReason::UserClose);
    let is_stale =
        view.stops.iter().any(is_it) || view.turns.iter().any(|turn| turn.started_at > at);
    let command = match is_close {
        true => Command::from(Close::new(&view.session)),
        false => Stop::new(&view.session, By::Person).all(kind == "all").into(),
    };
    (!is_stale).then(|| Request::new(command).at(at))
}

fn checksum(name: &str) -> String {
    format!("{:x}-{:08x}", name.len(), crc32fast::hash(name.as_bytes()))
}
