//! `lastword status`.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::ptr;

use anyhow::Result;
use lastword::{Error, Timestamp, View};
use lastword_protocol::view_json;
use serde_json::json;

use crate::amounts::moment;
use crate::books::Books;
use crate::memory::Memory;
use crate::reach::Target;
use crate::standing::last_active;
use crate::stores::Chosen;
use crate::terminal::{self, or_dash};
use crate::transport::Transport;

pub const EXAMPLES: &str = "\
Examples:
  lastword status
  lastword status --needs-me
  lastword status --here --since 1d
  lastword status --data postgres://app@db/books --json";

const LONGEST_FOLDER: usize = 24;
const LONGEST_LAST_WORD: usize = 80;
/// However narrow the terminal is.
const SHORTEST_LAST_WORD: usize = 16;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only sessions whose work is not over
    #[arg(long)]
    running: bool,
    /// Only those that ask something, are blocked, or wait to be resumed
    #[arg(long)]
    needs_me: bool,
    /// Only those that work in this folder
    #[arg(long)]
    here: bool,
    /// Only those that have been at work since then, such as 2h or 2030-01-31
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<Timestamp>,
    #[command(flatten)]
    store: Chosen,
    /// Also look for agents on the machine that this command reaches, and end those whose run has died
    #[arg(long, value_name = "COMMAND")]
    via: Option<Transport>,
    /// Print each session's view as JSON
    #[arg(long)]
    json: bool,
}

type Row<'b> = (&'b Books, &'b View);

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let (mut code, mut stores) = (ExitCode::SUCCESS, Vec::new());
    for store in arguments.store.all()? {
        match Books::settled(&store, arguments.via.as_ref()) {
            Ok(books) => stores.push(books),
            // A run is only just creating it.
            Err(Error::NoStore { .. }) if !arguments.store.is_named() => {}
            // One bad store does not hide the others.
            Err(error) => {
                terminal::warn(error);
                code = ExitCode::FAILURE;
            }
        }
    }
    let here = arguments.here.then(std::env::current_dir).transpose()?;
    let is_wanted = |row: &Row| arguments.admits(*row, here.as_deref());
    let out = &mut io::stdout().lock();
    if arguments.json {
        let rows =
            stores.iter().flat_map(|books| books.views.iter().map(move |view| (books, view)));
        write_json(&mut BufWriter::new(out), rows.filter(is_wanted))?;
        return Ok(code);
    }

    let rows = stores.iter().flat_map(|books| books.sessions().map(move |view| (books, view)));
    let mut rows = Vec::from_iter(rows.filter(is_wanted));
    if rows.is_empty() && code == ExitCode::SUCCESS {
        match stores.iter().all(|books| books.views.is_empty()) {
            true => writeln!(out, "No sessions yet. Start one with `lastword run`.")?,
            false => writeln!(out, "No session matches.")?,
        }
    }
    let by_store = arguments.store.is_whole_database();
    for together in rows.chunk_by_mut(|a, b| !by_store || ptr::eq(a.0, b.0)) {
        if by_store {
            writeln!(out, "{}", together[0].0.store)?;
        }
        list(out, together)?;
        if by_store {
            writeln!(out)?;
        }
    }
    Ok(code)
}

/// The sessions at the top of their teams that pass the test. A store that cannot be read is an error.
pub fn leaders(
    chosen: &Chosen,
    test: impl Fn(&Books, &View) -> bool,
) -> Result<Vec<Result<Target>>> {
    let mut found = Vec::new();
    for store in chosen.all()? {
        match Books::read(&store) {
            Ok(books) => {
                let own = books.sessions().filter(|it| it.team_agent.is_none() && test(&books, it));
                found
                    .extend(own.map(|it| Ok(Target::in_store(chosen, store.clone(), &it.session))));
            }
            Err(Error::NoStore { .. }) if !chosen.is_named() => {}
            Err(error) => found.push(Err(error.into())),
        }
    }
    Ok(found)
}

impl Arguments {
    fn admits(&self, (books, view): Row, here: Option<&Path>) -> bool {
        let is_in = |folder: &Path| match Memory::of(books.leader(view)) {
            Some(memory) => memory.setup.belongs_to(folder),
            None => folder_of(books, view).is_some_and(|own| Path::new(&own) == folder),
        };
        let standing = books.standing(view);
        let is_running = standing.state.is_running();
        (!self.running || is_running)
            && (!self.needs_me || books.needs_person(view))
            && self.since.is_none_or(|since| is_running || last_active(view) >= since)
            && here.is_none_or(is_in)
    }
}

