//! Output for people. Agents' and users' text stays text: it cannot move the cursor or hide itself.

use std::fmt::Display;
use std::io::{self, Write};

use lastword::{Host, Location};

/// The text with its control characters spelled out, except for line breaks and tabs.
pub fn plain(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match (c.is_control() || reorders) && !matches!(c, '\n' | '\t') {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown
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
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    // A long cell pushes only its own row out of line.
    let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(60));
    for row in &rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        writeln!(out, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}

/// A table's cell for what may be missing.
pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// A digest entry as a sentence. The worker's own words are set off as a quotation.
#[cfg(unix)]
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
#[cfg(unix)]
pub fn next_try(next: &lastword::view::NextTryView) -> String {
    use lastword::Setback;
    let why = match next.setback {
        Setback::Limit => "a usage limit",
        Setback::ApiFailure => "a failure of the API",
        Setback::Quit => "a quit",
        _ => "a crash",
    };
    let left = next.due_at.since(std::time::SystemTime::now().into());
    match left.as_millis().div_ceil(1000).try_into().map(std::time::Duration::from_secs) {
        Ok(left) if !left.is_zero() => {
            format!("carries on in {} after {why}", humantime::format_duration(left))
        }
        _ => format!("is due to carry on after {why}"),
    }
}
