//! Makes a view of a session's state.

use std::time::Duration;

use super::{
    AgentView, BriefingView, EntryView, NextTryView, PromptView, SendView, StopView, TaskView,
    TurnView, View, WaitView,
};
use crate::session::{
    self, Agent, Briefing, Contact, Cut, Entry, NextTry, Send, Stop, Task, Turn, Wait,
};
use crate::{AgentState, Labels, Outcome, SendState, Session, Tone};

impl Session {
    /// The session as a host draws it.
    pub fn view(&self, labels: &Labels) -> View {
        let turns = self.past_turns.iter().chain(&self.turn);
        let turns: Vec<_> = turns.map(|turn| turn.view(labels)).collect();
        let label = match self.stopped_before_turn {
            true => Some(labels.turn(Outcome::Interrupted, Duration::ZERO)),
            false => turns.last().map(|latest| latest.label.clone()),
        };
        let mut sends: Vec<_> = self
            .past_sends
            .iter()
            .map(Send::from)
            .chain(self.sends.oldest_first().into_iter().cloned())
            .collect();
        sends.sort_by_key(|send| send.made_at);
        let turn_times = turns.last().map(|latest| latest.ended_at.unwrap_or(latest.started_at));
        let with_turn = |send: Send| {
            let is_delivered = send.state == SendState::Delivered;
            let turn = is_delivered.then(|| self.turn_of(&send.id)).flatten();
            SendView { turn: turn.map(|turn| turn.id.clone()), ..send.view() }
        };
        View {
            session: self.id.clone(),
            parent: self.parent.clone(),
            groups: self.groups.to_vec(),
            filing: self.filing,
            working: self.has_work(),
            busy: self.is_busy(),
            stalled: self.is_stalled(),
            label,
            last_words: turns.last().and_then(|latest| self.last_words_in(&latest.turn)).cloned(),
            hold: self.shown_hold(),
            resets_at: self.holds.limit_resets_at,
            resumable: self.resumable,
            agent: self.agent.as_ref().map(Agent::view),
            replaced: self.replaced.iter().map(Agent::view).collect(),
            data: self.data.clone(),
            turns,
            sends: sends.into_iter().map(with_turn).collect(),
            stops: self.stops.iter().map(Stop::view).collect(),
            waits: self.waits.iter().map(Wait::view).collect(),
            effects: self.effects(),
            digest: self.digest.iter().map(|entry| entry.view(labels)).collect(),
            briefing: self.briefing.as_deref().map(Briefing::view),
            task: self.task.as_deref().map(Task::view),
            prompts: self.waits.iter().filter_map(Wait::prompt_view).collect(),
            agent_config: self.agent_config.as_deref().cloned(),
            conversation: self.conversation.as_deref().cloned(),
            team_agent: self.team_agent.clone(),
            script: self.is_script,
            opened_at: self.opened_at.0,
            active_at: turn_times.or(self.opened_at.0),
            carry_on: self.carry_on.as_ref().and_then(|carry_on| carry_on.policy),
            next_try: self.paused_try().map(NextTry::view),
        }
    }

    /// Its agents that are not proven gone: those that a relaunch needs evidence about.
    pub fn unsettled_agents(&self) -> impl Iterator<Item = AgentView> {
        self.replaced.iter().chain(self.present_agent()).map(Agent::view)
    }
}

impl Agent {
    fn view(&self) -> AgentView {
        let state = match self.contact {
            Contact::Live => AgentState::Live,
            Contact::Lost { .. } => AgentState::Lost,
            Contact::Orphaned => AgentState::Orphaned,
            Contact::Gone => AgentState::Gone,
        };
        let (process, detail) = (self.process.clone(), self.detail.clone());
        AgentView { number: self.number, state, process, detail }
    }
}

impl Turn {
    pub(crate) fn view(&self, labels: &Labels) -> TurnView {
        let outcome = self.outcome();
        let verdict = self.verdict.as_ref().filter(|_| outcome != Outcome::Unconfirmed);
        let ended_at = verdict.map(|verdict| verdict.ended_at);
        let mark = labels.mark(self.verdict.as_ref());
        TurnView {
            turn: self.id.clone(),
            kind: self.kind,
            outcome,
            by: verdict.and_then(|it| it.by),
            cause: verdict.and_then(|it| it.cause),
            label: labels.verdict(self.verdict.as_ref(), self.started_at),
            mark,
            error_row: mark == Some(Tone::Red),
            detail: verdict.and_then(|it| it.detail.clone()),
            wrap_up: self.role != session::Role::Ordinary,
            started_at: self.started_at,
            ended_at,
            sends: self.sends.0.iter().cloned().collect(),
        }
    }
}

impl Send {
    pub(crate) fn view(self) -> SendView {
        let Self { id, by, state, text, notice, detail, attachments, data, .. } = self;
        SendView { send: id, by, state, text, notice, detail, attachments, data, turn: None }
    }
}

impl Stop {
    fn view(&self) -> StopView {
        let Self { number, reason, turn, at, caller, answer } = self.clone();
        let caller = caller.as_deref().cloned();
        StopView { number: number.get(), reason, turn, at, caller, answer }
    }
}

impl Wait {
    fn view(&self) -> WaitView {
        let ends_with_agent = self.ends_with_agent();
        WaitView { wait: self.id.clone(), kind: self.kind, until: self.until, ends_with_agent }
    }

    fn prompt_view(&self) -> Option<PromptView> {
        let session::Prompt { tool, input, questions, warning, can_allow_always, can_change_input } =
            self.prompt.as_deref()?.clone();
        let id = self.id.clone();
        Some(PromptView { id, tool, input, questions, warning, can_allow_always, can_change_input })
    }
}

impl NextTry {
    fn view(&self) -> NextTryView {
        let Self { turn, setback, number, due, .. } = self.clone();
        NextTryView { due_at: due, turn, setback, number }
    }
}

impl Briefing {
    fn view(&self) -> BriefingView {
        BriefingView { state: self.state, send: self.send.clone(), cursor: self.cursor }
    }
}

impl Task {
    fn view(&self) -> TaskView {
        TaskView {
            send: self.terms.send.clone(),
            team: self.terms.team,
            outcome: self.outcome,
            report: self.report.clone(),
            detail: self.detail.clone(),
            stopped: self.was_cut_by(Cut::PersonsStop),
            timed_out: self.was_cut_by(Cut::Timeout),
        }
    }
}

impl Entry {
    fn view(&self, labels: &Labels) -> EntryView {
        let Self { cursor, worker, kind, about, omitted } = self.clone();
        let session::About { turn, by, cause, state, text } = about;
        EntryView {
            cursor,
            worker,
            kind,
            label: labels.entry(kind),
            state,
            text,
            turn,
            by,
            cause,
            omitted,
        }
    }
}
