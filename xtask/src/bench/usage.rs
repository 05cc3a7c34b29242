//! What a process uses, read from `/proc`, which costs the process nothing.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};

/// Fixed in the kernel's interface to programs.
const TICKS_A_SECOND: f64 = 100.0;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn read(path: &str) -> Result<String> {
    fs::read_to_string(format!("/proc/{path}")).with_context(|| format!("cannot read /proc/{path}"))
}

/// A field that a file gives in kB.
pub fn mib(path: &str, field: &str) -> Result<f64> {
    let text = read(path)?;
    let kib = text.lines().find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    Ok(kib.with_context(|| format!("/proc/{path} has no {field} The process may have ended"))? / 1024.0)
}

pub fn resident_mib(pid: u32) -> Result<f64> {
    mib(&format!("{pid}/status"), "VmRSS:")
}

/// What is resident beside its code. The kernel may drop idle pages of code, which would hide a leak.
pub fn heap_mib(pid: u32) -> Result<f64> {
    mib(&format!("{pid}/status"), "RssAnon:")
}

/// The most memory that it has had resident.
pub fn peak_mib(pid: u32) -> Result<f64> {
    mib(&format!("{pid}/status"), "VmHWM:")
}

/// The CPU time of all its threads so far.
pub fn cpu_seconds(pid: u32) -> Result<f64> {
    Ok((stat(pid, 14)? + stat(pid, 15)?) / TICKS_A_SECOND)
}

/// The CPU time of this process's children that have ended.
pub fn children_cpu_seconds() -> Result<f64> {
    Ok((stat(std::process::id(), 16)? + stat(std::process::id(), 17)?) / TICKS_A_SECOND)
}

/// A field of `stat`, by its number in proc_pid_stat(5).
fn stat(pid: u32, number: usize) -> Result<f64> {
    let text = read(&format!("{pid}/stat"))?;
    let field = text.rsplit_once(") ").and_then(|(_, from_third)| from_third.split(' ').nth(number - 3)?.parse().ok());
    field.with_context(|| format!("/proc/{pid}/stat has an unknown format"))
}

/// This process's children.
pub fn children() -> Result<Vec<u32>> {
    let pids = fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    Ok(pids.filter(|pid| stat(*pid, 4).is_ok_and(|parent| parent == f64::from(std::process::id()))).collect())
}

/// How many TCP connections it has open to these IPv4 ports.
pub fn connections(pid: u32, ports: &[u16]) -> Result<usize> {
    let links = fs::read_dir(format!("/proc/{pid}/fd"))?.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    let sockets: BTreeSet<String> =
        links.filter_map(|link| Some(link.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.into())).collect();
    let table = read(&format!("{pid}/net/tcp"))?;
    let inodes = table.lines().filter_map(|line| {
        let fields = Vec::from_iter(line.split_whitespace());
        let port = u16::from_str_radix(fields.get(2)?.split_once(':')?.1, 16).ok()?;
        fields.get(9).copied().filter(|inode| ports.contains(&port) && sockets.contains(*inode))
    });
    // A table that changes while it is read may repeat a line.
    Ok(BTreeSet::from_iter(inodes).len())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn only_connections_to_the_ports_asked_for_are_counted() {
        let servers = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [wanted, other] = servers.each_ref().map(|server| server.local_addr().unwrap());
        let _clients = [wanted, wanted, other].map(|address| TcpStream::connect(address).unwrap());
        let _accepted = servers[0].accept().unwrap();
        assert_eq!(connections(std::process::id(), &[wanted.port()]).unwrap(), 2);
    }
}
