//! The host is killed at a random moment around a Stop.
//!
//! `LASTWORD_TEST_SWEEP` is the number of runs for each agent, and `LASTWORD_TEST_SEED` the first
//! one's seed. A seed fixes the plan of a run, though not how the processes are scheduled.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{env, thread};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::model::Reply::*;
use crate::rig::{LONG_COMMAND, Rig};
use crate::support::{Ended, assert_has, column};

for_main_agents!(a_crash_loses_no_stop_and_invents_none);

const MESSAGE: &str = "Paint the fence.";

#[derive(Clone, Copy, Debug)]
enum Stage {
    StartingUp,
    JustWritten,
    Streaming,
    InATool,
}

#[derive(Clone, Copy, Debug)]
enum Order {
    StopFirst,
    KillFirst,
    NoStop,
}

fn a_crash_loses_no_stop_and_invents_none(agent: Agent) {
    let number = |name, default| env::var(name).map_or(default, |it| it.parse::<u64>().unwrap());
    let (first, runs) = (number("LASTWORD_TEST_SEED", 0), number("LASTWORD_TEST_SWEEP", 4));
    let mut tally = BTreeMap::<_, u32>::new();
    for seed in first..first + runs {
        let mut random = Rng::with_seed(seed);
        let stages = [Stage::StartingUp, Stage::JustWritten, Stage::Streaming, Stage::InATool];
        let stage = stages[seed as usize % stages.len()];
        let order = match random.u8(..10) {
            0 => Order::NoStop,
            1 => Order::KillFirst,
            _ => Order::StopFirst,
        };
        // From 1 to 256 ms, and mostly short: a Stop is durable within a few.
        let gap = Duration::from_secs_f64((random.f64() * 8.0).exp2() / 1000.0);
        eprintln!("{agent:?}, seed {seed}: {stage:?}, {order:?}, {gap:.1?}");

        let rig = Rig::new(agent, []);
        let stop = crash(&rig, stage, order, gap);
        let view = rig.user.view("chat");
        rig.user.assert_no_process_is_left();
        *tally.entry(judge(&view, stop.as_ref())).or_default() += 1;
        *tally.entry(carry_on(&rig, &view)).or_default() += 1;
    }
    eprintln!("{agent:?}, {runs} runs: {tally:#?}");
}

/// Returns how `lastword stop` ended.
fn crash(rig: &Rig, stage: Stage, order: Order, gap: Duration) -> Option<Ended> {
    rig.model.will(match stage {
        Stage::InATool => [Run(LONG_COMMAND), Hang],
        _ => [Stream("Stirring.\n"), Hang],
    });
    let run = rig.run(&["--record=wire", MESSAGE]);
    match stage {
        Stage::StartingUp => rig.is_written("wire", "initialize"),
        Stage::JustWritten => rig.is_written("wire", MESSAGE),
        Stage::Streaming => _ = run.says("Stirring."),
        Stage::InATool => _ = rig.command_runs(),
    }
    let stop = || rig.user.start(&["stop", "chat"]);
    let early = matches!(order, Order::StopFirst).then(stop);
    if !matches!(order, Order::KillFirst) {
        thread::sleep(gap);
    }
    run.crash();
    let late = matches!(order, Order::KillFirst).then(|| {
        thread::sleep(gap);
        stop()
    });
    early.or(late).map(|stop| stop.finish())
}

/// Checks the books against what the person was told, and names the case.
fn judge(view: &Value, stop: Option<&Ended>) -> &'static str {
    let is_acknowledged =
        stop.is_some_and(|it| it.code == Some(0) && it.out.contains("is recorded"));
    let (stops, turn) = (column(&view["stops"], "reason"), &view["turns"][0]);
    let message = view["sends"][0]["state"].as_str().unwrap();
    assert!(view["turns"][1].is_null() && view["sends"][1].is_null(), "{view:#}");
    assert_eq!(turn.is_object(), message == "delivered", "{view:#}");

    if stops.is_empty() {
        assert!(!is_acknowledged, "a Stop is lost: {view:#}");
        if turn.is_object() {
            assert_has(turn, json!({"outcome": "failed", "by": null, "cause": "crash"}));
        } else {
            assert!(["pending", "in_doubt"].contains(&message), "{view:#}");
        }
        return if stop.is_some() { "Stop not acknowledged, and not stored" } else { "no Stop" };
    }
    assert!(stop.is_some(), "a Stop is invented: {view:#}");
    assert_eq!(stops, ["user_stop"], "{view:#}");
    assert!(view["label"].as_str().unwrap().starts_with("Interrupted after"), "{stop:?} {view:#}");
    if turn.is_object() {
        assert_has(turn, json!({"outcome": "interrupted", "by": "person", "error_row": false}));
    } else {
        assert_eq!(message, "stopped", "{view:#}");
    }
    if is_acknowledged { "Stop acknowledged" } else { "Stop not acknowledged, but stored" }
}

/// The next run sends the first message only if it was never handed over.
fn carry_on(rig: &Rig, before: &Value) -> &'static str {
    rig.model.will([Say("Back again.")]);
    let ended = rig.run(&["--record=next", "Go on."]).finish();
    rig.user.assert_no_process_is_left();

    let was_pending = before["sends"][0]["state"] == "pending";
    let writes = ["wire", "next"].map(|recording| rig.writes(recording, MESSAGE));
    assert!(
        writes[0] + writes[1] <= 1 && writes[1] == usize::from(was_pending),
        "{writes:?} {before:#}"
    );
    for heard in rig.model.conversations() {
        assert!(heard.matches(MESSAGE).count() <= 1, "the model has it twice: {heard}");
    }
    let after = rig.user.view("chat");
    assert!(was_pending || after["sends"][0] == before["sends"][0], "{after:#}");
    assert!(before["turns"][0].is_null() || after["turns"][0] == before["turns"][0], "{after:#}");

    // An agent can be ended before it has stored the conversation that it named.
    if ended.err.contains("no longer has this conversation") {
        ended.exits(1);
        return "then: the agent had lost the conversation";
    }
    ended.exits(0).says("Back again.");
    "then: the next message ran"
}
