//! The histories of several stores, as one in the order of time.

use std::collections::{BTreeMap, VecDeque};

use lastword::history::{History, HistoryEntry, Query};
use lastword::{Error, Location, Reader};

use crate::terminal;

#[derive(Default)]
pub struct Merged(BTreeMap<String, Source>);

struct Source {
    store: Location,
    log: History,
    query: Query,
    page: VecDeque<HistoryEntry>,
    is_at_end: bool,
}

impl Merged {
    /// Adds a whole store, or one more of its sessions.
    pub fn add(
        &mut self,
        store: &Location,
        query: &Query,
        session: Option<&str>,
    ) -> Result<(), Error> {
        let name = store.to_string();
        if !self.0.contains_key(&name) {
            let (log, query, page) = (History::open(store)?, query.clone(), VecDeque::new());
            self.0.insert(
                name.clone(),
                Source { store: store.clone(), log, query, page, is_at_end: false },
            );
        }
        self.0
            .entry(name)
            .and_modify(|source| source.query.sessions.extend(session.map(Into::into)));
        Ok(())
    }

    /// Passes over what cannot be among the last entries that count.
    pub fn skip_to_last(
        &mut self,
        count: usize,
        counts: impl Fn(&HistoryEntry) -> bool,
    ) -> Result<(), Error> {
        for Source { log, query, .. } in self.0.values_mut() {
            query.after = log.before_last(query, count, &counts)?;
        }
        Ok(())
    }

    /// Whether a store has the session, or any history of it.
    pub fn has_session(&self, session: &str) -> bool {
        let any_event = Query::default().session(session).limit(1);
        self.0.values().any(|Source { store, log, .. }| {
            Reader::open(store).is_ok_and(|reader| reader.view(session).is_ok())
                || log.page(&any_event).is_ok_and(|page| !page.entries.is_empty())
        })
    }

    /// None once every store has been read to its end.
    pub fn next_entry(&mut self) -> Result<Option<HistoryEntry>, Error> {
        self.0.values_mut().try_for_each(Source::fill)?;
        let pages = self.0.values_mut().map(|source| &mut source.page).filter(|it| !it.is_empty());
        Ok(pages.min_by_key(|page| page[0].at).and_then(VecDeque::pop_front))
    }

    /// For what has been stored since. A store that has been removed is let go.
    pub fn look_again(&mut self) {
        let has_several = self.0.len() > 1;
        self.0
            .retain(|_, source| !has_several || source.store.folder().is_none_or(|it| it.exists()));
        self.0.values_mut().for_each(|source| source.is_at_end = false);
    }
}

impl Source {
    fn fill(&mut self) -> Result<(), Error> {
        while self.page.is_empty() && !self.is_at_end {
            let page = self.log.page(&self.query)?;
            if page.kept_from > self.query.after + 1 {
                terminal::warn(format_args!(
                    "the history before record {} was dropped",
                    page.kept_from
                ));
            }
            self.query.after = page.read_to.max(page.kept_from - 1);
            (self.page, self.is_at_end) = (page.entries.into(), page.next.is_none());
        }
        Ok(())
    }
}
