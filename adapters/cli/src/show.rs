//! `lastword show`.

use std::io::{self, Write};

use anyhow::Result;
use lastword::{Timestamp, View};
use serde_json::json;

use crate::amounts::date;
use crate::books::Books;
use crate::colours::STRONG;
use crate::memory::Memory;
use crate::past::{self, Denial};
use crate::reach::Target;
use crate::screen::request;
use crate::standing::{self, Standing, State};
use crate::status;
use crate::stores::Chosen;
use crate::terminal::{self, one_line, plain};

pub const EXAMPLES: &str = "Examples:\n  lastword show fix\n  lastword show port/tests --json";

#[derive(clap::Args)]
pub struct Arguments {
    /// The session, as `lastword status` lists it
    session: String,
    #[command(flatten)]
    store: Chosen,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn main(Arguments { session, store, json }: Arguments) -> Result<()> {
    let target = Target::find(&store, &session)?;
    // Read first, so that a wrong name settles nothing.
    target.books()?;
    let books = Books::settled(&target.store, None)?;
    let view = books.view(&session)?;
    let team = books.team(view).map(|member| member.session.clone()).collect();
    let denials = past::denials(|query| books.reader.history(query), team, work_began(view))?;
    let standing = books.standing(view);
    if !json {
        return Ok(write(&mut anstream::stdout().lock(), (&store, &books), view, &denials)?);
    }
    let ending = Memory::of(view).and_then(|memory| memory.ending);
    let usage = ending.as_ref().map(|ending| ending.usage).unwrap_or_default();
    let mut shown = status::as_json((&books, view));
    for (name, value) in [
        ("exit_code", json!(standing.exit_code(view))),
        ("report", json!(standing.report)),
        ("answer", json!(standing::answer(view))),
        ("structured_output", json!(ending.and_then(|ending| ending.structured_output))),
        (
            "usage",
            json!({"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}),
        ),
        ("cost_usd", json!(usage.cost_usd)),
        ("denials", json!(denials)),
    ] {
        shown[name] = value;
    }
    Ok(writeln!(io::stdout(), "{}", terminal::json(shown))?)
}

/// The start of its latest task, or else of its latest turn.
fn work_began(view: &View) -> Timestamp {
    let has_task = |turn: &&lastword::view::TurnView| {
        view.task.as_ref().is_some_and(|task| turn.sends.contains(&task.send))
    };
    let is_forgotten = view.task.is_some() && view.turns.len() >= lastword::limits::TURN_WINDOW;
    let turn = view.turns.iter().find(has_task);
    let turn = turn.or(view.turns.iter().rfind(|turn| !turn.wrap_up).filter(|_| !is_forgotten));
    turn.map(|turn| turn.started_at).unwrap_or_default()
}

fn write(
    out: &mut impl Write,
    (chosen, books): (&Chosen, &Books),
    view: &View,
    denials: &[Denial],
) -> io::Result<()> {
    let standing = books.standing(view);
    writeln!(out, "{STRONG}{}: {}{STRONG:#}", one_line(&view.session), standing.describe(view))?;
    let rows = facts(books, view, &standing).into_iter();
    let rows = rows.filter_map(|(name, value)| Some([format!("  {name}"), value?]));
    terminal::table(out, &Vec::from_iter(rows))?;

    let mut section = |title: &str, body: &str| {
        writeln!(out, "\n{STRONG}{}{STRONG:#}", one_line(title))?;
        plain(body).lines().try_for_each(|line| writeln!(out, "  {line}"))
    };
    for asker in books.team(view).filter(|it| books.standing(it).state == State::Asking) {
        for prompt in &asker.prompts {
            let name = chosen.words_for(&asker.session);
            let how = match prompt.questions.is_empty() {
                true => format!(
                    "To allow it: lastword answer {name} y\nTo deny it:  lastword answer {name} n REASON"
                ),
                false => format!("To answer: lastword answer {name} WORDS"),
            };
            let how = format!("\n{how}\nIts id, for --request: {}", prompt.id);
            section(
                &format!("{} asks", asker.session),
                &format!("{}{how}", request::whole(prompt)),
            )?;
        }
    }
    if let Some(report) = &standing.report {
        section(&format!("Report ({})", report.state), &report.text)?;
    }
    if standing.state != State::Working {
        standing::detail(view).iter().try_for_each(|detail| section("What went wrong", detail))?;
        standing::answer(view).iter().try_for_each(|answer| section("Answer", answer))?;
    }
    let workers = Vec::from_iter(books.team(view).skip(1).map(|worker| {
        format!("{}: {}", one_line(&worker.session), books.standing(worker).describe(worker))
    }));
    let denied = Vec::from_iter(denials.iter().map(|Denial { session, tool, input, reason }| {
        let who = if *session == view.session { String::new() } else { format!("{session}: ") };
        let why = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        one_line(&format!("{who}{}{why}", request::action(tool, input)))
    }));
    let lists = [("Workers", workers), ("Denied", denied)];
    let mut lists = lists.into_iter().filter(|(_, lines)| !lines.is_empty());
    lists.try_for_each(|(title, lines)| section(title, &lines.join("\n")))
}

fn facts(books: &Books, view: &View, standing: &Standing) -> [(&'static str, Option<String>); 9] {
    let memory = Memory::of(view);
    let setup = memory.as_ref().map(|memory| &memory.setup);
    let usage = memory.as_ref().and_then(|memory| Some(memory.ending.as_ref()?.usage.to_string()));
    let active = standing::last_active(view);
    [
        ("Agent", status::agent_of(view)),
        ("Model", setup.and_then(|setup| setup.agent.model.clone())),
        ("Folder", status::folder_of(books, view)),
        ("Via", setup.and_then(|setup| Some(setup.via.as_ref()?.command.clone()))),
        ("Last active", Some(format!("{} ago, at {}", terminal::age(active), date(active)))),
        ("Limit resets", view.resets_at.map(date)),
        ("Exit code", standing.exit_code(view).map(|code| code.to_string())),
        ("Usage", usage.filter(|usage| !usage.is_empty())),
        ("Conversation", view.conversation.as_ref().map(|it| it.id.to_string())),
    ]
}
