//! The generated commands reach each rule. Otherwise the checks that run on them would prove little.

use std::collections::BTreeSet;

use arbitrary::{Result, Unstructured};
use lastword_core::*;
use lastword_store::simulation::{later, seeded};
use serde_json::{Value, from_value, json, to_value};

/// This takes a full digest, which the core's tests of its limits give it.
const LEFT_TO_LIMIT_TESTS: [&str; 1] = ["event digest_thinned"];

#[test]
fn generated_commands_reach_each_rule() {
    let mut missing = goals();
    for seed in 0..5000 {
        seeded(seed, 4000, |u| play(u, &mut missing));
        if missing.len() <= LEFT_TO_LIMIT_TESTS.len() {
            break;
        }
    }
    assert_eq!(Vec::from_iter(missing), LEFT_TO_LIMIT_TESTS);
}

fn goals() -> BTreeSet<String> {
    let mut goals = BTreeSet::new();
    let mut add = |sort: &str, names: Vec<String>| {
        goals.extend(names.iter().map(|name| format!("{sort} {name}")));
    };
    let unknown_timer = json!({"timer_set": {"timer": "?"}});
    add("event", variants(from_value::<Change>(json!("?"))));
    add("timer", variants(from_value::<Change>(unknown_timer)));
    add("refusal", variants(from_value::<Reason>(json!("?"))));
    add("answer", variants(from_value::<Answer>(json!("?"))));
    add("entry", variants(from_value::<News>(json!("?"))));
    add("outcome", variants(from_value::<TaskOutcome>(json!("?"))));
    add("briefing", variants(from_value::<BriefingState>(json!("?"))));
    add("command", Command::METHODS.iter().map(|(method, _)| method.to_string()).collect());
    add("row", (1..=10).map(|row| row.to_string()).collect());

    let mut ends = variants(from_value::<End>(json!("?")));
    ends.extend(["gone", "lost", "superseded"].map(String::from));
    for claimant in ["person", "orchestrator", "host", "nobody"] {
        add(&format!("claimed by {claimant} and"), ends.clone());
    }
    goals
}

/// The names that serde expected in place of an unknown one, so that a new variant is a new goal.
fn variants<T: std::fmt::Debug>(unknown: serde_json::Result<T>) -> Vec<String> {
    let message = unknown.unwrap_err().to_string();
    let names: Vec<_> = message.split('`').skip(3).step_by(2).map(String::from).collect();
    assert!(names.len() > 2, "{message}");
    names
}

fn play(u: &mut Unstructured, missing: &mut BTreeSet<String>) -> Result<()> {
    let (mut state, settings, mut now) = (State::default(), Settings::default(), 0.into());
    while !u.is_empty() {
        now = later(u, now)?;
        let request = plausible_request(u, &state, now)?;
        let method = request.command.method();
        let is_tick = method == "tick";
        match decide(&state, &settings, now, &[request]) {
            Err(refusal) => _ = missing.remove(&format!("refusal {}", refusal.reason)),
            Ok(decision) => {
                missing.remove(&format!("command {method}"));
                missing.remove(&format!("answer {}", decision.answers[0]));
                for event in &decision.events {
                    evolve(&mut state, event);
                    let change = to_value(&event.change).unwrap();
                    missing.remove(&format!("event {}", name(&change)));
                    particular(&state, event, &change, is_tick).map(|goal| missing.remove(&goal));
                }
            }
        }
    }
    Ok(())
}

/// What an event shows, besides its kind.
fn particular(state: &State, event: &Event, change: &Value, is_tick: bool) -> Option<String> {
    let body = &change[name(change)];
    Some(match name(change) {
        "judged" => format!("row {}", body["row"]),
        "digest_noted" => format!("entry {}", name(&body["entry"]["kind"])),
        "task_ended" => format!("outcome {}", name(&body["outcome"])),
        "briefing_set" => format!("briefing {}", body["briefing"]["state"].as_str()?),
        // A timer counts once it has run out.
        "timer_set" if is_tick && body["due"].is_null() => {
            format!("timer {}", name(&body["timer"]))
        }
        "turn_decided" => {
            let Value::Object(verdict) = &body["verdict"] else { return None };
            let claimant = match verdict["claimed_by"].as_u64() {
                None => "nobody".into(),
                Some(number) => {
                    let view = state.session(event.session.as_ref()?)?.view(&Labels::default());
                    view.stops.iter().find(|it| it.number == number)?.reason.by().to_string()
                }
            };
            let ending = &verdict["ending"];
            format!("claimed by {claimant} and {}", name(ending.get("said").unwrap_or(ending)))
        }
        _ => return None,
    })
}

/// The name of a serialized variant.
fn name(variant: &Value) -> &str {
    variant.as_str().unwrap_or_else(|| variant.as_object().unwrap().keys().next().unwrap())
}
