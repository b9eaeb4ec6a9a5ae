//! Times a takeover in PostgreSQL, from the owner's end to the next host's first durable command.
#![allow(clippy::print_stdout, reason = "a command")]

use std::io::{BufRead, BufReader};
use std::process::{self, Child, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use lastword::command::Annotate;
use lastword::{Found, Host, Location, Options};
use lastword_benches::workload::{CHATS, WARM, chat, opening};
use lastword_benches::{Sample, pipeline};

#[derive(Parser)]
struct Arguments {
    /// The database. Use a spare one
    url: String,
    /// Runs each once on little data, to see that it works. The figures mean nothing
    #[arg(long)]
    once: bool,
    /// Be the owner of this store, and write to it without end
    #[arg(long, hide = true)]
    own: Option<String>,
}

/// What befalls the owner, and whether a standby is waiting by then.
const CASES: [(&str, &str, bool); 3] = [
    ("killed, and opened again", "-KILL", false),
    ("killed, with a standby", "-KILL", true),
    ("frozen, with a standby", "-STOP", true),
];

fn main() -> Result<()> {
    let Arguments { url, once, own } = Arguments::parse();
    if let Some(store) = own {
        let host = Host::open(Location::postgres(&url, &store)?)?;
        println!("open");
        loop {
            host.call(Annotate::new(chat(0), "0"))?;
            thread::sleep(Duration::from_millis(10));
        }
    }
    let (name, rounds) = (format!("takeover-{}", process::id()), if once { 1 } else { 5 });
    let store = Location::postgres(&url, &name)?;
    pipeline(&Host::open(&store)?, opening(CHATS, if once { 0 } else { WARM }))?;

    println!("{:<28}{:>10}{:>10}", "the owner is", "median s", "longest");
    for (case, signal, has_standby) in CASES {
        let mut times = Sample::default();
        for _ in 0..rounds {
            times.extend([take_over(&store, Owner::start(&url, &name)?, signal, has_standby)?]);
        }
        println!("{case:<28}{:>10.2}{:>10.2}", times.median(), times.quantile(1.0));
    }
    Ok(())
}

fn take_over(store: &Location, owner: Owner, signal: &str, has_standby: bool) -> Result<f64> {
    let open = |standby| {
        let mut options = Options::default();
        options.standby = standby;
        let host = Host::open_with(store, options)?;
        host.relaunch(|_| Found::Unknown)?;
        Ok::<_, anyhow::Error>(Instant::now())
    };
    thread::scope(|scope| {
        let standby = has_standby.then(|| scope.spawn(|| open(Duration::from_secs(60))));
        thread::sleep(Duration::from_millis(500));
        let ended = Instant::now();
        ensure!(
            process::Command::new("kill")
                .args([signal, &owner.0.id().to_string()])
                .status()?
                .success()
        );
        let taken = match standby {
            Some(standby) => standby.join().map_err(|_| anyhow!("a panic"))?,
            None => open(Duration::ZERO),
        };
        Ok((taken? - ended).as_secs_f64())
    })
}

struct Owner(Child);

impl Owner {
    fn start(url: &str, store: &str) -> Result<Self> {
        let mut command = process::Command::new(env::current_exe()?);
        let mut owner = Self(command.args([url, "--own", store]).stdout(Stdio::piped()).spawn()?);
        let said = BufReader::new(owner.0.stdout.as_mut().context("no pipe")?).lines().next();
        said.context("the owner could not open the store")??;
        Ok(owner)
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
