//! K: a message that is followed to an outcome, with a timeout and a grace.

mod outcome;

use super::{carry_on, deadlines, queue, stalls, stops};
use crate::command::{Evict, Report, SendMessage, StartTask};
use crate::draft::Scope;
use crate::event::Fact;
use crate::reply::{Reply, refuse};
use crate::session::{Cut, TaskTerms, Timer};
use crate::{Answer, Outcome, SendState, Session, SessionId, TaskReport, WaitKind};

const DEFAULT_GRACE_MS: u64 = 60_000;
const TIMERS: [Timer; 4] =
    [Timer::TaskTimeout, Timer::TaskGrace, Timer::TaskContact, Timer::TaskNextTurn];

/// K1.
pub(crate) fn start(s: &mut Scope, command: &StartTask) -> Reply {
    let StartTask { session, send, by, text, timeout_ms, grace_ms, stall_ms, team, typed } =
        command.clone();
    if s.find_send(&send).is_some() || s.task.as_ref().is_some_and(|task| task.terms.send == send) {
        return Ok(Answer::Duplicate);
    }
    end(s);
    // A turn that is running can take the message, and so belongs to the task.
    let mut turns = s.past_turns.iter().chain(&s.turn);
    let turn_before = turns.rfind(|turn| turn.outcome() != Outcome::Running);
    let terms = TaskTerms {
        send: send.clone(),
        timeout_ms,
        grace_ms: grace_ms.unwrap_or(DEFAULT_GRACE_MS),
        stall_ms,
        team,
        typed,
        turn_before: turn_before.map(|turn| turn.id.clone()),
    };
    let answer = queue::send(s, &SendMessage { text, ..SendMessage::new(session, send, by) })?;
    // The message would outlast its task, and run later with no timeout.
    if answer == Answer::Queued {
        refuse!(
            Held,
            "a person has stopped worker {:?}; resume it before you give it a task",
            s.id
        );
    }
    s.emit(Fact::TaskStarted { terms: Box::new(terms) });
    deadlines::run_while(s, Timer::TaskTimeout, timeout_ms.is_some());
    stalls::watch(s);
    Ok(answer)
}

/// K4: the latest final report that came in time is kept over any other.
pub(super) fn note_report(s: &mut Scope, command: &Report) {
    let Some(task) = s.open_task().filter(|_| s.is_worker()) else { return };
    // W1: a report that is made before the agent has taken up the message is about other work.
    let is_about_task = s.find_send(&task.terms.send).is_none_or(|send| {
        send.state == SendState::Delivered || send.is_with_agent() && s.turn.is_none()
    });
    if !is_about_task {
        return;
    }
    let late = task.was_cut_by(Cut::Timeout);
    let report = TaskReport { state: command.state, text: command.text.clone(), late };
    if report.decides() || !task.report.as_ref().is_some_and(TaskReport::decides) {
        s.emit(Fact::TaskReported { report });
    }
}

/// K3: notes that something is cutting the open task short, before that takes effect.
pub(super) fn cut(s: &mut Scope, cut: Cut) {
    let Some(task) = s.open_task().filter(|task| !task.was_cut_by(cut)) else { return };
    let is_turn_alone = !task.terms.team && s.has_work();
    let unfinished = !is_turn_alone && has_more_to_come(s);
    s.emit(Fact::TaskCut { cut, unfinished });
}

/// The command `time_out`. An open task's time is up too.
pub(crate) fn time_out(s: &mut Scope) -> Reply {
    begin_grace(s);
    Ok(stops::time_out(s))
}

pub(super) fn run_out_of_time(s: &mut Scope) {
    begin_grace(s);
    stops::time_out(s);
}

/// W9: the task's own limit on silence has passed.
pub(super) fn stalled(s: &mut Scope) {
    cut(s, Cut::Stall);
    run_out_of_time(s);
}

fn begin_grace(s: &mut Scope) {
    if s.open_task().is_some_and(|task| !task.was_cut_by(Cut::Timeout)) {
        cut(s, Cut::Timeout);
        deadlines::run_while(s, Timer::TaskTimeout, false);
        deadlines::start(s, Timer::TaskGrace);
    }
}

/// K3: a lone worker's wait may never end, as with a server that it left running.
pub(super) fn waited_long(s: &mut Scope) {
    if s.open_task().is_some_and(|task| !task.terms.team) {
        run_out_of_time(s);
    }
}

pub(super) fn run_out_of_grace(s: &mut Scope) {
    cut(s, Cut::GraceOver);
    evict(s, members(s));
}

fn evict(s: &mut Scope, sessions: Vec<SessionId>) {
    s.draft.each(sessions, |member| drop(stops::evict(member, &Evict::new(&member.id))));
}

pub(super) fn give_up_on_contact(s: &mut Scope) {
    cut(s, Cut::OutOfContact);
    end(s);
    carry_on::review_workers(s);
}

