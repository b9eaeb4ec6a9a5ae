//! What people do, and what goes wrong.

use lastword_core::command::{Resume, SendMessage, StartTask, Stop};
use lastword_core::{By, Request, SessionId};

use super::books::{LEADER, parent_of};
use super::dice::Dice;
use super::tally::Situation;
use super::truth::{Ending, MINUTE, Millis};
use super::world::{SCRIPT, SCRIPTS_WORKER, World};

#[derive(Clone, Copy, Debug)]
enum Disturbance {
    Send,
    StartTask,
    Stop,
    Resume,
    KillAgent,
    CrashHost,
    QuitHost,
    FillDisk,
    CutNetwork,
    StepClock,
}

/// How likely each disturbance is in one run. Each run leaves some out, since a run with all of
/// them seldom gets far enough for a check to apply with no excuse.
pub struct Mix(Vec<(usize, Disturbance)>);

impl Mix {
    pub fn choose(dice: &mut Dice) -> Self {
        let mut weights = vec![(10, Disturbance::Send), (4, Disturbance::Resume)];
        for optional in [
            (8, Disturbance::StartTask),
            (12, Disturbance::Stop),
            (3, Disturbance::KillAgent),
            (5, Disturbance::CrashHost),
            (1, Disturbance::QuitHost),
            (4, Disturbance::FillDisk),
            (2, Disturbance::CutNetwork),
            (2, Disturbance::StepClock),
        ] {
            weights.extend((!dice.one_in(3)).then_some(optional));
        }
        Self(weights)
    }
}

impl World<'_> {
    pub fn disturb(&mut self) {
        let disturbance = self.dice.weighted(&self.mix.0);
        self.tell_listener(format_args!("disturbance: {disturbance:?}"));
        let takes_commands = self.host.as_ref().is_some_and(|host| !host.is_quitting);
        match disturbance {
            Disturbance::KillAgent => self.kill_agent(),
            Disturbance::FillDisk => {
                self.disk_full_until = self.end_of_outage(self.disk_full_until)
            }
            Disturbance::CutNetwork => self.cut_network(),
            Disturbance::StepClock => {
                self.truth.step_clock(self.dice.pick(&[-3_600_000, -5_000, 15_000, 3_600_000]));
            }
            Disturbance::CrashHost if self.host.is_some() => {
                self.truth.tally.reach(Situation::HostCrashed);
                self.lose_host();
            }
            Disturbance::CrashHost => {}
            _ if !takes_commands => {}
            Disturbance::QuitHost => self.quit(),
            Disturbance::Send => self.send(),
            Disturbance::StartTask => self.start_task(),
            Disturbance::Stop => {
                let stop = Stop::new(self.pick_session(2), By::Person).all(self.dice.one_in(2));
                self.try_to_store(stop);
            }
            Disturbance::Resume => {
                let session = self.pick_session(2);
                self.try_to_store(Resume::new(session));
            }
        }
    }

    /// A command that the full disk or the rules turn down is not acknowledged, and is given up.
    fn try_to_store(&mut self, command: impl Into<Request>) {
        let _ = self.store(&[command.into()]);
    }

    fn send(&mut self) {
        let (session, number) = (self.pick_session(8), self.truth.new_number());
        let by = self.sender_to(&session);
        let send = SendMessage::new(session, format!("m{number}"), by).queue(self.dice.one_in(4));
        self.try_to_store(send.text(format!("message {number}.")));
    }

    fn start_task(&mut self) {
        let (session, number) = (self.pick_top_session(), self.truth.new_number());
        if self.truth.of(&session).tasks.last().is_some_and(|task| task.outcome.is_none()) {
            return;
        }
        let mut task = StartTask::new(&session, format!("m{number}"), self.sender_to(&session))
            .text(format!("task {number}."))
            .team(*session == *LEADER)
            .grace_ms(self.dice.pick(&[3_000, MINUTE]));
        task.timeout_ms = self.dice.pick(&[None, Some(50), Some(2_000), Some(20_000)]);
        self.try_to_store(task);
    }

    fn sender_to(&mut self, session: &str) -> By {
        if session == SCRIPTS_WORKER && !self.dice.one_in(16) {
            By::Orchestrator
        } else {
            By::Person
        }
    }

    /// Any session that has agents, one time in `odds`, and otherwise one that the host opened.
    fn pick_session(&mut self, odds: usize) -> SessionId {
        if !self.dice.one_in(odds) {
            return self.pick_top_session();
        }
        let sessions = self.truth.sessions.keys().filter(|id| ***id != *SCRIPT);
        self.dice.pick(&Vec::from_iter(sessions)).clone()
    }

    fn pick_top_session(&mut self) -> SessionId {
        let is_top = |id: &&SessionId| {
            ***id != *SCRIPT && parent_of(id).is_none_or(|parent| parent == SCRIPT)
        };
        self.dice.pick(&Vec::from_iter(self.truth.sessions.keys().filter(is_top))).clone()
    }

    fn kill_agent(&mut self) {
        let alive =
            Vec::from_iter((0..self.agents.len()).filter(|&agent| self.agents[agent].is_alive()));
        if !alive.is_empty() {
            self.agents[self.dice.pick(&alive)].die(Ending::Died, "out of memory", &mut self.truth);
        }
    }

    fn cut_network(&mut self) {
        self.network_down_until = self.end_of_outage(self.network_down_until);
        for agent in &mut self.agents {
            if agent.program.is_remote && agent.has_link() {
                agent.cut_transport(&mut self.truth);
                self.truth.tally.reach(Situation::TransportCut);
            }
        }
    }

    /// Begins an outage, unless the one that ends at `current_end` is still going on.
    fn end_of_outage(&mut self, current_end: Millis) -> Millis {
        if self.truth.now < current_end {
            return current_end;
        }
        let length = self.dice.weighted(&[(4, 20), (4, 1_500), (2, 12_000), (1, 3 * MINUTE)]);
        let end = self.truth.now + length;
        self.truth.outages.push(self.truth.now..end);
        end
    }
}
