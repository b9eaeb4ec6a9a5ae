//! One row of the system's table of processes.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub pid: u32,
    pub parent: u32,
    pub group: u32,
    pub session: u32,
    /// With the pid, this tells the process from every other of this boot.
    pub started: String,
    /// It runs no more code of its own, and may have closed its files.
    pub is_exiting: bool,
    /// It has exited, and only waits to be reaped.
    pub is_zombie: bool,
}
