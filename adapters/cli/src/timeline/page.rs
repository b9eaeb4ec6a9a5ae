//! The page. It has no script and loads nothing, and its policy forbids both.

use std::fmt::{self, Write};

use lastword::ReportState;

use super::axis::{Axis, MARK};
use super::lanes::{Lane, MarkKind, Turn};
use crate::amounts::date;
use crate::terminal::one_line;

const HEAD: &str = concat!(
    r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>lastword timeline</title>
<style>"#,
    include_str!("page.css"),
    "</style>\n<h1>lastword timeline</h1>\n"
);

/// Each kind's class, sign and meaning.
const MARKS: [(MarkKind, &str, &str, &str); 9] = [
    (MarkKind::Stop, "stop", "■", "Stop"),
    (MarkKind::Crash, "crash", "×", "Agent died"),
    (MarkKind::Lost, "lost", "?", "Contact lost"),
    (MarkKind::WrapUp, "wrap-up", "↻", "Asked to report"),
    (MarkKind::Report(ReportState::Progress), "progress", "…", "Progress"),
    (MarkKind::Report(ReportState::Done), "report", "✓", "Done"),
    (MarkKind::Report(ReportState::Blocked), "blocked", "!", "Blocked"),
    (MarkKind::Report(ReportState::Question), "question", "Q", "Question"),
    (MarkKind::News, "news", "i", "News of a worker"),
];

pub fn render(lanes: &[Lane], is_whole: bool) -> Result<String, fmt::Error> {
    let (axis, mut page, mut details) = (Axis::of(lanes), String::from(HEAD), String::new());
    let out = &mut page;
    if lanes.is_empty() {
        return Ok(format!("{HEAD}<p>No session has events in this period.</p>\n"));
    }
    let cut = if is_whole {
        ""
    } else {
        " Only part of the history is shown: a turn reads as it did at the end of that part."
    };
    writeln!(
        out,
        "<p>Times are UTC, and not to scale. Select a turn or a mark for its events.{cut}</p>"
    )?;
    write!(out, r#"<p class="legend">"#)?;
    for (_, class, sign, meaning) in MARKS {
        write!(out, r#"<span><i class="sign {class}">{sign}</i>{meaning}</span>"#)?;
    }
    writeln!(out, r#"</p><main tabindex="0" style="--width:{:.0}px">"#, axis.width)?;
    ticks(out, &axis)?;
    for (number, lane) in lanes.iter().enumerate() {
        draw(out, &mut details, &axis, number, lane)?;
    }
    writeln!(out, "</main>\n{details}")?;
    Ok(page)
}

fn ticks(out: &mut String, axis: &Axis) -> fmt::Result {
    write!(out, r#"<div class="lane axis"><h2></h2><div class="track">"#)?;
    let mut day_before = String::new();
    for at in axis.ticks() {
        let date = date(at);
        let (day, time) = date.split_once('T').unwrap_or(("", &date));
        let (new_day, time) =
            (if day == day_before { "" } else { day }, time.get(..8).unwrap_or(time));
        write!(out, r#"<span style="left:{:.4}%">{new_day}<br>{time}</span>"#, axis.place(at))?;
        day_before = day.into();
    }
    writeln!(out, "</div></div>")
}

fn draw(
    out: &mut String,
    details: &mut String,
    axis: &Axis,
    number: usize,
    lane: &Lane,
) -> fmt::Result {
    let (name, depth) = (text(&lane.session), lane.depth.min(6));
    write!(out, r#"<section class="lane"><h2 style="--depth:{depth}" title="{name}">{name}</h2>"#)?;
    write!(out, r#"<div class="track">"#)?;
    for (place, turn) in lane.turns.iter().enumerate() {
        let Turn { outcome, started_at, ended_at, .. } = turn;
        let next = lane.turns.get(place + 1).map(|it| it.started_at);
        let (id, left) = (format!("t{number}-{place}"), axis.place(*started_at));
        let width = (ended_at.or(next).map_or(100.0, |end| axis.place(end)) - left).max(0.0);
        let label = format!("{}{}", if turn.is_wrap_up { "↻ " } else { "" }, text(&turn.label()));
        let style = format!("left:{left:.4}%;width:{width:.4}%");
        write!(
            out,
            r##"<a class="turn {outcome}" href="#{id}" style="{style}" title="{label}">{label}</a>"##
        )?;
        let events = turn.events.iter().map(|(at, said)| (date(*at), said.as_str()));
        detail(details, &id, &format!("{name}, turn {}: {label}", text(&turn.id)), events)?;
    }
    let together = lane.marks.chunk_by(|a, b| a.at == b.at).flat_map(|it| it.iter().enumerate());
    for (place, (nth, mark)) in together.enumerate() {
        let Some((_, class, sign, meaning)) = MARKS.iter().find(|it| it.0 == mark.kind) else {
            continue;
        };
        let (id, said) = (format!("m{number}-{place}"), text(&mark.text));
        let style = format!("left:calc({:.4}% + {}px)", axis.place(mark.at), nth as f64 * MARK);
        write!(
            out,
            r##"<a class="sign {class}" href="#{id}" style="{style}" title="{said}" aria-label="{meaning}">{sign}</a>"##
        )?;
        detail(
            details,
            &id,
            &format!("{name}: {meaning}"),
            [(date(mark.at), &*mark.text)].into_iter(),
        )?;
    }
    writeln!(out, "</div></section>")
}

/// It shows while the page's address names it.
fn detail<'e>(
    out: &mut String,
    id: &str,
    title: &str,
    events: impl Iterator<Item = (String, &'e str)>,
) -> fmt::Result {
    write!(out, r##"<aside id="{id}"><a href="#none">Close</a><h3>{title}</h3><ol>"##)?;
    for (at, said) in events {
        write!(out, "<li><time>{at}</time>{}", text(said))?;
    }
    writeln!(out, "</ol></aside>")
}

/// Someone's words, safe in an element and in a quoted attribute.
fn text(words: &str) -> String {
    html_escape::encode_quoted_attribute(&one_line(words)).into()
}
