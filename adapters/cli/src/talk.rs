//! `lastword send`, `answer` and `resume`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use lastword::agents::Response;
use lastword::command::{Resume as ResumeCommand, SendMessage};
use lastword::view::PromptView;
use lastword::{By, Command, Reason, SendState, TaskOutcome, View};

use crate::books::Books;
use crate::control::{self, Reply};
use crate::exits::each;
use crate::reach::Target;
use crate::runner::{self, Task, Work};
use crate::screen::request;
use crate::standing::{State, has_open_task, was_stopped};
use crate::stores::Chosen;
use crate::terminal::{self, one_line};
use crate::{input, prompts, status};

pub const SEND_EXAMPLES: &str = r#"Examples:
  lastword send fix "Then add a test."            After the current turn
  lastword send fix --now "Not that file."        Into the current turn

If the session is not running, this starts it in the background, as it was last started."#;

pub const ANSWER_EXAMPLES: &str = r#"Examples:
  lastword answer fix y                           Allow it once
  lastword answer fix always                      Allow it, and the like of it from now on
  lastword answer fix n "Use the staging one."    Deny it, and say why
  lastword answer fix 2                           Choose a question's second option"#;

pub const RESUME_EXAMPLES: &str = "\
Examples:
  lastword resume fix       Also after a Stop or a failure
  lastword resume --all     All that a crash, a quit or a usage limit cut short";

#[derive(clap::Args)]
pub struct Send {
    /// The session, as `lastword status` lists it
    session: String,
    /// The message, or - to read it from standard input
    text: String,
    /// Steer the turn that is running, in place of waiting for its end
    #[arg(long)]
    now: bool,
    #[command(flatten)]
    store: Chosen,
}

#[derive(clap::Args)]
pub struct Answer {
    /// The session that asks
    session: String,
    /// To a request: y, always, or n and a reason. To several questions: one quoted answer for each
    #[arg(required = true)]
    words: Vec<String>,
    /// Answer only this request, as `lastword show` names it. The default is the oldest
    #[arg(long, value_name = "ID")]
    request: Option<String>,
    #[command(flatten)]
    store: Chosen,
}

#[derive(clap::Args)]
pub struct Resume {
    /// The sessions, as `lastword status` lists them
    #[arg(value_name = "SESSION", required_unless_present = "all")]
    sessions: Vec<String>,
    /// Every session whose work was cut short, and that nobody stopped
    #[arg(long, conflicts_with = "sessions")]
    all: bool,
    #[command(flatten)]
    store: Chosen,
}

pub fn send(Send { session, text, now, store }: Send) -> Result<()> {
    let target = Target::find(&store, &session)?;
    let said = deliver(&target, &input::message(&text, false)?, now)?;
    if !target.books()?.view(&session)?.prompts.is_empty() {
        terminal::warn(format_args!("it also waits for `lastword answer {}`", target.words()));
    }
    Ok(writeln!(io::stdout(), "{said}")?)
}

fn deliver(target: &Target, text: &str, now: bool) -> Result<String> {
    let mut id = runner::message_id();
    target.persist(|| {
        let books = target.books()?;
        let view = books.view(&target.session)?;
        let said =
            if now || !view.working && view.next_try.is_none() { "Sent." } else { "Queued." };
        // A host can store a message and die before it answers.
        match view.sends.iter().find(|send| send.send == id).map(|send| send.state) {
            Some(SendState::Withdrawn) => id = runner::message_id(),
            Some(_) => return Ok(Some(said.into())),
            None => {}
        }
        // With a hold on its queue and no work, only a direct message would go.
        let is_queued = said == "Queued.";
        let message = SendMessage::new(&view.session, &id, By::Person).text(text).queue(is_queued);
        match control::ask(&target.store, &message.into())? {
            Reply::Answered(_) => return Ok(Some(said.into())),
            Reply::Refused(failure) if failure.refusal() == Some(Reason::Busy) => return Ok(None),
            Reply::Refused(failure) => return Err(failure.into()),
            Reply::NoHost => {}
        }
        let books = target.books()?;
        let is_stored = books.view(&target.session)?.sends.iter().any(|send| send.send == id);
        if is_stored || control::has_host(&target.store) || target.take_up(&books)? {
            return Ok(None);
        }
        require_leader(&books, view)?;
        let task = Task { text: text.into(), ..Task::default() };
        let has_started = runner::detach(&target.plan(&books, Work::Task(task))?)?;
        Ok(has_started
            .then(|| format!("Started. `lastword attach {}` follows it.", target.words())))
    })
}

pub fn answer(Answer { session, words, request, store }: Answer) -> Result<()> {
    let target = Target::find(&store, &session)?;
    let books = target.books()?;
    let view = books.view(&session)?;
    // A worker's report can be a question too, and its answer is a message.
    if books.standing(view).state == State::Over(TaskOutcome::Question) && request.is_none() {
        return Ok(writeln!(io::stdout(), "{}", deliver(&target, &words.join(" "), true)?)?);
    }
    let is_meant = |prompt: &&PromptView| request.as_ref().is_none_or(|id| *prompt.id == **id);
    let Some(prompt) = view.prompts.iter().find(is_meant) else {
        match books.team(view).find(|member| !member.prompts.is_empty()) {
            Some(asker) if asker.session != view.session => {
                bail!(
                    "{session:?} asks nothing, but its worker {:?} does; name that",
                    asker.session
                )
            }
            Some(_) => bail!("that request is no longer open; `lastword show` has the one that is"),
            None => bail!("{session:?} asks nothing; `lastword send` gives it a message"),
        }
    };
    let response = response_to(prompt, &words)?;
    // First, so that the run is not over before it comes.
    prompts::given_reason(&response).map_or(Ok(()), |reason| pass_on(&target, reason))?;
    target.persist(|| {
        match control::answer(&target.store, &view.session, &prompt.id, &response)? {
            Reply::Answered(_) => return Ok(Some(())),
            Reply::Refused(failure) => return Err(failure.into()),
            Reply::NoHost => {}
        }
        let books = target.books()?;
        ensure!(
            target.take_up(&books)? || control::has_host(&target.store),
            "the run that asked has ended; `lastword show {}` says how",
            target.words()
        );
        Ok(None)
    })?;
    let verb = match response {
        Response::Allow => "Allowed",
        Response::AllowAlways => "Allowed from now on",
        Response::Deny(_) => "Denied",
        _ => "Answered",
    };
    Ok(writeln!(io::stdout(), "{verb}: {}", one_line(&request::gist(prompt)))?)
}

