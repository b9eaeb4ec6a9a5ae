//! `lastword status`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use lastword::supervisor::{self, Remote};
use lastword::{AgentState, Error, Location, Reader, SendState, View};
use lastword_protocol::view_json;
use serde_json::json;

use crate::stores::Chosen;
use crate::terminal::{self, or_dash};
use crate::transport::Transport;
use crate::{control, hosting, run};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    store: Chosen,
    /// Also settle the agents that were run with this --via
    #[arg(long, value_name = "COMMAND")]
    via: Option<Transport>,
    /// Print each session's view as JSON
    #[arg(long)]
    json: bool,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let mut code = ExitCode::SUCCESS;
    let mut sessions = Vec::new();
    for store in arguments.store.all()? {
        match settled_views(&store, arguments.via.as_ref()) {
            Ok(views) => sessions.extend(views.into_iter().map(|view| (store.clone(), view))),
            // A run is only just creating it.
            Err(Error::NoStore { .. }) if !arguments.store.is_named() => {}
            // One bad store does not hide the others.
            Err(error) => {
                terminal::warn(error);
                code = ExitCode::FAILURE;
            }
        }
    }

    let out = &mut io::stdout().lock();
    if arguments.json {
        let with_store = |(store, view): &(Location, View)| {
            let mut json = view_json(view);
            json["store"] = json!(store.to_string());
            json
        };
        writeln!(out, "{}", json!({"sessions": Vec::from_iter(sessions.iter().map(with_store))}))?;
    } else if arguments.store.is_whole_database() && !sessions.is_empty() {
        for together in sessions.chunk_by(|a, b| a.0.to_string() == b.0.to_string()) {
            writeln!(out, "{}", together[0].0)?;
            list(out, &Vec::from_iter(together.iter().map(|(_, view)| view.clone())))?;
            writeln!(out)?;
        }
    } else if !sessions.is_empty() {
        list(out, &Vec::from_iter(sessions.into_iter().map(|(_, view)| view)))?;
    } else if code == ExitCode::SUCCESS {
        writeln!(out, "No sessions yet. Start one with `lastword run`.")?;
    }
    Ok(code)
}

/// The lock is tried only if there may be something to settle, and a live host's store is only read.
pub fn settled_views(store: &Location, via: Option<&Transport>) -> Result<Vec<View>, Error> {
    let views: Vec<_> = Reader::open(store)?.views().collect();
    let mut agents = views.iter().flat_map(|view| view.agent.iter().chain(&view.replaced));
    if agents.any(|agent| agent.state != AgentState::Gone)
        && (store.folder().is_some() || via.is_some() || crashed_here(store))
        && let Some(host) = hosting::take_over(store)?
    {
        supervisor::settle(&host, via.map(|via| via as &dyn Remote), || ())?;
        hosting::socket_folder(store).iter().for_each(|folder| control::forget_crash(folder));
        return Ok(host.views(None).collect());
    }
    Ok(views)
}

/// Taking a database's store deposes its owner, who may only be out of reach for a while.
fn crashed_here(store: &Location) -> bool {
    hosting::socket_folder(store).is_ok_and(|folder| control::has_crashed(&folder))
}

fn list(out: &mut impl Write, views: &[View]) -> io::Result<()> {
    let mut rows = vec![["SESSION", "LABEL", "NOTES"].map(String::from)];
    let shown = views.iter().filter(|view| !run::stands_for_script(view));
    rows.extend(
        shown.map(|view| [view.session.to_string(), or_dash(view.label.as_ref()), notes(view)]),
    );
    terminal::table(out, &rows)?;

    let mut unread = views.iter().flat_map(|view| &view.digest).peekable();
    if unread.peek().is_some() {
        writeln!(out, "\nUnread news of workers:")?;
    }
    unread.try_for_each(|entry| writeln!(out, "{}", terminal::entry(entry)))
}

fn notes(view: &View) -> String {
    let waiting =
        view.sends.iter().filter(|it| matches!(it.state, SendState::Queued | SendState::Pending));
    let latest_send = view.sends.last().map(|send| send.state);
    let notes = [
        view.parent.as_ref().map(|_| "worker".into()),
        view.hold.map(|hold| format!("hold: {hold}")),
        Some(waiting.count()).filter(|&count| count > 0).map(|count| format!("{count} to send")),
        latest_send
            .filter(|state| matches!(state, SendState::Refused | SendState::InDoubt))
            .map(|state| format!("last message: {state}")),
        view.next_try
            .as_ref()
            .map(terminal::next_try)
            .or(view.resumable.then(|| "resumable".into())),
    ];
    notes.into_iter().flatten().collect::<Vec<String>>().join(", ")
}
