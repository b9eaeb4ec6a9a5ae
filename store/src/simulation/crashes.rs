//! After any crash, every acknowledged command is there, whole, and nothing is invented.

use std::sync::Arc;
use std::time::Duration;

use arbitrary::{Result, Unstructured};
use lastword_core::command::{Annotate, Close, Forget, Open, Report};
use lastword_core::{ReportState, Request, Settings, State, Timestamp};

use super::{Fault, SimDisk, later, open, small_files, unit};
use crate::{Engine, Error, FileLog, FileOptions, Replay, Retention, maintenance};

/// The text of a session that is forgotten.
const SECRET: &str = "SECRET";

/// What a run went through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Restarts after the death of the process or a power cut.
    pub crashes: u64,
    /// Those of them that were power cuts.
    pub power_cuts: u64,
    /// Those of them that came while the store was being opened.
    pub during_recovery: u64,
    /// Those of them that came while a snapshot was written, or history dropped.
    pub during_snapshot: u64,
    /// Those of them that came while the store was being compacted.
    pub during_compaction: u64,
    /// Batches whose write or sync failed.
    pub failed_batches: u64,
    /// Commands refused for a full disk.
    pub disk_full: u64,
    /// Commands acknowledged.
    pub acknowledged: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.crashes += other.crashes;
        self.power_cuts += other.power_cuts;
        self.during_recovery += other.during_recovery;
        self.during_snapshot += other.during_snapshot;
        self.during_compaction += other.during_compaction;
        self.failed_batches += other.failed_batches;
        self.disk_full += other.disk_full;
        self.acknowledged += other.acknowledged;
    }
}

struct Run<'d> {
    disk: &'d SimDisk,
    options: FileOptions,
    now: Timestamp,
    /// The states that a restart may find: the acknowledged one, and that after each later unit.
    allowed: Vec<State>,
    tally: Tally,
}

/// Mixes commands with faults until the input runs out.
pub fn survive_crashes(u: &mut Unstructured, disk: &SimDisk) -> Result<Tally> {
    let retention = match u.int_in_range(0..=3)? {
        0 => Retention { max_bytes: Some(4096), max_age: None },
        1 => Retention { max_bytes: None, max_age: Some(Duration::from_secs(3600)) },
        _ => Retention::default(),
    };
    let options = FileOptions { retention, ..small_files() };
    let allowed = vec![State::default()];
    let mut run = Run { disk, options, now: 0.into(), allowed, tally: Tally::default() };
    while !u.is_empty() {
        run.one_life(u)?;
    }

    disk.set_room(None);
    run.check(run.open().unwrap().state());
    maintenance::verify(Arc::new(disk.clone()), &mut drop).unwrap();
    run.check_backup();
    Ok(run.tally)
}

