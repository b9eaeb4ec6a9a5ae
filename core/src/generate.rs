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
    Json: "", 4;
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
        None => {
            let parents: Vec<_> = state.sessions().map(|it| it.id.clone()).collect();
            let parent = if u.ratio(7, 8)? { u.choose(&parents).ok().cloned() } else { None };
            let groups = u.arbitrary::<Option<Group>>()?.map(|group| vec![group]);
            Open { session: id, parent, groups, script: u.ratio(1, 16)? }.into()
        }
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
        s.open_sends().filter(|it| it.is_with_agent()).map(|it| it.id.clone()).collect();
    let nearby = Timestamp::from(now.get().saturating_sub(5_000))
        + Duration::from_millis(u.int_in_range(0..=10_000)?);

    if u.arbitrary()?
        && let Some(effect) = s.effects().into_iter().next()
    {
        return obey(u, s, agent, effect.action);
    }
    if u.ratio(1, 3)?
        && let Some(command) = toward_wrap_up(s)
    {
        return Ok(command);
    }
    Ok(match (u.int_in_range(0..=27)?, s.turn_id(), held.first()) {
        (0..=1, ..) if s.closed => Open::new(id).into(),
        (0..=3, Some(turn), _) => {
            let end = if u.arbitrary()? { End::Completed } else { u.arbitrary()? };
            let end = TurnEnd { last_words: u.arbitrary()?, ..TurnEnd::new(id, agent, turn, end) };
            let end = end.resets_at(nearby);
            end.signalled(u.ratio(1, 8)?).transient(u.arbitrary::<bool>()?).into()
        }
        (0..=4, _, Some(_)) | (5, ..) => {
            let kind = if u.ratio(1, 8)? { TurnKind::Compaction } else { TurnKind::Work };
            // An agent can open a turn of its own while a send is on its way.
            let held = if u.ratio(3, 4)? { held } else { Vec::new() };
            TurnStart::new(id, agent, u.arbitrary::<TurnId>()?).sends(held).kind(kind).into()
        }
        (6 | 20, _, Some(send)) => {
            SendAnswer::new(id, agent, send, u.arbitrary::<Receipt>()?).into()
        }
        (0..=8, ..) => {
            let by =
                if s.is_worker() && u.ratio(7, 8)? { By::Orchestrator } else { u.arbitrary()? };
            let send = SendMessage::new(id, u.arbitrary::<SendId>()?, by);
            match u.int_in_range(0..=11)? {
                0..=3 => send.queue(true).into(),
                4 => send.written(true).into(),
                5 => send.attachments([u.arbitrary()?]).into(),
                6 => send.data(u.arbitrary::<Data>()?).into(),
                _ => send.into(),
            }
        }
        (9..=10, turn, _) => {
            let named = u.ratio(1, 4)?;
            let (turn, caller) = (turn.filter(|_| named), s.parent.clone());
            let stop = Stop::new(id, u.arbitrary::<By>()?).all(u.ratio(1, 8)?);
            Stop { turn, caller, ..stop }.background(u.ratio(1, 4)?).into()
        }
        (11, ..) => {
            let exited_at = u.arbitrary::<bool>()?.then_some(nearby);
            let (found, detail) = u.arbitrary()?;
            Evidence { session: id.clone(), agent, found, exited_at, detail }.into()
        }
        (12, ..) => match s.replaced.iter().next() {
            Some(replaced) => Evidence::new(id, replaced.number, Found::Absent).into(),
            None => AgentStarted::new(id, next(agent)).replace(u.ratio(1, 3)?).into(),
        },
        (13, ..) => match (s.waits.first(), s.sends.latest(|_| true)) {
            (Some(wait), _) => WaitEnd::new(id, &wait.id).into(),
            (None, Some(send)) => Withdraw::new(id, &send.id).into(),
            (None, None) => Mark::new(id, Filing::Active).into(),
        },
        (14, ..) => Resume::new(id).into(),
        (15, ..) if s.closed => Forget::new(id).into(),
        (15, ..) => Report::new(id, u.arbitrary::<ReportState>()?, u.arbitrary::<Text>()?).into(),
        (16, ..) => {
            let until = u.arbitrary::<bool>()?.then_some(nearby);
            let (wait, kind, ends_with_agent) = u.arbitrary()?;
            Wait { session: id.clone(), wait, kind, until, ends_with_agent }.into()
        }
        (17, ..) if u.ratio(1, 4)? => {
            Relaunch::new().evidence([Evidence::new(id, agent, u.arbitrary::<Found>()?)]).into()
        }
        (18..=19, ..) => out_of_turn(u, s, agent)?,
        (21, ..) if u.ratio(1, 3)? => Close::new(id).into(),
        (22, ..) if u.ratio(1, 3)? => {
            let policy = CarryOn::new(id).retries(u.int_in_range(0..=2_u64)?);
            policy.after_limit(u.arbitrary::<bool>()?).into()
        }
        (23..=24, ..) => about_task(u, s, agent)?,
        (25..=26, ..) => about_conversation(u, s, agent)?,
        (27, ..) if s.is_worker() => {
            let max_workers = u.arbitrary::<bool>()?.then_some(2);
            JoinTeam { session: id.clone(), team_agent: u.arbitrary()?, max_workers }.into()
        }
        _ => Tick::new().into(),
    })
}

