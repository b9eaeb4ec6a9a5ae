//! A host that only carries out effects: it stores, ticks, dies and relaunches.

mod attaching;
mod pump;

use std::collections::{BTreeMap, BTreeSet};

use lastword_core::command::{DigestRead, Evidence, Quit, Relaunch, Tick};
use lastword_core::{AgentState, Data, EffectId, Found, Request, SessionId, View};

use super::tally::Situation;
use super::truth::{Ending, Millis};
use super::world::{Actor, SCRIPT, World};
use crate::driver::{Context, Input, StoreFailure, Stored};
use crate::{Prompt, Response};
use pump::Pump;

/// All that a crash loses.
#[derive(Default)]
pub struct Host {
    pumps: BTreeMap<SessionId, Pump>,
    /// The effects that have been passed on.
    effects: BTreeSet<(SessionId, EffectId)>,
    /// The prompts on a person's screen, each with the moment of their answer.
    prompts: Vec<(Millis, SessionId, Prompt)>,
    script_is_awake: bool,
    pub is_quitting: bool,
    /// It acts on no effect before its relaunch is stored.
    is_attaching: bool,
}

impl Host {
    fn post(&mut self, session: &SessionId, input: Input) {
        let pump = self.pumps.entry(session.clone());
        pump.or_insert_with(|| Pump::new(session, self.is_quitting)).mailbox.push_back(input);
    }

    fn pass_on_effects(&mut self, view: View) {
        if self.is_attaching {
            return;
        }
        for effect in view.effects {
            if self.effects.insert((view.session.clone(), effect.id)) {
                self.post(&view.session, Input::Effect(effect));
            }
        }
    }
}

impl World<'_> {
    pub fn store(&mut self, unit: &[Request]) -> Stored {
        let stored = match self.truth.now < self.disk_full_until {
            true => Err(StoreFailure::Transient("the disk is full".into())),
            false => self.books.store(self.truth.clock(), unit).map_err(StoreFailure::Refused),
        };
        let commands = Vec::from_iter(unit.iter().map(|request| &request.command));
        let answers = stored.as_ref().map(|(answers, _)| answers);
        self.tell_listener(format_args!("store {commands:?}: {answers:?}"));

        let (answers, changed) = stored?;
        for (request, answer) in unit.iter().zip(&answers) {
            self.truth.answered(request, *answer);
        }
        for session in changed {
            self.tell_holder_of_stop(&session);
            let view = self.books.view(&session).unwrap();
            self.truth.shown(&view);
            self.host().pass_on_effects(view);
        }
        Ok(answers)
    }

    pub fn hosts_schedule(&self) -> Vec<(Millis, Actor)> {
        let once_there_is_room = |at: Millis| at.max(self.disk_full_until);
        let Some(host) = &self.host else {
            return vec![(once_there_is_room(self.relaunch_at), Actor::NextHost)];
        };
        let mut schedule = Vec::new();
        for (session, pump) in &host.pumps {
            schedule
                .extend(pump.acts_at(&self.agents).map(|at| (at, Actor::Pump(session.clone()))));
        }
        if let Some(deadline) = self.books.state.next_deadline() {
            let left = deadline.get().saturating_sub(self.truth.clock().get());
            schedule.push((once_there_is_room(self.truth.now + left), Actor::Timer));
        }
        let prompts = host.prompts.iter().enumerate();
        schedule.extend(prompts.map(|(place, (at, ..))| (*at, Actor::Responder(place))));
        schedule.extend(host.script_is_awake.then_some((once_there_is_room(0), Actor::Script)));
        schedule
    }

    pub fn tick(&mut self) {
        self.store(&[Tick::new().into()]).unwrap();
    }

    pub fn respond(&mut self, place: usize) {
        let (_, session, prompt) = self.host().prompts.remove(place);
        let response = self.dice.pick(&[Response::Allow, Response::Deny("No.".into())]);
        if response == Response::Allow {
            self.truth.allowed.insert(prompt.input["command"].as_u64().unwrap());
        }
        self.host().post(&session, Input::Respond { prompt: prompt.id, response });
    }

    pub fn read_digest_as_script(&mut self) {
        self.host().script_is_awake = false;
        let Some(last) = self.books.view(SCRIPT).unwrap().digest.pop() else { return };
        for entry in self.truth.of(SCRIPT).entries.values_mut() {
            entry.was_told = true;
        }
        self.store(&[DigestRead::new(SCRIPT, last.cursor).into()]).unwrap();
    }

    /// The host exits once its drivers are idle.
    pub fn quit(&mut self) {
        if self.store(&[Quit::new().into()]).is_err() {
            return;
        }
        self.truth.tally.reach(Situation::HostQuit);
        self.host().is_quitting = true;
        for pump in self.host().pumps.values_mut() {
            pump.mailbox.push_back(Input::Quit);
        }
        self.exit_if_done();
    }

    fn exit_if_done(&mut self) {
        if self.host().is_quitting && self.host().pumps.is_empty() {
            self.lose_host();
        }
    }

    /// An agent with no holder, or whose holder dies too, dies with the host or lives on as an orphan.
    pub fn lose_host(&mut self) {
        self.tell_listener(format_args!("the host is gone"));
        self.host = None;
        self.relaunch_at = self.truth.now + self.dice.pick(&[0, 1_000, 600_000]);
        self.truth.lose_host();
        for agent in &mut self.agents {
            if agent.holder.is_some() && !self.dice.fault(16) {
                agent.leave_to_holder(&mut self.dice, &mut self.truth);
                continue;
            }
            agent.lose_link();
            if agent.is_alive() && self.dice.one_in(2) {
                agent.die(Ending::Died, "", &mut self.truth);
            }
            if agent.program.is_remote {
                self.truth.of(&agent.session).is_out_of_contact = true;
            }
        }
    }

    /// Agents on other machines are left for the drivers to probe.
    pub fn relaunch(&mut self) {
        self.books.replay();
        self.host = Some(Host { is_attaching: true, ..Host::default() });
        let Some(attached) = self.attach_to_holders() else { return self.lose_host() };
        let mut evidence = Vec::new();
        for view in self.books.views() {
            let Some(agent) = view.agent.filter(|agent| agent.state != AgentState::Gone) else {
                continue;
            };
            let found = match self.find_agent(agent.process.as_ref()).map(|at| &self.agents[at]) {
                _ if attached.contains(&view.session) => Found::Alive,
                Some(process) if process.program.is_remote => Found::Unknown,
                Some(process) if process.is_alive() => Found::Orphaned,
                _ => Found::Absent,
            };
            evidence.push(Evidence::new(view.session, agent.number, found));
        }
        self.store(&[Relaunch::new().evidence(evidence).into()]).unwrap();
        self.host().is_attaching = false;
        for view in self.books.views() {
            self.host().pass_on_effects(view);
        }
    }

    /// Only a driver with a running agent may be left.
    pub fn check_drivers_at_rest(&mut self) {
        for session in self.host.as_ref().unwrap().pumps.keys() {
            let has_agent =
                self.agents.iter().any(|agent| agent.is_alive() && agent.session == *session);
            assert!(has_agent, "{session}'s driver is stuck");
        }
    }

    fn find_agent(&self, identity: Option<&Data>) -> Option<usize> {
        self.agents.iter().position(|agent| Some(&agent.program.identity) == identity)
    }

    fn host(&mut self) -> &mut Host {
        self.host.as_mut().unwrap()
    }
}
