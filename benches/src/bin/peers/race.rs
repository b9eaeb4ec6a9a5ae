//! Gives the contestants the same load, a round at a time and in turn.

use std::collections::VecDeque;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use cpu_time::ProcessTime;
use lastword_benches::Sample;
use lastword_benches::workload::CHATS;

pub struct Plan {
    pub rounds: usize,
    pub round: Duration,
    /// The steps that each chat has behind it at the start.
    pub warm: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Load {
    pub submitters: u64,
    /// Commands that each has in flight.
    pub window: usize,
}

/// Something that stores commands durably.
pub trait Store: Sync {
    type Item: Send;
    type Ticket;

    /// Makes ready a chat's command at this step. This is not timed.
    fn prepare(&self, chat: u64, step: u64) -> Result<Self::Item>;

    fn submit(&self, item: Self::Item) -> Result<Self::Ticket>;

    /// Returns once the item is durable. A store that blocks in `submit` has nothing left to do.
    fn wait(&self, _: Self::Ticket) -> Result<()> {
        Ok(())
    }
}

pub struct Contestant<'a> {
    pub name: &'static str,
    pub round: Box<dyn FnMut() -> Result<Round> + 'a>,
}

pub struct Round {
    pub rate: f64,
    pub latencies: Vec<Duration>,
    pub cost: Option<Duration>,
}

pub struct Standing {
    pub name: &'static str,
    /// A second, in each round.
    pub rates: Sample,
    /// In microseconds.
    pub latencies: Sample,
    /// The microseconds of processor time for one command, on all threads, in each round.
    pub costs: Sample,
}

pub fn race(plan: &Plan, mut field: Vec<Contestant>) -> Result<Vec<Standing>> {
    let mut standings = Vec::new();
    for Contestant { name, round } in &mut field {
        // The first round warms it up.
        round()?;
        let [rates, latencies, costs] = Default::default();
        standings.push(Standing { name, rates, latencies, costs });
    }
    let mut order = Vec::from_iter(field.iter_mut().zip(&mut standings));
    for _ in 0..plan.rounds {
        order.reverse();
        for (contestant, standing) in &mut order {
            // For the background work of the one before to end.
            thread::sleep(plan.round / 3);
            let Round { rate, latencies, cost } = (contestant.round)()?;
            standing.rates.extend([rate]);
            standing.costs.extend(cost.map(|it| it.as_secs_f64() * 1e6));
            standing.latencies.extend(latencies.iter().map(|it| it.as_secs_f64() * 1e6));
        }
    }
    Ok(standings)
}

pub fn enter<'a, S: Store + 'a>(
    name: &'static str,
    store: S,
    load: Load,
    plan: &Plan,
) -> Contestant<'a> {
    let (length, warm) = (plan.round, plan.warm);
    let mut lanes = Vec::from_iter((0..load.submitters).map(|first| {
        let chats = move || (first..CHATS).step_by(load.submitters as usize);
        let script = (warm..).flat_map(move |step| chats().map(move |chat| (chat, step)));
        Lane::<S> { script: Box::new(script), ready: VecDeque::new() }
    }));
    // The first round may run out of work early. It shows how much the others need.
    let mut supply = 2 * load.window + 50_000 / lanes.len() * usize::from(warm > 0);
    let round = move || {
        lanes.iter_mut().try_for_each(|lane| lane.top_up(&store, supply))?;
        let (start, processor) = (Barrier::new(lanes.len()), ProcessTime::try_now()?);
        let runs = thread::scope(|scope| {
            let (store, start) = (&store, &start);
            let threads = Vec::from_iter(
                lanes
                    .iter_mut()
                    .map(|lane| scope.spawn(move || lane.run(store, load.window, start, length))),
            );
            let joined = threads.into_iter().map(|it| it.join().map_err(|_| anyhow!("a panic"))?);
            joined.collect::<Result<Vec<_>>>()
        })?;
        let used = processor.try_elapsed()?;
        let began = runs.iter().map(|run| run.began).min();
        let ended = runs.iter().map(|run| run.ended).max();
        let took = ended.zip(began).map_or(length, |(ended, began)| ended - began);
        let latencies = Vec::from_iter(runs.into_iter().flat_map(|run| run.latencies));
        let rate = latencies.len() as f64 / took.as_secs_f64();
        supply = supply.max((1.5 * rate * length.as_secs_f64()) as usize / lanes.len());
        Ok(Round { rate, cost: used.checked_div(latencies.len() as u32), latencies })
    };
    Contestant { name, round: Box::new(round) }
}

/// One submitter's share of the chats.
struct Lane<S: Store> {
    script: Box<dyn Iterator<Item = (u64, u64)> + Send>,
    ready: VecDeque<S::Item>,
}

struct Run {
    began: Instant,
    ended: Instant,
    latencies: Vec<Duration>,
}

impl<S: Store> Lane<S> {
    fn top_up(&mut self, store: &S, supply: usize) -> Result<()> {
        for (chat, step) in self.script.by_ref().take(supply.saturating_sub(self.ready.len())) {
            self.ready.push_back(store.prepare(chat, step)?);
        }
        Ok(())
    }

    fn run(&mut self, store: &S, window: usize, start: &Barrier, length: Duration) -> Result<Run> {
        let (mut in_flight, mut latencies) =
            (VecDeque::new(), Vec::with_capacity(self.ready.len()));
        start.wait();
        let began = Instant::now();
        let mut now = began;
        loop {
            let has_room = in_flight.len() < window && now - began < length;
            if has_room && let Some(item) = self.ready.pop_front() {
                in_flight.push_back((now, store.submit(item)?));
                now = Instant::now();
            } else if let Some((submitted, ticket)) = in_flight.pop_front() {
                store.wait(ticket)?;
                now = Instant::now();
                latencies.push(now - submitted);
            } else {
                return Ok(Run { began, ended: now, latencies });
            }
        }
    }
}
