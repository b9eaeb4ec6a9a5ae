//! What was stored, a page at a time, and why a session reads as it does.
//!
//! ```
//! use lastword::command::{AgentStarted, TurnEnd, TurnStart};
//! use lastword::history::{Query, Topic};
//! use lastword::{By, End, Host};
//!
//! # let folder = tempfile::tempdir()?;
//! let host = Host::open(&folder)?;
//! let chat = host.session("chat")?;
//! host.call(AgentStarted::new("chat", 1))?;
//! host.call(TurnStart::new("chat", 1, "t1"))?;
//! chat.stop(By::Person)?;
//! host.call(TurnEnd::new("chat", 1, "t1", End::NoVerdict))?;
//!
//! let page = host.history(&Query::default().session("chat").topic(Topic::Stop))?;
//! assert_eq!(page.entries[0].text, r#"A person pressed Stop during turn "t1"."#);
//!
//! let why = host.explain("chat", Some("t1"))?;
//! assert_eq!(why.by, Some(By::Person));
//! for statement in why.end.statements {
//!     println!("{}: {}", statement.rule, statement.text);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::ops::ControlFlow;
use std::sync::Arc;

use lastword_core::history::{Explainer, PageStart, TurnReader};
pub use lastword_core::history::{
    Explanation, Finding, Happening, HistoryEntry, PastTurn, Statement, Topic, TurnPage,
};
use lastword_core::{Event, Session};
use lastword_store::{Archive, Position};
use serde::Serialize;

use crate::{Error, Labels, Location, Reason, Refusal, SessionId, Timestamp, TurnId};

/// A page ends early once its records are this large.
const MAX_PAGE_BYTES: usize = 16 << 20;

/// Which events to read. The default is the first 100 of the store, without the routine ones.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Query {
    /// Only these sessions' events. With none, everyone's.
    pub sessions: Vec<SessionId>,
    /// Only these topics. With none, all but [`Topic::Routine`].
    pub topics: Vec<Topic>,
    /// Only events at or after this time.
    pub since: Option<Timestamp>,
    /// Only events before this time.
    pub until: Option<Timestamp>,
    /// Only events after this position.
    pub after: u64,
    /// The page ends with the command that brings it to this many entries.
    pub limit: usize,
}

impl Default for Query {
    fn default() -> Self {
        let (sessions, topics) = Default::default();
        Self { sessions, topics, since: None, until: None, after: 0, limit: 100 }
    }
}

impl Query {
    /// Adds a session.
    #[must_use]
    pub fn session(mut self, session: impl Into<SessionId>) -> Self {
        self.sessions.push(session.into());
        self
    }

    /// Adds a topic.
    #[must_use]
    pub fn topic(mut self, topic: Topic) -> Self {
        self.topics.push(topic);
        self
    }

    /// Begins at this time.
    #[must_use]
    pub fn since(self, since: impl Into<Timestamp>) -> Self {
        Self { since: Some(since.into()), ..self }
    }

    /// Ends before this time.
    #[must_use]
    pub fn until(self, until: impl Into<Timestamp>) -> Self {
        Self { until: Some(until.into()), ..self }
    }

    /// Sets the size of a page.
    #[must_use]
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Goes on from a page's `next` or `read_to`.
    #[must_use]
    pub fn after(self, after: u64) -> Self {
        Self { after, ..self }
    }

    fn admits(&self, event: &Event) -> bool {
        let topic = event.topic();
        (self.topics.contains(&topic) || self.topics.is_empty() && topic != Topic::Routine)
            && self.since.is_none_or(|since| since <= event.at)
            && self.until.is_none_or(|until| event.at < until)
    }
}

/// Events, oldest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "HistoryPage"))]
#[non_exhaustive]
pub struct Page {
    /// The events.
    pub entries: Vec<HistoryEntry>,
    /// What to give as `after` for the next page. None at the end.
    pub next: Option<u64>,
    /// How far the log was read. Give it as `after` later on, to get what has happened since.
    pub read_to: u64,
    /// The oldest position that is still stored. It is 1 unless history was dropped.
    pub kept_from: u64,
}

/// A store's history alone. Unlike a [`Reader`](crate::Reader), it replays nothing.
#[doc(hidden)]
pub struct History(Arc<dyn Archive>);

impl History {
    pub fn open(store: &Location) -> Result<Self, Error> {
        let archive = store.archive()?;
        // It reads no record, and fails if there is no store.
        archive.events_backwards(0, &[], &mut |_, _, _| ControlFlow::Break(()))?;
        Ok(Self(archive))
    }

    pub fn page(&self, query: &Query) -> Result<Page, Error> {
        page(&*self.0, query, Position::MAX)
    }

