//! An effect's id is the same while it is listed, and new when the host must act again.

use std::collections::BTreeSet;

use super::*;

impl Books {
    fn ids(&self, session: &str) -> Vec<EffectId> {
        self.view(session).effects.iter().map(|effect| effect.id).collect()
    }

    /// The id of the only effect.
    #[track_caller]
    fn id(&self, session: &str) -> EffectId {
        let ids = self.ids(session);
        assert_eq!(ids.len(), 1, "{:?}", self.view(session).effects);
        ids[0]
    }

    /// The id of the only effect of `c`, after this request.
    #[track_caller]
    fn id_after(&mut self, request: impl Into<Request>) -> EffectId {
        self.run(request);
        self.id("c")
    }

    fn report(&mut self) -> Cursor {
        self.run(Report::new("w", ReportState::Progress, "news"));
        self.view("o").digest.last().unwrap().cursor
    }
}

#[track_caller]
fn assert_distinct<T: Ord + std::fmt::Debug>(ids: &[T]) {
    assert_eq!(BTreeSet::from_iter(ids).len(), ids.len(), "{ids:?}");
}

#[test]
fn deliveries_keep_their_ids_while_others_come_and_go() {
    let mut books = Books::default();
    books.run(Open::new("c"));
    for send in ["a", "b", "c"] {
        books.run(SendMessage::new("c", send, By::Person));
    }
    let listed = books.ids("c");
    assert_distinct(&listed);

    books.run(AgentStarted::new("c", 1));
    assert_eq!(books.ids("c"), listed);
    books.run(HandOver::new("c", "a"));
    assert_eq!(books.ids("c"), listed[1..]);
    books.run(Withdraw::new("c", "b"));
    assert_eq!(books.ids("c"), listed[2..]);

    books.state = books.replayed();
    assert_eq!(books.ids("c"), listed[2..]);
}

#[test]
fn a_delivery_that_was_held_is_listed_anew() {
    let mut books = Books::chat();
    let first = books.id_after(SendMessage::new("c", "card", By::Person).queue(true));
    books.run(Stop::new("c", By::Person));
    assert_ne!(books.id_after(Resume::new("c")), first);
}

#[test]
fn a_queued_delivery_is_listed_anew_when_the_send_ahead_of_it_goes() {
    let mut books = Books::chat();
    let first = books.id_after(SendMessage::new("c", "card", By::Person).queue(true));
    let ahead = books.id_after(SendMessage::new("c", "direct", By::Person));
    assert_distinct(&[first, ahead, books.id_after(Withdraw::new("c", "direct"))]);
}

#[test]
fn a_delivery_is_listed_anew_when_its_agent_dies() {
    let mut books = Books::chat();
    let first = books.id_after(SendMessage::new("c", "m1", By::Person));
    let second = books.id_after(Evidence::new("c", 1, Found::Exited));
    assert_ne!(second, first);
    assert_eq!(books.id_after(Annotate::new("c", "note")), second);
}

#[test]
fn each_thing_to_do_to_an_agent_has_its_own_id() {
    let mut books = Books::chat();
    books.run(SendMessage::new("c", "m1", By::Person));
    books.run(HandOver::new("c", "m1"));
    assert_distinct(&[
        books.id_after(Stop::new("c", By::Person)),
        books.id_after(TurnStart::new("c", 1, "t1").sends(["m1".into()])),
        books.id_after(Evidence::new("c", 1, Found::Unknown)),
        books.id_after(Heartbeat::new("c", 1)),
        books.id_after(Close::new("c")),
        books.id_after(Evidence::new("c", 1, Found::Unknown)),
        books.id_after(Evidence::new("c", 1, Found::Orphaned)),
    ]);
}

#[test]
fn an_interrupt_keeps_its_id_until_a_higher_stop_lists_another() {
    let mut books = Books::chat();
    books.run(TurnStart::new("c", 1, "t1"));
    let first = books.id_after(Stop::new("c", By::Orchestrator));
    assert_eq!(books.id_after(Heartbeat::new("c", 1)), first);
    assert_ne!(books.id_after(Stop::new("c", By::Person)), first);
}

#[test]
fn an_end_or_a_probe_keeps_its_id_through_later_stops() {
    for first in [Request::new(Evict::new("c")), Evidence::new("c", 1, Found::Unknown).into()] {
        let mut books = Books::chat();
        books.run(TurnStart::new("c", 1, "t1"));
        let id = books.id_after(first);
        assert_eq!(books.id_after(Stop::new("c", By::Person)), id);
        assert_eq!(books.id_after(Close::new("c")), id);
        assert_eq!(books.id_after(Quit::new()), id);
    }
}

#[test]
fn a_wake_is_listed_anew_only_for_what_a_read_left() {
    let mut books = Books::worker(Settings::default());
    let read = books.report();
    let first = books.id("o");
    let unread = books.report();
    assert_eq!(books.id("o"), first);

    books.run(DigestRead::new("o", read));
    let left: Vec<_> = books.view("o").digest.iter().map(|entry| entry.cursor).collect();
    assert_eq!(left, [unread]);
    let second = books.id("o");
    assert_ne!(second, first);
    books.run(DigestRead::new("o", read));
    assert_eq!(books.id("o"), second);
}

#[test]
fn a_wake_that_was_held_is_listed_anew() {
    let mut books = Books::worker(Settings::default());
    books.report();
    let first = books.id("o");
    books.run(Stop::new("o", By::Person));
    books.run(Resume::new("o"));
    assert_ne!(books.id("o"), first);
}

#[test]
fn a_wake_is_listed_anew_when_another_briefing_is_needed() {
    let mut books = Books::worker(Settings::default());
    books.report();
    let first = books.id("o");
    books.run(Brief::new("o"));
    books.run(StartFailed::new("o"));
    assert_eq!(books.id("o"), first, "the same briefing would fail again");
    books.report();
    assert_ne!(books.id("o"), first);
}

#[test]
fn the_end_of_background_work_is_listed_anew_only_for_new_work() {
    let mut books = Books::chat();
    books.run(Wait::new("c", "a", WaitKind::Shell));
    let before = books.id_after(TimeOut::new("c"));
    books.run(Evidence::new("c", 1, Found::Unknown));
    let first = books.id_after(Heartbeat::new("c", 1));
    assert_ne!(first, before);
    assert_eq!(books.id_after(Wait::new("c", "ci", WaitKind::RunMonitor)), first);
    let second = books.id_after(Wait::new("c", "b", WaitKind::Subagent));
    assert_ne!(second, first);
    assert_eq!(books.id_after(WaitEnd::new("c", "a")), second);
}

#[test]
fn a_name_that_is_used_again_repeats_no_id_or_cursor() {
    let mut books = Books::default();
    let (mut ids, mut cursors) = (Vec::new(), Vec::new());
    let open = [Open::new("o").into(), Open::new("w").parent("o").into()];
    let forget = ["w", "o"].map(|it| [Close::new(it).into(), Forget::new(it).into()]).concat();
    books.unit(&open).unwrap();
    for in_one_unit in [false, true, false] {
        cursors.push(books.report());
        ids.push(books.id("o"));
        if in_one_unit {
            books.unit(&[&forget[..], &open].concat()).unwrap();
        } else {
            books.unit(&forget).unwrap();
            books.state = books.replayed();
            books.unit(&open).unwrap();
        }
    }
    assert_distinct(&ids);
    assert_distinct(&cursors);
}
