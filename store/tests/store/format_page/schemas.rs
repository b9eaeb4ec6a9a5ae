//! Compares today's schema with that of format 1, which the first release reads.

use std::collections::BTreeSet;

use bincode::config::standard;
use lastword_core::Event;

use super::body::{Decoder, SCHEMA};

pub const FORMAT_1: &str = include_str!("../../golden/1/schema.txt");

#[test]
fn an_event_is_marked_1_exactly_if_format_1_reads_it_as_the_same_thing() {
    let (today, format_1) = (Decoder::new(SCHEMA), Decoder::new(FORMAT_1));
    let mut kinds = [BTreeSet::new(), BTreeSet::new()];
    for body in today.examples("Fact") {
        let (change, _) = bincode::serde::decode_from_slice(&body, standard()).unwrap();
        let version = Event::new(None, 0.into(), change).format_version();
        let fact = today.decode("Fact", &body).unwrap();
        let expected = (version == 1).then(|| fact.clone());
        assert_eq!(format_1.decode("Fact", &body), expected, "{fact} is marked {version}");
        kinds[usize::from(version) - 1].insert(fact[0].as_str().unwrap().to_owned());
    }
    // These are of format 1, unless they hold a word of format 2.
    let of_either = [
        "agent_end_ordered",
        "digest_noted",
        "judgement_owed",
        "send_claimed",
        "stop_recorded",
        "timer_set",
        "turn_claimed",
        "turn_decided",
        "turn_disowned",
        "wrap_up_issued",
    ];
    assert_eq!(Vec::from_iter(kinds[0].intersection(&kinds[1])), of_either);
}

#[test]
fn every_event_of_format_1_means_today_what_it_did() {
    let (today, format_1) = (Decoder::new(SCHEMA), Decoder::new(FORMAT_1));
    for body in format_1.examples("Fact") {
        assert_eq!(today.decode("Fact", &body), format_1.decode("Fact", &body));
    }
}
