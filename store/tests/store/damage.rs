//! Damage to acknowledged data refuses the open. A torn tail is saved and cut.

use lastword_store::simulation::Fault;

use super::*;

const FRAME_HEADER: usize = 24;
/// No frame of `counted_to` is longer.
const LONGEST_FRAME: usize = 56;

#[test]
fn every_flipped_bit_in_acknowledged_data_is_refused_by_file_and_offset() {
    let disk = counted_to(40, without_snapshots());
    let files = essential(&disk);
    let last = named(&files, ".log").pop().unwrap();
    assert_eq!(last, "0000000003.log");
    for (name, bytes) in &files {
        // The last frame only marks the close.
        let acknowledged = if *name == last { used(bytes) - FRAME_HEADER } else { bytes.len() };
        for (place, bit) in (0..acknowledged).flat_map(|place| (0..8).map(move |bit| (place, bit)))
        {
            let damaged = altered(&disk, |files| files.get_mut(name).unwrap()[place] ^= 1 << bit);
            let (file, offset) = refusal(&damaged);
            assert_eq!(file, *name);
            assert!(
                (offset..offset + LONGEST_FRAME).contains(&place),
                "{name}: {offset} for {place}"
            );
        }
    }
}

#[test]
fn a_zeroed_range_is_refused_wherever_it_is() {
    let disk = counted_to(40, without_snapshots());
    let segments = named(&disk.files(), ".log");
    for name in &segments {
        let end = used(&disk.files()[name]);
        let end = if Some(name) == segments.last() { end - FRAME_HEADER } else { end };
        for start in (0..end - 8).step_by(7) {
            for stop in [end.min(start + 64), end] {
                let damaged =
                    altered(&disk, |files| files.get_mut(name).unwrap()[start..stop].fill(0));
                assert_eq!(refusal(&damaged).0, *name);
            }
        }
    }
}

#[test]
fn a_missing_or_shortened_file_is_refused_even_if_it_is_the_last() {
    let disk = counted_to(40, without_snapshots());
    for name in essential(&disk).keys() {
        assert_eq!(refusal(&altered(&disk, |files| _ = files.remove(name))), (name.clone(), 0));
        let shortened = altered(&disk, |files| _ = files.get_mut(name).unwrap().pop());
        assert_eq!(refusal(&shortened).0, *name);
    }
}

#[test]
fn a_missing_segment_is_refused_even_if_a_snapshot_covers_it() {
    let disk = altered(&counted_to(200, small_files()), |files| _ = files.remove("0000000001.log"));
    assert_eq!(refusal(&disk), ("0000000001.log".into(), 0));
}

#[test]
fn a_segment_of_another_store_or_an_old_manifest_is_refused() {
    let (disk, twin) = (counted_to(40, without_snapshots()), counted_to(40, without_snapshots()));
    let foreign = twin.files().remove_entry("0000000002.log");
    assert_eq!(refusal(&altered(&disk, |files| files.extend(foreign))).0, "0000000002.log");

    let old_manifest = disk.files().remove_entry("manifest");
    let (mut engine, _) = open(&disk, without_snapshots()).unwrap();
    (41..90).for_each(|n| run(&mut engine, 0, Annotate::new("c", n.to_string())));
    assert_eq!(refusal(&altered(&disk, |files| files.extend(old_manifest))).0, "manifest");
}

#[test]
fn frames_beyond_a_hole_in_the_last_batch_are_saved_and_cut() {
    let disk = counted_to(2, without_snapshots());
    let start = used(&disk.files()["0000000001.log"]);
    let (mut engine, _) = open(&disk, without_snapshots()).unwrap();
    for n in 3..6 {
        engine.submit(0.into(), &[Annotate::new("c", n.to_string()).into()]).unwrap();
    }
    engine.commit().unwrap();
    let torn =
        altered(&disk, |files| files.get_mut("0000000001.log").unwrap()[start..][..30].fill(0));
    let before = torn.files().remove("0000000001.log").unwrap();

    let (engine, recovery) = open(&torn, without_snapshots()).unwrap();
    let (tail, files) = (recovery.torn_tail.unwrap(), torn.files());
    assert_eq!((count(engine.state(), "c"), tail.offset), (2, start as u64));
    assert_eq!(
        files[tail.saved_to.file_name().unwrap().to_str().unwrap()],
        before[start..used(&before)]
    );
    assert_eq!(used(&files["0000000001.log"]), start);
}

#[test]
fn a_failed_sync_leaves_its_batch_in_doubt_and_poisons_the_engine() {
    let disk = counted_to(1, without_snapshots());
    let (mut engine, _) = open(&disk, without_snapshots()).unwrap();
    disk.fail_after(0, Fault::FailedSync);
    engine.submit(0.into(), &[Annotate::new("c", "2").into()]).unwrap();
    assert!(matches!(engine.commit(), Err(Error::OutcomeUnknown(_))));
    assert!(matches!(engine.submit(0.into(), &[Open::new("d").into()]), Err(Error::Poisoned(_))));
    assert!(matches!(engine.commit(), Err(Error::Poisoned(_))));
}

#[test]
fn a_segment_that_a_snapshot_covers_needs_its_header_and_its_length() {
    const NAME: &str = "0000000002.log";
    let (disk, twin) = (counted_to(200, small_files()), counted_to(200, small_files()));
    type Change<'a> = &'a dyn Fn(&mut Vec<u8>);
    let changes: [Change; 3] =
        [&|it| it[20] ^= 1, &|it| it.truncate(100), &|it| it.clone_from(&twin.files()[NAME])];
    for change in changes {
        assert_eq!(refusal(&altered(&disk, |files| change(files.get_mut(NAME).unwrap()))).0, NAME);
    }
}

#[test]
fn zeros_to_the_end_of_a_closed_log_are_refused() {
    let disk = counted_to(40, without_snapshots());
    for start in 56..used(&disk.files()["0000000003.log"]) {
        assert_eq!(refusal(&zeroed_from(&disk, "0000000003.log", start)).0, "0000000003.log");
    }
}
