//! Hands each command to its rule, and applies what holds for all of them.

use std::mem;

use crate::command::Bounded;
use crate::draft::{Draft, Drafted, Scope};
use crate::event::{Fact, UsedKey};
use crate::reply::Reply;
use crate::rules::{
    agents, background, briefing, carry_on, conversations, deadlines, digest, prompts, queue,
    sessions, stops, tasks, teams, turns, waits, wrap_up,
};
use crate::*;

const KEPT_EVENTS: usize = 256;

/// What [`decide`] made of some commands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// One for each command.
    pub answers: Vec<Answer>,
    /// To be stored all or none, then folded in by [`evolve`] or [`Decision::apply`].
    pub events: Vec<Event>,
    drafted: Drafted,
}

impl Decision {
    /// Does what passing each event to [`evolve`] would, but faster: deciding has folded them
    /// already. The state must be the one that was decided on, unchanged.
    pub fn apply(mut self, state: &mut State) -> Vec<Answer> {
        self.drafted.apply(state);
        self.answers
    }
}

/// Decides one unit after another, as [`decide`] does, and reuses its allocations.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Decider {
    answers: Vec<Answer>,
    events: Vec<Event>,
    drafted: Drafted,
}

impl Decider {
    /// Returns the events to store.
    pub fn decide(
        &mut self,
        state: &State,
        settings: &Settings,
        now: Timestamp,
        requests: &[Request],
    ) -> Result<&[Event], Refusal> {
        let earlier = (mem::take(&mut self.events), mem::take(&mut self.drafted));
        let mut draft = Draft::new(state, settings, now, earlier);
        self.answers.clear();
        for request in requests {
            let key = check_limits(request)?;
            draft.now = request.at.unwrap_or(now);
            self.answers.push(match key {
                Some(key) => once(&mut draft, &request.command, key)?,
                None => carry_out(&mut draft, &request.command)?,
            });
        }
        (self.events, self.drafted) = draft.finish();
        Ok(&self.events)
    }

    /// As [`Decision::apply`], for the unit that was decided last.
    pub fn apply(&mut self, state: &mut State) -> &[Answer] {
        self.drafted.apply(state);
        // A relaunch makes events for every session, and that room is not worth keeping.
        if self.events.capacity() > KEPT_EVENTS {
            (self.events, self.drafted) = Default::default();
        }
        self.events.clear();
        &self.answers
    }
}

/// Decides some commands as one unit: each sees what those before it did, and if one is refused,
/// all are. `now` dates those that carry no time of their own.
pub fn decide(
    state: &State,
    settings: &Settings,
    now: Timestamp,
    requests: &[Request],
) -> Result<Decision, Refusal> {
    let mut decider = Decider::default();
    decider.decide(state, settings, now, requests)?;
    let Decider { answers, events, drafted } = decider;
    Ok(Decision { answers, events, drafted })
}

/// Returns the key to remember the command by. No limit refuses a stop or a turn's end: an overlong
/// name in one matches nothing, and an overlong key is not remembered.
fn check_limits(request: &Request) -> Result<Option<&Key>, Refusal> {
    let Request { command, key, .. } = request;
    let ends_work = matches!(
        command,
        Command::Stop(_) | Command::Close(_) | Command::Evict(_) | Command::TurnEnd(_)
    );
    if let Err(refusal) = command.check_bounds().and(key.check("key"))
        && !(ends_work && refusal.reason == Reason::TooLarge)
    {
        return Err(refusal);
    }
    Ok(key.as_ref().filter(|key| key.check("key").is_ok()))
}

/// G6: a command repeated with its key gets its first answer.
fn once(draft: &mut Draft, command: &Command, key: &Key) -> Reply {
    let (scope, keeper): (Key, _) = match command {
        // Its session will not be there to remember the key.
        Command::Forget(forget) => (format!("forget {}", forget.session).into(), None),
        _ => (command.method().into(), command.session()),
    };
    let remembered = match keeper {
        Some(id) => draft.peek(id).map(|session| &session.keys),
        None => Some(&draft.shared().keys),
    };
    let is_same = |used: &&UsedKey| used.key == *key && used.scope == scope;
    if let Some(first) = remembered.and_then(|keys| keys.iter().find(is_same)) {
        return Ok(first.answer);
    }

    let answer = carry_out(draft, command)?;
    let fact = Fact::KeyUsed { used: UsedKey { scope, key: key.clone(), answer } };
    match keeper {
        Some(id) => draft.session(id)?.emit(fact),
        None => draft.emit(fact),
    }
    Ok(answer)
}

