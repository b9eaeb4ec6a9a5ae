//! Writes the golden stores for a new format version: `golden FOLDER`. Those of a released version
//! are never written again.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lastword_core::command::*;
use lastword_core::{
    Attachment, By, End, Found, Labels, PromptAnswer, PromptQuestion, ReportState, Request,
    Settings, StopReceipt, Timestamp, WaitKind, decide, plausible_request,
};
use lastword_store::simulation::{Records, SimDisk, kinds, later, open, seeded, small_files};
use lastword_store::{FileOptions, maintenance};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: golden FOLDER")?);
    let mut options = FileOptions { max_segment_bytes: 64 << 10, ..small_files() };
    options.first_segment_bytes = 16 << 10;
    let disk = SimDisk::new(0);
    let mut engine = open(&disk, options.clone(), Settings::default())?;

    // What random commands do not reach: a full digest, and a worker that is forgotten.
    let mut unit: Vec<Request> = vec![Open::new("o").into(), Open::new("w").parent("o").into()];
    unit.extend((0..1025).map(|_| Report::new("w", ReportState::Progress, "").into()));
    unit.extend([
        Close::new("w").into(),
        Forget::new("w").into(),
        DigestRead::new("o", 1024).into(),
    ]);
    // A turn that its agent disowns.
    unit.extend([
        Open::new("d").into(),
        AgentStarted::new("d", 1).into(),
        TurnStart::new("d", 1, "t1").into(),
        Stop::new("d", By::Person).into(),
        StopAnswer::new("d", 1, StopReceipt::NotRunning).turn("t1").into(),
    ]);
    // And a wrap-up that runs late.
    unit.extend([
        Open::new("late").parent("o").into(),
        AgentStarted::new("late", 1).into(),
        TurnStart::new("late", 1, "t1").into(),
        TurnEnd::new("late", 1, "t1", End::Completed).into(),
    ]);
    engine.submit(0.into(), &unit)?;
    let late = engine.state().session("late").ok_or("no worker")?.view(&Labels::default());
    let wrap_up = late.sends.last().ok_or("no wrap-up")?.send.clone();
    let start = TurnStart::new("late", 1, "t2").sends([wrap_up.clone()]);
    engine.submit(0.into(), &[HandOver::new("late", wrap_up).into()])?;
    engine.submit(200_000.into(), &[Tick::new().into(), start.into()])?;

    // And a turn that is carried on.
    let failure = TurnEnd::new("again", 1, "t1", End::Failed).transient(true);
    let story = [
        Open::new("again").into(),
        CarryOn::new("again").retries(1u64).into(),
        AgentStarted::new("again", 1).into(),
        TurnStart::new("again", 1, "t1").into(),
        failure.into(),
    ];
    engine.submit(200_000.into(), &story)?;
    engine.submit(210_000.into(), &[Tick::new().into()])?;
    let again = engine.state().session("again").ok_or("no session")?.view(&Labels::default());
    let message = again.sends.last().ok_or("no message")?.send.clone();
    engine.submit(210_000.into(), &[TurnStart::new("again", 1, "t2").sends([message]).into()])?;

    // A few hundred commands as they come, then only those with a kind of event that is still missing.
    let (mut now, mut seen) = (Timestamp::from(1_700_000_000_000), Vec::new());
    for seed in 0..200_000 {
        let (at, request) =
            seeded(seed, 64, |u| Ok((later(u, now)?, plausible_request(u, engine.state(), now)?)));
        let unit = [request];
        let Ok(decision) = decide(engine.state(), &Settings::default(), at, &unit) else {
            continue;
        };
        let names = decision.events.iter().map(|event| kind_name(&serde_json::json!(event.change)));
        let new: Vec<_> = names.filter(|name| !seen.contains(name)).collect();
        if seed < 300 || !new.is_empty() || seed % 400 == 0 {
            now = at;
            seen.extend(new);
            engine.submit(now, &unit)?;
            engine.commit()?;
            engine.tidy(now);
        }
    }
    engine.submit(now, &every_addition())?;
    engine.commit()?;
    let sessions = engine.state().sessions();
    let views = Vec::from_iter(sessions.map(|session| session.view(&Labels::default())));
    engine.close();

    save(&disk, &folder.join("whole"))?;
    fs::write(folder.join("schema.txt"), include_str!("../../docs/schema.txt"))?;
    fs::write(folder.join("views.json"), serde_json::to_string(&views)? + "\n")?;
    let events = kinds(&Records::of(&disk))
        .into_values()
        .map(|event| format!("{}\n", serde_json::json!(event)));
    fs::write(folder.join("events.jsonl"), events.collect::<String>())?;
    (options.retention.max_bytes, options.first_segment_bytes) = (Some(0), 512);
    maintenance::compact(Arc::new(disk.clone()), options, now, &mut drop)?;
    Ok(save(&disk, &folder.join("compacted"))?)
}

/// Leaves each kind of a session's additions in the last snapshots.
fn every_addition() -> Vec<Request> {
    let image = Attachment::new("image/png", "AAAA");
    let question = PromptQuestion::new("Which?", ["This", "That"]);
    let config = ConfigureAgent::new("member", "claude", "claude").folder("/project");
    vec![
        Open::new("quitter").into(),
        AgentStarted::new("quitter", 1).into(),
        TurnStart::new("quitter", 1, "t1").into(),
        TurnEnd::new("quitter", 1, "t1", End::Completed).last_words("Done.").into(),
        Quit::new().into(),
        Evidence::new("quitter", 1, Found::Exited).detail("signal 15").into(),
        Open::new("leader").script(true).into(),
        Open::new("member").parent("leader").into(),
        JoinTeam::new("member", "claude").into(),
        config.arguments(["--verbose".into()]).variables(["HOME".into()]).into(),
        SetConversation::new("member", "c1", "claude").folder("/project").into(),
        AgentStarted::new("member", 1).into(),
        StartTask::new("member", "m1", By::Orchestrator).timeout_ms(1000u64).into(),
        TurnStart::new("member", 1, "t1").sends(["m1".into()]).into(),
        AgentActive::new("member", 1, true).into(),
        AgentTools::new("member", 1, false).into(),
        Ask::new("member", 1, "p1", "ask").input("{}").questions([question]).into(),
        Ask::new("member", 1, "p2", "Bash").into(),
        Respond::new("member", "p2", PromptAnswer::Allow).into(),
        CarryOn::new("member").retries(2u64).into(),
        Wait::new("member", "w1", WaitKind::ScheduledWake).ends_with_agent(true).into(),
        SendMessage::new("member", "m2", By::Host)
            .attachments([image])
            .data("7")
            .queue(true)
            .into(),
        Report::new("member", ReportState::Progress, "Half way.").into(),
        ConfigureAgent::new("member", "claude", "other").description("{}").restart(true).into(),
        TimeOut::new("member").into(),
        Brief::new("leader").into(),
    ]
}

fn kind_name(change: &serde_json::Value) -> String {
    change
        .as_object()
        .and_then(|fact| fact.keys().next().cloned())
        .unwrap_or_else(|| change.to_string())
}

fn save(disk: &SimDisk, folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    // These are no part of the format, and git has to keep the rest.
    let mut files =
        disk.files().into_iter().filter(|(name, _)| name != ".gitignore" && name != "ballast");
    files.try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))
}
