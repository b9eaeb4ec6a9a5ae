//! One simulated file: its cache, and what has reached the medium.

use fastrand::Rng;

/// Small, so that short frames span several.
const SECTOR: usize = 64;

#[derive(Default)]
pub(super) struct File {
    pub cached: Vec<u8>,
    durable: Vec<u8>,
    /// Each write since the last sync, by offset, cut at the sectors' edges.
    unsynced: Vec<(usize, Vec<u8>)>,
}

impl File {
    pub fn durable(bytes: Vec<u8>) -> Self {
        Self { cached: bytes.clone(), durable: bytes, unsynced: Vec::new() }
    }

    pub fn write(&mut self, mut offset: usize, mut bytes: &[u8]) {
        while let Some(piece @ [_, ..]) =
            bytes.split_off(..bytes.len().min(SECTOR - offset % SECTOR))
        {
            put(&mut self.cached, offset, piece);
            self.unsynced.push((offset, piece.to_vec()));
            offset += piece.len();
        }
    }

    pub fn sync(&mut self) {
        self.durable.resize(self.cached.len(), 0);
        self.unsynced.drain(..).for_each(|(offset, bytes)| put(&mut self.durable, offset, &bytes));
    }

    /// Some sectors persist, in any order, and some only in part. All then count as clean, as on
    /// Linux, so a second sync saves nothing.
    pub fn fail_sync(&mut self, luck: &mut Rng) {
        let kept_percent = luck.choice([0, 50, 50, 90, 100]).unwrap();
        self.durable.resize(luck.usize(self.durable.len()..=self.cached.len()), 0);
        luck.shuffle(&mut self.unsynced);
        for (offset, mut bytes) in self.unsynced.drain(..) {
            if luck.u8(..16) == 0 {
                bytes.truncate(luck.usize(..=bytes.len()));
            }
            if luck.u8(..100) < kept_percent {
                put(&mut self.durable, offset, &bytes);
            }
        }
    }

    pub fn cut_power(&mut self, luck: &mut Rng) {
        self.fail_sync(luck);
        self.cached.clone_from(&self.durable);
    }

    /// Drops the cache if it is clean, and with it what a failed sync did not store.
    pub fn evict(&mut self) {
        if self.unsynced.is_empty() {
            let length = self.cached.len();
            self.cached.clone_from(&self.durable);
            self.cached.resize(length, 0);
        }
    }
}

fn put(file: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    file.resize(file.len().max(offset + bytes.len()), 0);
    file[offset..][..bytes.len()].copy_from_slice(bytes);
}
