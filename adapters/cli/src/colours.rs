//! Styles. `anstream` takes them out again unless the output is a terminal that wants them.

use anstyle::{AnsiColor, Style};
use lastword::Outcome;
use lastword::history::Topic;

pub const FAINT: Style = Style::new().dimmed();
pub const STRONG: Style = Style::new().bold();

pub fn of_outcome(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Completed => AnsiColor::Green.on_default().bold(),
        Outcome::Failed => AnsiColor::Red.on_default().bold(),
        Outcome::Limited | Outcome::Unconfirmed => AnsiColor::Yellow.on_default().bold(),
        _ => STRONG,
    }
}

pub fn of_topic(topic: Topic) -> Style {
    match topic {
        Topic::Turn => STRONG,
        Topic::Stop => AnsiColor::Yellow.on_default(),
        Topic::Report | Topic::WrapUp => AnsiColor::Cyan.on_default(),
        Topic::Routine => FAINT,
        _ => Style::new(),
    }
}
