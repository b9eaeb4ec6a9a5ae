//! `lastword log`.

use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use lastword::history::{HistoryEntry, Query, Topic};
use lastword::{Reader, Timestamp};
use serde_json::json;

use crate::amounts::{date, moment};
use crate::colours::{self, FAINT};
use crate::stores::{self, Chosen};
use crate::terminal::{self, one_line, or_dash};

pub const EXAMPLES: &str = "\
Examples:
  lastword log fix                                  What happened in session `fix`
  lastword log fix --topic turn,stop --since 2h     Only its turns and stops, lately
  lastword log --data ./state --last 20 --follow    A whole store, as it goes on
  lastword log --data ./state --all --json          Every event, whole, one object a line";

const POLL: Duration = Duration::from_millis(200);
const PAGE: usize = 10_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only these sessions. Without --data, the first also says which store
    #[arg(value_name = "SESSION")]
    sessions: Vec<String>,
    #[command(flatten)]
    store: Chosen,
    /// Only events about these, separated by commas
    #[arg(long = "topic", value_name = "TOPIC", value_delimiter = ',', value_parser = topic())]
    topics: Vec<Topic>,
    /// Also heartbeats, timers and other routine events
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
    let Arguments { sessions, store, topics, all, period, last, follow, json } = arguments;
    let reader = Reader::open(match sessions.first() {
        Some(session) => store.holding(session)?,
        None => store.named()?.context("name a session, or a store with --data")?,
    })?;
    let mut query = period.query();
    query.sessions = sessions.iter().map(|name| name.as_str().into()).collect();
    query.topics = if all { Topic::ALL.into() } else { topics };

    // JSON is written as it is: stripping styles would also take a raw DEL out of its strings.
    let out: Box<dyn Write> =
        if json { Box::new(io::stdout()) } else { Box::new(anstream::stdout()) };
    let out = &mut BufWriter::new(out);
    let mut print = |entries: &mut VecDeque<HistoryEntry>| {
        entries.drain(..).try_for_each(|entry| match json {
            true => writeln!(out, "{}", json!(entry)),
            false => write_entry(out, &entry),
        })?;
        out.flush()
    };
    let (mut kept, mut last) = (VecDeque::new(), last);
    let mut unseen = Vec::from_iter(sessions.iter().filter(|name| reader.view(name).is_err()));
    loop {
        let page = reader.history(&query)?;
        if page.kept_from > query.after + 1 {
            terminal::warn(format_args!(
                "the history before record {} was dropped",
                page.kept_from
            ));
        }
        unseen.retain(|name| {
            !page.entries.iter().any(|entry| entry.session.as_deref() == Some(name))
        });
        kept.extend(page.entries);
        kept.drain(..kept.len().saturating_sub(last.unwrap_or(usize::MAX)));
        query.after = page.read_to.max(page.kept_from - 1);
        if page.next.is_none() || last.is_none() {
            print(&mut kept)?;
        }
        match (page.next, follow, unseen.first()) {
            (Some(_), ..) => {}
            (None, true, _) => {
                last = None;
                thread::sleep(POLL);
            }
            (None, false, Some(name)) => return Err(stores::unknown(name)),
            (None, false, None) => return Ok(()),
        }
    }
}

pub fn write_entry(out: &mut impl Write, entry: &HistoryEntry) -> io::Result<()> {
    let (at, session) = (date(entry.at), one_line(&or_dash(entry.session.as_ref())));
    let (colour, text) = (colours::of_topic(entry.topic), one_line(&entry.text));
    writeln!(out, "{FAINT}{at}{FAINT:#}  {session}  {colour}{text}{colour:#}")
}
