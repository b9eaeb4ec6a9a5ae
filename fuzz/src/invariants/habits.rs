//! Each run does without some commands. With all of them, a mark, a pause or a report would nearly
//! always come first, and the long ways through the rules would seldom be taken.

use arbitrary::Arbitrary;
use lastword_core::Command;

use super::step::Views;

/// Without these there is no work.
const ALWAYS: [&str; 6] = ["send", "agent_started", "hand_over", "turn_start", "turn_end", "tick"];

#[derive(Arbitrary)]
pub(super) struct Habits {
    /// A bit for each method.
    shunned: u64,
    /// Only an orchestrator and its worker.
    one_pair: bool,
}

impl Habits {
    pub fn allow(&self, command: &Command, views: &Views) -> bool {
        if let Command::Open(open) = command {
            let completes_pair = views.is_empty() || views.len() == 1 && open.parent.is_some();
            return !self.one_pair || completes_pair || views.contains_key(&open.session);
        }
        let method = command.method();
        let place = Command::METHODS.iter().position(|(name, _)| *name == method).unwrap();
        ALWAYS.contains(&method) || self.shunned >> (place % 64) & 1 == 0
    }
}
