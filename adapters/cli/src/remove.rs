//! `lastword rm` and `prune`.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use lastword::command::{Close, Forget};
use lastword::{Request, Timestamp, View};

use crate::amounts::duration;
use crate::books::{Books, has_agent};
use crate::exits::each;
use crate::reach::{self, Target};
use crate::standing::last_active;
use crate::stores::Chosen;
use crate::terminal::one_line;
use crate::{hosting, runner, status};

pub const PRUNE_EXAMPLES: &str =
    "Examples:\n  lastword prune --older 7d\n  lastword prune --older 12h --dry-run";

#[derive(clap::Args)]
pub struct Remove {
    /// The sessions, as `lastword status` lists them. A team's workers go with their leader
    #[arg(value_name = "SESSION", required = true)]
    sessions: Vec<String>,
    #[command(flatten)]
    store: Chosen,
}

#[derive(clap::Args)]
pub struct Prune {
    /// Those that have not been at work for this long, such as 7d
    #[arg(long, value_name = "TIME", value_parser = duration)]
    older: Duration,
    /// Only list them
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    store: Chosen,
}

pub fn rm(Remove { sessions, store }: Remove) -> ExitCode {
    each(sessions.iter().map(|name| Target::find(&store, name)), |target| remove(&target, &store))
}

pub fn prune(Prune { older, dry_run, store }: Prune) -> Result<ExitCode> {
    let cutoff = Timestamp::from(SystemTime::now().checked_sub(older).unwrap_or(UNIX_EPOCH));
    // One that cannot be settled is reported below, or passed by.
    store.all()?.iter().for_each(|store| drop(Books::settled(store, None)));
    let targets = status::leaders(&store, |books, view| {
        let has_unsent = view.sends.iter().any(|send| runner::is_undelivered(&send));
        let is_over = !books.is_running(view) && !has_unsent && !books.team(view).any(has_agent);
        is_over && books.team(view).all(|member| last_active(member) <= cutoff)
    })?;
    if targets.is_empty() {
        writeln!(io::stdout(), "No session is that old.")?;
    }
    Ok(each(targets, |target| match dry_run {
        true => Ok(writeln!(io::stdout(), "Would remove {}.", one_line(&target.session))?),
        false => remove(&target, &store),
    }))
}

fn remove(target: &Target, chosen: &Chosen) -> Result<()> {
    let name = &target.session;
    reach::require_person(&target.books()?)?;
    let settled = Books::settled(&target.store, None)?;
    require_at_rest(target, &settled)?;
    let host = hosting::take_over_soon(&target.store)?.with_context(|| {
        format!("a program has the store of {name:?} open; remove it once that has ended")
    })?;
    // Again, now that no run can start.
    let books = Books::read(&target.store)?;
    require_at_rest(target, &books)?;

    let view = books.view(name)?;
    let script = view.parent.iter().flat_map(|parent| books.view(parent));
    let script =
        script.filter(|script| *script.session == format!("{name}{}", lastword::SCRIPT_SUFFIX));
    let doomed = Vec::from_iter(script.chain(books.team(view)));
    match target.store.folder().filter(|_| !chosen.is_named() && doomed.len() == books.views.len())
    {
        Some(folder) => delete(folder, host)?,
        None => {
            // Workers go before their orchestrators.
            let forget =
                |it: &&View| [Close::new(&it.session).into(), Forget::new(&it.session).into()];
            host.submit_all(Vec::<Request>::from_iter(doomed.iter().rev().flat_map(forget)))
                .wait()?;
        }
    }
    Ok(writeln!(io::stdout(), "Removed {}.", one_line(name))?)
}

fn require_at_rest(target: &Target, books: &Books) -> Result<()> {
    let (view, words) = (books.view(&target.session)?, target.words());
    ensure!(
        !books.is_running(view),
        "session {:?} has work that is not over; end it with `lastword stop {words} --wait`",
        view.session
    );
    if let Some(member) = books.team(view).find(|it| !books.has_host && has_agent(it)) {
        bail!(
            "an agent of {:?} may still be running; end it with `lastword stop {words} --close`",
            member.session
        );
    }
    Ok(())
}

/// It is first moved away in one step, so that a run of that name meets no half of a store.
fn delete(folder: &Path, lock: lastword::Host) -> Result<()> {
    let problem = || format!("cannot remove {folder:?}");
    let bin = tempfile::Builder::new().prefix(".removed").tempdir_in(folder.join(".."));
    let bin = bin.with_context(problem)?.keep().canonicalize().with_context(problem)?;
    // Windows moves no folder in which a file is open, which then keeps a run safe in the lock's place.
    let lock = cfg!(unix).then_some(lock);
    let moved = crate::system::move_folder(folder, &bin.join("store"));
    moved.inspect_err(|_| drop(std::fs::remove_dir(&bin))).with_context(problem)?;
    drop(lock);
    std::fs::remove_dir_all(&bin).with_context(|| format!("cannot remove {bin:?}"))
}
