//! Fuzzes [`lastword_fuzz::live_equals_replay`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| lastword_fuzz::run(
    input,
    lastword_fuzz::live_equals_replay
));
