//! The handle: tickets, effects, subscriptions, deadlines and dropping.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers")]

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use lastword::command::*;
use lastword::*;
use tempfile::TempDir;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

fn open() -> (TempDir, Host) {
    let folder = TempDir::new().unwrap();
    let host = Host::open(&folder).unwrap();
    (folder, host)
}

fn at_work(host: &Host) -> Session {
    let chat = host.session("c").unwrap();
    host.call(AgentStarted::new("c", 1)).unwrap();
    host.call(TurnStart::new("c", 1, "t1")).unwrap();
    chat
}

fn next<T>(feed: &mut Feed<T>) -> T {
    let Poll::Ready(Some(item)) = feed.next_within(PATIENCE) else { panic!("nothing came") };
    item
}

fn is_drained<T>(feed: &mut Feed<T>) -> bool {
    feed.next_within(Duration::ZERO).is_pending()
}

/// An executor of a few lines, to show that no runtime is needed.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (mut future, waker) = (pin!(future), Waker::from(Arc::new(Unpark(thread::current()))));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

#[test]
fn a_subscriber_hears_of_a_change_that_was_undone_before_it_looked() {
    let (_folder, host) = open();
    host.call(Open::new("c")).and_then(|_| host.call(Annotate::new("c", "1"))).unwrap();
    let mut updates = host.subscribe();
    host.call(Annotate::new("c", "2")).and_then(|_| host.call(Annotate::new("c", "1"))).unwrap();
    assert!(updates.next_within(Duration::ZERO).is_ready());
}

#[test]
fn tickets_views_and_feeds_can_be_awaited() {
    let (_folder, host) = open();
    let mut updates = host.subscribe();
    block_on(async {
        assert_eq!(host.submit(Open::new("c")).await.unwrap(), Answer::Ok);
        assert_eq!(updates.next_async().await.unwrap().session, "c".into());
        drop(host.submit(Annotate::new("c", "1")));
        assert_eq!(updates.next_async().await.unwrap().view.unwrap().data, Some("1".into()));
        let refused = host.submit_view("nobody").await.unwrap_err();
        assert_eq!(refused.reason(), Some(Reason::UnknownSession));
    });
}

#[test]
fn dropping_the_last_handle_stores_all_that_was_submitted_and_frees_the_store() {
    let (folder, host) = open();
    let (clone, feed) = (host.clone(), host.subscribe());
    let tickets = Vec::from_iter((0..5000).map(|n| host.submit(Open::new(n.to_string()))));
    drop(host);
    assert!(matches!(Host::open(&folder), Err(Error::Locked { .. })));
    drop(clone);
    assert!(tickets.iter().all(Ticket::is_ready));
    assert_eq!(feed.count(), 5000, "a feed ends, after what it holds");
    assert_eq!(Host::open(&folder).unwrap().views(None).count(), 5000);
}

#[test]
fn a_unit_is_stored_whole_or_not_at_all() {
    let (_folder, host) = open();
    let refused = host.submit_all([Open::new("a").into(), Resume::new("nobody").into()]).wait();
    assert_eq!(refused.unwrap_err().reason(), Some(Reason::UnknownSession));
    assert!(host.view("a").is_err());
    let taken = host.submit_all([Open::new("a").into(), Close::new("a").into()]).wait();
    assert_eq!(taken.unwrap(), [Answer::Ok, Answer::Idle]);
}

#[test]
fn a_consumer_that_reads_nothing_stalls_no_thread_and_then_gets_each_effect_once() {
    let (_folder, host) = open();
    let (mut effects, _unread) = (host.effects().unwrap(), host.subscribe());
    thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            let chat = host.session(name).unwrap();
            scope.spawn(move || {
                (0..300).for_each(|n| _ = chat.send(n.to_string(), By::Person, "").unwrap())
            });
        }
    });
    let mut order = std::collections::BTreeMap::<_, Vec<u32>>::new();
    for _ in 0..1200 {
        let Effect { session, action: Action::Deliver { send, .. }, .. } = next(&mut effects)
        else {
            panic!()
        };
        order.entry(session).or_default().push(send.parse().unwrap());
    }
    assert!(is_drained(&mut effects));
    assert!(order.into_values().all(|sends| sends.into_iter().eq(0..300)));
}

