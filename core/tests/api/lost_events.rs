//! A salvaged log lacks some events.

use super::*;

#[test]
fn a_lost_event_makes_no_later_report_replace_an_unread_one() {
    let report = |text| Report::new("w", ReportState::Progress, text);
    let mut books = Books::worker(Settings::default());
    books.run(report("first"));
    let kept = books.log.len();
    books.run(Annotate::new("o", "lost"));
    books.log.truncate(kept);
    books.run(report("second"));

    books.state = books.replayed();
    books.run(report("third"));
    let texts = Vec::from_iter(books.view("o").digest.into_iter().flat_map(|it| it.text));
    assert_eq!(texts, ["first", "second", "third"].map(Text::from));
}

#[test]
fn a_digest_that_was_thinned_with_gaps_equals_its_snapshot() {
    let mut books = Books::worker(Settings::default());
    for _ in 0..lastword_core::limits::FULL_DIGEST + 3 {
        books.run(Report::new("w", ReportState::Progress, ""));
    }
    let is_thinning = |event: &Event| serde_json::json!(event.change)["digest_thinned"].is_object();
    books.log.remove(books.log.iter().position(is_thinning).unwrap());

    let salvaged = books.replayed();
    let stored = serde_json::to_string(&salvaged.snapshot()).unwrap();
    assert!(State::from(serde_json::from_str::<Snapshot>(&stored).unwrap()) == salvaged);
}

#[test]
fn a_session_whose_forgetting_was_lost_moves_to_its_new_parent() {
    let mut books = Books::default();
    books.run(Open::new("o"));
    books.run(Open::new("w").parent("o"));
    let kept = books.log.len();
    books.run(Close::new("w"));
    books.run(Forget::new("w"));
    books.log.truncate(kept);
    books.run(Open::new("w"));

    let salvaged = books.replayed();
    assert!(State::from(salvaged.snapshot()) == salvaged);
}
