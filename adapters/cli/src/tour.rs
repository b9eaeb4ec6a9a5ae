//! `lastword tour`: seven stories, with real processes and a real store. Whatever it shows as a
//! result is read back from the disk, and it fails if that is not what the rules promise.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use lastword::command::CarryOn;
use lastword::supervisor::Supervisor;
use lastword::{By, Found, Hold, Host, News, Outcome, Reader, SendState, View};

use crate::books::Books;
use crate::reach::Target;
use crate::stores::Chosen;
use crate::{scripted, stop, terminal};

const PATIENCE: Duration = Duration::from_secs(20);
/// Long enough for a label to count a second.
const WORK: Duration = Duration::from_millis(1300);

pub fn main() -> Result<()> {
    let folder = tempfile::Builder::new().prefix("lastword-tour").tempdir()?;
    let store = folder.path();
    say("lastword keeps the books of a program that runs coding agents. Here the agent is a")?;
    say("scripted one. The processes and crashes are real, and each => is read from the disk.")?;
    stop_then_crash(store)?;
    crash_alone(store)?;
    no_proof(store)?;
    held_queue(store)?;
    silent_worker(store)?;
    outlive_host(store)?;
    carry_on(store)?;
    say("\nNext, with Claude Code installed: lastword run --agent claude \"your prompt\"")
}

fn stop_then_crash(store: &Path) -> Result<()> {
    say("\n1. A Stop survives a crash")?;
    let host = HostProcess::at_work(store, "stopped", &["drone"])?;
    let answer =
        stop::stop(&Target::in_store(&Chosen::default(), store.into(), "stopped"), false, None)?;
    say(&format!("   A person presses Stop ({answer}). The agent is slow to react."))?;
    host.kill()?;
    Books::settled(&store.into(), None)?;
    say("   The agent is ended all the same.")?;
    show_turn(store, "stopped", Outcome::Interrupted)
}

fn crash_alone(store: &Path) -> Result<()> {
    say("\n2. The same crash, with no Stop")?;
    HostProcess::at_work(store, "crashed", &["drone"])?.kill()?;
    Books::settled(&store.into(), None)?;
    show_turn(store, "crashed", Outcome::Failed)
}

fn no_proof(store: &Path) -> Result<()> {
    say("\n3. Without proof, no verdict")?;
    HostProcess::at_work(store, "lost", &["drone"])?.kill()?;
    say("   The next host has no way to look for the agent, as if it ran on another machine.")?;
    Host::open(store)?.relaunch(|_| Found::Unknown)?;
    show_turn(store, "lost", Outcome::Unconfirmed)?;
    say("   A later host can look, and settles it.")?;
    Books::settled(&store.into(), None)?;
    show_turn(store, "lost", Outcome::Failed)
}

fn held_queue(store: &Path) -> Result<()> {
    say("\n4. A Stop holds the queue")?;
    let show_message = |state, hold| {
        let view = Reader::open(store)?.view("queue")?;
        let found = view.sends.last().context("the message is missing")?.state;
        say(&format!("   => message: {found}, hold: {}", terminal::or_dash(view.hold)))?;
        ensure!((found, view.hold) == (state, hold), "the message should be {state}");
        Ok(())
    };
    supervised(store, |host| {
        let chat = host.session("queue")?;
        chat.send("first", By::Person, "think")?;
        wait_for(store, "queue", is_running)?;
        chat.queue("second", By::Person, "Here is the second answer.")?;
        chat.stop(By::Person)?;
        wait_for(store, "queue", |view| !view.working)
    })?;
    say("   A person queues a second message, then presses Stop. The host restarts.")?;
    supervised(store, |host| {
        show_message(SendState::Queued, Some(Hold::Stopped))?;
        say("   The person presses Resume.")?;
        host.session("queue")?.resume()?;
        wait_for(store, "queue", |view| !view.busy)
    })?;
    show_message(SendState::Delivered, None)
}

