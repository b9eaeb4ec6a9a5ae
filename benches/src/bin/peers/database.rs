//! lastword in PostgreSQL, beside a transaction for each row on the same server.

use anyhow::{Context, Result};
use lastword_benches::scratch_store;
use parking_lot::Mutex;
use postgres::{Client, NoTls, Statement};

use crate::ours::Lastword;
use crate::race::{Load, Plan, Standing, Store, enter, race};
use crate::records::{Records, Row};

pub fn race_in(url: &str, plan: &Plan, records: &Records, load: Load) -> Result<Vec<Standing>> {
    let ours = enter("lastword", Lastword::at(scratch_store(url)?, plan.warm)?, load, plan);
    let peer = enter("postgres-per-row", PerRow::open(url, records, load.submitters)?, load, plan);
    race(plan, vec![ours, peer])
}

/// At its fastest: each submitter has a connection and a prepared statement, so the server can
/// group their commits, and the table has no index.
struct PerRow<'r> {
    records: &'r Records,
    connections: Vec<Mutex<(Client, Statement)>>,
}

impl<'r> PerRow<'r> {
    fn open(url: &str, records: &'r Records, submitters: u64) -> Result<Self> {
        Client::connect(url, NoTls)?.batch_execute(
            "CREATE TABLE IF NOT EXISTS lastword_benchmark (session bigint, place bigint, record bytea)",
        )?;
        let connect = |_| {
            let mut client = Client::connect(url, NoTls)?;
            client.batch_execute("SET synchronous_commit = on")?;
            let insert = client.prepare("INSERT INTO lastword_benchmark VALUES ($1, $2, $3)")?;
            Ok(Mutex::new((client, insert)))
        };
        Ok(Self { records, connections: (0..submitters).map(connect).collect::<Result<_>>()? })
    }
}

impl<'r> Store for PerRow<'r> {
    type Item = Row<'r>;
    type Ticket = ();

    fn prepare(&self, chat: u64, step: u64) -> Result<Row<'r>> {
        Ok(self.records.row(chat, step))
    }

    fn submit(&self, Row { chat, step, bytes }: Row) -> Result<()> {
        // The chats are dealt to the submitters in the same way.
        let own = self.connections.get(chat as usize % self.connections.len());
        let (client, insert) = &mut *own.context("no connection")?.lock();
        Ok(client.execute(insert, &[&(chat as i64), &(step as i64), &bytes]).map(drop)?)
    }
}
