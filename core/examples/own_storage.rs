//! The rules alone, on a host's own SQLite database. A command's events are stored in the same
//! transaction as the host's own rows.
#![allow(clippy::print_stdout, reason = "an example")]

use std::error::Error;

use lastword_core::command::{AgentStarted, Evidence, Open, Relaunch, Stop, TurnStart};
use lastword_core::history::Explainer;
use lastword_core::{Answer, By, Event, Found, Request, Settings, State, decide, evolve};
use rusqlite::{Connection, Transaction};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Books {
    database: Connection,
    state: State,
    settings: Settings,
}

impl Books {
    /// One process at a time may do this: a second would decide on a state that is out of date.
    fn open(database: Connection) -> Result<Self> {
        database.execute_batch(
            "PRAGMA locking_mode = EXCLUSIVE;
             PRAGMA synchronous = FULL;
             CREATE TABLE IF NOT EXISTS decisions (position INTEGER PRIMARY KEY, events TEXT NOT NULL);
             CREATE TABLE IF NOT EXISTS audit (line TEXT NOT NULL);",
        )?;
        let mut state = State::default();
        replay(&database, |_, event| evolve(&mut state, &event))?;
        Ok(Self { database, state, settings: Settings::default() })
    }

    /// Decides, stores, and only then changes the state. If the commit fails, open the books again:
    /// it may have been stored all the same.
    fn call(
        &mut self,
        request: impl Into<Request>,
        own_rows: impl FnOnce(&Transaction) -> rusqlite::Result<usize>,
    ) -> Result<Answer> {
        let now = std::time::SystemTime::now().into();
        let decision = decide(&self.state, &self.settings, now, &[request.into()])?;
        let transaction = self.database.transaction()?;
        let events = serde_json::to_string(&decision.events)?;
        transaction.execute("INSERT INTO decisions (events) VALUES (?)", [events])?;
        own_rows(&transaction)?;
        transaction.commit()?;
        Ok(decision.apply(&mut self.state)[0])
    }
}

fn replay(database: &Connection, mut take: impl FnMut(u64, Event)) -> Result<()> {
    let mut statement =
        database.prepare("SELECT position, events FROM decisions ORDER BY position")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let (position, events): (i64, String) = (row.get(0)?, row.get(1)?);
        for event in serde_json::from_str::<Vec<Event>>(&events)? {
            take(position.try_into()?, event);
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let open = || Books::open(Connection::open(folder.path().join("host.db"))?);
    let nothing_else = |_: &Transaction| Ok(0);

    let mut books = open()?;
    books.call(Open::new("chat"), nothing_else)?;
    books.call(AgentStarted::new("chat", 1), nothing_else)?;
    books.call(TurnStart::new("chat", 1, "t1"), nothing_else)?;
    let stop = Stop::new("chat", By::Person);
    // If the host's own rows fail, the Stop is not recorded either, and can be made again.
    let bad_row = |own: &Transaction| own.execute("INSERT INTO audit VALUES (NULL)", []);
    assert!(books.call(stop.clone(), bad_row).is_err());
    let answer = books.call(stop, |own| own.execute("INSERT INTO audit VALUES ('Stop')", []))?;
    assert_eq!(answer, Answer::Recorded);
    drop(books); // Or a crash.

    let mut books = open()?;
    books
        .call(Relaunch::new().evidence([Evidence::new("chat", 1, Found::Absent)]), nothing_else)?;
    let chat = books.state.session("chat").ok_or("the session is missing")?;
    let mut explainer = Explainer::new(chat);
    replay(&books.database, |position, event| explainer.take(position, event))?;
    let why = explainer.explain(None, &books.settings.labels)?;
    assert_eq!(why.by, Some(By::Person));
    for statement in &why.end.statements {
        println!("{}", statement.text);
    }
    Ok(())
}
