//! What a command costs the writer: deciding, encoding and folding, with no disk to hide it.

use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use lastword_benches::Recorder;
use lastword_benches::workload::{CHATS, TURN, WARM, chat, command, commands, opening};
use lastword_core::command::*;
use lastword_core::{End, Hold, Labels, ReportState, Request, Timestamp, View};
use lastword_store::Engine;

use crate::{Plan, Round, Row, timed};

const MANY_CHATS: u64 = 100_000;
const TOUCHED: u64 = 10;

pub struct Books {
    engine: Engine,
    recorder: Recorder,
}

impl Books {
    pub fn after(requests: impl IntoIterator<Item = Request>) -> Result<Self> {
        let recorder = Recorder::default();
        let mut books = Self { engine: recorder.engine(), recorder };
        books.play(requests)?;
        Ok(books)
    }

    fn play(&mut self, requests: impl IntoIterator<Item = Request>) -> Result<()> {
        let now = SystemTime::now().into();
        for request in requests {
            self.engine.submit(now, &[request])?;
            self.engine.commit()?;
            self.recorder.take();
        }
        Ok(())
    }

    /// For each of them.
    fn time(&mut self, requests: impl IntoIterator<Item = Request>) -> Result<Duration> {
        let requests = Vec::from_iter(requests);
        let count = requests.len() as u32;
        Ok(timed(|| self.play(requests))? / count)
    }

    fn view(&self, session: &str) -> Option<View> {
        Some(self.engine.state().session(session)?.view(&Labels::default()))
    }
}

/// A turn of each of the first `active` chats.
fn turns_of(mut books: Books, active: u64, from: u64) -> Round<'static> {
    let mut script = commands(active, from);
    Box::new(move || books.time(script.by_ref().take((active * TURN) as usize)))
}

pub fn by_sessions(plan: Plan) -> Result<Vec<Row>> {
    let (few, many, warm) = (plan.size(CHATS), plan.size(MANY_CHATS), plan.size(WARM));
    let mut rows = Vec::new();
    for (what, active) in [
        ("A command: 1,000 sessions, then 100,000 with 1,000 at work", few),
        ("A command: 1,000 sessions, then 100,000 all at work", many),
    ] {
        let field = [
            turns_of(Books::after(opening(few, warm))?, few, warm),
            turns_of(Books::after(opening(many, warm))?, active, warm),
        ];
        rows.push(Row { what, unit: "µs", figures: plan.medians(9, field)? });
    }
    Ok(rows)
}

pub fn by_turns(plan: Plan) -> Result<Vec<Row>> {
    let turn = |from| (from..from + TURN).map(|step| command(0, step));
    let tenth = move || Books::after(opening(1, 9 * TURN))?.time(turn(9 * TURN));
    let late = plan.size(100_000) * TURN;
    let field = [Box::new(tenth), turns_of(Books::after(opening(1, late))?, 1, late)];
    let what = "A command: a session's 10th turn, then its 100,000th";
    Ok(vec![Row { what, unit: "µs", figures: plan.medians(999, field)? }])
}

pub fn by_what_is_touched(plan: Plan) -> Result<Vec<Row>> {
    let cases = [
        ("`tick` with 10 due: 1,000 sessions, then 100,000", tick as fn(&mut Books) -> _),
        ("`pause` of 10: 1,000 sessions, then 100,000", pause),
        ("`report`: 1,000 busy workers with unread reports, then 100,000", report),
    ];
    let [mut few, mut many] = [team(plan.size(CHATS))?, team(plan.size(MANY_CHATS))?];
    let measure = |(what, case): (_, fn(&mut Books) -> _)| {
        let figures =
            plan.medians(999, [Box::new(|| case(&mut few)), Box::new(|| case(&mut many))]);
        Ok(Row { what, unit: "µs", figures: figures? })
    };
    cases.into_iter().map(measure).collect()
}

/// Workers of one orchestrator, each in a turn and with a report unread, and a few sessions in a group.
fn team(workers: u64) -> Result<Books> {
    let with_agent = |open: Open| {
        let started = AgentStarted::new(&open.session, 1);
        [open.into(), started.into()]
    };
    let at_work = (0..workers).flat_map(|n| [TurnStart::new(chat(n), 1, "t").into(), progress(n)]);
    let workers = (0..workers).map(|number| Open::new(chat(number)).parent("lead"));
    let members = (0..TOUCHED).map(|number| Open::new(member(number)).groups(["few".into()]));
    let sessions = [Open::new("lead")].into_iter().chain(workers).chain(members);
    Books::after(sessions.flat_map(with_agent).chain(at_work))
}

fn progress(worker: u64) -> Request {
    Report::new(chat(worker), ReportState::Progress, "Halfway.").into()
}

fn member(number: u64) -> String {
    format!("member-{number}")
}

fn tick(books: &mut Books) -> Result<Duration> {
    let (turn, past) = (format!("{:?}", SystemTime::now()), Timestamp::from(1));
    books.play((0..TOUCHED).flat_map(|number| {
        let limited = TurnEnd::new(member(number), 1, &*turn, End::UsageLimit).resets_at(past);
        [TurnStart::new(member(number), 1, &*turn).into(), limited.into()]
    }))?;
    let is_held =
        |books: &Books| books.view(&member(0)).and_then(|it| it.hold) == Some(Hold::Limit);
    let (was_held, took) = (is_held(books), books.time([Tick::new().into()])?);
    ensure!(was_held && !is_held(books), "the tick had nothing to do");
    Ok(took)
}

fn pause(books: &mut Books) -> Result<Duration> {
    books.time([Pause::new("few").into(), Unpause::new("few").into()])
}

fn report(books: &mut Books) -> Result<Duration> {
    books.time([progress(0)])
}
