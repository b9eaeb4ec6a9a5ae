//! What Linux says of processes.

use std::fs;

use anyhow::{Context, Result};

/// The memory that a process shares with no file, in KiB. `pid` can be `self`.
pub fn own_memory(pid: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let value =
        status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next());
    Ok(value.context("no RssAnon in /proc")?.parse()?)
}

/// The microseconds for which a process's first thread has run.
pub fn processor_time(pid: &str) -> Result<f64> {
    let counts = fs::read_to_string(format!("/proc/{pid}/schedstat"))?;
    Ok(counts.split_whitespace().next().context("no schedstat in /proc")?.parse::<f64>()? / 1000.0)
}

/// The processes below this one.
pub fn descendants() -> Result<Vec<String>> {
    let with_parent = |entry: fs::DirEntry| {
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        let parent = stat.rsplit_once(") ")?.1.split(' ').nth(1)?;
        Some((entry.file_name().into_string().ok()?, parent.to_owned()))
    };
    let mut others = Vec::from_iter(fs::read_dir("/proc")?.flatten().filter_map(with_parent));
    let mut family = vec![std::process::id().to_string()];
    while let Some(place) = others.iter().position(|(_, parent)| family.contains(parent)) {
        family.push(others.swap_remove(place).0);
    }
    Ok(family.split_off(1))
}
