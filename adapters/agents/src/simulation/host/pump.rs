//! Moves one session's inputs into its driver, and carries out what comes out.
//!
//! Taking an input, polling and carrying out an output are separate steps, so anything can come
//! between them: another session's command, a person's Stop or a crash.

use std::collections::VecDeque;
use std::time::Duration;

use lastword_core::{Data, Found, SessionId};

use crate::Launch;
use crate::driver::{
    Activity, Completion, Context, Driver, EndCause, Input, Now, Output, StoreFailure,
};
use crate::simulation::agent::Agent;
use crate::simulation::books::Program;
use crate::simulation::tally::Situation;
use crate::simulation::truth::{Ending, Millis};
use crate::simulation::world::{SCRIPT, World};

pub struct Pump {
    driver: Driver<Program>,
    pub mailbox: VecDeque<Input>,
    /// The agent to which it has a link.
    agent: Option<usize>,
    /// Polled, and not yet carried out.
    output: Option<Output<Program>>,
    must_poll: bool,
    /// The turns whose ends the driver has been given, and may not have stored yet.
    ends_given: Vec<usize>,
    last_store_failed: bool,
    /// What is to be done to a held agent with the next commit.
    actions: Vec<Output<Program>>,
    /// The holder has the checkpoint for `output`.
    is_committed: bool,
}

impl Pump {
    pub fn new(session: &SessionId, is_quitting: bool) -> Self {
        Self {
            driver: Driver::new(session.clone()),
            mailbox: is_quitting.then_some(Input::Quit).into_iter().collect(),
            agent: None,
            output: None,
            must_poll: false,
            ends_given: Vec::new(),
            last_store_failed: false,
            actions: Vec::new(),
            is_committed: false,
        }
    }

    pub fn restored(
        session: &SessionId,
        agent: usize,
        (checkpoint, takes_input): (&str, bool),
        world: &World,
    ) -> Self {
        let mut pump = Self { agent: Some(agent), must_poll: true, ..Self::new(session, false) };
        let is_restored = pump.driver.restore(checkpoint, takes_input, world.now(), &world.books);
        assert!(is_restored, "{session} cannot read {checkpoint}");
        pump
    }

    pub fn is_busy(&self, agents: &[Agent]) -> bool {
        self.must_poll || !self.mailbox.is_empty() || self.unread_agent(agents).is_some()
    }

    pub fn acts_at(&self, agents: &[Agent]) -> Option<Millis> {
        if self.is_busy(agents) {
            return Some(0);
        }
        self.driver.deadline().map(|deadline| deadline.as_millis() as Millis)
    }

    fn unread_agent(&self, agents: &[Agent]) -> Option<usize> {
        self.agent.filter(|&agent| !agents[agent].output.is_empty())
    }
}

