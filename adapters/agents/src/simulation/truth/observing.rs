//! Notes which commands were acknowledged, and what views have shown, for the checks to compare.

use std::time::Duration;

use lastword_core::command::{self, SendMessage, StartTask, TurnStart};
use lastword_core::{Answer, By, Command, Filing, Outcome, Request, SessionId, Timestamp, View};

use super::history::{Deadline, Entry};
use super::{History, MINUTE, Millis, Stop, Stopper, Task, Truth};
use crate::simulation::books::{is_below, parent_of};
use crate::simulation::tally::Situation;

/// After this long, a wait ends a lone worker's task as a timeout does.
const LONG_WAIT: Millis = 30 * MINUTE;
/// This many agents in a row that die without a message have the waiting sends refused.
const FALSE_STARTS: u32 = 3;

impl Truth {
    /// The next host repeats the command that the last one may not have stored.
    pub fn answered(&mut self, Request { command, key, .. }: &Request, answer: Answer) {
        let scope = || (command.session().cloned(), command.method());
        let is_repeat = key.as_ref().is_some_and(|key| !self.keys.insert((scope(), key.clone())));
        if is_repeat || answer == Answer::Duplicate && matches!(command, Command::TurnStart(_)) {
            return self.tally.reach(Situation::CommandRepeatedByNextHost);
        }
        self.acknowledged(command, answer);
    }

    fn acknowledged(&mut self, command: &Command, answer: Answer) {
        let now = self.now;
        match command {
            Command::Open(open) => {
                _ = self.sessions.insert(open.session.clone(), History::default())
            }
            Command::JoinTeam(_) => self.tally.reach(Situation::WorkerStarted),
            Command::Mark(mark) if mark.state == Filing::Archived => {
                self.of(&mark.session).is_dismissed = true;
                self.tally.reach(Situation::WorkerDismissed);
            }
            Command::SendMessage(send) => self.sent(send, answer),
            Command::StartTask(task) => self.task_started(task, answer),
            Command::HandOver(hand_over) => self.handed_over(&hand_over.session, &hand_over.send),
            Command::TurnStart(start) => self.turn_booked(start),
            Command::Stop(stop) => self.stopped(stop, answer),
            Command::Resume(resume) => {
                let history = self.of(&resume.session);
                (history.is_held_by_person, history.resumed_at) = (false, now);
            }
            Command::Report(report) => {
                let reports = &mut self.of(&report.session).reports;
                let made = reports.iter_mut().find(|made| made.text == *report.text).unwrap();
                assert!(made.stored.is_none(), "{:?} is stored twice", report.text);
                made.stored = Some((report.state, now));
            }
            Command::AgentStarted(started) => {
                let history = self.of(&started.session);
                history.agents_since_hand_over += 1;
                history.is_out_of_contact = false;
            }
            Command::Evidence(evidence) => self.agent_may_be_gone(&evidence.session),
            Command::StartFailed(_) | Command::ConversationLost(_) => {
                let session = command.session().unwrap();
                let history = self.of(session);
                assert!(history.start_went_wrong, "{session}'s agent is said not to have started");
                history.start_failed_at = Some(now);
            }
            Command::Relaunch(relaunch) => {
                for evidence in &relaunch.evidence {
                    self.agent_may_be_gone(&evidence.session);
                }
                self.relaunched_at.push(now);
                self.each_open_task(Task::restart_deadlines);
            }
            Command::Woke(_) => self.each_open_task(Task::restart_deadlines),
            Command::Tick(_) => self.each_open_task(|task, clock| task.tick(now, clock)),
            Command::Quit(_) => self.has_quit = true,
            _ => {}
        }
    }

    pub fn shown(&mut self, view: &View) {
        let (now, session) = (self.now, &view.session);
        let history = self.of(session);
        for turn in &view.turns {
            match history.shown_turns.get(&turn.turn) {
                Some(before) if before == turn => continue,
                Some(before) => {
                    let was_open =
                        matches!(before.outcome, Outcome::Running | Outcome::Unconfirmed);
                    assert!(was_open, "{session}'s {before:?} is rewritten as {turn:?}");
                }
                None => {}
            }
            history.turns_decided_at.insert(turn.turn.clone(), now);
            history.shown_turns.insert(turn.turn.clone(), turn.clone());
        }

        for entry in &view.digest {
            let new =
                || Entry { view: entry.clone(), made_at: now, was_told: false, is_unread: true };
            history.entries.entry(entry.cursor).or_insert_with(new);
        }
        for (cursor, entry) in history.entries.iter_mut().filter(|(_, entry)| entry.is_unread) {
            entry.is_unread = view.digest.iter().any(|unread| unread.cursor == *cursor);
            assert!(entry.is_unread || entry.was_told, "{session} never had {:?}", entry.view);
        }

        if let (Some(task), Some(shown)) = (history.tasks.last_mut(), &view.task) {
            assert_eq!(task.send, shown.send);
            if task.outcome.is_none() && shown.outcome.is_some() {
                (task.outcome, task.ended_at) = (shown.outcome, now);
            }
            assert_eq!(task.outcome, shown.outcome, "the outcome of {session}'s task has changed");
        }
    }

    /// The session's own tasks, and those of the teams that it is in.
    pub fn tasks_over(&self, session: &str) -> impl Iterator<Item = &Task> {
        self.sessions.iter().flat_map(move |(owner, history)| {
            let covers =
                move |task: &&Task| **owner == *session || task.is_team && is_below(session, owner);
            history.tasks.iter().filter(covers)
        })
    }

