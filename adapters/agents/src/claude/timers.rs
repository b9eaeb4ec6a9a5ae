//! Claude Code's timers, as waits. They run in its process, so each wait ends with the agent.

use std::collections::BTreeMap;

use lastword_core::command::{Wait, WaitEnd};
use lastword_core::{Timestamp, WaitKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Out, list, text};

/// The wait for `ScheduleWakeup`. A new wake-up replaces the one before.
pub(super) const WAKEUP: &str = "claude:timer";
const JOB: &str = "claude:cron:";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Timers {
    /// The jobs that `CronCreate` has made, by id.
    jobs: BTreeMap<String, Job>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Job {
    /// Claude Code tells of a recurring job's later times only if the model lists its jobs.
    due: Option<Timestamp>,
    is_recurring: bool,
}

impl Timers {
    /// Takes the structured output of a tool. The timers' tools are known by its shape.
    pub fn tool_returned(&mut self, out: &mut Out, output: &Value) {
        let id = text(&output["id"]);
        if output["scheduledFor"] == 0 || output["endedLoopWakeup"] == true {
            out.submit(WaitEnd::new(&out.session, WAKEUP));
        } else if let Some(due) = time(&output["scheduledFor"]) {
            begin(out, WAKEUP, Some(due));
        }

        if let (false, Some(is_recurring)) = (id.is_empty(), output["recurring"].as_bool()) {
            self.set(out, id, Job { due: time(&output["nextFireAt"]), is_recurring });
        } else if output["jobs"].is_array() {
            self.listed(out, list(&output["jobs"]));
        } else {
            // `CronDelete` returns only the job's id.
            self.end_jobs(out, |job_id, _| job_id == id);
        }
    }

    /// A timer has opened a turn. Claude Code says which kind it was, but not which job.
    pub fn fired(&mut self, out: &mut Out, source: &str, now: Timestamp) {
        if source != "schedule_wakeup" {
            return out.submit(WaitEnd::new(&out.session, WAKEUP));
        }
        // If no job recurs, the first has fired, even if it is early by this clock.
        let any_recurs = self.jobs.values().any(|job| job.is_recurring);
        let first = self.jobs.values().filter_map(|job| job.due).min().filter(|_| !any_recurs);
        let reached = first.map_or(now, |first| first.max(now));
        self.end_jobs(out, |_, job| !job.is_recurring && job.due.is_none_or(|due| due <= reached));
    }

    pub fn end_all(&mut self, out: &mut Out) {
        out.submit(WaitEnd::new(&out.session, WAKEUP));
        self.end_jobs(out, |_, _| true);
    }

    /// `CronList` also shows jobs that other sessions have saved. Those are no waits of this one.
    fn listed(&mut self, out: &mut Out, listed: &[Value]) {
        self.end_jobs(out, |id, _| !listed.iter().any(|entry| entry["id"] == id));
        for entry in listed {
            let id = text(&entry["id"]);
            if let Some(&Job { is_recurring, .. }) = self.jobs.get(id) {
                self.set(out, id, Job { due: time(&entry["nextFireAt"]), is_recurring });
            }
        }
    }

    fn set(&mut self, out: &mut Out, id: &str, job: Job) {
        begin(out, &format!("{JOB}{id}"), job.due);
        self.jobs.insert(id.into(), job);
    }

    fn end_jobs(&mut self, out: &mut Out, is_over: impl Fn(&str, &Job) -> bool) {
        self.jobs.retain(|id, job| {
            let is_over = is_over(id, job);
            if is_over {
                out.submit(WaitEnd::new(&out.session, format!("{JOB}{id}")));
            }
            !is_over
        });
    }
}

fn begin(out: &mut Out, id: &str, due: Option<Timestamp>) {
    let mut wait = Wait::new(&out.session, id, WaitKind::ScheduledWake).ends_with_agent(true);
    wait.until = due;
    out.submit(wait);
}

/// A job's time can have a fraction of a millisecond.
fn time(millis: &Value) -> Option<Timestamp> {
    millis.as_f64().map(|millis| (millis as u64).into())
}