#[test]
fn effects_have_one_consumer_and_the_next_starts_with_those_outstanding() {
    let (folder, host) = open();
    at_work(&host).stop(By::Person).unwrap();
    let mut first = host.effects().unwrap();
    let interrupt = next(&mut first);
    assert!(matches!(host.effects(), Err(Error::EffectsTaken)));
    drop(first);
    assert_eq!(next(&mut host.effects().unwrap()), interrupt);
    drop(host);
    assert_eq!(next(&mut Host::open(&folder).unwrap().effects().unwrap()), interrupt);
}

#[test]
fn an_effect_that_is_listed_anew_comes_again_and_one_that_is_overtaken_does_not() {
    let (_folder, host) = open();
    let (chat, mut effects) = (host.session("c").unwrap(), host.effects().unwrap());
    chat.queue("m", By::Person, "Hello.").unwrap();
    let first = next(&mut effects);
    host.submit_all([Stop::new("c", By::Person).into(), Resume::new("c").into()]).wait().unwrap();
    let again = next(&mut effects);
    assert!(again.action == first.action && again.id != first.id);

    chat.send("overtaken", By::Person, "Hello?").unwrap();
    chat.stop(By::Person).unwrap();
    assert!(is_drained(&mut effects));
}

#[test]
fn a_subscriber_gets_each_sessions_latest_view_and_its_end() {
    let (_folder, host) = open();
    let mut updates = host.subscribe();
    let chat = host.session("c").unwrap();
    chat.close().unwrap();
    assert_eq!(next(&mut updates).view.unwrap().hold, Some(Hold::Closed));
    assert!(is_drained(&mut updates));
    host.call(Forget::new("c")).unwrap();
    assert_eq!(next(&mut updates).view, None);
}

#[test]
fn deadlines_fire_by_themselves() {
    let (folder, mut options) = (TempDir::new().unwrap(), Options::default());
    options.settings.interrupt_grace = Duration::from_millis(20);
    let host = Host::open_with(&folder, options).unwrap();
    at_work(&host).stop(By::Person).unwrap();
    let mut effects = host.effects().unwrap();
    while !matches!(next(&mut effects).action, Action::EndAgent { .. }) {}
}

#[test]
fn a_deadline_that_passed_while_no_host_ran_starts_anew() {
    let (folder, mut options) = (TempDir::new().unwrap(), Options::default());
    options.clock = Clock::Manual;
    let host = Host::open_with(&folder, options.clone()).unwrap();
    at_work(&host);
    host.call(Request::new(Stop::new("c", By::Person)).at(0)).unwrap();
    drop(host);

    (options.clock, options.settings.interrupt_grace) = (Clock::System, Duration::from_secs(3600));
    let host = Host::open_with(&folder, options).unwrap();
    host.call(Tick::new()).unwrap();
    assert!(matches!(host.view("c").unwrap().effects[0].action, Action::Interrupt { .. }));
}

#[test]
fn relaunch_asks_the_probe_about_each_agent_that_is_not_gone() {
    let (_folder, host) = open();
    let worker = at_work(&host).worker("w").unwrap();
    host.call(AgentStarted::new("w", 7).process("pid 70")).unwrap();
    host.call(TurnStart::new("w", 7, "t1")).unwrap();
    worker.stop(By::Orchestrator).unwrap();
    host.relaunch(
        |it| if it.process == Some("pid 70".into()) { Found::Absent } else { Found::Unknown },
    )
    .unwrap();

    assert_eq!(host.view("c").unwrap().label.unwrap(), "Couldn't confirm");
    let view = worker.view().unwrap();
    assert_eq!(
        (view.turns[0].by, &view.stops[0].caller),
        (Some(By::Orchestrator), &Some("c".into()))
    );
}

#[test]
fn a_folder_that_cannot_be_used_is_a_clear_error() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("file"), "").unwrap();
    let error = Host::open(folder.path().join("file/store")).unwrap_err().to_string();
    assert!(
        error.contains(if cfg!(windows) { r"file\\store" } else { "file/store" })
            && error.ends_with("a folder that you can write to"),
        "{error}"
    );
    assert!(matches!(Reader::open(&folder), Err(Error::NoStore { .. })));
}
