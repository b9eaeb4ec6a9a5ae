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
    let requests: [fn(String) -> Request; 7] = [
        |name| Open::new(name).into(),
        |name| Open::new("c").groups([name.into()]).into(),
        |name| Pause::new(name).into(),
        |name| SendMessage::new("c", name, By::Person).into(),
        |name| TurnStart::new("c", 1, name).into(),
        |name| Wait::new("c", name, WaitKind::Shell).into(),
        |name| Request::new(Tick::new()).key(name),
    ];
    for request in requests {
        assert_at_most(1024, request);
        assert_eq!(Books::chat().refusal(request(String::new())), Some(Reason::Invalid));
    }
}

#[test]
fn no_limit_refuses_a_stop_or_a_turns_end() {
    let long = "x".repeat(1025);
    let mut books = Books::worker(Settings::default());
    assert_eq!(books.run(Stop::new("w", By::Person).turn(&*long)), Answer::TooLate);
    let stop = Request::new(Stop::new("w", By::Person).caller(&*long)).key(&*long);
    assert_eq!(books.run(stop.clone()), Answer::Recorded);
    assert_eq!(books.run(stop), Answer::Already, "an overlong key is not remembered");
    assert_eq!(books.view("w").stops[0].caller.as_deref(), Some(&long[..1024]));
    let end = Request::new(TurnEnd::new("w", 1, "t1", End::Cancelled)).key(&*long);
    assert_eq!(books.run(end), Answer::Ok);
    assert_eq!(books.refusal(Close::new("w").caller("")), Some(Reason::Invalid));
}

#[test]
fn a_refusal_quotes_4_kib_at_most() {
    let stop = Stop::new("x".repeat(1 << 20), By::Person);
    assert_eq!(Books::chat().unit(&[stop.into()]).unwrap_err().message.len(), 4096);
}

#[test]
fn the_waiting_sends_hold_64_mib() {
    let (mut books, text) = (Books::chat(), Text::from("x".repeat(4_194_304)));
    for n in 0..16 {
        books.run(SendMessage::new("c", format!("m{n}"), By::Person).text(&text));
    }
    let one_more = SendMessage::new("c", "more", By::Person).text("x");
    assert_eq!(books.refusal(one_more), Some(Reason::TooLarge));
}

#[test]
fn a_message_has_32_attachments_which_count_among_the_waiting_bytes() {
    let message = |id: &str, count: usize, bytes: usize| {
        let attachment = Attachment::new("text/plain", "x".repeat(bytes));
        SendMessage::new("c", id, By::Person).attachments(vec![attachment; count])
    };
    let mut books = Books::chat();
    assert_eq!(books.refusal(message("m1", 33, 1)), Some(Reason::TooLarge));
    assert_eq!(books.refusal(message("m1", 32, 2 << 20)), None);
    assert_eq!(books.refusal(message("m2", 1, 1)), Some(Reason::TooLarge));
}

#[test]
fn the_open_prompts_hold_64_mib() {
    let (mut books, tool) = (Books::chat(), Text::from("x".repeat(4_194_304)));
    for n in 0..16 {
        books.run(Ask::new("c", 1, format!("p{n}"), &tool));
    }
    assert_eq!(books.refusal(Ask::new("c", 1, "more", "x")), Some(Reason::TooLarge));
}

#[test]
fn the_latest_tasks_id_is_known_after_its_message_has_left_the_window() {
    let mut books = Books::chat();
    books.run(StartTask::new("c", "task", By::Person));
    books.run(Withdraw::new("c", "task"));
    for n in 0..32 {
        books.run(SendMessage::new("c", format!("m{n}"), By::Person));
        books.run(Withdraw::new("c", format!("m{n}")));
    }
    assert_eq!(books.run(StartTask::new("c", "task", By::Person)), Answer::Duplicate);
}

#[test]
fn workers_nest_64_deep() {
    let mut books = Books::default();
    books.run(Open::new("0"));
    let open = |depth: u32| Open::new(depth.to_string()).parent((depth - 1).to_string());
    (1..=64).for_each(|depth| _ = books.run(open(depth)));
    assert_eq!(books.refusal(open(65)), Some(Reason::TooLarge));
}

#[test]
fn a_full_digest_keeps_each_workers_latest_report_and_end_and_counts_the_rest() {
    let mut books = Books::worker(Settings::default());
    books.run(Open::new("quiet").parent("o"));
    books.run(Report::new("quiet", ReportState::Done, "said once"));
    books.now = 1_800_000;
    books.run(Tick::new());
    books.run(TurnEnd::new("w", 1, "t1", End::Failed));
    for n in 1..=1100 {
        books.run(Report::new("w", ReportState::Progress, n.to_string()));
    }
    let digest = books.view("o").digest;
    let brief = |it: &view::EntryView| (it.kind, it.text.as_deref().map(String::from), it.omitted);
    let kept = [
        (News::Report, Some("said once".into()), 0),
        (News::Stalled, None, 0),
        (News::Failed, None, 0),
        (News::Report, Some("80".into()), 79),
    ];
    assert_eq!(Vec::from_iter(digest[..4].iter().map(brief)), kept);
    assert_eq!((digest.len(), digest[1023].text.as_deref()), (1024, Some("1100")));
    assert_eq!(books.replayed(), books.state);
}

#[test]
fn a_digest_is_also_full_at_64_mib() {
    let (mut books, text) = (Books::worker(Settings::default()), Text::from("x".repeat(4_194_304)));
    (0..17).for_each(|_| _ = books.run(Report::new("w", ReportState::Progress, &text)));
    assert_eq!(books.view("o").digest.len(), 16);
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

#[test]
fn the_window_of_turns_shrinks_again_once_a_replaced_agent_is_gone() {
    let mut books = Books::chat();
    books.run(AgentStarted::new("c", 2).replace(true));
    let turns_after = |books: &mut Books, turn: usize| {
        books.run(TurnStart::new("c", 2, turn.to_string()));
        books.run(TurnEnd::new("c", 2, turn.to_string(), End::Completed));
        books.view("c").turns.len()
    };
    let most = (0..32).map(|turn| turns_after(&mut books, turn)).max();
    assert_eq!(most, Some(17));
    books.run(Evidence::new("c", 1, Found::Absent));
    assert_eq!(turns_after(&mut books, 99), 16);
}
