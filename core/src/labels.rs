//! T8: the wording of outcomes. It is applied when a view is made, and never stored.

use std::time::Duration;

use crate::session::{Ending, Verdict};
use crate::{Cause, End, News, Outcome, Timestamp, Tone};

/// The words in views. In a turn's label, `{duration}` stands for how long the turn took.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Labels {
    /// `Working`
    pub running: String,
    /// `Worked for {duration}`
    pub completed: String,
    /// `Cut short after {duration}`, for a completed turn that the agent ended with `cut_short`
    pub cut_short: String,
    /// `Interrupted after {duration}`
    pub interrupted: String,
    /// `Failed after {duration}`
    pub failed: String,
    /// `Usage limit after {duration}`
    pub limited: String,
    /// `Couldn't confirm`
    pub unconfirmed: String,
    /// What follows the hours, minutes and seconds of a duration: `h`, `m` and `s`.
    pub units: [String; 3],
    /// How each kind of digest entry reads after its worker's name. A kind that is left out
    /// reads as its protocol name.
    pub news: Vec<(News, String)>,
    /// Another label and mark for a failed or interrupted turn that has this cause. A turn gets an
    /// error row only if its mark is red.
    pub by_cause: Vec<(Cause, String, Option<Tone>)>,
}

impl Default for Labels {
    fn default() -> Self {
        let news = [
            (News::Report, "reported"),
            (News::Failed, "failed"),
            (News::Limited, "met a usage limit"),
            (News::Unconfirmed, "is out of contact"),
            (News::Interrupted, "was interrupted"),
            (News::Held, "is on hold, and was not asked to report"),
            (News::Idle, "came to rest with no final report"),
            (News::Silent, "ended its turn without reporting"),
            (News::Waiting, "is still waiting"),
            (News::Stalled, "shows no sign of life"),
            (News::Retrying, "was cut short, and will carry on by itself"),
        ];
        Self {
            running: "Working".into(),
            completed: "Worked for {duration}".into(),
            cut_short: "Cut short after {duration}".into(),
            interrupted: "Interrupted after {duration}".into(),
            failed: "Failed after {duration}".into(),
            limited: "Usage limit after {duration}".into(),
            unconfirmed: "Couldn't confirm".into(),
            units: ["h", "m", "s"].map(String::from),
            news: news.map(|(kind, words)| (kind, words.into())).into(),
            by_cause: Vec::new(),
        }
    }
}

impl Labels {
    /// The label of a turn with this outcome that took this long.
    pub fn turn(&self, outcome: Outcome, took: Duration) -> String {
        let template = match outcome {
            Outcome::Running => &self.running,
            Outcome::Completed => &self.completed,
            Outcome::Interrupted => &self.interrupted,
            Outcome::Failed => &self.failed,
            Outcome::Limited => &self.limited,
            Outcome::Unconfirmed => &self.unconfirmed,
        };
        self.fill(template, took)
    }

    /// The label of a turn that began at `started_at`. Without a verdict it is still running.
    pub(crate) fn verdict(&self, verdict: Option<&Verdict>, started_at: Timestamp) -> String {
        let Some(verdict) = verdict else { return self.turn(Outcome::Running, Duration::ZERO) };
        let took = verdict.ended_at.since(started_at);
        if let Some((_, template, _)) = self.for_cause_of(verdict) {
            return self.fill(template, took);
        }
        match (verdict.outcome, verdict.ending) {
            (Outcome::Unconfirmed, _) => self.turn(Outcome::Unconfirmed, Duration::ZERO),
            (_, Ending::Said(End::CutShort)) => self.fill(&self.cut_short, took),
            (outcome, _) => self.turn(outcome, took),
        }
    }

    pub(crate) fn mark(&self, verdict: Option<&Verdict>) -> Option<Tone> {
        match (self.for_cause_of(verdict?), verdict?.outcome) {
            (Some((.., mark)), _) => *mark,
            (None, Outcome::Interrupted) => Some(Tone::Muted),
            (None, Outcome::Failed) => Some(Tone::Red),
            (None, _) => None,
        }
    }

    fn for_cause_of(&self, verdict: &Verdict) -> Option<&(Cause, String, Option<Tone>)> {
        let is_unfinished = matches!(verdict.outcome, Outcome::Failed | Outcome::Interrupted);
        self.by_cause.iter().find(|(cause, ..)| is_unfinished && verdict.cause == Some(*cause))
    }

    fn fill(&self, template: &str, took: Duration) -> String {
        template.replace("{duration}", &self.duration(took))
    }

    pub(crate) fn entry(&self, kind: News) -> String {
        let worded = self.news.iter().find(|(news, _)| *news == kind);
        worded.map_or_else(|| kind.to_string(), |(_, words)| words.clone())
    }

    pub(crate) fn duration(&self, took: Duration) -> String {
        let [h, m, s] = &self.units;
        let total = took.as_secs();
        match (total / 3600, total / 60 % 60, total % 60) {
            (0, 0, seconds) => format!("{seconds}{s}"),
            (0, minutes, seconds) => format!("{minutes}{m} {seconds}{s}"),
            (hours, minutes, seconds) => format!("{hours}{h} {minutes}{m} {seconds}{s}"),
        }
    }
}
