//! Each limit and window, at its edge. The numbers are those of `docs/rules.md`.

use super::*;

#[track_caller]
fn assert_at_most(bytes: usize, request: impl Fn(String) -> Request) {
    let mut books = Books::chat();
    assert_eq!(books.refusal(request("x".repeat(bytes + 1))), Some(Reason::TooLarge));
    assert_eq!(books.refusal(request("x".repeat(bytes))), None);
}

#[test]
fn a_name_has_1_to_1024_bytes() {
    let requests: [fn(String) -> Request; 8] = [
        |name| Open::new(name).into(),
        |name| Open::new("c").groups([name.into()]).into(),
        |name| Pause::new(name).into(),
        |name| SendMessage::new("c", name, By::Person).into(),
        |name| TurnStart::new("c", 1, name).into(),
        |name| Wait::new("c", name, WaitKind::Shell).into(),
        |name| Close::new("c").caller(name).into(),
        |name| Request::new(Tick::new()).key(name),
    ];
    for request in requests {
        assert_at_most(1024, request);
        assert_eq!(Books::chat().refusal(request(String::new())), Some(Reason::Invalid));
    }
}

#[test]
fn a_text_has_4_mib() {
    assert_at_most(4_194_304, |text| SendMessage::new("c", "m1", By::Person).text(text).into());
    assert_at_most(4_194_304, |text| Report::new("c", ReportState::Done, text).into());
}

#[test]
fn the_hosts_data_has_64_kib() {
    assert_at_most(65_536, |data| Annotate::new("c", data).into());
    assert_at_most(65_536, |data| AgentProcess::new("c", 1, data).into());
}

#[test]
fn a_detail_is_cut_to_4_kib_between_characters() {
    for (given, kept) in
        [("x".repeat(5000), "x".repeat(4096)), ("€".repeat(2000), "€".repeat(1365))]
    {
        let mut books = Books::chat();
        books.run(TurnStart::new("c", 1, "t1"));
        books.run(TurnEnd::new("c", 1, "t1", End::Failed).detail(&*given));
        books.run(SendMessage::new("c", "m1", By::Person));
        books.run(StartFailed::new("c").detail(given));
        let view = books.view("c");
        assert_eq!(view.turns[0].detail.as_deref(), Some(&*kept));
        assert_eq!(view.sends[0].detail.as_deref(), Some(&*kept));
    }
}

#[test]
fn a_session_has_64_groups() {
    let open = |count| Open::new("c").groups(Vec::from_iter((0..count).map(name::<Group>)));
    assert_eq!(Books::default().refusal(open(64)), None);
    assert_eq!(Books::default().refusal(open(65)), Some(Reason::TooLarge));
}

#[test]
fn a_session_has_4096_sends_waiting() {
    let mut books = Books::default();
    books.run(Open::new("c"));
    let send = |n| SendMessage::new("c", name::<SendId>(n), By::Person).queue(true);
    for n in 0..4096 {
        books.run(send(n));
    }
    assert_eq!(books.refusal(send(4096)), Some(Reason::TooLarge));
    assert_eq!(books.run(send(0)), Answer::Duplicate);
    books.run(Withdraw::new("c", "n0"));
    assert_eq!(books.refusal(send(4096)), None);
}

#[test]
fn a_session_has_1024_waits() {
    let mut books = Books::chat();
    let wait = |n| Wait::new("c", name::<WaitId>(n), WaitKind::Dependency);
    for n in 0..1024 {
        books.run(wait(n));
    }
    assert_eq!(books.refusal(wait(1024)), Some(Reason::TooLarge));
    assert_eq!(books.refusal(wait(0)), None);
}

#[test]
fn the_latest_16_turns_and_stops_are_remembered() {
    let mut books = Books::chat();
    for n in 0..17 {
        books.stopped_turn(1, n);
    }
    let view = books.view("c");
    assert_eq!(view.turns.len(), 16);
    assert_eq!(Vec::from_iter(view.stops.iter().map(|it| it.number)), Vec::from_iter(2..=17));
    assert_eq!(books.run(TurnStart::new("c", 1, "n1")), Answer::Duplicate);
    assert_eq!(books.run(TurnStart::new("c", 1, "n0")), Answer::Ok);
}

#[test]
fn the_latest_32_ended_sends_are_remembered_and_every_waiting_one() {
    let mut books = Books::chat();
    let send = |id: SendId| SendMessage::new("c", id, By::Person).queue(true);
    books.run(send("card".into()));
    for n in 0..33 {
        books.run(send(name(n)));
        books.run(Withdraw::new("c", name::<SendId>(n)));
    }
    let listed = Vec::from_iter(books.view("c").sends.into_iter().map(|it| it.send));
    assert_eq!(listed, Vec::from_iter(["card".into()].into_iter().chain((1..33).map(name))));
    assert_eq!(books.run(send(name(1))), Answer::Duplicate);
    assert_eq!(books.run(send(name(0))), Answer::Ok);
}

#[test]
fn the_latest_32_keys_are_remembered() {
    for command in [Command::from(Stop::new("c", By::Person)), Quit::new().into()] {
        let mut books = Books::chat();
        let keyed = |n| Request::new(command.clone()).key(name::<Key>(n));
        for n in 0..33 {
            books.run(keyed(n));
        }
        books.run(TurnStart::new("c", 1, "t1"));
        let before = books.view("c");
        books.run(keyed(1));
        assert_eq!(books.view("c"), before);
        books.run(keyed(0));
        assert_ne!(books.view("c"), before);
    }
}

#[test]
fn evidence_settles_the_latest_16_replaced_agents() {
    let mut books = Books::chat();
    for agent in 1..=17 {
        books.run(TurnStart::new("c", agent, name::<TurnId>(agent)));
        books.run(AgentStarted::new("c", agent + 1).replace(true));
    }
    let unsettled = books.state.session("c").unwrap().unsettled_agents();
    assert_eq!(Vec::from_iter(unsettled.map(|it| it.number.get())), Vec::from_iter(2..=18));
    assert_eq!(books.run(Evidence::new("c", 1, Found::Absent)), Answer::Duplicate);
    assert_eq!(books.run(Evidence::new("c", 2, Found::Absent)), Answer::Ok);
}

#[test]
fn a_turn_that_awaits_evidence_outlasts_the_window() {
    let mut books = Books::chat();
    books.stopped_turn(1, 99);
    books.run(TurnStart::new("c", 1, "left"));
    books.run(AgentStarted::new("c", 2).replace(true));
    for n in 0..20 {
        books.stopped_turn(2, n);
    }
    books.run(Evidence::new("c", 1, Found::Absent));

    let turns = books.view("c").turns;
    assert_eq!((&*turns[0].turn, turns[0].outcome), ("left", Outcome::Failed));
    let rest = Vec::from_iter(turns[1..].iter().map(|it| it.turn.clone()));
    assert_eq!(rest, Vec::from_iter((4..20).map(name::<TurnId>)));
}

impl Books {
    fn stopped_turn(&mut self, agent: u64, n: u64) {
        self.run(TurnStart::new("c", agent, name::<TurnId>(n)));
        self.run(Stop::new("c", By::Person));
        self.run(TurnEnd::new("c", agent, name::<TurnId>(n), End::Cancelled));
    }
}

fn name<T: From<String>>(n: u64) -> T {
    format!("n{n}").into()
}
