//! Commands for property tests and fuzzers. Random ones would nearly all be refused, so names come
//! from small pools, and most commands are aimed at what the state really holds.

use std::time::Duration;

use arbitrary::{Arbitrary, Result, Unstructured};

use crate::command::*;
use crate::*;

macro_rules! pools {
    ($($name:ty: $prefix:literal, $size:literal;)*) => {$(
        impl Arbitrary<'_> for $name {
            fn arbitrary(u: &mut Unstructured) -> Result<Self> {
                Ok(format!("{}{}", $prefix, u.choose_index($size)?).into())
            }
        }
    )*};
}

pools! {
    SessionId: "s", 4;
    SendId: "m", 200;
    TurnId: "t", 200;
    WaitId: "w", 2;
    Group: "g", 2;
    Key: "k", 8;
    Text: "text ", 4;
    Detail: "detail ", 4;
    Data: "", 4;
}

macro_rules! any_number {
    ($($name:ty),*) => {$(
        impl Arbitrary<'_> for $name {
            fn arbitrary(u: &mut Unstructured) -> Result<Self> {
                Ok(if u.ratio(1, 16)? { u.arbitrary()? } else { u.int_in_range(0..=3u64)? }.into())
            }
        }
    )*};
}

any_number!(AgentNumber, Cursor, Timestamp);

/// A command that has a fair chance of being taken in this state, at about this time.
pub fn plausible_request(u: &mut Unstructured, state: &State, now: Timestamp) -> Result<Request> {
    let id: SessionId = u.arbitrary()?;
    let command = match state.session(&id) {
        None if u.arbitrary()? => Open::new(id).parent(u.arbitrary::<SessionId>()?).into(),
        None => Open::new(id).groups([u.arbitrary::<Group>()?]).into(),
        Some(_) if u.ratio(1, 4)? => u.arbitrary()?,
        Some(session) => aimed(u, session, now)?,
    };
    // Absurd agent numbers would leave no higher one for the rest of the run.
    let command = match command {
        Command::AgentStarted(it) if it.agent.get() > u32::MAX.into() => Tick::new().into(),
        other => other,
    };
    let key = if u.ratio(1, 10)? { Some(u.arbitrary()?) } else { None };
    Ok(Request { command, at: None, key })
}

fn aimed(u: &mut Unstructured, s: &Session, now: Timestamp) -> Result<Command> {
    let id = &s.id;
    let agent = s.agent.as_ref().map(|agent| agent.number).unwrap_or_default();
    let held: Vec<_> =
        s.sends.iter().filter(|it| it.is_with_agent()).map(|it| it.id.clone()).collect();
    let nearby = Timestamp::from(now.get().saturating_sub(5_000))
        + Duration::from_millis(u.int_in_range(0..=10_000)?);

    if u.arbitrary()?
        && let Some(effect) = s.effects().into_iter().next()
    {
        return obey(u, s, agent, effect.action);
    }
    Ok(match (u.int_in_range(0..=15)?, s.turn_id(), held.first()) {
        (0..=1, ..) if s.closed => Open::new(id).into(),
        (0..=3, Some(turn), _) => {
            let end = if u.arbitrary()? { End::Completed } else { u.arbitrary()? };
            TurnEnd::new(id, agent, turn, end).resets_at(nearby).into()
        }
        (0..=4, _, Some(_)) | (5, ..) => {
            let kind = if u.ratio(1, 8)? { TurnKind::Compaction } else { TurnKind::Work };
            TurnStart::new(id, agent, u.arbitrary::<TurnId>()?).sends(held).kind(kind).into()
        }
        (6, _, Some(send)) => SendAnswer::new(id, agent, send, u.arbitrary::<Receipt>()?).into(),
        (0..=8, ..) => {
            let by =
                if s.is_worker() && u.ratio(7, 8)? { By::Orchestrator } else { u.arbitrary()? };
            SendMessage::new(id, u.arbitrary::<SendId>()?, by).queue(u.ratio(1, 3)?).into()
        }
        (9..=10, turn, _) => {
            let named = u.ratio(1, 4)?;
            let (turn, caller) = (turn.filter(|_| named), s.parent.clone());
            Stop { session: id.clone(), by: u.arbitrary()?, turn, caller, all: u.ratio(1, 8)? }
                .into()
        }
        (11, ..) => {
            let exited_at = u.arbitrary::<bool>()?.then_some(nearby);
            Evidence { session: id.clone(), agent, found: u.arbitrary()?, exited_at }.into()
        }
        (12, ..) => match s.replaced.front() {
            Some(replaced) => Evidence::new(id, replaced.number, Found::Absent).into(),
            None => AgentStarted::new(id, agent.get() + 1).replace(u.ratio(1, 3)?).into(),
        },
        (13, ..) => match (s.waits.first(), s.sends.last()) {
            (Some(wait), _) => WaitEnd::new(id, &wait.id).into(),
            (None, Some(send)) => Withdraw::new(id, &send.id).into(),
            (None, None) => Mark::new(id, Filing::Active).into(),
        },
        (14, ..) => Resume::new(id).into(),
        _ => Tick::new().into(),
    })
}

fn obey(u: &mut Unstructured, s: &Session, agent: AgentNumber, action: Action) -> Result<Command> {
    let id = &s.id;
    Ok(match action {
        Action::Deliver { send, .. } if s.live_agent().is_some() => HandOver::new(id, send).into(),
        Action::Deliver { .. } => AgentStarted::new(id, agent.get() + 1).into(),
        Action::Interrupt { turn, .. } => {
            StopAnswer { session: id.clone(), agent, answer: u.arbitrary()?, turn }.into()
        }
        Action::EndAgent { .. } => Evidence::new(id, agent, Found::Exited).into(),
        Action::Probe { .. } => Evidence::new(id, agent, u.arbitrary::<Found>()?).into(),
        Action::Wake {} => {
            DigestRead::new(id, s.digest.front().map(|it| it.cursor).unwrap_or_default()).into()
        }
    })
}
