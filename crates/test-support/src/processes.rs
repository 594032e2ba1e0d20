//! Lists the processes that a server has started, using `ps` on both Linux and macOS.

use std::process::Command;

struct Process {
    pid: u32,
    parent: u32,
    command: String,
}

/// Returns the running processes that these options of `ps` select. Zombies are left out.
fn running(selection: &[&str]) -> Vec<Process> {
    let mut ps = Command::new("ps");
    ps.args(selection).args(["-ww", "-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "args="]);
    let process = |line: &str| {
        let mut fields = line.split_whitespace();
        let (pid, parent) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        let has_ended = fields.next()?.starts_with('Z');
        (!has_ended).then(|| Process { pid, parent, command: fields.collect::<Vec<_>>().join(" ") })
    };
    String::from_utf8_lossy(&ps.output().expect("the tests need ps").stdout).lines().filter_map(process).collect()
}

/// Returns the command line of a running process.
pub fn command_line(pid: u32) -> Option<String> {
    running(&["-p", &pid.to_string()]).pop().map(|process| process.command)
}

/// Whether a process is running.
pub fn is_running(pid: u32) -> bool {
    command_line(pid).is_some()
}

/// Returns the running descendants of `pid`, parents first.
pub fn descendants(pid: u32) -> Vec<u32> {
    let all = running(&["-A"]);
    let mut family = vec![pid];
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        family.extend(all.iter().filter(|process| process.parent == parent).map(|process| process.pid));
        next += 1;
    }
    family.split_off(1)
}

/// Sends a signal, such as `KILL`, to each process.
pub fn signal(name: &str, pids: &[u32]) {
    let mut kill = Command::new("sh");
    kill.args(["-c", r#"kill -"$0" "$@" 2>/dev/null"#, name]).args(pids.iter().map(u32::to_string));
    kill.status().expect("sh runs");
}
