//! The latest few of something.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::{fmt, slice};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A range of slots that copies of a session share. A slot is filled once, so a copy can add an
/// item after its range without disturbing the others, and most additions copy nothing.
#[derive(Clone)]
pub(crate) struct Window<T> {
    slots: Option<Arc<[OnceLock<T>]>>,
    range: Range<u32>,
}

impl<T> Window<T> {
    fn own_slots(&self) -> &[OnceLock<T>] {
        let slots = self.slots.as_deref().unwrap_or_default();
        &slots[self.range.start as usize..self.range.end as usize]
    }

    /// Oldest first.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self.own_slots().iter())
    }

    pub fn latest(&self) -> Option<&T> {
        self.own_slots().last()?.get()
    }

    pub fn len(&self) -> usize {
        self.range.len()
    }
}

impl<T: Clone> Window<T> {
    /// Adds an item, and drops the oldest if there are `size` already.
    pub fn push(&mut self, size: usize, item: T) {
        self.range.start += u32::from(self.len() >= size.max(1));
        let next = self.slots.as_ref().and_then(|slots| slots.get(self.range.end as usize));
        let homeless = match next {
            Some(slot) => slot.set(item).err(),
            None => Some(item),
        };
        self.range.end += u32::from(homeless.is_none());
        if let Some(item) = homeless {
            self.move_to_new_slots(Some(item));
        }
    }

    /// This also lets go of the items that have left the window.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.move_to_new_slots(None);
        self.slots.as_mut().and_then(Arc::get_mut).into_iter().flatten().flat_map(OnceLock::get_mut)
    }

    pub fn find_mut(&mut self, wanted: impl Fn(&T) -> bool) -> Option<&mut T> {
        self.iter_mut().find(|item| wanted(item))
    }

    /// It leaves a quarter as many slots free, so that on average an addition copies four items.
    fn move_to_new_slots(&mut self, added: Option<T>) {
        let length = self.len() + usize::from(added.is_some());
        let filled = self.own_slots().iter().cloned().chain(added.map(OnceLock::from));
        let slots = filled.chain((0..length / 4).map(|_| OnceLock::new())).collect();
        *self = Self { slots: Some(slots), range: 0..length as u32 };
    }
}

#[derive(Clone)]
pub(crate) struct Iter<'w, T>(slice::Iter<'w, OnceLock<T>>);

impl<'w, T> Iterator for Iter<'w, T> {
    type Item = &'w T;

    fn next(&mut self) -> Option<&'w T> {
        self.0.next()?.get()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T> DoubleEndedIterator for Iter<'_, T> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.0.next_back()?.get()
    }
}

impl<T> Default for Window<T> {
    fn default() -> Self {
        Self { slots: None, range: 0..0 }
    }
}

impl<T> FromIterator<T> for Window<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let slots: Arc<[_]> = items.into_iter().map(OnceLock::from).collect();
        Self { range: 0..slots.len() as u32, slots: (!slots.is_empty()).then_some(slots) }
    }
}

impl<T: fmt::Debug> fmt::Debug for Window<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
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
        Ok(Vec::deserialize(input)?.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_that_share_slots_never_see_what_the_other_adds() {
        let mut window = Window::default();
        for number in 0..40 {
            let (before, mut refused) = (window.clone(), window.clone());
            if number % 3 == 0 {
                refused.push(8, -1);
            }
            window.push(8, number);
            assert!(window.iter().copied().eq((number - 7).max(0)..=number));
            assert!(before.iter().copied().eq((number - 8).max(0)..number));
            assert_eq!(refused.latest() == Some(&-1), number % 3 == 0);
        }
    }
}
