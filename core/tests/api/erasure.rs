//! What is left of a forgotten session, in the state and in a log that is compacted.

use super::*;

fn forgotten_worker() -> Books {
    let mut books = Books::worker(Settings::default());
    books.run(Open::new("other").parent("o"));
    books.run(Report::new("other", ReportState::Done, "public"));
    books.run(Report::new("w", ReportState::Done, "private"));
    books.run(Close::new("w"));
    books.run(Evidence::new("w", 1, Found::Exited));
    books.run(Forget::new("w"));
    books
}

#[test]
fn a_forgotten_workers_entries_stay_without_their_text() {
    let digest = forgotten_worker().view("o").digest;
    let texts = Vec::from_iter(digest.iter().map(|it| (it.worker.as_str(), it.text.as_deref())));
    assert_eq!(texts, [("other", Some("public")), ("w", None)]);
}

#[test]
fn a_log_without_a_forgotten_session_replays_to_the_same_state() {
    let mut books = forgotten_worker();
    books.log = books.log.iter().filter_map(|event| event.without(|id| &**id == "w")).collect();
    let its_own = books.log.iter().filter(|event| event.session.as_deref() == Some("w"));
    assert_eq!(Vec::from_iter(its_own.map(Event::forgotten_session)), [Some(&"w".into())]);
    assert!(!format!("{:?}", books.log).contains("private"));
    assert_eq!(books.replayed(), books.state);
}

#[test]
fn a_snapshot_gives_back_the_state_with_its_indexes() {
    let mut books = Books::worker(Settings::default());
    books.run(Open::new("w").groups(["g".into()]));
    books.run(Pause::new("g"));
    let stored = serde_json::to_string(&books.state.snapshot()).unwrap();
    assert_eq!(State::from(serde_json::from_str::<Snapshot>(&stored).unwrap()), books.state);
}

/// Only a salvaged log, which has lost a forgetting, can hold a cycle.
#[test]
fn a_stop_for_all_ends_even_if_parents_form_a_cycle() {
    let (mut books, mut other) = (Books::worker(Settings::default()), Books::default());
    other.run(Open::new("w"));
    other.run(Open::new("o").parent("w"));
    evolve(&mut books.state, &other.log[1]);
    assert_eq!(books.run(Stop::new("o", By::Person).all(true)), Answer::Recorded);
}
