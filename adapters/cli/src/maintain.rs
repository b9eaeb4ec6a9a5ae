//! `lastword verify`, `backup`, `copy`, `compact` and `salvage`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use lastword::TornTail;
use lastword::maintenance::{self, Loss, Progress, Verified};

use crate::amounts::Keep;
use crate::stores::{Named, locate};
use crate::terminal;

/// A store with fewer segments is done before anyone wonders.
const LARGE_STORE_SEGMENTS: u64 = 8;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Backup {
    #[command(flatten)]
    store: Named,
    /// A new or empty folder
    #[arg(long, value_name = "NEW")]
    to: PathBuf,
}

#[derive(clap::Args)]
pub struct Copy {
    #[command(flatten)]
    store: Named,
    /// A new or empty folder, or a PostgreSQL connection string
    #[arg(long, value_name = "NEW|URL", value_hint = clap::ValueHint::DirPath)]
    to: OsString,
    /// The new store's name in that database
    #[arg(long, value_name = "NAME")]
    to_store: Option<String>,
}

#[derive(clap::Args)]
pub struct Salvage {
    /// The store's folder. It is only read
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// A new or empty folder
    #[arg(long, value_name = "NEW")]
    to: PathBuf,
}

#[derive(clap::Args)]
pub struct Compact {
    #[command(flatten)]
    store: Named,
    #[command(flatten)]
    keep: Keep,
}

pub fn verify(store: Named) -> Result<()> {
    report("store", &maintenance::verify(store.location()?, meter("verifying"))?)
}

pub fn copy(Copy { store, to, to_store }: Copy) -> Result<()> {
    let to = locate(&to, to_store.as_deref(), "--to-store")?;
    report("copy", &maintenance::copy(store.location()?, &to, meter("copying"))?)?;
    Ok(writeln!(
        io::stdout(),
        "It is in {to:?}, and equals the original, which is left as it was."
    )?)
}

fn report(what: &str, verified: &Verified) -> Result<()> {
    let out = &mut io::stdout().lock();
    let (sessions, records) =
        (count(verified.sessions, "session"), count(verified.records, "record"));
    let segments =
        (verified.segments > 0).then(|| format!(", {}", count(verified.segments, "segment")));
    writeln!(out, "The {what} is sound: {sessions}, {records}{}.", segments.unwrap_or_default())?;
    if verified.snapshots > 0 {
        let (snapshots, compared) =
            (count(verified.snapshots, "snapshot"), verified.snapshots_compared);
        writeln!(out, "Read {snapshots}, and found {compared} equal to replay.")?;
    }
    if verified.skipped > 0 {
        writeln!(out, "Not checked: {} of a newer release.", count(verified.skipped, "item"))?;
    }
    if verified.torn_bytes > 0 {
        let bytes = count(verified.torn_bytes, "byte");
        writeln!(out, "The log ends in {bytes} of an unfinished write, which opening cuts off.")?;
    }
    Ok(())
}

pub fn backup(Backup { store, to }: Backup) -> Result<()> {
    maintenance::backup(store.location()?, &to, meter("copying"))?;
    Ok(writeln!(io::stdout(), "The copy is in {to:?}.")?)
}

pub fn compact(Compact { store, keep }: Compact) -> Result<()> {
    let store = store.location()?;
    let compacted = maintenance::compact_store(&store, keep.into(), meter("compacting"))?;
    if let (None, Ok(sockets)) = (store.folder(), crate::hosting::socket_folder(&store)) {
        lastword::supervisor::remove_spent_spools(&store, &sockets)?;
    }
    for problem in &compacted.recovery.unusable_snapshots {
        terminal::warn(format_args!("replaced a snapshot, and lost nothing by it: {problem}"));
    }
    if let Some(TornTail { length, saved_to, .. }) = &compacted.recovery.torn_tail {
        terminal::warn(format_args!(
            "cut {length} bytes of an unfinished write; they are in {saved_to:?}, which may hold \
             forgotten text, so delete it or compact again"
        ));
    }
    let (erased, dropped) =
        (count(compacted.erased_events, "event"), count(compacted.dropped_segments, "segment"));
    Ok(writeln!(io::stdout(), "Erased {erased} of forgotten sessions, and dropped {dropped}.")?)
}

pub fn salvage(Salvage { data, to }: Salvage) -> Result<()> {
    let salvaged = maintenance::salvage(data, &to, meter("salvaging"))?;
    let out = &mut io::stdout().lock();
    let (sessions, records) =
        (count(salvaged.sessions, "session"), count(salvaged.records, "record"));
    writeln!(out, "Saved {sessions} and {records} in {to:?}.")?;
    if let Some(position) = salvaged.from_snapshot {
        writeln!(
            out,
            "A snapshot stands in for all up to record {position}, without its history."
        )?;
    }
    for Loss { file, offset, records, .. } in &salvaged.losses {
        let what = records.as_ref().map_or("the end of the log".into(), |lost| {
            format!("records {} to {}", lost.start(), lost.end())
        });
        writeln!(out, "Lost: {what}, from offset {offset} of {file:?}.")?;
    }
    for session in &salvaged.lost_sessions {
        writeln!(out, "Lost: session {session:?}, whose opening was among them.")?;
    }
    let is_covered = |loss: &Loss| {
        loss.records
            .as_ref()
            .zip(salvaged.from_snapshot)
            .is_some_and(|(lost, last)| *lost.end() <= last)
    };
    let verdict = match salvaged.losses.iter().all(is_covered) {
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
