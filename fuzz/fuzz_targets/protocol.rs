//! Fuzzes [`lastword_fuzz::protocol`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| lastword_fuzz::run(input, lastword_fuzz::protocol));
