//! Servers that must be refused, TLS, and passwords.

use serde_json::json;

use super::server::Server;
use crate::serve::{lines, open, request};
use crate::support::{Running, wait_for};

fn owner(server: &Server, more: &[&str]) -> Running {
    let mut owner = server.begin("serve", more);
    owner.write(lines([open("first")]));
    owner.says("ok");
    owner
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_does_not_sync_is_refused_even_if_it_stops_doing_so_later() {
    let server = Server::start("");
    let mut owner = owner(&server, &[]);
    server.reload("fsync", "off");
    owner.write(lines([open("second")]));
    assert_eq!(owner.finish().says("`fsync` off").out.matches(r#""answer""#).count(), 1);
    server.call("serve", &[]).exits(1).warns("`fsync` off");
    assert!(!server.call("log", &[]).exits(0).out.contains("second"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_service_that_reports_no_sync_is_used_only_on_the_users_word() {
    let server = Server::start("fsync = off");
    server.call("serve", &[]).exits(1).warns("`lastword_trust_fsync_off=on`");
    let url = format!("{}&lastword_trust_fsync_off=on", server.url());
    let mut serve = server.user.start(&["serve", "--store=s", "--data", &url]);
    serve.write(lines([open("chat")]));
    serve.finish().exits(0).says("ok");
    server.user.call(&["copy", "--data", &url, "--store=s", "--to", &url, "--to-store=t"]).exits(0);
    server.user.call(&["log", "--data", &url, "--store=t"]).exits(0).says("chat");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_full_disk_is_waited_out_or_named_and_loses_nothing() {
    let server = Server::start("");
    let mut patient = owner(&server, &["--lease=1h"]);
    // Only root could give the server a small disk, so a trigger raises the server's own error.
    server.sql(
        "CREATE SEQUENCE refusals;
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            PERFORM nextval('refusals'); RAISE disk_full USING MESSAGE = 'could not extend file';
        END $$;
        CREATE TRIGGER no_room BEFORE INSERT ON lastword.batches EXECUTE FUNCTION refuse()",
    );
    patient.write(lines([open("waited")]));
    server.wait_until("last_value > 2 FROM refusals");
    server.call("serve", &[]).exits(1).warns(&format!("process {}", patient.pid()));
    server.sql("ALTER TABLE lastword.batches DISABLE TRIGGER no_room");
    assert!(!patient.finish().exits(0).out.contains("error"));

    server.sql("ALTER TABLE lastword.batches ENABLE TRIGGER no_room");
    let mut hasty = server.begin("serve", &["--patience=100ms"]);
    hasty.write(lines([open("second")]));
    let ended = hasty.finish().says("the server's disk is full").says("make room");
    assert!(!ended.out.contains("outcome_unknown"), "{ended:?}");
    let log = server.call("log", &[]).exits(0).out;
    assert_eq!((log.matches("waited").count(), log.matches("second").count()), (1, 0), "{log}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_owner_whose_store_is_gone_says_that_its_commands_are_too() {
    let server = Server::start("");
    let mut owner = owner(&server, &[]);
    server.sql("DELETE FROM lastword.stores");
    owner.write(lines([open("second")]));
    owner.says("it is gone, and with it what this host acknowledged");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn unlogged_tables_and_newer_ones_are_refused() {
    let server = Server::start("");
    server.exchange([open("chat")]);
    server.sql("ALTER TABLE lastword.batches SET UNLOGGED");
    server.call("serve", &[]).exits(1).warns("unlogged");
    server.sql("INSERT INTO lastword.version VALUES (2)");
    server.call("log", &[]).exits(0);
    server.sql("DELETE FROM lastword.version WHERE number = 1");
    for command in ["serve", "log"] {
        server.call(command, &[]).exits(1).warns("its tables have version 2");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_that_no_synchronous_replica_has_is_never_acknowledged() {
    let server = Server::start("");
    let mut owner = owner(&server, &["--lease=1h", "--patience=1s"]);
    server.reload("synchronous_standby_names", "absent");
    owner.write(lines([request("annotate", json!({"session": "first", "data": 1}))]));
    // The server answers a cancelled wait with success and a warning, and shows the row from then on.
    let out = wait_for("the answer", || {
        server.sql(
            "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'",
        );
        Some(owner.out()).filter(|it| it.contains("annotate"))
    });
    assert!(out.contains("outcome_unknown"), "{out}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_owner_notices_that_the_database_has_gone_back_in_time() {
    let server = Server::start("");
    let mut owner = owner(&server, &[]);
    server.sql("DELETE FROM lastword.batches; UPDATE lastword.stores SET last_position = 0");
    owner.write(lines([open("second")]));
    owner.says("has lost commits");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn hosts_that_start_together_share_one_schema_that_an_administrator_made() {
    let server = Server::start("");
    server.sql("CREATE ROLE host LOGIN; CREATE ROLE viewer LOGIN; CREATE SCHEMA lastword AUTHORIZATION host");
    let url = |role| server.url().replace("app@", role);
    let hosts = ["s", "t", "u", "v"]
        .map(|it| server.user.start(&["serve", "--data", &url("host@"), "--store", it]));
    hosts.into_iter().for_each(|host| drop(host.finish().exits(0)));
    server.sql("GRANT USAGE ON SCHEMA lastword TO viewer; GRANT SELECT ON ALL TABLES IN SCHEMA lastword TO viewer");
    server
        .exchange([open("chat"), request("agent_started", json!({"session": "chat", "agent": 1}))]);
    server.user.call(&["status", "--data", &url("viewer@")]).exits(0).says("#s\n");
    server.user.call(&["verify", "--data", &url("viewer@"), "--store=s"]).exits(0);
    server
        .user
        .call(&["serve", "--data", &url("viewer@"), "--store=s"])
        .exits(1)
        .warns("permission denied");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_checked_as_asked_and_no_password_is_shown() {
    let mut server = Server::start("");
    let certify = |name: &str, subject: &str, more: &str| {
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        let line = format!(
            "req -x509 {key} -subj /CN={subject} -keyout {name}.key -out {name}.crt {more}"
        );
        server.program("openssl", &Vec::from_iter(line.split_whitespace()));
    };
    let signed = "-CA root.crt -CAkey root.key -addext basicConstraints=CA:false";
    certify("root", "root", "");
    certify("other", "other", "");
    certify("data/server", "db", &format!("{signed} -addext subjectAltName=DNS:localhost"));
    certify("client", "bearer", signed);
    server.sql("ALTER ROLE app PASSWORD 'hunter@2'; CREATE ROLE bearer LOGIN SUPERUSER");
    server.sql("ALTER SYSTEM SET ssl = on");
    server.sql("ALTER SYSTEM SET ssl_ca_file = '../root.crt'");
    server.write(
        "data/pg_hba.conf",
        "hostssl all bearer all cert\nhostssl all all all scram-sha-256",
    );
    server.halt();
    server.resume();

    server.user.environment.push(("LASTWORD_LOG", "trace".into()));
    let serve = |server: &Server, login: &str, settings: &str| {
        let settings = settings.replace("./", &server.path("").to_string_lossy());
        let url = format!("postgres://{login}:{}/postgres?{settings}", server.port);
        let ended = server.user.call(&["serve", "--store=s", "--data", &url]);
        assert!(!ended.err.contains("hunter"), "{ended:?}");
        ended
    };
    let (named, numbered) = ("app:hunter%402@localhost", "app:hunter%402@127.0.0.1");
    serve(&server, named, "").exits(0);
    serve(&server, named, "sslmode=verify-full&sslrootcert=./root.crt&channel_binding=require")
        .exits(0);
    serve(&server, numbered, "sslmode=verify-ca&sslrootcert=./root.crt").exits(0);
    serve(&server, "bearer@localhost", "sslcert=./client.crt&sslkey=./client.key").exits(0);
    serve(&server, numbered, "sslmode=verify-full&sslrootcert=./root.crt")
        .exits(1)
        .warns("not valid for name");
    serve(&server, named, "sslmode=require&sslrootcert=./other.crt")
        .exits(1)
        .warns("UnknownIssuer");
    serve(&server, named, "sslmode=verify-full").exits(1).warns("UnknownIssuer");
    serve(&server, named, "sslmode=verify-ca").exits(1).warns("name a file as `sslrootcert`");
    serve(&server, named, "sslrootcert=./missing").exits(1).warns("cannot read");
    serve(&server, named, "sslmode=disable").exits(1).warns("no encryption");
    serve(&server, "app:hunter3@localhost", "").exits(1).warns("password authentication failed");
    serve(&server, "app:hunter@2@localhost", "").exits(1).warns("percent-encoded");
    serve(&server, named, "sslmode=verify-full&sslrootcert=./data/server.crt").exits(0);
    for misplaced in ["status", "log"] {
        let ended = server.user.call(&[misplaced, "postgres://app:hunter2@localhost/postgres"]);
        assert!(!ended.warns("<a connection string>").err.contains("hunter"));
    }
    server.user.environment.push(("PGPASSWORD", "hunter@2".into()));
    serve(&server, "app@localhost", "").exits(0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_host_that_never_answers_gives_way_to_the_next() {
    let (server, mute) = (Server::start(""), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let both = server.url().replace('@', &format!("@{},", mute.local_addr().unwrap()));
    let mut serve =
        server.user.start(&["serve", "--store=s", "--data", &format!("{both}&connect_timeout=2")]);
    serve.write(lines([open("chat")]));
    serve.finish().exits(0).says("ok");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_idle_owner_that_may_no_longer_log_in_is_told() {
    let server = Server::start("");
    let mut owner = owner(&server, &["--lease=1s"]);
    owner.write(lines([request("subscribe", json!({}))]));
    owner.says("subscribe");
    server.sql("ALTER ROLE app NOLOGIN");
    server.halt();
    server.resume();
    assert!(owner.says(r#""method":"lost""#).contains("not permitted to log in"));
}
