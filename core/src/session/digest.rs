//! An orchestrator's unread entries. Nothing bounds them but the number of its workers, so they are
//! in trees whose copies share all but the path to a change.

use rpds::{RedBlackTreeMapSync as Map, RedBlackTreeSetSync as Set};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Entry;
use crate::rules::digest::Sort;
use crate::{Cursor, SessionId};

type Topic = (SessionId, Sort);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Digest {
    entries: Map<Cursor, Entry>,
    by_topic: Set<(Topic, Cursor)>,
    /// For each entry that has one, the next of its sort about its worker.
    heirs: Map<Cursor, Cursor>,
    text_bytes: usize,
}

impl Digest {
    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values()
    }

    pub fn len(&self) -> usize {
        self.entries.size()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn text_bytes(&self) -> usize {
        self.text_bytes
    }

    pub fn first_cursor(&self) -> Option<Cursor> {
        self.entries.first().map(|(cursor, _)| *cursor)
    }

    pub fn last_cursor(&self) -> Option<Cursor> {
        self.entries.last().map(|(cursor, _)| *cursor)
    }

    /// The oldest entry that a later one can stand for, and that one.
    pub fn first_with_heir(&self) -> Option<(Cursor, Cursor)> {
        self.heirs.first().map(|(entry, heir)| (*entry, *heir))
    }

    pub(super) fn add(&mut self, entry: Entry) {
        self.remove(entry.cursor);
        let (earlier, later) = self.neighbours(&entry);
        self.link(earlier, Some(entry.cursor));
        self.link(Some(entry.cursor), later);
        self.by_topic.insert_mut((entry.topic(), entry.cursor));
        self.text_bytes += entry.text_bytes();
        self.entries.insert_mut(entry.cursor, entry);
    }

    pub(super) fn remove_through(&mut self, last: Cursor) {
        while let Some(first) = self.first_cursor().filter(|first| *first <= last) {
            self.remove(first);
        }
    }

    pub(super) fn fold(&mut self, dropped: Cursor, into: Cursor) -> Option<()> {
        let dropped = self.remove(dropped)?;
        let heir = self.entries.get_mut(&into)?;
        heir.omitted = heir.omitted.saturating_add(dropped.omitted).saturating_add(1);
        Some(())
    }

    pub(super) fn erase_words_of(&mut self, worker: &SessionId) {
        let about_worker = self.iter().filter(|entry| entry.worker == *worker);
        let cursors: Vec<_> = about_worker.map(|entry| entry.cursor).collect();
        for cursor in cursors {
            let text = self.entries.get_mut(&cursor).and_then(|entry| entry.about.text.take());
            self.text_bytes -= text.map_or(0, |text| text.len());
        }
    }

    fn remove(&mut self, cursor: Cursor) -> Option<Entry> {
        let entry = self.entries.get(&cursor)?.clone();
        self.entries.remove_mut(&cursor);
        self.heirs.remove_mut(&cursor);
        self.by_topic.remove_mut(&(entry.topic(), cursor));
        let (earlier, later) = self.neighbours(&entry);
        self.link(earlier, later);
        self.text_bytes -= entry.text_bytes();
        Some(entry)
    }

    /// The entries on its topic before and after one that is not in the digest.
    fn neighbours(&self, entry: &Entry) -> (Option<Cursor>, Option<Cursor>) {
        let at = |cursor: Cursor| (entry.topic(), cursor);
        let earlier = self.by_topic.range(at(0.into())..=at(entry.cursor)).next_back();
        let later = self.by_topic.range(at(entry.cursor)..=at(u64::MAX.into())).next();
        (earlier.map(|it| it.1), later.map(|it| it.1))
    }

    fn link(&mut self, entry: Option<Cursor>, heir: Option<Cursor>) {
        match (entry, heir) {
            (Some(entry), Some(heir)) => self.heirs.insert_mut(entry, heir),
            (Some(entry), None) => _ = self.heirs.remove_mut(&entry),
            (None, _) => {}
        }
    }
}

impl Entry {
    fn topic(&self) -> Topic {
        (self.worker.clone(), self.kind.into())
    }

    fn text_bytes(&self) -> usize {
        self.about.text.as_ref().map_or(0, |text| text.len())
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(Vec::from_iter(self.iter()))
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut digest = Self::default();
        Vec::deserialize(input)?.into_iter().for_each(|entry| digest.add(entry));
        Ok(digest)
    }
}
