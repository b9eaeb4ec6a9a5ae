//! W1, W2, W8 and W10: reports, and what an orchestrator has yet to read.

use super::wrap_up;
use crate::command::{DigestRead, Report};
use crate::draft::Scope;
use crate::event::Fact;
use crate::reply::Reply;
use crate::session::{About, Entry};
use crate::{Answer, News, Session};

pub(crate) fn report(s: &mut Scope, command: &Report) -> Reply {
    let (state, text) = (command.state, command.text.clone());
    s.emit(Fact::Reported { state });
    if s.duty.user_held {
        s.emit(Fact::UserHoldSet { held: false });
    }
    // W5 and W6: the worker has explained itself.
    wrap_up::withdraw(s);
    if s.waiting().is_some() {
        wrap_up::owe(s, None);
    }
    let about =
        About { turn: s.turn_id(), state: Some(state), text: Some(text), ..About::default() };
    tell(s, News::Report, about);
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
        let cursor = (parent.ordinal.get() + 1).into();
        parent.emit(Fact::DigestNoted { entry: Entry { cursor, worker, kind, about } });
    }
}

impl Session {
    /// W8.
    pub(crate) fn wake_is_listed(&self) -> bool {
        !self.digest.is_empty() && !self.must_be_left_alone()
    }
}
