//! A store of format 1 that this release carries on, and that is killed on the way to format 2.

use std::collections::BTreeSet;

use lastword_core::command::{Annotate, JoinTeam, Open, SetConversation, StartTask, TimeOut};
use lastword_core::{By, Request, Settings, State};
use lastword_store::maintenance::compact;
use lastword_store::simulation::{self, Fault, SimDisk};
use lastword_store::{Error, FileOptions};

use super::{golden, keeping, named, shared, verified};

/// Facts of format 2 about old sessions and a new one, and enough bytes for two snapshots.
fn units() -> Vec<Vec<Request>> {
    let note = |bytes| vec![Annotate::new("o", "x".repeat(bytes)).into()];
    vec![
        vec![
            SetConversation::new("late", "c1", "claude").into(),
            JoinTeam::new("late", "claude").into(),
        ],
        note(6_000),
        vec![Open::new("new").into(), StartTask::new("new", "m", By::Person).into()],
        vec![TimeOut::new("new").into()],
        note(18_000),
        vec![SetConversation::new("o", "c2", "codex").into()],
    ]
}

/// Keeps in `allowed` the states that a restart may find: the acknowledged one, and one in flight.
fn carry_on(disk: &SimDisk, options: &FileOptions, allowed: &mut Vec<State>) -> Result<(), Error> {
    let now = 1_800_000_000_000.into();
    let mut engine = simulation::open(disk, options.clone(), Settings::default())?;
    for unit in units() {
        engine.submit(now, &unit)?;
        allowed.push(engine.state().clone());
        engine.commit()?;
        *allowed = vec![engine.state().clone()];
        engine.tidy(now);
    }
    engine.close();
    compact(shared(disk), options.clone(), now, &mut drop).map(drop)
}

fn state_of(disk: &SimDisk, options: &FileOptions) -> State {
    simulation::open(disk, options.clone(), Settings::default()).unwrap().state().clone()
}

/// The format versions of the snapshots, oldest first.
fn snapshot_versions(disk: &SimDisk) -> Vec<u8> {
    let files = disk.files();
    named(&files, ".snapshot").iter().map(|name| files[name][8]).collect()
}

fn kill_at_each_operation(form: &str, options: FileOptions) {
    let original = golden::store(1, form).files();
    let before = state_of(&SimDisk::with_files(original.clone()), &options);
    let mut versions_seen = BTreeSet::new();
    for operations in 0.. {
        let mut was_killed = false;
        for restart in [SimDisk::restart, SimDisk::cut_power] {
            let disk = SimDisk::with_files(original.clone());
            let mut allowed = vec![before.clone()];
            disk.fail_after(operations, Fault::Crash);
            let result = carry_on(&disk, &options, &mut allowed);
            was_killed = disk.is_dead();
            assert!(was_killed || result.is_ok(), "{result:?}");
            restart(&disk);
            versions_seen.insert(snapshot_versions(&disk));
            assert!(allowed.contains(&state_of(&disk, &options)), "killed after {operations}");
            verified(&disk).unwrap();
        }
        if !was_killed {
            break;
        }
    }
    for versions in [[1, 1], [1, 2], [2, 2]] {
        assert!(versions_seen.contains(&versions[..]), "no kill left {versions:?}");
    }
}

#[test]
fn one_with_all_its_history_opens_whole_wherever_it_is_killed() {
    kill_at_each_operation("whole", keeping(None, None));
}

#[test]
fn one_that_drops_its_history_meanwhile_opens_whole_wherever_it_is_killed() {
    kill_at_each_operation("whole", keeping(Some(0), None));
}

#[test]
fn one_whose_snapshots_are_the_only_copy_opens_whole_wherever_it_is_killed() {
    kill_at_each_operation("compacted", keeping(Some(0), None));
}

#[test]
fn opening_and_closing_it_leaves_it_in_format_1() {
    for form in ["whole", "compacted"] {
        let disk = golden::store(1, form);
        let before = disk.files();
        simulation::open(&disk, FileOptions::default(), Settings::default()).unwrap().close();
        assert!(disk.files() == before);
    }
}
