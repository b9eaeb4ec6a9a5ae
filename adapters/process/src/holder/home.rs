//! Where a store's holders are found.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::channel::Channel;
use super::messages::{Opening, StopStatus};
use crate::identity::{HolderMark, Identity};
use crate::mark;
use crate::system::{self, Stream, connect_without_waiting};

const FOLDER: &str = "holders";
/// The extension of a spool that is saved beside its holder's socket.
pub(super) const SPOOL: &str = "spool";

/// The private folder of a store's holders, and what tells that store from a copy of it.
#[derive(Clone, Debug)]
pub struct Home {
    folder: PathBuf,
    store: String,
}

impl Home {
    /// For a store in a folder. It stays the same store if it is moved within its disk.
    pub fn of_folder(store: &Path, socket_folder: &Path) -> Self {
        let id = system::file_id(store).map(|(disk, file)| format!("{disk}:{file}"));
        Self::named(id.unwrap_or_else(|_| store.display().to_string()), socket_folder)
    }

    /// For a store that only its name tells from others.
    pub fn named(store: String, socket_folder: &Path) -> Self {
        let folder = socket_folder.join(FOLDER);
        Self { folder: std::path::absolute(&folder).unwrap_or(folder), store }
    }

    /// The identity of an agent that is about to get a holder here.
    pub fn holding(&self, mut identity: Identity) -> Identity {
        let folder = self.folder.to_string_lossy().into();
        identity.holder = Some(HolderMark { store: self.store.clone(), folder, process: None });
        identity
    }

    /// The path of the tool socket that such an agent's holder will serve.
    pub fn tool_socket(&self, identity: &Identity) -> Option<PathBuf> {
        Some(self.own_socket(identity)?.with_extension("tools"))
    }

    /// Tells an agent's holder how its session stands. It never waits.
    pub fn tell_of_stop(&self, identity: &Identity, status: StopStatus) {
        let socket = self.socket(identity).and_then(|path| connect_without_waiting(&path).ok());
        if let Some(mut channel) = socket.and_then(|stream| Channel::open(stream).ok()) {
            channel.send(&Opening::Stop(status));
            channel.flush();
        }
    }

    /// Removes what the holders of all other agents have left. One that still runs then ends.
    pub fn remove_all_but<'i>(&self, unsettled: impl Iterator<Item = &'i Identity>) {
        let names: HashSet<_> = unsettled.filter_map(Identity::short_name).collect();
        for path in
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|file| file.path())
        {
            if path
                .file_stem()
                .and_then(|name| name.to_str())
                .is_none_or(|name| !names.contains(name))
            {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// Whether the agent's holder serves this store, and not one of which this is a copy.
    pub fn serves(&self, identity: &Identity) -> bool {
        self.socket(identity).is_some()
    }

    /// Whether no holder has a socket or a spool here.
    pub fn is_empty(&self) -> bool {
        fs::read_dir(&self.folder).into_iter().flatten().next().is_none()
    }

    /// The spools that holders have saved here.
    pub fn spools(&self) -> Vec<PathBuf> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|it| it.path());
        paths.filter(|path| path.extension().is_some_and(|it| it == SPOOL)).collect()
    }

    /// Whether one of those is this agent's.
    pub fn is_spool_of(spool: &Path, identity: &Identity) -> bool {
        spool.file_stem().and_then(|name| name.to_str()) == identity.short_name()
    }

    /// Removes the folder if nothing is in it. The caller starts no more holders.
    pub fn remove_if_empty(&self) {
        let _ = fs::remove_dir(&self.folder);
    }

    /// Whether the other end of this socket belongs to an agent that has a holder here. Only Linux, macOS and
    /// Windows tell: elsewhere, false.
    pub fn has_agent_behind(&self, stream: &Stream) -> bool {
        has_agent_behind(stream, &self.folder)
    }

    pub(super) fn own_socket(&self, identity: &Identity) -> Option<PathBuf> {
        Some(self.folder.join(identity.short_name()?))
    }

    /// None if its holder serves another store, of which this one is a copy.
    pub(super) fn socket(&self, identity: &Identity) -> Option<PathBuf> {
        let holder = identity.holder.as_ref().filter(|holder| holder.store == self.store)?;
        // The last host may have kept its sockets elsewhere, as each of a database's does.
        let former = Path::new(&holder.folder).join(identity.short_name()?);
        let own = self.own_socket(identity)?;
        Some(if own.exists() || own.with_extension(SPOOL).exists() { own } else { former })
    }
}

/// `folder` has the sockets of the holders.
pub(super) fn has_agent_behind(stream: &Stream, folder: &Path) -> bool {
    let is_held_here = |variable: &[u8]| {
        mark::short_name_in(variable).is_some_and(|name| folder.join(name).exists())
    };
    let ancestry = system::peer_ancestry(stream);
    ancestry.into_iter().any(|pid| system::has_variable(pid, is_held_here))
}
