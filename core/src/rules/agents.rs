//! G4, G5 and T3 to T6: an agent's life, and what evidence about it proves.

use std::collections::BTreeSet;

use super::carry_on::Outlook;
use super::queue::Unrun;
use super::turns::Circumstances;
use super::{briefing, deadlines, digest, queue, stalls, stops, turns, waits};
use crate::command::{
    AgentActive, AgentProcess, AgentStarted, AgentTools, Evidence, Heartbeat, Relaunch,
};
use crate::draft::{Draft, Scope};
use crate::event::{EndOrder, Fact};
use crate::reply::{Reply, refuse};
use crate::session::{About, Agent, Contact, Ending, Send, Timer, Turn};
use crate::*;

pub(crate) fn started(s: &mut Scope, command: &AgentStarted) -> Reply {
    if let Some(latest) = s.agent.as_ref().map(|it| it.number).filter(|it| command.agent <= *it) {
        refuse!(StaleAgent, "session {:?} has had agent {latest}; use a higher number", s.id);
    }
    if let Some(before) = s.present_agent().cloned() {
        if !command.replace {
            let number = before.number;
            refuse!(AgentUnsettled, "agent {number} is not gone; give evidence, or say `replace`");
        }
        let unrun = abandon_sends(s, &before, None, None);
        let told = turns::doubt(s);
        waits::end_with_agent(s);
        start(s, command);
        queue::after_unrun(s, &unrun, told);
        // Q6: it did not die unasked, so the row is broken.
        queue::set_false_starts(s, 0);
    } else {
        start(s, command);
    }
    Ok(Answer::Ok)
}

fn start(s: &mut Scope, command: &AgentStarted) {
    s.emit(Fact::AgentStarted { agent: command.agent, process: command.process.clone() });
    // The close overtook the start. The process exists all the same, so it has to be ended.
    if s.closed {
        stops::end_agent(s, EndOrder::Stop(StopReason::UserClose));
    }
}

pub(crate) fn describe(s: &mut Scope, command: &AgentProcess) -> Reply {
    current(s, command.agent)?;
    s.emit(Fact::AgentDescribed { process: command.process.clone() });
    Ok(Answer::Ok)
}

pub(crate) fn heartbeat(s: &mut Scope, command: &Heartbeat) -> Reply {
    hear(s, command.agent)?;
    Ok(Answer::Ok)
}

pub(crate) fn set_active(s: &mut Scope, command: &AgentActive) -> Reply {
    if current(s, command.agent)?.active != command.active {
        s.emit(Fact::AgentActiveSet { active: command.active });
    }
    // T11: the turn's end should come with the agent's word that it is idle.
    deadlines::run_while(s, Timer::MissingEnd, !command.active && s.turn.is_some());
    Ok(Answer::Ok)
}

/// W13.
pub(crate) fn set_tools(s: &mut Scope, command: &AgentTools) -> Reply {
    if current(s, command.agent)?.lacks_tools == command.listed {
        s.emit(Fact::AgentToolsSet { listed: command.listed });
    }
    Ok(Answer::Ok)
}

/// G5: the agent that a command names, if it is the current one and not gone.
pub(super) fn current(s: &Session, number: AgentNumber) -> Result<&Agent, Refusal> {
    let id = &s.id;
    match s.present_agent() {
        Some(agent) if agent.number == number => Ok(agent),
        _ if has_started(s, number) => {
            refuse!(StaleAgent, "agent {number} of session {id:?} is gone or replaced; ignore it")
        }
        _ => refuse!(UnknownAgent, "session {id:?} has no agent {number}; start it first"),
    }
}

fn has_started(s: &Session, number: AgentNumber) -> bool {
    s.agent.as_ref().is_some_and(|latest| number <= latest.number)
}

/// T3: any command from an agent is a sign of life, and brings a lost one back.
pub(super) fn hear(s: &mut Scope, number: AgentNumber) -> Result<(), Refusal> {
    if matches!(current(s, number)?.contact, Contact::Lost { .. }) {
        s.emit(Fact::AgentFound);
        if s.turn.is_some() {
            s.emit(Fact::TurnConfirmed);
        }
        // It could not be interrupted while it was lost.
        if s.owed_interrupt().is_some() {
            deadlines::start(s, Timer::InterruptGrace);
        }
    }
    s.emit(Fact::AgentHeard);
    deadlines::restart(s, Timer::MissingEnd);
    stalls::watch(s);
    Ok(())
}

/// G4.
pub(crate) fn relaunch(draft: &mut Draft, command: &Relaunch) -> Reply {
    let mut accounted_for = BTreeSet::new();
    for proof in &command.evidence {
        let s = &mut draft.session(&proof.session)?;
        if current(s, proof.agent).is_ok() {
            accounted_for.insert(&proof.session);
        }
        match evidence(s, proof) {
            Err(refusal) if refusal.reason != Reason::StaleAgent => return Err(refusal),
            _ => {}
        }
    }
    let unknown = draft.all(|it| it.live_agent().is_some() && !accounted_for.contains(&it.id));
    draft.each(unknown, |s| lose(s, Fact::AgentLost));
    draft.each(draft.all(|session| session.quit || session.briefing.is_some()), |s| {
        briefing::leave_to_next_host(s);
        stops::set_quit(s, false);
    });
    deadlines::restart_all(draft)
}

