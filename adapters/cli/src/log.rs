//! `lastword log`.

mod merged;

use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lastword::history::{Happening, HistoryEntry, Query, Topic};
use lastword::{Error, Timestamp, WaitKind};
use serde_json::{Value, json};

use crate::amounts::{date, moment};
use crate::colours::{self, FAINT};
use crate::stores::{self, Chosen};
use crate::terminal::{self, one_line, or_dash};
use merged::Merged;

pub const EXAMPLES: &str = "\
Examples:
  lastword log fix                                  What happened in session `fix`
  lastword log fix --topic turn,stop --since 2h     Only its turns and stops, lately
  lastword log --last 20 --follow                   All sessions, as they go on
  lastword log --data ./state --all --json          Every event, whole, one object a line";

const POLL: Duration = Duration::from_millis(200);
const PAGE: usize = 10_000;
/// Steps on the way to an event that says the same in a person's terms.
const DETAILS: [&str; 14] = [
    "annotated",
    "carry_on_set",
    "digest_read",
    "interrupt_answered",
    "interrupt_listed",
    "judged",
    "judgement_owed",
    "report_lapsed",
    "resumable_set",
    "script_marked",
    "send_accepted",
    "send_claimed",
    "send_handed_over",
    "turn_claimed",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Only these sessions. The default is all
    #[arg(value_name = "SESSION")]
    sessions: Vec<String>,
    #[command(flatten)]
    store: Chosen,
    /// Only events about these, separated by commas
    #[arg(long = "topic", value_name = "TOPIC", value_delimiter = ',', value_parser = topic())]
    topics: Vec<Topic>,
    /// Also the bookkeeping: each step of a message or a stop, heartbeats and timers
    #[arg(long, conflicts_with = "topics")]
    all: bool,
    #[command(flatten)]
    period: Period,
    /// Begin with the latest N events
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Go on printing events as they are stored
    #[arg(long, short, conflicts_with = "until")]
    follow: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Period {
    /// From this time on: how long ago, such as 2h, or a UTC time, such as 2030-01-31T09:00:00Z
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,
    /// Up to this time
    #[arg(long, value_name = "TIME", value_parser = moment)]
    until: Option<Timestamp>,
}

impl Period {
    pub fn query(&self) -> Query {
        let mut query = Query::default();
        (query.since, query.until, query.limit) = (self.since, self.until, PAGE);
        query
    }
}

fn topic() -> impl TypedValueParser<Value = Topic> {
    let names = Topic::ALL.iter().map(Topic::to_string);
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

pub fn main(arguments: Arguments) -> Result<()> {
    let Arguments { sessions, store, topics, all, period, mut last, follow, json } = arguments;
    let hides_details = !json && !all && topics.is_empty();
    let mut query = period.query();
    query.topics = if all { Topic::ALL.into() } else { topics };
    let mut merged = Merged::default();
    for session in &sessions {
        merged.add(&store.holding(session)?, &query, Some(session))?;
    }

    // JSON is written as it is: stripping styles would also take a raw DEL out of its strings.
    let out: Box<dyn Write> =
        if json { Box::new(io::stdout()) } else { Box::new(anstream::stdout()) };
    let out = &mut BufWriter::new(out);
    let is_shown = |entry: &HistoryEntry| !hides_details || !is_detail(entry);
    let mut unseen = Vec::from_iter(&sessions);
    let mut kept = VecDeque::new();
    loop {
        for location in if sessions.is_empty() { store.all()? } else { Vec::new() } {
            match merged.add(&location, &query, None) {
                // A run is only just creating it.
                Err(Error::NoStore { .. }) if !store.is_named() => {}
                added => added?,
            }
        }
        last.map_or(Ok(()), |count| merged.skip_to_last(count, is_shown))?;
        while let Some(entry) = merged.next_entry()? {
            unseen.retain(|name| entry.session.as_deref() != Some(name));
            kept.extend(Some(entry).filter(is_shown));
            match last {
                Some(count) => drop(kept.drain(..kept.len().saturating_sub(count))),
                None => print(out, &mut kept, json)?,
            }
        }
        print(out, &mut kept, json).and_then(|()| out.flush())?;
        if !follow {
            let unknown = unseen.into_iter().find(|name| !merged.has_session(name));
            return unknown.map_or(Ok(()), |name| Err(stores::unknown(name)));
        }
        last = None;
        thread::sleep(POLL);
        merged.look_again();
    }
}

fn print(out: &mut impl Write, entries: &mut VecDeque<HistoryEntry>, json: bool) -> io::Result<()> {
    entries.drain(..).try_for_each(|entry| match json {
        true => writeln!(out, "{}", terminal::json(entry)),
        false => write_entry(out, &entry),
    })
}

fn is_detail(entry: &HistoryEntry) -> bool {
    let is_named = |name: &str| DETAILS.contains(&name);
    match (&entry.what, || json!(entry.event)) {
        (Happening::WaitBegan { wait_kind, .. }, _) => {
            matches!(wait_kind, WaitKind::Approval | WaitKind::Question)
        }
        (Happening::WaitEnded { .. }, _) => true,
        (Happening::Other { .. }, event) => match event() {
            Value::Object(event) => event.keys().any(|name| is_named(name)),
            event => event.as_str().is_some_and(is_named),
        },
        _ => false,
    }
}

pub fn write_entry(out: &mut impl Write, entry: &HistoryEntry) -> io::Result<()> {
    let (at, session) = (date(entry.at), one_line(&or_dash(entry.session.as_ref())));
    let (colour, text) = (colours::of_topic(entry.topic), one_line(&entry.text));
    writeln!(out, "{FAINT}{at}{FAINT:#}  {session}  {colour}{text}{colour:#}")
}