fn carry_out(draft: &mut Draft, command: &Command) -> Reply {
    let decided_before = draft.events.len();
    let answer = dispatch(draft, command)?;
    // S9 counts every command but heartbeats and those that must change nothing.
    let counts = matches!(answer, Answer::Ok | Answer::Idle) || draft.events.len() > decided_before;
    if counts
        && !matches!(command, Command::Heartbeat(_))
        && let Some(Ok(mut s)) = command.session().map(|id| draft.session(id))
    {
        deadlines::note_activity(&mut s);
    }
    draft.settle(settle);
    // A task depends on its whole team, so it is looked at only once every session has settled.
    while let Some(owner) = draft.tasks_to_review.pop_first() {
        draft.each(vec![owner], tasks::review);
        draft.settle(settle);
    }
    Ok(answer)
}

fn dispatch(draft: &mut Draft, command: &Command) -> Reply {
    match command {
        Command::Stop(c) => stops::stop(&mut draft.session(&c.session)?, c),
        Command::Close(c) => stops::close(&mut draft.session(&c.session)?, c),
        Command::Evict(c) => stops::evict(&mut draft.session(&c.session)?, c),
        Command::StopAnswer(c) => stops::answer(&mut draft.session(&c.session)?, c),
        Command::Clear(c) => stops::clear(&mut draft.session(&c.session)?),
        Command::TimeOut(c) => tasks::time_out(&mut draft.session(&c.session)?),
        Command::Quit(c) => stops::quit(draft, c),

        Command::TurnStart(c) => turns::start(&mut draft.session(&c.session)?, c),
        Command::TurnEnd(c) => turns::end(&mut draft.session(&c.session)?, c),

        Command::AgentStarted(c) => agents::started(&mut draft.session(&c.session)?, c),
        Command::AgentProcess(c) => agents::describe(&mut draft.session(&c.session)?, c),
        Command::Heartbeat(c) => agents::heartbeat(&mut draft.session(&c.session)?, c),
        Command::AgentTools(c) => agents::set_tools(&mut draft.session(&c.session)?, c),
        Command::AgentActive(c) => agents::set_active(&mut draft.session(&c.session)?, c),
        Command::Evidence(c) => agents::evidence(&mut draft.session(&c.session)?, c),
        Command::Relaunch(c) => agents::relaunch(draft, c),

        Command::SendMessage(c) => queue::send(&mut draft.session(&c.session)?, c),
        Command::HandOver(c) => queue::hand_over(&mut draft.session(&c.session)?, c),
        Command::SendAnswer(c) => queue::answer(&mut draft.session(&c.session)?, c),
        Command::Withdraw(c) => queue::withdraw(&mut draft.session(&c.session)?, c),
        Command::StartFailed(c) => queue::start_failed(&mut draft.session(&c.session)?, c),
        Command::Resume(c) => queue::resume(&mut draft.session(&c.session)?),

        Command::ConfigureAgent(c) => conversations::configure(&mut draft.session(&c.session)?, c),
        Command::SetConversation(c) => conversations::set(&mut draft.session(&c.session)?, c),
        Command::ConversationLost(c) => conversations::lose(&mut draft.session(&c.session)?, c),
        Command::Ask(c) => prompts::ask(&mut draft.session(&c.session)?, c),
        Command::Respond(c) => prompts::respond(&mut draft.session(&c.session)?, c),

        Command::StartTask(c) => tasks::start(&mut draft.session(&c.session)?, c),
        Command::CarryOn(c) => carry_on::set_policy(&mut draft.session(&c.session)?, c),
        Command::JoinTeam(c) => teams::join(&mut draft.session(&c.session)?, c),
        Command::Brief(c) => briefing::request(&mut draft.session(&c.session)?),
        Command::Report(c) => digest::report(&mut draft.session(&c.session)?, c),
        Command::DigestRead(c) => digest::read(&mut draft.session(&c.session)?, c),
        Command::Wait(c) => waits::begin(&mut draft.session(&c.session)?, c),
        Command::WaitEnd(c) => waits::end(&mut draft.session(&c.session)?, c),

        Command::Open(c) => sessions::open(draft, c),
        Command::Mark(c) => sessions::mark(&mut draft.session(&c.session)?, c),
        Command::Annotate(c) => sessions::annotate(&mut draft.session(&c.session)?, c),
        Command::Forget(c) => sessions::forget(&mut draft.session(&c.session)?),
        Command::Pause(c) => sessions::set_paused(draft, &c.group, true),
        Command::Unpause(c) => sessions::set_paused(draft, &c.group, false),

        Command::Tick(_) => deadlines::tick(draft),
        Command::Woke(c) => match &c.session {
            Some(session) => deadlines::restart_each(&mut draft.session(session)?),
            None => deadlines::restart_all(draft),
        },
    }
}

/// The rules that follow from where a session now stands, whichever command took it there.
fn settle(s: &mut Scope, before: &Session) {
    background::end_after_persons_stop(s);
    conversations::end_outdated_agent(s);
    carry_on::advance(s);
    briefing::advance(s);
    wrap_up::judge_if_at_rest(s);
    waits::watch_last_wait(s);
    effect::relist(s, before);
    let busy = s.is_busy();
    waits::show_orchestrator(s, busy);
    tasks::mark_for_review(s);
}
