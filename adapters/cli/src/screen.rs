//! Shows a run as it goes: the agent's words on standard output, and its work on standard error.

pub mod request;

use std::collections::{HashMap, HashSet, VecDeque};
use std::io::{self, IsTerminal, Write};

use lastword::agents::mcp;
use lastword::agents::update::{ToolCall, ToolKind, ToolStatus};
use lastword::supervisor::{Event, EventKind};
use lastword::{Cursor, ReportState, SessionId, Timestamp, View};
use lastword_protocol::event_json;
use serde_json::{Value, json};

use crate::colours::FAINT;
use crate::terminal::{self, one_line, plain, start_of};

const KEPT_NOTICES: usize = 16;
/// Lines of work that wait while a request is on the screen. Older ones are dropped.
const HELD_LINES: usize = 200;
const HELD_BYTES: usize = 1 << 20;
const LONGEST_LINE: usize = 160;

#[derive(Clone, Copy, Default, clap::Args)]
#[group(id = "Output")]
pub struct Options {
    /// Show commands, edits and workers' news on standard error, even if that is no terminal
    #[arg(long, short, help_heading = "Output")]
    verbose: bool,
    /// Print each event as a line of JSON, in place of the text
    #[arg(long, help_heading = "Output")]
    events: bool,
}

/// What standard output is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// The agent's words as they come.
    Text,
    /// Only the final answer.
    Answer,
    /// One object at the end.
    Json,
}

pub struct Screen {
    session: SessionId,
    prints_text: bool,
    pub prints_events: bool,
    shows_work: bool,
    /// The latest ones.
    pub notices: VecDeque<String>,
    pub has_shown_text: bool,
    is_mid_line: bool,
    held: Option<Held>,
    /// The tool calls that have been shown, until they are over.
    calls: HashSet<(SessionId, String)>,
    told: HashMap<SessionId, Told>,
}

/// What waits while a request is on the screen.
#[derive(Default)]
struct Held {
    text: String,
    work: VecDeque<String>,
}

/// What has been said of a session's view.
#[derive(Clone, Copy, Default)]
struct Told {
    next_try: Option<Timestamp>,
    is_stalled: bool,
    news: Option<Cursor>,
}

impl Screen {
    pub fn new(session: &SessionId, Options { verbose, events }: Options, format: Format) -> Self {
        let is_watched = io::stderr().is_terminal() && format != Format::Answer && !events;
        Self {
            session: session.clone(),
            prints_text: format == Format::Text && !events,
            prints_events: events,
            shows_work: verbose || is_watched,
            notices: VecDeque::new(),
            has_shown_text: false,
            is_mid_line: false,
            held: None,
            calls: HashSet::new(),
            told: HashMap::new(),
        }
    }

    /// What its digest has now is old.
    pub fn skip_news_of(&mut self, view: &View) {
        let last = view.digest.last().map(|entry| entry.cursor);
        self.told.entry(view.session.clone()).or_default().news = last;
    }

    /// Keeps words and work back, so that they do not push a request off the screen.
    pub fn hold(&mut self, holds: bool) -> io::Result<()> {
        if holds {
            self.held.get_or_insert_default();
        } else if let Some(Held { text, work }) = self.held.take() {
            work.iter().for_each(|line| write_work(line));
            self.print(&text)?;
        }
        Ok(())
    }

    pub fn show_event(&mut self, event: &Event) -> io::Result<()> {
        self.print_json(|| event_json(event))?;
        match &event.kind {
            EventKind::Text { text, .. } if event.session == self.session => self.print(text),
            EventKind::Notice { text, .. } => self.notice(&event.session, text),
            EventKind::ToolCall { call, .. } => self.show_call(&event.session, call),
            _ => Ok(()),
        }
    }

    /// Shows what no event says: a pause, a stall, and news of workers.
    pub fn show_view(&mut self, view: &View) -> io::Result<()> {
        let session = &view.session;
        let before = self.told.get(session).copied().unwrap_or_default();
        let now = Told {
            next_try: view.next_try.as_ref().map(|next| next.due_at).or(before.next_try),
            // With a prompt open, it is the person who is silent.
            is_stalled: view.stalled && view.prompts.is_empty(),
            news: view.digest.iter().map(|entry| entry.cursor).max().max(before.news),
        };
        self.told.insert(session.clone(), now);

        let pause = view.next_try.as_ref().filter(|_| now.next_try != before.next_try);
        let stall =
            (now.is_stalled && !before.is_stalled).then(|| "the agent shows no progress".into());
        for text in pause.map(terminal::next_try).into_iter().chain(stall) {
            self.print_json(|| json!({"session": session, "kind": "notice", "text": text}))?;
            self.notice(session, &text)?;
        }
        for entry in view.digest.iter().filter(|entry| Some(entry.cursor) > before.news) {
            self.print_json(|| json!({"session": session, "kind": "news", "entry": entry}))?;
            // The rest of a lone worker's news is the run's own result.
            if !view.script || entry.state == Some(ReportState::Progress) {
                self.show_work(start_of(
                    &terminal::entry(entry).replacen("\n>", ":", 1),
                    LONGEST_LINE,
                ))?;
            }
        }
        Ok(())
    }

