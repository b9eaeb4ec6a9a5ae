use std::io::{Read, Write};
use std::time::Instant;

use lastword_process::{Link, Output, ToolSocket, local_socket};
use tempfile::{TempDir, tempdir};

use crate::shell::shell;
use crate::support::{line, next, rest, spawn_with, wait_until};

fn spawn_with_tools(script: &str, folder: &TempDir) -> (Link, std::path::PathBuf) {
    let tools = ToolSocket::bind(&folder.path().join("long".repeat(50))).unwrap();
    let (mut command, path) = (shell(script, folder), tools.path().to_owned());
    command.env("SOCKET", &path);
    (spawn_with(command, Some(tools)), path)
}

fn message(connection: u64, line: &str) -> Output {
    Output::ToolMessage { connection, line: line.into() }
}

#[test]
fn a_call_follows_earlier_lines_and_its_connection_keeps_its_number() {
    let folder = tempdir().unwrap();
    let script = r#"echo turn; echo first | helper relay "$SOCKET"; echo closed
        { echo; echo second; sleep 600; } | helper relay "$SOCKET""#;
    let (mut link, path) = spawn_with_tools(script, &folder);
    assert_eq!([next(&mut link), next(&mut link)], [line("turn"), message(1, "first")]);
    link.reply_to_tool(1, "one");
    assert_eq!([next(&mut link), next(&mut link)], [line("one"), line("closed")]);

    assert_eq!(next(&mut link), message(2, "second"));
    link.reply_to_tool(1, "too late");
    link.reply_to_tool(2, "two");
    assert_eq!(next(&mut link), line("two"));
    link.end();
    rest(&mut link);
    assert!(!path.exists());
}

#[test]
fn a_line_and_a_call_that_both_wait_come_in_that_order() {
    let folder = tempdir().unwrap();
    // The relay's input is read only once it has connected, and the padding exceeds a pipe.
    let script = r#"echo turn
        { echo call; printf '%140000s'; : >sent; sleep 600; } | helper relay "$SOCKET""#;
    let (mut link, _) = spawn_with_tools(script, &folder);
    wait_until(|| folder.path().join("sent").exists());
    assert_eq!([next(&mut link), next(&mut link)], [line("turn"), message(1, "call")]);
}

#[test]
fn a_process_that_does_not_descend_from_the_agent_is_turned_away() {
    let folder = tempdir().unwrap();
    let (mut link, path) = spawn_with_tools("exec cat", &folder);
    let mut stranger = local_socket::connect(path).unwrap();
    stranger.write_all(b"call\n").unwrap();
    assert_eq!(link.next(Some(Instant::now())), None);
    assert!(!matches!(stranger.read(&mut [0]), Ok(1)));
}

#[test]
fn stale_sockets_are_removed() {
    let folder = tempdir().unwrap();
    let socket = ToolSocket::bind(folder.path()).unwrap();
    assert!(socket.path().exists());
    ToolSocket::remove_stale(folder.path());
    assert!(!socket.path().exists());
}
