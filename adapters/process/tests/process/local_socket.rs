use std::io::{ErrorKind, Write, read_to_string};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, thread};

use lastword_process::local_socket::{Listener, connect};

#[test]
fn a_long_path_is_reached_and_is_private() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("long".repeat(50));
    fs::create_dir(&folder).unwrap();
    let path = folder.join("socket");
    let listener = Listener::bind(&path).unwrap();

    connect(&path).unwrap().write_all(b"hello").unwrap();
    assert_eq!(read_to_string(listener.accept().unwrap().unwrap()).unwrap(), "hello");
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&folder), mode(&path)), (0o700, 0o600));
}

#[test]
fn closing_ends_the_wait_for_a_client_and_removes_only_its_own_socket() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("control/socket");
    let listener = Listener::bind(&path).unwrap();
    thread::scope(|scope| {
        let accepting = scope.spawn(|| listener.accept());
        listener.close();
        assert!(accepting.join().unwrap().unwrap().is_none());
    });
    assert_eq!(connect(&path).unwrap_err().kind(), ErrorKind::NotFound);

    let _next = Listener::bind(&path).unwrap();
    listener.close();
    connect(&path).unwrap();
}

#[test]
fn a_socket_that_was_never_closed_stays_until_the_next_listener_replaces_it() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("control/socket");
    drop(Listener::bind(&path).unwrap());
    assert!(path.exists());

    let listener = Listener::bind(&path).unwrap();
    connect(&path).unwrap();
    assert!(listener.accept().unwrap().is_some());
}
