//! `lastword trace`.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use lastword::View;
use lastword::agents::Trace;
use lastword_protocol::lines::{Line, Lines};
use lastword_protocol::view_json;

use crate::terminal::{or_dash, table};

const MAX_LINE_BYTES: usize = 64 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The agent that was recorded
    #[arg(long)]
    agent: Protocol,
    /// Print the session's view as JSON
    #[arg(long)]
    json: bool,
    /// The recording, one JSON object a line
    file: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Protocol {
    Claude,
    Codex,
    Acp,
}

pub fn main(arguments: Arguments) -> Result<()> {
    let file = &arguments.file;
    let view = play(&arguments).with_context(|| format!("cannot read {file:?}"))?;
    let out = &mut io::stdout().lock();
    if arguments.json {
        return Ok(writeln!(out, "{}", crate::terminal::json(view_json(&view)))?);
    }

    let mut turns = vec![["TURN", "LABEL", "BY", "CAUSE", "DETAIL"].map(String::from)];
    turns.extend(view.turns.into_iter().map(|it| {
        [it.turn.to_string(), it.label, or_dash(it.by), or_dash(it.cause), or_dash(it.detail)]
    }));
    let mut sends = vec![["MESSAGE", "STATE"].map(String::from)];
    sends.extend(view.sends.iter().map(|it| [it.send.to_string(), it.state.to_string()]));
    table(out, &turns)?;
    writeln!(out)?;
    Ok(table(out, &sends)?)
}

fn play(arguments: &Arguments) -> Result<View> {
    let mut trace = match arguments.agent {
        Protocol::Claude => Trace::claude(),
        Protocol::Codex => Trace::codex(),
        Protocol::Acp => Trace::acp(),
    };
    let mut lines = Lines::new(BufReader::new(File::open(&arguments.file)?), MAX_LINE_BYTES);
    let mut is_empty = true;
    for number in 1.. {
        match lines.read()? {
            Some(Line::Whole(line)) => {
                is_empty &= line.is_empty();
                trace.line(
                    str::from_utf8(line).with_context(|| format!("line {number} is not UTF-8"))?,
                )?;
            }
            Some(Line::TooLong { .. }) => {
                bail!("line {number} is longer than {MAX_LINE_BYTES} bytes")
            }
            None => break,
        }
    }
    ensure!(!is_empty, "it is empty");
    trace.view().context("it holds no session")
}
