//! No time or duration makes a rule panic, wrap around or loop.

use std::time::{Duration, UNIX_EPOCH};

use super::*;

#[test]
fn a_request_is_dated_by_its_own_time_or_else_by_the_clock() {
    let mut books = Books::chat();
    books.now = 9_000;
    let start = Request::new(TurnStart::new("c", 1, "t1")).at(2_000);
    books.unit(&[start, TurnEnd::new("c", 1, "t1", End::Completed).into()]).unwrap();
    assert_eq!(books.view("c").label.unwrap(), "Worked for 7s");
}

#[test]
fn a_turn_that_is_stored_late_has_its_whole_grace_after_the_stop() {
    let mut books = Books::chat();
    books.run(SendMessage::new("c", "m1", By::Person));
    books.run(HandOver::new("c", "m1"));
    books.now = 60_000;
    books.run(Stop::new("c", By::Person));
    books.run(Request::new(TurnStart::new("c", 1, "t1").sends(vec!["m1".into()])).at(1_000));
    assert_eq!(books.deadline(), Some(70_000));
}

#[test]
fn the_longest_turn_has_a_label() {
    let mut books = Books::chat();
    books.run(TurnStart::new("c", 1, "t1"));
    books.run(Evidence::new("c", 1, Found::Exited).exited_at(u64::MAX));
    assert_eq!(books.view("c").label.unwrap(), "Failed after 5124095576030h 25m 51s");
}

#[test]
fn a_deadline_past_the_end_of_time_does_not_wrap_around() {
    let mut books = Books::chat();
    books.run(TurnStart::new("c", 1, "t1"));
    books.run(Request::new(Stop::new("c", By::Person)).at(u64::MAX - 1));
    assert_eq!(books.deadline(), Some(u64::MAX));
}

#[test]
fn the_longest_duration_turns_a_deadline_off() {
    let mut settings = Settings::default();
    settings.stall = Duration::MAX;
    let mut books = Books::worker(settings);
    books.run(Request::new(Tick::new()).at(u64::MAX - 1));
    assert_eq!(books.view("o").digest, []);
}

#[test]
fn a_tick_ends_even_if_every_new_deadline_is_due_at_once() {
    let mut books = Books::worker(Settings::default());
    books.now = u64::MAX;
    books.run(Wait::new("w", "build", WaitKind::Shell));
    books.run(TurnEnd::new("w", 1, "t1", End::Completed));
    books.run(WaitEnd::new("w", "build"));
    books.run(Tick::new());
    assert_eq!(books.deadline(), None);
    assert_eq!(books.view("o").digest[0].kind, News::Silent);
}

#[test]
fn a_limit_that_reset_long_ago_is_lifted_by_the_next_tick() {
    let mut books = Books::chat();
    books.now = 1_000;
    books.run(TurnStart::new("c", 1, "t1"));
    books.run(TurnEnd::new("c", 1, "t1", End::UsageLimit).resets_at(0));
    assert_eq!(books.view("c").hold, Some(Hold::Limit));
    books.run(Tick::new());
    assert_eq!(books.view("c").hold, None);
}

#[test]
fn a_system_time_before_the_epoch_is_zero() {
    let second = Duration::from_secs(1);
    assert_eq!(Timestamp::from(UNIX_EPOCH - second).get(), 0);
    assert_eq!(Timestamp::from(UNIX_EPOCH + second).get(), 1_000);
}
