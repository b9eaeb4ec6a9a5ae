//! What must hold of any run of commands. The oracles share none of the rules' code: they see only
//! requests, answers and views.

mod blame;
mod briefings;
mod carry_on;
mod effects;
mod habits;
mod obedient;
mod orders;
mod outcomes;
mod step;
mod tasks;
mod told;
mod wrap_ups;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use arbitrary::{Result, Unstructured};
use lastword_core::command::{Relaunch, Resume, Tick, Unpause, WaitEnd};
use lastword_core::{
    Answer, Command, Labels, Request, Session, SessionId, Timestamp, View, plausible_request,
};
use lastword_store::simulation::later;
use lastword_store::{Engine, Replay};

use crate::no_log;
use habits::Habits;
use obedient::Manner;
use step::{Step, Views};

/// Runs commands until the input runs out, then obeys the effects until all is at rest. Returns how
/// many commands were taken.
pub fn invariants(u: &mut Unstructured) -> Result<u64> {
    let (manner, habits) = (u.arbitrary()?, u.arbitrary::<Habits>()?);
    let mut run = Run::new();
    while !u.is_empty() {
        run.now = later(u, run.now)?;
        let request = plausible_request(u, run.engine.state(), run.now)?;
        if !habits.allow(&request.command, &run.views) {
            continue;
        }
        if u.int_in_range(0..=15)? == 15 {
            run.submit_spoiled(&request);
        }
        run.submit(request);
    }

    // S8: a host that has quit does nothing more until it starts again.
    if run.has_quit {
        run.submit(Relaunch::new().into());
    }
    run.come_to_rest(&manner);
    for view in run.views.clone().values() {
        for group in view.groups.iter().filter(|_| view.next_try.is_some()) {
            run.submit(Unpause::new(group).into());
        }
        for wait in &view.waits {
            run.submit(WaitEnd::new(&view.session, &wait.wait).into());
        }
    }
    run.come_to_rest(&manner);
    for view in run.views.values() {
        assert!(!view.busy, "it is busy with nothing to wait for: {view:#?}");
        assert!(tasks::open_task(view).is_none(), "its task gets no outcome: {view:#?}");
    }
    Ok(run.taken)
}

struct Run {
    engine: Engine,
    labels: Labels,
    now: Timestamp,
    views: Views,
    /// Most commands leave most sessions alone, and drawing is most of a run's time.
    drawn: BTreeMap<SessionId, (Arc<Session>, Rc<View>)>,
    oracles: BTreeMap<SessionId, Oracles>,
    /// By name, since a session that is forgotten and opened again must not repeat an id either.
    listings: BTreeMap<SessionId, effects::Listings>,
    wakes: obedient::Wakes,
    has_quit: bool,
    taken: u64,
}

/// What the oracles remember of one session, until it is forgotten.
#[derive(Default)]
struct Oracles {
    blame: blame::Blame,
    briefings: briefings::Briefings,
    carry_on: carry_on::CarryOn,
    hand_overs: effects::HandOvers,
    orders: orders::Orders,
    tasks: tasks::Tasks,
    wrap_ups: wrap_ups::WrapUps,
    told: told::Told,
}

impl Run {
    fn new() -> Self {
        Self {
            engine: no_log::engine(Replay::default()),
            labels: Labels::default(),
            now: Timestamp::default(),
            views: Views::new(),
            drawn: BTreeMap::new(),
            oracles: BTreeMap::new(),
            listings: BTreeMap::new(),
            wakes: obedient::Wakes::new(),
            has_quit: false,
            taken: 0,
        }
    }

    fn look(&mut self) -> Views {
        let mut views = Views::new();
        for session in self.engine.state().sessions() {
            let id = session.id();
            if !self.drawn.get(id).is_some_and(|(was, _)| Arc::ptr_eq(was, session)) {
                self.drawn.insert(id.clone(), (session.clone(), session.view(&self.labels).into()));
            }
            views.insert(id.clone(), self.drawn[id].1.clone());
        }
        views
    }

    /// A unit is refused as a whole, however far its first command got.
    fn submit_spoiled(&mut self, request: &Request) {
        let unit = [request.clone(), Resume::new("never opened").into()];
        let deadline = self.engine.state().next_deadline();
        assert!(self.engine.submit(self.now, &unit).is_err(), "{unit:?} is taken");
        let is_same = self.look() == self.views && self.engine.state().next_deadline() == deadline;
        assert!(is_same, "{unit:?} is refused, and changes something");
    }

