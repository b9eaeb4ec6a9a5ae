//! Times and sizes on the command line.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytesize::ByteSize;
use lastword::{Retention, Timestamp};

/// The start of the year 10000, which RFC 3339 cannot spell.
const LAST_DATE_MS: u64 = 253_402_300_800_000;

/// A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    let unit = if text.parse::<f64>().is_ok() { "s" } else { "" };
    humantime::parse_duration(&format!("{text}{unit}"))
}

/// How long ago, or a date with or without a time, in UTC.
pub fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let ago = duration(text).map(|ago| SystemTime::now().checked_sub(ago).unwrap_or(UNIX_EPOCH));
    let dated = |time| humantime::parse_rfc3339_weak(&format!("{text}{time}"));
    let found =
        ago.or_else(|_| dated("")).or_else(|_| dated(":00")).or_else(|_| dated(" 00:00:00"));
    found
        .map(Into::into)
        .map_err(|_| "say how long ago, such as 2h, or when, such as 2030-01-31T09:00:00Z")
}

pub fn date(at: Timestamp) -> String {
    match at.get() {
        millis @ ..LAST_DATE_MS => {
            humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(millis)).to_string()
        }
        millis => format!("{millis} ms"),
    }
}

#[derive(clap::Args)]
pub struct Keep {
    /// Drop the oldest history past this size, such as 500MB. The default is to keep all of it
    #[arg(long, value_name = "SIZE")]
    keep_bytes: Option<ByteSize>,
    /// Drop history that is older than this, such as 30days
    #[arg(long, value_name = "TIME", value_parser = duration)]
    keep_for: Option<Duration>,
}

impl From<Keep> for Retention {
    fn from(keep: Keep) -> Self {
        let mut retention = Self::default();
        retention.max_bytes = keep.keep_bytes.map(|size| size.as_u64());
        retention.max_age = keep.keep_for;
        retention
    }
}
