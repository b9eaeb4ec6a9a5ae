//! What a person waits for, on a real disk.

use std::collections::VecDeque;
use std::io::{Seek, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, anyhow, ensure};
use lastword::command::{AgentStarted, Open, Stop, TurnEnd, TurnStart};
use lastword::{By, End, Host, Request};
use lastword_benches::workload::{CHATS, WARM, commands, opening};
use lastword_benches::{Sample, pipeline, scratch_folder};

use crate::{Plan, Round, Row, micros, timed};

const IN_FLIGHT: usize = 1024;

/// The time depends on how much log follows the last snapshot, so each round adds some.
pub fn opening_time(plan: Plan) -> Result<Vec<Row>> {
    let chats = plan.size(CHATS);
    let reopening = |steps| -> Result<Round> {
        let (folder, mut script) = (scratch_folder()?, commands(chats, steps));
        pipeline(&Host::open(&folder)?, opening(chats, steps))?;
        Ok(Box::new(move || {
            pipeline(&Host::open(&folder)?, script.by_ref().take(7 * chats as usize))?;
            timed(|| Host::open(&folder))
        }))
    };
    let field = [reopening(plan.size(1000))?, reopening(plan.size(10_000))?];
    let figures = plan.medians(41, field)?.map(|micros| micros / 1000.0);
    let what = "Opening 1,000 sessions: a million commands, then ten million";
    Ok(vec![Row { what, unit: "ms", figures }])
}

pub fn stop_latency(plan: Plan) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (what, chats) in [
        ("A Stop, 99th percentile: idle, then 1,024 in flight (1,000 sessions)", CHATS),
        ("A Stop, 99th percentile: idle, then 1,024 in flight (10,000 sessions)", 10 * CHATS),
    ] {
        let (folder, chats, warm) = (scratch_folder()?, plan.size(chats), plan.size(WARM));
        let host = Host::open(&folder)?;
        let own = [Open::new("mine").into(), AgentStarted::new("mine", 1).into()];
        pipeline(&host, opening(chats, warm).chain(own))?;

        let (mut script, mut turns) = (commands(chats, warm), 0..);
        let [mut idle, mut busy, mut snapshotting] = [(); 3].map(|()| Sample::default());
        for _ in 0..plan.size(10) {
            // For the last snapshot to be written.
            thread::sleep(Duration::from_millis(plan.size(chats / 5)));
            for turn in turns.by_ref().take(plan.size(300) as usize) {
                idle.extend([stop(&host, turn)?]);
            }
            under_load(&host, &mut script, || {
                for turn in turns.by_ref().take(plan.size(200) as usize) {
                    let (was_writing, took) =
                        (is_writing_snapshot(folder.path())?, stop(&host, turn)?);
                    busy.extend([took]);
                    snapshotting.extend(was_writing.then_some(took));
                }
                Ok(())
            })?;
        }
        ensure!(plan.once || snapshotting.count() >= 100, "too few Stops met a snapshot");
        let [idle, busy, snapshotting] = [idle, busy, snapshotting].map(|mut it| it.quantile(0.99));
        rows.push(Row { what, unit: "µs", figures: [idle, busy] });
        let what = "  of those, the ones beside a snapshot";
        rows.push(Row { what, unit: "µs", figures: [idle, snapshotting] });
        let what = "  the median of a bare write and sync, then that Stop under load";
        rows.push(Row { what, unit: "µs", figures: [bare_sync(plan)?, busy] });
    }
    Ok(rows)
}

/// In microseconds, into space that has been written before, as a segment's has.
fn bare_sync(plan: Plan) -> Result<f64> {
    let (folder, record, count) = (scratch_folder()?, [1; 128], plan.size(2000));
    let mut file = fs::File::create(folder.path().join("bare"))?;
    file.write_all(&vec![0; record.len() * count as usize])?;
    file.sync_all().and_then(|()| file.rewind())?;
    let write = || timed(|| file.write_all(&record).and_then(|()| file.sync_data()));
    Ok(plan.medians(2000, [Box::new(write)])?[0])
}

/// Starts a turn, and times the Stop of it.
fn stop(host: &Host, turn: u64) -> Result<f64> {
    host.call(TurnStart::new("mine", 1, turn.to_string()))?;
    // Or the Stop would always come just as a batch ends.
    thread::sleep(Duration::from_micros(turn * 37 % 1000));
    let took = timed(|| host.call(Stop::new("mine", By::Person)))?;
    host.call(TurnEnd::new("mine", 1, turn.to_string(), End::Cancelled))?;
    Ok(micros(took))
}

fn is_writing_snapshot(folder: &Path) -> Result<bool> {
    let mut names = fs::read_dir(folder)?.flatten().map(|entry| entry.file_name());
    Ok(names.any(|name| name.to_string_lossy().ends_with(".snapshot.tmp")))
}

fn under_load(
    host: &Host,
    script: &mut (impl Iterator<Item = Request> + Send),
    work: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        let load = scope.spawn(|| {
            let mut tickets = VecDeque::new();
            while !done.load(Ordering::Relaxed) {
                tickets.extend(script.next().map(|request| host.submit(request)));
                if tickets.len() == IN_FLIGHT {
                    tickets.pop_front().map(|oldest| oldest.wait()).transpose()?;
                }
            }
            tickets.into_iter().try_for_each(|ticket| ticket.wait().map(drop))
        });
        let result = work();
        done.store(true, Ordering::Relaxed);
        load.join().map_err(|_| anyhow!("a panic"))??;
        result
    })
}