fn silent_worker(store: &Path) -> Result<()> {
    say("\n5. No worker goes quiet unexplained")?;
    say("   A worker ends its turn with no report, so it gets one wrap-up turn.")?;
    supervised(store, |host| {
        let task = "wrap-up report done The parser is fixed. Caching was not the cause.";
        host.session("lead")?.worker("worker")?.send("task", By::Orchestrator, task)?;
        wait_for(store, "worker", |view| !view.busy)
    })?;
    let stored = Reader::open(store)?;
    let (turns, digest) = (stored.view("worker")?.turns, stored.view("lead")?.digest);
    for turn in &turns {
        say(&format!("   => {}{}", turn.label, if turn.wrap_up { " (wrap-up)" } else { "" }))?;
    }
    for entry in &digest {
        say(&format!("   => digest: {}", terminal::entry(entry).replace('\n', "\n      ")))?;
    }
    ensure!(turns.iter().map(|it| it.wrap_up).eq([false, true]), "there should be one wrap-up");
    ensure!(
        digest.iter().map(|it| it.kind).eq([News::Report]),
        "the digest should hold the report"
    );
    Ok(())
}

fn outlive_host(store: &Path) -> Result<()> {
    say("\n6. Work outlives its host")?;
    HostProcess::at_work(store, "kept", &["--keep-alive=1m", "count 50"])?.kill()?;
    say("   It had asked for its agent to be kept alive. The next host re-attaches.")?;
    supervised(store, |_| {
        show_turn(store, "kept", Outcome::Running)?;
        wait_for(store, "kept", |view| !view.working)
    })?;
    show_turn(store, "kept", Outcome::Completed)
}

fn carry_on(store: &Path) -> Result<()> {
    say("\n7. Work that nobody stopped carries on")?;
    say("   A session is set to retry once, and its agent dies in mid-turn.")?;
    supervised(store, |host| {
        let chat = host.session("retried")?;
        host.call(CarryOn::new("retried").retries(1_u64))?;
        chat.send("first", By::Person, "exit")?;
        wait_for(store, "retried", |view| view.next_try.is_some())?;
        show_turn(store, "retried", Outcome::Failed)?;
        say("   After a pause, a new agent is told to carry on.")?;
        wait_for(store, "retried", |view| !view.busy)
    })?;
    show_turn(store, "retried", Outcome::Completed)
}

/// A `lastword run`, which is killed at the latest when this is dropped.
struct HostProcess(Child);

impl HostProcess {
    fn at_work(store: &Path, session: &str, arguments: &[&str]) -> Result<Self> {
        let mut run = Command::new(std::env::current_exe()?);
        run.args(["run", "--agent", "scripted", "--session", session, "--data"])
            .arg(store)
            .args(arguments);
        let host = Self(run.stdin(Stdio::null()).stdout(Stdio::null()).spawn()?);
        wait_for(store, session, is_running)?;
        say(&format!("   A host (pid {}) starts a turn.", host.0.id()))?;
        thread::sleep(WORK);
        Ok(host)
    }

    fn kill(self) -> Result<()> {
        drop(self);
        say(if cfg!(unix) { "   The host gets SIGKILL." } else { "   The host is killed." })
    }
}

impl Drop for HostProcess {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Is a host for as long as the story takes.
fn supervised(store: &Path, story: impl FnOnce(&Host) -> Result<()>) -> Result<()> {
    let (host, agent) = (Host::open(store)?, scripted::agent()?);
    let supervisor = Supervisor::start(&host, move |_| agent.clone(), |_, _| {})?;
    story(&host)?;
    Ok(supervisor.quit()?)
}

fn show_turn(store: &Path, session: &str, promised: Outcome) -> Result<()> {
    let turn = Reader::open(store)?.view(session)?.turns.pop().context("the turn is missing")?;
    let cause = turn.cause.map(|cause| format!(" (cause: {cause})")).unwrap_or_default();
    say(&format!("   => {}{cause}", turn.label))?;
    ensure!(turn.outcome == promised, "the turn should be {promised}");
    Ok(())
}

fn is_running(view: &View) -> bool {
    view.turns.last().is_some_and(|turn| turn.outcome == Outcome::Running)
}

fn wait_for(store: &Path, session: &str, reached: impl Fn(&View) -> bool) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while !Reader::open(store).and_then(|it| it.view(session)).is_ok_and(|view| reached(&view)) {
        if Instant::now() > deadline {
            bail!("session {session:?} is stuck");
        }
        thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

fn say(line: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{line}")?)
}
