//! Times and sizes on the command line.

use std::time::Duration;

use bytesize::ByteSize;
use lastword::Retention;

/// A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    let unit = if text.parse::<f64>().is_ok() { "s" } else { "" };
    humantime::parse_duration(&format!("{text}{unit}"))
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
