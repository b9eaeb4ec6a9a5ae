//! Creates the tables, and checks that this release can use them and the server.

use crate::connection::{Connection, column};
use crate::fault::Fault;
use crate::settings::TRUSTS_FSYNC_OFF;

const VERSION: i32 = 1;
/// The advisory lock under which the tables are made: "lastword" in ASCII.
const CREATING: i64 = 0x6c61_7374_776f_7264;

/// Whether the tables exist. Those of a newer release are an error.
pub(crate) fn exists(connection: &mut Connection) -> Result<bool, Fault> {
    let sql = "SELECT to_regclass('lastword.version') IS NOT NULL";
    if !column::<bool>(&connection.one(sql, ())?, 0)? {
        return Ok(false);
    }
    let sql = "SELECT number FROM lastword.version ORDER BY number <> $1, number LIMIT 1";
    match column(&connection.one(sql, (VERSION,))?, 0)? {
        VERSION => Ok(true),
        newer => Err(Fault::permanent(format!(
            "its tables have version {newer}, and this lastword knows {VERSION}; upgrade it"
        ))),
    }
}

/// Makes a connection fit to write, and the tables if they are missing.
pub(crate) fn prepare_to_write(connection: &mut Connection) -> Result<(), Fault> {
    make_commits_durable(connection)?;
    if !exists(connection)? {
        create(connection)?;
    }
    let unlogged = "SELECT count(*) FROM pg_class
        WHERE relnamespace = 'lastword'::regnamespace AND relkind = 'r' AND relpersistence <> 'p'";
    match column(&connection.one(unlogged, ())?, 0)? {
        0_i64 => Ok(()),
        _ => Err(Fault::permanent(
            "a table of the schema `lastword` is unlogged, so a crash would empty it; \
             use ALTER TABLE … SET LOGGED",
        )),
    }
}

/// Every append checks both settings again, since a reload or a pooler can change them.
pub(crate) fn make_commits_durable(connection: &mut Connection) -> Result<(), Fault> {
    let sql = "SELECT current_setting('fsync') = 'on', set_config('synchronous_commit',
        CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END,
        false)";
    match column(&connection.one(sql, ())?, 0)? {
        false if !connection.trusts_fsync_off => Err(Fault::permanent(format!(
            "the server has `fsync` off, so it can lose commits; turn it on, or if this service \
             makes commits durable by other means, add `{TRUSTS_FSYNC_OFF}=on` to the connection string"
        ))),
        _ => Ok(()),
    }
}

fn create(connection: &mut Connection) -> Result<(), Fault> {
    connection.query("SELECT pg_advisory_lock($1)", (CREATING,))?;
    if !exists(connection)? {
        // An administrator may have made the schema, for a role that cannot.
        if column(&connection.one("SELECT to_regnamespace('lastword') IS NULL", ())?, 0)? {
            connection.script("CREATE SCHEMA lastword")?;
        }
        connection.script(include_str!("schema.sql"))?;
    }
    connection.query("SELECT pg_advisory_unlock($1)", (CREATING,)).map(drop)
}
