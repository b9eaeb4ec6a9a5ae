//! `lastword stop`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use lastword::command::{Close, Stop};
use lastword::supervisor::{self, Remote};
use lastword::{AgentState, Answer, By, Command, View};
use lastword_process::Identity;

use crate::books::Books;
use crate::control::{self, Reply};
use crate::exits::each;
use crate::memory::Memory;
use crate::reach::{self, Target};
use crate::stores::Chosen;
use crate::terminal::one_line;
use crate::transport::Transport;
use crate::{hosting, status, wait};

pub const EXAMPLES: &str = "\
Examples:
  lastword stop fix
  lastword stop port/tests --close
  lastword stop --all --wait";

#[derive(clap::Args)]
pub struct Arguments {
    /// The sessions, as `lastword status` lists them
    #[arg(value_name = "SESSION", required_unless_present = "all")]
    sessions: Vec<String>,
    /// Every session that is running
    #[arg(long, conflicts_with = "sessions")]
    all: bool,
    /// Return only once the work has ended
    #[arg(long)]
    wait: bool,
    /// Close the session: end its agent at once, without asking it to stop first
    #[arg(long)]
    close: bool,
    /// With --data, how to reach an agent on another machine whose run has died
    #[arg(long, value_name = "COMMAND")]
    via: Option<Transport>,
    #[command(flatten)]
    store: Chosen,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { sessions, all, store, close, .. } = &arguments;
    let has_work = |books: &Books, view: &View| {
        books.is_running(view) || books.team(view).any(is_out_of_reach)
    };
    let targets = match all {
        true => status::leaders(store, has_work)?,
        false => sessions.iter().map(|name| Target::find(store, name)).collect(),
    };
    if targets.is_empty() {
        writeln!(io::stdout(), "Nothing is running.")?;
    }
    // All are stopped before any is waited for.
    let stop_one = |target: Result<Target>| {
        let target = target?;
        let answer = stop(&target, *close, arguments.transport(&target).as_ref())?;
        Ok((target, answer))
    };
    let stopped = Vec::from_iter(targets.into_iter().map(stop_one));
    Ok(each(stopped, |(target, answer)| arguments.report(&target, answer)))
}

impl Arguments {
    /// A store that is named could be anyone's, so a command that it holds is not run.
    fn transport(&self, target: &Target) -> Option<Transport> {
        self.via.clone().or_else(|| {
            let books = target.books().ok().filter(|_| !self.store.is_named())?;
            let leader = books.leader(books.view(&target.session).ok()?);
            Memory::of(leader)?.setup.transport().ok()?
        })
    }

    fn report(&self, target: &Target, answer: Answer) -> Result<()> {
        let said = match answer {
            Answer::Recorded if self.close => "The close is recorded.",
            Answer::Recorded => "The Stop is recorded.",
            Answer::Already => "It has been stopped already.",
            _ if self.close => "Nothing was running. The session is closed.",
            _ => "Nothing is running.",
        };
        let books = if self.wait { wait::until_stopped(target)? } else { target.books()? };
        if let Some(lost) = books.team(books.view(&target.session)?).find(|it| is_out_of_reach(it))
        {
            let recorded =
                if answer == Answer::Recorded { "the Stop is recorded, but " } else { "" };
            let process = lost.agent.as_ref().and_then(|agent| agent.process.as_ref());
            let advice =
                match process.and_then(Identity::from_data).is_some_and(|it| it.remote().is_some())
                {
                    true => format!(
                        "once its machine answers, run `lastword stop {} --via COMMAND`",
                        target.words()
                    ),
                    false => "stop it where it was started".into(),
                };
            bail!(
                "{recorded}the agent of {:?} is out of reach, and may still be running; {advice}",
                lost.session
            );
        }
        let has_several = self.all || self.sessions.len() > 1;
        let name = has_several.then(|| format!("{}: ", one_line(&target.session)));
        Ok(writeln!(io::stdout(), "{}{said}", name.unwrap_or_default())?)
    }
}

pub fn stop(target: &Target, closes: bool, via: Option<&Transport>) -> Result<Answer> {
    let session = &target.session;
    target.persist(|| {
        // Read first, so that a wrong name creates and settles nothing.
        let books = target.books()?;
        let view = books.view(session)?;
        let leads_team = view.team_agent.is_none() && books.team(view).nth(1).is_some();
        let stop = Command::from(Stop::new(session, By::Person).all(leads_team));
        let command = if closes { Close::new(session).into() } else { stop.clone() };
        match control::ask(&target.store, &command)? {
            Reply::Answered(answer) => return Ok(Some(answer)),
            Reply::Refused(failure) => return Err(failure.into()),
            Reply::NoHost => reach::require_person(&books)?,
        }
        // The host is dead. If its agent outlived it, the Stop still has something to end.
        let Some(host) = hosting::take_over(&target.store)? else { return Ok(None) };
        let record = || match closes && leads_team {
            true => host.call(stop).and_then(|stopped| host.call(command).and(Ok(stopped))),
            false => host.call(command),
        };
        Ok(Some(supervisor::settle(&host, via.map(|via| via as &dyn Remote), record)??))
    })
}

fn is_out_of_reach(view: &View) -> bool {
    let is_away = |state| matches!(state, AgentState::Lost | AgentState::Orphaned);
    view.agent.as_ref().is_some_and(|agent| is_away(agent.state))
}
