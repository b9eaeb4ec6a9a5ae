//! An entry stays unread until a turn has had it, and a briefing restarts no stopped session (W11).

use std::collections::{BTreeMap, BTreeSet};

use lastword_core::view::SendView;
use lastword_core::{Action, BriefingState, Command, Cursor, End, Hold, Outcome, SendId, View};

use super::obedient::wake_of;
use super::step::{Step, is_over, open_turn, send};

#[derive(Default)]
pub(super) struct Briefings {
    /// The entries in each briefing that is on its way to a turn.
    sent: BTreeMap<SendId, BTreeSet<Cursor>>,
    /// The entries that the agent has been given since it last had no turn.
    in_turn: BTreeSet<Cursor>,
}

impl Briefings {
    pub fn check(&mut self, step: &Step) {
        // G5: the turn of an agent that is replaced may stay unconfirmed, but is not the new one's.
        let is_replaced = matches!(step.own_command(), Some(Command::AgentStarted(_)));
        // T9: a turn that starts over another can fail that one, if the agent is being ended.
        let has_failed = matches!(step.own_command(), Some(Command::TurnStart(_)))
            && step.ended_turns().any(|turn| turn.outcome == Outcome::Failed);
        if is_replaced || has_failed {
            self.in_turn.clear();
        }
        for entering in step.sends_entering_turn() {
            self.in_turn.extend(self.sent.remove(&entering.send).unwrap_or_default());
        }
        self.check_reading(step);
        if open_turn(step.after).is_none() {
            self.in_turn.clear();
        }

        let is_new = |briefing: &&SendView| send(step.before, &briefing.send).is_none();
        for briefing in
            step.after.sends.iter().filter(|send| is_briefing(&send.send)).filter(is_new)
        {
            self.note_sent(step, briefing);
        }
        self.sent.retain(|id, _| send(step.after, id).is_some_and(|send| !is_over(send)));
        step.require(self.sent.len() <= 1, "one briefing is on its way at a time");

        let is_listed = step.after.effects.iter().any(|effect| match &effect.action {
            Action::Deliver { send, .. } => is_briefing(send),
            action => matches!(action, Action::Wake { .. }),
        });
        let is_held = matches!(step.after.hold, Some(Hold::Stopped | Hold::Closed | Hold::Paused));
        step.require(!(is_listed && is_held), "news restarts no session that is on hold");
    }

    /// The generated commands never fill a digest, so no entry is dropped for a later one.
    fn check_reading(&self, step: &Step) {
        let is_turn_over = open_turn(step.after).is_none();
        for entry in &step.before.digest {
            let should_be_read = match step.own_command() {
                Some(Command::DigestRead(read)) => entry.cursor <= read.cursor,
                Some(Command::TurnEnd(said)) if is_turn_over => {
                    matches!(
                        said.end,
                        End::Completed | End::MaxTurns | End::CutShort | End::Cancelled
                    ) && self.in_turn.contains(&entry.cursor)
                }
                _ => false,
            };
            let is_read = step.after.digest.iter().all(|left| left.cursor != entry.cursor);
            step.require(should_be_read || !is_read, "an entry is unread until a turn has had it");
            // T9: a `cancelled` may be no verdict.
            let is_cancelled =
                matches!(step.command, Command::TurnEnd(said) if said.end == End::Cancelled);
            step.require(is_read || !should_be_read || is_cancelled, "an entry is told once");
        }
    }

    fn note_sent(&mut self, step: &Step, briefing: &SendView) {
        let last = step.after.briefing.as_ref().and_then(|shown| shown.cursor);
        let text = briefing.text.as_deref().unwrap_or_default();
        let mut covered = BTreeSet::new();
        for entry in step.after.digest.iter().filter(|entry| Some(entry.cursor) <= last) {
            let has_words = entry
                .text
                .as_deref()
                .is_none_or(|words| words.lines().all(|line| text.contains(line)));
            let is_told = has_words && text.contains(&format!("{} {}", entry.worker, entry.label));
            step.require(is_told, "a briefing tells each entry that it covers");
            covered.insert(entry.cursor);
        }
        self.sent.insert(briefing.send.clone(), covered);
    }
}

/// A host that acts once on each `wake` leaves news unread only if a briefing has failed to tell it.
pub(super) fn check_at_rest(view: &View) {
    let has_failed =
        view.briefing.as_ref().is_some_and(|last| last.state == BriefingState::Unheard);
    assert!(wake_of(view).is_none() || has_failed, "nothing tells it its news: {view:#?}");
}

fn is_briefing(send: &SendId) -> bool {
    send.starts_with("lastword:briefing-")
}
