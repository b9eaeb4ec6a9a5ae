//! `lastword verify`, `backup`, `compact` and `salvage`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use lastword::TornTail;
use lastword::maintenance::{self, Loss, Progress};

use crate::amounts::Keep;
use crate::terminal;

/// A store with fewer segments is done before anyone wonders.
const LARGE_STORE_SEGMENTS: u64 = 8;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Verify {
    /// The store's folder
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
}

#[derive(clap::Args)]
pub struct Copy {
    /// The store's folder. It is only read
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// A new or empty folder
    #[arg(long, value_name = "NEW")]
    to: PathBuf,
}

#[derive(clap::Args)]
pub struct Compact {
    /// The store's folder. No host may have it open
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    #[command(flatten)]
    keep: Keep,
}

pub fn verify(Verify { data }: Verify) -> Result<()> {
    let it = maintenance::verify(data, meter("verifying"))?;
    let out = &mut io::stdout().lock();
    let (sessions, records) = (count(it.sessions, "session"), count(it.records, "record"));
    writeln!(out, "The store is sound: {sessions}, {records}, {}.", count(it.segments, "segment"))?;
    if it.snapshots > 0 {
        let (snapshots, compared) = (count(it.snapshots, "snapshot"), it.snapshots_compared);
        writeln!(out, "Read {snapshots}, and found {compared} equal to replay.")?;
    }
    if it.skipped > 0 {
        writeln!(out, "Not checked: {} of a newer release.", count(it.skipped, "item"))?;
    }
    if it.torn_bytes > 0 {
        let bytes = count(it.torn_bytes, "byte");
        writeln!(out, "The log ends in {bytes} of an unfinished write, which opening cuts off.")?;
    }
    Ok(())
}

pub fn backup(Copy { data, to }: Copy) -> Result<()> {
    maintenance::backup(data, &to, meter("copying"))?;
    Ok(writeln!(io::stdout(), "The copy is in {to:?}.")?)
}

pub fn compact(Compact { data, keep }: Compact) -> Result<()> {
    let it = maintenance::compact(data, keep.into(), meter("compacting"))?;
    for problem in &it.recovery.unusable_snapshots {
        terminal::warn(format_args!("replaced a snapshot, and lost nothing by it: {problem}"));
    }
    if let Some(TornTail { length, saved_to, .. }) = &it.recovery.torn_tail {
        terminal::warn(format_args!(
            "cut {length} bytes of an unfinished write; they are in {saved_to:?}, which may hold \
             forgotten text, so delete it or compact again"
        ));
    }
    let (erased, dropped) =
        (count(it.erased_events, "event"), count(it.dropped_segments, "segment"));
    Ok(writeln!(io::stdout(), "Erased {erased} of forgotten sessions, and dropped {dropped}.")?)
}

pub fn salvage(Copy { data, to }: Copy) -> Result<()> {
    let it = maintenance::salvage(data, &to, meter("salvaging"))?;
    let out = &mut io::stdout().lock();
    let (sessions, records) = (count(it.sessions, "session"), count(it.records, "record"));
    writeln!(out, "Saved {sessions} and {records} in {to:?}.")?;
    if let Some(position) = it.from_snapshot {
        writeln!(
            out,
            "A snapshot stands in for all up to record {position}, without its history."
        )?;
    }
    for Loss { file, offset, records, .. } in &it.losses {
        let what = records.as_ref().map_or("the end of the log".into(), |lost| {
            format!("records {} to {}", lost.start(), lost.end())
        });
        writeln!(out, "Lost: {what}, from offset {offset} of {file:?}.")?;
    }
    for session in &it.lost_sessions {
        writeln!(out, "Lost: session {session:?}, whose opening was among them.")?;
    }
    let is_covered = |loss: &Loss| {
        loss.records.as_ref().zip(it.from_snapshot).is_some_and(|(lost, last)| *lost.end() <= last)
    };
    let verdict = match it.losses.iter().all(is_covered) {
        true => "Every session is whole.",
        false => "Any session may lack a command, such as a Stop or a hand-over. Check before use.",
    };
    Ok(writeln!(out, "{verdict}")?)
}

/// Shows progress on standard error: one line that is rewritten, or in a log a line a second.
fn meter(doing: &str) -> impl FnMut(Progress) {
    let mut shown_at: Option<Instant> = None;
    move |Progress { done, total, .. }| {
        let is_due = shown_at.is_none_or(|at| at.elapsed() >= PROGRESS_INTERVAL) || done == total;
        if total < LARGE_STORE_SEGMENTS || !is_due {
            return;
        }
        shown_at = Some(Instant::now());
        let line = format!("{doing}: {}%", done * 100 / total);
        match io::stderr().is_terminal() && done < total {
            true => drop(write!(io::stderr(), "lastword: {line}\r")),
            false => terminal::warn(line),
        }
    }
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
