//! Inputs that long runs of the fuzzers found, for the code that they reach or a check that they failed.

use std::fs;
use std::path::Path;

use lastword_fuzz::*;

fn replay(target: &str, check: impl Fn(&[u8])) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("kept").join(target);
    let files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()));
    assert!(files.len() >= 16, "{target} has only {} inputs", files.len());
    files.iter().for_each(|file| check(&fs::read(file).unwrap()));
}

#[test]
fn every_target_passes_on_its_kept_inputs() {
    replay("decode", |input| run(input, decode));
    replay("driver", |input| drop(driver(input)));
    replay("invariants", |input| run(input, invariants));
    replay("live_equals_replay", |input| run(input, live_equals_replay));
    replay("protocol", |input| run(input, protocol));
    replay("recovery", |input| run(input, recovery));
    replay("translators", |input| run(input, translators));
}
