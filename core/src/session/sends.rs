//! A session's queued and open sends. Thousands may be queued, so no command reads or copies them all.

use std::ops::Bound;
use std::sync::Arc;

use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Send;
use crate::ids::Ordinal;
use crate::{SendId, SendState};

/// A send is known by its `made_at`. A salvaged log can use an id twice, and then that means the older.
/// An empty part is `None`, so that equal sends have equal fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sends {
    /// Those that are not queued, oldest first.
    open: Option<Arc<[Send]>>,
    queue: Option<Arc<Queue>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Queue {
    by_age: RedBlackTreeMapSync<Ordinal, Send>,
    by_id: RedBlackTreeSetSync<(SendId, Ordinal)>,
    bytes: usize,
}

impl Sends {
    pub fn open(&self) -> &[Send] {
        self.open.as_deref().unwrap_or_default()
    }

    /// Oldest first.
    pub fn queued_after(&self, after: Option<Ordinal>) -> impl DoubleEndedIterator<Item = &Send> {
        let range = (after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded);
        self.queue.iter().flat_map(move |queue| queue.by_age.range(range)).map(|(_, send)| send)
    }

    pub fn oldest_first(&self) -> Vec<&Send> {
        let mut all = Vec::from_iter(self.open().iter().chain(self.queued_after(None)));
        all.sort_by_key(|send| send.made_at);
        all
    }

    pub fn len(&self) -> usize {
        self.open().len() + self.queue.as_ref().map_or(0, |queue| queue.by_age.size())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn bytes(&self) -> usize {
        let open: usize = self.open().iter().map(Send::bytes).sum();
        open + self.queue.as_ref().map_or(0, |queue| queue.bytes)
    }

    pub fn get(&self, id: &SendId) -> Option<&Send> {
        let open = self.open().iter().find(|send| send.id == *id);
        let queued = self.queue.as_ref().and_then(|queue| {
            let (_, made_at) = queue.by_id.range((id.clone(), Ordinal::default())..).next()?;
            queue.by_age.get(made_at).filter(|send| send.id == *id)
        });
        open.into_iter().chain(queued).min_by_key(|send| send.made_at)
    }

    /// The newest that is wanted.
    pub fn latest(&self, wanted: impl Fn(&Send) -> bool) -> Option<&Send> {
        let open = self.open().iter().rfind(|send| wanted(send));
        let queued = self.queued_after(open.map(|send| send.made_at)).rfind(|send| wanted(send));
        queued.or(open)
    }

    pub fn insert(&mut self, send: Send) {
        if send.state == SendState::Queued {
            let queue = Arc::make_mut(self.queue.get_or_insert_default());
            queue.bytes += send.bytes();
            queue.by_id.insert_mut((send.id.clone(), send.made_at));
            queue.by_age.insert_mut(send.made_at, send);
        } else {
            let open = self.open();
            let (older, newer) =
                open.split_at(open.partition_point(|it| it.made_at <= send.made_at));
            self.open =
                Some(older.iter().cloned().chain([send]).chain(newer.iter().cloned()).collect());
        }
    }

    pub fn remove(&mut self, made_at: Ordinal) -> Option<Send> {
        let Some(place) = self.place_among_open(made_at) else { return self.dequeue(made_at) };
        let open = self.open.take()?;
        let others = open[..place].iter().chain(&open[place + 1..]);
        self.open = (open.len() > 1).then(|| others.cloned().collect());
        Some(open[place].clone())
    }

    /// No change may put a send back into the queue.
    pub fn change(&mut self, made_at: Ordinal, change: impl FnOnce(&mut Send)) -> Option<()> {
        if let Some(place) = self.place_among_open(made_at) {
            change(&mut Arc::make_mut(self.open.as_mut()?)[place]);
        } else {
            let mut send = self.dequeue(made_at)?;
            change(&mut send);
            self.insert(send);
        }
        Some(())
    }

    fn place_among_open(&self, made_at: Ordinal) -> Option<usize> {
        self.open().iter().position(|send| send.made_at == made_at)
    }

    fn dequeue(&mut self, made_at: Ordinal) -> Option<Send> {
        let send = self.queue.as_ref()?.by_age.get(&made_at)?.clone();
        let queue = Arc::make_mut(self.queue.as_mut()?);
        queue.bytes -= send.bytes();
        queue.by_id.remove_mut(&(send.id.clone(), made_at));
        queue.by_age.remove_mut(&made_at);
        self.queue.take_if(|queue| queue.by_age.is_empty());
        Some(send)
    }
}

impl Serialize for Sends {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.oldest_first().serialize(out)
    }
}

impl<'de> Deserialize<'de> for Sends {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let is_queued = |send: &Send| send.state == SendState::Queued;
        let (queued, open): (Vec<_>, _) = Vec::deserialize(input)?.into_iter().partition(is_queued);
        let mut sends = Self { open: (!open.is_empty()).then(|| open.into()), queue: None };
        queued.into_iter().for_each(|send| sends.insert(send));
        Ok(sends)
    }
}
