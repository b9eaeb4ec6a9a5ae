//! Pipes to a child, whose own ends never block.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::process::Stdio;

use rustix::io::{ioctl_fionbio, ioctl_fionread};

pub type Pipe = File;

/// Our end, and the one that the child reads.
pub fn input_pipe() -> io::Result<(Pipe, Stdio)> {
    let (theirs, ours) = io::pipe()?;
    Ok((nonblocking(ours.into())?, theirs.into()))
}

/// Our end, and the one that the child writes.
pub fn output_pipe() -> io::Result<(Pipe, Stdio)> {
    let (ours, theirs) = io::pipe()?;
    Ok((nonblocking(ours.into())?, theirs.into()))
}

pub fn waiting_bytes(pipe: &Pipe) -> u64 {
    ioctl_fionread(pipe).unwrap_or(0)
}

fn nonblocking(end: OwnedFd) -> io::Result<Pipe> {
    ioctl_fionbio(&end, true)?;
    Ok(end.into())
}
