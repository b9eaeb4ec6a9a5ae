//! Gives `psql` and lastword the same connection strings, files and variables, and compares how
//! the server saw each log in.

use std::fs::{self, Permissions};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;

use super::server::Server;
use crate::support::Ended;

const LOGGED: &str = "log_connections = on\nfsync = off\n";
const PLAIN: Option<&str> = Some("user=app database=postgres");
const TLS_12: Option<&str> = Some("user=app database=postgres TLSv1.2");
const TLS_13: Option<&str> = Some("user=app database=postgres TLSv1.3");
const REFUSED: Option<&str> = None;

/// How each of the two logs in: its user, its database and its version of TLS.
fn logins(server: &Server, text: &str) -> [(Option<String>, Ended); 2] {
    let text = text.replace("PORT", &server.port.to_string());
    let text = text.replace("./", &server.path("").to_string_lossy());
    let mut psql = server.user.program(server.command("psql").get_program().to_str().unwrap());
    psql.args(["-Xw", "-d", &text, "-c", ""]);
    [psql, server.user.command(&["status", "--data", &text])].map(|command| {
        let log = || fs::read_to_string(server.path("log")).unwrap();
        let start = log().len();
        let ended = server.user.spawn(command).finish();
        assert!(!ended.err.contains("hunter"), "{ended:?}");
        let login = log()[start..]
            .lines()
            .rfind(|line| line.contains("connection authorized"))
            .map(|line| {
                let words =
                    line.split([' ', ',']).map(|word| word.trim_start_matches("(protocol="));
                let is_compared = |word: &&str| {
                    ["user=", "database=", "TLSv"].iter().any(|it| word.starts_with(it))
                };
                Vec::from_iter(words.filter(is_compared)).join(" ")
            });
        (login.filter(|_| ended.code == Some(0)), ended)
    })
}

/// Returns how lastword ended.
#[track_caller]
fn both(server: &Server, text: &str, expected: Option<&str>) -> Ended {
    let [(libpq, psql), (own, lastword)] = logins(server, text);
    assert_eq!(libpq.as_deref(), expected, "psql, {text}: {psql:?}");
    assert_eq!(own.as_deref(), expected, "lastword, {text}: {lastword:?}");
    lastword
}

fn url(settings: &str) -> String {
    format!("postgres://app@127.0.0.1:PORT/postgres?{settings}")
}

fn named(settings: &str) -> String {
    format!("postgres://app@localhost:PORT/postgres?hostaddr=127.0.0.1&{settings}")
}

fn put(server: &Server, name: &str, bytes: impl AsRef<[u8]>, mode: u32) {
    let path = server.user.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
}

/// Copies one of the server's files to `~/.postgresql`.
fn install(server: &Server, from: &str, name: &str, mode: u32) {
    put(server, &format!(".postgresql/{name}"), fs::read(server.path(from)).unwrap(), mode);
}

fn openssl(server: &Server, line: &str) {
    server.program("openssl", &Vec::from_iter(line.split_whitespace()));
}

const NEW_KEY: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
const SIGNED: &str = "-CA root.crt -CAkey root.key -addext basicConstraints=CA:false";

fn certify(server: &Server, name: &str, subject: &str, more: &str) {
    let files = format!("-keyout {name}.key -out {name}.crt");
    openssl(server, &format!("req -x509 {NEW_KEY} -days 2 -subj /CN={subject} {files} {more}"));
}

/// As PostgreSQL's manual does it, which before OpenSSL 3.2 gives X.509 version 1.
fn certify_as_the_manual(server: &Server, name: &str, subject: &str, signer: &str, days: i32) {
    openssl(
        server,
        &format!("req -new {NEW_KEY} -subj /CN={subject} -keyout {name}.key -out request"),
    );
    let signer = format!("-CA {signer}.crt -CAkey {signer}.key -CAcreateserial");
    openssl(server, &format!("x509 -req -in request -days {days} {signer} -out {name}.crt"));
}

