use std::fs;
use std::process::Command;

use lastword_process::remote_line;

#[test]
fn a_shell_takes_each_word_of_a_remote_line_as_text() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("it's $(here)");
    fs::create_dir(&folder).unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", r#"echo "${PWD##*/}|$WORD|$0""#, "'; exit #"]).env("WORD", "a `b` $c");

    let line = remote_line(&command, folder.to_str().unwrap());
    let output = Command::new("sh").args(["-c", &line]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "it's $(here)|a `b` $c|'; exit #\n");
}

#[test]
#[cfg(all(feature = "transport", target_os = "linux"))]
fn a_transport_finds_and_ends_what_has_the_mark() {
    use lastword_core::Found;
    use lastword_process::{Identity, Transport};

    use crate::shell::spawn;
    use crate::support::{next_line, rest};

    let transport: Transport = "sh -c".parse().unwrap();
    let mark = Identity::for_agent(Some(transport.name())).remote().unwrap().mark.clone();
    let mut link = spawn(&format!("exec env {mark}=1 sh -c 'echo; read x'"), ".");
    next_line(&mut link);
    assert_eq!(transport.probe(&mark), Found::Orphaned);
    assert_eq!("false".parse::<Transport>().unwrap().probe(&mark), Found::Unknown);

    transport.end(&mark);
    assert_eq!(transport.probe(&mark), Found::Absent);
    assert_eq!(rest(&mut link).1.signal, Some(15));
    assert!("no-such-program".parse::<Transport>().unwrap_err().contains("cannot find"));
}
