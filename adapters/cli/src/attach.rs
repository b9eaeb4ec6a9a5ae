//! `lastword attach`.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::{Receiver, at, never, select};
use lastword::agents::Response;
use lastword::supervisor::Event;
use lastword::{SessionId, WaitId};

use crate::books::Books;
use crate::control::{self, Reply};
use crate::keyboard::Keyboard;
use crate::prompts::{Desk, Prompts, Unattended};
use crate::reach::Target;
use crate::screen::{self, Format, Screen};
use crate::standing::{self, State};
use crate::stores::Chosen;
use crate::terminal::{self, plain};
use crate::{stop, talk, threads, wait};

pub const EXAMPLES: &str = "\
Examples:
  lastword attach fix             Ctrl-C leaves, and the run goes on
  lastword attach fix --events    One JSON object a line";

/// How long the events that are on their way are waited for, once the run is over.
const LAST_EVENTS: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Arguments {
    /// The session, as `lastword status` lists it
    session: String,
    #[command(flatten)]
    store: Chosen,
    #[command(flatten)]
    output: screen::Options,
}

struct Remote<'a>(&'a Target, &'a Chosen);

pub fn main(Arguments { session, store, output }: Arguments) -> Result<ExitCode> {
    let target = Target::find(&store, &session)?;
    let (books, desk) = (target.books()?, Remote(&target, &store));
    let mut screen = Screen::new(&target.session, output, Format::Text);
    let mut prompts = Prompts::new(&desk, &target.session, Keyboard::find(false), Unattended::Wait);
    screen.skip_news_of(books.view(&session)?);
    let view = books.view(&session)?;
    if books.is_running(view) && io::stderr().is_terminal() {
        let state = books.standing(view).describe(view);
        terminal::warn(format_args!("{state}. This shows what happens from now on; Ctrl-C leaves"));
    }
    let is_ours = |event: &Event| {
        event
            .session
            .strip_prefix(&*session)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };

    let (mut events, mut pause, mut next_look) = (None, Duration::ZERO, Instant::now());
    let (books, code) = loop {
        if next_look <= Instant::now() {
            // First, so that no request falls between the books and the events.
            events = events.map_or_else(|| follow(&target), |events| Ok(Some(events)))?;
            let books = target.poll(&mut pause)?;
            if let Some(code) = wait::exit_code(&target, &books)? {
                break (books, code);
            }
            for member in books.team(books.view(&session)?) {
                screen.show_view(member)?;
                if events.is_some() && books.standing(member).state == State::Asking {
                    let mut open = member.prompts.iter().cloned();
                    open.try_for_each(|it| prompts.open(member.session.clone(), it, &mut screen))?;
                }
            }
            next_look = Instant::now() + pause;
        }
        select! {
            recv(events.clone().unwrap_or_else(never)) -> event => match event {
                Ok(event) if is_ours(&event) => {
                    screen.show_event(&event)?;
                    prompts.follow(event, &mut screen)?;
                }
                Ok(_) => {}
                Err(_) => events = None,
            },
            recv(prompts.keys()) -> key => prompts.typed(key.ok()),
            recv(at(next_look)) -> _ => {}
        }
    };
    let last = std::iter::from_fn(|| events.as_ref()?.recv_timeout(LAST_EVENTS).ok());
    let deadline = Instant::now() + LAST_EVENTS * 10;
    for event in last.take_while(|_| Instant::now() < deadline).filter(is_ours) {
        screen.show_event(&event)?;
    }
    screen.hold(false)?;
    screen.end_line()?;
    if !screen.prints_events {
        print_end(&books, &session, screen.has_shown_text)?;
    }
    Ok(code.into())
}

fn follow(target: &Target) -> Result<Option<Receiver<Event>>> {
    let Some(mut events) = control::events(&target.store)? else { return Ok(None) };
    let (tell, told) = crossbeam_channel::bounded(0);
    threads::spawn(move || events.try_for_each(|event| tell.send(event).ok()))?;
    Ok(Some(told))
}

fn print_end(books: &Books, session: &str, has_shown_text: bool) -> Result<()> {
    let (view, out) = (books.view(session)?, &mut io::stdout().lock());
    let standing = books.standing(view);
    let report = standing.report.as_ref().map(|report| report.text.to_string());
    if let Some(words) = report.or(standing::answer(view).filter(|_| !has_shown_text)) {
        writeln!(out, "{}", plain(&words))?;
    }
    standing::detail(view).iter().try_for_each(|detail| writeln!(out, "{}", plain(detail)))?;
    writeln!(out, "{}", standing.describe(view))?;
    for worker in books.team(view).skip(1) {
        let state = books.standing(worker).describe(worker);
        writeln!(out, "{}: {state}", terminal::one_line(&worker.session))?;
    }
    Ok(())
}

impl Desk for Remote<'_> {
    fn respond(&self, session: &SessionId, prompt: WaitId, response: Response) {
        match control::answer(&self.0.store, session, &prompt, &response) {
            Ok(Reply::Answered(_)) => {}
            Ok(Reply::Refused(failure)) => terminal::warn(failure),
            Ok(Reply::NoHost) => terminal::warn("the run has gone; answer with `lastword answer`"),
            Err(error) => terminal::warn(error),
        }
    }

    fn pass_on(&self, session: &SessionId, reason: &str) {
        let asker = Target::in_store(self.1, self.0.store.clone(), session);
        talk::pass_on(&asker, reason).err().into_iter().for_each(terminal::warn);
    }

    fn stop(&self, session: &SessionId) {
        let asker = Target::in_store(self.1, self.0.store.clone(), session);
        stop::stop(&asker, false, None).err().into_iter().for_each(terminal::warn);
    }
}