fn present(server: &Server, name: &str, more: &str) {
    let files = format!("ssl_cert_file = '../{name}.crt'\nssl_key_file = '../{name}.key'");
    server.restart(&format!("{LOGGED}ssl = on\n{files}\n{more}"));
}

/// A server, two authorities, and a certificate for localhost from the first.
fn with_certificates() -> Server {
    let server = Server::start(LOGGED);
    certify(&server, "root", "root", "");
    certify(&server, "other", "other", "");
    certify(&server, "usual", "db", &format!("{SIGNED} -addext subjectAltName=DNS:localhost"));
    server
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_negotiated_as_by_psql() {
    let server = &with_certificates();
    for (settings, expected) in [
        ("", PLAIN),
        ("sslmode=allow", PLAIN),
        ("sslmode=require", REFUSED),
        ("ssl=true", REFUSED),
        ("requiressl=1", REFUSED),
        ("ssl=true&sslmode=disable", PLAIN),
        ("gssencmode=prefer", PLAIN),
    ] {
        both(server, &url(settings), expected);
    }
    both(server, &url("gssencmode=require"), REFUSED).warns("`gssencmode`");

    present(server, "usual", "");
    for (settings, expected) in [
        ("", TLS_13),
        ("sslmode=allow", PLAIN),
        ("sslmode=disable", PLAIN),
        ("ssl=true&sslsni=0&sslcompression=1", TLS_13),
        ("ssl_max_protocol_version=TLSv1.2", TLS_12),
        ("ssl_min_protocol_version=tlsv1", TLS_13),
        ("ssl_min_protocol_version=TLSv1.3&ssl_max_protocol_version=TLSv1.2", REFUSED),
        ("sslrootcert=./other.crt", PLAIN),
        ("sslmode=require&channel_binding=require", REFUSED),
    ] {
        both(server, &url(settings), expected);
    }

    server.sql("CREATE ROLE plain LOGIN");
    server.write("data/pg_hba.conf", "hostssl all app all trust\nhostnossl all plain all trust");
    present(server, "usual", "ssl_max_protocol_version = 'TLSv1.2'");
    let plain = Some("user=plain database=postgres");
    for (settings, expected) in [
        ("sslmode=allow", TLS_12),
        ("sslmode=disable", REFUSED),
        ("user=plain", plain),
        ("user=plain&sslmode=allow", plain),
        ("user=plain&sslmode=require", REFUSED),
    ] {
        both(server, &url(settings), expected);
    }
    both(server, &url("sslmode=require&ssl_min_protocol_version=TLSv1.3"), REFUSED)
        .warns("`ssl_min_protocol_version`");
    both(server, &url("sslrootcert=./other.crt"), REFUSED)
        .warns("UnknownIssuer")
        .warns("without TLS");

    certify(server, "large", "db", "-pkeyopt ec_paramgen_curve:P-521");
    present(server, "large", "");
    both(server, &url("sslmode=require"), TLS_13);
    let [(libpq, _), (_, own)] = logins(server, &url("sslmode=verify-ca&sslrootcert=./large.crt"));
    assert_eq!(libpq.as_deref(), TLS_13);
    own.exits(1).warns("can check only a server whose key is");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_servers_certificate_is_checked_as_by_psql() {
    let server = &with_certificates();
    present(server, "usual", "");
    install(server, "other.crt", "root.crt", 0o644);
    both(server, &url("sslmode=require"), REFUSED).warns("~/.postgresql/root.crt");
    both(server, &url("sslmode=require&sslrootcert=./root.crt"), TLS_13);
    let root = fs::read_to_string(server.path("root.crt")).unwrap();
    put(server, ".postgresql/root.crt", format!("\u{feff}{}", root.replace('\n', "\r\n")), 0o644);
    both(server, &url("sslmode=verify-ca"), TLS_13);
    both(server, &url("sslmode=verify-full"), REFUSED);
    both(server, &named("sslmode=verify-full"), TLS_13);

    server.write("index", "");
    server.write("number", "01");
    let section = "database=index\ncrlnumber=number\ndefault_md=sha256\ndefault_crl_days=2";
    server.write("ca.cnf", &format!("[ca]\ndefault_ca=own\n[own]\n{section}"));
    let authority = "ca -config ca.cnf -cert root.crt -keyfile root.key";
    openssl(server, &format!("{authority} -gencrl -out empty.crl"));
    openssl(server, &format!("{authority} -revoke usual.crt"));
    openssl(server, &format!("{authority} -gencrl -out revoked.crl"));
    both(server, &url("sslmode=verify-ca&sslcrl=./empty.crl"), TLS_13);
    both(server, &url("sslmode=verify-ca&sslcrl=./revoked.crl"), REFUSED).warns("Revoked");
    install(server, "revoked.crl", "root.crl", 0o644);
    both(server, &url("sslmode=require"), REFUSED).warns("Revoked");
    fs::remove_file(server.user.path(".postgresql/root.crl")).unwrap();

    certify(server, "common", "localhost", SIGNED);
    certify(server, "elsewhere", "localhost", &format!("{SIGNED} -addext subjectAltName=DNS:db"));
    certify_as_the_manual(server, "manual", "localhost", "root", 2);
    certify_as_the_manual(server, "expired", "localhost", "root", -1);
    certify(server, "namesake", "root", "");
    certify_as_the_manual(server, "forged", "localhost", "namesake", 2);
    for (name, expected) in [
        ("common", TLS_13),
        ("elsewhere", REFUSED),
        ("expired", REFUSED),
        ("forged", REFUSED),
        ("manual", TLS_13),
    ] {
        present(server, name, "");
        both(server, &named("sslmode=verify-full"), expected);
    }
    both(server, &named("sslmode=verify-full&ssl_max_protocol_version=TLSv1.2"), TLS_12);
    both(server, &url("sslmode=verify-full"), REFUSED);

    openssl(server, "x509 -in other.crt -signkey other.key -days -1 -out old.crt");
    openssl(server, "pkey -in other.key -out old.key");
    present(server, "old", "");
    both(server, &url("sslmode=verify-ca&sslrootcert=./old.crt"), REFUSED).warns("Expired");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_clients_certificate_is_found_as_by_psql() {
    let server = &with_certificates();
    certify_as_the_manual(server, "client", "app", "root", 2);
    server.write("data/pg_hba.conf", "hostssl all all all cert");
    present(server, "usual", "ssl_ca_file = '../root.crt'");
    let required = &url("sslmode=require");
    both(server, required, REFUSED);
    install(server, "client.crt", "postgresql.crt", 0o644);
    both(server, required, REFUSED).warns("`sslkey`");
    install(server, "client.key", "postgresql.key", 0o644);
    both(server, required, REFUSED).warns("chmod 600");
    install(server, "client.key", "postgresql.key", 0o600);
    both(server, required, TLS_13);
    both(server, &url("sslmode=require&sslcert=./client.crt"), TLS_13);
    openssl(server, "pkey -in client.key -outform DER -out client.der");
    install(server, "client.der", "postgresql.key", 0o600);
    both(server, required, TLS_13);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn passwords_and_variables_are_found_as_by_psql() {
    let mut server = Server::start(LOGGED);
    server.sql(r"ALTER ROLE app PASSWORD 'hunter?:\2'; CREATE ROLE comma LOGIN PASSWORD ','");
    server.write("data/pg_hba.conf", "host all all all scram-sha-256\nlocal all all trust");
    let (folder, port) = (server.path("").display().to_string(), server.port.to_string());
    server.restart(&format!("{LOGGED}unix_socket_directories = '{folder}, @lastword-{port}'"));
    both(&server, "host=./ port=PORT user=app dbname=postgres sslmode=verify-full", PLAIN);
    both(&server, "host=@lastword-PORT port=PORT user=app dbname=postgres", PLAIN);
    both(&server, r"postgres://app:hunter?:\2@127.0.0.1:PORT/postgres", PLAIN);
    both(&server, &url("user=comma&password=,"), Some("user=comma database=postgres"));
    both(&server, &url(""), REFUSED).warns("asks for a password").warns(".pgpass");

    let line = format!(r"127.0.0.1:{}:postgres:app:hunter?\:\\2", server.port);
    for (text, expected) in [
        (format!("*:*:*:*:hunter3\n{line}"), REFUSED),
        (line.replace("postgres", "other"), REFUSED),
        (format!("# Books\r\n\r\n*:1:*:*:hunter3\r\n{line}\r\n"), PLAIN),
    ] {
        put(&server, ".pgpass", text, 0o600);
        both(&server, &url(""), expected);
    }
    both(&server, &named(""), REFUSED).warns("has none for localhost");
    both(&server, &url("password=hunter3"), REFUSED);
    put(&server, ".pgpass", format!("\u{feff}{line}"), 0o600);
    let [_, (own, _)] = logins(&server, &url(""));
    assert_eq!(own.as_deref(), PLAIN, "with a byte-order mark");
    put(&server, ".pgpass", &line, 0o644);
    both(&server, &url(""), REFUSED).warns("chmod 600");
    put(&server, "passwords", line.replace("postgres", "*"), 0o600);
    both(&server, &url("passfile=passwords"), PLAIN);

    // libpq does not know the option, so here the two get different strings.
    let variables = [("PGHOST", "127.0.0.1"), ("PGPORT", &port), ("PGPASSFILE", "passwords")];
    let variables = variables.into_iter().chain([("PGUSER", "app"), ("PGDATABASE", "template1")]);
    server.user.environment.extend(variables.map(|(name, value)| (name, value.into())));
    for (settings, expected) in [
        ("", Some("user=app database=template1")),
        ("dbname=postgres", PLAIN),
        ("sslmode=require", REFUSED),
    ] {
        let [(libpq, _), (_, unasked)] = logins(&server, &format!("postgres://?{settings}"));
        let [_, (own, ended)] = logins(&server, &format!("postgres://?lastword_env=on&{settings}"));
        assert_eq!([libpq.as_deref(), own.as_deref()], [expected; 2], "{settings}: {ended:?}");
        unasked.exits(1).warns("`lastword_env=on`");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_is_chosen_as_by_psql() {
    let primary = &Server::start(LOGGED);
    let replica = &primary.replica(LOGGED);
    // Nothing listens on a client's port, and nothing else can take it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (first, second, nobody) = (primary.port, replica.port, client.local_addr().unwrap().port());
    let hosts = |ports: [u16; 2], settings: &str| {
        let [one, other] = ports.map(|port| format!("127.0.0.1:{port}"));
        format!("postgres://app@{one},{other}/postgres?{settings}")
    };
    for (ports, target, chosen) in [
        ([first, second], "any", Some(primary)),
        ([nobody, second], "any", Some(replica)),
        ([second, first], "read-write", Some(primary)),
        ([second, first], "primary", Some(primary)),
        ([second, nobody], "primary", None),
        ([first, second], "read-only", Some(replica)),
        ([first, second], "standby", Some(replica)),
        ([first, nobody], "standby", None),
        ([first, second], "prefer-standby", Some(replica)),
        ([first, nobody], "prefer-standby", Some(primary)),
    ] {
        let text = hosts(ports, &format!("target_session_attrs={target}"));
        both(chosen.unwrap_or(primary), &text, chosen.and(PLAIN));
    }
    both(
        primary,
        &url("options=-c%20default_transaction_read_only%3Don&target_session_attrs=read-write"),
        REFUSED,
    );
    both(primary, &url("port=PORT,PORT"), REFUSED).warns("`port`");
    both(primary, &url("sslMode=disable"), REFUSED).warns("`sslMode`");

    replica.write("data/pg_hba.conf", "host all all all reject");
    replica.restart(LOGGED);
    both(primary, &hosts([second, first], ""), REFUSED).warns("rejects connection");
}
