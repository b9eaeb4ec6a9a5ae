use std::path::Path;
use std::sync::Arc;

use lastword_core::State;
use lastword_store::{FileLog, Folder, Replay};

use crate::host::view_of;
use crate::{Error, Labels, View};

/// A store as it was at one moment. Opening one takes no lock and writes nothing, so it does not
/// disturb a live host. It can show a batch whose sync that host has not yet finished.
#[derive(Clone, Debug)]
pub struct Reader {
    state: State,
    labels: Labels,
}

impl Reader {
    /// Reads the store in this folder.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let replay: Replay = FileLog::read(Arc::new(Folder::new(folder)))?;
        Ok(Self { state: replay.state, labels: Labels::default() })
    }

    /// Words the views with other labels.
    #[must_use]
    pub fn with_labels(self, labels: Labels) -> Self {
        Self { labels, ..self }
    }

    /// One session.
    pub fn view(&self, session: &str) -> Result<View, Error> {
        view_of(self.state.session(session).cloned(), session, &self.labels)
    }

    /// All sessions, in the order of their ids.
    pub fn views(&self) -> impl Iterator<Item = View> {
        self.state.sessions().map(|state| state.view(&self.labels))
    }
}
