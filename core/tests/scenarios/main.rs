//! Runs the `.cases` files beside this one. `README.md` gives their notation.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers")]

mod checks;
mod explanations;
mod story;

use std::path::Path;
use std::{env, fs};

use serde_json::json;
use story::Story;

fn run(file: &str, cases: &str) {
    let mut failures = Vec::new();
    let mut transcripts = Vec::new();
    for block in format!("\n{cases}").split("\n== ").skip(1) {
        let (title, steps) = block.split_once('\n').unwrap();
        let (title, values) = title.split_once(" for x in ").unwrap_or((title, ""));
        for (x, crashes_always) in values.split(' ').flat_map(|x| [(x, false), (x, true)]) {
            let mut story = Story::default();
            story.crashes_always = crashes_always;
            let (first, second) = x.split_once(':').unwrap_or_default();
            let steps = steps.replace("$x1", first).replace("$x2", second).replace("$x", x);
            let mut steps = steps.lines().filter(|step| !step.is_empty() && !step.starts_with('#'));
            failures.extend(steps.find_map(|step| {
                let problem = story.step(step).err()?;
                Some(format!("{title} {x}\n    {step}\n    {problem}"))
            }));
            // A replay dates each command with `at`, and cannot set its store's clock back.
            if !crashes_always && !story.clock_stepped_back {
                transcripts
                    .push(json!({"title": format!("{title} {x}"), "steps": story.transcript}));
            }
        }
    }
    failures.dedup();
    assert!(!transcripts.is_empty(), "the file holds no scenario");
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    if let Some(folder) = env::var_os("LASTWORD_TEST_TRANSCRIPTS") {
        let path = Path::new(&folder).join(file).with_extension("json");
        fs::write(path, json!(transcripts).to_string()).unwrap();
    }
}

macro_rules! cases {
    ($($test:ident = $file:literal;)*) => {$(
        #[test]
        fn $test() {
            run($file, include_str!($file));
        }
    )*};
}

cases! {
    g1_to_g7 = "g-ground.cases";
    s1_to_s4 = "s-stops.cases";
    s5_to_s7 = "s-interrupts.cases";
    s8_to_s10 = "s-rest.cases";
    t1_to_t2 = "t-ends.cases";
    t3_to_t8 = "t-evidence.cases";
    q1_to_q3 = "q-delivery.cases";
    q4_to_q6 = "q-holds.cases";
    w1_to_w3 = "w-judgement.cases";
    w4_to_w5 = "w-wrap-up.cases";
    w6 = "w-waits.cases";
    w7_to_w10 = "w-digest.cases";
    silence = "w-silence.cases";
    s11 = "s-timeouts.cases";
    t9_to_t10 = "t-deaths.cases";
    q7_to_q8 = "q-conversations.cases";
    w11_to_w12 = "w-teams.cases";
    k1_to_k4 = "k-tasks.cases";
    k2_to_k4_in_teams = "k-teams.cases";
    c1_to_c7 = "c-carry-on.cases";
    explanations = "x-explanations.cases";
}
