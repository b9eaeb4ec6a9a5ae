//! W1, W2, W8 and W10: reports, and what an orchestrator has yet to read.

use super::{agents, tasks, wrap_up};
use crate::command::{DigestRead, Report};
use crate::draft::Scope;
use crate::event::Fact;
use crate::limits::{FULL_DIGEST, MAX_WAITING_BYTES};
use crate::reply::Reply;
use crate::session::{About, Entry};
use crate::{Answer, Cursor, News, Session};

pub(crate) fn report(s: &mut Scope, command: &Report) -> Reply {
    let (state, text) = (command.state, command.text.clone());
    s.emit(Fact::Reported { state });
    // T5 and W9. It names no agent, so it cannot bring a lost one back.
    if let Some(agent) = s.live_agent().map(|it| it.number) {
        agents::hear(s, agent)?;
    }
    if s.duty.user_held {
        s.emit(Fact::UserHoldSet { held: false });
    }
    tasks::note_report(s, command);
    let about =
        About { turn: s.turn_id(), state: Some(state), text: Some(text), ..About::default() };
    tell(s, News::Report, about);
    wrap_up::reported(s, state);
    Ok(Answer::Ok)
}

pub(crate) fn read(s: &mut Scope, command: &DigestRead) -> Reply {
    s.emit(Fact::DigestRead { cursor: command.cursor });
    Ok(Answer::Ok)
}

/// Adds an entry about this session to its orchestrator's digest, if it has one.
pub(super) fn tell(s: &mut Scope, kind: News, about: About) {
    let worker = s.id.clone();
    if let Some(mut parent) = s.orchestrator() {
        let cursor = parent.ordinal.next().get().into();
        let entry = Box::new(Entry { cursor, worker, kind, about, omitted: 0 });
        parent.emit(Fact::DigestNoted { entry });
        while let Some((dropped, into)) = parent.surplus_entry() {
            parent.emit(Fact::DigestThinned { dropped, into });
        }
    }
}

/// A worker's latest entry of each sort is never dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sort {
    Report,
    End,
    Delay,
}

impl From<News> for Sort {
    fn from(kind: News) -> Self {
        match kind {
            News::Report => Self::Report,
            News::Waiting | News::Stalled => Self::Delay,
            _ => Self::End,
        }
    }
}

impl Session {
    /// In a digest that is too full, the oldest entry that a later one can stand for, and that one.
    fn surplus_entry(&self) -> Option<(Cursor, Cursor)> {
        let is_too_full =
            self.digest.len() > FULL_DIGEST || self.digest.text_bytes() > MAX_WAITING_BYTES;
        self.digest.first_with_heir().filter(|_| is_too_full)
    }

    /// W8: it has unread entries, and may be woken for them.
    pub(super) fn has_news(&self) -> bool {
        !self.digest.is_empty() && !self.must_be_left_alone()
    }

    pub(crate) fn wake_is_listed(&self) -> bool {
        self.has_news() && !self.quit
    }
}
