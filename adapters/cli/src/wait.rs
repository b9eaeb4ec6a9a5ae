//! `lastword wait`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use lastword::View;

use crate::books::Books;
use crate::control;
use crate::memory::Memory;
use crate::reach::Target;
use crate::standing::{self, State, is_unfinished_run};
use crate::stores::Chosen;
use crate::terminal::{self, one_line};

pub const EXAMPLES: &str = "\
Examples:
  lastword wait fix && git commit -a
  lastword wait api ui docs      Exits with the first code that is not 0";

#[derive(clap::Args)]
pub struct Arguments {
    /// The sessions, as `lastword status` lists them
    #[arg(value_name = "SESSION", required = true)]
    sessions: Vec<String>,
    #[command(flatten)]
    store: Chosen,
}

pub fn main(Arguments { sessions, store }: Arguments) -> Result<ExitCode> {
    let find = |name: &String| Target::find(&store, name).and_then(|it| it.books().and(Ok(it)));
    let targets = sessions.iter().map(find).collect::<Result<Vec<_>>>()?;
    let (mut codes, mut told) = (vec![None; targets.len()], Vec::new());
    let mut pause = Duration::ZERO;
    // All are watched together, so that none whose run has died waits for its turn.
    while codes.contains(&None) {
        thread::sleep(pause);
        for (target, code) in targets.iter().zip(&mut codes).filter(|(_, code)| code.is_none()) {
            let books = target.poll(&mut pause)?;
            let view = books.view(&target.session)?;
            *code = exit_code(target, &books)?;
            if code.is_some() {
                let state = books.standing(view).describe(view);
                writeln!(io::stdout(), "{}: {state}", one_line(&view.session))?;
            }
            for asker in books.team(view).filter(|it| books.standing(it).state == State::Asking) {
                let request =
                    (asker.session.clone(), asker.prompts.first().map(|it| it.id.clone()));
                if !told.contains(&request) {
                    let name = store.words_for(&asker.session);
                    terminal::warn(format_args!(
                        "a request needs an answer; see `lastword show {name}`"
                    ));
                    told.push(request);
                }
            }
        }
    }
    Ok(codes.into_iter().flatten().find(|&code| code != 0).unwrap_or(0).into())
}

/// The run's exit code, once it is over. Work whose run has died is taken up.
pub fn exit_code(target: &Target, books: &Books) -> Result<Option<u8>> {
    let view = books.view(&target.session)?;
    let (standing, leader) = (books.standing(view), books.leader(view));
    // A run that quit leaves its task open, for `resume`.
    if let Some(ending) = Memory::of(leader).and_then(|memory| memory.ending) {
        return Ok(standing.exit_code(view).or(Some(ending.exit_code)));
    }
    if !books.has_host && is_unfinished_run(leader) && control::is_proven_dead(&target.store) {
        target.take_up(books)?;
        return Ok(None);
    }
    if standing.lacks_host {
        let books = Books::settled(&target.store, None)?;
        let view = books.view(&target.session)?;
        let standing = books.standing(view);
        ensure!(
            !standing.lacks_host,
            "session {:?} has work left, and no program runs it; start the one that did, or `lastword resume`",
            view.session
        );
        return Ok(standing.exit_code(view));
    }
    Ok(standing.exit_code(view).filter(|_| !is_finishing(books, view)))
}

/// Returns once nothing of the session runs any more. It starts nothing.
pub fn until_stopped(target: &Target) -> Result<Books> {
    let mut pause = Duration::ZERO;
    loop {
        thread::sleep(pause);
        let books = target.poll(&mut pause)?;
        let view = books.view(&target.session)?;
        if !books.has_host {
            return Ok(Books::settled(&target.store, None)?);
        } else if !books.is_running(view) && !is_finishing(&books, view) {
            return Ok(books);
        }
    }
}

/// Whether its run has the outcome, and is still ending its agents or has yet to store its answer.
fn is_finishing(books: &Books, view: &View) -> bool {
    let is_unrecorded = Memory::of(view).is_some_and(|memory| memory.ending.is_none());
    let is_another_run = books.views.iter().any(standing::has_open_task);
    is_unrecorded && !is_another_run && control::has_host(&books.store)
}
