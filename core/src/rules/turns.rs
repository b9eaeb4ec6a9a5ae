//! T: how a turn ended.

use super::carry_on::{self, Outlook};
use super::{agents, background, briefing, deadlines, holds, queue, stalls, stops, wrap_up};
use crate::command::{TurnEnd, TurnStart};
use crate::draft::Scope;
use crate::event::{EndOrder, Fact};
use crate::ids::clip;
use crate::limits::MAX_TEXT_BYTES;
use crate::reply::{Reply, refuse};
use crate::session::{Claim, Contact, Ending, Timer, Turn, Verdict};
use crate::{Answer, By, Cause, Detail, End, Hold, Outcome, Session, Timestamp, TurnKind};

/// T1 and T2: the outcome, `by` and `cause` of every turn's end: live, at an exit or at a relaunch.
fn attribute(ending: Ending, claim: Option<Claim>) -> (Outcome, Option<By>, Option<Cause>) {
    use {End::*, Ending::*};
    let theirs = |outcome, it: Claim| (outcome, Some(it.reason.by()), Some(it.reason.into()));
    let nobodys = |outcome, cause| (outcome, None, Some(cause));
    let by_host = |it: Claim| it.reason.by() == By::Host;

    match (ending, claim) {
        (Said(Completed | MaxTurns | CutShort), _) => nobodys(Outcome::Completed, Cause::Agent),
        (Said(Failed), _) => nobodys(Outcome::Failed, Cause::Agent),
        (Said(UsageLimit), _) => nobodys(Outcome::Limited, Cause::Agent),

        (Said(Cancelled) | Superseded, Some(it)) => theirs(Outcome::Interrupted, it),
        (Said(Cancelled), None) => nobodys(Outcome::Interrupted, Cause::Agent),
        (Superseded, None) => nobodys(Outcome::Interrupted, Cause::Superseded),

        (Said(NoVerdict) | Gone { .. }, Some(it)) if by_host(it) => theirs(Outcome::Failed, it),
        (Said(NoVerdict) | Gone { .. }, Some(it)) => theirs(Outcome::Interrupted, it),
        (Said(NoVerdict), None) => nobodys(Outcome::Failed, Cause::Agent),
        (Gone { host_quit }, None) => nobodys(Outcome::Failed, cause_of_death(host_quit)),

        (Lost, _) => (Outcome::Unconfirmed, None, None),
    }
}

pub(super) fn cause_of_death(host_quit: bool) -> Cause {
    if host_quit { Cause::Quit } else { Cause::Crash }
}

/// What is known of a turn's end, before it is attributed.
pub(super) struct Circumstances {
    pub ending: Ending,
    pub claim: Option<Claim>,
    pub at: Timestamp,
    pub outlook: Outlook,
    pub detail: Option<Detail>,
}

impl Circumstances {
    /// An end at this moment, with every claim on the turn valid.
    fn now(s: &Scope, turn: &Turn, ending: Ending) -> Self {
        let (claim, outlook) = (turn.claims.strongest(), Outlook::default());
        Self { ending, claim, at: s.now(), outlook, detail: None }
    }
}

/// Stores a turn's outcome and draws the consequences. Says whether the digest got an entry.
pub(super) fn conclude(s: &mut Scope, turn: &Turn, known: Circumstances) -> bool {
    let Circumstances { ending, claim, at, outlook, detail } = known;
    let (outcome, by, cause) = attribute(ending, claim);
    let (claimed_by, ended_at) = (claim.map(|claim| claim.stop), at.max(turn.started_at));
    let verdict = Verdict { outcome, by, cause, ending, claimed_by, ended_at, detail };
    let is_latest = s.latest_turn().is_some_and(|latest| latest.id == turn.id);
    let is_over = is_latest && s.turn.is_some() && ending != Ending::Lost;
    s.emit(Fact::TurnDecided { turn: turn.id.clone(), verdict: verdict.clone() });

    // Q4.
    match outcome {
        Outcome::Failed if by.is_none() => holds::after_failure(s),
        Outcome::Limited => s.emit(Fact::HoldSet { hold: Hold::Limit, until: outlook.resets_at }),
        Outcome::Completed => holds::lift(s, Hold::Limit),
        _ => {}
    }
    // S8.
    let was_cut = matches!(ending, Ending::Gone { .. } | Ending::Said(End::UsageLimit));
    if was_cut && claim.is_none() && is_latest {
        stops::set_resumable(s, true);
    }
    // First, or the news that this turn has had would count as a wait, and put off the wrap-up.
    if is_over {
        briefing::turn_ended(s, ending);
    }
    let will_carry_on = is_over && carry_on::turn_ended(s, turn, &verdict, outlook);
    let told = wrap_up::judge_turn(s, turn, &verdict, claim) || will_carry_on;
    // W1: a report made in this turn covers no send that is yet to open one.
    if is_over && s.agent_has_work() {
        queue::lapse_report(s);
    }
    told
}

