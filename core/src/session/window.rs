//! The latest few of something.

use std::iter::Chain;
use std::slice;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A ring in one allocation of exactly its size, which copies of a session share until it changes.
#[derive(Clone, Debug)]
pub(crate) struct Window<T> {
    items: Arc<[T]>,
    oldest: usize,
}

impl<T> Window<T> {
    /// Oldest first.
    pub fn iter(&self) -> Chain<slice::Iter<'_, T>, slice::Iter<'_, T>> {
        let (newer, older) = self.items.split_at(self.oldest);
        older.iter().chain(newer)
    }

    pub fn latest(&self) -> Option<&T> {
        self.iter().next_back()
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }
}

impl<T: Clone> Window<T> {
    /// Adds an item, and drops the oldest if there are `size` already.
    pub fn push(&mut self, size: usize, item: T) {
        if self.len() < size {
            *self = self.iter().cloned().chain([item]).collect();
        } else {
            Arc::make_mut(&mut self.items)[self.oldest] = item;
            self.oldest = (self.oldest + 1) % self.len();
        }
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        let (newer, older) = Arc::make_mut(&mut self.items).split_at_mut(self.oldest);
        older.iter_mut().chain(newer)
    }

    pub fn find_mut(&mut self, wanted: impl Fn(&T) -> bool) -> Option<&mut T> {
        self.iter_mut().find(|item| wanted(item))
    }
}

impl<T> Default for Window<T> {
    fn default() -> Self {
        Self { items: Arc::default(), oldest: 0 }
    }
}

impl<T> FromIterator<T> for Window<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self { items: items.into_iter().collect(), oldest: 0 }
    }
}

impl<T: PartialEq> PartialEq for Window<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<T: Eq> Eq for Window<T> {}

impl<T: Serialize> Serialize for Window<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.iter())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Window<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Self { items: Vec::deserialize(input)?.into(), oldest: 0 })
    }
}
