use std::fmt;
use std::sync::Arc;

use lastword_core::State;
use lastword_store::{Archive, Position, Replay};

use crate::history::{self, Explanation, Page, Query, TurnPage};
use crate::host::view_of;
use crate::{Error, Labels, Location, Refusal, View};

/// A store as it was at one moment. Opening one takes no lock and writes nothing, so it does not
/// disturb a live host. In a folder, it can show a batch whose sync that host has not yet finished.
///
/// ```
/// use lastword::{By, Host, Reader};
///
/// # let folder = tempfile::tempdir()?;
/// let host = Host::open(&folder)?;
/// host.session("chat")?.send("m1", By::Person, "Hello.")?;
///
/// let reader = Reader::open(&folder)?; // As from another process.
/// assert!(reader.view("chat")?.working);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Reader {
    archive: Arc<dyn Archive>,
    state: State,
    position: Position,
    labels: Labels,
}

impl Reader {
    /// Reads the store.
    pub fn open(store: impl Into<Location>) -> Result<Self, Error> {
        let archive = store.into().archive()?;
        let Replay { state, position, .. } = archive.replay()?;
        Ok(Self { archive, state, position, labels: Labels::default() })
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

    /// A page of the log. Unlike the rest, it includes what was stored after the opening.
    pub fn history(&self, query: &Query) -> Result<Page, Error> {
        history::page(&*self.archive, query, Position::MAX)
    }

    /// As [`Host::turns`](crate::Host::turns).
    pub fn turns(
        &self,
        session: &str,
        before: Option<&str>,
        limit: usize,
    ) -> Result<TurnPage, Error> {
        let state = self.state.session(session).ok_or_else(|| Refusal::unknown_session(session))?;
        history::turns(&*self.archive, (state, self.position), (before, limit), &self.labels)
    }

    /// As [`Host::explain`](crate::Host::explain).
    pub fn explain(&self, session: &str, turn: Option<&str>) -> Result<Explanation, Error> {
        let state = self.state.session(session).ok_or_else(|| Refusal::unknown_session(session))?;
        history::explain(&*self.archive, (state, self.position), turn, &self.labels)
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reader").field(&self.archive.name()).field(&self.position).finish()
    }
}