/// A session at a time, since all of them as one value take many times their memory.
fn write_json<'b>(out: &mut impl Write, rows: impl Iterator<Item = Row<'b>>) -> io::Result<()> {
    write!(out, r#"{{"sessions":["#)?;
    for (place, row) in rows.enumerate() {
        write!(out, "{}{}", if place == 0 { "" } else { "," }, terminal::json(as_json(row)))?;
    }
    writeln!(out, "]}}").and_then(|()| out.flush())
}

pub fn as_json((books, view): Row) -> serde_json::Value {
    let (mut json, standing) = (view_json(view), books.standing(view));
    json["store"] = json!(books.store.to_string());
    json["state"] = json!(standing.state);
    json["last_word"] = json!(standing.last_word(view));
    json["needs_me"] = json!(books.needs_person(view));
    json
}

/// Latest first, with each team's workers under their leader.
fn list(out: &mut impl Write, rows: &mut [Row]) -> io::Result<()> {
    // Once for each team, and not for each of its workers. Two stores can have sessions of one name.
    let mut teams = HashMap::new();
    let mut team_of = |&(books, view): &Row| {
        let leader = books.leader(view);
        let look = || (books.team(leader).map(last_active).max(), books.is_running(leader));
        *teams.entry(ptr::from_ref(leader)).or_insert_with(look)
    };
    rows.sort_by_cached_key(|row| (Reverse(team_of(row).0), row.0.leader(row.1).session.clone()));
    let mut table =
        vec![["SESSION", "STATE", "AGE", "AGENT", "FOLDER", "LAST WORD"].map(String::from)];
    table.extend(rows.iter().map(|(books, view)| {
        let standing = books.standing(view);
        [
            view.session.to_string(),
            standing.describe(view),
            terminal::age(last_active(view)),
            or_dash(agent_of(view)),
            or_dash(folder_of(books, view).map(|folder| short_path(&folder))),
            or_dash(standing.last_word(view)),
        ]
    }));
    let columns = terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    let columns = columns.filter(|&columns: &usize| columns > 0 && io::stdout().is_terminal());
    // On a narrow terminal the folder gives way, and then the agent.
    for column in [4, 3] {
        let needed = terminal::start_of_last_column(&table) + SHORTEST_LAST_WORD;
        if columns.is_some_and(|all| all <= needed) {
            table.iter_mut().for_each(|row| row[column].clear());
        }
    }
    let room = columns.map(|all| all.saturating_sub(terminal::start_of_last_column(&table) + 1));
    let room = room.unwrap_or(LONGEST_LAST_WORD).max(SHORTEST_LAST_WORD);
    table.iter_mut().for_each(|[.., last_word]| *last_word = terminal::start_of(last_word, room));
    terminal::table(out, &table)?;

    if rows.iter().any(|(books, it)| it.team_agent.is_none() && books.standing(it).is_cut_short(it))
    {
        writeln!(out, "\n`lastword resume NAME` carries on work that was cut short.")?;
    }

    // A live leader is about to hear its news.
    let (mut unread, mut digests) = (Vec::new(), HashMap::new());
    for (books, view) in rows.iter().filter(|row| !team_of(row).1) {
        let Some(parent) = view.parent.as_ref().and_then(|it| books.view(it).ok()) else {
            continue;
        };
        let by_worker = digests.entry(ptr::from_ref(parent)).or_insert_with(|| {
            let mut by_worker = HashMap::<_, Vec<_>>::new();
            parent.digest.iter().for_each(|it| by_worker.entry(&it.worker).or_default().push(it));
            by_worker
        });
        unread.extend(by_worker.remove(&view.session).into_iter().flatten());
    }
    if !unread.is_empty() {
        writeln!(out, "\nUnread news of workers:")?;
    }
    unread.into_iter().try_for_each(|entry| writeln!(out, "{}", terminal::entry(entry)))
}

pub fn agent_of(view: &View) -> Option<String> {
    let remembered = Memory::of(view).map(|memory| memory.setup.agent.kind.to_string());
    let name = remembered.or(view.team_agent.as_deref().map(String::from)).filter(|it| it != "acp");
    name.or_else(|| match &view.agent_config {
        Some(config) if *config.protocol == *"acp" => {
            Some(Path::new(&*config.program).file_name()?.to_string_lossy().into())
        }
        Some(config) => Some(config.protocol.to_string()),
        None => Some(view.conversation.as_ref()?.protocol.to_string()),
    })
}

pub fn folder_of(books: &Books, view: &View) -> Option<String> {
    let remembered = Memory::of(books.leader(view)).map(|memory| memory.setup.folder);
    remembered.map(|folder| folder.as_path().display().to_string()).or_else(|| {
        let configured = view.agent_config.as_ref().and_then(|config| config.folder.as_deref());
        configured.or_else(|| view.conversation.as_ref()?.folder.as_deref()).map(String::from)
    })
}

fn short_path(folder: &str) -> String {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    let below_home = home.and_then(|home| Path::new(folder).strip_prefix(home).ok());
    let path =
        below_home.map_or(folder.into(), |rest| Path::new("~").join(rest).display().to_string());
    let path = path
        .strip_suffix(std::path::MAIN_SEPARATOR)
        .filter(|rest| !rest.is_empty())
        .unwrap_or(&path);
    match path.chars().count().checked_sub(LONGEST_FOLDER + 1) {
        Some(excess) => ['…'].into_iter().chain(path.chars().skip(excess + 2)).collect(),
        None => path.into(),
    }
}
