//! Paged history, counters, standbys and copies, in folders.
#![allow(clippy::unwrap_used, reason = "a test's helpers")]

use std::thread;
use std::time::Duration;

use lastword::command::{AgentStarted, Annotate, Open, Pause, TurnEnd, TurnStart};
use lastword::history::{HistoryEntry, Page, Query, Topic, TurnPage};
use lastword::{By, End, Error, Host, Options, Reader, Request, maintenance};
use tempfile::tempdir;

fn pages(mut query: Query, read: impl Fn(&Query) -> Result<Page, Error>) -> Vec<Page> {
    let mut pages = vec![read(&query).unwrap()];
    while let Some(next) = pages.last().unwrap().next {
        query.after = next;
        pages.push(read(&query).unwrap());
    }
    pages
}

fn entries(pages: Vec<Page>) -> Vec<HistoryEntry> {
    pages.into_iter().flat_map(|page| page.entries).collect()
}

/// Sessions `a` and `b` take turns to be annotated, at times 0 to 599, over several segments.
fn fill(host: &Host) {
    host.submit_all([Open::new("a").into(), Open::new("b").into()]).wait().unwrap();
    for n in 0..600 {
        let note = Annotate::new(["a", "b"][n % 2], format!("{n:2000}"));
        host.call(Request::new(note).at(n as u64)).unwrap();
    }
}

#[test]
fn pages_give_each_event_once_and_in_order_across_segments() {
    let folder = tempdir().unwrap();
    let host = Host::open(&folder).unwrap();
    fill(&host);
    let query = Query::default().session("b").until(600).limit(7);

    let all = pages(query.clone(), |it| host.history(it));
    assert_eq!(all.len(), 300_usize.div_ceil(7));
    assert_eq!(all, pages(query, |it| Reader::open(&folder)?.history(it)));
    assert!(entries(all).iter().map(|it| it.at.get()).eq((1..600).step_by(2)));
}

#[test]
fn filters_combine_and_routine_events_come_only_when_asked_for() {
    let folder = tempdir().unwrap();
    let host = Host::open(&folder).unwrap();
    fill(&host);
    host.call(Request::new(Pause::new("g")).key("k")).unwrap();
    let topics =
        |query| Vec::from_iter(host.history(&query).unwrap().entries.iter().map(|it| it.topic));

    assert_eq!(topics(Query::default().after(601)), [Topic::Hold]);
    assert_eq!(topics(Query::default().topic(Topic::Routine)), [Topic::Routine]);
    assert_eq!(topics(Query::default().topic(Topic::Hold).session("a")), []);
    assert_eq!(topics(Query::default().since(10).until(13)).len(), 3);
    assert_eq!(topics(Query::default().after(u64::MAX)), []);
}

#[test]
fn a_page_never_splits_a_command_and_says_where_to_follow_from() {
    let folder = tempdir().unwrap();
    let host = Host::open(&folder).unwrap();
    let chat = host.session("chat").unwrap();
    let reader = Reader::open(&folder).unwrap();
    let end = reader.history(&Query::default()).unwrap();
    assert_eq!((end.entries.len(), end.next, end.read_to, end.kept_from), (1, None, 1, 1));

    chat.send("m1", By::Person, "Hello.").unwrap();
    chat.stop(By::Person).unwrap();
    let query = Query::default().after(end.read_to).limit(1);
    let sizes = pages(query, |it| reader.history(it)).into_iter().map(|it| it.entries.len());
    assert_eq!(Vec::from_iter(sizes), [1, 4]);
}

#[test]
fn a_copy_keeps_positions_and_history_even_if_the_start_was_dropped() {
    let folder = tempdir().unwrap();
    let [from, to] = ["from", "to"].map(|name| folder.path().join(name));
    let mut options = Options::default();
    options.retention.max_bytes = Some(300_000);
    let host = Host::open_with(&from, options).unwrap();
    fill(&host);
    assert!(maintenance::copy(&from, &to, drop).unwrap_err().to_string().contains("has it open"));
    drop(host);

    assert_eq!(maintenance::copy(&from, &to, drop).unwrap().sessions, 2);
    let history = |store| pages(Query::default(), |it| Reader::open(store)?.history(it));
    assert!(history(&from)[0].kept_from > 1);
    assert_eq!(entries(history(&from)), entries(history(&to)));
    assert!(matches!(maintenance::copy(&from, &to, drop), Err(Error::NotEmpty { .. })));
    let copy = Host::open(&to).unwrap();
    assert_eq!(copy.view("b").unwrap(), Reader::open(&from).unwrap().view("b").unwrap());
    assert!(!copy.explain("b", None).unwrap().whole_history);
}

#[test]
fn the_counters_add_up() {
    let folder = tempdir().unwrap();
    let host = Host::open(&folder).unwrap();
    host.session("a").unwrap();
    let tickets = Vec::from_iter((0..500).map(|n| host.submit(Annotate::new("a", n.to_string()))));
    tickets.into_iter().for_each(|it| _ = it.wait().unwrap());

    let it = host.metrics();
    assert_eq!((it.jobs, it.queue_depth), (501, 0));
    assert!(it.last_batch <= it.largest_batch && it.jobs <= it.batches * it.largest_batch);
    assert!(
        it.last_sync_micros <= it.longest_sync_micros && it.longest_sync_micros <= it.sync_micros
    );
    assert!(it.sync_micros > 0);
}

#[test]
fn a_standby_gets_a_folder_once_its_host_has_gone() {
    let folder = tempdir().unwrap();
    let first = Host::open(&folder).unwrap();
    let mut options = Options::default();
    options.standby = Duration::from_millis(50);
    assert!(matches!(Host::open_with(&folder, options.clone()), Err(Error::Locked { .. })));
    options.standby = Duration::MAX;
    thread::scope(|scope| {
        let standby = scope.spawn(|| Host::open_with(&folder, options).unwrap());
        first.session("chat").unwrap();
        drop(first);
        standby.join().unwrap().view("chat").unwrap();
    });
}

#[test]
fn a_connection_string_is_never_taken_for_a_folder() {
    for text in [
        "postgres://app:hunter@db/books",
        "user=app password = hunter",
        "\"jdbc:postgresql://hunter\"",
    ] {
        let error = Host::open(text).unwrap_err().to_string();
        assert!(error.contains("connection string") && !error.contains("hunter"), "{error}");
    }
}

#[test]
fn paging_through_turns_ends_even_if_their_names_repeat() {
    let folder = tempdir().unwrap();
    let host = Host::open(&folder).unwrap();
    host.call(Open::new("c")).and_then(|_| host.call(AgentStarted::new("c", 1))).unwrap();
    for turn in (0..40).map(|n| (n % 20).to_string()) {
        let end = TurnEnd::new("c", 1, &*turn, End::Completed);
        host.submit_all([TurnStart::new("c", 1, turn).into(), end.into()]).wait().unwrap();
    }
    let next = |page: &TurnPage| Some(host.turns("c", Some(page.next.as_ref()?), 10).unwrap());
    let pages = std::iter::successors(host.turns("c", None, 10).ok(), next).take(9);
    assert_eq!(Vec::from_iter(pages.map(|page| page.turns.len())), [10, 10, 10]);
}
