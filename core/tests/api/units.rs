//! Several requests in one `decide` are one unit.

use super::*;

#[test]
fn a_command_that_says_what_is_known_stores_no_fact_again() {
    let mut books = Books::default();
    let requests: [Request; 5] = [
        Open::new("c").script(true).into(),
        ConfigureAgent::new("c", "claude", "claude").into(),
        SetConversation::new("c", "c1", "claude").into(),
        AgentActive::new("c", 1, true).into(),
        Quit::new().into(),
    ];
    books.run(Open::new("c"));
    books.run(AgentStarted::new("c", 1));
    books.unit(&requests).unwrap();
    let stored = books.log.len();
    books.unit(&requests).unwrap();
    assert_eq!(books.log[stored..], []);
}

#[test]
fn each_request_sees_those_before_it() {
    let mut books = Books::default();
    let answers = books.unit(&[
        Open::new("c").into(),
        AgentStarted::new("c", 1).into(),
        TurnStart::new("c", 1, "t1").into(),
        Stop::new("c", By::Person).into(),
        Stop::new("c", By::Person).into(),
    ]);
    assert_eq!(answers.unwrap()[3..], [Answer::Recorded, Answer::Already]);
    assert_eq!(books.view("c").stops.len(), 1);
}

#[test]
fn a_refusal_of_the_last_undoes_all() {
    let mut books = Books::chat();
    let before = books.state.clone();
    let send = Request::new(SendMessage::new("c", "m1", By::Person)).key("k");
    let refused = books.unit(&[Open::new("new").into(), send.clone(), Clear::new("c").into()]);
    assert_eq!(refused.unwrap_err().reason, Reason::Busy);
    assert_eq!(books.state, before);

    assert_eq!(books.run(send), Answer::Ok);
    assert_eq!(books.view("c").sends.len(), 1);
}

#[test]
fn a_key_holds_within_the_unit() {
    let mut books = Books::chat();
    let stop = Request::new(Stop::new("c", By::Person)).key("k");
    let quit = Request::new(Quit::new()).key("k");
    let answers =
        books.unit(&[stop.clone(), quit.clone(), TurnStart::new("c", 1, "t1").into(), stop, quit]);
    assert_eq!(answers.unwrap()[3], Answer::Idle);
    assert!(!books.view("c").resumable);
}

#[test]
fn a_session_that_the_unit_forgot_is_unknown_to_the_rest_of_it() {
    let mut books = Books::default();
    books.run(Open::new("c"));
    let refused =
        books.unit(&[Close::new("c").into(), Forget::new("c").into(), Resume::new("c").into()]);
    assert_eq!(refused.unwrap_err().reason, Reason::UnknownSession);
}

/// The indexes of workers, groups and deadlines are not updated until the unit is over.
#[test]
fn a_unit_decides_the_same_events_as_its_requests_one_by_one() {
    let team = || vec![Group::from("team")];
    let requests = [
        Open::new("o").into(),
        Open::new("other").into(),
        Open::new("w").parent("o").groups(team()).into(),
        AgentStarted::new("w", 1).into(),
        TurnStart::new("w", 1, "t1").into(),
        Pause::new("team").into(),
        Open::new("late").groups(team()).into(),
        SendMessage::new("other", "m1", By::Person).into(),
        Stop::new("o", By::Person).all(true).into(),
        Request::new(Tick::new()).at(10_000),
        Evidence::new("w", 1, Found::Exited).into(),
        Close::new("w").into(),
        Forget::new("w").into(),
        Unpause::new("team").into(),
        Open::new("w").into(),
        Close::new("o").into(),
        Forget::new("o").into(),
    ];
    let mut one_by_one = Books::default();
    let answers: Vec<_> = requests.iter().map(|it| one_by_one.run(it.clone())).collect();

    let mut together = Books::default();
    assert_eq!(together.unit(&requests).unwrap(), answers);
    assert_eq!(together.log, one_by_one.log);
}

#[test]
fn a_command_that_changes_nothing_stores_nothing() {
    let mut books = Books::worker(Settings::default());
    books.run(SendMessage::new("w", "m1", By::Person));
    books.run(Pause::new("team"));
    books.run(Close::new("o"));
    let stored = books.log.len();
    let repeats = [
        Open::new("w").groups([]).into(),
        SendMessage::new("w", "m1", By::Person).into(),
        TurnStart::new("w", 1, "t1").into(),
        Stop::new("w", By::Person).turn("t0").into(),
        Resume::new("w").into(),
        Pause::new("team").into(),
        Close::new("o").into(),
        Tick::new().into(),
    ];
    books.unit(&repeats).unwrap();
    assert_eq!(books.log[stored..], []);
}
