//! S4 and T4: which stop a piece of work belongs to.

use std::cmp::Reverse;

use crate::session::{Agent, Claim, Claims, Contact};
use crate::{StopReason, Timestamp};

impl Claims {
    /// The claim that holds: the highest rank, and the earliest among equals.
    pub fn strongest(&self) -> Option<Claim> {
        self.0.iter().copied().max_by_key(|claim| (claim.rank, Reverse(claim.stop)))
    }

    pub fn close(&self) -> Option<Claim> {
        self.0.iter().copied().find(|claim| claim.reason == StopReason::UserClose)
    }

    /// S4: a claim yields only to a higher rank, but the first close is recorded after any stop.
    pub fn admit(&self, new: &Claim) -> bool {
        let first_close = new.reason == StopReason::UserClose && self.close().is_none();
        first_close || self.strongest().is_none_or(|held| new.rank > held.rank)
    }

    /// T4: the claim that holds, leaving out stops that the agent may not have lived to see.
    pub fn valid_against(&self, agent: &Agent, exited_at: Option<Timestamp>) -> Option<Claim> {
        let void = |claim: &Claim| {
            let exited_first = exited_at.is_some_and(|exit| exit < claim.at);
            let unheard = matches!(agent.contact, Contact::Lost { after } if claim.stop > after);
            exited_first || unheard
        };
        Claims(self.0.iter().copied().filter(|claim| !void(claim)).collect()).strongest()
    }
}
