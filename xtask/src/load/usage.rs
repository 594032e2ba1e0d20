//! Reads a process's CPU time, memory and open files from `/proc`.

use std::fs;

use anyhow::{Context, Result};

/// The unit of `/proc/PID/stat` on every Linux.
const MILLIS_PER_TICK: f64 = 10.0;

/// Returns the user and system time of all the threads of a running process.
pub fn cpu_millis(pid: u32) -> Result<f64> {
    ticks(pid, 11)
}

/// Returns the user and system time of this process's children that have exited.
pub fn children_cpu_millis() -> Result<f64> {
    ticks(std::process::id(), 13)
}

/// Adds field `first` and the next one. Fields are counted from the end of the program's name, which may hold spaces.
fn ticks(pid: u32, first: usize) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields = stat.rsplit_once(')').context("no name in stat")?.1.split_whitespace();
    Ok(fields.skip(first).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? * MILLIS_PER_TICK)
}

pub fn resident_megabytes(pid: u32) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).context("no VmRSS in status")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
}

pub fn open_files(pid: u32) -> Result<usize> {
    Ok(fs::read_dir(format!("/proc/{pid}/fd"))?.count())
}
