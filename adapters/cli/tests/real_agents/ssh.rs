//! `--via`, through a real sshd on loopback. It needs OpenSSH's client and server.

use std::fs;
use std::net::{TcpListener, TcpStream};

use serde_json::json;

use crate::agent::Agent;
use crate::model::Reply::*;
use crate::rig::{LONG_COMMAND, Rig, report};
use crate::support::{Running, assert_has, wait_for};

const VIA: &str = "--via=ssh -F ssh_config far";

for_main_agents!(a_stop_with_no_host_ends_the_far_agents_command);

/// Its sessions get the user's home and variables, and so the mock model.
fn start_sshd(Rig { user, .. }: &Rig) -> Running {
    for key in ["host_key", "user_key"] {
        let mut keygen = user.program("ssh-keygen");
        keygen.args(["-q", "-t", "ed25519", "-N", "", "-f", key]);
        user.spawn(keygen).finish().exits(0);
    }
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut sshd = user.program("/usr/sbin/sshd");
    let variables = sshd
        .get_envs()
        .filter_map(|(name, value)| Some(format!("\"{}={}\" ", name.to_str()?, value?.to_str()?)));
    let (variables, home) = (String::from_iter(variables), user.path("").display().to_string());
    let server = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {home}host_key\nAuthorizedKeysFile {home}user_key.pub
         PidFile none\nStrictModes no\nPasswordAuthentication no\nSetEnv {variables}"
    );
    let client = format!(
        "Hostname 127.0.0.1\nPort {port}\nIdentityFile {home}user_key\nBatchMode yes\nLogLevel error
         UserKnownHostsFile {home}known_hosts\nStrictHostKeyChecking accept-new"
    );
    fs::write(user.path("sshd_config"), server).unwrap();
    fs::write(user.path("ssh_config"), client).unwrap();
    // Under root it does not start without this, which its service would make.
    let _ = fs::create_dir("/run/sshd");
    sshd.args(["-D", "-e", "-f"]).arg(user.path("sshd_config"));
    let sshd = user.spawn(sshd);
    wait_for("sshd", || TcpStream::connect(("127.0.0.1", port)).ok());
    sshd
}

fn a_stop_with_no_host_ends_the_far_agents_command(agent: Agent) {
    let rig = Rig::new(agent, [Run(LONG_COMMAND)]);
    let _sshd = start_sshd(&rig);
    let run = rig.run(&[VIA, "Paint the fence."]);
    rig.command_runs();
    run.crash();
    rig.user.call(&["stop", "chat"]).exits(0);
    assert_eq!(rig.user.agents_processes(), [0; 0]);
    assert_ne!(rig.outcomes(), ["unconfirmed"]);
}

#[test]
#[ignore = "needs real agents"]
fn a_team_of_claudes_works_afar() {
    let rig = Rig::with_defaults(Agent::Claude, [report("done", "It is blue."), Say("Reported.")]);
    let _sshd = start_sshd(&rig);
    let start = Call("start_worker", json!({"name": "fence", "task": "Paint it."}));
    rig.model.will_order([start, Say("I see.")]);
    rig.run(&[VIA, "--team", "Have the fence painted."]).finish().exits(0).says("(done)");
    assert!(rig.model.heard_as_orchestrator().contains("> It is blue."));
    let worker = &rig.user.view("chat/fence")["agent"];
    assert_has(&worker["process"]["far"], json!({"machine": "ssh -F ssh_config far"}));
    assert_eq!(worker["state"], "gone");
}
