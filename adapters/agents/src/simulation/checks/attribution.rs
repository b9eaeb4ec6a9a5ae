//! The first promise: every turn's end is attributed truthfully.

use lastword_core::view::TurnView;
use lastword_core::{By, Cause, Outcome};

use crate::simulation::tally::Situation;
use crate::simulation::truth::{Ending, RealTurn, Stop, Stopper, Truth};
use crate::simulation::wire::Verdict;

pub fn check(turn: &RealTurn, truth: &Truth, reached: &mut Vec<Situation>) {
    let history = &truth.sessions[&turn.session];
    let ending = turn.ending.unwrap_or_else(|| panic!("{turn:?} never ends"));
    let Some((id, _)) = &turn.booked else {
        return assert!(!turn.end_is_known, "the host saw {turn:?}, and did not store it");
    };
    let shown = &history.shown_turns[id];
    let require = |holds: bool, fault: &str| assert!(holds, "{fault}:\n{turn:?}\n{shown:?}");

    let verdict = match ending {
        // If the host read the reply only after it had written the cancel, that is no verdict.
        Ending::Said(Verdict::Completed | Verdict::Failed)
            if turn.got_acp_cancel && shown.by.is_some() =>
        {
            None
        }
        Ending::Said(Verdict::Completed) => Some(Outcome::Completed),
        Ending::Said(Verdict::Failed) => Some(Outcome::Failed),
        Ending::Said(Verdict::UsageLimit) => Some(Outcome::Limited),
        _ => None,
    };
    match verdict {
        Some(verdict) if turn.end_is_known => {
            require(shown.outcome == verdict && shown.by.is_none(), "the agent's verdict is lost");
        }
        _ => {
            let is_cut_short = matches!(shown.outcome, Outcome::Failed | Outcome::Interrupted);
            require(is_cut_short || Some(shown.outcome) == verdict, "the outcome is made up");
        }
    }
    if shown.outcome == Outcome::Interrupted || shown.by.is_some() {
        require(has_grounds_for_stop(turn, shown, truth), "no such stop was made");
    }

    let stops = history.stops.iter().filter(|stop| turn.was_surely_hit_by(stop));
    let stops: Vec<_> = stops.filter(|stop| !is_lost_to_clock(turn, stop, truth)).collect();
    let persons_stop = stops.iter().find(|stop| stop.by == Stopper::Person);
    if verdict.is_none() && !stops.is_empty() {
        require(shown.outcome == Outcome::Interrupted, "a stopped turn does not read interrupted");
        require(persons_stop.is_none() || shown.by == Some(By::Person), "a person's Stop is lost");
    }

    let situations = [
        (ending == Ending::Died, Situation::AgentDiedInTurn),
        (verdict.is_some_and(|verdict| verdict != shown.outcome), Situation::VerdictLostInCrash),
        (
            ending == Ending::AnsweredSignal && shown.by.is_none(),
            Situation::SignalAnsweredWithoutStop,
        ),
    ];
    let situations_of_stop = persons_stop.map(|stop| {
        [
            (stop.at < turn.started_at, Situation::StopBeforeTurnBegan),
            (ending == Ending::Said(Verdict::Cancelled), Situation::StopEndedTurnByInterrupt),
            (ending == Ending::Killed && turn.end_is_known, Situation::StopEndedTurnBySignal),
            (verdict.is_none() && !turn.end_is_known, Situation::StopOutlivedHost),
            (shown.outcome == Outcome::Completed, Situation::TurnCompletedDespiteStop),
        ]
    });
    let situations = situations.into_iter().chain(situations_of_stop.into_iter().flatten());
    reached.extend(situations.filter_map(|(applies, situation)| applies.then_some(situation)));
}

/// Whether someone really made the stop that the turn is put down to.
fn has_grounds_for_stop(turn: &RealTurn, shown: &TurnView, truth: &Truth) -> bool {
    // What a stop leaves running in the process can open a turn, which is then ended too.
    let earliest = turn.asked_at.unwrap_or(turn.agent_spawned_at);
    // Only an exit has a time. Any other end can cross a stop, and the host cannot tell which came first.
    let is_dated = turn.ending == Some(Ending::Died)
        && turn.end_is_known
        && !truth.clock_stepped_since(earliest);
    let history = &truth.sessions[&turn.session];
    let noticed_at = history.endings_noticed_at.iter().find(|at| is_dated && **at >= turn.ended_at);
    let latest = *noticed_at.unwrap_or(&history.turns_decided_at[&shown.turn]);
    let was_stopped_by = |stoppers: &[Stopper]| {
        let mut stops = history.stops.iter();
        stops.any(|stop| stoppers.contains(&stop.by) && (earliest..=latest).contains(&stop.at))
    };
    let by_person = was_stopped_by(&[Stopper::Person]);
    let by_orchestrator = was_stopped_by(&[Stopper::OwnOrchestrator, Stopper::HigherOrchestrator]);
    let tasks = || truth.tasks_over(&turn.session).filter(|task| task.ended_at >= earliest);
    let by_timeout = tasks().any(|task| task.timed_out_at().is_some_and(|at| at <= latest));
    let by_grace = tasks().any(|task| task.grace.passed_at.is_some_and(|at| at <= latest));

    let was_cancelled = turn.ending == Some(Ending::Said(Verdict::Cancelled));
    match (shown.by, shown.cause) {
        (Some(By::Person), Some(Cause::UserStop)) => by_person,
        (Some(By::Orchestrator), Some(Cause::OrchestratorStop)) => by_orchestrator,
        (Some(By::Orchestrator), Some(Cause::Timeout)) => by_timeout,
        (Some(By::Host), Some(Cause::Evict)) => by_grace,
        // To the idle sweep, a step of the clock can make a new agent look stuck.
        (Some(By::Host), Some(Cause::HostStop)) => truth.clock_stepped_since(turn.agent_spawned_at),
        // An interrupt that names no turn can hit one that the agent has just opened itself.
        (None, Some(Cause::Agent)) => {
            was_cancelled && turn.asked_at.is_none() && (by_person || by_orchestrator || by_timeout)
        }
        _ => false,
    }
}

/// Only the clock says whether an agent that died unasked did so before or after a stop.
fn is_lost_to_clock(turn: &RealTurn, stop: &Stop, truth: &Truth) -> bool {
    turn.ending == Some(Ending::Died) && truth.clock_stepped_since(stop.at)
}
