//! A record is the events of one unit of commands, each in an envelope:
//!
//! ```text
//! version u16 | flags u8 | session length u16 | body length u32 | at u64 | session | body
//! ```
//!
//! The body is bincode, and begins with the event's kind. So a reader can find a session's events,
//! or skip an event, without decoding any body.

use bincode::config::{Config, standard};
use lastword_core::limits::MAX_TEXT_BYTES;
use lastword_core::{Event, Reason, Refusal, SessionId};

use crate::fields::Fields;
use crate::{FORMAT_VERSION, Unreadable};

/// A relaunch of a million sessions fits.
pub(crate) const MAX_RECORD_BYTES: usize = 1 << 30;
/// The longest text, and the rest of its event.
const MAX_BODY_BYTES: usize = MAX_TEXT_BYTES + (1 << 20);
/// No older rule depends on this event, so a release that does not know it may skip it.
const SKIPPABLE: u8 = 1;

/// The limit counts decoded sizes, which can be many times the encoded ones.
fn encoding() -> impl Config {
    standard().with_limit::<{ 16 * MAX_BODY_BYTES }>()
}

/// Refuses whatever could not be read back.
pub(crate) fn encode(events: &[Event], record: &mut Vec<u8>) -> Result<(), Refusal> {
    let too_large = || Refusal::new(Reason::TooLarge, "this is too large to store; split it up");
    record.clear();
    for event in events {
        let session = bytes_of(&event.session);
        record.extend(event.format_version().to_le_bytes());
        record.push(0);
        record.extend(u16::try_from(session.len()).map_err(|_| too_large())?.to_le_bytes());
        let length_at = record.len();
        record.extend([0; 4]);
        record.extend(event.at.get().to_le_bytes());
        record.extend(session);
        let length = bincode::serde::encode_into_std_write(&event.change, record, encoding())
            .ok()
            .filter(|&length| length <= MAX_BODY_BYTES && record.len() <= MAX_RECORD_BYTES)
            .ok_or_else(too_large)?;
        record[length_at..][..4].copy_from_slice(&(length as u32).to_le_bytes());
    }
    Ok(())
}

fn bytes_of(session: &Option<SessionId>) -> &[u8] {
    session.as_ref().map(SessionId::as_bytes).unwrap_or_default()
}

pub(crate) enum Stored {
    Known(Event),
    /// A newer release's, which allows that.
    Skipped {
        version: u16,
    },
}

pub(crate) fn decode(record: &[u8], take: impl FnMut(Stored)) -> Result<(), Unreadable> {
    decode_where(record, |_| true, take)
}

/// Passes over the events whose session's name is not wanted.
pub(crate) fn decode_where(
    record: &[u8],
    is_wanted: impl Fn(&[u8]) -> bool,
    mut take: impl FnMut(Stored),
) -> Result<(), Unreadable> {
    let malformed = |problem: &dyn std::fmt::Display| Unreadable::Malformed(problem.to_string());
    let mut rest = Fields(record);
    let mut session: Option<SessionId> = None;
    while !rest.0.is_empty() {
        let it = Envelope::read(&mut rest).ok_or_else(|| malformed(&"an event is cut short"))?;
        if it.version > FORMAT_VERSION {
            if it.flags & SKIPPABLE == 0 {
                return Err(Unreadable::NeedsNewer(it.version));
            }
            take(Stored::Skipped { version: it.version });
            continue;
        }
        if !is_wanted(it.session) {
            continue;
        }
        // Neighbours mostly share their session, and then its name is checked once.
        if bytes_of(&session) != it.session {
            let name = str::from_utf8(it.session).map_err(|error| malformed(&error))?;
            session = (!name.is_empty()).then(|| name.into());
        }
        let (change, used) = bincode::serde::borrow_decode_from_slice(it.body, encoding())
            .map_err(|error| malformed(&format_args!("an event does not decode ({error})")))?;
        if used != it.body.len() {
            return Err(malformed(&"an event is longer than its kind"));
        }
        take(Stored::Known(Event::new(session.clone(), it.at.into(), change)));
    }
    Ok(())
}

/// Gives the name of each event's session, without decoding any event.
pub(crate) fn sessions(record: &[u8], mut take: impl FnMut(&[u8])) -> Result<(), Unreadable> {
    let (mut rest, mut last) = (Fields(record), None);
    while !rest.0.is_empty() {
        let cut_short = || Unreadable::Malformed("an event is cut short".into());
        let session = Envelope::read(&mut rest).ok_or_else(cut_short)?.session;
        if last.replace(session) != Some(session) {
            take(session);
        }
    }
    Ok(())
}

struct Envelope<'a> {
    version: u16,
    flags: u8,
    at: u64,
    session: &'a [u8],
    body: &'a [u8],
}

impl<'a> Envelope<'a> {
    fn read(fields: &mut Fields<'a>) -> Option<Self> {
        let (version, flags) = (fields.u16()?, fields.u8()?);
        let (session_length, body_length, at) = (fields.u16()?, fields.u32()?, fields.u64()?);
        let session = fields.bytes(session_length.into())?;
        let body = fields.bytes(body_length.try_into().ok()?)?;
        Some(Self { version, flags, at, session, body })
    }
}