pub(crate) fn evidence(s: &mut Scope, command: &Evidence) -> Reply {
    if matches!(command.found, Found::Exited | Found::Absent) {
        return death(s, command);
    }
    match (command.found, current(s, command.agent)?.contact) {
        (Found::Alive, _) => hear(s, command.agent)?,
        (Found::Unknown, Contact::Live) => lose(s, Fact::AgentLost),
        (Found::Orphaned, Contact::Live) => lose(s, Fact::AgentOrphaned),
        (Found::Orphaned, Contact::Lost { .. }) => s.emit(Fact::AgentOrphaned),
        _ => {}
    }
    Ok(Answer::Ok)
}

fn lose(s: &mut Scope, how: Fact) {
    s.emit(how);
    // W7: with no turn to read as unconfirmed, nothing else would say why the send stands still.
    if !turns::doubt(s) && (s.has_open_send() || s.next_in_queue().is_some()) {
        digest::tell(s, News::Unconfirmed, About::default());
    }
}

fn death(s: &mut Scope, proof: &Evidence) -> Reply {
    let gone =
        Fact::AgentGone { agent: proof.agent, found: proof.found, exited_at: proof.exited_at };
    if let Some(agent) = s.replaced.iter().find(|it| it.number == proof.agent).cloned() {
        let left = |it: &&Turn| it.agent == agent.number && it.outcome() == Outcome::Unconfirmed;
        let turn = s.past_turns.iter().find(left).cloned();
        s.emit(gone);
        end_turn_by_death(s, turn, &agent, proof);
        return Ok(Answer::Ok);
    }
    let agent = match current(s, proof.agent) {
        Err(refusal) if refusal.reason == Reason::StaleAgent => return Ok(Answer::Duplicate),
        current => current?.clone(),
    };

    s.emit(gone);
    let detail = proof.detail.as_ref().map(Detail::clipped);
    if let Some(detail) = detail.clone() {
        s.emit(Fact::AgentDeathExplained { detail });
    }
    let unrun = abandon_sends(s, &agent, comparable_exit(s, &agent, proof), detail);
    waits::end_with_agent(s);
    let told = end_turn_by_death(s, s.turn.clone(), &agent, proof);
    queue::after_unrun(s, &unrun, told);
    queue::count_false_start(s, &agent);
    Ok(Answer::Ok)
}

/// T4 and T5. Says whether the digest got an entry.
fn end_turn_by_death(s: &mut Scope, turn: Option<Turn>, agent: &Agent, proof: &Evidence) -> bool {
    let Some(turn) = turn else { return false };
    let claim = turn.claims.valid_against(agent, comparable_exit(s, agent, proof));
    let last_sign_of_life = agent.last_heard.max(claim.map(|it| it.at).unwrap_or_default());
    let undated = if proof.found == Found::Exited { s.now() } else { last_sign_of_life };
    let known = Circumstances {
        ending: Ending::Gone { host_quit: agent.host_quit },
        claim,
        at: proof.exited_at.unwrap_or(undated),
        outlook: Outlook::default(),
        detail: proof.detail.as_ref().map(Detail::clipped),
    };
    turns::conclude(s, &turn, known)
}

/// T4: the time of the exit, as far as it can be compared with that of a stop. The log may show
/// that the clock has stepped, or that the agent outlived the stop for which it was interrupted.
fn comparable_exit(s: &Scope, agent: &Agent, proof: &Evidence) -> Option<Timestamp> {
    let clock_stepped_back =
        s.stops.latest().is_some_and(|stop| s.now().max(s.draft.clock) < stop.at);
    let exited_at = proof.exited_at.filter(|_| !clock_stepped_back)?;
    let outlived_its_grace =
        proof.found == Found::Exited && agent.ending && s.timer(Timer::InterruptGrace).is_none();
    let outlived = agent.interrupt.as_ref().filter(|asked| asked.answered || outlived_its_grace);
    let stop = outlived.and_then(|asked| s.stops.iter().find(|stop| stop.number == asked.stop));
    Some(stop.map_or(exited_at, |stop| exited_at.max(stop.at)))
}

/// T6: what the agent had been handed is never sent again.
fn abandon_sends(
    s: &mut Scope,
    agent: &Agent,
    exited_at: Option<Timestamp>,
    detail: Option<Detail>,
) -> Vec<Unrun> {
    let fate = |send: &Send| match send.claims.valid_against(agent, exited_at) {
        Some(claim) => Unrun::stopped(send, claim),
        None => Unrun::in_doubt(send, turns::cause_of_death(agent.host_quit), detail.clone()),
    };
    let unrun: Vec<_> = s.open_sends().filter(|send| send.is_with_agent()).map(fate).collect();
    queue::record_unrun(s, &unrun);
    unrun
}
