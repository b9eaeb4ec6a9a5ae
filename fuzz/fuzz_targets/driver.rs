//! Fuzzes [`lastword_fuzz::driver`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| drop(lastword_fuzz::driver(input)));