    fn sent(&mut self, send: &SendMessage, answer: Answer) {
        let now = self.now;
        let history = self.of(&send.session);
        history.texts.insert(send.send.clone(), send.text.clone().unwrap());
        if send.by == By::Person {
            (history.person_has_written, history.is_held_by_person) = (true, false);
            return;
        }
        let is_first = history.texts.len() == 1;
        // A queued order may wait under a hold for good, with no news (W3, rows 2 and 4).
        if answer == Answer::Ok && !send.queue {
            history.last_order_at = Some(now);
        }
        if !is_first {
            self.tally.reach(Situation::WorkerSentTo);
        }
        let leader = parent_of(&send.session).unwrap();
        assert!(
            !self.of(leader).is_held_by_person,
            "{leader} gives out work after a person's Stop"
        );
    }

    fn task_started(&mut self, start: &StartTask, answer: Answer) {
        let mut send = SendMessage::new(&start.session, &start.send, start.by);
        send.text = start.text.clone();
        self.sent(&send, answer);

        let is_lone_worker = parent_of(&start.session).is_some() && !start.team;
        let timeout = start.timeout_ms.into_iter().chain(is_lone_worker.then_some(LONG_WAIT)).min();
        let mut task = Task {
            send: start.send.clone(),
            is_team: start.team,
            started_at: self.now,
            timeout: timeout.map(Deadline::new),
            grace: Deadline::new(start.grace_ms.unwrap()),
            outcome: None,
            ended_at: Millis::MAX,
        };
        task.restart_deadlines(self.clock());
        self.of(&start.session).tasks.push(task);
    }

    /// An agent's turns are stored in the order in which it began them.
    fn turn_booked(&mut self, start: &TurnStart) {
        let TurnStart { session, agent, turn: id, .. } = start;
        assert!(
            !self.of(session).shown_turns.contains_key(id),
            "{session} repeats the turn id {id}"
        );
        let mut turns = self.turns.iter_mut().filter(|turn| turn.booked.is_none());
        match turns.find(|turn| turn.session == *session && turn.agent == *agent) {
            Some(turn) => turn.booked = Some((id.clone(), self.now)),
            None => _ = self.booked_early.insert((session.clone(), *agent), (id.clone(), self.now)),
        }
    }

    fn stopped(&mut self, stop: &command::Stop, answer: Answer) {
        let target = &stop.session;
        let found_work = matches!(answer, Answer::Recorded | Answer::Already);
        let is_persons = stop.by == By::Person;
        let task = self.sessions[target].tasks.last();
        let leads_task = task.is_some_and(|task| task.is_team && task.outcome.is_none());
        let reaches_team = stop.all || is_persons && leads_task;
        for (session, history) in &mut self.sessions {
            let is_target = session == target;
            if !(is_target || reaches_team && is_below(session, target)) {
                continue;
            }
            let by = match (is_persons, is_target) {
                (true, _) => Stopper::Person,
                (false, true) => Stopper::OwnOrchestrator,
                (false, false) => Stopper::HigherOrchestrator,
            };
            let is_certain = !history.is_out_of_contact && by != Stopper::HigherOrchestrator;
            history.stops.push(Stop { by, at: self.now, is_certain });
            let is_in_turn =
                history.shown_turns.values().any(|turn| turn.outcome == Outcome::Running);
            history.is_held_by_person |= is_persons && (is_in_turn || is_target && found_work);
            if is_persons && !is_target && is_in_turn {
                self.tally.reach(Situation::StopOfWholeTeam);
            }
        }
        if !is_persons && found_work {
            self.tally.reach(Situation::WorkerStopped);
        }
    }

    fn agent_may_be_gone(&mut self, session: &SessionId) {
        let now = self.now;
        let history = self.of(session);
        if history.agents_since_hand_over >= FALSE_STARTS {
            history.start_failed_at = Some(now);
        }
    }

    /// A lone worker's wait may begin by the new clock, and then ends by it too (K3).
    pub(super) fn allow_for_long_waits(&mut self) {
        self.each_open_task(|task, clock| {
            if let Some(timeout) = task.timeout.as_mut().filter(|_| !task.is_team) {
                timeout.due = timeout.due.min(clock + Duration::from_millis(LONG_WAIT));
            }
        });
    }

    fn each_open_task(&mut self, change: impl Fn(&mut Task, Timestamp)) {
        let clock = self.clock();
        let tasks = self.sessions.values_mut().flat_map(|history| &mut history.tasks);
        for task in tasks.filter(|task| task.outcome.is_none()) {
            change(task, clock);
        }
    }
}

impl Task {
    /// The earliest moment at which its time may have been up.
    pub fn timed_out_at(&self) -> Option<Millis> {
        self.timeout.as_ref()?.passed_at
    }

    fn tick(&mut self, now: Millis, clock: Timestamp) {
        let Some(timeout) = &mut self.timeout else { return };
        timeout.tick(now, clock);
        if timeout.passed_at.is_some() {
            self.grace.start(clock);
            self.grace.tick(now, clock);
        }
    }

    fn restart_deadlines(&mut self, clock: Timestamp) {
        match &mut self.timeout {
            Some(timeout) if timeout.passed_at.is_none() => timeout.start(clock),
            Some(_) => self.grace.start(clock),
            None => {}
        }
    }
}

impl Deadline {
    fn new(length: Millis) -> Self {
        Self { length, due: Millis::MAX.into(), passed_at: None }
    }

    fn start(&mut self, clock: Timestamp) {
        self.due = self.due.min(clock + Duration::from_millis(self.length));
    }

    fn tick(&mut self, now: Millis, clock: Timestamp) {
        if self.due <= clock {
            self.passed_at.get_or_insert(now);
        }
    }
}
