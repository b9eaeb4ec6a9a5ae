//! `lastword stop`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Result, anyhow, bail, ensure};
use lastword::command::{Close, Evict, Stop};
use lastword::supervisor::{self, Remote};
use lastword::{AgentState, Answer, By, Command, Error, Host, View};
use lastword_process::Identity;

use crate::books::{Books, has_agent};
use crate::control::{self, Reply};
use crate::exits::each;
use crate::memory::Memory;
use crate::reach::{self, Target};
use crate::stores::Chosen;
use crate::terminal::{self, one_line};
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
        books.is_running(view)
            || books.team(view).any(|it| is_out_of_reach(it) || !books.has_host && has_agent(it))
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
            let problem = format!(
                "the agent of {:?} is out of reach, and may still be running",
                lost.session
            );
            let process = lost.agent.as_ref().and_then(|agent| agent.process.as_ref());
            ensure!(
                process.and_then(Identity::from_data).is_none_or(|it| it.remote().is_none()),
                "{}{problem}; once its machine answers, run `lastword stop {} --via COMMAND`",
                if answer == Answer::Recorded { "the Stop is recorded, but " } else { "" },
                target.words()
            );
            // Another program started it, and this command never had a way to end it.
            terminal::warn(format_args!("{problem}; end it where it was started"));
        }
        let view = books.view(&target.session)?;
        if books.standing(view).is_cut_short(view) {
            terminal::warn("`lastword resume --all` would carry it on; --close keeps it from that");
        }
        let has_several = self.all || self.sessions.len() > 1;
        let name = has_several.then(|| format!("{}: ", one_line(&target.session)));
        Ok(writeln!(io::stdout(), "{}{said}", name.unwrap_or_default())?)
    }
}

pub fn stop(target: &Target, closes: bool, via: Option<&Transport>) -> Result<Answer> {
    let (session, via) = (&target.session, via.map(|via| via as &dyn Remote));
    let stop = |all| Command::from(Stop::new(session, By::Person).all(all));
    let command = |all| if closes { Close::new(session).into() } else { stop(all) };
    target.persist(|| {
        // Read first, so that a wrong name creates and settles nothing.
        let books = match target.books() {
            Err(error) if !is_outage(&error) => return Err(error),
            books => books,
        };
        let team = Vec::from_iter(
            books.iter().flat_map(|it| it.view(session).map(|view| it.team(view))).flatten(),
        );
        let leads_team = team.len() > 1 && team[0].team_agent.is_none();
        match control::ask(&target.store, &command(leads_team))? {
            Reply::Answered(answer) => return Ok(Some(answer)),
            Reply::Refused(failure) => return Err(failure.into()),
            Reply::NoHost => {}
        }
        let books = match &books {
            Ok(books) => reach::require_person(books).map(|()| books)?,
            // Without the books, any agent may be one of this store's, and the session may lead a team.
            Err(error) => {
                ensure!(!lastword_process::is_inside_an_agent(), "{error}");
                let asked = [stop(true), command(true)];
                bail!("{error}: {}", stop_without_store(target, &asked, &[], via))
            }
        };

        // The host is dead. If its agent outlived it, the Stop still has something to end.
        let unit =
            (closes && leads_team).then(|| stop(true)).into_iter().chain([command(leads_team)]);
        let asked = Vec::from_iter(unit);
        let is_run = Memory::of(team[0]).is_some();
        let record = |host: &Host| {
            let answers = host.submit_all(asked.iter().cloned().map(Into::into)).wait()?;
            // No agent outlives its run's end, not even one that is at rest.
            let mut members = team.iter().filter(|member| is_run && has_agent(member));
            members.try_for_each(|member| host.call(Evict::new(&member.session)).map(drop))?;
            Ok(answers[0])
        };
        let stored = hosting::take_over(&books.store).and_then(|host| {
            host.map(|host| supervisor::settle(&host, via, || record(&host))?).transpose()
        });
        match stored {
            Err(error) if error.reason().is_none() => {
                Err(stop_without_store(target, &asked, &team, via).context(error))
            }
            stored => Ok(stored?),
        }
    })
}

fn is_outage(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::Database { .. }))
}

/// Leaves the Stop for the next host, and ends the agents. Returns what came of that.
fn stop_without_store(
    target: &Target,
    asked: &[Command],
    team: &[&View],
    via: Option<&dyn Remote>,
) -> anyhow::Error {
    let (store, now) = (&target.store, SystemTime::now().into());
    let is_left = asked.iter().all(|command| supervisor::leave_stop(store, command, now).is_some());
    let socket_folder = hosting::socket_folder(store).unwrap_or_default();
    let agents =
        match !team.is_empty() && supervisor::end_unrecorded((store, &socket_folder), team, via) {
            true => "No agent of it runs any more",
            false => "Its agent may still be running",
        };
    match is_left {
        true => anyhow!("{agents}, and the Stop will be recorded once that is possible"),
        false => anyhow!("{agents}, and the Stop is not recorded"),
    }
}

fn is_out_of_reach(view: &View) -> bool {
    let is_away = |state| matches!(state, AgentState::Lost | AgentState::Orphaned);
    view.agent.as_ref().is_some_and(|agent| is_away(agent.state))
}
