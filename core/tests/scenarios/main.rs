//! Runs the `.cases` files beside this one. `README.md` gives their notation.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers")]

mod checks;
mod story;

use story::Story;

fn run(cases: &str) {
    let mut failures = Vec::new();
    let mut count = 0;
    for block in format!("\n{cases}").split("\n== ").skip(1) {
        let (title, steps) = block.split_once('\n').unwrap();
        let (title, values) = title.split_once(" for x in ").unwrap_or((title, ""));
        for x in values.split(' ') {
            count += 1;
            let mut story = Story::default();
            let steps = steps.replace("$x", x);
            let mut steps = steps.lines().filter(|step| !step.is_empty() && !step.starts_with('#'));
            failures.extend(steps.find_map(|step| {
                let problem = story.step(step).err()?;
                Some(format!("{title} {x}\n    {step}\n    {problem}"))
            }));
        }
    }
    assert!(count > 0, "the file holds no scenario");
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn stops() {
    run(include_str!("stops.cases"));
}

#[test]
fn ends() {
    run(include_str!("ends.cases"));
}

#[test]
fn queue() {
    run(include_str!("queue.cases"));
}

#[test]
fn wrap_up() {
    run(include_str!("wrap-up.cases"));
}
