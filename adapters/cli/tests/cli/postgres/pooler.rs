//! PgBouncer in front of the server.

use std::net::TcpStream;

use super::server::{Server, free_port, url};
use crate::serve::{lines, open, request};
use crate::support::{Running, wait_for};

struct Pooler {
    url: String,
    _process: Running,
}

impl Pooler {
    /// It lets in `app` and `barred`, each with the password `hunter2`.
    fn start(server: &Server, settings: &str) -> Self {
        let port = free_port();
        server.write("users", "\"app\" \"hunter2\"\n\"barred\" \"hunter2\"\n");
        let text = format!(
            "[databases]\npostgres = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\nlog_connections = 0\nlog_disconnections = 0\nlog_pooler_errors = 0\n\
             {settings}\n",
            server.port
        );
        server.write("pooler.ini", &text);
        let mut command = server.command("pgbouncer");
        command.arg("pooler.ini");
        let process = server.user.spawn(command);
        wait_for("the pooler", || TcpStream::connect(("127.0.0.1", port)).ok());
        Self { url: url(port).replace("app@", "app:hunter2@"), _process: process }
    }
}

fn serve(server: &Server, url: &str, more: &[&str]) -> Running {
    server.user.start(&[&["serve", "--store=s", "--data", url], more].concat())
}

#[test]
#[ignore = "needs PostgreSQL"]
fn in_session_mode_a_store_has_one_owner_and_is_taken_over() {
    let server = Server::start("");
    let pooler = Pooler::start(&server, "pool_mode = session");
    let mut owner = serve(&server, &pooler.url, &[]);
    owner.write(lines([open("first")]));
    owner.says("ok");
    serve(&server, &pooler.url, &[]).finish().exits(1).warns(&format!("process {}", owner.pid()));

    let mut standby = serve(&server, &pooler.url, &["--standby"]);
    standby.write(lines([open("second")]));
    owner.crash();
    standby.says("ok");
    server
        .user
        .call(&["log", "--store=s", "--data", &pooler.url])
        .exits(0)
        .says("first")
        .says("second");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_refused_login_ends_even_a_standby() {
    let server = Server::start("");
    server.sql("CREATE ROLE barred NOLOGIN");
    let pooler = Pooler::start(&server, "pool_mode = session");
    for (right, wrong, words) in [
        ("hunter2", "hunter3", "authentication failed"),
        ("app:", "nobody:", "authentication failed"),
        ("/postgres?", "/other?", "no such database"),
        ("app:", "barred:", "not permitted to log in"),
    ] {
        let standby = serve(&server, &pooler.url.replace(right, wrong), &["--standby"]);
        let ended = standby.finish().exits(1).warns(words);
        assert!(!ended.err.contains("hunter"), "{ended:?}");
    }

    let mut owner = serve(&server, &pooler.url, &["--lease=1s", "--patience=1s"]);
    owner.write(lines([request("subscribe", serde_json::json!({}))]));
    owner.says("subscribe");
    // Once the pooler has logged in as a role, it no longer passes on why the server refuses that.
    server.sql("ALTER ROLE app NOLOGIN");
    server.restart("");
    let told = owner.says(r#""method":"lost""#);
    assert!(told.contains("log in"), "{told}");
    serve(&server, &pooler.url, &["--standby", "--patience=1s"]).finish().exits(1).warns("log in");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn transaction_mode_is_named_as_the_cause() {
    let server = Server::start("");
    server.exchange([open("chat")]);
    for settings in [
        "pool_mode = transaction",
        "pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 3",
        "pool_mode = statement",
    ] {
        let pooler = Pooler::start(&server, settings);
        for more in [&[][..], &["--standby"]] {
            serve(&server, &pooler.url, more).finish().exits(1).warns("pooler in transaction mode");
        }
    }
    assert_eq!(server.sql("SELECT epoch FROM lastword.stores"), "1");

    // A second reader finds the first one's statements, unless the pooler keeps track of them.
    let pooler = Pooler::start(&server, "pool_mode = transaction\ndefault_pool_size = 1");
    for _ in 0..2 {
        let ended = server.user.call(&["log", "--store=s", "--data", &pooler.url]);
        assert!(
            ended.out.contains("chat") || ended.err.contains("pooler in transaction mode"),
            "{ended:?}"
        );
    }
}
