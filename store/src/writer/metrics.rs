use serde::Serialize;

/// The writer's counters since the store was opened. A job is a command, a unit or a queued view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Metrics {
    /// Jobs that wait for the writer now. At 1,024, submitting blocks.
    pub queue_depth: u64,
    /// Jobs done.
    pub jobs: u64,
    /// Batches done. The jobs of a batch share one sync.
    pub batches: u64,
    /// Jobs in the latest batch.
    pub last_batch: u64,
    /// Jobs in the largest batch.
    pub largest_batch: u64,
    /// Microseconds spent making batches durable.
    pub sync_micros: u64,
    /// That of the latest batch.
    pub last_sync_micros: u64,
    /// That of the slowest batch.
    pub longest_sync_micros: u64,
}

impl Metrics {
    pub(super) fn note_batch(&mut self, jobs: u64, sync_micros: u64) {
        self.batches += 1;
        self.jobs += jobs;
        self.last_batch = jobs;
        self.largest_batch = self.largest_batch.max(jobs);
        self.sync_micros += sync_micros;
        self.last_sync_micros = sync_micros;
        self.longest_sync_micros = self.longest_sync_micros.max(sync_micros);
    }
}