    /// A position after which the query has at least this many entries that count. 0 if it has fewer.
    pub fn before_last(
        &self,
        query: &Query,
        count: usize,
        counts: impl Fn(&HistoryEntry) -> bool,
    ) -> Result<u64, Error> {
        let (mut found, mut after) = (0, 0);
        self.0.events_backwards(Position::MAX, &query.sessions, &mut |position, events, _| {
            let admitted = events.into_iter().filter(|event| query.admits(event));
            found +=
                admitted.map(|event| HistoryEntry::new(position, event)).filter(&counts).count();
            after = if found >= count { position - 1 } else { 0 };
            break_if(found >= count)
        })?;
        Ok(after)
    }
}

pub(crate) fn page(archive: &dyn Archive, query: &Query, end: Position) -> Result<Page, Error> {
    let (mut entries, mut read_to, mut next, mut bytes) = (Vec::new(), query.after, None, 0);
    let kept_from =
        archive.events(query.after, &query.sessions, &mut |position, events, size| {
            if position > end {
                return ControlFlow::Break(());
            }
            let mut wanted = events.into_iter().filter(|event| query.admits(event)).peekable();
            if wanted.peek().is_some() {
                if entries.len() >= query.limit.max(1) || bytes >= MAX_PAGE_BYTES {
                    next = Some(read_to);
                    return ControlFlow::Break(());
                }
                entries.extend(wanted.map(|event| HistoryEntry::new(position, event)));
                bytes += size;
            }
            read_to = position;
            ControlFlow::Continue(())
        })?;
    Ok(Page { entries, next, read_to, kept_from })
}

/// `session` is as it was at the position `end`.
pub(crate) fn explain(
    archive: &dyn Archive,
    (session, end): (&Session, Position),
    turn: Option<&str>,
    labels: &Labels,
) -> Result<Explanation, Error> {
    let mut explainer = Explainer::new(session);
    let sessions = Vec::from_iter(explainer.sessions().cloned());
    let mut has_enough = false;
    let kept_from = archive.events_backwards(end, &sessions, &mut |position, events, _| {
        has_enough = explainer.take_earlier(position, events, turn);
        break_if(has_enough)
    })?;
    let mut explanation = explainer.explain(turn, labels)?;
    if has_enough && !explanation.whole_history {
        explanation.whole_history = kept_from == 1 || keeps_opening(archive, session)?;
    }
    Ok(explanation)
}

/// Before its opening can only come events of a forgotten session of the same name, which are older.
fn keeps_opening(archive: &dyn Archive, session: &Session) -> Result<bool, Error> {
    let mut is_kept = false;
    archive.events(0, std::slice::from_ref(session.id()), &mut |position, events, _| {
        let is_later = events.iter().any(|event| Some(event.at) > session.opened_at());
        let mut entries = events.into_iter().map(|event| HistoryEntry::new(position, event));
        is_kept = entries.any(|entry| matches!(entry.what, Happening::Opened { .. }));
        break_if(is_kept || is_later && session.opened_at().is_some())
    })?;
    Ok(is_kept)
}

fn break_if(is_done: bool) -> ControlFlow<()> {
    if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

pub(crate) fn turns(
    archive: &dyn Archive,
    (session, end): (&Session, Position),
    (before, limit): (Option<&str>, usize),
    labels: &Labels,
) -> Result<TurnPage, Error> {
    let mut reader = TurnReader::for_page(session.id(), before.map(TurnId::from), limit, labels);
    let (mut start, mut after) = (PageStart::new(before.map(TurnId::from), limit), 0);
    archive.events_backwards(
        end,
        std::slice::from_ref(session.id()),
        &mut |position, events, _| {
            after = if events.is_empty() { after } else { position - 1 };
            break_if(start.is_at(&events))
        },
    )?;
    read_turns(archive, session.id(), (after, end), &mut reader)?;
    let unknown = || -> Error {
        let problem = format!(
            "the history of session {:?} has no turn {:?}",
            session.id(),
            before.unwrap_or_default()
        );
        Refusal::new(Reason::UnknownTurn, problem).into()
    };
    let mut page = reader.into_page().ok_or_else(unknown)?;
    page.next.take_if(|_| start.is_first_name_reused());
    Ok(page)
}

pub(crate) fn read_turns(
    archive: &dyn Archive,
    session: &SessionId,
    (after, end): (Position, Position),
    reader: &mut TurnReader,
) -> Result<(), Error> {
    let read = archive.events(after, std::slice::from_ref(session), &mut |position, events, _| {
        if position > end {
            return ControlFlow::Break(());
        }
        events.iter().for_each(|event| reader.take(event));
        break_if(!events.is_empty() && reader.is_done())
    });
    read.map(drop)
}