/// Starts a task, or else puts off or hastens the end of the open one.
fn about_task(u: &mut Unstructured, s: &Session, agent: AgentNumber) -> Result<Command> {
    let id = &s.id;
    if s.open_task().is_some() {
        if u.ratio(1, 8)? {
            return Ok(AgentTools::new(id, agent, u.arbitrary::<bool>()?).into());
        }
        let active = AgentActive::new(id, agent, u.ratio(3, 4)?);
        return Ok(if u.ratio(1, 3)? { TimeOut::new(id).into() } else { active.into() });
    }
    let by = if s.is_worker() { By::Orchestrator } else { By::Person };
    let task = StartTask::new(id, u.arbitrary::<SendId>()?, by).team(u.arbitrary::<bool>()?);
    let lengths = [None, None, Some(0), Some(500), Some(20_000), Some(600_000)];
    Ok(StartTask {
        timeout_ms: *u.choose(&lengths)?,
        grace_ms: *u.choose(&lengths)?,
        stall_ms: *u.choose(&lengths)?,
        ..task
    }
    .into())
}

/// What an agent's conversation is, and what the agent asks in it.
fn about_conversation(u: &mut Unstructured, s: &Session, agent: AgentNumber) -> Result<Command> {
    let session = s.id.clone();
    let (protocol, name, folder) = u.arbitrary()?;
    let open_prompt = s.waits.iter().find(|wait| wait.kind.is_prompt());
    Ok(match (u.int_in_range(0..=5)?, open_prompt) {
        (0..=3, Some(prompt)) => {
            Respond { session, prompt: prompt.id.clone(), ..u.arbitrary()? }.into()
        }
        (0..=1, None) => Ask { session, agent, ..u.arbitrary()? }.into(),
        (2..=3, None) => SetConversation { session, conversation: name, protocol, folder }.into(),
        (4, _) => ConversationLost { session, folder }.into(),
        _ => ConfigureAgent { session, ..u.arbitrary()? }.into(),
    })
}

/// A command about a turn or send that the session knows, which may come early, late or twice.
fn out_of_turn(u: &mut Unstructured, s: &Session, agent: AgentNumber) -> Result<Command> {
    let id = &s.id;
    let back = u.int_in_range(0..=2)?;
    let turn = s.past_turns.iter().chain(&s.turn).rev().nth(back).map(|it| &it.id);
    let send = s
        .past_sends
        .iter()
        .map(|it| &it.id)
        .chain(s.sends.oldest_first().into_iter().map(|it| &it.id))
        .rev()
        .nth(back);
    Ok(match (u.int_in_range(0..=7)?, turn, send) {
        (0, Some(turn), _) => TurnEnd::new(id, agent, turn, u.arbitrary::<End>()?).into(),
        (1, Some(turn), _) => TurnStart::new(id, agent, turn).into(),
        (2, _, Some(send)) => SendMessage::new(id, send, By::Orchestrator).into(),
        (3, _, Some(send)) => Withdraw::new(id, send).into(),
        (4, _, Some(send)) => SendAnswer::new(id, agent, send, u.arbitrary::<Receipt>()?).into(),
        (.., Some(send)) => HandOver::new(id, send).into(),
        _ => Heartbeat::new(id, agent).into(),
    })
}

/// Clears what keeps a worker from the last rows of W3, which chance alone seldom does.
fn toward_wrap_up(s: &Session) -> Option<Command> {
    let id = &s.id;
    Some(match s.waits.first() {
        _ if !s.is_worker() => return None,
        _ if s.closed && s.waiting().is_some() => Forget::new(id).into(),
        _ if s.closed => Open::new(id).into(),
        _ if s.filing != Filing::Active => Mark::new(id, Filing::Active).into(),
        _ if s.paused => Unpause::new(s.groups.last()?).into(),
        _ if s.duty.user_held => Report::new(id, ReportState::Progress, "text").into(),
        _ if s.holds != Default::default() => Resume::new(id).into(),
        Some(wait) if s.waiting().is_some() => WaitEnd::new(id, &wait.id).into(),
        None if s.waiting().is_some() || s.duty.wrap_up.is_some() => Tick::new().into(),
        _ => return None,
    })
}

/// A damaged store can hold any number.
fn next(agent: AgentNumber) -> u64 {
    agent.get().saturating_add(1)
}

fn obey(u: &mut Unstructured, s: &Session, agent: AgentNumber, action: Action) -> Result<Command> {
    let id = &s.id;
    Ok(match action {
        Action::Deliver { send, .. } if s.live_agent().is_some() => HandOver::new(id, send).into(),
        Action::Deliver { .. } => AgentStarted::new(id, next(agent)).into(),
        Action::Interrupt { turn, .. } => {
            StopAnswer { session: id.clone(), agent, answer: u.arbitrary()?, turn }.into()
        }
        Action::EndAgent { .. } => Evidence::new(id, agent, Found::Exited).into(),
        Action::Probe { .. } => Evidence::new(id, agent, u.arbitrary::<Found>()?).into(),
        Action::EndBackgroundWork { .. } => {
            let background = s.background_work().next();
            background.map_or(Tick::new().into(), |wait| WaitEnd::new(id, &wait.id).into())
        }
        Action::Wake {} if u.arbitrary()? => Brief::new(id).into(),
        Action::Wake {} => DigestRead::new(id, s.digest.first_cursor().unwrap_or_default()).into(),
    })
}