impl Run<'_> {
    /// From one start of the process to its end.
    fn one_life(&mut self, u: &mut Unstructured) -> Result<()> {
        let compacts = u.int_in_range(0..=11)? == 11;
        let faults = [None, None, Some(Fault::FailedSync), Some(Fault::Transient)];
        let fault = if u.arbitrary()? { Some(Fault::Crash) } else { *u.choose(&faults)? };
        let operations = u.int_in_range(0..=if compacts { 150 } else { 60 })?;
        fault.into_iter().for_each(|fault| self.disk.fail_after(operations, fault));
        self.disk.set_room(if u.ratio(7, 8)? { None } else { Some(u.int_in_range(0..=2500)?) });

        let mut closed = false;
        if compacts {
            closed = self.compact();
        } else {
            match self.open() {
                Ok(engine) => closed = self.work(u, engine)?,
                Err(error) => {
                    assert_is_a_fault(&error);
                    self.tally.during_recovery += u64::from(self.disk.is_dead());
                }
            }
        }
        let power_cut = u.arbitrary()?;
        self.tally.crashes += u64::from(power_cut || !closed || self.disk.is_dead());
        self.tally.power_cuts += u64::from(power_cut);
        if power_cut {
            self.disk.cut_power()
        } else {
            self.disk.restart()
        }
        Ok(())
    }

    fn open(&self) -> Result<Engine, Error> {
        open(self.disk, self.options.clone(), Settings::default())
    }

    /// What an open store shows is as good as acknowledged.
    fn check(&mut self, found: &State) {
        assert!(self.allowed.contains(found), "the state is neither acknowledged nor in flight");
        self.allowed = vec![found.clone()];
    }

    /// Says whether it ended with a clean close.
    fn work(&mut self, u: &mut Unstructured, mut engine: Engine) -> Result<bool> {
        self.check(engine.state());
        for _ in 0..u.int_in_range(0..=6)? {
            let mut taken = 0;
            for _ in 0..u.int_in_range(1..=4)? {
                self.now = later(u, self.now)?;
                let unit = match u.ratio(23, 24)? {
                    true => unit(u, engine.state(), self.now)?,
                    false => forgotten_secret(),
                };
                taken += u64::from(self.submit(&mut engine, &unit));
            }
            if u.ratio(1, 40)? {
                let (all, name) = (u.arbitrary::<bool>()?, *u.choose(&["lock", ".log"])?);
                self.disk.displace(|file| all || file.ends_with(name), true);
            }
            if let Err(error) = engine.commit() {
                assert_is_a_fault(&error);
                self.tally.failed_batches += 1;
                return Ok(false);
            }
            self.allowed = vec![engine.state().clone()];
            self.tally.acknowledged += taken;

            let was_dead = self.disk.is_dead();
            engine.tidy(self.now);
            self.tally.during_snapshot += u64::from(self.disk.is_dead() && !was_dead);
            if u.ratio(1, 4)? {
                self.disk.set_room(None);
            }
        }
        let closes = u.ratio(1, 4)?;
        if closes {
            engine.close();
        }
        Ok(closes)
    }

    fn submit(&mut self, engine: &mut Engine, unit: &[Request]) -> bool {
        let Err(error) = engine.submit(self.now, unit) else {
            self.allowed.push(engine.state().clone());
            return true;
        };
        assert_eq!(Some(engine.state()), self.allowed.last(), "{error} changed the state");
        if let Error::Io { cause, .. } = &error {
            self.tally.disk_full += u64::from(cause.kind() == std::io::ErrorKind::StorageFull);
        }
        false
    }

    /// Says whether it finished.
    fn compact(&mut self) -> bool {
        let disk = Arc::new(self.disk.clone());
        match maintenance::compact(disk, self.options.clone(), self.now, &mut drop) {
            Err(Error::NoStore { .. }) => assert_eq!(self.allowed, [State::default()]),
            Err(error) => {
                assert_is_a_fault(&error);
                self.tally.during_compaction += u64::from(self.disk.is_dead());
                return false;
            }
            Ok(compacted) => {
                self.disk.cut_power();
                let reported = compacted.recovery.torn_tail.map(|tail| tail.saved_to);
                for (name, bytes) in self.disk.files() {
                    let is_kept = String::from_utf8_lossy(&bytes).contains(SECRET);
                    let is_reported = reported.as_ref().is_some_and(|path| path.ends_with(&name));
                    assert!(!is_kept || is_reported, "{name} keeps forgotten text");
                }
            }
        }
        true
    }

    /// A backup that has returned survives a power cut.
    fn check_backup(&mut self) {
        let copy = self.disk.sibling();
        maintenance::backup(Arc::new(self.disk.clone()), Arc::new(copy.clone()), &mut drop)
            .unwrap();
        copy.cut_power();
        self.check(&FileLog::read::<Replay>(Arc::new(copy)).unwrap().state);
    }
}

/// No crash may look like damage, or leave the store locked.
fn assert_is_a_fault(error: &Error) {
    let is_fault =
        matches!(error, Error::Io { .. } | Error::OutcomeUnknown(_) | Error::Poisoned(_));
    assert!(is_fault, "{error}");
}

fn forgotten_secret() -> Vec<Request> {
    vec![
        Open::new("lead").into(),
        Open::new("spy").parent("lead").into(),
        Annotate::new("spy", SECRET).into(),
        Report::new("spy", ReportState::Done, SECRET).into(),
        Close::new("spy").into(),
        Forget::new("spy").into(),
    ]
}
