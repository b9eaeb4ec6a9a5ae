//! A host that obeys its effects does nothing twice, and misses nothing.

use std::collections::BTreeSet;

use lastword_core::{Action, Command, Effect, EffectId, SendId};

use super::step::{Step, background_work, is_over, is_with_agent, send};

/// The sends that must never reach an agent from now on (Q2, T6).
#[derive(Default)]
pub(super) struct HandOvers(BTreeSet<SendId>);

impl HandOvers {
    pub fn check(&mut self, step: &Step) {
        if let Some(Command::HandOver(it)) = step.own_command() {
            step.require(self.0.insert(it.send.clone()), "a send is handed over at most once");
        }
        if let Some(Command::SendMessage(message)) = step.own_command()
            && message.written
        {
            self.0.insert(message.send.clone());
        }
        let spent = step.after.sends.iter().filter(|it| is_with_agent(it) || is_over(it));
        self.0.extend(spent.map(|it| it.send.clone()));
        // G6: past its window, an id names a new send.
        self.0.retain(|id| send(step.after, id).is_some());

        for effect in &step.after.effects {
            if let Action::Deliver { send, .. } = &effect.action {
                step.require(!self.0.contains(send), "a send is not listed once the agent has it");
            }
        }
    }
}

/// The effect ids so far. A host skips an id that it has acted on.
#[derive(Default)]
pub(super) struct Listings(BTreeSet<EffectId>);

impl Listings {
    pub fn check(&mut self, step: &Step) {
        let is_new = |effect: &&Effect| !step.before.effects.iter().any(|old| is_same(old, effect));
        for effect in step.after.effects.iter().filter(is_new) {
            step.require(self.0.insert(effect.id), "a new listing has a new effect id");
        }
        // S11: a host that has acted on the effect has ended only the work that it knew of.
        let is_known = |wait| background_work(step.before).any(|known| known == wait);
        let is_same_listing = step.after.effects.iter().any(|effect| {
            matches!(effect.action, Action::EndBackgroundWork { .. })
                && step.before.effects.contains(effect)
        });
        let is_covered = !is_same_listing || background_work(step.after).all(is_known);
        step.require(is_covered, "new background work gets a new effect id");
    }
}

/// Q2: a typed task's message becomes verbatim when a new task takes that one's place. It is still
/// the same delivery.
fn is_same(old: &Effect, new: &Effect) -> bool {
    match (&old.action, &new.action) {
        (Action::Deliver { send: was, verbatim: false, .. }, Action::Deliver { send, .. }) => {
            old.id == new.id && was == send
        }
        _ => old == new,
    }
}
