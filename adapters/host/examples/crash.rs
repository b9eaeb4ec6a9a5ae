//! Run it twice with the same folder. The first run is killed straight after a person's Stop, and
//! the second says how the turn reads.
#![allow(clippy::print_stdout, reason = "an example")]

use std::error::Error;
use std::{env, process};

use lastword::command::{AgentStarted, TurnStart};
use lastword::{By, Found, Host};

fn main() -> Result<(), Box<dyn Error>> {
    let host = Host::open(env::args_os().nth(1).ok_or("name a folder for the store")?)?;
    let chat = host.session("chat")?;
    host.relaunch(|_agent| Found::Absent)?;
    if let Some(label) = chat.view()?.label {
        println!("{label}");
        return Ok(());
    }

    host.call(AgentStarted::new("chat", 1))?;
    host.call(TurnStart::new("chat", 1, "t1"))?;
    chat.stop(By::Person)?;
    process::Command::new("sh").args(["-c", "kill -9 $PPID"]).status()?;
    Err("this process outlived its kill".into())
}
