//! The effect `deliver`: starts an agent if there is none, and hands it messages.

use lastword_core::command::{
    AgentProcess, AgentStarted, Evidence, HandOver, SendAnswer, StartFailed,
};
use lastword_core::{Action, AgentNumber, AgentState, Data, Found, Reason, Receipt, SendId, View};

use super::connection::{Connection, StartUp};
use super::interface::{Activity, Context, Output, Plan, StoreFailure, Stored};
use super::{Awaited, Driver, team};
use crate::{Launch, Message, Step, Translator};

impl<Program> Driver<Program> {
    /// Takes the first delivery one stage on. Says whether it could.
    pub(super) fn deliver(&mut self, context: &impl Context<Program>) -> bool {
        let Some(effect) = self.deliveries.front() else { return false };
        if !self.is_listed(effect, context) {
            return self.deliveries.pop_front().is_some();
        }
        if self.quitting || self.backlog.is_behind() {
            return false;
        }
        match (&self.agent, &effect.action, self.view(context)) {
            (None, _, Some(view)) if context.is_described(&view) => {
                self.start(&view, true, context)
            }
            (Some(agent), Action::Deliver { send, .. }, _) if agent.takes_message() => {
                let (hand_over, send) = (HandOver::new(&self.session, send), send.clone());
                self.request(Output::Submit(vec![hand_over.into()]), Awaited::HandOver(send));
            }
            _ => return false,
        }
        true
    }

    /// Only now may the message be written (Q2).
    pub(super) fn handed_over(&mut self, result: Stored) {
        if let Err(failure) = result {
            return self.delivery_failed(failure);
        }
        if let Some(effect) = self.deliveries.pop_front() {
            self.write_message(effect.action);
        }
    }

    /// An earlier host died as it handed this message over, and so the agent never got it.
    pub(super) fn finish_hand_over(&mut self, send: &SendId, context: &impl Context<Program>) {
        let handed_over = context.session(&self.session).and_then(|books| books.handed_over(send));
        let (Some((delivery, is_stopped)), Some(agent)) = (handed_over, &self.agent) else {
            return;
        };
        if is_stopped || agent.is_ending() {
            let refusal = SendAnswer::new(&self.session, agent.number, send, Receipt::Refused);
            self.record(refusal.detail("the host died before it had written this message"));
        } else {
            self.write_message(delivery);
        }
    }

    fn write_message(&mut self, delivery: Action) {
        let Action::Deliver { send, text, notice, attachments, verbatim, .. } = delivery else {
            return;
        };
        let Some(agent) = &self.agent else { return };
        let refusal = SendAnswer::new(&self.session, agent.number, &send, Receipt::Refused);
        let text = text.as_deref().unwrap_or_default();
        self.translate(|translator| {
            if notice.is_none() {
                translator.allow_background_work();
            }
            // The text alone could mean something else. A refused send keeps its attachments.
            let steps = translator
                .deliver_message(send, Message { text, attachments: &attachments, verbatim });
            steps.unwrap_or_else(|problem| vec![Step::Submit(refusal.detail(problem).into())])
        });
    }

    fn delivery_failed(&mut self, failure: StoreFailure) {
        if matches!(failure, StoreFailure::Transient(_)) {
            return self.backlog.pause(self.now.uptime);
        }
        self.deliveries.pop_front();
        // A Stop that came between the effect and the hand-over is no trouble.
        if !matches!(&failure, StoreFailure::Refused(refusal) if refusal.reason == Reason::Held) {
            self.tell(Activity::Trouble(failure.to_string()));
        }
    }

    /// Starts an agent in place of a lost one (G5).
    pub(super) fn replace(&mut self, context: &impl Context<Program>) {
        let Some(view) = self.view(context).filter(|_| self.agent.is_none() && !self.quitting)
        else {
            return;
        };
        if view.agent.as_ref().is_some_and(|agent| agent.state == AgentState::Lost) {
            self.start(&view, false, context);
        }
    }

    /// The agent is stored before it is spawned, so that no crash leaves one that nobody knows of.
    fn start(&mut self, view: &View, for_delivery: bool, context: &impl Context<Program>) {
        let has_tools = !team::tools(view, context.seat(view).as_ref()).is_empty();
        let plan = match context.plan(view) {
            Ok(plan) if plan.is_remote && plan.needs_tool_relay && has_tools => {
                return self.start_failed(
                    "on another machine, only Claude Code can reach a worker's or an \
                     orchestrator's tools; use it, or run this agent here",
                );
            }
            Ok(plan) => plan,
            Err(problem) => return self.start_failed(&problem),
        };
        let before = view.agent.as_ref().map_or(0, |agent| agent.number.get());
        let agent = AgentNumber::from(before.saturating_add(1));
        let started = AgentStarted::new(&self.session, agent).process(&plan.process);
        let unit = vec![plan.config.clone().into(), started.replace(!for_delivery).into()];
        self.request(Output::Submit(unit), Awaited::Start { plan, agent, for_delivery });
    }

    pub(super) fn started(
        &mut self,
        plan: Plan<Program>,
        agent: AgentNumber,
        for_delivery: bool,
        result: Stored,
        context: &impl Context<Program>,
    ) {
        let view = match (result, self.view(context)) {
            (Ok(_), Some(view)) => view,
            (Ok(_), None) => return,
            // It is not the kind of agent that has the session's conversation (Q7).
            (Err(StoreFailure::Refused(refusal)), _) if refusal.reason == Reason::Invalid => {
                return self.start_failed(&refusal.message);
            }
            (Err(failure), _) if for_delivery => return self.delivery_failed(failure),
            (Err(failure), _) => return self.tell(Activity::Trouble(failure.to_string())),
        };
        let mut launch = Launch::new(&self.session, agent, context.random());
        launch.is_sole_translator = true;
        if let Some(folder) = &plan.config.folder {
            launch.folder = folder.to_string();
        }
        launch.conversation = view.conversation.as_ref().map(|known| known.id.to_string());
        let has_tools = !team::tools(&view, context.seat(&view).as_ref()).is_empty();
        launch.tools = has_tools.then(Default::default);
        let (program, plan) = plan.split();
        self.request(Output::Spawn { program, launch }, Awaited::Spawn { plan, agent });
    }

    pub(super) fn spawned(
        &mut self,
        plan: Plan<()>,
        agent: AgentNumber,
        result: Result<(Box<dyn Translator>, Data), String>,
        context: &impl Context<Program>,
    ) {
        let (translator, process) = match result {
            Ok(spawned) => spawned,
            Err(problem) => {
                self.start_failed(&problem);
                return self.record(Evidence::new(&self.session, agent, Found::Absent));
            }
        };
        self.record(AgentProcess::new(&self.session, agent, process));
        let view = self.view(context);
        let seat = view.as_ref().and_then(|view| context.seat(view));
        self.agent = Some(Connection {
            start_up: StartUp::Until(self.now.uptime.saturating_add(plan.start_timeout)),
            tools: view.map(|view| team::tools(&view, seat.as_ref())).unwrap_or_default(),
            plan: Some(plan),
            seat,
            ..Connection::observed(agent, translator)
        });
        self.translate(|translator| translator.begin());
    }

    /// Has the sends that are due refused. Their effects are dropped at once, so that a store that
    /// takes no more commands does not have the start tried for ever.
    pub(super) fn start_failed(&mut self, problem: &str) {
        self.deliveries.clear();
        self.record(StartFailed::new(&self.session).detail(problem));
    }
}