impl World<'_> {
    pub fn pump(&mut self, session: &SessionId) {
        let pump = self.pump_of(session);
        if matches!(pump.output, Some(Output::Submit(_)))
            && !std::mem::replace(&mut pump.is_committed, true)
        {
            return self.commit(session);
        }
        if let Some(output) = self.pump_of(session).output.take() {
            self.pump_of(session).is_committed = false;
            return self.carry_out(session, output);
        }
        if !self.pump_of(session).must_poll {
            self.give_input(session);
        }
        self.poll(session);
    }

    fn give_input(&mut self, session: &SessionId) {
        let pump = self.host.as_mut().unwrap().pumps.get_mut(session).unwrap();
        let input = match pump.unread_agent(&self.agents) {
            Some(agent) if pump.mailbox.is_empty() || self.dice.one_in(2) => {
                let (input, ended_turn) = self.agents[agent].output.pop_front().unwrap();
                pump.ends_given.extend(ended_turn);
                let inner = if let Input::Missed { input, .. } = &input { input } else { &input };
                if matches!(inner, Input::Ending { .. }) {
                    let now = self.truth.now;
                    self.truth.of(session).endings_noticed_at.push(now);
                }
                if matches!(inner, Input::Gone(_)) {
                    pump.agent = None;
                    self.truth.of(session).is_out_of_contact = self.agents[agent].program.is_remote;
                }
                input
            }
            _ => match pump.mailbox.pop_front() {
                Some(input) => input,
                None => return,
            },
        };
        self.tell_listener(format_args!("{session} takes {input:?}"));
        self.truth.tally.driver_steps += 1;
        self.pump_of(session).driver.handle(input);
    }

    fn now(&self) -> Now {
        Now { clock: self.truth.clock(), uptime: Duration::from_millis(self.truth.now) }
    }

    /// Gives the holder the checkpoint and the actions since the last one, as one step.
    fn commit(&mut self, session: &SessionId) {
        let pump = self.host.as_mut().unwrap().pumps.get_mut(session).unwrap();
        let (Some(agent), Some(taken)) = (pump.agent, pump.driver.inputs_taken()) else { return };
        let Some(holder) = &mut self.agents[agent].holder else { return };
        holder.checkpoint = pump.driver.checkpoint().map(|saved| (saved, taken as usize));
        holder.stop = self.books.session(session).unwrap().outstanding_stop();
        let is_input_closed = holder.is_input_closed;
        for action in std::mem::take(&mut pump.actions) {
            if !is_input_closed || matches!(action, Output::End | Output::EndAtRest) {
                self.act_on_agent(agent, action);
            }
        }
    }

    fn act_on_agent(&mut self, agent: usize, action: Output<Program>) {
        let (agent, dice, truth) = (&mut self.agents[agent], &mut self.dice, &mut self.truth);
        match action {
            Output::Write(line) => agent.hear(&line, dice, truth),
            Output::ReplyToTool { line, .. } => {
                agent.hear_tool_reply(&serde_json::from_str(&line.unwrap()).unwrap(), truth);
            }
            _ => agent.signal(EndCause::Asked, dice, truth),
        }
    }

    fn poll(&mut self, session: &SessionId) {
        let now = self.now();
        let pumps = &mut self.host.as_mut().unwrap().pumps;
        let pump = pumps.get_mut(session).unwrap();
        pump.output = pump.driver.poll(now, &self.books);
        pump.must_poll = pump.output.is_some();
        if pump.must_poll {
            self.truth.tally.driver_steps += 1;
            return;
        }
        self.commit(session);
        let pumps = &mut self.host.as_mut().unwrap().pumps;
        let pump = pumps.get_mut(session).unwrap();
        if !pump.last_store_failed {
            for turn in pump.ends_given.drain(..) {
                self.truth.turns[turn].end_is_known = true;
            }
        }
        if pump.driver.is_idle() && pump.mailbox.is_empty() {
            assert!(pump.agent.is_none(), "{session}'s driver is idle, and has an agent");
            pumps.remove(session);
            self.exit_if_done();
        }
    }

    fn carry_out(&mut self, session: &SessionId, output: Output<Program>) {
        if !matches!(output, Output::Submit(_)) {
            self.tell_listener(format_args!("{session} gives {output:?}"));
        }
        let completion = match output {
            Output::Submit(unit) => {
                let stored = self.store(&unit);
                let has_failed = matches!(stored, Err(StoreFailure::Transient(_)));
                self.pump_of(session).last_store_failed = has_failed;
                if has_failed {
                    self.truth.tally.reach(Situation::DiskRefusedDriver);
                }
                Completion::Stored(stored)
            }
            Output::Spawn { program, launch } => self.spawn(program, launch),
            Output::Probe { process, end_first } => {
                Completion::Probed(self.probe(process.as_ref(), end_first))
            }
            Output::Write(_) | Output::ReplyToTool { .. } | Output::End | Output::EndAtRest => {
                let agent = self.pump_of(session).agent.unwrap();
                return match self.agents[agent].holder {
                    Some(_) => self.pump_of(session).actions.push(output),
                    None => self.act_on_agent(agent, output),
                };
            }
            Output::Tell(activity) => return self.show(session, activity),
        };
        self.pump_of(session).driver.handle(Input::Completed(completion));
    }

    fn spawn(&mut self, program: Program, launch: Launch) -> Completion {
        let session = launch.session.clone();
        let has_agent =
            self.agents.iter().any(|agent| agent.is_alive() && agent.session == session);
        assert!(!has_agent, "{session} gets a second agent while its first runs");
        if self.dice.fault(20) {
            self.truth.of(&session).start_went_wrong = true;
            self.truth.tally.reach(Situation::SpawnFailed);
            return Completion::Spawned(Err("no such program".into()));
        }
        self.pump_of(&session).agent = Some(self.agents.len());
        self.agents.push(Agent::spawn(program.clone(), &launch, &mut self.dice, &mut self.truth));
        Completion::Spawned(Ok((program.protocol.translator(launch), program.identity)))
    }

    fn probe(&mut self, identity: Option<&Data>, end_first: bool) -> Found {
        let Some(index) = self.find_agent(identity) else { return Found::Absent };
        let agent = &mut self.agents[index];
        if agent.program.is_remote && self.truth.now < self.network_down_until {
            self.truth.tally.reach(Situation::ProbeUnanswered);
            return Found::Unknown;
        }
        if agent.is_alive() && end_first {
            agent.die(Ending::Killed, "", &mut self.truth);
            self.truth.tally.reach(Situation::OrphanEnded);
        }
        if agent.is_alive() { Found::Orphaned } else { Found::Absent }
    }

    fn show(&mut self, session: &SessionId, activity: Activity) {
        match activity {
            Activity::Prompt(prompt) => {
                let answered_at = self.truth.now + self.dice.pick(&[0, 2_000, 20_000]);
                self.host().prompts.push((answered_at, session.clone(), prompt));
            }
            // The person answers all the same, as if the two had crossed.
            Activity::PromptWithdrawn(_) => self.truth.tally.reach(Situation::PromptWithdrawn),
            Activity::Wake => {
                assert_eq!(session.as_str(), SCRIPT, "a team's leader is left to the host to wake");
                self.host().script_is_awake = true;
            }
            Activity::Text(_)
            | Activity::Notice(_)
            | Activity::Update(_)
            | Activity::Active(_)
            | Activity::Trouble(_) => {}
        }
    }

    fn pump_of(&mut self, session: &SessionId) -> &mut Pump {
        self.host().pumps.get_mut(session).unwrap()
    }
}
