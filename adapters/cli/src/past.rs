//! What a view no longer has, read from the history: denials, and workers' reports.

use std::collections::{HashMap, HashSet};

use lastword::history::{Happening, HistoryEntry, Page, Query, Topic};
use lastword::{Error, News, PromptAnswer, ReportState, SessionId, Text, Timestamp, View};
use serde::Serialize;
use serde_json::{Value, json};

/// A request that was not allowed.
#[derive(Serialize)]
pub struct Denial {
    pub session: SessionId,
    pub tool: Text,
    pub input: Value,
    pub reason: Option<Text>,
}

#[derive(Clone, Serialize)]
pub struct Report {
    pub state: ReportState,
    pub text: Text,
}

pub fn denials(
    history: impl Fn(&Query) -> Result<Page, Error>,
    sessions: Vec<SessionId>,
    since: Timestamp,
) -> Result<Vec<Denial>, Error> {
    let (mut asked, mut denials) = (HashMap::new(), Vec::new());
    read(history, (sessions, Topic::Wait, since), |session, entry| match entry.what {
        Happening::Asked { prompt, tool, .. } => {
            let input = json!(entry.event)["asked"]["prompt"]["input"].as_str().map(str::parse);
            asked.insert((session, prompt), (tool, input.and_then(Result::ok)));
        }
        Happening::Responded { prompt, answer, words, .. } => {
            let request = asked.remove(&(session.clone(), prompt));
            if let Some((tool, input)) = request.filter(|_| answer == PromptAnswer::Deny) {
                let (input, reason) = (input.unwrap_or_default(), words.into_iter().next());
                denials.push(Denial { session, tool, input, reason });
            }
        }
        _ => {}
    })?;
    Ok(denials)
}

/// What their orchestrators were told of the workers' latest work.
#[derive(Default)]
pub struct Reports(HashMap<SessionId, Told>);

#[derive(Default)]
pub struct Told {
    /// Its final report, or else its latest.
    pub report: Option<Report>,
    /// It came to rest with no final report.
    pub is_silent: bool,
}

impl Reports {
    pub fn of<'v>(
        history: impl Fn(&Query) -> Result<Page, Error>,
        workers: impl IntoIterator<Item = &'v View>,
    ) -> Result<Self, Error> {
        let (mut began, mut parents, mut all) = (HashMap::new(), HashSet::new(), Self::default());
        for worker in workers {
            if let Some(turn) = worker.turns.iter().rfind(|turn| !turn.wrap_up) {
                began.insert(&worker.session, turn.started_at);
                parents.extend(worker.parent.clone());
            }
        }
        let Some(since) = began.values().min().filter(|_| !parents.is_empty()) else {
            return Ok(all);
        };
        read(history, (Vec::from_iter(parents), Topic::Report, *since), |_, entry| {
            if let Happening::News { worker, news, state, text, .. } = entry.what
                && began.get(&worker).is_some_and(|began| entry.at >= *began)
            {
                let report = state.zip(text).map(|(state, text)| Report { state, text });
                all.0.entry(worker).or_default().add(news, report);
            }
        })?;
        Ok(all)
    }

    pub fn get(&self, worker: &SessionId) -> Option<&Told> {
        self.0.get(worker)
    }
}

impl Told {
    fn add(&mut self, news: News, report: Option<Report>) {
        let is_final = |report: &Report| report.state != ReportState::Progress;
        match (news, report) {
            (News::Report, Some(new)) if is_final(&new) || !self.report.iter().any(is_final) => {
                *self = Self { report: Some(new), is_silent: false };
            }
            (News::Silent | News::Idle, _) => self.is_silent = true,
            _ => {}
        }
    }
}

fn read(
    history: impl Fn(&Query) -> Result<Page, Error>,
    (sessions, topic, since): (Vec<SessionId>, Topic, Timestamp),
    mut take: impl FnMut(SessionId, HistoryEntry),
) -> Result<(), Error> {
    let mut query = Query::default();
    // Each page reads a segment again.
    query.limit = 10_000;
    (query.sessions, query.topics, query.since) = (sessions, vec![topic], Some(since));
    loop {
        let page = history(&query)?;
        for entry in page.entries {
            if let Some(session) = entry.session.clone() {
                take(session, entry);
            }
        }
        let Some(next) = page.next else { return Ok(()) };
        query.after = next;
    }
}
