//! `lastword explain`.

use std::io::{self, Write};

use anyhow::Result;
use lastword::history::{Explanation, Finding};
use lastword::{Location, Outcome, Reader, View};

use crate::colours::{self, FAINT, STRONG};
use crate::log::write_entry;
use crate::stores::{self, Chosen};
use crate::terminal::{self, one_line};

pub const EXAMPLES: &str = "\
Examples:
  lastword explain fix                     The latest turn of session `fix`
  lastword explain fix t1.2 --json         An earlier one, for a program
  lastword explain chat --data ./state     In a store from a bug report";

#[derive(clap::Args)]
pub struct Arguments {
    /// The session, as `lastword status` lists it
    session: String,
    /// The turn, as `lastword log` names it. The default is the latest
    turn: Option<String>,
    #[command(flatten)]
    store: Chosen,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn main(Arguments { session, turn, store, json }: Arguments) -> Result<()> {
    let store = store.holding(&session)?;
    let reader = Reader::open(&store)?;
    let view = reader.view(&session).map_err(|_| stores::unknown(&session))?;
    let mut why = reader.explain(&session, turn.as_deref())?;
    if why.outcome == Some(Outcome::Running) {
        allow_for_a_dead_host(&mut why, &store, &view);
    }
    let out = &mut anstream::stdout().lock();
    Ok(if json { writeln!(io::stdout(), "{}", terminal::json(&why)) } else { write(out, &why) }?)
}

/// A dead host stores no end, and this command only reads.
fn allow_for_a_dead_host(why: &mut Explanation, store: &Location, view: &View) {
    let label = crate::standing::unattended_label(view);
    if let Some(label) = label.filter(|_| !crate::control::has_host(store)) {
        why.label = Some(label.into());
        for statement in why.end.statements.iter_mut().take(1) {
            statement.text +=
                " The program that ran it has gone; `lastword status` records the rest.";
        }
    }
}

fn write(out: &mut impl Write, why: &Explanation) -> io::Result<()> {
    let session = &why.session;
    match (&why.turn, &why.label, why.outcome) {
        (Some(turn), Some(label), Some(outcome)) => {
            let colour = colours::of_outcome(outcome);
            writeln!(out, "Turn {turn:?} of session {session:?} reads: {colour}{label}{colour:#}")?;
        }
        _ => writeln!(out, "Session {session:?} has had no turn.")?,
    }
    write_finding(out, "Why", &why.end)?;
    why.wrap_up.iter().try_for_each(|it| write_finding(out, "Wrap-up", it))?;
    why.carry_on.iter().try_for_each(|it| write_finding(out, "Carrying on", it))?;
    why.queue.iter().try_for_each(|it| write_finding(out, "Waiting messages", it))?;
    if !why.whole_history {
        writeln!(
            out,
            "\nThe session's oldest history has been dropped, so events may be missing."
        )?;
    }
    Ok(())
}

fn write_finding(out: &mut impl Write, title: &str, finding: &Finding) -> io::Result<()> {
    writeln!(out, "\n{STRONG}{title}{STRONG:#}")?;
    for it in &finding.statements {
        writeln!(out, "  {} {FAINT}[{}]{FAINT:#}", one_line(&it.text), it.rule)?;
    }
    if !finding.events.is_empty() {
        writeln!(out)?;
    }
    finding.events.iter().try_for_each(|it| write!(out, "    ").and_then(|()| write_entry(out, it)))
}
