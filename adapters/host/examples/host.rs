//! A small host. Its agent is a few lines that stand in for a process: what matters is the order
//! of the calls around it.
#![allow(clippy::print_stdout, reason = "an example")]

use std::error::Error;

use lastword::command::{AgentStarted, HandOver, TurnStart};
use lastword::{Action, By, Found, Host, Outcome};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;

    // The first run. A person sends a message, and later presses Stop.
    let host = Host::open(&folder)?;
    let chat = host.session("chat")?;
    chat.send("m1", By::Person, "Refactor the parser.")?;

    for effect in host.effects()? {
        match effect.action {
            Action::Deliver { send, text, .. } => {
                host.call(AgentStarted::new("chat", 1))?;
                // If this is refused, a Stop came in between, and the message must not be written.
                host.call(HandOver::new("chat", &send))?;
                println!("to the agent: {}", text.as_deref().unwrap_or_default());
                host.call(TurnStart::new("chat", 1, "t1").sends([send]))?;

                println!("the person's Stop: {}", chat.stop(By::Person)?);
            }
            // The host ends here, before the agent has heard of the Stop.
            Action::Interrupt { .. } => break,
            _ => {}
        }
    }
    drop((chat, host));

    // The next run settles what the first one left, by what it finds of each agent.
    let host = Host::open(&folder)?;
    host.relaunch(|_agent| Found::Absent)?;
    let turn = host.view("chat")?.turns.pop().ok_or("there is no turn")?;
    println!("after the restart: {}", turn.label);
    assert_eq!((turn.outcome, turn.by), (Outcome::Interrupted, Some(By::Person)));
    Ok(())
}
