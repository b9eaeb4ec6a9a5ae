//! Measures each cost at the usual size, and at ten times that or more.
#![allow(clippy::print_stdout, reason = "a command")]

mod commands;
mod process;
mod reading;
mod stores;

use std::time::{Duration, Instant};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use lastword_benches::Sample;

#[derive(Parser)]
struct Arguments {
    /// What to measure. Without any, all
    subjects: Vec<Subject>,
    /// Runs each once on little data, to see that it works. The figures mean nothing
    #[arg(long)]
    once: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Subject {
    /// First, since later the process has freed memory to use again
    Memory,
    Sessions,
    Turns,
    Touched,
    Opening,
    Reading,
    Stop,
    Rest,
}

/// The same thing at two sizes.
struct Row {
    what: &'static str,
    unit: &'static str,
    figures: [f64; 2],
}

#[derive(Clone, Copy)]
struct Plan {
    once: bool,
}

/// One round of something, which says how long it took.
type Round<'a> = Box<dyn FnMut() -> Result<Duration> + 'a>;

impl Plan {
    fn size(self, full: u64) -> u64 {
        if self.once { full.div_ceil(500) } else { full }
    }

    /// The median of each, in microseconds. They take it in turns.
    fn medians<const N: usize>(self, rounds: u64, mut field: [Round; N]) -> Result<[f64; N]> {
        let mut samples = [(); N].map(|()| Sample::default());
        for _ in 0..self.size(rounds) {
            for (round, sample) in field.iter_mut().zip(&mut samples) {
                sample.extend([micros(round()?)]);
            }
        }
        Ok(samples.map(|mut sample| sample.median()))
    }
}

fn micros(span: Duration) -> f64 {
    span.as_secs_f64() * 1e6
}

fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<Duration>
where
    anyhow::Error: From<E>,
{
    let began = Instant::now();
    let _dropped_later = work()?;
    Ok(began.elapsed())
}

fn main() -> Result<()> {
    let Arguments { mut subjects, once } = Arguments::parse();
    if subjects.is_empty() {
        subjects = Subject::value_variants().into();
    }
    let plan = Plan { once };
    for subject in subjects {
        let rows = match subject {
            Subject::Memory => process::memory(plan),
            Subject::Sessions => commands::by_sessions(plan),
            Subject::Turns => commands::by_turns(plan),
            Subject::Touched => commands::by_what_is_touched(plan),
            Subject::Opening => stores::opening_time(plan),
            Subject::Reading => reading::by_history(plan),
            Subject::Stop => stores::stop_latency(plan),
            Subject::Rest => process::wake_ups(plan),
        };
        for Row { what, unit, figures: [usual, large] } in rows? {
            let ratio = if usual > 0.0 { format!("{:.2}×", large / usual) } else { String::new() };
            println!("{what:<68}{usual:>10.2}{large:>10.2} {unit:<4}{ratio:>7}");
        }
    }
    Ok(())
}
