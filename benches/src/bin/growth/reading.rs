//! Reading recent history, from a store that is opened for it, as a command does.

use anyhow::Result;
use lastword::command::{AgentStarted, Open, TurnEnd, TurnStart};
use lastword::history::{History, Query};
use lastword::{End, Error, Host, Reader, Request};
use lastword_benches::workload::{commands, opening};
use lastword_benches::{Sample, pipeline, scratch_folder};

use crate::{Plan, Row, micros, timed};

const CHATS: u64 = 100;
/// A command makes two and a half events, so these come to a hundred thousand and ten million.
const STEPS: [u64; 2] = [400, 40_000];

type Read = fn(&std::path::Path) -> Result<(), Error>;

const READS: [(&str, Read); 4] = [
    ("The last 20 events: 100,000 events, then ten million", |store| {
        let (log, query) = (History::open(&store.into())?, Query::default());
        let after = log.before_last(&query, 20, |_| true)?;
        log.page(&query.after(after)).map(drop)
    }),
    ("Opening and explaining the latest turn: the same", |store| {
        Reader::open(store)?.explain("chat-0", None).map(drop)
    }),
    ("Opening and a page of 20 turns: the same", |store| {
        Reader::open(store)?.turns("chat-0", None, 20).map(drop)
    }),
    ("  of a session that has been idle from the start", |store| {
        Reader::open(store)?.turns("idle", None, 20).map(drop)
    }),
];

/// The time depends on how full the last segment is, so each round adds to it.
pub fn by_history(plan: Plan) -> Result<Vec<Row>> {
    let mut medians = Vec::new();
    for steps in STEPS.map(|steps| plan.size(steps)) {
        let (folder, mut script) = (scratch_folder()?, commands(CHATS, steps));
        let idle: [Request; 4] = [
            Open::new("idle").into(),
            AgentStarted::new("idle", 1).into(),
            TurnStart::new("idle", 1, "t").into(),
            TurnEnd::new("idle", 1, "t", End::Completed).into(),
        ];
        let (host, mut samples) = (Host::open(&folder)?, READS.map(|_| Sample::default()));
        pipeline(&host, idle.into_iter().chain(opening(CHATS, steps)))?;
        for _ in 0..plan.size(41) {
            pipeline(&host, script.by_ref().take(700))?;
            for ((_, read), sample) in READS.iter().zip(&mut samples) {
                sample.extend([micros(timed(|| read(folder.path()))?) / 1000.0]);
            }
        }
        medians.push(samples.map(|mut sample| sample.median()));
    }
    let row = |(place, (what, _)): (usize, &(&'static str, _))| Row {
        what,
        unit: "ms",
        figures: [medians[0][place], medians[1][place]],
    };
    Ok(READS.iter().enumerate().map(row).collect())
}
