use std::io::{ErrorKind, Read, Write, read_to_string};
use std::net::Shutdown;
use std::time::Duration;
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
    #[cfg(unix)]
    for (path, mode) in [(folder, 0o700), (path, 0o600)] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, mode);
    }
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

#[test]
fn a_read_ends_at_its_timeout_or_when_the_input_is_shut() {
    let root = tempfile::tempdir().unwrap();
    let listener = Listener::bind(root.path().join("socket")).unwrap();
    let _silent = connect(root.path().join("socket")).unwrap();
    let stream = listener.accept().unwrap().unwrap();
    stream.set_read_timeout(Some(Duration::from_millis(10))).unwrap();
    let error = (&stream).read(&mut [0]).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock), "{error}");

    stream.set_read_timeout(None).unwrap();
    thread::scope(|scope| {
        let reading = scope.spawn(|| (&stream).read(&mut [0]));
        stream.shutdown(Shutdown::Read).unwrap();
        assert_eq!(reading.join().unwrap().unwrap(), 0);
    });
}

#[test]
fn many_clients_that_leave_at_once_are_all_heard() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("socket");
    // The thread that has made it is gone before the first client comes.
    let listener =
        thread::scope(|scope| scope.spawn(|| Listener::bind(&path)).join()).unwrap().unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            (0..100).for_each(|number| connect(&path).unwrap().write_all(&[number]).unwrap())
        });
        let hear = |_| read_to_string(listener.accept().unwrap().unwrap()).unwrap().into_bytes();
        let mut heard = Vec::from_iter((0..100).flat_map(hear));
        heard.sort();
        assert_eq!(heard, Vec::from_iter(0..100));
    });
}

#[test]
#[cfg(windows)]
fn a_copy_of_its_file_leads_nowhere_and_nor_does_a_dead_listeners() {
    let root = tempfile::tempdir().unwrap();
    let [path, copy] = ["socket", "copy"].map(|name| root.path().join(name));
    let listener = Listener::bind(&path).unwrap();
    fs::copy(&path, &copy).unwrap();
    assert_eq!(connect(&copy).unwrap_err().kind(), ErrorKind::ConnectionRefused);
    drop(listener);
    assert_eq!(connect(&path).unwrap_err().kind(), ErrorKind::ConnectionRefused);
}
