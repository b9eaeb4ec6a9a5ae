//! Output for people. Agents' and users' text stays text: it cannot move the cursor or hide itself.

use std::fmt::Display;
use std::io::{self, Write};

use lastword::{Host, Location};

/// The text with its control characters spelled out, except for line breaks and tabs.
pub fn plain(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match is_invisible_command(c) {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown
}

/// JSON in which those same characters are escaped, and which still has the same value.
pub fn json(value: impl serde::Serialize) -> String {
    let mut shown = String::new();
    for c in serde_json::to_string(&value).unwrap_or_default().chars() {
        match is_invisible_command(c) {
            true => shown += &format!("\\u{:04x}", u32::from(c)),
            false => shown.push(c),
        }
    }
    shown
}

/// Controls, and the marks that change the direction of text or break its line.
fn is_invisible_command(c: char) -> bool {
    let reorders = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    (c.is_control() || reorders) && !matches!(c, '\n' | '\t')
}

/// Standard error, for lines that may quote anyone.
pub struct PlainErrors;

impl Write for PlainErrors {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stderr()
            .write_all(plain(&String::from_utf8_lossy(bytes)).as_bytes())
            .map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// As [`plain`], on one line.
pub fn one_line(text: &str) -> String {
    plain(text).replace('\n', "\\n").replace('\t', "\\t")
}

/// Says something on standard error. If that is closed, there is nobody to tell.
pub fn warn(message: impl Display) {
    let _ = writeln!(io::stderr(), "lastword: {}", plain(&redacted(message.to_string())));
}

/// Without any connection string among the arguments. One in the wrong place would be quoted.
pub fn redacted(message: String) -> String {
    std::env::args_os().fold(message, |message, argument| {
        let argument = argument.to_string_lossy();
        let flagged = argument.strip_prefix("--").and_then(|it| it.split_once('='));
        match flagged.map_or(&*argument, |(_, value)| value) {
            // One without these has no password, and may be the start of the store's name.
            secret if Location::is_connection_string(secret) && secret.contains(['@', '=']) => {
                message.replace(secret, "<a connection string>")
            }
            _ => message,
        }
    })
}

pub fn warn_of_torn_tail(host: &Host) {
    for problem in &host.recovery().unusable_snapshots {
        warn(format_args!("passed over a snapshot, and lost nothing by it: {problem}"));
    }
    if let Some(torn) = &host.recovery().torn_tail {
        let (length, saved_to) = (torn.length, &torn.saved_to);
        warn(format_args!("cut {length} bytes of an unfinished write; they are in {saved_to:?}"));
    }
}

/// Writes rows in aligned columns.
pub fn table<const N: usize>(out: &mut impl Write, rows: &[[String; N]]) -> io::Result<()> {
    let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(|cell| one_line(cell))).collect();
    let widths = widths(&rows);
    for row in &rows {
        let cells = row.iter().zip(widths).filter(|(_, width)| *width > 0);
        let cells = cells.map(|(cell, width)| format!("{cell:width$}  "));
        writeln!(out, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}

/// A long cell pushes only its own row out of line.
fn widths<const N: usize>(rows: &[[String; N]]) -> [usize; N] {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    std::array::from_fn(|column| width(column).unwrap_or(0).min(60))
}

pub fn start_of_last_column<const N: usize>(rows: &[[String; N]]) -> usize {
    widths(rows).iter().rev().skip(1).filter(|width| **width > 0).map(|width| width + 2).sum()
}

/// The text on one line of at most this many characters.
pub fn start_of(text: &str, most: usize) -> String {
    let mut spaced =
        text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut start = String::from_iter(spaced.by_ref().take(most));
    if spaced.next().is_some() {
        start.pop();
        start.push('…');
    }
    start
}

/// How long ago, in its largest unit.
pub fn age(at: lastword::Timestamp) -> String {
    match lastword::Timestamp::from(std::time::SystemTime::now()).since(at).as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// In its two largest units. None if that time has come.
pub fn time_until(at: lastword::Timestamp) -> Option<String> {
    let left = at.since(std::time::SystemTime::now().into()).as_millis().div_ceil(1000);
    let left = std::time::Duration::from_secs(left.try_into().ok().filter(|&left| left > 0)?);
    let whole = humantime::format_duration(left).to_string();
    Some(Vec::from_iter(whole.split(' ').take(2)).join(" "))
}

/// A table's cell for what may be missing.
pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// A digest entry as a sentence. The worker's own words are set off as a quotation.
pub fn entry(entry: &lastword::view::EntryView) -> String {
    let mut sentence = format!("{} {}", one_line(&entry.worker), entry.label);
    sentence.extend(entry.state.map(|state| format!(" ({state})")));
    sentence.extend(entry.by.map(|by| format!(" (stopped by: {by})")));
    for line in entry.text.iter().flat_map(|text| text.lines()) {
        sentence += &format!("\n> {}", plain(line));
    }
    sentence
}

/// When a session will carry on, and why.
pub fn next_try(next: &lastword::view::NextTryView) -> String {
    use lastword::Setback;
    let why = match next.setback {
        Setback::Limit => "a usage limit",
        Setback::ApiFailure => "a failure of the API",
        Setback::Quit => "a quit",
        _ => "a crash",
    };
    match time_until(next.due_at) {
        Some(left) => format!("carries on in {left} after {why}"),
        None => format!("is due to carry on after {why}"),
    }
}
