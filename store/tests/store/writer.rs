//! The writer thread, on the simulated disk.

use lastword_core::{Answer, SessionId};
use lastword_store::simulation::Fault;
use lastword_store::{Clock, Writer};

use super::*;

#[test]
fn nothing_of_a_batch_whose_sync_failed_is_shown_to_anyone() {
    let disk = counted_to(1, without_snapshots());
    let writer = Writer::spawn(open(&disk, without_snapshots()).unwrap().0, Clock::Manual).unwrap();
    let (before, watch) = (writer.published().session("c"), writer.published().watch());
    disk.fail_after(0, Fault::FailedSync);

    let (answer, read) = (writer.submit(Annotate::new("c", "2").into()), writer.read("c".into()));
    assert!(matches!(answer.wait(), Err(Error::OutcomeUnknown(_))));
    assert_eq!((read.wait().unwrap(), writer.published().session("c")), (before.clone(), before));
    assert!(matches!(writer.submit(Open::new("d").into()).wait(), Err(Error::Poisoned(_))));
    drop(writer);
    assert_eq!(watch.wait(None), None::<SessionId>.into());
}

#[test]
fn commands_that_wait_together_share_one_sync() {
    let (disk, options) = (SimDisk::new(0), FileOptions::default());
    let writer = Writer::spawn(open(&disk, options).unwrap().0, Clock::Manual).unwrap();
    // The first batch cannot end until all are queued, so two batches hold them.
    let stall = disk.stall();
    let tickets = Vec::from_iter((0..500).map(|n| writer.submit(Open::new(n.to_string()).into())));
    assert!(!tickets[0].is_ready(), "a reply came before its sync");
    drop(stall);
    assert!(tickets.into_iter().all(|ticket| ticket.wait().unwrap() == Answer::Ok));

    // A frame's place in its batch is its bytes 12 to 16.
    let (bytes, mut offset, mut batches) = (disk.files().remove("0000000001.log").unwrap(), 56, 0);
    let number = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize;
    for _ in 0..500 {
        batches += usize::from(number(offset + 12) == 0);
        offset += 24 + number(offset);
    }
    assert!(batches <= 2, "{batches}");
}