    pub fn end_line(&mut self) -> io::Result<()> {
        if self.is_mid_line { self.print("\n") } else { Ok(()) }
    }

    fn show_call(&mut self, session: &SessionId, call: &ToolCall) -> io::Result<()> {
        // An ACP agent announces a call before it knows the input.
        let has_input = call.input.as_object().is_some_and(|fields| !fields.is_empty());
        if !self.shows_work
            || call.status == ToolStatus::Pending && !has_input && call.diffs.is_empty()
        {
            return Ok(());
        }
        let key = (session.clone(), call.id.clone());
        let is_new = if call.is_over() { !self.calls.remove(&key) } else { self.calls.insert(key) };
        let who = if *session == self.session { String::new() } else { format!("{session}: ") };
        if is_new {
            self.show_work(start_of(&format!("{who}{}", describe(call)), LONGEST_LINE))?;
        }
        if call.status == ToolStatus::Failed {
            let why = call.output.as_deref().unwrap_or(&call.title);
            self.show_work(start_of(&format!("{who}not done: {why}"), LONGEST_LINE))?;
        }
        Ok(())
    }

    fn show_work(&mut self, line: String) -> io::Result<()> {
        match &mut self.held {
            _ if !self.shows_work => {}
            Some(held) => keep_latest(&mut held.work, line, HELD_LINES),
            None => self.make_room().map(|()| write_work(&line))?,
        }
        Ok(())
    }

    fn notice(&mut self, session: &SessionId, text: &str) -> io::Result<()> {
        let text =
            if *session == self.session { text.into() } else { format!("{session}: {text}") };
        self.make_room()?;
        terminal::warn(&text);
        keep_latest(&mut self.notices, text, KEPT_NOTICES);
        Ok(())
    }

    /// Text that goes elsewhere than the terminal must not be broken in the middle of a word.
    fn make_room(&mut self) -> io::Result<()> {
        if io::stdout().is_terminal() { self.end_line() } else { Ok(()) }
    }

    fn print(&mut self, words: &str) -> io::Result<()> {
        if let Some(held) = self.held.as_mut().filter(|_| io::stdout().is_terminal()) {
            held.text += words;
            // No word is dropped, so past the limit the request has to give way.
            return if held.text.len() > HELD_BYTES { self.hold(false) } else { Ok(()) };
        } else if self.prints_text && !words.is_empty() {
            (self.has_shown_text, self.is_mid_line) = (true, !words.ends_with('\n'));
            io::stdout().write_all(plain(words).as_bytes())?;
            io::stdout().flush()?;
        }
        Ok(())
    }

    fn print_json(&self, line: impl FnOnce() -> Value) -> io::Result<()> {
        if self.prints_events {
            writeln!(io::stdout(), "{}", terminal::json(line()))
        } else {
            Ok(())
        }
    }
}

fn describe(call: &ToolCall) -> String {
    let edits = call.diffs.iter().map(|diff| format!("{} ({})", diff.path, request::size(diff)));
    match (call.kind, request::command(&call.input)) {
        _ if !call.diffs.is_empty() => format!("Edit {}", Vec::from_iter(edits).join(", ")),
        (ToolKind::Execute, command) => format!("$ {}", command.as_ref().unwrap_or(&call.title)),
        _ => own_tool(call).unwrap_or_else(|| call.title.clone()),
    }
}

/// A call of one of lastword's tools, with what it is given.
fn own_tool(call: &ToolCall) -> Option<String> {
    let (_, tool) = call.title.split_once(mcp::SERVER)?;
    let tool = tool.trim_start_matches(['_', ':', ' ', '.', '-']).split(' ').next()?;
    let words = call.input.as_object()?.values().filter_map(Value::as_str);
    Some(format!("{}: {}", tool.replace('_', " "), Vec::from_iter(words).join(", ")))
}

fn write_work(line: &str) {
    let _ = writeln!(anstream::stderr(), "{FAINT}  {}{FAINT:#}", one_line(line));
}

fn keep_latest(lines: &mut VecDeque<String>, line: String, most: usize) {
    lines.drain(..lines.len().saturating_sub(most - 1));
    lines.push_back(line);
}