/// Marks each open task that this session is part of.
pub(crate) fn mark_for_review(s: &mut Scope) {
    let leaders = s.draft.ancestors_of(s).filter(|above| above.leads_team_task());
    let owners = leaders.chain(s.open_task().map(|_| &**s));
    let owners: Vec<_> = owners.map(|owner| owner.id.clone()).collect();
    s.draft.tasks_to_review.extend(owners);
}

/// K2: ends the open task if nothing more will come of it.
pub(crate) fn review(s: &mut Scope) {
    let Some(task) = s.open_task().cloned() else { return };
    if task.was_cut_by(Cut::GraceOver) {
        // An agent that has started or come back since then could keep the task open for ever.
        let is_at_work =
            |member: &Session| member.serving_agent().is_some() && member.agent_has_work();
        let mut latecomers = members(s);
        latecomers.retain(|id| s.draft.peek(id).is_some_and(is_at_work));
        evict(s, latecomers);
    }
    if task.was_cut_by(Cut::Quit) || task.was_cut_by(Cut::GraceOver) {
        // An agent that is being ended can still give its verdict, or open another turn.
        let is_awaited = |member: &Session| {
            member.live_agent().is_some_and(|agent| agent.ending || member.agent_has_work())
        };
        if !any_member(s, is_awaited) {
            end(s);
        }
        return;
    }
    // A close does not wait for an agent that is out of contact.
    let is_closed = s.closed;
    let is_awaited =
        |member: &Session| member.has_work() && (!is_closed || member.live_agent().is_some());
    if task.was_cut_by(Cut::PersonsStop) && !any_member(s, is_awaited) {
        return end(s);
    }
    if task.was_cut_by(Cut::Timeout) && keep_time_up(s, task.terms.team) {
        // The sessions that it stopped have to settle first, and that marks the task again.
        return;
    }

    let has_more = has_more_to_come(s);
    deadlines::run_while(s, Timer::TaskContact, has_more && waits_for_contact(s));
    // Background work that ended late in a turn opens another, and the real answer is in that one.
    let may_go_on = s.serving_agent().is_some_and(|agent| agent.active);
    let may_go_on = may_go_on && !task.was_cut_by(Cut::Timeout);
    deadlines::run_while(s, Timer::TaskNextTurn, !has_more && may_go_on);
    if !has_more && !may_go_on {
        end(s);
    }
}

/// K3: after the timeout, new work is stopped as it appears. Briefings are not, and nor is a team's
/// leader, so that the reports still reach it. Says whether anything was stopped.
fn keep_time_up(s: &mut Scope, is_team: bool) -> bool {
    let decided_before = s.draft.events.len();
    let timed = if is_team { s.draft.descendants_of(&s.id) } else { vec![s.id.clone()] };
    s.draft.each(timed, |member| {
        if member.is_busy() && !member.is_being_briefed() {
            stops::time_out(member);
        }
    });
    s.draft.events.len() > decided_before
}

/// Stores the open task's outcome, as things stand.
pub(super) fn end(s: &mut Scope) {
    let Some((outcome, detail)) = s.open_task().map(|task| outcome::of(task, s)) else { return };
    s.emit(Fact::TaskEnded { outcome, detail });
    for timer in TIMERS {
        deadlines::run_while(s, timer, false);
    }
}

fn has_more_to_come(s: &Scope) -> bool {
    // The real answer comes after its subagents. A shell is not waited for: it may be a server.
    let is_subagent = |kind| matches!(kind, WaitKind::Subagent | WaitKind::Workflow);
    let awaits_subagent = !s.is_worker() && s.waits.iter().any(|wait| is_subagent(wait.kind));
    let is_team = s.leads_team_task();
    awaits_subagent
        || is_team && !s.busy_workers.is_empty()
        || any_member(s, |member| member.is_busy() || is_team && member.has_news_due())
}

/// K2: whether the task cannot go on until an agent that is out of contact is found.
fn waits_for_contact(s: &Scope) -> bool {
    let is_away =
        |member: &Session| member.present_agent().is_some() && member.live_agent().is_none();
    if is_away(s) && (s.is_busy() || !s.leads_team_task()) {
        return true;
    }
    // A member that only waits for its own workers does nothing that could end the task.
    let can_go_on = |member: &Session| {
        let has_own_work =
            member.has_work() || !member.waits.is_empty() || member.paused_try().is_some();
        !is_away(member) && member.is_busy() && has_own_work
    };
    !any_member(s, can_go_on) && any_member(s, |member| is_away(member) && member.is_busy())
}

/// The session, and in a team's task its descendants.
fn members(s: &Scope) -> Vec<SessionId> {
    let workers = if s.leads_team_task() { s.draft.descendants_of(&s.id) } else { Vec::new() };
    [s.id.clone()].into_iter().chain(workers).collect()
}

pub(super) fn any_member(s: &Scope, test: impl Fn(&Session) -> bool) -> bool {
    // The session itself mostly gives the answer, and spares the walk through its team.
    test(s) || members(s).iter().filter_map(|id| s.draft.peek(id)).any(test)
}

impl Session {
    pub(super) fn leads_team_task(&self) -> bool {
        self.open_task().is_some_and(|task| task.terms.team)
    }
}
