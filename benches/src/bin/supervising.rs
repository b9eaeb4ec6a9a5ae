//! Runs the scripted agent bare, under the supervisor, and under the supervisor with a holder. Linux only.
#![allow(clippy::print_stdout, reason = "a command")]

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use cpu_time::ProcessTime;
use lastword::Host;
use lastword::supervisor::{AgentKind, AgentSession, AgentSpec, EventKind, Holder, Supervisor};
use lastword_benches::{Sample, linux, scratch_folder};
use serde_json::{Value, json};

#[derive(Parser)]
struct Arguments {
    /// Runs each once on little data, to see that it works. The figures mean nothing
    #[arg(long)]
    once: bool,
}

enum Chat {
    Bare(Child, BufReader<ChildStdout>),
    Supervised(AgentSession),
}

impl Chat {
    fn bare(lastword: &Path) -> Result<Self> {
        let mut command = Command::new(lastword);
        let mut child =
            command.arg("scripted-agent").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::with_capacity(64 << 10, child.stdout.take().context("no output")?);
        Ok(Self::Bare(child, output))
    }

    /// Runs one turn, and counts the pieces of text in it.
    fn turn(&mut self, script: &str) -> Result<usize> {
        match self {
            Self::Bare(child, output) => {
                let message = json!({"type": "user", "message": {"content": script}});
                child
                    .stdin
                    .as_mut()
                    .context("no input")?
                    .write_all(format!("{message}\n").as_bytes())?;
                let frames = output.lines().map_while(|line| line.ok()?.parse::<Value>().ok());
                let of_turn = frames.take_while(|frame| frame["type"] != "result");
                Ok(of_turn.filter(|frame| frame["type"] == "assistant").count())
            }
            Self::Supervised(session) => {
                let is_text =
                    |kind: &EventKind| matches!(kind, EventKind::Text { text, .. } if text != "\n");
                Ok(session.send(script)?.events().filter(|event| is_text(&event.kind)).count())
            }
        }
    }
}

impl Drop for Chat {
    fn drop(&mut self) {
        if let Self::Bare(child, _) = self {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

#[derive(Default)]
struct Figures {
    first_turn_ms: Sample,
    later_turn_ms: Sample,
    events_a_second: Sample,
    micros_an_event: Sample,
    kib_an_agent: Sample,
}

/// Of this process and all below it.
fn total(of_own: f64, of_other: fn(&str) -> Result<f64>) -> Result<f64> {
    Ok(of_own + linux::descendants()?.iter().flat_map(|pid| of_other(pid)).sum::<f64>())
}

fn round(
    start: impl Fn(usize) -> Result<Chat>,
    (agents, lines): (usize, usize),
    figures: &mut Figures,
) -> Result<()> {
    let memory = || total(linux::own_memory("self")?, linux::own_memory);
    let processor =
        || total(ProcessTime::try_now()?.as_duration().as_secs_f64() * 1e6, linux::processor_time);
    let (mut chats, at_first) = (Vec::new(), memory()?);
    for number in 0..agents {
        let began = Instant::now();
        let mut chat = start(number)?;
        chat.turn("Hello.")?;
        let started = Instant::now();
        chat.turn("Again.")?;
        figures.later_turn_ms.extend([started.elapsed().as_secs_f64() * 1e3]);
        figures.first_turn_ms.extend([(started - began).as_secs_f64() * 1e3]);
        chats.push(chat);
    }
    figures.kib_an_agent.extend([(memory()? - at_first) / agents as f64]);

    let (used, began) = (processor()?, Instant::now());
    let events = chats.first_mut().context("no agent")?.turn(&format!("flood {lines}"))?;
    anyhow::ensure!(events == lines, "{events} of {lines} lines came");
    figures.events_a_second.extend([events as f64 / began.elapsed().as_secs_f64()]);
    figures.micros_an_event.extend([(processor()? - used) / events as f64]);
    Ok(())
}

fn main() -> Result<()> {
    let (rounds, size) = if Arguments::parse().once { (1, (1, 100)) } else { (11, (20, 30_000)) };
    let lastword = std::env::current_exe()?.with_file_name("lastword");
    let mut all = ["The bare agent", "The supervisor", "The supervisor, with holders"]
        .map(|name| (name, Figures::default()));
    for _ in 0..rounds {
        let [(_, bare), (_, direct), (_, held)] = &mut all;
        round(|_| Chat::bare(&lastword), size, bare)?;
        for (figures, holder) in [(direct, None), (held, Some(Holder::new(&lastword)))] {
            let folder = scratch_folder()?;
            let host = Host::open(&folder)?;
            let supervisor = match holder {
                Some(holder) => Supervisor::with_holder(&host, &lastword, holder)?,
                None => Supervisor::new(&host, &lastword)?,
            };
            let agent = || Some(AgentSpec::new(AgentKind::Scripted));
            let start = |number| {
                Ok(Chat::Supervised(supervisor.session(format!("chat-{number}"), agent())?))
            };
            round(start, size, figures)?;
        }
    }
    let heads =
        ["first turn ms", "later turn ms", "events a second", "µs an event", "KiB an agent"];
    println!("{:30}{}", "", heads.map(|head| format!("{head:>17}")).concat());
    for (name, it) in all {
        let samples = [
            it.first_turn_ms,
            it.later_turn_ms,
            it.events_a_second,
            it.micros_an_event,
            it.kib_an_agent,
        ];
        println!("{name:30}{}", samples.map(|mut it| format!("{:17.1}", it.median())).concat());
    }
    Ok(())
}
