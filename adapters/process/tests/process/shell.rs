//! Shell scripts as agents, and this test program in the role of a second process.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::{env, io, thread};

use lastword_process::{Identity, Link, Waker, relay};

use crate::support::{TIMEOUT, spawn_with};

/// Runs [`helper`] with the role in `$1` and its argument in `$2`. The role's output goes to
/// descriptor 3, away from that of the test harness.
pub const HELPER: &str = r#"helper() {
    TEST_ROLE=$1 TEST_ARGUMENT=$2 "$TESTS" --exact --ignored --nocapture shell::helper 3>&1 >/dev/null
}"#;

pub fn shell(script: &str, folder: impl AsRef<Path>) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{HELPER}\n{script}")]).current_dir(folder);
    command.env("TESTS", env::current_exe().unwrap());
    command
}

pub fn spawn(script: &str, folder: impl AsRef<Path>) -> Link {
    spawn_with(shell(script, folder), None)
}

#[test]
#[ignore = "other tests run it as a second process"]
fn helper() {
    let (Ok(role), Ok(argument)) = (env::var("TEST_ROLE"), env::var("TEST_ARGUMENT")) else {
        return;
    };
    let mut out = File::options().append(true).open("/dev/fd/3").unwrap();
    match role.as_str() {
        "relay" => relay(argument, io::stdin(), out).unwrap(),
        // Says its pid, and the identities of its agent before and after the spawn.
        "host" => {
            let identity = Identity::for_agent(None);
            let before = identity.to_data();
            let command = shell(&argument, ".");
            let link = Link::spawn(command, identity, None, Waker::new().unwrap()).unwrap();
            let (pid, after) = (std::process::id(), link.identity().to_data());
            writeln!(out, "{pid}\n{before}\n{after}").unwrap();
            thread::sleep(TIMEOUT);
        }
        "member" => {
            let identity = Identity::from_data(&argument.into()).unwrap();
            writeln!(out, "{}", identity.includes_this_process()).unwrap();
        }
        _ => panic!("unknown role {role}"),
    }
}
