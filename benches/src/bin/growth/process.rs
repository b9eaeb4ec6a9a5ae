//! What Linux says of this process.

use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;
use lastword::{Command, Host, Request};
use lastword_benches::workload::{CHATS, TURN, TURNS_TO_A_STOP, opening};
use lastword_benches::{linux, pipeline, scratch_folder};
use lastword_core::limits::STOP_WINDOW;

use crate::commands::Books;
use crate::{Plan, Row};

/// After this many, a chat's window of stops is full too.
const FULL: u64 = STOP_WINDOW as u64 * TURNS_TO_A_STOP * TURN;

pub fn memory(plan: Plan) -> Result<Vec<Row>> {
    let resident = || linux::own_memory("self");
    // All are kept, so that none fits into the room that another has left.
    let mut kept = Vec::new();
    let mut each = |chats, steps, keyed: bool| -> Result<f64> {
        let (chats, before) = (plan.size(chats), resident()?);
        kept.push(Books::after(opening(chats, plan.size(steps)).zip(0u64..).map(|(it, n)| {
            if keyed { it.key(format!("00000003-0000-4000-8000-{n:012x}")) } else { it }
        }))?);
        Ok((resident()? - before) / chats as f64)
    };
    let usual = each(CHATS, FULL, false)?;
    let cases = [
        ("A session's memory: 1,000 sessions, then 10,000", each(10 * CHATS, FULL, false)?),
        ("A session's memory: 128 turns, then 1,280", each(CHATS, 10 * FULL, false)?),
        ("A session's memory: no retry keys, then one on each command", each(CHATS, FULL, true)?),
    ];
    Ok(cases.map(|(what, large)| Row { what, unit: "KiB", figures: [usual, large] }).into())
}

pub fn wake_ups(plan: Plan) -> Result<Vec<Row>> {
    let count = |chats| -> Result<[f64; 2]> {
        let folder = scratch_folder()?;
        let host = Host::open(&folder)?;
        // A Stop's grace would run out meanwhile.
        let is_no_stop = |it: &Request| !matches!(it.command, Command::Stop(_));
        pipeline(&host, opening(plan.size(chats), TURN).filter(is_no_stop))?;
        // For its last snapshot to be written.
        thread::sleep(Duration::from_millis(plan.size(2000)));
        let before = work_of_other_threads()?;
        thread::sleep(Duration::from_millis(plan.size(10_000)));
        let after = work_of_other_threads()?;
        Ok([after[0] - before[0], after[1] - before[1]])
    };
    let (few, many) = (count(CHATS)?, count(10 * CHATS)?);
    let what = "Wake-ups in 10 s at rest: 1,000 sessions, then 10,000";
    Ok(vec![
        Row { what, unit: "", figures: [few[0], many[0]] },
        Row { what: "  and processor time", unit: "µs", figures: [few[1], many[1]] },
    ])
}

/// How often they have been run, and for how many microseconds.
fn work_of_other_threads() -> Result<[f64; 2]> {
    let (own, mut sum) = (std::process::id().to_string(), [0.0; 2]);
    for task in fs::read_dir("/proc/self/task")? {
        let task = task?;
        // A thread can end meanwhile.
        if task.file_name() != *own
            && let Ok(counts) = fs::read_to_string(task.path().join("schedstat"))
            && let [nanos, _, runs] = Vec::from_iter(counts.split_whitespace())[..]
        {
            sum = [sum[0] + runs.parse::<f64>()?, sum[1] + nanos.parse::<f64>()? / 1000.0];
        }
    }
    Ok(sum)
}