/// T3: a running turn whose agent is out of contact is unconfirmed. Says whether the digest got
/// an entry.
pub(super) fn doubt(s: &mut Scope) -> bool {
    let Some(turn) = s.turn.clone().filter(|turn| turn.verdict.is_none()) else { return false };
    conclude(s, &turn, Circumstances::now(s, &turn, Ending::Lost))
}

/// T11. The agent is ended too, since it and the host no longer agree on what it is doing.
pub(super) fn settle_without_end(s: &mut Scope) {
    let Some(turn) = s.turn.clone() else { return };
    stops::end_agent(s, EndOrder::Idle);
    let detail = Some("the agent never said how this turn ended".into());
    let known =
        Circumstances { detail, ..Circumstances::now(s, &turn, Ending::Said(End::NoVerdict)) };
    conclude(s, &turn, known);
}

pub(crate) fn start(s: &mut Scope, command: &TurnStart) -> Reply {
    agents::current(s, command.agent)?;
    if s.find_turn(&command.turn).is_some() {
        return Ok(Answer::Duplicate);
    }
    agents::hear(s, command.agent)?;
    // T7.
    if let Some(running) = s.turn.clone() {
        let ending = ended_by_clean_up(s, &running).unwrap_or(Ending::Superseded);
        conclude(s, &running, Circumstances::now(s, &running, ending));
        if command.kind == TurnKind::Compaction && ending == Ending::Superseded {
            wrap_up::superseded_by_compaction(s, &running);
        }
    }

    s.emit(Fact::TurnStarted { turn: command.turn.clone(), kind: command.kind });
    for send in &command.sends {
        queue::enter_turn(s, send)?;
    }
    if command.sends.is_empty() {
        background::claim_late_turn(s);
    }
    wrap_up::turn_started(s, command.kind);
    stalls::watch(s);
    deadlines::run_while(s, Timer::MissingEnd, false);
    // An orphan stays lost, whatever it is heard to say.
    if s.live_agent().is_none() {
        doubt(s);
    }
    Ok(Answer::Ok)
}

pub(crate) fn end(s: &mut Scope, command: &TurnEnd) -> Reply {
    agents::current(s, command.agent)?;
    let Some(turn) = s.find_turn(&command.turn).cloned() else {
        refuse!(UnknownTurn, "session {:?} has no turn {:?}; start it first", s.id, command.turn);
    };
    if !matches!(turn.outcome(), Outcome::Running | Outcome::Unconfirmed) {
        return Ok(Answer::Duplicate);
    }
    if turn.agent != command.agent {
        let (id, agent) = (&turn.id, turn.agent);
        refuse!(StaleAgent, "turn {id:?} is replaced agent {agent}'s; give evidence about it");
    }
    agents::hear(s, command.agent)?;

    // T9: a `cancelled` that only answers the host's clean-up says nothing of who stopped the turn.
    let claim = turn.claims.strongest();
    let ending = match command.end {
        // The evidence follows at once, and has the reason for the agent's death.
        End::Cancelled if command.signalled && claim.is_none_or(|c| c.reason.by() == By::Host) => {
            // A further turn of this agent's must not pass for what interrupted this one (T7).
            stops::end_agent(s, EndOrder::Signalled);
            return Ok(Answer::Ok);
        }
        End::Cancelled => ended_by_clean_up(s, &turn).unwrap_or(Ending::Said(End::Cancelled)),
        end => Ending::Said(end),
    };
    let known = Circumstances {
        outlook: Outlook { resets_at: command.resets_at, is_transient: command.transient },
        detail: command.detail.as_ref().map(Detail::clipped),
        ..Circumstances::now(s, &turn, ending)
    };
    if let Some(words) = &command.last_words {
        s.emit(Fact::LastWordsKept {
            turn: turn.id.clone(),
            words: clip(words, MAX_TEXT_BYTES).into(),
        });
    }
    conclude(s, &turn, known);
    Ok(Answer::Ok)
}

/// T9: an unclaimed turn that is cut short while its agent is being ended has ended with that agent.
fn ended_by_clean_up(s: &Session, turn: &Turn) -> Option<Ending> {
    let agent = s.present_agent()?;
    let is_being_ended = agent.ending || agent.contact == Contact::Orphaned;
    (is_being_ended && turn.claims.strongest().is_none())
        .then_some(Ending::Gone { host_quit: agent.host_quit })
}