    fn submit(&mut self, request: Request) {
        self.has_quit |= matches!(request.command, Command::Quit(_));
        let deadline = self.engine.state().next_deadline();
        let reply = self.engine.submit(self.now, std::slice::from_ref(&request));
        let (answer, views) = (reply.ok().map(|answers| answers[0]), self.look());
        let is_same = views == self.views && self.engine.state().next_deadline() == deadline;
        let answer = match answer {
            // G6 and S3 promise of these two what holds of a refusal.
            None | Some(Answer::Duplicate | Answer::TooLate) => {
                return assert!(is_same, "{request:?} gets {answer:?}, and changes something");
            }
            // G6: the answer may be that of an earlier command.
            Some(_) if request.key.is_some() && is_same => return,
            Some(answer) => answer,
        };

        self.taken += 1;
        let named = request.command.session();
        if let Some(parent) = named.and_then(|id| self.views.get(id)?.parent.as_ref()) {
            let is_taken_in_error = orders::is_order(&request.command) && self.is_stopped(parent);
            assert!(!is_taken_in_error, "{request:?} is taken from {:?}", self.views[parent]);
        }
        for (id, before) in &self.views {
            let after = views.get(id).unwrap_or(before);
            let is_untouched = |id| views.get(id) == self.views.get(id);
            let is_named = named == Some(id);
            if !is_named && is_untouched(id) && before.parent.as_ref().is_none_or(is_untouched) {
                continue;
            }
            let all = (&self.views, &views);
            let step = Step { command: &request.command, answer, before, after, all };
            let oracles = self.oracles.entry(id.clone()).or_default();
            outcomes::check(&step);
            self.listings.entry(id.clone()).or_default().check(&step);
            oracles.blame.check(&step);
            oracles.briefings.check(&step);
            oracles.carry_on.check(&step);
            oracles.hand_overs.check(&step);
            oracles.orders.follow(&step);
            oracles.tasks.check(&step);
            oracles.wrap_ups.check(&step);
            oracles.told.check(&step);
            if !views.contains_key(id) {
                oracles.told.check_forgotten(&step);
                step.require(tasks::open_task(before).is_none(), "no open task is forgotten");
                self.oracles.remove(id);
            }
        }
        self.views = views;

        if let Some(id) = named.filter(|id| self.is_stopped(id)) {
            let reply = self.engine.submit(self.now, &orders::start_worker(id));
            assert!(reply.is_err(), "a worker is started by {:?}", self.views[id]);
        }
    }

    fn is_stopped(&self, id: &SessionId) -> bool {
        self.oracles.get(id).is_some_and(|oracles| oracles.orders.is_stopped(&self.views[id]))
    }

    /// Obeys effects, and ticks at each deadline, until there are none of either.
    fn come_to_rest(&mut self, manner: &Manner) {
        // Each send can start a turn, and each turn's end can ripple up through every orchestrator.
        let size = |view: &Rc<View>| 1 + view.replaced.len() + obedient::waiting_sends(view);
        let bound = 40 * self.views.values().map(size).sum::<usize>();
        for _ in 0..=bound {
            let next = |view: &Rc<View>| obedient::next(view, manner, &self.wakes, self.taken);
            let mut wanted = self.views.values().filter_map(next);
            let command = if manner.last_first { wanted.next_back() } else { wanted.next() };
            match (command, self.engine.state().next_deadline()) {
                (Some(command), _) => {
                    if let Command::Brief(brief) = &command {
                        self.wakes.extend(obedient::wake_of(&self.views[&brief.session]));
                    }
                    self.submit(command.into());
                }
                (None, Some(due)) => {
                    self.now = self.now.max(due);
                    self.submit(Tick::new().into());
                }
                (None, None) => return self.check_rest(),
            }
        }
        panic!("there is no rest after {bound} steps: {:#?}", self.views);
    }

    /// For when no effect and no deadline is left, though waits may be.
    fn check_rest(&self) {
        for view in self.views.values() {
            assert!(!view.working, "nothing moves its work on: {view:#?}");
            briefings::check_at_rest(view);
            tasks::check_at_rest(view);
        }
        self.oracles.iter().for_each(|(id, oracles)| oracles.told.check_at_rest(&self.views[id]));
    }
}

#[cfg(test)]
mod tests {
    use lastword_core::command::*;
    use lastword_core::{By, End, News, Receipt};

    use super::*;

    /// Chance takes too long to find this, and it must not pass for a broken invariant when it does.
    #[test]
    fn an_overdue_wrap_up_that_is_refused_adds_nothing_about_a_turn_in_between() {
        let mut run = Run::new();
        run.submit(Open::new("o").into());
        run.submit(Open::new("w").parent("o").into());
        run.submit(AgentStarted::new("w", 1).into());
        run.submit(SendMessage::new("w", "m", By::Orchestrator).into());
        run.submit(TurnStart::new("w", 1, "t1").sends(["m".into()]).into());
        run.submit(TurnEnd::new("w", 1, "t1", End::Completed).into());
        let wrap_up = run.views["w"].sends[1].send.clone();
        run.submit(HandOver::new("w", &wrap_up).into());
        run.now = 120_000.into();
        run.submit(Tick::new().into());
        run.submit(TurnStart::new("w", 1, "t2").into());
        run.submit(TurnEnd::new("w", 1, "t2", End::Completed).into());
        run.submit(SendAnswer::new("w", 1, &wrap_up, Receipt::Refused).into());

        assert_eq!(Vec::from_iter(run.views["o"].digest.iter().map(|it| it.kind)), [News::Silent]);
        run.oracles["w"].told.check_at_rest(&run.views["w"]);
    }
}