/// Sends the reason for a denial, if the agent needs it as a message.
pub fn pass_on(target: &Target, reason: &str) -> Result<()> {
    let message = prompts::reason_as_message(target.books()?.view(&target.session)?, reason);
    message.map_or(Ok(()), |text| deliver(target, &text, true).map(drop))
}

fn response_to(prompt: &PromptView, words: &[String]) -> Result<Response> {
    let line = words.join(" ");
    match prompt.questions.len() {
        0 => prompts::permission(prompt, &line).with_context(|| {
            let always = if prompt.can_allow_always { ", always" } else { "" };
            format!("this is a request for permission; answer y{always}, or n and your reason")
        }),
        1 => Ok(prompts::answers(prompt, &[line])),
        count if count == words.len() => Ok(prompts::answers(prompt, words)),
        count => bail!("the agent asks {count} questions; give one answer to each, in quotes"),
    }
}

pub fn resume(Resume { sessions, all, store }: Resume) -> Result<ExitCode> {
    let is_cut_short = |books: &Books, view: &View| {
        let is_cut = |member: &View| books.standing(member).is_cut_short(member);
        // A worker that has failed is its leader's business, unless the leader never heard of it.
        is_cut(view)
            || !was_stopped(view) && !view.digest.is_empty() && books.team(view).any(is_cut)
    };
    let targets = match all {
        true => status::leaders(&store, is_cut_short)?,
        false => sessions.iter().map(|name| Target::find(&store, name)).collect(),
    };
    if targets.is_empty() {
        writeln!(io::stdout(), "Nothing was cut short.")?;
    }
    Ok(each(targets, |target| {
        let said = carry_on(&target, !all)?;
        Ok(writeln!(io::stdout(), "{}: {said}", one_line(&target.session))?)
    }))
}

/// Only a session that `is_named` is resumed after a Stop.
fn carry_on(target: &Target, is_named: bool) -> Result<&'static str> {
    const CARRIES_ON: &str = "It carries on.";
    let mut has_taken_up = false;
    target.persist(|| {
        let books = target.books()?;
        let view = books.view(&target.session)?;
        let state = books.standing(view).state;
        if !is_named && was_stopped(view) {
            return Ok(Some("It has been stopped."));
        } else if !has_taken_up && target.take_up(&books)? {
            has_taken_up = true;
            return Ok(None);
        }
        match state {
            // Its run is about to end.
            _ if state.is_running() && has_open_task(view) && was_stopped(view) => return Ok(None),
            State::Asking => return Ok(Some("It waits for an answer.")),
            State::Working | State::Paused if has_taken_up => return Ok(Some(CARRIES_ON)),
            State::Working => return Ok(Some("It is at work already.")),
            State::Paused if !is_named => return Ok(Some(CARRIES_ON)),
            State::Paused => {
                return ask(target, ResumeCommand::new(&view.session).into(), CARRIES_ON);
            }
            _ if !has_more_to_do(&books, view, state) => return Ok(Some("Nothing was cut short.")),
            _ => {}
        }
        if !control::has_host(&target.store) {
            require_leader(&books, view)?;
            let has_started = runner::detach(&target.plan(&books, Work::Resume { is_named })?)?;
            return Ok(has_started.then_some(CARRIES_ON));
        }
        // The host is `serve`, an application, or the run of this worker's team.
        let notice = runner::carry_on_notice(view);
        let message = SendMessage::new(&view.session, runner::message_id(), By::Person);
        ask(target, message.text(&*notice).into(), CARRIES_ON)
    })
}

fn has_more_to_do(books: &Books, view: &View, state: State) -> bool {
    let is_finished =
        matches!(state, State::New | State::Over(TaskOutcome::Completed | TaskOutcome::Done));
    !is_finished
        || view.sends.iter().any(|send| runner::is_undelivered(&send))
        || !view.digest.is_empty() && books.team(view).nth(1).is_some()
}

/// None if the host has gone, or is ending.
fn ask<T>(target: &Target, command: Command, done: T) -> Result<Option<T>> {
    match control::ask(&target.store, &command)? {
        Reply::Answered(_) => Ok(Some(done)),
        Reply::Refused(failure) if failure.refusal() != Some(Reason::Busy) => Err(failure.into()),
        _ => Ok(None),
    }
}

fn require_leader(books: &Books, view: &View) -> Result<()> {
    let leader = &books.leader(view).session;
    ensure!(
        *leader == view.session,
        "{:?} is a worker of team {leader:?}, which is not running; tell its leader, as in \
         `lastword send {leader} \"…\"`",
        view.session
    );
    Ok(())
}
