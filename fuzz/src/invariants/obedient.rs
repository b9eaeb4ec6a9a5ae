//! A host that does what its effects say, with agents that take each message and never report.

use std::collections::BTreeSet;

use arbitrary::Arbitrary;
use lastword_core::command::*;
use lastword_core::*;

use super::carry_on::says_to_carry_on;
use super::step::{background_work, is_over, is_with_agent, live_agent};

/// What is left to such a host, and to its agents.
#[derive(Arbitrary)]
pub(super) struct Manner {
    pub last_first: bool,
    /// No agent ever starts, which Q6 must put an end to.
    starts_fail: bool,
    /// Orchestrators are agents that are briefed, and not scripts that read their digests.
    briefs: bool,
    probes_find: Found,
    interrupts_get: StopReceipt,
    turns_end: End,
}

/// The `wake` effects that the host has acted on. They stay listed until a turn has had the news.
pub(super) type Wakes = BTreeSet<(SessionId, EffectId)>;

pub(super) fn wake_of(view: &View) -> Option<(SessionId, EffectId)> {
    let wake = view.effects.iter().find(|effect| matches!(effect.action, Action::Wake { .. }))?;
    Some((wake.session.clone(), wake.id))
}

pub(super) fn waiting_sends(view: &View) -> usize {
    view.sends.iter().filter(|it| !is_over(it)).count()
}

/// What happens next in this session, if anything. `serial` makes a new turn's id.
pub(super) fn next(view: &View, manner: &Manner, done: &Wakes, serial: u64) -> Option<Command> {
    let id = &view.session;
    if let Some(effect) =
        view.effects.iter().find(|effect| !done.contains(&(id.clone(), effect.id)))
    {
        return Some(obey(view, manner, &effect.action));
    }
    if let Some(replaced) = view.replaced.first() {
        return Some(Evidence::new(id, replaced.number, Found::Absent).into());
    }
    let agent = live_agent(view)?;
    if let Some(running) = view.turns.last().filter(|it| it.outcome == Outcome::Running) {
        // A limit that never ends would rightly be tried for ever.
        let has_waited = view.sends.iter().any(|it| says_to_carry_on(&it.send));
        let is_retry = running.sends.iter().any(says_to_carry_on);
        let is_limit_over = has_waited && manner.turns_end == End::UsageLimit;
        let end = if is_retry || is_limit_over { End::Completed } else { manner.turns_end };
        return Some(TurnEnd::new(id, agent, &running.turn, end).into());
    }
    let held = view.sends.iter().find(|it| is_with_agent(it))?;
    Some(TurnStart::new(id, agent, format!("last {serial}")).sends([held.send.clone()]).into())
}

fn obey(view: &View, manner: &Manner, action: &Action) -> Command {
    let id = &view.session;
    match action {
        Action::Deliver { send, .. } if live_agent(view).is_some() => {
            HandOver::new(id, send).into()
        }
        Action::Deliver { .. } if manner.starts_fail => StartFailed::new(id).into(),
        Action::Deliver { .. } => {
            AgentStarted::new(id, view.agent.as_ref().map_or(1, |it| it.number.get() + 1)).into()
        }
        Action::Interrupt { agent, turn, .. } => {
            let mut answer = StopAnswer::new(id, *agent, manner.interrupts_get);
            answer.turn = turn.clone();
            answer.into()
        }
        Action::EndAgent { agent, .. } => Evidence::new(id, *agent, Found::Exited).into(),
        Action::Probe { agent, .. } => {
            // T3: without evidence, a turn rightly stays unconfirmed for ever.
            let found = Some(manner.probes_find).filter(|it| *it != Found::Unknown);
            Evidence::new(id, *agent, found.unwrap_or(Found::Absent)).into()
        }
        Action::EndBackgroundWork { .. } => {
            WaitEnd::new(id, background_work(view).next().unwrap()).into()
        }
        Action::Wake { .. } if manner.briefs => Brief::new(id).into(),
        Action::Wake { .. } => DigestRead::new(id, view.digest.last().unwrap().cursor).into(),
        _ => panic!("this host does not know {action:?}"),
    }
}
