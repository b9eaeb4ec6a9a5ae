//! Runs lastword beside SQLite, okaywal, raft-engine and a bare write and sync.
#![allow(clippy::print_stdout, reason = "a command")]

mod database;
mod logs;
mod ours;
mod race;
mod records;
mod replay;
mod report;
mod sqlite;

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use lastword_benches::Sample;
use lastword_benches::workload::{CHATS, WARM};

use logs::{Okaywal, RaftEngine, RawSync};
use ours::{Lastword, Serve};
use race::{Load, Plan, Standing, enter, race};
use records::Records;
use sqlite::{Grouped, PerRow};

#[derive(Parser)]
struct Arguments {
    /// The workloads to run. Without any, all
    workloads: Vec<Workload>,
    /// A database for the `postgres` workloads, which are left out without one. Use a spare one
    #[arg(long, value_name = "URL")]
    postgres: Option<String>,
    /// Prints only each contestant's median rate, as JSON
    #[arg(long)]
    json: bool,
    /// Runs each once on little data, to see that it works. The figures mean nothing
    #[arg(long)]
    once: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    #[value(name = "submitters-1")]
    Submitters1,
    #[value(name = "submitters-16")]
    Submitters16,
    #[value(name = "submitters-64")]
    Submitters64,
    Pipelined,
    Replay,
    BusyCores,
    #[value(name = "postgres-1")]
    Postgres1,
    #[value(name = "postgres-64")]
    Postgres64,
}

fn main() -> Result<()> {
    let Arguments { mut workloads, postgres, json, once } = Arguments::parse();
    if workloads.is_empty() {
        workloads = Workload::value_variants().into();
        let is_local = |it: &Workload| !matches!(it, Workload::Postgres1 | Workload::Postgres64);
        workloads.retain(|it| is_local(it) || postgres.is_some());
    }
    let plan = match once {
        true => Plan { rounds: 1, round: Duration::from_millis(10), warm: 0 },
        false => Plan { rounds: 21, round: Duration::from_millis(200), warm: WARM },
    };
    let records = Records::capture(plan.warm)?;
    let mut rates = serde_json::Map::new();
    for workload in workloads {
        let name = workload.to_possible_value().map(|it| it.get_name().to_owned());
        let (name, mut standings) =
            (name.unwrap_or_default(), workload.run(&plan, &records, postgres.as_deref())?);
        if !json {
            println!("{}", report::table(&name, &mut standings));
        }
        rates.insert(name, report::rates(&mut standings));
    }
    if json {
        println!("{:#}", serde_json::Value::from(rates));
    }
    Ok(())
}

impl Workload {
    fn run(self, plan: &Plan, records: &Records, url: Option<&str>) -> Result<Vec<Standing>> {
        let waiting = |submitters| Load { submitters, window: 1 };
        let in_database = |submitters| {
            let url = url.context("name a database with --postgres")?;
            database::race_in(url, plan, records, waiting(submitters))
        };
        let load = match self {
            Self::Postgres1 => return in_database(1),
            Self::Postgres64 => return in_database(64),
            Self::Replay => return race(plan, replay::contestants(CHATS, plan.warm * 2)?),
            Self::Submitters1 | Self::BusyCores => waiting(1),
            Self::Submitters16 => waiting(16),
            Self::Submitters64 => waiting(64),
            Self::Pipelined => Load { submitters: 1, window: 4096 },
        };
        let mut field = vec![
            enter("lastword", Lastword::open(plan.warm)?, load, plan),
            enter("lastword-no-polling", Lastword::without_polling(plan.warm)?, load, plan),
            // It blocks, so it can have only one in flight.
            enter("sqlite-per-row", PerRow::open(records)?, waiting(load.submitters), plan),
            enter("sqlite-grouped", Grouped::keyed_by_session(records)?, load, plan),
            enter("sqlite-grouped-unindexed", Grouped::unindexed(records)?, load, plan),
        ];
        if load.window > 1 {
            field.push(enter("lastword-serve", Serve::open(plan.warm)?, load, plan));
        } else {
            field.push(enter("okaywal", Okaywal::open(records)?, load, plan));
            field.push(enter("raft-engine", RaftEngine::open(records)?, load, plan));
        }
        if load == waiting(1) {
            field.push(enter("raw-sync", RawSync::open(records)?, load, plan));
        }
        match self {
            Self::BusyCores => {
                let standings = with_every_core_spinning(|| race(plan, field))?;
                // The spinning is in the processor time too.
                let without_costs = |it| Standing { costs: Sample::default(), ..it };
                Ok(standings.into_iter().map(without_costs).collect())
            }
            _ => race(plan, field),
        }
    }
}

fn with_every_core_spinning<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (cores, done) = (thread::available_parallelism()?, AtomicBool::new(false));
    thread::scope(|scope| {
        for _ in 0..cores.get() {
            scope.spawn(|| while !std::hint::black_box(done.load(Ordering::Relaxed)) {});
        }
        let result = work();
        done.store(true, Ordering::Relaxed);
        result
    })
}
