//! Starts, watches and ends agents' processes.
